// Package files is the one gate through which a run reaches the machine that the engine runs on.
package files

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"

	"github.com/playhook/playhook/executor/internal/process"
	"github.com/playhook/playhook/executor/internal/process/sandbox"
	"github.com/playhook/playhook/executor/internal/rights"
)

// maxReadSize bounds what is read into memory whole. Larger files can still be streamed with Open.
const maxReadSize = 64 << 20

// Gate confines a run to its own folder, unless the run has rights.Files.
// Relative paths start at the folder. Set its exported fields before it is used.
type Gate struct {
	// Passwords, unless nil, stands in for the files of the password lookup.
	Passwords PasswordStore
	// OnWrite, unless nil, hears the relative path of each file that was written in the run's folder.
	OnWrite func(path string) error
	// OnChange, unless nil, is called before a write, and before a program that the run chose is prepared.
	OnChange func()
	// OnEnvRead, unless nil, hears the name of each of the engine's environment variables that the run reads,
	// and what process.Launcher tells of programs.
	OnEnvRead func(nameOrPattern string)
	// Sandbox and Env are those of process.Launcher.
	Sandbox *sandbox.Sandbox
	Env     []string

	dir    string
	root   *os.Root
	rights rights.Set
	// escapes is the error of root for a link that leads out, which package os does not export.
	escapes error
	// written counts what Replace has written without rights.Files.
	written atomic.Int64
}

// PasswordStore keeps what the password lookup draws. See executor.PasswordStore.
type PasswordStore interface {
	GetOrCreate(ctx context.Context, name, fresh string) (string, error)
}

// Open makes the gate for the folder dir.
func Open(dir string, granted rights.Set) (*Gate, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, fmt.Errorf("opening the run's folder: %w", err)
	}
	_, escape := root.Stat("..")
	return &Gate{dir: dir, root: root, rights: granted, escapes: errors.Unwrap(escape)}, nil
}

// Close releases the folder.
func (g *Gate) Close() error { return g.root.Close() }

// Dir is the run's folder.
func (g *Gate) Dir() string { return g.dir }

// Has reports whether the run has the rights.
func (g *Gate) Has(needed rights.Set) bool { return g.rights.Has(needed) }

// Require refuses what, such as "the pipe lookup", unless the run has the rights.
func (g *Gate) Require(needed rights.Set, what string) error { return g.rights.Require(needed, what) }

// Launcher prepares the run's programs.
func (g *Gate) Launcher() process.Launcher {
	return process.Launcher{Rights: g.rights, OnProgram: g.OnChange, OnEnvRead: g.OnEnvRead, Sandbox: g.Sandbox, Env: g.Env}
}

// Abs makes path absolute. With rights.Files, ~/ is the engine's home;
// without it such a path stays as it is, and is outside the run's files.
func (g *Gate) Abs(path string) string {
	if path == "~" || strings.HasPrefix(path, "~/") {
		if !g.Has(rights.Files) {
			return path
		}
		g.NoteEnvRead("HOME")
		if home, err := os.UserHomeDir(); err == nil {
			return filepath.Join(home, path[1:])
		}
	}
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(g.dir, path)
}

// Name is path as messages show it: relative, if it is inside the run's folder.
func (g *Gate) Name(path string) string {
	if inside, ok := g.Inside(path); ok {
		return inside
	}
	return g.Abs(path)
}

// Inside returns path relative to the run's folder, and whether it is spelt as a place in there.
func (g *Gate) Inside(path string) (string, bool) {
	relative, err := filepath.Rel(g.dir, g.Abs(path))
	return relative, err == nil && filepath.IsLocal(relative)
}

// through calls open if the run has rights.Files, and otherwise confined, which no link can lead out of.
func through[T any](g *Gate, path string, open, confined func(string) (T, error)) (T, error) {
	if g.Has(rights.Files) {
		return open(g.Abs(path))
	}
	inside, ok := g.Inside(path)
	if !ok {
		var none T
		return none, g.Require(rights.Files, path+" is outside the run's files, which")
	}
	result, err := confined(inside)
	if errors.Is(err, g.escapes) {
		err = g.Require(rights.Files, "a link leads "+inside+" out of the run's files, which")
	}
	return result, err
}

// OpenFile is os.OpenFile.
func (g *Gate) OpenFile(path string, flag int, perm fs.FileMode) (*os.File, error) {
	if flag != os.O_RDONLY {
		if err := g.checkWritable(path); err != nil {
			return nil, err
		}
	}
	return through(g, path,
		func(p string) (*os.File, error) { return os.OpenFile(p, flag, perm) },
		func(p string) (*os.File, error) { return g.openConfined(p, flag, perm) })
}

// openConfined refuses a named pipe, with which a sandboxed program could hold the engine up for ever.
func (g *Gate) openConfined(path string, flag int, perm fs.FileMode) (*os.File, error) {
	if g.Sandbox == nil {
		return g.root.OpenFile(path, flag, perm)
	}
	file, err := g.root.OpenFile(path, flag|syscall.O_NONBLOCK, perm)
	if err != nil {
		return nil, err
	}
	if info, err := file.Stat(); err != nil || !info.IsDir() && !info.Mode().IsRegular() {
		return nil, errors.Join(fmt.Errorf("%s is neither a file nor a folder", path), file.Close())
	}
	return file, nil
}

// Open is os.Open.
func (g *Gate) Open(path string) (*os.File, error) { return g.OpenFile(path, os.O_RDONLY, 0) }

// Stat is os.Stat.
func (g *Gate) Stat(path string) (fs.FileInfo, error) { return through(g, path, os.Stat, g.root.Stat) }

// Lstat is os.Lstat.
func (g *Gate) Lstat(path string) (fs.FileInfo, error) {
	return through(g, path, os.Lstat, g.root.Lstat)
}

// Readlink is os.Readlink.
func (g *Gate) Readlink(path string) (string, error) {
	return through(g, path, os.Readlink, g.root.Readlink)
}

// MkdirAll is os.MkdirAll.
func (g *Gate) MkdirAll(path string, perm fs.FileMode) error {
	if err := g.checkWritable(path); err != nil {
		return err
	}
	_, err := through(g, path,
		func(p string) (struct{}, error) { return struct{}{}, os.MkdirAll(p, perm) },
		func(p string) (struct{}, error) { return struct{}{}, g.root.MkdirAll(p, perm) })
	return err
}

// ReadFile is os.ReadFile, for files of a size that is safe to hold.
func (g *Gate) ReadFile(path string) ([]byte, error) {
	file, err := g.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxReadSize+1))
	if len(data) > maxReadSize {
		return nil, fmt.Errorf("%s is larger than %d MiB", g.Name(path), maxReadSize>>20)
	}
	return data, err
}

// ReadDir is os.ReadDir.
func (g *Gate) ReadDir(path string) ([]fs.DirEntry, error) {
	dir, err := g.Open(path)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	entries, err := dir.ReadDir(-1)
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return entries, err
}

// IsDir reports whether path is a folder that the run may see.
func (g *Gate) IsDir(path string) bool {
	info, err := g.Stat(path)
	return err == nil && info.IsDir()
}

// IsFile reports whether path is something other than a folder, that the run may see.
func (g *Gate) IsFile(path string) bool {
	info, err := g.Stat(path)
	return err == nil && !info.IsDir()
}
