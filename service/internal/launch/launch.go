// Package launch is the one way in which a run comes to be, and the way back from a stored run to the engine.
// It checks the caller's rights, freezes the run's inputs in a snapshot, validates them, and stores the run.
package launch

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/playhook/playhook/db"
	"github.com/playhook/playhook/executor"
	"github.com/playhook/playhook/internal/layout"
	"github.com/playhook/playhook/internal/rest"
	"github.com/playhook/playhook/service/internal/access"
	"github.com/playhook/playhook/service/internal/fault"
	"github.com/playhook/playhook/webhooks"
)

// Validator is the part of executor.Engine that checks a run.
type Validator interface {
	Validate(context.Context, executor.Spec) executor.Report
}

// Options are what a Launcher works with.
type Options struct {
	Store  *db.DB
	Engine Validator
	Outbox *webhooks.Outbox
	// WorkDir is where runs' files are laid out. Empty means a folder in the system's temporary one.
	WorkDir string
	// Environ holds the ANSIBLE_* settings of every run.
	Environ []string
}

// Launcher starts and steers runs on behalf of identities. Its refusals are those that fault.From knows.
type Launcher struct {
	store    *db.DB
	engine   Validator
	outbox   *webhooks.Outbox
	environ  []string
	work     workspace
	projects *projects
}

// New makes a Launcher, and removes the files that were left behind, but for those of runs that may resume.
func New(options Options) (*Launcher, error) {
	work, err := openWorkspace(options.WorkDir, func(runID string, idle time.Duration) bool {
		run, err := options.Store.Run(context.Background(), runID)
		if err != nil {
			// It may belong to another service of this user.
			return idle < strangerPatience
		}
		return !run.Status.Ended()
	})
	if err != nil {
		return nil, err
	}
	return &Launcher{
		store: options.Store, engine: options.Engine, outbox: options.Outbox, environ: options.Environ,
		work: work, projects: newProjects(options.Store),
	}, nil
}

// Details is what db.Run.Details holds.
type Details struct {
	LaunchedByName string `json:"launched_by_name,omitempty"`
	Project        string `json:"project,omitempty"`
	// Parameters are a template's, with the secret ones masked.
	Parameters json.RawMessage `json:"parameters,omitempty"`
	// Credentials are here to tell who may cancel the run without opening its snapshot.
	Credentials []string `json:"credentials,omitempty"`
}

// DetailsOf reads a run's details.
func DetailsOf(run *db.Run) (details Details, err error) {
	err = json.Unmarshal(run.Details, &details)
	return details, err
}

// order is a run that is ready to be checked and stored.
type order struct {
	snapshot
	template string
	retryOf  string
	// shownParameters has the secret ones masked.
	shownParameters json.RawMessage
	// moreWebhooks are not in the snapshot, so a retry does not get them.
	moreWebhooks []webhooks.Request
}

// Submit starts a request of the caller's own. Created is false if the idempotency key was known.
func (l *Launcher) Submit(ctx context.Context, who access.Identity, request rest.RunRequest, idempotencyKey string) (run *db.Run, created bool, err error) {
	if err := who.MayRun(request.Credentials); err != nil {
		return nil, false, err
	}
	return l.once(ctx, who, idempotencyKey, request, func() (order, error) {
		frozen, err := l.freeze(ctx, request, who.Has(access.Controller))
		return order{snapshot: frozen}, err
	})
}

// Validate reports on a request as Submit would, and starts nothing.
func (l *Launcher) Validate(ctx context.Context, who access.Identity, request rest.RunRequest) (executor.Report, error) {
	if err := who.MayRun(request.Credentials); err != nil {
		return executor.Report{}, err
	}
	if _, err := l.subscriptions(request.Webhooks); err != nil {
		return executor.Report{}, err
	}
	frozen, err := l.freeze(ctx, request, who.Has(access.Controller))
	if err != nil {
		return executor.Report{}, err
	}
	return l.inspect(ctx, &frozen)
}

// once stores the run that build gives, unless the key names one already. A repeat is answered before anything
// is built, so it gets the same run even if a template or a project has changed since.
func (l *Launcher) once(ctx context.Context, who access.Identity, key string, asked any, build func() (order, error)) (*db.Run, bool, error) {
	var fresh db.NewRun
	if key != "" {
		hash := sha256.New()
		if err := json.NewEncoder(hash).Encode(asked); err != nil {
			return nil, false, err
		}
		fresh.IdempotencyKey, fresh.RequestHash = who.ID+"\n"+key, hash.Sum(nil)
		if run, err := l.store.RunByKey(ctx, fresh.IdempotencyKey, fresh.RequestHash); !errors.Is(err, db.ErrNotFound) {
			return run, false, err
		}
	}
	// A disk that is all but full may still take the run, and then not the records of its steps.
	if err := l.store.Ready(ctx); err != nil {
		return nil, false, err
	}
	o, err := build()
	if err != nil {
		return nil, false, err
	}
	hooks, err := l.subscriptions(slices.Concat(o.Request.Webhooks, o.moreWebhooks))
	if err != nil {
		return nil, false, err
	}
	report, err := l.check(ctx, &o.snapshot)
	if err != nil {
		return nil, false, err
	}
	if err := o.describe(&fresh, who, report); err != nil {
		return nil, false, err
	}
	action := "run.launch"
	if o.retryOf != "" {
		action = "run.retry"
	}
	return l.store.CreateRun(ctx, fresh, db.WithWebhooks(hooks...), db.Audited(who.Actor(), action, ""))
}

func (o *order) describe(fresh *db.NewRun, who access.Identity, report executor.Report) (err error) {
	request := &o.Request
	fresh.Hosts, fresh.Labels, fresh.Lock, fresh.Check = report.Hosts, request.Labels, request.Lock, request.Check
	fresh.Timeout = time.Duration(request.Timeout) * time.Second
	fresh.NeedsApproval, fresh.ApprovalTimeout = o.ApprovalSeconds > 0, time.Duration(o.ApprovalSeconds)*time.Second
	fresh.LaunchedBy, fresh.Template, fresh.Commit, fresh.RetryOf = who.ID, o.template, o.Commit, o.retryOf
	if fresh.Warnings, err = json.Marshal(report.Warnings); err != nil {
		return err
	}
	details := Details{LaunchedByName: who.Name, Project: request.Project, Parameters: o.shownParameters, Credentials: request.Credentials}
	if fresh.Details, err = json.Marshal(details); err != nil {
		return err
	}
	fresh.Snapshot, err = o.encode()
	return err
}

func (l *Launcher) subscriptions(requests []webhooks.Request) ([]db.Webhook, error) {
	prepared := make([]db.Webhook, len(requests))
	for i, request := range requests {
		var err error
		if prepared[i], err = l.outbox.Prepare(request); err != nil {
			return nil, fmt.Errorf("webhooks.%d: %w", i, err)
		}
	}
	return prepared, nil
}

// check is inspect, and refuses a run with errors.
func (l *Launcher) check(ctx context.Context, frozen *snapshot) (executor.Report, error) {
	report, err := l.inspect(ctx, frozen)
	if err != nil {
		return report, err
	}
	return report, refusal(report.Errors)
}

func refusal(problems []executor.Problem) error {
	if len(problems) == 0 {
		return nil
	}
	detail := layout.Describe(problems[0])
	if more := len(problems) - 1; more > 0 {
		detail += fmt.Sprintf(" (and %d more)", more)
	}
	return &fault.Error{Kind: fault.Invalid, Detail: detail, Problems: problems}
}

func (l *Launcher) inspect(ctx context.Context, frozen *snapshot) (executor.Report, error) {
	spec, release, err := l.open(ctx, scratchName(), frozen)
	if err != nil {
		return executor.Report{}, err
	}
	defer release(false)
	report := l.engine.Validate(ctx, spec)
	report.Warnings = slices.Concat(frozen.Warnings, report.Warnings)
	return report, ctx.Err()
}

// CheckInventory refuses an inventory's text that no run could read.
func (l *Launcher) CheckInventory(ctx context.Context, text string) error {
	report, err := l.inspect(ctx, &snapshot{Request: rest.RunRequest{Module: "ping", Inventory: text}, Controller: true})
	if err != nil {
		return err
	}
	// Whether a run would match a host is not the inventory's fault.
	return refusal(slices.DeleteFunc(report.Errors, func(p executor.Problem) bool { return p.File != inventoryName }))
}
