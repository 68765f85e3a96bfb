package run

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/playhook/playhook/db"
	"github.com/playhook/playhook/internal/event"
	"github.com/playhook/playhook/internal/model"
	"github.com/playhook/playhook/service/internal/authz"
	"github.com/playhook/playhook/service/internal/fault"
	"github.com/playhook/playhook/service/internal/parameter"
	"github.com/playhook/playhook/service/internal/snapshot"
)

// settleTimeout is how long a retry waits for the jobs that a cancel is killing.
const settleTimeout = 10 * time.Second

// Retry starts a run with an ended one's inputs, which does what that one left undone.
// It is checked against today's rights, so an old run is no way around what an admin has changed since.
func (s *Service) Retry(ctx context.Context, who authz.Identity, runID, idempotencyKey string, replies Replies) (
	run *db.Run, created bool, err error,
) {
	first, err := s.allowed(ctx, who, authz.Retry, runID)
	if err != nil {
		return nil, false, err
	}
	return s.retry(ctx, who, first, idempotencyKey, replies)
}

func (s *Service) retry(ctx context.Context, who authz.Identity, first *db.Run, idempotencyKey string, replies Replies) (
	run *db.Run, created bool, err error,
) {
	once := idempotency{idempotencyKey, func() (any, error) { return "retry " + first.ID, nil }}
	if first.IsWorkflow {
		return s.launchWorkflow(ctx, who, once, Launch{Name: first.Template, Replies: replies}, first)
	}
	return s.create(ctx, who, once, func() (draft, error) { return s.draftOfRetry(ctx, who, first, replies) })
}

func conflict(format string, args ...any) error { return fault.Newf(fault.Conflict, format, args...) }

func (s *Service) draftOfRetry(ctx context.Context, who authz.Identity, first *db.Run, replies Replies) (d draft, err error) {
	if first, err = s.settled(ctx, first); err != nil {
		return d, err
	}
	if first.IsDriftCheck {
		return d, conflict("run %s is a drift check: start a new one", first.ID)
	}
	d = draft{retryOf: first.ID, replies: replies}
	if d.Snapshot, err = s.snapshots.Load(ctx, first.ID); errors.Is(err, snapshot.ErrNone) {
		return d, conflict("run %s was refused before it had any inputs: launch its template again", first.ID)
	} else if err != nil {
		return d, err
	}
	if d.Retry, err = s.workLeft(ctx, first, d.Retry); err != nil {
		return d, err
	}
	if first.Owner != d.Owners.Run {
		return d, conflict("the team %q has been deleted since run %s was launched", d.Owners.Run, first.ID)
	}
	if first.Template != "" {
		err = s.applyTemplate(ctx, who, &d, first)
		return d, err
	}
	today, err := s.rightsOfCaller(ctx, who, d.Request.RunOptions)
	d.NarrowTo(today.Controller, today.Sandbox)
	d.Granted = today.Granted
	d.PublicWebhooksOnly = d.PublicWebhooksOnly || today.PublicWebhooksOnly
	if d.Trust == snapshot.TrustAll {
		d.Trust = today.Trust
	}
	// An admin's retry must not give the first launcher's playbook the project's passwords.
	if d.Passwords == nil || !d.Passwords.Denied {
		d.Passwords = today.Passwords
	}
	return d, err
}

// settled refuses a run whose jobs are still open, since one of them may yet fail.
func (s *Service) settled(ctx context.Context, run *db.Run) (_ *db.Run, err error) {
	if !run.Ended() {
		return nil, conflict("run %s has not ended: it is %s", run.ID, run.Status)
	}
	if !run.Settled() && run.Status != db.StatusSucceeded {
		if run, err = s.store.WaitRun(ctx, run.ID, settleTimeout, (*db.Run).Settled); err != nil {
			return nil, err
		}
	}
	if !run.Settled() {
		return nil, conflict("run %s has jobs that are still running: wait for their end, or cancel them", run.ID)
	}
	return run, nil
}

// workLeft says what a retry of the run must do. Own is what that run itself had to do, if it was a retry.
func (s *Service) workLeft(ctx context.Context, run *db.Run, own *snapshot.Retry) (*snapshot.Retry, error) {
	remainder, err := s.store.Remainder(ctx, run.ID)
	if err != nil {
		return nil, err
	}
	restart, err := s.hostsToRestart(ctx, run)
	if err != nil {
		return nil, err
	}
	succeeded := run.Status == db.StatusSucceeded
	switch {
	case len(restart) == 0 && succeeded:
		return nil, conflict("run %s has no host that failed or was dark", run.ID)
	case remainder != nil && (len(restart) > 0 || len(run.FailedHosts) > 0):
		return &snapshot.Retry{Remainder: remainder, Restart: restart}, nil
	case len(restart) > 0 && (succeeded || len(run.FailedHosts) > 0):
		// A run of format 1 has no remainder.
		return &snapshot.Retry{Restart: restart, NothingElseLeft: succeeded}, nil
	}
	return own, s.checkNeverBegan(ctx, run, remainder != nil)
}

// hostsToRestart are those that failed, were unreachable at the last, or have a detached job that failed.
func (s *Service) hostsToRestart(ctx context.Context, run *db.Run) ([]string, error) {
	results, err := s.store.Results(ctx, run.ID)
	if err != nil {
		return nil, err
	}
	withFailedJobs, err := s.store.HostsOfFailedJobs(ctx, run.ID)
	if err != nil {
		return nil, err
	}
	restart := map[string]bool{}
	for _, host := range run.FailedHosts {
		restart[host] = true
	}
	for _, host := range run.UnreachedHosts {
		delete(restart, host)
	}
	for host, unreachable := range results.Unreachable {
		if unreachable {
			restart[host] = true
		}
	}
	for _, host := range withFailedJobs {
		restart[host] = true
	}
	return slices.Sorted(maps.Keys(restart)), nil
}

// checkNeverBegan is for a run that names no host with work left. It can be repeated only if it did nothing at all.
func (s *Service) checkNeverBegan(ctx context.Context, run *db.Run, engineEnded bool) error {
	hosts, err := s.store.Hosts(ctx, run.ID)
	if err != nil {
		return err
	}
	begun, err := s.store.Events(ctx, run.ID, db.EventFilter{Types: []string{event.TaskStarted}, Limit: 1})
	switch {
	case err != nil:
		return err
	case len(hosts) == 0 || len(begun) > 0 && engineEnded:
		return conflict("run %s has no host that failed or was dark", run.ID)
	case len(begun) > 0:
		return conflict("run %s ended with no record of how far each host had got: look at the hosts, and launch it anew", run.ID)
	}
	return nil
}

// applyTemplate holds a retry to its template as that is today.
func (s *Service) applyTemplate(ctx context.Context, who authz.Identity, d *draft, first *db.Run) error {
	template, err := s.store.Templates().Summary(ctx, first.Template)
	switch {
	case errors.Is(err, db.ErrNotFound) || err == nil && template.ID != first.TemplateID:
		return conflict("the template %q has been deleted since the run was launched", first.Template)
	case err != nil:
		return err
	}
	if err := s.checkTeamsOfRetry(ctx, who, d, template.Object); err != nil {
		return err
	}
	today := template.Spec
	for _, name := range d.Request.Credentials {
		if !slices.Contains(today.Run.Credentials, name) {
			return conflict("the template %q no longer names the credential %q: launch it anew", first.Template, name)
		}
	}
	declared, err := parameter.Declare(today.Parameters)
	if err != nil {
		return err
	}
	values, err := declared.Resolve(d.Parameters, nil)
	if err != nil {
		return conflict("the template %q no longer accepts the run's parameters: %v", first.Template, err)
	}
	// A parameter that was secret then, or is now, stays hidden.
	d.Secrets = slices.Compact(slices.Sorted(slices.Values(append(d.Secrets, declared.Secrets(values)...))))
	d.shownParameters = declared.MaskValues(first.Details.Parameters, parameter.Hidden)
	d.template, d.title = template.Object, today.Title
	d.template.Revision = first.TemplateRevision
	d.NarrowTo(today.Controller, today.Sandbox)
	d.Plan = d.Plan || today.Plan
	d.ApprovalSeconds = max(d.ApprovalSeconds, int(today.ApprovalWindow().Seconds()))
	if today.Run.Lock != "" {
		d.Request.Lock = today.Run.Lock
	}
	if d.Request.Labels == nil {
		d.Request.Labels = map[string]string{}
	}
	maps.Copy(d.Request.Labels, today.Run.Labels)
	if d.Version == 1 && d.Parameters != nil {
		// Format 1 did not record who chose the parameters.
		d.Trust = snapshot.TrustAllButParameters
	}
	if d.Passwords == nil {
		d.Passwords, err = s.passwordKeeper(ctx, template.Object, d.Request.Project)
	}
	return err
}

// checkTeamsOfRetry holds a retry to today's owners and shares, those of what the first run named too.
func (s *Service) checkTeamsOfRetry(ctx context.Context, who authz.Identity, d *draft, template model.Object) (err error) {
	if template.Owner != d.Owners.Template {
		return conflict("the %s has another owner than when the run was launched: launch it anew", template.Ref)
	}
	if err := s.guard.Require(ctx, who, authz.Launch, authz.Object(template)); err != nil {
		return err
	}
	d.launchedFor = authz.LaunchingTeam(who, template)
	d.Granted, err = s.guard.CheckStoredNames(ctx, template)
	for _, ref := range d.Request.References() {
		if err == nil {
			err = s.guard.CheckStillNames(ctx, template, ref, d.Granted)
		}
	}
	if refusal := fault.From(err); refusal != nil && refusal.Kind == fault.Forbidden {
		return conflict("%v", err)
	}
	return err
}
