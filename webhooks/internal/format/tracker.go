package format

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"net/http"
	"regexp"
	"strings"
	"time"

	"github.com/playhook/playhook/internal/event"
)

// ticketLabel is the label that names an existing ticket.
const ticketLabel = "ticket"

// trackerAPI is one tracker's calls. A ticket is named by whatever its API needs to address it.
type trackerAPI interface {
	// check makes a request that needs the subscription's credentials and changes nothing.
	check(ctx context.Context, d *Delivery) error
	// named returns the ticket that a person's label stands for. It returns "" if the tracker has none such,
	// or if playhook opened it: a label must not reach the ticket of another key.
	named(ctx context.Context, d *Delivery, label string) (string, error)
	// open returns both a ticket and an error if the tracker made the ticket, but not as it was asked to.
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
	ends := []string{event.RunSettled, event.WorkflowSucceeded, event.WorkflowFailed}
	return Traits{Events: ends, Pace: t.pace, SecretOptions: t.secretOptions, TicketKey: t.ticketKey}
}

func (t tracker) Test(ctx context.Context, d *Delivery) error { return t.api.check(ctx, d) }

func (t tracker) Deliver(ctx context.Context, d *Delivery) error {
	run, err := d.Store.Run(ctx)
	hasDriftNews := run.Drift != nil && run.Drift.words() != ""
	if err != nil || !hasDriftNews && (run.Check || run.Status == "canceled") {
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
	if err := c.update(ctx); err != nil {
		return err
	}
	// This comes last, so that a dropped comment keeps no ticket open.
	return c.confirmComment(ctx)
}

// update opens, comments on or closes the ticket that the run belongs to.
func (c *ticketCase) update(ctx context.Context) error {
	named, err := c.api.named(ctx, c.d, c.run.Labels[ticketLabel])
	switch {
	case err != nil:
		return err
	case named != "":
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

// marker is the same for every attempt at a delivery, and for no other.
func (d *Delivery) marker() string { return "playhook-" + digest(d.WebhookID, d.Events[0].ID) }

var anyMarker = regexp.MustCompile(`playhook-[0-9a-f]{20}`)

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

// isGone reports whether a status is that of a ticket that was deleted or moved away.
func isGone(status int) bool {
	return status == http.StatusNotFound || status == http.StatusGone || status == http.StatusMovedPermanently
}

// maxClockSkew is how far a tracker's clock may be behind ours.
const maxClockSkew = time.Hour
