# Says why creates or removes keeps a command from running. Either may be a wildcard, or a path of any provider.

function Test-There([string]$path) {
    $path = [Environment]::ExpandEnvironmentVariables($path)
    (Test-Path -LiteralPath $path) -or (Test-Path -Path $path -ErrorAction Ignore)
}

if ($given.chdir) { Set-Location -LiteralPath (Expand-Path $given.chdir) -ErrorAction Ignore }
if ($given.creates -and (Test-There $given.creates)) { return @{ reason = "skipped, since $($given.creates) exists" } }
if ($given.removes -and -not (Test-There $given.removes)) { return @{ reason = "skipped, since $($given.removes) does not exist" } }
@{}
