// Package task runs one task on one host: its loop, its condition, its retries, the module, and the verdict.
// Each of those steps is recorded, and a resumed run takes the record in place of doing the step again.
package task

import (
	"context"
	"errors"
	"time"

	"github.com/playhook/playhook/executor/internal/connect"
	"github.com/playhook/playhook/executor/internal/journal"
	"github.com/playhook/playhook/executor/internal/module/registry"
	"github.com/playhook/playhook/executor/internal/playbook"
	"github.com/playhook/playhook/executor/internal/redact"
	"github.com/playhook/playhook/executor/internal/render"
	"github.com/playhook/playhook/internal/memory"
)

// ErrDrained means that the run was asked to start no more steps.
var ErrDrained = errors.New("the run is draining")

// Runtime is what all of a run's tasks share.
type Runtime struct {
	Options
	Renderer    *render.Renderer
	Log         *journal.Log
	Redactor    *redact.Redactor
	Playbooks   *playbook.Loader
	Modules     *registry.Resolver
	Connections *Connections
	// Memory is charged for the values that the run keeps. It may be nil.
	Memory *memory.Account

	activity  activity
	allowance allowance
	lastSet   lastSet
	handovers handovers
	jobs      ownJobs
	secrets   secretSets
}

// Options are the run's settings, which keywords may override.
type Options struct {
	Check, Diff, Preview, KeepRemoteFiles bool
	Verbosity                             int
	Connection                            connect.Defaults
	Drain                                 <-chan struct{}
	// Suspended is the cause of a context's end that leaves the run's jobs running.
	Suspended error
	// Prompt is nil where there is nobody to ask.
	Prompt func(ctx context.Context, question string, secret bool) (string, error)
}

// Stopped returns why no new step may start, or nil.
func (r *Runtime) Stopped(ctx context.Context) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	select {
	case <-r.Drain:
		return ErrDrained
	default:
		return nil
	}
}

// wait runs a wait that a resumed run can take up again. It holds no worker, and ends when the run drains.
func (r *Runtime) wait(ctx context.Context, wait func(context.Context) error) error {
	waiting, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	go func() {
		select {
		case <-r.Drain:
			stop(ErrDrained)
		case <-waiting.Done():
		}
	}()
	return r.activity.pause(waiting, r.Log, wait)
}

// sleep waits until d after the first time that the run asked under key.
func (r *Runtime) sleep(ctx context.Context, key string, d time.Duration) error {
	if d <= 0 {
		return nil
	}
	end, err := journal.Choose(r.Log, key, func() (time.Time, error) { return time.Now().Add(d), nil })
	if err != nil || time.Until(end) <= 0 {
		return err
	}
	if r.Log.Has(key) {
		r.noteProgress(key)
	}
	return r.wait(ctx, func(ctx context.Context) error {
		timer := time.NewTimer(time.Until(end))
		defer timer.Stop()
		select {
		case <-timer.C:
			return nil
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	})
}

// Work runs work, during which the run needs its worker except while a task waits.
func (r *Runtime) Work(ctx context.Context, work func() error) error {
	return r.activity.during(ctx, r.Log, work)
}
