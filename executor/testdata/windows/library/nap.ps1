#!powershell
#Requires -Module Ansible.ModuleUtils.Legacy
$given = Parse-Args $args
$seconds = Get-AnsibleParam $given seconds 0 -type int
$ending = Get-AnsibleParam -obj $given -name ending -default fine -validateset fine, refuse, throw, junk
Start-Sleep -Seconds $seconds
$result = @{ changed = $true; slept = $seconds; folder = $PSScriptRoot; folder_was_there = Test-Path $PSScriptRoot }
if ($ending -eq 'refuse') { Fail-Json $result 'refused politely' }
if ($ending -eq 'throw') { throw 'thrown on purpose' }
if ($ending -eq 'junk') { Write-Host -NoNewline '{ junk before' }
try { Exit-Json $result } finally { if ($ending -eq 'junk') { 'junk after' } }
