package posix_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"testing/iotest"
	"time"

	"github.com/playhook/playhook/executor/internal/host"
	"github.com/playhook/playhook/executor/internal/host/hosttest"
	"github.com/playhook/playhook/executor/internal/host/posix"
)

func each(t *testing.T, test func(t *testing.T, m *hosttest.Machine, h *posix.Host)) {
	t.Parallel()
	hosttest.Each(t, func(t *testing.T, flavour hosttest.Flavour) {
		m := hosttest.New(t, flavour)
		test(t, m, m.Open(t))
	})
}

func run(t *testing.T, h host.Host, cmd host.Command) host.Output {
	t.Helper()
	out, err := h.Run(t.Context(), cmd)
	if err != nil {
		t.Fatal(err)
	}
	return out
}

func sh(t *testing.T, h host.Host, script string) string {
	t.Helper()
	return strings.TrimSpace(string(run(t, h, host.Command{Script: script}).Stdout))
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("never happened: " + what)
		}
	}
}

// pidIn waits until a script has written a process ID to a file.
func pidIn(t *testing.T, m *hosttest.Machine, name string) (pid int) {
	t.Helper()
	eventually(t, name+" is written", func() bool {
		text, _ := os.ReadFile(filepath.Join(m.Home, name))
		pid, _ = strconv.Atoi(strings.TrimSpace(string(text)))
		return pid > 0
	})
	return pid
}

func alive(pid int) bool {
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	return syscall.Kill(pid, 0) == nil && !bytes.Contains(stat, []byte(") Z "))
}

func noise(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return data
}

func expectEmpty(t *testing.T, folder string) {
	t.Helper()
	if left, _ := os.ReadDir(folder); len(left) > 0 {
		t.Errorf("%s is left in %s", left[0].Name(), folder)
	}
}

func eventuallyEmpty(t *testing.T, folder string) {
	t.Helper()
	eventually(t, folder+" is empty", func() bool { left, _ := os.ReadDir(folder); return len(left) == 0 })
}

func TestCommands(t *testing.T) {
	each(t, func(t *testing.T, m *hosttest.Machine, h *posix.Host) {
		for _, c := range []struct {
			cmd            host.Command
			stdout, stderr string
			exitCode       int
		}{
			{host.Command{Script: `printf 'a\000\036\377'; printf b >&2; exit 3`}, "a\x00\x1e\xff", "b", 3},
			{host.Command{Argv: []string{"printf", "%s|", "it's", "$HOME", "", "a\nb\x81\xff"}}, "it's|$HOME||a\nb\x81\xff|", "", 0},
			{host.Command{Script: `cd /; export LEAK=1; umask 777; ph_reply() { :; }; exec >&-`}, "", "", 0},
			{host.Command{Script: `echo "$PWD ${LEAK-clean} $#"`, Probe: true}, m.Home + " clean 0\n", "", 0},
			{host.Command{Script: `echo "$PWD $A"`, Dir: "/", Env: []string{"A=x 'y'=z"}}, "/ x 'y'=z\n", "", 0},
			{host.Command{Argv: []string{"cat"}}, "", "", 0},
			{host.Command{Script: "echo a >/dev/stdout; echo b >/dev/stderr"}, "a\n", "b\n", 0},
			{host.Command{Argv: []string{"sh", "-c", "kill -9 $$"}}, "", "", -9},
			{host.Command{Argv: []string{"sh", "-c", "exit 137"}}, "", "", 137},
		} {
			out := run(t, h, c.cmd)
			if string(out.Stdout) != c.stdout || string(out.Stderr) != c.stderr || out.ExitCode != c.exitCode {
				t.Errorf("%q %q gave %q, %q, %d", c.cmd.Argv, c.cmd.Script, out.Stdout, out.Stderr, out.ExitCode)
			}
		}
	})
}

func TestBadCommandsLeaveTheHostUsable(t *testing.T) {
	each(t, func(t *testing.T, _ *hosttest.Machine, h *posix.Host) {
		for _, cmd := range []host.Command{{Script: "echo 'open"}, {Script: "}"}, {Argv: []string{"no-such-program"}}, {Script: "true", Dir: "absent"}} {
			if out := run(t, h, cmd); out.ExitCode == 0 || len(out.Stderr) == 0 {
				t.Errorf("%+v gave %+v", cmd, out)
			}
		}
		for _, cmd := range []host.Command{
			{Script: "echo \x00"},
			{Script: "true", Env: []string{"A;B=1"}},
			{Script: "true", Attachments: []host.Attachment{{Name: "../out"}}},
			{Script: "cat", Stdin: strings.NewReader("short"), StdinSize: 9},
			{Script: "cat", Stdin: iotest.ErrReader(io.ErrClosedPipe), StdinSize: 1 << 20},
		} {
			if _, err := h.Run(t.Context(), cmd); err == nil {
				t.Errorf("%+v gave no error", cmd)
			}
		}
		_, err := h.Run(t.Context(), host.Command{Script: "kill -9 $$"})
		if lost, ok := errors.AsType[*host.UnreachableError](err); !ok || !lost.MayHaveRun {
			t.Errorf("killing the shell gave %v", err)
		}
		if got := sh(t, h, "echo fine"); got != "fine" {
			t.Errorf("got %q", got)
		}
	})
}

func TestInputOfAnySizeArrivesExactly(t *testing.T) {
	each(t, func(t *testing.T, _ *hosttest.Machine, h *posix.Host) {
		for _, size := range []int{0, 1, 5000, 3 << 20} {
			data := noise(size)
			var echoed bytes.Buffer
			run(t, h, host.Command{Argv: []string{"cat"}, Stdin: bytes.NewReader(data), StdinSize: int64(size), Stdout: &echoed})
			if !bytes.Equal(echoed.Bytes(), data) {
				t.Errorf("%d bytes came back as %d other ones", size, echoed.Len())
			}
			if out := run(t, h, host.Command{Script: "echo unread", Stdin: bytes.NewReader(data), StdinSize: int64(size)}); string(out.Stdout) != "unread\n" {
				t.Errorf("with %d unread bytes: %+v", size, out)
			}
		}
	})
}

func TestAttachments(t *testing.T) {
	each(t, func(t *testing.T, m *hosttest.Machine, h *posix.Host) {
		large := noise(200 << 10)
		cmd := host.Command{Script: `cd "$playhook_tmp"; ls -ld . >&2; ./'my tool' large; exit 4`, Attachments: []host.Attachment{
			{Name: "my tool", Data: []byte("#!/bin/sh\ncat \"$1\"\n"), Executable: true}, {Name: "large", Data: large}}}
		if out := run(t, h, cmd); !bytes.Equal(out.Stdout, large) || out.ExitCode != 4 || !bytes.HasPrefix(out.Stderr, []byte("drwx------")) {
			t.Errorf("got %d bytes, %q, %d", len(out.Stdout), out.Stderr, out.ExitCode)
		}
		expectEmpty(t, m.Tmp)
		cmd.KeepAttachments = true
		run(t, h, cmd)
		if kept, _ := filepath.Glob(m.Tmp + "/ansible-tmp-*/large"); len(kept) != 1 {
			t.Errorf("kept %q", kept)
		}
	})
}

func TestAFloodIsCut(t *testing.T) {
	t.Parallel()
	h := hosttest.New(t, "").Open(t)
	out := run(t, h, host.Command{Script: fmt.Sprintf("head -c %d /dev/zero; echo end >&2", host.MaxOutput+1)})
	if len(out.Stdout) != host.MaxOutput || !out.Truncated || string(out.Stderr) != "end\n" {
		t.Errorf("got %d bytes, truncated %v, %q", len(out.Stdout), out.Truncated, out.Stderr)
	}
}

func TestTheShellIsKept(t *testing.T) {
	if _, err := os.Stat("/proc/loadavg"); err != nil {
		t.Skip("without /proc each command gets a new shell")
	}
	each(t, func(t *testing.T, _ *hosttest.Machine, h *posix.Host) {
		// A busy machine can make a shell unsure that it is alone, but not every time.
		eventually(t, "two commands share a shell", func() bool { return sh(t, h, "echo $$ | cat") == sh(t, h, "echo $$") })
	})
}

func TestLateOutputReachesNoOtherCommand(t *testing.T) {
	each(t, func(t *testing.T, m *hosttest.Machine, h *posix.Host) {
		m.StandIn(t, "late", "trap '' PIPE; until [ -e go ]; do sleep 0.1; done; echo late; echo late >&2; touch said")
		for _, start := range []string{"late &", "setsid late &"} {
			sh(t, h, "rm -f go said; "+start)
			out := run(t, h, host.Command{Script: "touch go; until [ -e said ]; do sleep 0.1; done; echo mine"})
			if string(out.Stdout) != "mine\n" || len(out.Stderr) > 0 {
				t.Errorf("after %q: %q, %q", start, out.Stdout, out.Stderr)
			}
		}
	})
}

func TestCancelKillsTheCommandButNoEarlierDaemon(t *testing.T) {
	each(t, func(t *testing.T, m *hosttest.Machine, h *posix.Host) {
		sh(t, h, "sleep 600 >/dev/null 2>&1 & echo $! >daemon")
		daemon := pidIn(t, m, "daemon")
		defer func() { _ = syscall.Kill(daemon, syscall.SIGKILL) }()

		ctx, cancel := context.WithCancelCause(t.Context())
		ended := make(chan error)
		go func() {
			_, err := h.Run(ctx, host.Command{Attachments: []host.Attachment{{Name: "args"}}, Script: `
				(sleep 600 & echo $! >orphan)
				setsid sleep 600 & echo $! >leader
				sh -c 'trap "" TERM; echo $$ >stubborn; sleep 600'`})
			ended <- err
		}()
		victims := []int{pidIn(t, m, "orphan"), pidIn(t, m, "leader"), pidIn(t, m, "stubborn")}
		cause := errors.New("enough")
		cancel(cause)
		if err := <-ended; !errors.Is(err, cause) {
			t.Errorf("Run returned %v", err)
		}
		for _, pid := range victims {
			eventually(t, "the command's processes die", func() bool { return !alive(pid) })
		}
		if !alive(daemon) {
			t.Error("the daemon was killed")
		}
		eventuallyEmpty(t, m.Tmp)
	})
}

func BenchmarkCommand(b *testing.B) {
	h := hosttest.New(b, "").Open(b)
	for b.Loop() {
		if _, err := h.Run(b.Context(), host.Command{Argv: []string{"/bin/echo", "1"}}); err != nil {
			b.Fatal(err)
		}
	}
}

func TestAShellLeavesRatherThanLookAtACrowdOfNewProcesses(t *testing.T) {
	each(t, func(t *testing.T, _ *hosttest.Machine, h *posix.Host) {
		// None of these keeps the shell's session or its streams.
		before := sh(t, h, "for i in $(seq 40); do setsid sleep 3 >/dev/null 2>&1 & done; sleep 1; echo $$")
		if after := sh(t, h, "echo $$"); before == "" || after == "" || before == after {
			t.Errorf("the shell was %q, and then %q", before, after)
		}
	})
}
