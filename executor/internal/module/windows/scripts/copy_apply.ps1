# Makes folders and files. The content of those that have no path to come from follows in the input.

function Write-Draft($step, [string]$draft) {
    $source = if ($step.from) { Open-Shared $step.from } else { $playhook.Input }
    $file = [IO.File]::Open($draft, 'CreateNew', 'Write')
    try {
        for ($left = [long]$step.size; $left -gt 0; $left -= $count) {
            $count = $source.Read($buffer, 0, [Math]::Min($left, [long]$buffer.Length))
            if ($count -eq 0) { throw "the source of '$($step.path)' has shrunk" }
            $file.Write($buffer, 0, $count)
        }
        $file.Flush($true)
    } finally {
        $file.Dispose()
        if ($step.from) { $source.Dispose() }
    }
}

# Replacing a file keeps its access rights on Windows, but does not work on one that is read-only.
function Move-Draft([string]$draft, [string]$path) {
    $old = [IO.FileInfo]::new($path)
    if (-not $old.Exists) { return [IO.File]::Move($draft, $path) }
    if ($given.backup) {
        $result.backup_file = "$path.$PID.$([DateTime]::Now.ToString('yyyyMMdd-HHmmssfff')).bak"
        [IO.File]::Copy($path, $result.backup_file)
    }
    $readOnly = $old.IsReadOnly
    if ($readOnly) { $old.IsReadOnly = $false }
    try { [IO.File]::Replace($draft, $path, [NullString]::Value) } finally { if ($readOnly) { [IO.FileInfo]::new($path).IsReadOnly = $true } }
}

$result = @{ changed = $true }
$buffer = [byte[]]::new(1MB)
foreach ($step in $given.steps) {
    $folder = if ($step.folder) { $step.path } else { [IO.Path]::GetDirectoryName($step.path) }
    $null = [IO.Directory]::CreateDirectory($folder)
    if ($step.folder) { continue }
    $draft = [IO.Path]::Combine($folder, ".ansible-$([IO.Path]::GetRandomFileName())")
    try {
        Write-Draft $step $draft
        Move-Draft $draft $step.path
    } finally {
        [IO.File]::Delete($draft)
    }
}
$result
