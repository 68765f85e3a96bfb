package format

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

// TestEvent is the type of the event that tests a subscription.
const TestEvent = "webhook.test"

// Event is a stored event.
type Event struct {
	ID   string
	Type string
	// Body is its JSON.
	Body []byte
}

// eventData is what messages use of an event's data.
type eventData struct {
	Host     string `json:"host"`
	Play     string `json:"play"`
	Task     string `json:"task"`
	TaskID   string `json:"task_id"`
	Action   string `json:"action"`
	JobID    string `json:"job_id"`
	Reason   string `json:"reason"`
	OK       bool   `json:"ok"`
	Ignored  bool   `json:"ignored"`
	Rescued  bool   `json:"rescued"`
	Detached bool   `json:"detached"`
	Result   result `json:"result"`
}

// result is what says why a task failed. Modules may put any type in any of these.
type result struct {
	Failed   any      `json:"failed"`
	Censored any      `json:"censored"`
	Msg      any      `json:"msg"`
	RC       any      `json:"rc"`
	Stdout   any      `json:"stdout"`
	Stderr   any      `json:"stderr"`
	Results  []result `json:"results"`
}

func (e Event) data() eventData {
	var envelope struct {
		Data eventData `json:"data"`
	}
	// A field of another type stays empty, and the rest is still read.
	_ = json.Unmarshal(e.Body, &envelope)
	return envelope.Data
}

// why is the result's message and the end of its output.
func (r result) why() string {
	if r.Censored != nil {
		return "(hidden by no_log)"
	}
	for _, item := range r.Results {
		if item.Failed == true {
			return item.why()
		}
	}
	msg := head(plain(asText(r.Msg)), 400)
	if rc, ok := r.RC.(float64); ok && rc != 0 {
		msg += fmt.Sprintf(" (exit status %.0f)", rc)
	}
	output := cmp.Or(plain(asText(r.Stderr)), plain(asText(r.Stdout)))
	return strings.TrimSpace(msg + "\n" + lastLines(output, 20))
}

func asText(v any) string {
	switch v := v.(type) {
	case nil:
		return ""
	case string:
		return v
	}
	return string(marshal(v))
}

// failures are the events that a run's bad end is due to.
type failures struct {
	// notes tell of the first few; count and hosts cover them all.
	notes []note
	count int
	hosts map[string]bool
}

// failuresOf leaves out what was ignored or rescued. A polled job is told of by its task.
func (d *Delivery) failuresOf(ctx context.Context, run Run) (failures, error) {
	found := failures{hosts: map[string]bool{}}
	err := d.Store.EachEvent(ctx, []string{"task.failed", "task.unreachable", "async.failed"}, func(event Event) {
		data := event.data()
		if data.Ignored || data.Rescued || event.Type == "async.failed" && !slices.Contains(run.FailedJobs, data.JobID) {
			return
		}
		found.hosts[data.Host] = true
		if found.count++; len(found.notes) < maxTicketNotes {
			found.notes = append(found.notes, describe(event.Type, data))
		}
	})
	return found, err
}
