# The functions that modules written for Ansible.ModuleUtils.Legacy call, and then the module itself.

function Set-Attr($obj, $name, $value) {
    if ($obj -is [Collections.IDictionary]) { $obj[$name] = $value }
    else { Add-Member -InputObject $obj -NotePropertyName $name -NotePropertyValue $value -Force }
}

# Find-Attr returns a list, with the value if there is one.
function Find-Attr($obj, [string]$name) {
    if ($obj -is [Collections.IDictionary]) { if ($obj.Contains($name)) { return , @(, $obj[$name]) } }
    elseif ($null -ne $obj -and $obj.PSObject.Properties[$name]) { return , @(, $obj.$name) }
    , @()
}

function Add-ToList($obj, [string]$name, $item) {
    $found = Find-Attr $obj $name
    Set-Attr $obj $name @(if ($found.Count) { $found[0] }; $item)
}

function Add-Warning($obj, $message) { Add-ToList $obj warnings $message }

function Add-DeprecationWarning($obj, $message, $version = $null) { Add-ToList $obj deprecations @{ msg = $message; version = $version } }

function Exit-Json($obj) {
    if ($null -eq $obj) { $obj = @{} }
    Write-Result $obj
    exit 0
}

function Fail-Json($obj, $message = $null) {
    if ($obj -is [string] -and $null -eq $message) { $obj, $message = @{}, $obj }
    if ($null -eq $obj -or $obj -is [string]) { $obj = @{} }
    Set-Attr $obj msg "$message"
    Set-Attr $obj failed $true
    Write-Result $obj
    exit 1
}

function ConvertTo-Bool {
    param([Parameter(ValueFromPipeline = $true)]$obj)
    process { "$obj" -in 'yes', 'on', 'true', '1' }
}

function Expand-Environment($value) { if ($null -ne $value) { [Environment]::ExpandEnvironmentVariables($value) } }

function Get-FileChecksum($path, $algorithm = 'sha1') {
    if (Test-Path -LiteralPath $path -PathType Leaf) { (Get-FileHash -LiteralPath $path -Algorithm $algorithm).Hash.ToLowerInvariant() }
    elseif (Test-Path -LiteralPath $path) { '3' }
    else { '1' }
}

function ConvertTo-ParameterType($value, [string]$type) {
    switch -Regex ($type) {
        '^path$' { return Expand-Environment $value }
        '^str$' { return "$value" }
        '^bool(ean)?$' { return ConvertTo-Bool $value }
        '^int$' { return [int]$value }
        '^float$' { return [double]$value }
        '^list$' {
            if ($value -is [string]) { return , @($value.Split(',').Trim()) }
            if ($value -is [Collections.IDictionary]) { throw 'a dict is not a list' }
            return , @($value)
        }
    }
    , $value
}

function Get-AnsibleParam {
    param($obj, $name, $default = $null, $resultobj = @{}, $failifempty = $false, $emptyattributefailmessage,
        $ValidateSet, $ValidateSetErrorMessage, $type = $null, $aliases = @())
    $value = $null
    foreach ($spelling in @($name) + $aliases) {
        $found = Find-Attr $obj $spelling
        if ($null -eq $value -and $found.Count) { $value = $found[0] }
    }
    if ($null -eq $value) {
        if (ConvertTo-Bool $failifempty) {
            Fail-Json $resultobj $(if ($emptyattributefailmessage) { $emptyattributefailmessage } else { "Get-AnsibleParam: Missing required argument: $name" })
        }
        $value = $default
    } elseif ($ValidateSet -and $ValidateSet -notcontains $value) {
        $usual = "Get-AnsibleParam: Argument $name needs to be one of $($ValidateSet -join ',') but was $value."
        Fail-Json $resultobj $(if ($ValidateSetErrorMessage) { $ValidateSetErrorMessage } else { $usual })
    }
    if ($null -eq $value) { return $null }
    try { , (ConvertTo-ParameterType $value $type) }
    catch { Fail-Json $resultobj "Get-AnsibleParam: Argument $name is not of the type ${type}: $($_.Exception.Message)" }
}

function Get-Attr { , (Get-AnsibleParam @args) }

function Parse-Args($arguments, $supports_check_mode = $false) {
    if ($global:complex_args._ansible_check_mode -and -not (ConvertTo-Bool $supports_check_mode)) {
        Exit-Json @{ skipped = $true; changed = $false; msg = 'remote module does not support check mode' }
    }
    $global:complex_args
}

# Modules expect arrays where the engine has sent lists.
function Copy-Argument($value) {
    if ($value -is [Collections.IList]) { return , @(foreach ($item in $value) { , (Copy-Argument $item) }) }
    if ($value -isnot [Collections.IDictionary]) { return $value }
    $copy = @{}
    foreach ($entry in $value.GetEnumerator()) { $copy[$entry.Key] = Copy-Argument $entry.Value }
    $copy
}

$ErrorActionPreference = 'Stop'
$global:complex_args = Copy-Argument $playhook_given.arguments
try {
    & $playhook_given.path
} catch {
    $trace = "$($_ | Out-String)`n$($_.ScriptStackTrace)"
    Write-Result @{ failed = $true; msg = "Unhandled exception while executing module: $($_.Exception.Message)"; exception = $trace; stderr = $trace }
}
