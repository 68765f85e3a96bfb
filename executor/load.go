package executor

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/playhook/playhook/executor/internal/ansible"
	"github.com/playhook/playhook/executor/internal/config"
	"github.com/playhook/playhook/executor/internal/datafile"
	"github.com/playhook/playhook/executor/internal/inventory"
	"github.com/playhook/playhook/executor/internal/journal"
	"github.com/playhook/playhook/executor/internal/module/registry"
	"github.com/playhook/playhook/executor/internal/play"
	"github.com/playhook/playhook/executor/internal/playbook"
	"github.com/playhook/playhook/executor/internal/redact"
	"github.com/playhook/playhook/executor/internal/render"
	"github.com/playhook/playhook/executor/internal/vars"
	"github.com/playhook/playhook/internal/lang/diag"
	"github.com/playhook/playhook/internal/lang/jinja"
	"github.com/playhook/playhook/internal/lang/value"
	"github.com/playhook/playhook/internal/memory"
)

// loaded is a Spec with its files read: what both a run and a validation start from.
type loaded struct {
	*render.Renderer
	spec      Spec
	redactor  *redact.Redactor
	playbooks *playbook.Loader
	modules   *registry.Resolver
	plays     []*playbook.Play
	progress  *play.Progress
	// facts is nil unless the run has a FactStore.
	facts *factCache
	// log is nil in a validation.
	log *journal.Log
	// memory has what the run holds of the engine's budget. busy means that it waited for more in vain.
	memory *memory.Account
	busy   atomic.Bool

	// inventoryOutputs has what scripts and plugins have said in a validation, by their paths.
	inventoryOutputs sync.Map

	// install is where sessions of Ansible come from.
	install *ansible.Install

	mu sync.Mutex
	// folders are those of the playbooks and roles that have been read.
	folders  []string
	warnings diag.Problems
	warned   map[diag.Problem]bool
}

// load reads all that spec names. It goes on past faults where it can, and returns them all.
// Unless the result is nil, the caller closes it.
func (e *Engine) load(ctx context.Context, spec Spec, log *journal.Log) (*loaded, diag.Problems) {
	spec.Check, spec.Diff = spec.Check || spec.Preview, spec.Diff || spec.Preview
	progress, err := spec.Retry.progress()
	if err != nil {
		return nil, diag.From(err, diag.Pos{})
	}
	gate, err := spec.Access.openGate(ctx, spec.Dir)
	if err != nil {
		return nil, diag.From(err, diag.Pos{})
	}
	gate.OnEnvRead = spec.OnEnvRead
	settings, err := config.Load(gate, spec.Environ)
	if err != nil {
		_ = gate.Close()
		return nil, diag.From(err, diag.Pos{File: "ansible.cfg"})
	}
	spec.Environ = settings.EnvironForAnsible(gate, spec.Environ)
	installed := e.ansible.NewSession(gate, spec.Environ)
	l := &loaded{
		install: e.ansible,
		spec:    spec, log: log, progress: progress, memory: e.memory.NewAccount(), redactor: spec.Access.redactor(),
		modules: registry.NewResolver(gate, installed), warnings: settings.Warnings, warned: map[diag.Problem]bool{},
	}
	reading := l.readingContext(ctx)
	l.Renderer = &render.Renderer{
		Config: settings, Ansible: installed, Share: jinja.NewShare(),
		Files: &datafile.Loader{Gate: gate, Warn: l.warn, Reserve: l.reserver(reading), Release: l.memory.Release},
		Vars:  &vars.Store{Merge: settings.HashBehaviour == "merge", InjectFacts: settings.InjectFactsAsVars},
	}
	if l.Files.OnRead = spec.OnFileRead; spec.OnFileRead != nil && settings.File != "" {
		_, _ = l.Files.Read(settings.File) // config has read it already, and reported any fault
	}
	l.playbooks = l.newPlaybookLoader(reading, func(dir string) {
		l.mu.Lock()
		if !slices.Contains(l.folders, dir) {
			l.folders = append(l.folders, dir)
		}
		l.mu.Unlock()
		addFolder(l.modules, installed, dir)
	})
	installed.Decrypt = l.decryptForPlugin
	l.watchSecrets()
	l.Vars.Magic = l.magicVars()
	l.readVaultSecrets(ctx)
	l.Vars.Extra, err = l.extraVars()
	problems := diag.From(err, diag.Pos{File: extraVarsName})
	hosts, err := l.loadInventory(ctx, "inventory")
	if problems = append(problems, diag.From(err, diag.Pos{File: "inventory"})...); err != nil {
		hosts, _ = inventory.Load(ctx, nil, inventory.Options{Loader: l.Files})
	}
	l.Vars.SetInventory(hosts)
	problems = append(problems, l.loadPlays()...)
	problems = append(problems, diag.From(l.openFactCache(reading), diag.Pos{})...)
	progress.RestoreVars(l.Vars)
	l.addModulePaths(l.modules)
	l.warnOfIdlePlugins()
	return l, problems
}

func (l *loaded) newPlaybookLoader(ctx context.Context, onFolder func(dir string)) *playbook.Loader {
	return &playbook.Loader{
		Files: l.Files, Config: l.Config, Warn: l.warn, OnFolder: onFolder,
		Stopped: func() error { return context.Cause(ctx) },
		Resolve: func(v value.Value, at *playbook.Level) (value.Value, error) { return l.resolveStatic(ctx, v, at) },
	}
}

// addFolder makes the modules and plugins in a playbook's or role's folder available.
func addFolder(modules *registry.Resolver, installed *ansible.Session, dir string) {
	modules.AddLibrary(filepath.Join(dir, "library"))
	installed.AddFolder(dir)
}

func (l *loaded) addModulePaths(modules *registry.Resolver) {
	for _, dir := range slices.Concat(l.spec.ModulePaths, l.Config.Library) {
		modules.AddLibrary(l.Files.Gate.Abs(dir))
	}
}

// readingContext ends with ctx in a validation only. A canceled run is still read, to replay what it had done.
func (l *loaded) readingContext(ctx context.Context) context.Context {
	if l.log == nil {
		return ctx
	}
	return context.WithoutCancel(ctx)
}

func (l *loaded) reserver(ctx context.Context) func(bytes int64) error {
	return func(bytes int64) error {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if l.memory.TryReserve(bytes) {
			return nil
		}
		if l.busy.Load() {
			// One wait in vain is enough, since each further file would wait as long.
			return memory.ErrBusy
		}
		err := l.memory.ReserveSoon(ctx, bytes)
		l.busy.Store(errors.Is(err, memory.ErrBusy))
		return err
	}
}

func (l *loaded) close() {
	l.memory.Close()
	l.Ansible.Close()
	_ = l.Files.Gate.Close()
}

func (l *loaded) warn(problem *diag.Problem) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.warned[*problem] {
		l.warned[*problem], l.warnings = true, append(l.warnings, problem)
	}
}

func (l *loaded) resolveStatic(ctx context.Context, v value.Value, at *playbook.Level) (value.Value, error) {
	eval, err := l.Shared(l.PlayVars(ctx, at.Play), at)
	if err != nil {
		return nil, err
	}
	return eval.Resolve(ctx, v)
}

func (l *loaded) inventorySources() []inventory.Source {
	var sources []inventory.Source
	for _, source := range l.spec.Inventories {
		sources = append(sources, inventory.Source(source))
	}
	if sources == nil {
		for _, path := range l.Config.Inventory {
			sources = append(sources, inventory.Source{Path: path})
		}
	}
	return sources
}

// loadInventory reads the inventory. Key is where a run records what its scripts and plugins say.
func (l *loaded) loadInventory(ctx context.Context, key string) (*inventory.Inventory, error) {
	dynamic := func(_ context.Context, path string) ([]byte, error) {
		name := l.Files.Gate.Name(path)
		list := func() ([]byte, error) { return l.Ansible.Inventory(ctx, path) }
		if l.log != nil {
			return journal.Choose(l.log, key+"|"+name, list)
		}
		output, err := list()
		l.inventoryOutputs.Store(name, output)
		return output, err
	}
	options := inventory.Options{
		Loader: l.Files, Merge: l.Vars.Merge, Dynamic: dynamic, Outputs: l.spec.InventoryOutputs, VarsPlugins: l.varsPlugins(ctx),
		IgnoredEndings: l.Config.IgnoredEndings, IgnoredPatterns: l.Config.IgnoredPatterns,
	}
	return inventory.Load(l.readingContext(ctx), l.inventorySources(), options)
}

func (l *loaded) loadPlays() diag.Problems {
	if (l.spec.AdHoc == nil) == (len(l.spec.Playbooks) == 0) {
		return diag.From(errors.New("a run needs either a playbook or a module"), diag.Pos{})
	}
	if l.spec.AdHoc != nil {
		document, err := l.spec.AdHoc.document(l.Files)
		if err == nil {
			l.plays, err = l.playbooks.LoadDocument(filepath.Join(l.spec.AdHoc.PlaybookDir, adHocName), document)
		}
		return diag.From(err, diag.Pos{File: adHocName})
	}
	var problems diag.Problems
	for _, source := range l.spec.Playbooks {
		plays, err := l.playbooks.Load(source.Path, source.Text)
		l.plays, problems = append(l.plays, plays...), append(problems, diag.From(err, diag.Pos{File: source.Path})...)
	}
	return problems
}

func (l *loaded) selection() play.Selection {
	return play.Selection{
		Limits: []string{l.spec.Limit, l.spec.SecondLimit}, StartAtTask: l.spec.StartAtTask, Progress: l.progress,
		Tags: playbook.TagFilter{
			Run:  tagNames(l.spec.Tags, l.Config.TagsRun),
			Skip: tagNames(l.spec.SkipTags, l.Config.TagsSkip),
		},
	}
}

func tagNames(given, configured []string) []string {
	return playbook.TagNames(value.Strings(playbook.SplitNames(slices.Concat(given, configured)...)))
}
