// The calls to Windows that .NET does not offer. Windows PowerShell compiles this as C# 5.
using System;
using System.ComponentModel;
using System.Runtime.InteropServices;
using System.Text;

namespace Playhook
{
    public static class Native
    {
        const uint CreateBreakawayFromJob = 0x01000000, CreateNoWindow = 0x08000000, CreateNewProcessGroup = 0x200;
        const uint LimitKillOnJobClose = 0x2000;
        const int BasicProcessIdList = 3, ExtendedLimitInformation = 9;

        static IntPtr job;

        // sshd puts a session in a job object that kills its members when it closes, but lets them break away.
        // No handle is inherited, so the process keeps none of the session's pipes open.
        public static int StartOutsideJob(string program, string arguments)
        {
            var startup = new StartupInfo { Size = Marshal.SizeOf(typeof(StartupInfo)) };
            var line = new StringBuilder("\"" + program + "\" " + arguments);
            ProcessInformation started;
            Check(CreateProcessW(program, line, IntPtr.Zero, IntPtr.Zero, false,
                CreateBreakawayFromJob | CreateNoWindow | CreateNewProcessGroup, IntPtr.Zero, null, ref startup, out started));
            CloseHandle(started.Thread);
            CloseHandle(started.Process);
            return started.ProcessId;
        }

        public static void EnterJob()
        {
            job = CreateJobObjectW(IntPtr.Zero, IntPtr.Zero);
            Check(job != IntPtr.Zero);
            SetLimits(LimitKillOnJobClose);
            Check(AssignProcessToJobObject(job, GetCurrentProcess()));
        }

        public static void SpareJob() { SetLimits(0); }

        public static int[] JobMembers()
        {
            // The list is two 32-bit counts, and then IDs of a pointer's size.
            const int header = 8, most = 65536;
            var list = new byte[header + most * IntPtr.Size];
            Check(QueryInformationJobObject(job, BasicProcessIdList, list, list.Length, IntPtr.Zero));
            var members = new int[BitConverter.ToInt32(list, 4)];
            for (int i = 0; i < members.Length; i++) members[i] = BitConverter.ToInt32(list, header + i * IntPtr.Size);
            return members;
        }

        static void SetLimits(uint flags)
        {
            var limits = new ExtendedLimits { Basic = new BasicLimits { Flags = flags } };
            Check(SetInformationJobObject(job, ExtendedLimitInformation, ref limits, Marshal.SizeOf(typeof(ExtendedLimits))));
        }

        static void Check(bool succeeded)
        {
            if (!succeeded) throw new Win32Exception();
        }

        [StructLayout(LayoutKind.Sequential)]
        public struct StartupInfo
        {
            public int Size;
            public IntPtr Reserved, Desktop, Title;
            public int X, Y, Width, Height, Columns, Rows, Fill, Flags;
            public short ShowWindow, ReservedSize;
            public IntPtr ReservedData, Input, Output, Error;
        }

        [StructLayout(LayoutKind.Sequential)]
        public struct ProcessInformation
        {
            public IntPtr Process, Thread;
            public int ProcessId, ThreadId;
        }

        [StructLayout(LayoutKind.Sequential)]
        public struct BasicLimits
        {
            public long ProcessTime, JobTime;
            public uint Flags;
            public UIntPtr MinimumWorkingSet, MaximumWorkingSet;
            public uint ActiveProcesses;
            public UIntPtr Affinity;
            public uint PriorityClass, SchedulingClass;
        }

        [StructLayout(LayoutKind.Sequential)]
        public struct ExtendedLimits
        {
            public BasicLimits Basic;
            public ulong Reads, Writes, Others, ReadBytes, WrittenBytes, OtherBytes;
            public UIntPtr ProcessMemory, JobMemory, PeakProcessMemory, PeakJobMemory;
        }

        [DllImport("kernel32.dll", SetLastError = true, CharSet = CharSet.Unicode)]
        static extern bool CreateProcessW(string program, StringBuilder line, IntPtr processAttributes, IntPtr threadAttributes,
            bool inheritHandles, uint flags, IntPtr environment, string folder, ref StartupInfo startup, out ProcessInformation started);

        [DllImport("kernel32.dll", SetLastError = true)]
        static extern IntPtr CreateJobObjectW(IntPtr attributes, IntPtr name);

        [DllImport("kernel32.dll", SetLastError = true)]
        static extern bool SetInformationJobObject(IntPtr job, int kind, ref ExtendedLimits limits, int size);

        [DllImport("kernel32.dll", SetLastError = true)]
        static extern bool QueryInformationJobObject(IntPtr job, int kind, [Out] byte[] answer, int size, IntPtr written);

        [DllImport("kernel32.dll", SetLastError = true)]
        static extern bool AssignProcessToJobObject(IntPtr job, IntPtr process);

        [DllImport("kernel32.dll")]
        static extern IntPtr GetCurrentProcess();

        [DllImport("kernel32.dll")]
        static extern bool CloseHandle(IntPtr handle);
    }
}
