package files

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
)

// mostWritten keeps a run without the controller scope from filling the engine's disk.
const mostWritten = 1 << 30

// rationed is a file whose writes count against its gate's mostWritten.
type rationed struct {
	file io.Writer
	gate *Gate
}

func (r rationed) Write(p []byte) (int, error) {
	if !r.gate.controller && r.gate.written.Add(int64(len(p))) > mostWritten {
		return 0, r.gate.Require(fmt.Sprintf("writing more than %d MiB among the run's files", mostWritten>>20))
	}
	return r.file.Write(p)
}

// Replace writes the file at path through fill, and leaves what was there alone unless all of that succeeds.
func (g *Gate) Replace(path string, fill func(io.Writer) error) error {
	temporary := filepath.Join(filepath.Dir(g.Abs(path)), ".part"+rand.Text())
	file, err := g.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	if old, statErr := g.Stat(path); statErr == nil {
		err = file.Chmod(old.Mode().Perm())
	}
	if err == nil {
		err = fill(rationed{file, g})
	}
	rename, remove, name := g.root.Rename, g.root.Remove, g.Name
	if g.controller {
		rename, remove, name = os.Rename, os.Remove, g.Abs
	}
	if err = errors.Join(err, file.Close()); err == nil {
		err = rename(name(temporary), name(path))
	}
	if err != nil {
		return errors.Join(err, remove(name(temporary)))
	}
	return nil
}
