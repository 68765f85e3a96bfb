package format

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"
)

// ticketLabel is the label that names an existing ticket.
const ticketLabel = "ticket"

// RunKeyPrefix starts the ticket key of a run that shares it only with its retries.
const RunKeyPrefix = "run:"

// trackerAPI is one tracker's calls. A ticket is named by whatever its API needs to address it.
type trackerAPI interface {
	// check makes a request that needs the subscription's credentials and changes nothing.
	check(ctx context.Context, d *Delivery) error
	// named returns the ticket that a person's label stands for, or "" if it is not one of this tracker's.
	named(ctx context.Context, d *Delivery, label string) (string, error)
	open(ctx context.Context, d *Delivery, r report) (ticket string, err error)
	// find returns the ticket that a write opened, or "".
	find(ctx context.Context, d *Delivery, w write) (ticket string, err error)
	isOpen(ctx context.Context, d *Delivery, ticket string) (bool, error)
	comment(ctx context.Context, d *Delivery, ticket string, r report) error
	// hasComment reports whether a write left its comment.
	hasComment(ctx context.Context, d *Delivery, ticket string, w write) (bool, error)
	close(ctx context.Context, d *Delivery, ticket string, r report) error
}

// report is the text of a ticket or a comment.
type report struct {
	message
	key     string
	summary string
	ok      bool
	// marker is stored with the text, to find it by after a lost reply.
	marker string
}

// ticketState is what is stored for each key.
type ticketState struct {
	Ticket string `json:"ticket,omitempty"`
	// Hosts have failed, and have not been part of a good run since.
	Hosts []string `json:"hosts,omitempty"`
	// FailedAt is when the newest of its failures settled.
	FailedAt time.Time `json:"failed_at,omitzero"`
	// Last is the newest write. It is stored before it is sent.
	Last write `json:"last,omitzero"`
}

// write is a request that would make a duplicate if it were repeated blindly.
type write struct {
	Marker string    `json:"marker"`
	At     time.Time `json:"at"`
	// Opens tells a new ticket from a comment.
	Opens bool `json:"opens,omitempty"`
	Done  bool `json:"done,omitempty"`
	// Unlikely means that the tracker said it was unavailable, so there is no point in waiting for its search index.
	Unlikely bool `json:"unlikely,omitempty"`
}

type trackerOptions struct {
	// Key is the label whose value says which ticket a run belongs to.
	Key string `json:"key"`
}

// tracker keeps one ticket for each key.
type tracker struct {
	trackerOptions
	api           trackerAPI
	pace          time.Duration
	secretOptions []string
}

func (t tracker) Traits() Traits {
	return Traits{Events: []string{"run.settled"}, Pace: t.pace, SecretOptions: t.secretOptions, TicketKey: func(run Run) string {
		prefix, key := t.key(run)
		return prefix + key
	}}
}

// key falls back on the run itself, so that a failure is never dropped and its retry closes the ticket.
func (t tracker) key(run Run) (prefix, key string) {
	if key := run.Labels[t.Key]; t.Key != "" && key != "" {
		return "key:", key
	}
	if run.Template != "" {
		return "key:", run.Template
	}
	return RunKeyPrefix, run.FirstTry
}

func (t tracker) Test(ctx context.Context, d *Delivery) error { return t.api.check(ctx, d) }

func (t tracker) Deliver(ctx context.Context, d *Delivery) error {
	run, err := d.Store.Run(ctx)
	if err != nil || run.Check || run.Status == "canceled" {
		return err
	}
	c := ticketCase{api: t.api, d: d, run: run}
	if err := d.Store.Load(ctx, &c.state); err != nil {
		return err
	}
	if err := c.recoverTicket(ctx); err != nil {
		return err
	}
	if err := c.describe(ctx, t); err != nil {
		return err
	}
	named, err := t.api.named(ctx, d, run.Labels[ticketLabel])
	switch {
	case err != nil:
		return err
	case named != "" && named != c.state.Ticket:
		return c.comment(ctx, named)
	}
	if err := c.forgetIfClosed(ctx); err != nil {
		return err
	}
	if c.report.ok {
		return c.succeeded(ctx)
	}
	return c.failed(ctx)
}

// ticketCase is one settled run on its way to a tracker.
type ticketCase struct {
	api         trackerAPI
	d           *Delivery
	run         Run
	state       ticketState
	report      report
	failedHosts map[string]bool
}

func (c *ticketCase) describe(ctx context.Context, t tracker) error {
	_, key := t.key(c.run)
	c.report = report{key: key, ok: c.d.Events[0].data().OK, marker: c.d.marker()}
	c.report.message = message{title: about(c.run, statusWords[c.run.Status]), notes: append(request(c.run), recap(c.run)...), link: c.d.RunURL}
	if c.report.ok {
		return nil
	}
	found, err := c.d.failuresOf(ctx, c.run)
	if c.run.Status == "succeeded" {
		c.report.title = about(c.run, jobFailedWords)
	}
	c.report.notes, c.report.more = append(c.report.notes, found.notes...), found.count-len(found.notes)
	c.report.summary = noMentions(key) + " failed"
	if len(found.notes) > 0 {
		c.report.summary = noMentions(key) + ": " + strings.TrimSuffix(found.notes[0].line(noMarkup), ".")
	}
	c.failedHosts = found.hosts
	return err
}

// recoverTicket finds out whether a request to open a ticket, whose reply was lost, took effect.
func (c *ticketCase) recoverTicket(ctx context.Context) error {
	if last := c.state.Last; !last.Opens || last.Done {
		return nil
	}
	ticket, err := c.api.find(ctx, c.d, c.state.Last)
	if err != nil {
		return err
	}
	if c.state.Ticket, c.state.Last.Done = ticket, true; ticket == "" {
		c.state = ticketState{}
	}
	return c.save(ctx)
}

// forgetIfClosed notices a ticket that a person has closed or deleted.
func (c *ticketCase) forgetIfClosed(ctx context.Context) error {
	if c.state.Ticket == "" {
		return nil
	}
	open, err := c.api.isOpen(ctx, c.d, c.state.Ticket)
	if err != nil || open {
		return err
	}
	c.state.Ticket, c.state.Hosts = "", nil
	return c.save(ctx)
}

func (c *ticketCase) failed(ctx context.Context) error {
	if c.state.Last.Marker == c.report.marker && c.state.Last.Done {
		return nil
	}
	failing := maps.Clone(c.failedHosts)
	for _, host := range c.stillFailing() {
		failing[host] = true
	}
	c.state.Hosts = slices.Sorted(maps.Keys(failing))
	if c.run.SettledAt.After(c.state.FailedAt) {
		c.state.FailedAt = c.run.SettledAt
	}
	if c.state.Ticket != "" {
		return c.comment(ctx, c.state.Ticket)
	}
	return c.writeOnce(ctx, true, func() (err error) {
		c.state.Ticket, err = c.api.open(ctx, c.d, c.report)
		if err == nil && c.state.Ticket == "" {
			return &Failure{Reason: "the answer names no ticket", Uncertain: true}
		}
		return err
	})
}

func (c *ticketCase) succeeded(ctx context.Context) error {
	// A success that is older than the failure can only be a replay.
	if c.state.Ticket == "" || c.run.SettledAt.Before(c.state.FailedAt) {
		return nil
	}
	if left := c.stillFailing(); len(left) > 0 {
		c.report.notes = append(c.report.notes, say("This stays open, since the run left out %s.", strings.Join(left, ", ")))
		c.state.Hosts = left
		return c.comment(ctx, c.state.Ticket)
	}
	if err := c.comment(ctx, c.state.Ticket); err != nil {
		return err
	}
	if err := c.api.close(ctx, c.d, c.state.Ticket, c.report); err != nil {
		return err
	}
	c.state.Ticket, c.state.Hosts = "", nil
	return c.save(ctx)
}

// stillFailing are the ticket's hosts that this run did not bring to its end.
func (c *ticketCase) stillFailing() []string {
	finished := map[string]bool{}
	for _, host := range c.run.Hosts {
		finished[host] = true
	}
	for _, host := range c.run.Unfinished {
		delete(finished, host)
	}
	return slices.DeleteFunc(slices.Clone(c.state.Hosts), func(host string) bool { return finished[host] })
}

func (c *ticketCase) comment(ctx context.Context, ticket string) error {
	if last := c.state.Last; last.Marker == c.report.marker {
		if last.Done {
			return nil
		}
		if found, err := c.api.hasComment(ctx, c.d, ticket, last); err != nil || found {
			return err
		}
	}
	return c.writeOnce(ctx, false, func() error { return c.api.comment(ctx, c.d, ticket, c.report) })
}

// writeOnce leaves a record from which a later attempt can tell that it must look before it sends again.
func (c *ticketCase) writeOnce(ctx context.Context, opens bool, send func() error) error {
	c.state.Last = write{Marker: c.report.marker, At: time.Now(), Opens: opens}
	if err := c.save(ctx); err != nil {
		return err
	}
	err := send()
	failure, refused := errors.AsType[*Failure](err)
	switch {
	case err == nil:
		c.state.Last.Done = true
	case !refused:
		return err
	case failure.Uncertain:
		c.state.Last.Unlikely = failure.Status == http.StatusServiceUnavailable
	case opens:
		c.state = ticketState{}
	default:
		c.state.Last = write{}
	}
	if err := c.save(ctx); err != nil {
		return err
	}
	return err
}

func (c *ticketCase) save(ctx context.Context) error { return c.d.Store.Save(ctx, c.state) }

// marker is the same for every attempt at a delivery, and for no other.
func (d *Delivery) marker() string { return "playhook-" + digest(d.WebhookID, d.Events[0].ID) }

// digest is a short name for texts that is safe in any query or label.
func digest(texts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(texts, "\x00")))
	return hex.EncodeToString(sum[:10])
}

// text is the whole report in at most limit bytes, ending in its marker as footer shows it.
func (r report) text(m markup, limit int, footer string) string {
	return fit(r.message, limit, func(msg message) string {
		paragraphs := append([]string{msg.title.line(m) + "."}, msg.paragraphs(m)...)
		return strings.Join(append(paragraphs, msg.link, footer), "\n\n")
	})
}

// isGone tells the statuses of a ticket that was deleted or moved away.
func isGone(status int) bool {
	return status == http.StatusNotFound || status == http.StatusGone || status == http.StatusMovedPermanently
}

// clockSkew is how far a tracker's clock may be behind ours.
const clockSkew = time.Hour
