$path = Expand-Path $given.src
if ([IO.Directory]::Exists($path)) { throw "Path $path is a directory" }
if (-not [IO.File]::Exists($path)) { throw "Path $path is not found" }
@{ source = $path; content = Read-Base64 $path }
