package executor

import (
	"context"
	"encoding/json"
	"errors"
	"time"
)

// Journal is a run's durable memory. Its methods are called from many goroutines.
// Entries are stored in the order of the calls that gave them, and the entries of one call all or none.
// Once a write has failed for good, no later one may succeed.
type Journal interface {
	// Records returns the records that earlier attempts at this run stored, oldest first.
	Records(ctx context.Context) ([]Record, error)
	// Append queues entries for storing, and returns without waiting unless much is queued already.
	Append(entries ...Entry)
	// Commit is Append, and returns once these and all earlier entries are durable.
	// The engine changes a host only after a Commit has succeeded.
	Commit(ctx context.Context, entries ...Entry) error
	// AwaitJob returns the JobEnd.Result of a started job, once its JobEnd.Event is stored.
	AwaitJob(ctx context.Context, jobID string) ([]byte, error)
	// Rest says that the run only waits, and needs no worker.
	Rest()
	// Wake follows Rest, and returns when the run has a worker again.
	Wake(ctx context.Context) error
}

// Entry is one addition to a Journal. Any of its parts may be set.
type Entry struct {
	// Event is redacted, and fit to show to any reader.
	Event *Event
	// Record holds secrets, and must be sealed.
	Record *Record
	// Job announces a job that is about to be launched. It has not started yet, and nobody need watch it.
	Job *Job
	// JobStarted is the ID of a job whose launch the host has confirmed. From now on the Journal's owner
	// watches it with Engine.WatchJob. A job that is announced but neither started nor dropped when its
	// run ends may be running all the same: the owner cancels it and watches it.
	JobStarted string
	// JobDropped is the ID of an announced job that is known not to have been launched. It never reports.
	JobDropped string
	// JobPolled is the ID of the job whose async.poll this is. If that job's end is stored already,
	// the entry is left out, so that no poll follows an end.
	JobPolled string
	// JobRead is the JID of a job whose end the playbook has read with async_status. It may be of another run.
	JobRead string
}

// Event is a play.*, task.*, item.*, handler.* or async.* event. The run.* events are the caller's to make.
type Event struct {
	Type string
	// Data is a JSON object, small enough for the whole event to stay under 256 KiB.
	Data json.RawMessage
}

// Record is what a resumed run needs to know of one step. A run stores each Key at most once.
type Record struct {
	Key  string
	Data []byte
}

// Job is an async job on a host.
type Job struct {
	// ID is unique among all jobs.
	ID string
	// JID is Ansible's ansible_job_id.
	JID      string
	Host     string
	Task     string
	Detached bool
	NoLog    bool
	Deadline time.Time
	// Handle is how the engine finds the job again, in any later release. It must be sealed.
	Handle []byte
}

// JobEnd is how a job ended.
type JobEnd struct {
	OK bool
	// Event is its async.ok or async.failed.
	Event Event
	// Result is for Journal.AwaitJob. It must be sealed.
	Result []byte
}

// ErrSuspended, as the cause of a run's context, makes Engine.Run return at once without ending the run:
// jobs are left running, nothing more is stored, and a later Run resumes it. Any other cause cancels the run.
var ErrSuspended = errors.New("the run is suspended")
