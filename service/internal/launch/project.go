package launch

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/object"

	"github.com/playhook/playhook/db"
	"github.com/playhook/playhook/executor"
	"github.com/playhook/playhook/internal/rest"
	"github.com/playhook/playhook/service/internal/access"
	"github.com/playhook/playhook/service/internal/fault"
)

const (
	fetchPatience    = 2 * time.Minute
	mostProjectBytes = 128 << 20
	mostProjectFiles = 50000
)

// tree is a project at one commit. It is shared, and must not be changed.
type tree struct {
	commit   string
	files    map[string]file
	bytes    int64
	warnings []executor.Problem
}

// projects reads projects from git. Their files may be secret, so no clone is kept on disk.
type projects struct {
	store *db.DB

	mu sync.Mutex
	// recent spares a fetch while a ref stays where it was. Its key is the address and the ref's object.
	recent      map[string]*tree
	recentBytes int64
}

func newProjects(store *db.DB) *projects { return &projects{store: store, recent: map[string]*tree{}} }

// CheckProject refuses a project whose address and credential cannot work together. It fetches nothing.
func (l *Launcher) CheckProject(ctx context.Context, project rest.ProjectRequest) error {
	_, err := l.projects.remote(ctx, project)
	return err
}

func (p *projects) remote(ctx context.Context, project rest.ProjectRequest) (*remote, error) {
	var credential *access.Credential
	if project.Credential != "" {
		loaded, err := access.LoadCredential(ctx, p.store, project.Credential)
		if err != nil {
			return nil, err
		}
		credential = &loaded
	}
	return newRemote(ctx, project, credential, access.HostKeys{Store: p.store})
}

// checkOut returns a project's files at the commit that its ref names now.
func (p *projects) checkOut(ctx context.Context, name string) (*tree, error) {
	thing, err := p.store.Thing(ctx, db.KindProject, name)
	if err != nil {
		return nil, fault.Named(err)
	}
	var project rest.ProjectRequest
	if err := json.Unmarshal(thing.Body, &project); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, fetchPatience)
	defer cancel()
	found, err := p.fetchWithin(ctx, project)
	switch {
	case err == nil:
		return found, nil
	case errors.Is(err, db.ErrUnavailable) || errors.Is(err, context.Canceled):
		return nil, err
	case isOutage(err):
		return nil, fault.Newf(fault.Unavailable, "the project %q cannot be fetched just now: %.300v", name, err)
	}
	return nil, fault.Invalidf("the project %q cannot be fetched: %.300v", name, err)
}

// fetchWithin returns when ctx ends, which go-git does not while an SSH server stalls in its handshake.
func (p *projects) fetchWithin(ctx context.Context, project rest.ProjectRequest) (*tree, error) {
	var found *tree
	done := make(chan error, 1)
	go func() {
		var err error
		defer func() {
			if cause := recover(); cause != nil {
				err = fmt.Errorf("the repository cannot be read: %v", cause)
			}
			done <- err
		}()
		found, err = p.fetch(ctx, project)
	}()
	select {
	case err := <-done:
		return found, err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (p *projects) fetch(ctx context.Context, project rest.ProjectRequest) (*tree, error) {
	origin, err := p.remote(ctx, project)
	if err != nil {
		return nil, err
	}
	ref, err := origin.resolve(ctx)
	if err != nil {
		return nil, err
	}
	if known := p.recall(project.Git + " " + ref.Hash().String()); known != nil {
		return known, nil
	}
	commit, at, err := origin.commit(ctx, ref)
	if err != nil {
		return nil, err
	}
	found, err := readTree(commit)
	if err == nil {
		p.remember(project.Git+" "+at.String(), found)
	}
	return found, err
}

func (p *projects) recall(key string) *tree {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.recent[key]
}

func (p *projects) remember(key string, found *tree) {
	const mostTrees = 32
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.recentBytes += found.bytes; p.recentBytes > mostProjectBytes || len(p.recent) == mostTrees {
		clear(p.recent)
		p.recentBytes = found.bytes
	}
	p.recent[key] = found
}

func readTree(commit *object.Commit) (*tree, error) {
	top, err := commit.Tree()
	if err != nil {
		return nil, err
	}
	found := &tree{commit: commit.Hash.String(), files: map[string]file{}}
	walker := object.NewTreeWalker(top, true, nil)
	defer walker.Close()
	for entries := 0; entries < 2*mostProjectFiles && len(found.files) <= mostProjectFiles; entries++ {
		name, entry, err := walker.Next()
		switch {
		case errors.Is(err, io.EOF):
			return found, nil
		case err != nil:
			return nil, err
		case entry.Mode == filemode.Submodule:
			found.warnings = append(found.warnings, executor.Problem{File: name, Message: "this is a git submodule, and those are not fetched"})
		case entry.Mode.IsFile():
			if err := found.add(top, name, entry); err != nil {
				return nil, err
			}
		}
	}
	return nil, fmt.Errorf("it has more than %d files", mostProjectFiles)
}

func (t *tree) add(top *object.Tree, name string, entry object.TreeEntry) error {
	if err := checkPath(name); err != nil {
		return err
	}
	blob, err := top.TreeEntryFile(&entry)
	if err != nil {
		return err
	}
	if t.bytes += blob.Size; t.bytes > mostProjectBytes {
		return fmt.Errorf("its files have more than %d MiB", mostProjectBytes>>20)
	}
	content, err := blob.Contents()
	if entry.Mode == filemode.Symlink {
		t.files[name] = file{Link: content}
	} else {
		t.files[name] = file{Content: []byte(content), Executable: entry.Mode == filemode.Executable}
	}
	return err
}
