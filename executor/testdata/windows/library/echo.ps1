#!powershell
# POWERSHELL_COMMON
# The console is not plain, so this gets a PowerShell of its own.
[Console]::Out.WriteLine('junk')
$given = Parse-Args $args -supports_check_mode $true
$result = New-Object PSObject -Property @{ changed = $false }
Set-Attr $result text "é$(Get-AnsibleParam $given 'text' -failifempty $true -aliases 'words')"
Set-Attr $result flag (Get-Attr $given 'flag' -type bool)
Set-Attr $result one (Get-AnsibleParam $given 'one' -type list)
Set-Attr $result nested (Get-AnsibleParam $given 'nested')
Set-Attr $result check $given._ansible_check_mode
Add-Warning $result 'careful'
Exit-Json $result
