# Runs one of a playbook's own modules through legacy.ps1.

$given = Read-Arguments
$given.path = [IO.Path]::Combine($playhook_tmp, $given.file)
$legacy = 'Parse-Args', 'Get-AnsibleParam', 'Get-Attr', 'Set-Attr', 'Exit-Json', 'Fail-Json', 'Add-Warning', 'Add-DeprecationWarning',
'ConvertTo-Bool', 'Expand-Environment', 'Get-FileChecksum'
Invoke-Runner $given.runner $given (Test-Plain (Read-Script ([IO.File]::ReadAllText($given.path))) $legacy)
