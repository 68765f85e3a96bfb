package launch

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/playhook/playhook/db"
)

// workspace is the private folder in which runs' files lie unsealed while the engine needs them. Each run's folder
// has the same path at every attempt, since that path can end up in variables. Several processes may share a
// workspace: each holds a shared lock on the folders that it uses, and only a folder that nobody holds is removed.
type workspace string

const (
	runPrefix     = "run_"
	scratchPrefix = "check_"
	// strangerPatience is how long the folder of a run that the store does not know is left alone.
	strangerPatience = 24 * time.Hour
)

func scratchName() string { return scratchPrefix + rand.Text() }

// openWorkspace removes the leftover folders, unless their run may resume and need what it has fetched or written there.
func openWorkspace(parent string, mayResume func(runID string, idle time.Duration) bool) (workspace, error) {
	if parent == "" {
		parent = os.TempDir()
	}
	parent, err := filepath.Abs(parent)
	if err == nil {
		parent, err = filepath.EvalSymlinks(parent)
	}
	if err != nil {
		return "", fmt.Errorf("the work folder: %w", err)
	}
	w := workspace(filepath.Join(parent, fmt.Sprintf("playhook-runs-%d", os.Geteuid())))
	if err := w.ensure(); err != nil {
		return "", err
	}
	leftovers, err := os.ReadDir(string(w))
	for _, entry := range leftovers {
		isRun := strings.HasPrefix(entry.Name(), runPrefix)
		if !isRun && !strings.HasPrefix(entry.Name(), scratchPrefix) {
			continue
		}
		if info, err := entry.Info(); err != nil || isRun && mayResume(entry.Name(), time.Since(info.ModTime())) {
			continue
		}
		if folder, err := os.Open(filepath.Join(string(w), entry.Name())); err == nil {
			removeUnlessHeld(folder)
		}
	}
	return w, err
}

// ensure is called for each run, because cleaners of /tmp remove idle folders and anybody may then take the name.
func (w workspace) ensure() error {
	if err := os.Mkdir(string(w), 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	info, err := os.Lstat(string(w))
	if err != nil {
		return err
	}
	if owner, ok := info.Sys().(*syscall.Stat_t); !ok || int(owner.Uid) != os.Geteuid() || !info.IsDir() || info.Mode().Perm() != 0o700 {
		return fmt.Errorf("%s is not a private folder of this user: remove it, or choose another place with --work-dir", w)
	}
	return nil
}

// layOut writes files into a folder of their own, and returns its path and a function that removes it.
func (w workspace) layOut(name string, files map[string]file) (dir string, release func(resumable bool), err error) {
	dir = filepath.Join(string(w), name)
	folder, err := w.hold(dir)
	if err == nil {
		if err = writeFiles(dir, files); err != nil {
			removeUnlessHeld(folder)
		}
	}
	if errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) {
		err = fmt.Errorf("%w: %w", db.ErrUnavailable, err)
	}
	if err != nil {
		return "", nil, fmt.Errorf("laying out the run's files: %w", err)
	}
	return dir, func(resumable bool) {
		if resumable {
			removeOnly(folder, files)
		} else {
			removeUnlessHeld(folder)
		}
	}, nil
}

// removeOnly takes out the files that can be laid out again, unless another process holds the folder.
func removeOnly(folder *os.File, files map[string]file) {
	defer folder.Close()
	if !takeAlone(folder) {
		return
	}
	if root, err := os.OpenRoot(folder.Name()); err == nil {
		defer root.Close()
		for name := range files {
			_ = root.Remove(name) // what is left goes when the run has ended
		}
	}
}

func takeAlone(folder *os.File) bool {
	return syscall.Flock(int(folder.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) == nil && stillAtItsPath(folder)
}

func (w workspace) hold(dir string) (*os.File, error) {
	for {
		if err := w.ensure(); err != nil {
			return nil, err
		}
		if err := os.Mkdir(dir, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
			return nil, err
		}
		folder, err := lockShared(dir)
		if !errors.Is(err, fs.ErrNotExist) {
			return folder, err
		}
	}
}

// lockShared returns fs.ErrNotExist if another process removed the folder before the lock was had.
func lockShared(dir string) (*os.File, error) {
	folder, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	if err = syscall.Flock(int(folder.Fd()), syscall.LOCK_SH); err == nil && !stillAtItsPath(folder) {
		err = fs.ErrNotExist
	}
	if err != nil {
		return nil, errors.Join(err, folder.Close())
	}
	return folder, nil
}

func stillAtItsPath(folder *os.File) bool {
	held, heldErr := folder.Stat()
	named, namedErr := os.Stat(folder.Name())
	return heldErr == nil && namedErr == nil && os.SameFile(held, named)
}

func removeUnlessHeld(folder *os.File) {
	defer folder.Close()
	if takeAlone(folder) {
		_ = os.RemoveAll(folder.Name()) // what is left is tried again at the next start
	}
}

func writeFiles(dir string, files map[string]file) error {
	if len(files) == 0 {
		return nil
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	made := map[string]bool{".": true}
	for name, f := range files {
		if parent := path.Dir(name); !made[parent] {
			made[parent] = true
			if err := root.MkdirAll(parent, 0o755); err != nil {
				return err
			}
		}
		// A link that exists was made by a node that has lost the run and not yet let go of its folder.
		if err := f.write(root, name); err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	return nil
}

// write sets the usual modes whatever the umask, since `mode: preserve` takes them to the hosts.
func (f file) write(root *os.Root, name string) error {
	if f.Link != "" {
		return root.Symlink(f.Link, name)
	}
	mode := fs.FileMode(0o644)
	if f.Executable {
		mode = 0o755
	}
	out, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, mode)
	if err != nil {
		return err
	}
	_, err = out.Write(f.Content)
	return errors.Join(err, out.Chmod(mode), out.Close())
}
