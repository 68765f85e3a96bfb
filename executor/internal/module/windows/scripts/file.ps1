# A link goes, and what it leads to stays.
function Remove-Entry([IO.FileSystemInfo]$entry) {
    if (-not (Test-Link $entry)) {
        if ($entry -is [IO.DirectoryInfo]) { foreach ($child in $entry.GetFileSystemInfos()) { Remove-Entry $child } }
        if ($onWindows) { $entry.Attributes = 'Normal' }
    }
    $entry.Delete()
}

$path = Expand-Path $given.path
$entry = Get-Entry $path
$state = $given.state
if (-not $state) {
    if ($entry) { return @{ changed = $false } }
    $state = if ([IO.Path]::HasExtension($path)) { 'file' } else { 'directory' }
}
if ($state -eq 'directory' -and $entry -is [IO.FileInfo]) { throw "path $path is not a directory" }
if ($state -eq 'file' -and $entry -is [IO.DirectoryInfo]) { throw "path $path is not a file" }
if ($state -eq 'file' -and -not $entry) { throw "path $path will not be created" }

$changed = $state -eq 'touch' -or [bool]$entry -eq ($state -eq 'absent')
if ($changed -and -not $given.check) {
    if ($state -eq 'absent') { Remove-Entry $entry }
    elseif ($state -eq 'directory') { $null = [IO.Directory]::CreateDirectory($path) }
    elseif ($entry) { $entry.LastWriteTime = $entry.LastAccessTime = [DateTime]::Now }
    else { [IO.File]::Open($path, 'OpenOrCreate').Dispose() }
}
@{ changed = $changed }
