// Package moduletest runs modules as the engine does, on a real local shell in temporary folders.
//
//	moduletest.Each(t, func(t *testing.T, h *moduletest.Harness) {
//		result := h.Run(file, "path", h.Path("made"), "state", "directory")
//		h.Expect(result, "changed", true)
//	})
package moduletest

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/playhook/playhook/executor/internal/files"
	"github.com/playhook/playhook/executor/internal/host"
	"github.com/playhook/playhook/executor/internal/host/hosttest"
	"github.com/playhook/playhook/executor/internal/host/script"
	"github.com/playhook/playhook/executor/internal/module"
	"github.com/playhook/playhook/executor/internal/rights"
	"github.com/playhook/playhook/internal/lang/value"
)

// Harness is one host and one run. Its fields may be changed between calls.
type Harness struct {
	*hosttest.Machine
	// Host is the machine's shell.
	Host host.Host
	Task *Task

	Check, Diff, Async, OnEngine bool
	// Env is the task's environment, as NAME=value.
	Env []string

	// Trips counts the round trips of the last call.
	Trips int
	// Plan is the decision of the last call.
	Plan module.Plan
	// Err is the error of the last call, which its result shows as a failure.
	Err error

	t testing.TB
}

// Each runs test under dash, bash and BusyBox, in parallel.
func Each(t *testing.T, test func(t *testing.T, h *Harness)) {
	hosttest.Each(t, func(t *testing.T, flavour hosttest.Flavour) { test(t, NewWith(t, flavour)) })
}

// New makes a Harness with the machine's own sh.
func New(t testing.TB) *Harness { return NewWith(t, "") }

// NewWith makes a Harness of a flavour, or skips the test if that is not installed.
func NewWith(t testing.TB, flavour hosttest.Flavour) *Harness {
	t.Helper()
	machine := hosttest.New(t, flavour)
	gate, err := files.Open(t.TempDir(), rights.None)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = gate.Close() })
	task := &Task{Gate: gate, Vars: map[string]value.Value{}, Facts: map[string]value.Value{}}
	return &Harness{Machine: machine, Host: machine.Open(t), Task: task, t: t}
}

// Run calls a module with alternating names and values. A []string stands for a list.
func (h *Harness) Run(m *module.Module, args ...value.Value) module.Result {
	args = slices.Clone(args)
	for i, arg := range args {
		if texts, ok := arg.([]string); ok {
			args[i] = value.Strings(texts)
		}
	}
	h.Trips, h.Plan, h.Task.Warnings, h.Task.Changed = 0, module.Plan{}, nil, false
	var result module.Result
	if result, h.Err = h.call(m, value.NewDict(args...)); h.Err == nil {
		return result
	}
	result = value.NewDict("changed", false, "failed", true, "msg", h.Err.Error())
	if failure, ok := errors.AsType[*module.Failure](h.Err); ok {
		result.Update(failure.Fields)
	}
	return result
}

func (h *Harness) call(m *module.Module, given *value.Dict) (module.Result, error) {
	args, err := m.Bind(given)
	if err != nil {
		return nil, err
	}
	if h.Check && !m.CheckMode {
		return value.NewDict("changed", false, "skipped", true), nil
	}
	ctx, target := h.t.Context(), h.Reader()
	defer h.Task.cleanUp()
	h.Task.host, h.Task.check = target, h.Check
	call := &module.Call{
		OnEngine: h.OnEngine, Args: args, Host: target, Check: h.Check, Diff: h.Diff, Async: h.Async, Task: h.Task,
	}
	if h.Plan, err = m.Plan(ctx, call); err != nil {
		return nil, err
	}
	if h.Plan.Command == nil || h.Check && h.Plan.Safety != module.ReadOnly {
		return module.WithoutNotes(h.Plan.Result), nil
	}
	out, err := target.Read(ctx, *h.Plan.Command)
	if err != nil {
		return nil, err
	}
	if h.Plan.Module != nil {
		m = h.Plan.Module
	}
	// A job's planned result is stored as JSON.
	planned := h.Plan.Result
	if h.Async && planned != nil {
		stored, err := value.FromJSON(value.ToJSON(planned))
		if err != nil {
			return nil, err
		}
		planned = stored.(*value.Dict)
	}
	return m.Conclude(planned, out), nil
}

// Expect fails the test unless result has the alternating keys and values. A nil value means absent or null.
// The result must not be a failure, unless "failed" is among the keys.
func (h *Harness) Expect(result module.Result, fields ...value.Value) {
	h.t.Helper()
	wanted := value.NewDict(fields...)
	if !wanted.Has("failed") && result.At("failed") == true {
		h.t.Fatalf("the module failed: %s", value.Repr(result))
	}
	for key, want := range wanted.All() {
		if texts, ok := want.([]string); ok {
			want = value.Strings(texts)
		}
		if got := result.At(key); value.Repr(got) != value.Repr(want) {
			h.t.Errorf("%v is %s, want %s, in %s", key, value.Repr(got), value.Repr(want), value.Repr(result))
		}
	}
}

// StandIn puts a program with the given sh script on the host's PATH.
func (h *Harness) StandIn(name, script string) {
	h.t.Helper()
	h.Machine.StandIn(h.t, name, script)
}

// Path is the absolute path of name in the host's home folder.
func (h *Harness) Path(name string) string { return filepath.Join(h.Home, name) }

// Write makes a file in the host's home folder, and returns its path.
func (h *Harness) Write(name, content string) string {
	h.t.Helper()
	return h.write(h.Path(name), content)
}

// WriteRunFile makes one of the run's files, such as files/motd, and returns its path.
func (h *Harness) WriteRunFile(name, content string) string {
	h.t.Helper()
	return h.write(h.Task.Gate.Abs(name), content)
}

func (h *Harness) write(path, content string) string {
	h.t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644)); err != nil {
		h.t.Fatal(err)
	}
	return path
}

// Read returns the content of a file in the host's home folder.
func (h *Harness) Read(name string) string {
	h.t.Helper()
	content, err := os.ReadFile(h.Path(name))
	if err != nil {
		h.t.Fatal(err)
	}
	return string(content)
}

// Reader is the host as a module sees it.
func (h *Harness) Reader() module.Reader { return taskHost{h.Host, h} }

// taskHost counts round trips, and adds the task's environment.
type taskHost struct {
	host.Host
	harness *Harness
}

func (t taskHost) Ask(ctx context.Context, question *script.Script) (host.Output, error) {
	return t.Read(ctx, question.Probe())
}

func (t taskHost) Read(ctx context.Context, cmd host.Command) (host.Output, error) {
	t.harness.Trips++
	cmd.Env = slices.Concat(t.harness.Env, cmd.Env)
	return t.Host.Run(ctx, cmd)
}
