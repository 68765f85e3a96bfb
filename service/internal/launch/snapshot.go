package launch

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"path"
	"slices"

	"github.com/playhook/playhook/db"
	"github.com/playhook/playhook/executor"
	"github.com/playhook/playhook/internal/rest"
	"github.com/playhook/playhook/service/internal/fault"
)

const (
	snapshotVersion = 1
	// Smaller snapshots are not worth a compressor's set-up.
	compressAbove = 64 << 10
)

// snapshot is all of a run's inputs but its credentials.
type snapshot struct {
	// Request has a stored inventory's text in place of its name, and no Files.
	Request rest.RunRequest `json:"request"`
	// Files are the project's, with the request's laid over them.
	Files    map[string]file    `json:"-"`
	Commit   string             `json:"commit,omitempty"`
	Warnings []executor.Problem `json:"warnings,omitempty"`

	Controller bool `json:"controller,omitempty"`
	// ApprovalSeconds is how long the run waits for approval, or 0 if it needs none.
	ApprovalSeconds int             `json:"approval_seconds,omitempty"`
	Parameters      json.RawMessage `json:"parameters,omitempty"`
	// Secrets are the texts of the secret parameters.
	Secrets   []string `json:"secrets,omitempty"`
	OnlyHosts []string `json:"only_hosts,omitempty"`
}

type file struct {
	Content    []byte
	Executable bool
	// Link is the target of a symbolic link, which only a project can have.
	Link string
}

// freeze copies in what the request names, as it is now.
func (l *Launcher) freeze(ctx context.Context, request rest.RunRequest, controller bool) (snapshot, error) {
	frozen := snapshot{Controller: controller, Files: map[string]file{}}
	if err := checkRequest(&request); err != nil {
		return frozen, err
	}
	if request.InventoryName != "" {
		inventory, err := l.store.Thing(ctx, db.KindInventory, request.InventoryName)
		if err != nil {
			return frozen, fault.Named(err)
		}
		request.Inventory, request.InventoryName = string(inventory.Bulk), ""
	}
	if request.Project != "" {
		tree, err := l.projects.checkOut(ctx, request.Project)
		if err != nil {
			return frozen, err
		}
		maps.Copy(frozen.Files, tree.files)
		frozen.Commit, frozen.Warnings = tree.commit, tree.warnings
	}
	for name, given := range request.Files {
		frozen.Files[path.Clean(name)] = file{Content: given.Content, Executable: given.Executable}
	}
	request.Files = nil
	frozen.Request = request
	return frozen, checkTree(frozen.Files)
}

// manifest is the first line of a stored snapshot. The files' contents follow it, in the order of Entries.
type manifest struct {
	Version int `json:"version"`
	snapshot
	Entries []entry `json:"files,omitempty"`
}

type entry struct {
	// Path is bytes because a name in git need not be UTF-8.
	Path       []byte `json:"path"`
	Size       int    `json:"size,omitempty"`
	Executable bool   `json:"executable,omitempty"`
	Link       []byte `json:"link,omitempty"`
}

// encode gzips a large snapshot.
func (s *snapshot) encode() ([]byte, error) {
	m, parts, size := manifest{Version: snapshotVersion, snapshot: *s}, [][]byte{nil, []byte("\n")}, 0
	for _, name := range slices.Sorted(maps.Keys(s.Files)) {
		f := s.Files[name]
		m.Entries = append(m.Entries, entry{Path: []byte(name), Size: len(f.Content), Executable: f.Executable, Link: []byte(f.Link)})
		parts, size = append(parts, f.Content), size+len(f.Content)
	}
	var err error
	if parts[0], err = json.Marshal(m); err != nil || size+len(parts[0]) <= compressAbove {
		return bytes.Join(parts, nil), err
	}
	var packed bytes.Buffer
	w, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed) // the level is valid
	for _, part := range parts {
		_, _ = w.Write(part) // Close reports any error
	}
	err = w.Close()
	return packed.Bytes(), err
}

// thaw reads a run's snapshot, and its Files if they are wanted.
func (l *Launcher) thaw(ctx context.Context, runID string, withFiles bool) (snapshot, error) {
	stored, err := l.store.Snapshot(ctx, runID)
	if err != nil {
		return snapshot{}, err
	}
	var plain io.Reader = bytes.NewReader(stored)
	if !bytes.HasPrefix(stored, []byte("{")) {
		if plain, err = gzip.NewReader(plain); err != nil {
			return snapshot{}, err
		}
	}
	r := bufio.NewReader(plain)
	line, err := r.ReadBytes('\n')
	var m manifest
	if err := cmp.Or(err, json.Unmarshal(line, &m)); err != nil {
		return snapshot{}, fmt.Errorf("the snapshot of run %s: %w", runID, err)
	}
	if m.Version > snapshotVersion {
		return snapshot{}, fmt.Errorf("run %s was stored by a newer release", runID)
	}
	if withFiles {
		m.Files, err = readFiles(r, m.Entries)
	}
	return m.snapshot, err
}

func readFiles(r io.Reader, entries []entry) (map[string]file, error) {
	files := make(map[string]file, len(entries))
	for _, e := range entries {
		f := file{Content: make([]byte, e.Size), Executable: e.Executable, Link: string(e.Link)}
		if _, err := io.ReadFull(r, f.Content); err != nil {
			return nil, err
		}
		files[string(e.Path)] = f
	}
	return files, nil
}
