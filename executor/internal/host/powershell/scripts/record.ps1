# A job's record: the private folder .JID.job beside its results file. It has
#   claim           whose making claims the job
#   order           the command, until the watchdog has read it
#   alive           which the watchdog holds open, shared with nobody, so that no process ID need be trusted
#   info            "VERSION WATCHDOG TIMEOUT START", once the job is launched
#   end             "STATE CODE TIME", once it has ended
#   out, err, memo  its output, and the engine's note
#   tmp             the path of its attachments, unless they are to be kept
#   cancel          it is to be killed, or not to start
#   collected       its end has been read for reporting
#   erased          it was to be removed before that

$launchSeconds = 60

function Find-Record($ref) {
    $folder = [Environment]::ExpandEnvironmentVariables($ref.Dir) -replace '^~([\\/]|$)'
    $folder = [IO.Path]::GetFullPath([IO.Path]::Combine($HOME, $folder))
    @{ Jid = $ref.Jid; Results = [IO.Path]::Combine($folder, $ref.Jid); Folder = [IO.Path]::Combine($folder, ".$($ref.Jid).job") }
}

function Get-Part($record, [string]$name) { [IO.Path]::Combine($record.Folder, $name) }

function Test-Part($record, [string]$name) { [IO.File]::Exists([IO.Path]::Combine($record.Folder, $name)) }

function Set-Part($record, [string]$name, [string]$text) { Save-Atomically (Get-Part $record $name) $text }

function Set-Mark($record, [string]$name) { [IO.File]::Open((Get-Part $record $name), 'OpenOrCreate', 'Write', 'ReadWrite, Delete').Dispose() }

function Open-Part($record, [string]$name) { [IO.File]::Open((Get-Part $record $name), 'Open', 'Read', 'ReadWrite, Delete') }

function Read-Part($record, [string]$name) {
    if (-not (Test-Part $record $name)) { return '' }
    $reader = [IO.StreamReader]::new((Open-Part $record $name))
    try { $reader.ReadToEnd() } finally { $reader.Dispose() }
}

function Get-Now { [DateTimeOffset]::UtcNow.ToUnixTimeMilliseconds() }

# Request-Claim returns whether the job had no record yet.
function Request-Claim($record) {
    New-PrivateFolder $record.Folder
    try {
        [IO.File]::Open((Get-Part $record claim), 'CreateNew').Dispose()
        $true
    } catch [IO.IOException] {
        if (-not (Test-Part $record claim)) { throw }
        $false
    }
}

function Test-Watchdog($record) {
    if (-not (Test-Part $record info)) {
        return ([DateTime]::UtcNow - [IO.File]::GetLastWriteTimeUtc((Get-Part $record claim))).TotalSeconds -lt $launchSeconds
    }
    try {
        (Open-Part $record alive).Dispose()
        $false
    } catch [IO.IOException], [UnauthorizedAccessException] {
        Test-Part $record alive
    }
}

# The watchdog writes the end before it lets go, so the order of these looks matters.
function Get-JobState($record) {
    if (-not (Test-Part $record claim)) { return 'unknown' }
    if (-not (Test-Part $record end) -and (Test-Watchdog $record)) { return 'running' }
    if (Test-Part $record end) { (Read-Part $record end).Split(' ')[0] } else { 'lost' }
}
