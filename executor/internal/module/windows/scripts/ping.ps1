if ($given.data -eq 'crash') { throw 'Unhandled exception while executing module: boom' }
@{ ping = $given.data }
