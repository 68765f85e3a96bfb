# Takes $given.actions on a service, and describes it. Only Windows has the commands that this uses.

# Get-Service would take the name for a wildcard.
function Find-Service {
    $all = @(Get-Service -ErrorAction SilentlyContinue)
    @($all.Where({ $_.Name -eq $given.name })) + @($all.Where({ $_.DisplayName -eq $given.name })) | Select-Object -First 1
}

function Get-Configuration($service) { Get-CimInstance Win32_Service -Filter "Name='$($service.Name -replace '[\\'']', '\$0')'" }

function Invoke-ServiceMethod($service, [string]$method, [hashtable]$arguments = @{}) {
    $code = (Invoke-CimMethod -InputObject (Get-Configuration $service) -MethodName $method -Arguments $arguments).ReturnValue
    if ($code -ne 0) { throw "Win32_Service.$method failed for '$($service.Name)' with the code $code" }
}

# WMI can neither delay a start, nor set a description, nor empty the list of dependencies.
function Invoke-ServiceControl([string]$verb, $service, [string]$setting, [string]$text) {
    $quoted = foreach ($word in $service.Name, $text) { '"' + ($word -replace '(\\*)"', '$1$1\"' -replace '(\\+)$', '$1$1') + '"' }
    Start-Program sc.exe "$verb $($quoted[0]) $setting $($quoted[1])"
    $said = $playhook.Child.StandardOutput.ReadToEnd()
    $playhook.Child.WaitForExit()
    if ($playhook.Child.ExitCode -ne 0) { throw "sc.exe $verb failed for '$($service.Name)': $($said.Trim())" }
}

function Set-Configuration($service, $settings) {
    $change = @{}
    $names = @{ path = 'PathName'; display_name = 'DisplayName'; desktop_interact = 'DesktopInteract'; username = 'StartName'; password = 'StartPassword' }
    foreach ($name in $names.Keys) { if ($settings.ContainsKey($name)) { $change[$names[$name]] = $settings[$name] } }
    # A managed or virtual account must be given no password at all.
    if ($settings.username -match '\$$|^NT SERVICE\\') { $change.Remove('StartPassword') }
    if ($change.Count) { Invoke-ServiceMethod $service Change $change }
    if ($settings.start_mode) {
        Invoke-ServiceControl config $service 'start=' @{ auto = 'auto'; delayed = 'delayed-auto'; manual = 'demand'; disabled = 'disabled' }[$settings.start_mode]
    }
    if ($settings.ContainsKey('dependencies')) { Invoke-ServiceControl config $service 'depend=' "$($settings.dependencies -join '/')/" }
    if ($settings.ContainsKey('description')) { Invoke-ServiceControl description $service '' $settings.description }
}

foreach ($action in $given.actions) {
    $service = Find-Service
    switch ($action) {
        create { $null = New-Service -Name $given.name -BinaryPathName $given.settings.path }
        configure { Set-Configuration $service $given.settings }
        start { Start-Service -InputObject $service -WarningAction Ignore }
        stop { Stop-Service -InputObject $service -Force:$given.force -WarningAction Ignore }
        restart { Restart-Service -InputObject $service -Force:$given.force -WarningAction Ignore }
        pause { Suspend-Service -InputObject $service -WarningAction Ignore }
        resume { Resume-Service -InputObject $service -WarningAction Ignore }
        remove { Invoke-ServiceMethod $service Delete; return @{ changed = $true; exists = $false } }
    }
}

$service = Find-Service
if (-not $service) { return @{ exists = $false } }
$configuration = Get-Configuration $service
$mode = "$($configuration.StartMode)".ToLowerInvariant()
@{
    changed = [bool]$given.actions; exists = $true; name = $service.Name; display_name = $service.DisplayName
    state = ("$($service.Status)" -creplace '(?<=.)[A-Z]', '_$0').ToLowerInvariant()
    start_mode = if ($mode -eq 'auto' -and $configuration.DelayedAutoStart) { 'delayed' } else { $mode }
    path = $configuration.PathName; description = "$($configuration.Description)"; username = $configuration.StartName
    desktop_interact = [bool]$configuration.DesktopInteract; can_pause_and_continue = [bool]$service.CanPauseAndContinue
    dependencies = @(foreach ($other in $service.ServicesDependedOn) { $other.Name })
    depended_by = @(foreach ($other in $service.DependentServices) { $other.Name })
}
