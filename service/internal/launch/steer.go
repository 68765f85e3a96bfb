package launch

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/playhook/playhook/db"
	"github.com/playhook/playhook/service/internal/access"
	"github.com/playhook/playhook/service/internal/fault"
)

// Status returns a run to one who may read, approve or start it.
func (l *Launcher) Status(ctx context.Context, who access.Identity, runID string) (*db.Run, error) {
	run, err := l.store.Run(ctx, runID)
	if err == nil && !who.Has(access.Approve) && mayStart(who, run) != nil {
		err = who.Require(access.Read)
	}
	if err != nil {
		return nil, err
	}
	return run, nil
}

// Approve lets a waiting run start.
func (l *Launcher) Approve(ctx context.Context, who access.Identity, runID string) (*db.Run, error) {
	if err := l.mayDecide(ctx, who, runID); err != nil {
		return nil, err
	}
	return l.store.ApproveRun(ctx, runID, db.Decision{By: who.ID}, db.Audited(who.Actor(), "run.approve", ""))
}

// Deny ends a waiting run as canceled.
func (l *Launcher) Deny(ctx context.Context, who access.Identity, runID string) (*db.Run, error) {
	if err := l.mayDecide(ctx, who, runID); err != nil {
		return nil, err
	}
	return l.store.DenyRun(ctx, runID, db.Decision{By: who.ID}, db.Audited(who.Actor(), "run.deny", ""))
}

func (l *Launcher) mayDecide(ctx context.Context, who access.Identity, runID string) error {
	if err := who.Require(access.Approve); err != nil {
		return err
	}
	run, err := l.store.Run(ctx, runID)
	if err == nil && run.Status == db.StatusWaiting && run.LaunchedBy == who.ID {
		return fault.Forbiddenf("a run must be approved or denied by another identity than the one that launched it")
	}
	return err
}

// Cancel stops a run and its jobs.
func (l *Launcher) Cancel(ctx context.Context, who access.Identity, runID string) (*db.Run, error) {
	if _, err := l.steerable(ctx, who, runID); err != nil {
		return nil, err
	}
	return l.store.CancelRun(ctx, runID, db.Decision{By: who.ID}, db.Audited(who.Actor(), "run.cancel", ""))
}

// CancelJob stops one job.
func (l *Launcher) CancelJob(ctx context.Context, who access.Identity, jobID string) (*db.Job, error) {
	job, err := l.store.Job(ctx, jobID)
	if err != nil {
		return nil, err
	}
	if _, err := l.steerable(ctx, who, job.RunID); err != nil {
		return nil, err
	}
	return l.store.CancelJob(ctx, jobID, db.Audited(who.Actor(), "job.cancel", jobID))
}

// steerable returns a run that the identity may cancel or retry.
func (l *Launcher) steerable(ctx context.Context, who access.Identity, runID string) (*db.Run, error) {
	run, err := l.store.Run(ctx, runID)
	if err != nil {
		return nil, err
	}
	return run, mayStart(who, run)
}

func mayStart(who access.Identity, run *db.Run) error {
	if run.Template != "" {
		return who.MayLaunch(run.Template)
	}
	details, err := DetailsOf(run)
	if err != nil {
		return err
	}
	return who.MayRun(details.Credentials)
}

// Retry starts a run with an ended one's inputs, on its hosts that failed or were dark.
func (l *Launcher) Retry(ctx context.Context, who access.Identity, runID, idempotencyKey string) (run *db.Run, created bool, err error) {
	first, err := l.steerable(ctx, who, runID)
	if err != nil {
		return nil, false, err
	}
	return l.once(ctx, who, idempotencyKey, "retry "+runID, func() (order, error) { return l.retryOrder(ctx, who, first) })
}

func (l *Launcher) retryOrder(ctx context.Context, who access.Identity, first *db.Run) (order, error) {
	o := order{template: first.Template, retryOf: first.ID}
	hosts, err := l.hostsToRetry(ctx, first)
	if err != nil {
		return o, err
	}
	details, err := DetailsOf(first)
	if err != nil {
		return o, err
	}
	if o.snapshot, err = l.thaw(ctx, first.ID, true); err != nil {
		return o, err
	}
	o.OnlyHosts, o.shownParameters = hosts, details.Parameters
	if first.Template == "" {
		o.Controller = o.Controller && who.Has(access.Controller)
		return o, nil
	}
	// An old run must not be a way around what an admin has tightened since.
	template, err := l.Template(ctx, first.Template)
	if errors.Is(err, db.ErrNotFound) {
		return o, fault.Newf(fault.Conflict, "the template %q has been deleted", first.Template)
	}
	o.Controller = o.Controller && template.Controller
	o.ApprovalSeconds = max(o.ApprovalSeconds, approvalSeconds(template))
	return o, err
}

func (l *Launcher) hostsToRetry(ctx context.Context, run *db.Run) ([]string, error) {
	if !run.Status.Ended() {
		return nil, fault.Newf(fault.Conflict, "run %s has not ended: it is %s", run.ID, run.Status)
	}
	results, err := l.store.Results(ctx, run.ID)
	if err != nil {
		return nil, err
	}
	hosts := slices.AppendSeq(slices.Clone(run.FailedHosts), maps.Keys(results.Dark))
	if len(hosts) == 0 {
		return nil, fault.Newf(fault.Conflict, "run %s has no host that failed or was dark", run.ID)
	}
	slices.Sort(hosts)
	return slices.Compact(hosts), nil
}
