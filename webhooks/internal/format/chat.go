package format

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"
)

// chat is a receiver that takes one message at a time, and can change none afterwards.
type chat struct {
	pace time.Duration
	post func(ctx context.Context, d *Delivery, msg message) error
}

func (c chat) Traits() Traits {
	return Traits{Events: defaultEvents, Merges: true, Pace: c.pace, SecretPath: true}
}

func (c chat) Deliver(ctx context.Context, d *Delivery) error {
	run, err := d.Store.Run(ctx)
	if err != nil {
		return err
	}
	msg, err := d.news(ctx, run)
	if err != nil || msg.title.words == "" {
		return err
	}
	return c.post(ctx, d, msg)
}

func (c chat) Test(ctx context.Context, d *Delivery) error { return c.post(ctx, d, testMessage) }

var testMessage = message{title: say("This is a test message from playhook.")}

// statusWords finish the title of a message about a run with each status.
var statusWords = map[string]string{
	"waiting":   " waits for approval",
	"queued":    " is queued",
	"running":   " is running",
	"succeeded": " succeeded",
	"failed":    " failed",
	"canceled":  " was canceled",
}

const jobFailedWords = " left a job behind that failed"

// news merges the events into one message. It has no title if they add nothing to other messages.
func (d *Delivery) news(ctx context.Context, run Run) (message, error) {
	msg := message{link: d.RunURL, notes: hostNotes(d.Events)}
	if len(msg.notes) > 0 {
		msg.title = about(run, "")
	}
	var summary []note
	for _, event := range d.Events {
		words := d.headline(event, run)
		if words == "" {
			continue
		}
		msg.title, msg.approve = about(run, words), ""
		switch event.Type {
		case "run.waiting", "run.queued", "run.started", "run.resumed":
			summary = request(run)
			if event.Type == "run.waiting" && run.Status == "waiting" {
				msg.approve = run.ID
			}
		default:
			summary = recap(run)
		}
	}
	if err := d.addUntoldFailures(ctx, run, &msg); err != nil {
		return message{}, err
	}
	msg.keep(maxChatNotes)
	msg.notes = append(summary, msg.notes...)
	return msg, nil
}

// headline is what a run.* event says of its run, or "" if another event of the subscription says as much.
func (d *Delivery) headline(event Event, run Run) string {
	switch event.Type {
	case "run.started":
		return " started"
	case "run.resumed":
		return " resumed"
	case "run.queued":
		if d.Wants("run.started") {
			return ""
		}
	case "run.settled":
		if run.Status == "succeeded" && !event.data().OK {
			return jobFailedWords
		}
		if d.Wants("run." + run.Status) {
			return ""
		}
		return statusWords[run.Status]
	}
	if status, ok := strings.CutPrefix(event.Type, "run."); ok {
		return statusWords[status]
	}
	return ""
}

// addUntoldFailures says what failed when the run's bad end is all that the subscription hears.
func (d *Delivery) addUntoldFailures(ctx context.Context, run Run, msg *message) error {
	untold := slices.ContainsFunc(d.Events, func(event Event) bool {
		switch words := d.headline(event, run); words {
		case jobFailedWords:
			return !d.Wants("async.failed")
		case statusWords["failed"]:
			return !d.Wants("task.failed")
		}
		return false
	})
	if !untold {
		return nil
	}
	found, err := d.failuresOf(ctx, run)
	msg.notes = append(slices.DeleteFunc(msg.notes, func(n note) bool { return n.bad }), found.notes...)
	msg.more = found.count - len(found.notes)
	return err
}

// hostNotes describes all but the run.* events. Of a polled job and its task, only the later is told.
func hostNotes(events []Event) []note {
	var notes []note
	polled := map[[2]string]int{}
	for _, event := range events {
		if strings.HasPrefix(event.Type, "run.") {
			continue
		}
		data := event.data()
		step := [2]string{data.Host, data.TaskID}
		if i, ok := polled[step]; ok && event.Type == "task.failed" {
			notes[i] = describe(event.Type, data)
			continue
		}
		if event.Type == "async.failed" && !data.Detached {
			polled[step] = len(notes)
		}
		notes = append(notes, describe(event.Type, data))
	}
	return notes
}

// keep leaves at most limit notes, the bad ones first.
func (msg *message) keep(limit int) {
	rank := map[bool]int{true: 0, false: 1}
	slices.SortStableFunc(msg.notes, func(a, b note) int { return cmp.Compare(rank[a.bad], rank[b.bad]) })
	if extra := len(msg.notes) - limit; extra > 0 {
		msg.notes, msg.more = msg.notes[:limit], msg.more+extra
	}
}
