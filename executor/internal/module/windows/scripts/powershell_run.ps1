# Runs a script in a runspace that has $Ansible, and reports its objects and streams.

# ConvertTo-Plain makes text of whatever lies deeper than $depth.
function ConvertTo-Plain($item, [int]$depth) {
    if ($null -eq $item) { return $null }
    if ($item -is [string] -or $item -is [char] -or $item -is [guid]) { return $item.ToString() }
    if ($item -is [DateTime] -or $item -is [DateTimeOffset]) { return $item.ToString('o') }
    if ($item -is [enum]) { return @{ Type = $item.GetType().FullName; String = "$item"; Value = [long]$item } }
    if ($item -is [decimal] -or $item.GetType().IsPrimitive) { return $item.PSObject.BaseObject }
    if ($depth -lt 0 -or $item -is [type]) { return "$item" }
    $plain = [ordered]@{}
    if ($item -is [Collections.IDictionary]) {
        foreach ($entry in $item.GetEnumerator()) { $plain["$($entry.Key)"] = ConvertTo-Plain $entry.Value ($depth - 1) }
    } elseif ($item -is [Collections.IEnumerable]) {
        return , @(foreach ($member in $item) { , (ConvertTo-Plain $member ($depth - 1)) })
    } else {
        foreach ($property in $item.PSObject.Properties) { $plain[$property.Name] = ConvertTo-Plain $property.Value ($depth - 1) }
    }
    $plain
}

function ConvertTo-PlainError([Management.Automation.ErrorRecord]$record) {
    $category = $record.CategoryInfo
    @{
        output = $record | Out-String; fully_qualified_error_id = $record.FullyQualifiedErrorId; script_stack_trace = $record.ScriptStackTrace
        exception = @{ message = $record.Exception.Message; type = $record.Exception.GetType().FullName; hresult = $record.Exception.HResult }
        error_details = if ($record.ErrorDetails) { @{ message = $record.ErrorDetails.Message; recommended_action = $record.ErrorDetails.RecommendedAction } } else { $null }
        target_object = ConvertTo-Plain $record.TargetObject 0
        category_info = @{
            category = "$($category.Category)"; category_id = [int]$category.Category; activity = $category.Activity
            reason = $category.Reason; target_name = $category.TargetName; target_type = $category.TargetType
        }
    }
}

$task = $playhook_given
$parameters = @{}
if ($task.parameters) { $parameters += $task.parameters }
if ($task.check) {
    $binding = [ScriptBlock]::Create($task.script).Attributes | Where-Object { $_ -is [CmdletBinding] }
    if (-not $binding.SupportsShouldProcess) { return Write-Result @{ changed = $true; msg = 'skipped, running in check mode'; output = @(); result = @{} } }
    $parameters.WhatIf = $true
}

$ansible = [PSCustomObject]@{ Changed = $true; Failed = $false; Result = @{}; Diff = @{}; CheckMode = $task.check; Verbosity = $task.verbosity; Tmpdir = $playhook_tmp }
$shell = [PowerShell]::Create()
$state = $shell.Runspace.SessionStateProxy
$state.SetVariable('Ansible', $ansible)
$state.SetVariable('ErrorActionPreference', [Management.Automation.ActionPreference]$task.error_action.Replace('_', ''))
$null = $state.Path.SetLocation([WildcardPattern]::Escape($PWD.ProviderPath))
$output = [Collections.Generic.List[psobject]]::new()
$console, $hostOut, $hostErr = ([Console]::Out, [Console]::Error), [IO.StringWriter]::new(), [IO.StringWriter]::new()
$fatal = @()
try {
    [Console]::SetOut($hostOut)
    [Console]::SetError($hostErr)
    $null = $shell.AddScript($task.script).AddParameters($parameters).Invoke($null, $output)
} catch {
    $ansible.Failed = $true
    $reason = $shell.InvocationStateInfo.Reason
    $fatal = @(if ($reason -is [Management.Automation.IContainsErrorRecord]) { $reason.ErrorRecord } else { $_ })
} finally {
    [Console]::SetOut($console[0])
    [Console]::SetError($console[1])
}

$information = foreach ($record in $shell.Streams.Information) {
    if ($record.Tags -contains 'PSHOST') { $hostOut.Write("$record$(if (-not $record.MessageData.NoNewLine) { [Environment]::NewLine })") }
    else { @{ message_data = ConvertTo-Plain $record.MessageData $task.depth; source = $record.Source; time_generated = $record.TimeGenerated.ToUniversalTime().ToString('o'); tags = @($record.Tags) } }
}
$result = @{
    changed = [bool]$ansible.Changed; failed = [bool]$ansible.Failed; result = ConvertTo-Plain $ansible.Result $task.depth
    output = @(foreach ($item in $output) { , (ConvertTo-Plain $item $task.depth) })
    error = @(foreach ($record in @($shell.Streams.Error) + $fatal) { ConvertTo-PlainError $record })
    information = @($information); host_out = $hostOut.ToString(); host_err = $hostErr.ToString()
}
foreach ($stream in 'warning', 'verbose', 'debug') { $result[$stream] = @(foreach ($record in $shell.Streams.$stream) { $record.Message }) }
if ($fatal) { $result.msg = $fatal[0].Exception.Message }
if ($ansible.Diff.Count) { $result.diff = ConvertTo-Plain $ansible.Diff $task.depth }
$shell.Dispose()
Write-Result $result
