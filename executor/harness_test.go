package executor_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/playhook/playhook/executor"
	"github.com/playhook/playhook/internal/memjournal"
)

// threeHosts are served by shells on this machine, which start in the run's folder.
const threeHosts = "h1\nh2\nh3\n[all:vars]\nansible_connection=local\n"

type event struct {
	Type string
	Data struct {
		Host, Task, Action, Reason string
		Ignored, Rescued, Detached bool
		Result                     map[string]any
	}
	raw string
}

func decodeEvent(t testing.TB, e executor.Event) event {
	decoded := event{Type: e.Type, raw: string(e.Data)}
	if err := json.Unmarshal(e.Data, &decoded.Data); err != nil {
		t.Errorf("event %s: %v", e.Data, err)
	}
	return decoded
}

type events []event

func (es events) ofType(kind string) events {
	var found events
	for _, e := range es {
		if e.Type == kind {
			found = append(found, e)
		}
	}
	return found
}

func (es events) String() string {
	var text strings.Builder
	for _, e := range es {
		fmt.Fprintln(&text, e.Type, e.raw)
	}
	return text.String()
}

// specFor lays files out in a new folder. Its playbook is site.yml.
func specFor(t testing.TB, files map[string]string) executor.Spec {
	t.Helper()
	dir := t.TempDir()
	for name, content := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return executor.Spec{
		Dir:         dir,
		Playbooks:   []executor.Source{{Path: "site.yml"}},
		Inventories: []executor.Source{{Path: "inventory", Text: []byte(threeHosts)}},
		Access:      executor.Access{Controller: true, UserSSHConfig: true},
		Environ:     []string{"ANSIBLE_ASYNC_DIR=" + filepath.Join(dir, "jobs")},
	}
}

// tasksFor is specFor for one play on h1.
func tasksFor(t testing.TB, tasks string) executor.Spec {
	return specFor(t, map[string]string{"site.yml": "- hosts: h1\n  gather_facts: false\n  tasks:\n" + tasks})
}

func newEngine(t testing.TB) *executor.Engine {
	engine := executor.New(executor.Options{})
	t.Cleanup(func() { _ = engine.Close() })
	return engine
}

// runWatching runs spec until its jobs have ended, and shows watch each event.
func runWatching(ctx context.Context, t testing.TB, spec executor.Spec, watch func(event)) (executor.Outcome, events) {
	t.Helper()
	engine := newEngine(t)
	var seen events
	journal := memjournal.New(engine, spec.Access, func(e executor.Event) {
		seen = append(seen, decodeEvent(t, e))
		watch(seen[len(seen)-1])
	})
	outcome, err := engine.Run(ctx, spec, journal)
	if err == nil {
		_, err = journal.Settle(t.Context())
	}
	journal.Close()
	if err != nil {
		t.Fatal(err)
	}
	return outcome, seen
}

func run(t testing.TB, spec executor.Spec) (executor.Outcome, events) {
	t.Helper()
	return runWatching(t.Context(), t, spec, func(event) {})
}

func succeed(t testing.TB, spec executor.Spec) events {
	t.Helper()
	outcome, seen := run(t, spec)
	if !outcome.Succeeded {
		t.Fatalf("the run failed: %s\n%s", outcome.Reason, seen)
	}
	return seen
}
