package file

import (
	"context"
	"slices"

	"github.com/playhook/playhook/executor/internal/module/remotefile"
)

// fixTree sets attributes and times on everything below the folder.
func (t *fileTask) fixTree(ctx context.Context) error {
	if !t.attrs.Given() && !t.times.given() {
		return nil
	}
	w := walker{follow: t.call.Args.Bool("follow"), found: map[string]*remotefile.Stat{}, seen: map[[2]uint64]bool{}}
	w.first(t.file.Stat)
	for w.folders = []string{t.file.Real}; len(w.folders)+len(w.links) > 0; {
		var probe remotefile.Probe
		collect := w.ask(&probe)
		if err := probe.Run(ctx, t.call.Host); err != nil {
			return err
		}
		collect()
	}
	t.change.SetAll(t.file.Wanted, w.found)
	var stale []string
	for path, stat := range w.found {
		if t.times.script(stat, path) != "" {
			stale = append(stale, path)
		}
	}
	slices.Sort(stale)
	t.change.Script(t.times.script(nil, stale...))
	return nil
}

// walker visits each file once, however links lead. Only links to follow cost further round trips.
type walker struct {
	follow         bool
	folders, links []string
	found          map[string]*remotefile.Stat
	seen           map[[2]uint64]bool
}

func (w *walker) first(stat *remotefile.Stat) bool {
	id := [2]uint64{stat.Device, stat.Inode}
	seen := w.seen[id]
	w.seen[id] = true
	return !seen
}

// ask puts the waiting folders and links to the probe, and returns what takes in the answers.
func (w *walker) ask(probe *remotefile.Probe) (collect func()) {
	trees := map[string]remotefile.Tree{}
	for _, folder := range w.folders {
		trees[folder] = probe.List(remotefile.Word(folder), remotefile.Walk{})
	}
	var targets []*remotefile.File
	for _, link := range w.links {
		targets = append(targets, probe.File(remotefile.Query{Path: link, Literal: true, Follow: true}))
	}
	w.folders, w.links = nil, nil
	return func() {
		for folder, tree := range trees {
			for _, name := range tree.Names() {
				if path, stat := remotefile.Join(folder, name), tree[name]; w.first(stat) {
					w.found[path] = stat
					if w.follow && stat.Is(remotefile.Symlink) {
						w.links = append(w.links, path)
					}
				}
			}
		}
		for _, target := range targets {
			if target.Exists() && w.first(target.Stat) {
				w.found[target.Real] = target.Stat
				if target.Stat.Is(remotefile.Directory) {
					w.folders = append(w.folders, target.Real)
				}
			}
		}
	}
}
