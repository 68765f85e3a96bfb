# Stands in for the commands of Windows that win_service uses, with one service that is kept in a file.

$store, $log = "$HOME/service.xml", "$HOME/calls"

function Get-Service { [CmdletBinding()] param() if (Test-Path $store) { Import-Clixml $store } }

function Get-CimInstance($Class, $Filter) { Get-Service | Where-Object { $Filter -eq "Name='$($_.Name)'" } }

function Set-Fields([hashtable]$fields) {
    $service = Get-Service
    $service | Add-Member -NotePropertyMembers $fields -Force
    $service | Export-Clixml $store
}

function New-Service($Name, $BinaryPathName) {
    [PSCustomObject]@{ Name = $Name; DisplayName = $Name; PathName = $BinaryPathName; Status = 'Stopped'; StartMode = 'Auto'; StartName = 'LocalSystem' } | Export-Clixml $store
}

function Start-Service { [CmdletBinding()] param($InputObject) Set-Fields @{ Status = 'Running' } }

function Stop-Service { [CmdletBinding()] param($InputObject, [switch]$Force) Add-Content $log "stop $Force" }

function Invoke-CimMethod($InputObject, $MethodName, $Arguments) {
    if ($MethodName -eq 'Delete') { Remove-Item $store } else { Set-Fields $Arguments }
    @{ ReturnValue = 0 }
}

Export-ModuleMember Get-Service, Get-CimInstance, New-Service, Start-Service, Stop-Service, Invoke-CimMethod
