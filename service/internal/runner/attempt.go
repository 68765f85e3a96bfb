package runner

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/playhook/playhook/db"
	"github.com/playhook/playhook/executor"
)

// maxCrashes in a row without progress fail a run, which may be their cause.
const maxCrashes = 3

var errCanceled = errors.New("the run was canceled")

// failure, as the cause of a run's context, stops the run as a cancel does but ends it as failed.
type failure struct {
	reason     string
	cancelJobs bool
}

func (f failure) Error() string { return f.reason }

// resume goes on with a run that was taken over: with its jobs at once, and with its tasks when it has a worker.
func (c *custody) resume(ctx context.Context, cancelRun context.CancelCauseFunc) {
	run := c.refresh(cancelRun)
	if run == nil || run.Status.Ended() {
		return
	}
	// A run that is canceled or out of time needs no worker to end.
	waiting, stopWaiting := withTimeout(ctx, run)
	defer stopWaiting()
	select {
	case <-c.worker.ask():
	case <-waiting.Done():
	case <-c.runner.intake.Done():
	}
	if c.runner.intake.Err() != nil || c.ctx.Err() != nil {
		return
	}
	crashes, err := fetch(c.ctx, c.runner, "resuming a run", c.lease.Resume)
	if err != nil {
		c.fail("resuming it", err)
		return
	}
	if crashes >= maxCrashes {
		cancelRun(failure{reason: fmt.Sprintf("the service crashed %d times in a row while the run made no progress", crashes)})
	}
	c.attempt(ctx, run, crashes)
}

func withTimeout(ctx context.Context, run *db.Run) (context.Context, context.CancelFunc) {
	if run.Timeout <= 0 {
		return ctx, func() {}
	}
	late := failure{reason: fmt.Sprintf("the run did not end within its timeout of %g s", run.Timeout.Seconds()), cancelJobs: true}
	return context.WithDeadlineCause(ctx, run.StartedAt.Add(run.Timeout), late)
}

// attempt works on the run until it ends or is suspended, and stores which it was.
func (c *custody) attempt(ctx context.Context, run *db.Run, crashes int) {
	r := c.runner
	ctx, cancel := withTimeout(ctx, run)
	defer cancel()
	c.log.Info("run started", "resumed", c.resumed)
	outcome, err := executor.Outcome{Canceled: true}, error(nil)
	// Past the limit, even replaying the journal for the recap has crashed.
	if crashes <= maxCrashes {
		outcome, err = c.execute(ctx, run)
	}
	switch {
	case errors.Is(err, db.ErrLeaseLost):
		c.fail("writing its journal", err)
	case errors.Is(err, executor.ErrSuspended), err != nil && c.ctx.Err() != nil,
		!outcome.Succeeded && errors.Is(context.Cause(ctx), executor.ErrSuspended):
		// A failure may be the stop's doing. If it is not, the next attempt comes to the same end.
		c.log.Info("run suspended")
		if err := c.lease.Suspend(r.writing); err != nil {
			c.log.Debug("the stop will count as a crash", "error", err)
		}
	default:
		c.end(run, judge(outcome, err, context.Cause(ctx)))
	}
}

func (c *custody) execute(ctx context.Context, run *db.Run) (outcome executor.Outcome, err error) {
	journal := c.openJournal()
	err = contain(c.log, func() error {
		spec, cleanup, err := c.prepare(run)
		if err != nil {
			return fmt.Errorf("the run could not be prepared: %w", err)
		}
		if cleanup != nil {
			defer func() { cleanup(errors.Is(err, executor.ErrSuspended) && c.runner.intake.Err() != nil) }()
		}
		c.access.keep(spec.Access)
		spec.Drain = c.runner.intake.Done()
		outcome, err = c.runner.config.Engine.Run(ctx, spec, journal)
		return err
	})
	if closeErr := journal.close(); closeErr != nil {
		return outcome, fmt.Errorf("the run's journal could not be stored: %w", closeErr)
	}
	return outcome, err
}

func (c *custody) prepare(run *db.Run) (executor.Spec, func(resumable bool), error) {
	for {
		spec, cleanup, err := c.runner.config.Prepare(c.ctx, run)
		if !errors.Is(err, db.ErrUnavailable) {
			return spec, cleanup, err
		}
		c.log.Warn("waiting for the store", "doing", "preparing a run", "error", err)
		if !pause(c.runner.intake, maxBackoff) {
			return spec, nil, executor.ErrSuspended
		}
	}
}

// judge decides a run's ending. A cancel or timeout that came after its last task changes nothing.
func judge(outcome executor.Outcome, err, interruption error) db.Ending {
	ending := db.Ending{
		Status: db.StatusFailed, Reason: outcome.Reason, Hosts: outcome.Hosts, FailedHosts: outcome.FailedHosts, CustomStats: outcome.CustomStats,
	}
	ending.Stats, _ = json.Marshal(outcome.Stats) // plain numbers always encode
	// A run that is stopped while it loads has no hosts yet, and reports the stop as a fault.
	cutShort := outcome.Canceled || interruption != nil && !outcome.Succeeded && len(outcome.Hosts) == 0
	var stopped failure
	switch {
	case err != nil && !errors.Is(interruption, errCanceled):
		ending.Reason = err.Error()
	case cutShort && errors.As(interruption, &stopped):
		ending.Reason, ending.CancelJobs = stopped.reason, stopped.cancelJobs
	case cutShort, err != nil:
		ending.Status, ending.CancelJobs = db.StatusCanceled, true
	case outcome.Succeeded:
		ending.Status = db.StatusSucceeded
	}
	return ending
}

func (c *custody) end(run *db.Run, ending db.Ending) {
	r := c.runner
	err := r.retry(r.writing, "ending a run", func(ctx context.Context) error { return c.lease.End(ctx, ending) })
	if err != nil {
		c.fail("storing its end", err)
		return
	}
	took := time.Since(*run.StartedAt)
	r.metrics.runTime.WithLabelValues(string(ending.Status)).Observe(took.Seconds())
	c.log.Info("run ended", "status", ending.Status, "took", took.Round(time.Millisecond))
	c.worker.rest()
	c.watchOpenJobs()
}
