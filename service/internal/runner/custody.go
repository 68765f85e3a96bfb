package runner

import (
	"context"
	"errors"
	"log/slog"
	"sync"

	"github.com/playhook/playhook/db"
	"github.com/playhook/playhook/executor"
)

// custody is a run in this node's care, from its start or takeover until it settles: an attempt to finish it,
// and a watcher for each of its open jobs.
type custody struct {
	runner *Runner
	runID  string
	log    *slog.Logger
	worker *worker
	// lease is nil until the run has started. It is set under the runner's lock.
	lease *db.Lease
	// resumed says that the run had started before this custody.
	resumed bool

	// ctx ends when the runner stops or the lease is lost, always with ErrSuspended.
	ctx     context.Context
	suspend context.CancelCauseFunc
	// changed says that the run or one of its jobs may be due for canceling.
	changed chan struct{}
	// working counts the attempt and the watchers.
	working activity

	mu       sync.Mutex
	watchers map[string]*watcher

	access keptAccess
	// reading lets one watcher read the access for all.
	reading sync.Mutex
}

// hold takes a run into custody and puts it in line for a worker. It returns nil if the run is held already.
func (r *Runner) hold(runID string, number int64) *custody {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.held[runID] != nil {
		return nil
	}
	c := &custody{
		runner: r, runID: runID, log: r.log.With("run", runID), worker: r.slots.claim(number),
		changed: make(chan struct{}, 1), watchers: map[string]*watcher{},
	}
	c.ctx, c.suspend = context.WithCancelCause(r.alive)
	r.held[runID] = c
	return c
}

func (c *custody) release() {
	c.abandon()
	c.worker.rest()
	c.runner.mu.Lock()
	defer c.runner.mu.Unlock()
	delete(c.runner.held, c.runID)
}

// abandon stops all work on the run, without ending it or its jobs.
func (c *custody) abandon() { c.suspend(executor.ErrSuspended) }

// fail abandons the run after a write or read that it cannot do without.
func (c *custody) fail(what string, err error) {
	switch {
	case c.ctx.Err() != nil:
	case errors.Is(err, db.ErrLeaseLost):
		c.log.Warn("another node has taken the run over")
	default:
		c.log.Error("setting the run aside", "doing", what, "error", err)
	}
	c.abandon()
}

// begin starts the work. Fresh is the run if it has just started, and nil if it is taken over.
func (c *custody) begin(lease *db.Lease, fresh *db.Run) {
	r := c.runner
	r.mu.Lock()
	c.lease, c.resumed = lease, fresh == nil
	r.mu.Unlock()
	runCtx, cancelRun := context.WithCancelCause(c.ctx)
	credentials := r.store.Watch(db.TopicThings, string(db.KindCredential))
	attemptOver, stopMayGoOn := c.working.begin(), r.busy.begin()
	r.goroutines.Go(func() {
		defer attemptOver()
		defer stopMayGoOn()
		defer c.worker.rest()
		if fresh != nil {
			c.attempt(runCtx, fresh, 0)
		} else {
			c.resume(runCtx, cancelRun)
		}
	})
	r.goroutines.Go(func() {
		defer c.release()
		defer cancelRun(nil)
		defer credentials.Close()
		for done := c.working.idle(); ; {
			select {
			case <-done:
				return
			case <-c.changed:
				c.refresh(cancelRun)
			case <-credentials.C:
				if stored, _ := credentials.Take(); len(stored) > 0 {
					// If one was deleted, the jobs are still seen to their end with what the run had.
					_ = c.readAccess()
				}
			}
		}
	})
}

// refresh acts on what the store says of the run and its jobs. It returns the run, or nil if that cannot be read.
func (c *custody) refresh(cancelRun context.CancelCauseFunc) *db.Run {
	run, err := c.run(c.ctx)
	if err != nil {
		c.fail("reading the run", err)
		return nil
	}
	if run.CancelRequested {
		cancelRun(errCanceled)
	}
	c.watchOpenJobs()
	return run
}

func (c *custody) run(ctx context.Context) (*db.Run, error) {
	return fetch(ctx, c.runner, "reading a run", func(ctx context.Context) (*db.Run, error) { return c.runner.store.Run(ctx, c.runID) })
}

func (c *custody) watchOpenJobs() {
	jobs, err := fetch(c.ctx, c.runner, "listing jobs", c.lease.OpenJobs)
	if err != nil {
		c.fail("listing its jobs", err)
		return
	}
	for _, job := range jobs {
		if w := c.watch(job.ID); job.CancelRequested {
			signal(w.kill)
		}
	}
}
