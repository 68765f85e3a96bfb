# What the scripts of the native modules start with.

$ErrorActionPreference = 'Stop'
$given = Read-Arguments
$onWindows = [Environment]::OSVersion.Platform -eq 'Win32NT'

function Write-Failure($record) { Write-Result @{ changed = $false; failed = $true; msg = $record.Exception.GetBaseException().Message } }

# Expand-Path makes an absolute path of one that may have %NAME% or start with ~.
function Expand-Path([string]$path) {
    if (-not $path) { throw 'the path is empty' }
    if ($path.StartsWith('\\?\')) { return $path }
    $ExecutionContext.SessionState.Path.GetUnresolvedProviderPathFromPSPath([Environment]::ExpandEnvironmentVariables($path))
}

# Get-Entry gives nothing if there is no such file or folder. Unlike Get-Item, it has no trouble with hidden or locked ones.
function Get-Entry([string]$path) {
    if ([IO.Directory]::Exists($path)) { [IO.DirectoryInfo]::new($path) } elseif ([IO.File]::Exists($path)) { [IO.FileInfo]::new($path) }
}

function Test-Link([IO.FileSystemInfo]$entry) { $entry.Attributes.HasFlag([IO.FileAttributes]::ReparsePoint) }

# Open-Shared also reads a file that a program is writing, such as a log.
function Open-Shared([string]$path) { [IO.File]::Open($path, 'Open', 'Read', 'ReadWrite, Delete') }

function Read-Base64([string]$path, [long]$limit = [int]::MaxValue) {
    $reader = [IO.BinaryReader]::new((Open-Shared $path))
    try { [Convert]::ToBase64String($reader.ReadBytes([Math]::Min($limit, $reader.BaseStream.Length))) } finally { $reader.Dispose() }
}

function Get-Checksum([string]$path, [string]$algorithm = 'sha1') {
    $hash = ("System.Security.Cryptography.$algorithm" -as [type])::Create()
    $file = Open-Shared $path
    try { [BitConverter]::ToString($hash.ComputeHash($file)).Replace('-', '').ToLowerInvariant() } finally { $file.Dispose() }
}

