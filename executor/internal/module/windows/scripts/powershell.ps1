# Runs the script of a win_powershell task through powershell_run.ps1.

try {
    if ($null -eq $given.script) { $given.script = [IO.File]::ReadAllText((Expand-Path $given.path)) }
    $program = if ($given.executable) { $given.executable } else { $playhook.Program }
    Invoke-Runner $given.runner $given (-not $given.executable -and (Test-Plain (Read-Script $given.script))) $program
} catch {
    Write-Failure $_
}
