# Tells the scripts that can run inside the kept PowerShell from those that need one of their own.
# A plain script starts no program, does not touch the console, and leaves nothing in the process that is not restored.

function Test-PlainCommand([Management.Automation.Language.CommandAst]$command, [string[]]$functions) {
    $name = $command.GetCommandName()
    if (-not $name) { return $false }
    if ($functions -contains $name) { return $true }
    if ($name -match '^([a-z]+|[%?])$') { $name = (Get-Item -LiteralPath "Alias:$name" -ErrorAction Ignore).Definition }
    if ($name -eq 'New-Object') { return $command.Extent.Text -match '^\S+ +(-TypeName +)?(PSObject|(System\.)?Collections\.\S+)( |$)' }
    $name -match '(?x)^(
        (Get|Set|Add|Clear)-Content | (Get|Set|New|Copy|Move|Rename|Remove)-Item(Property)? | Get-(ChildItem|ItemPropertyValue|FileHash|Acl) |
        (Test|Join|Split|Resolve|Convert)-Path | (Get|Set|Push|Pop)-Location | Get-(Date|Random|Process|Service|Member|Unique) |
        (ForEach|Where|Select|Sort|Group|Measure|Compare)-Object | Select-String | Add-Member | Start-Sleep | New-(Guid|TimeSpan) | Set-StrictMode |
        Write-(Output|Host|Error|Warning|Verbose) | Out-(Null|String|File) | Format-(List|Table) | Convert(To|From)-(Json|Csv) | (Import|Export)-Csv
    )$'
}

function Test-PlainNode([Management.Automation.Language.Ast]$node, [string[]]$functions) {
    switch ($node.GetType().Name) {
        CommandAst { return Test-PlainCommand $node $functions }
        VariableExpressionAst { return $node.VariablePath.UserPath -notmatch '(^|:)(host|input|pid|ExecutionContext|MyInvocation|playhook)$' }
        TypeExpressionAst {
            return $node.TypeName.FullName -match '^(System\.)?(string|int|long|bool|array|hashtable|math|regex|guid|DateTime|TimeSpan|Convert|Text\.Encoding|IO\.Path)$'
        }
        InvokeMemberExpressionAst { return $node.Member.Extent.Text -match '^(?!Start|Invoke|Open|Create|Append|GetType)\w+$' }
        PipelineAst { return -not $node.Background }
        TypeDefinitionAst { return $false }
        default { return $true }
    }
}

# Read-Script returns a script's syntax tree, or nothing if it has an error or is more than a list of statements.
function Read-Script([string]$text) {
    $errors = $null
    $tree = [Management.Automation.Language.Parser]::ParseInput($text, [ref]$null, [ref]$errors)
    if (-not $errors -and $tree.EndBlock.Unnamed) { $tree }
}

# Test-Plain takes the names of further $functions that are known to be plain.
function Test-Plain($tree, [string[]]$functions = @()) {
    if (-not $tree -or $tree.UsingStatements -or $tree.ScriptRequirements) { return $false }
    $nodes = @($tree.FindAll({ $true }, $true))
    $functions += @(foreach ($node in $nodes) { if ($node -is [Management.Automation.Language.FunctionDefinitionAst]) { $node.Name } })
    foreach ($node in $nodes) {
        if (-not (Test-PlainNode $node $functions)) { return $false }
    }
    $true
}

# A runspace has no exit code, so each exit statement is made to note its own.
function Add-ExitNotes($tree) {
    $text = $tree.Extent.Text
    $exits = @($tree.FindAll({ $args[0] -is [Management.Automation.Language.ExitStatementAst] -and $args[0].Pipeline }, $true))
    [array]::Reverse($exits)
    foreach ($statement in $exits) {
        $code = $statement.Pipeline.Extent
        $text = $text.Insert($code.EndOffset, ') -as [int])').Insert($code.StartOffset, '($global:playhook.ExitCode = (')
    }
    $text
}
