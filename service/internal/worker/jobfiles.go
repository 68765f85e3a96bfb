package worker

import (
	"context"
	"io"
	"time"

	"github.com/tidwall/gjson"
	"golang.org/x/sync/errgroup"

	"github.com/playhook/playhook/db"
	"github.com/playhook/playhook/executor"
)

const (
	removalRetry = time.Hour
	// maxRemovalDelay is how long a host that stays away is asked to remove a job's files.
	maxRemovalDelay   = 7 * 24 * time.Hour
	maxRemovalsAtOnce = 16
)

// ErrNoLog is JobOutput's refusal of a job whose task has no_log.
var ErrNoLog = executor.ErrNoLog

// JobOutput writes what a job has printed so far, and with follow goes on until the job ends.
// For a job that has ended, that is the stdout and stderr of its result.
func (r *Pool) JobOutput(ctx context.Context, jobID string, follow bool, w io.Writer) error {
	stored, err := r.store.Job(ctx, jobID)
	switch {
	case err != nil:
		return err
	case stored.NoLog:
		return ErrNoLog
	case stored.Status != db.JobRunning:
		return writeResultOutput(w, stored)
	}
	counted := &countingWriter{Writer: w}
	err = r.liveOutput(ctx, stored, follow, counted)
	if counted.written == 0 {
		// The job may have ended, and its files gone, since it was read.
		if stored, readErr := r.store.Job(ctx, jobID); readErr == nil && stored.Status != db.JobRunning {
			return writeResultOutput(w, stored)
		}
	}
	return err
}

func (r *Pool) liveOutput(ctx context.Context, stored *db.Job, follow bool, w io.Writer) error {
	job, access, err := r.reach(ctx, stored)
	if err != nil {
		return err
	}
	return r.config.Engine.JobOutput(ctx, job, access, follow, w)
}

func (r *Pool) reach(ctx context.Context, stored *db.Job) (job executor.Job, access executor.Access, err error) {
	if job, err = r.engineJob(ctx, stored); err == nil {
		access, err = r.accessFor(ctx, stored.RunID)
	}
	return job, access, err
}

func writeResultOutput(w io.Writer, job *db.Job) error {
	for _, stream := range gjson.GetManyBytes(job.Result, "stdout", "stderr") {
		if stream.Str == "" {
			continue
		}
		if _, err := io.WriteString(w, stream.Str+"\n"); err != nil {
			return err
		}
	}
	return nil
}

type countingWriter struct {
	io.Writer
	written int
}

func (w *countingWriter) Write(p []byte) (int, error) {
	w.written += len(p)
	return w.Writer.Write(p)
}

func (r *Pool) removeFiles(ctx context.Context, job executor.Job, access executor.Access) error {
	err := r.onHost(ctx, r.log, func(ctx context.Context) error { return r.config.Engine.RemoveJob(ctx, job, access) })
	if err != nil {
		return err
	}
	return r.store.ForgetJobFiles(ctx, job.ID)
}

// sweepJobFiles removes the files of ended jobs whose time is up.
func (r *Pool) sweepJobFiles(ctx context.Context) error {
	for {
		due, err := r.store.DueForRemoval(ctx)
		if err != nil || len(due) == 0 {
			return err
		}
		var removals errgroup.Group
		removals.SetLimit(maxRemovalsAtOnce)
		for _, stored := range due {
			removals.Go(func() error { return r.removeOrPostpone(ctx, stored) })
		}
		if err := removals.Wait(); err != nil {
			return err
		}
	}
}

func (r *Pool) removeOrPostpone(ctx context.Context, stored *db.Job) error {
	job, access, err := r.reach(ctx, stored)
	if err == nil {
		err = r.removeFiles(ctx, job, access)
	}
	switch {
	case err == nil || ctx.Err() != nil:
		return ctx.Err()
	case time.Since(*stored.EndedAt) < r.config.KeepJobFiles+maxRemovalDelay:
		return r.store.PostponeRemoval(ctx, stored.ID, min(removalRetry, r.config.KeepJobFiles))
	}
	r.log.Warn("giving up on removing a job's files", "job", stored.ID, "host", stored.Host, "error", err)
	return r.store.ForgetJobFiles(ctx, stored.ID)
}
