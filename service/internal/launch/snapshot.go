package launch

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"path"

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

// snapshot is all of a run's inputs but its credentials. It is stored as JSON, gzipped if it is large.
type snapshot struct {
	Version int `json:"version"`
	// Request has a stored inventory's text in place of its name, and no Files.
	Request rest.RunRequest `json:"request"`
	// Files are the project's, with the request's laid over them.
	Files    map[string]file    `json:"files,omitempty"`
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
	Content    []byte `json:"content,omitempty"`
	Executable bool   `json:"executable,omitempty"`
	// Link is the target of a symbolic link, which only a project can have.
	Link string `json:"link,omitempty"`
}

// freeze copies in what the request names, as it is now.
func (l *Launcher) freeze(ctx context.Context, request rest.RunRequest, controller bool) (snapshot, error) {
	frozen := snapshot{Version: snapshotVersion, Controller: controller, Files: map[string]file{}}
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

func (s *snapshot) encode() ([]byte, error) {
	plain, err := json.Marshal(s)
	if err != nil || len(plain) <= compressAbove {
		return plain, err
	}
	var packed bytes.Buffer
	w, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed) // the level is valid
	_, err = w.Write(plain)
	err = errors.Join(err, w.Close())
	return packed.Bytes(), err
}

func (l *Launcher) thaw(ctx context.Context, runID string) (frozen snapshot, err error) {
	stored, err := l.store.Snapshot(ctx, runID)
	if err != nil {
		return frozen, err
	}
	var r io.Reader = bytes.NewReader(stored)
	if !bytes.HasPrefix(stored, []byte("{")) {
		if r, err = gzip.NewReader(r); err != nil {
			return frozen, err
		}
	}
	if err := json.NewDecoder(r).Decode(&frozen); err != nil {
		return frozen, err
	}
	if frozen.Version > snapshotVersion {
		return frozen, fmt.Errorf("run %s was stored by a newer release", runID)
	}
	return frozen, nil
}
