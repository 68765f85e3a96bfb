package db

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"time"
)

// Status is where a run stands. Once it has ended, it never changes.
type Status string

// The statuses of a run.
const (
	StatusWaiting   Status = "waiting"
	StatusQueued    Status = "queued"
	StatusRunning   Status = "running"
	StatusSucceeded Status = "succeeded"
	StatusFailed    Status = "failed"
	StatusCanceled  Status = "canceled"
)

// Ended reports whether the status is final.
func (s Status) Ended() bool { return s == StatusSucceeded || s == StatusFailed || s == StatusCanceled }

// Run is what may be shown of a run. See [NewRun] for the fields that are given when it is made.
type Run struct {
	ID string `db:"id"`
	// Number orders runs by age.
	Number int64  `db:"number"`
	Status Status `db:"status"`
	// Reason says why it was canceled, or why it failed where no host's result does.
	Reason string `db:"reason"`

	Labels        map[string]string `db:"-"`
	Lock          string            `db:"lock_name"`
	LaunchedBy    string            `db:"launched_by"`
	Template      string            `db:"template"`
	Commit        string            `db:"git_commit"`
	RetryOf       string            `db:"retry_of"`
	Check         bool              `db:"check_mode"`
	Warnings      json.RawMessage   `db:"-"`
	Details       json.RawMessage   `db:"-"`
	Timeout       time.Duration     `db:"timeout_ns"`
	NeedsApproval bool              `db:"needs_approval"`

	// DecidedBy approved or denied it.
	DecidedBy       string `db:"decided_by"`
	CancelRequested bool   `db:"cancel_requested"`
	CanceledBy      string `db:"canceled_by"`

	// Stats, FailedHosts and CustomStats are empty until it ends. See [Ending].
	Stats       json.RawMessage `db:"-"`
	FailedHosts []string        `db:"-"`
	CustomStats json.RawMessage `db:"-"`
	// OK is set when it settles, if it succeeded and no detached job failed unread.
	OK bool `db:"ok"`
	// LastSeq is the seq of its newest event.
	LastSeq int64 `db:"last_seq"`

	CreatedAt time.Time `db:"created_at"`
	// ExpiresAt is when it is canceled if nobody has approved it.
	ExpiresAt *time.Time `db:"expires_at"`
	QueuedAt  *time.Time `db:"queued_at"`
	StartedAt *time.Time `db:"started_at"`
	EndedAt   *time.Time `db:"ended_at"`
	// SettledAt is when it and all of its jobs had ended.
	SettledAt *time.Time `db:"settled_at"`
}

const runColumns = `runs.id, runs.number, runs.status, runs.reason, runs.labels, runs.lock_name, runs.launched_by, runs.template,
	runs.git_commit, runs.retry_of, runs.check_mode, runs.warnings, runs.details, runs.timeout_ns, runs.needs_approval,
	runs.decided_by, runs.cancel_requested, runs.canceled_by, runs.stats, runs.failed_hosts, runs.custom_stats, runs.ok,
	runs.last_seq, runs.created_at, runs.expires_at, runs.queued_at, runs.started_at, runs.ended_at, runs.settled_at`

type runRow struct {
	Run
	StoredLabels      jsonColumn[map[string]string] `db:"labels"`
	StoredFailedHosts jsonColumn[[]string]          `db:"failed_hosts"`
	StoredWarnings    []byte                        `db:"warnings"`
	StoredDetails     []byte                        `db:"details"`
	StoredStats       []byte                        `db:"stats"`
	StoredCustomStats []byte                        `db:"custom_stats"`
}

func (r *runRow) run() *Run {
	r.Labels, r.FailedHosts = r.StoredLabels.V, r.StoredFailedHosts.V
	r.Warnings, r.Details, r.Stats, r.CustomStats = r.StoredWarnings, r.StoredDetails, r.StoredStats, r.StoredCustomStats
	return &r.Run
}

// Run returns one run.
func (d *DB) Run(ctx context.Context, id string) (*Run, error) { return d.read(ctx).run(id) }

func (q querier) run(id string) (*Run, error) { return q.selectRun(id, "") }

// lockRun reads a run that the transaction is going to change.
func (tx *txn) lockRun(id string) (*Run, error) { return tx.selectRun(id, tx.forUpdate()) }

func (q querier) selectRun(id, lock string) (*Run, error) {
	var row runRow
	if err := q.get(&row, `SELECT `+runColumns+` FROM runs WHERE id = ?`+lock, id); err != nil {
		return nil, missing(err, "run", id)
	}
	return row.run(), nil
}

// WaitRun returns a run as soon as it has ended, or as it stands when patience runs out.
func (d *DB) WaitRun(ctx context.Context, id string, patience time.Duration) (*Run, error) {
	changes := d.Watch(TopicStatus, id)
	defer changes.Close()
	deadline := time.Now().Add(patience)
	for {
		run, err := d.Run(ctx, id)
		left := time.Until(deadline)
		switch {
		case errors.Is(err, ErrUnavailable) && left > 0:
			left = min(left, time.Second)
		case err != nil || run.Status.Ended() || left <= 0:
			return run, err
		}
		select {
		case <-changes.C:
		case <-time.After(left):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// RunFilter narrows a list of runs. An empty field narrows nothing.
type RunFilter struct {
	Status   Status
	Template string
	// Labels must all be on the run.
	Labels map[string]string
}

// Runs lists runs, newest first.
func (d *DB) Runs(ctx context.Context, filter RunFilter, page Page) (List[*Run], error) {
	from, where, order := `runs`, `TRUE`, `runs.number`
	var args []any
	for name, value := range filter.Labels {
		if len(args) == 0 {
			// The first label's index gives the order, so that a rare label scans nothing else.
			from, order = `run_labels first CROSS JOIN runs`, `first.run_number`
			where = `first.digest = ? AND runs.number = first.run_number`
		} else {
			where += ` AND EXISTS (SELECT 1 FROM run_labels WHERE digest = ? AND run_number = runs.number)`
		}
		args = append(args, labelDigest(name, value))
	}
	if filter.Status != "" {
		where, args = where+` AND runs.status = ?`, append(args, string(filter.Status))
	}
	if filter.Template != "" {
		where, args = where+` AND runs.template <> '' AND runs.template = ?`, append(args, filter.Template)
	}
	return listNewest(d.read(ctx), page, order, func(row *runRow) (*Run, int64) { return row.run(), row.Number },
		`SELECT `+runColumns+` FROM `+from+` WHERE `+where, args...)
}

func labelDigest(name, value string) string {
	return digest(fmt.Sprintf("%d:%s=%s", len(name), name, value))
}

// digest stands in an index for a text of any length.
func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return idEncoding.EncodeToString(sum[:20])
}

// Snapshot returns the NewRun.Snapshot of a run.
func (d *DB) Snapshot(ctx context.Context, runID string) ([]byte, error) {
	var sealed []byte
	if err := d.read(ctx).get(&sealed, `SELECT snapshot FROM run_inputs WHERE run_id = ?`, runID); err != nil {
		return nil, missing(err, "run", runID)
	}
	return d.unseal(sealedSnapshot, sealed)
}

// Hosts returns the hosts that a run targets: those known when it was made, and, once it has ended, all of them.
func (d *DB) Hosts(ctx context.Context, runID string) ([]string, error) {
	return d.read(ctx).hosts(runID)
}

func (q querier) hosts(runID string) ([]string, error) {
	var hosts jsonColumn[[]string]
	err := q.get(&hosts, `SELECT hosts FROM run_inputs WHERE run_id = ?`, runID)
	return hosts.V, missing(err, "run", runID)
}
