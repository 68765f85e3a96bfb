package format

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"
)

// ticketState is what is stored for each key.
type ticketState struct {
	// Version is absent from what the first release stored.
	Version int    `json:"v"`
	Ticket  string `json:"ticket,omitempty"`
	// Hosts have failed, and have not been part of a good run since.
	Hosts []string `json:"hosts,omitempty"`
	// FailedAt is when the newest of its failures settled.
	FailedAt time.Time `json:"failed_at,omitzero"`
	// Success is the newest good run, which overrules an older failure that is delivered after it.
	Success success `json:"success,omitzero"`
	// Last is the newest write. It is stored before it is sent.
	Last write `json:"last,omitzero"`
	// Unseen are the comments that were sent to a journal, which has not shown them since.
	Unseen []unseenComment `json:"unseen,omitempty"`
}

type success struct {
	At    time.Time `json:"at"`
	Hosts []string  `json:"hosts"`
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
	// Flaw says what the tracker left out of a ticket that it opened all the same.
	Flaw string `json:"flaw,omitempty"`
}

// ticketCase is one settled run on its way to a tracker.
type ticketCase struct {
	api         trackerAPI
	d           *Delivery
	run         Run
	state       ticketState
	report      report
	failedHosts map[string]bool
	// commented says that this attempt has written the comment.
	commented bool
}

func (c *ticketCase) describe(ctx context.Context, t tracker) error {
	key := t.shownKey(c.run)
	c.report = report{key: key, ok: c.d.Events[0].data().OK, marker: c.d.marker()}
	c.report.message = message{title: about(c.run, statusWords[c.run.Status]),
		notes: append(request(c.run), recap(c.run)...), link: c.d.RunURL}
	if c.run.Drift != nil {
		return c.describeDrift(ctx)
	}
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
		c.forgetUnopened()
	}
	return c.save(ctx)
}

// forgetUnopened drops all that was stored for a ticket that was never made.
func (c *ticketCase) forgetUnopened() {
	c.state = ticketState{Success: c.state.Success, Unseen: c.state.Unseen}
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
		return c.flaw()
	}
	if c.isMendedSince() {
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
	// The new ticket has the report, whatever became of an earlier attempt's comment on the old one.
	c.forgetComment()
	err := c.writeOnce(ctx, true, func() (err error) {
		c.state.Ticket, err = c.api.open(ctx, c.d, c.report)
		if err == nil && c.state.Ticket == "" {
			return &Failure{Reason: "the answer names no ticket", Uncertain: true}
		} else if err != nil && c.state.Ticket != "" {
			c.state.Last.Flaw, err = err.Error(), nil
		}
		return err
	})
	return cmp.Or(err, c.flaw())
}

// flaw fails the delivery, so that somebody sees it. The ticket is known, so trying again opens no second one.
func (c *ticketCase) flaw() error {
	if c.state.Last.Flaw == "" {
		return nil
	}
	return &Failure{Reason: c.state.Last.Flaw}
}

// isMendedSince reports whether a later run has already succeeded on every host on which this one failed.
// The trackers of single runs are not delivered in order, and neither are replays.
func (c *ticketCase) isMendedSince() bool {
	left := maps.Clone(c.failedHosts)
	for _, host := range c.state.Success.Hosts {
		delete(left, host)
	}
	return len(left) == 0 && c.run.SettledAt.Before(c.state.Success.At)
}

func (c *ticketCase) succeeded(ctx context.Context) error {
	// A run that is keyed by itself can overrule only what it retries.
	isFirstTry := c.report.key == c.run.ID
	if !isFirstTry && c.run.SettledAt.After(c.state.Success.At) {
		c.state.Success = success{At: c.run.SettledAt, Hosts: c.finishedHosts()}
		if err := c.save(ctx); err != nil {
			return err
		}
	}
	// A success that is older than the failure has been replayed or held up, and says nothing of it.
	if c.state.Ticket == "" || c.run.SettledAt.Before(c.state.FailedAt) {
		return nil
	}
	if left := c.stillFailing(); len(left) > 0 {
		why := "This stays open, since the run left out %s."
		if c.run.Drift != nil {
			why = "This stays open for %s."
		}
		c.report.notes = append(c.report.notes, say(why, strings.Join(left, ", ")))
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

// finishedHosts are those that this run brought to its end, sorted.
func (c *ticketCase) finishedHosts() []string { return without(c.run.Hosts, c.run.Unfinished) }

// stillFailing are the ticket's hosts that this run did not bring to its end.
func (c *ticketCase) stillFailing() []string { return without(c.state.Hosts, c.finishedHosts()) }

func without(hosts, others []string) []string {
	others = slices.Sorted(slices.Values(others))
	return slices.DeleteFunc(slices.Clone(hosts), func(host string) bool {
		_, found := slices.BinarySearch(others, host)
		return found
	})
}

func (c *ticketCase) comment(ctx context.Context, ticket string) error {
	if at := c.unseenAt(); at >= 0 {
		// If this cannot tell, confirmComment decides whether it is sent again.
		return c.resendIfUntouched(ctx, c.state.Unseen[at])
	}
	if last := c.state.Last; last.Marker == c.report.marker {
		if last.Done {
			return nil
		}
		if found, err := c.api.hasComment(ctx, c.d, ticket, last); err != nil || found {
			return err
		}
	}
	if err := c.expectComment(ctx, ticket); err != nil {
		return err
	}
	return c.writeOnce(ctx, false, func() error { return c.sendComment(ctx, ticket) })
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
		c.forgetUnopened()
	default:
		c.state.Last = write{}
		c.forgetComment()
	}
	if err := c.save(ctx); err != nil {
		return err
	}
	return err
}

func (c *ticketCase) save(ctx context.Context) error {
	c.state.Version = 2
	return c.d.Store.Save(ctx, c.state)
}
