# Runs one command in a runspace of its own, for the kept PowerShell and for a job's watchdog alike.

$profiles = $PROFILE.AllUsersAllHosts, $PROFILE.AllUsersCurrentHost, $PROFILE.CurrentUserAllHosts, $PROFILE.CurrentUserCurrentHost

function Set-Surroundings($work) {
    foreach ($setting in $work.Env) {
        $name, $text = $setting.Split([char[]]'=', 2)
        [Environment]::SetEnvironmentVariable($name, $text)
    }
    if (-not $work.Dir) { return }
    $folder = $ExecutionContext.SessionState.Path.GetUnresolvedProviderPathFromPSPath([Environment]::ExpandEnvironmentVariables($work.Dir))
    if (-not [IO.Directory]::Exists($folder)) { throw "the working folder '$folder' does not exist" }
    [Environment]::CurrentDirectory = $folder
}

function Restore-Surroundings([Collections.IDictionary]$environment, [string]$folder) {
    [Environment]::CurrentDirectory = $folder
    $now = [Environment]::GetEnvironmentVariables()
    foreach ($entry in $now.GetEnumerator()) {
        if (-not $environment.Contains($entry.Key)) { [Environment]::SetEnvironmentVariable($entry.Key, [NullString]::Value) }
    }
    foreach ($entry in $environment.GetEnumerator()) {
        if (-not $entry.Value.Equals($now[$entry.Key])) { [Environment]::SetEnvironmentVariable($entry.Key, $entry.Value) }
    }
}

function Open-Input($work, [string]$tmp) {
    if ($work.InputFile) { return [IO.File]::OpenRead([IO.Path]::Combine($tmp, $work.InputFile)) }
    [IO.MemoryStream]::new([byte[]]$work.Input)
}

# Initialize-Pipeline makes $shell print what its script yields, as a console would.
function Initialize-Pipeline([PowerShell]$shell, $shared, [string]$tmp) {
    $state = $shell.Runspace.SessionStateProxy
    $state.SetVariable('playhook', $shared)
    $state.SetVariable('playhook_tmp', $tmp)
    $null = $state.Path.SetLocation([WildcardPattern]::Escape([Environment]::CurrentDirectory))
    $text = $shell.AddScript($sources.plain + $sources.prelude + 'Resolve-Script').Invoke()[0]
    $shell.Commands.Clear()
    $shell.AddScript($text).Commands.Commands[0].MergeMyResults('All', 'Output')
    $null = $shell.AddCommand('Send-PlayhookRecord').AddCommand('Out-String').AddParameter('Stream').AddParameter('Width', 120).AddCommand('Send-PlayhookLine')
}

# Wait-Pipeline returns whether the pipeline has ended by itself.
function Wait-Pipeline([IAsyncResult]$running, $shared, [scriptblock]$print, [scriptblock]$isUnwanted) {
    $signals = [Threading.WaitHandle[]]@($running.AsyncWaitHandle, $shared.Printed)
    $piece = $null
    while ($true) {
        $ended = $running.IsCompleted
        for ($left = $shared.Output.Count; $left -gt 0 -and $shared.Output.TryTake([ref]$piece); $left--) { & $print $piece[0] $piece[1] }
        if ($ended) { return $true }
        if (& $isUnwanted) { return $false }
        $null = [Threading.WaitHandle]::WaitAny($signals, 100)
    }
}

# Invoke-Work hands each piece of output to $print, and returns the exit code. If $isUnwanted says so first,
# it kills the command's program and returns nothing; the process must then end, since a runspace may not obey.
function Invoke-Work($work, [string]$tmp, [scriptblock]$print, [scriptblock]$isUnwanted) {
    $environment, $folder = [Environment]::GetEnvironmentVariables(), [Environment]::CurrentDirectory
    $shared = [hashtable]::Synchronized(@{
            Work = $work; Input = Open-Input $work $tmp; Program = $ownProgram; Profiles = $profiles
            Child = $null; ExitCode = 0; Stopped = $false
            Output = [Collections.Concurrent.BlockingCollection[object]]::new(64); Printed = [Threading.AutoResetEvent]::new($false)
        })
    $shell = [PowerShell]::Create()
    try {
        Set-Surroundings $work
        Initialize-Pipeline $shell $shared $tmp
        if (-not (Wait-Pipeline $shell.BeginInvoke() $shared $print $isUnwanted)) {
            $shared.Stopped = $true
            $null = $shell.BeginStop($null, $null)
            if ($shared.Child) { Stop-Tree $shared.Child }
            return
        }
        $reason = $shell.InvocationStateInfo.Reason
        if (-not $reason) { return [int]$shared.ExitCode }
        if ($reason -is [Management.Automation.IContainsErrorRecord]) { $reason = $reason.ErrorRecord }
        & $print err $utf8.GetBytes(($reason | Out-String))
        1
    } finally {
        $shared.Input.Dispose()
        if (-not $shared.Stopped) {
            $shell.Dispose()
            Restore-Surroundings $environment $folder
        }
    }
}
