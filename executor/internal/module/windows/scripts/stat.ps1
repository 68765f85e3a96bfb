function Get-Seconds([DateTime]$time) { ($time - [DateTime]::new(1970, 1, 1)).TotalSeconds }

function Get-LinkTarget([IO.FileSystemInfo]$entry) {
    if (Test-Link $entry) { [string]@((Get-Item -LiteralPath $entry.FullName -Force).Target)[0] }
}

function Resolve-Link([IO.FileSystemInfo]$entry) {
    [IO.Path]::GetFullPath([IO.Path]::Combine([IO.Path]::GetDirectoryName($entry.FullName), (Get-LinkTarget $entry)))
}

function Get-Size([IO.FileSystemInfo]$entry) {
    if ($entry -is [IO.FileInfo]) { return $entry.Length }
    $size = [long]0
    try {
        if (-not (Test-Link $entry)) { foreach ($child in $entry.GetFileSystemInfos()) { $size += Get-Size $child } }
    } catch [UnauthorizedAccessException] {
        # A folder that cannot be read counts for nothing.
    }
    $size
}

function Add-WindowsFields($stat) {
    $stat.owner = try { (Get-Acl -LiteralPath $stat.path).Owner } catch { $null }
    if (-not $stat.isdir) { return }
    $share = Get-CimInstance Win32_Share -ErrorAction Ignore | Where-Object Path -EQ $stat.path | Select-Object -First 1
    if ($share) { $stat.isshared, $stat.sharename = $true, $share.Name }
}

$entry = Get-Entry (Expand-Path $given.path)
for ($hops = 0; $given.follow -and $entry -and (Get-LinkTarget $entry); $hops++) {
    if ($hops -eq 64) { throw "$($given.path) leads through too many links" }
    $entry = Get-Entry (Resolve-Link $entry)
}
if (-not $entry) { return @{ stat = @{ exists = $false } } }

$attributes = $entry.Attributes.ToString()
$target = Get-LinkTarget $entry
$stat = @{
    exists = $true; path = $entry.FullName; filename = $entry.Name; attributes = $attributes
    isdir = $entry -is [IO.DirectoryInfo]; isreg = $entry -is [IO.FileInfo] -and -not $target; islnk = $false; isjunction = $false; isshared = $false
    isarchive = $attributes -match 'Archive'; ishidden = $attributes -match 'Hidden'; isreadonly = $attributes -match 'ReadOnly'
    creationtime = Get-Seconds $entry.CreationTimeUtc; lastaccesstime = Get-Seconds $entry.LastAccessTimeUtc; lastwritetime = Get-Seconds $entry.LastWriteTimeUtc
}
if ($target) {
    $stat.isjunction = (Get-Item -LiteralPath $entry.FullName -Force).LinkType -eq 'Junction'
    $stat.islnk, $stat.lnk_target, $stat.lnk_source = (-not $stat.isjunction), $target, (Resolve-Link $entry)
}
if ($given.get_size) { $stat.size = Get-Size $entry }
if (-not $stat.isdir) { $stat.extension = $entry.Extension }
if ($given.get_checksum -and -not $stat.isdir -and (-not $target -or (Get-Entry $stat.lnk_source))) {
    $stat.checksum = Get-Checksum $entry.FullName $given.checksum_algorithm
}
if ($onWindows) { Add-WindowsFields $stat }
@{ stat = $stat }
