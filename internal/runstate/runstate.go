// Package runstate keeps the journal of `playhook run` in a file, so that the same command can go on after a crash.
//
// A file belongs to the process that holds its lock, so one that nobody holds is a crashed run's.
// Each write reaches the kernel before a host is changed, which is enough to outlive the process. Waiting for the disk
// too would cost more than most tasks take, so the file is synced in the background, and [State.Rebooted] tells when
// its end may be missing.
package runstate

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/playhook/playhook/internal/memjournal"
)

const (
	// maxAge is how long hosts keep the results of a crashed run's commands.
	maxAge    = 7 * 24 * time.Hour
	syncDelay = time.Second
	extension = ".journal"
)

// Options say whose state it is.
type Options struct {
	// Dir is the folder of all runs' files. It exists only while it has some.
	Dir string
	// Command is the same for two runs only if one may resume the other.
	Command []byte
	// Passwords are needed, with Command, to read the file.
	Passwords []string
	// OnUnsaved hears that the file cannot be made. The run then goes on without one.
	OnUnsaved func(error)
}

// State is a [memjournal.Store]. Its file is made when the run is first about to change a host.
type State struct {
	options Options

	mu       sync.Mutex
	file     *os.File
	sealer   *sealer
	madeDirs []string
	// pending is what has not been written yet.
	pending frame
	unsaved bool
	failure error
	syncing *time.Timer

	past      []memjournal.Saved
	header    header
	digests   map[string]string
	variables map[string]string
	patterns  []string
}

// New is the state of a run that starts from the top.
func New(options Options) *State {
	return &State{options: options, digests: map[string]string{}, variables: map[string]string{}}
}

// ErrSealed means that a crashed run's file cannot be read with these passwords.
var ErrSealed = errors.New("it was given other passwords, or its state is damaged")

// FindCrashed takes over the state that a crashed run of the same command left. It returns nil if there is none.
// With an error that is ErrSealed it returns the state too, which can only be removed or closed.
// It also removes the states of any command that are too old to resume.
func FindCrashed(options Options) (*State, error) {
	entries, _ := os.ReadDir(options.Dir) // a folder that cannot be read is reported when the run first writes
	var found *os.File
	for _, entry := range entries {
		info, err := entry.Info()
		if err != nil || !strings.HasSuffix(entry.Name(), extension) {
			continue
		}
		// An empty file is one whose maker is about to lock it.
		expired := time.Since(info.ModTime()) > maxAge
		if !expired && (found != nil || info.Size() == 0 || !strings.HasPrefix(entry.Name(), options.prefix())) {
			continue
		}
		if file := takeOver(filepath.Join(options.Dir, entry.Name())); file != nil && expired {
			_, _ = os.Remove(file.Name()), file.Close()
		} else if file != nil {
			found = file
		}
	}
	if found == nil {
		return nil, nil
	}
	s := New(options)
	s.file = found
	err := s.load()
	if errors.Is(err, errNeverBegun) {
		return nil, s.Remove()
	} else if err != nil && !errors.Is(err, ErrSealed) {
		return nil, errors.Join(err, s.Close())
	}
	return s, err
}

func (o Options) prefix() string {
	sum := sha256.Sum256(o.Command)
	return hex.EncodeToString(sum[:12]) + "-"
}

// takeOver returns nil if the file is in use, or if its run has just ended and removed it.
func takeOver(path string) *os.File {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_APPEND, 0)
	if err != nil {
		return nil
	}
	if syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) == nil {
		if _, err := os.Stat(path); err == nil {
			return file
		}
	}
	_ = file.Close()
	return nil
}

// Started is when the crashed run first changed a host.
func (s *State) Started() time.Time { return s.header.Started }

// Rebooted reports whether the machine has started again since the crashed run last did.
func (s *State) Rebooted() bool { return s.header.Boot != bootID() }

// Past implements memjournal.Store.
func (s *State) Past() []memjournal.Saved { return s.past }

// Save implements memjournal.Store.
func (s *State) Save(saved memjournal.Saved, commit bool) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.failure != nil || s.unsaved {
		return s.failure
	}
	if !saved.IsEmpty() {
		s.pending.Saved = append(s.pending.Saved, saved)
	}
	if s.file == nil {
		if !commit {
			return nil
		}
		if err := s.create(); err != nil {
			s.unsaved, s.pending = true, frame{}
			s.options.OnUnsaved(err)
			return nil
		}
	}
	if len(s.pending.Saved) > 0 {
		s.failure = s.write()
	}
	return s.failure
}

func (s *State) create() (err error) {
	path := filepath.Join(s.options.Dir, s.options.prefix()+strings.ToLower(rand.Text())+extension)
	// Another run that ends may remove the folder between these two steps.
	for range 3 {
		if err = s.makeDirs(); err == nil {
			s.file, err = os.OpenFile(path, os.O_RDWR|os.O_APPEND|os.O_CREATE|os.O_EXCL, 0o600)
		}
		if !errors.Is(err, fs.ErrNotExist) {
			break
		}
	}
	if err != nil {
		return err
	}
	salt := make([]byte, saltSize)
	_, _ = rand.Read(salt) // never fails
	s.pending.Header = &header{Started: time.Now(), Boot: bootID()}
	if s.sealer, err = newSealer(s.options, salt); err == nil {
		err = syscall.Flock(int(s.file.Fd()), syscall.LOCK_EX)
	}
	if err == nil {
		_, err = s.file.Write(append([]byte(magic), salt...))
	}
	if err != nil {
		_, _, s.file = os.Remove(path), s.file.Close(), nil
	}
	return err
}

func (s *State) makeDirs() error {
	for dir := s.options.Dir; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(dir); err == nil {
			break
		}
		s.madeDirs = append(s.madeDirs, dir)
	}
	return os.MkdirAll(s.options.Dir, 0o700)
}

func (s *State) write() error {
	sealed, err := s.sealer.seal(s.pending)
	if s.pending = (frame{}); err != nil {
		return err
	}
	if file := s.file; s.syncing == nil {
		s.syncing = time.AfterFunc(syncDelay, func() {
			s.mu.Lock()
			s.syncing = nil
			s.mu.Unlock()
			_ = file.Sync() // nothing relies on it
		})
	}
	_, err = s.file.Write(sealed)
	return err
}

// Close leaves the file for the next run of the same command.
func (s *State) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.unsaved = true; s.file == nil {
		return nil
	}
	file := s.file
	s.file = nil
	return file.Close()
}

// Remove is Close for a run that has ended, or that will not be resumed.
func (s *State) Remove() (err error) {
	s.mu.Lock()
	if s.file != nil {
		err = os.Remove(s.file.Name())
	}
	for _, dir := range slices.Concat([]string{s.options.Dir}, s.madeDirs) {
		_ = syscall.Rmdir(dir) // it stays if it has other files
	}
	s.mu.Unlock()
	return errors.Join(err, s.Close())
}
