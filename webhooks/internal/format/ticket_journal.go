package format

import (
	"context"
	"slices"
	"strings"
)

// journalAPI is a tracker that may accept a comment and drop it, so that each must be read back.
type journalAPI interface {
	// journal returns the text of all of a ticket's comments.
	journal(ctx context.Context, d *Delivery, ticket string) (string, error)
	// revision changes whenever the ticket does, as by a comment. It is "" if the tracker does not show it.
	revision(ctx context.Context, d *Delivery, ticket string) (string, error)
	// droppedComment is the failure for a comment that the journal does not show.
	droppedComment() error
}

type unseenComment struct {
	Marker string `json:"marker"`
	Ticket string `json:"ticket"`
	// Revision is the ticket's from before the comment was sent. It is kept only until the tracker has answered.
	Revision string `json:"revision,omitempty"`
}

// maxUnseen bounds the state of a key whose comments are all dropped.
const maxUnseen = 1000

// expectComment notes that this delivery's comment is about to be sent. Unlike the state's last write,
// the note outlasts those of later deliveries.
func (c *ticketCase) expectComment(ctx context.Context, ticket string) error {
	api, mayDrop := c.api.(journalAPI)
	if !mayDrop {
		return nil
	}
	revision, err := api.revision(ctx, c.d, ticket)
	if err != nil {
		return err
	}
	newest := c.state.Unseen[max(0, len(c.state.Unseen)+1-maxUnseen):]
	c.state.Unseen = append(newest, unseenComment{Marker: c.report.marker, Ticket: ticket, Revision: revision})
	return nil
}

// forgetComment stops looking for this delivery's comment.
func (c *ticketCase) forgetComment() {
	if at := c.unseenAt(); at >= 0 {
		c.state.Unseen = slices.Delete(c.state.Unseen, at, at+1)
	}
}

// sendComment makes the request, and notes whether it was accepted.
func (c *ticketCase) sendComment(ctx context.Context, ticket string) error {
	err := c.api.comment(ctx, c.d, ticket, c.report)
	if at := c.unseenAt(); err == nil && at >= 0 {
		c.state.Unseen[at].Revision, c.commented = "", true
	}
	return err
}

// resendIfUntouched repeats a comment whose reply was lost, if the ticket has not changed since before it was sent.
func (c *ticketCase) resendIfUntouched(ctx context.Context, unseen unseenComment) error {
	api, mayDrop := c.api.(journalAPI)
	if !mayDrop || unseen.Revision == "" {
		return nil
	}
	if revision, err := api.revision(ctx, c.d, unseen.Ticket); err != nil || revision != unseen.Revision {
		return err
	}
	if err := c.sendComment(ctx, unseen.Ticket); err != nil {
		return err
	}
	return c.save(ctx)
}

func (c *ticketCase) unseenAt() int {
	return slices.IndexFunc(c.state.Unseen, func(u unseenComment) bool { return u.Marker == c.report.marker })
}

// confirmComment fails every attempt at the delivery until the journal shows its comment.
func (c *ticketCase) confirmComment(ctx context.Context) error {
	api, mayDrop := c.api.(journalAPI)
	at := c.unseenAt()
	if !mayDrop || at < 0 {
		return nil
	}
	ticket := c.state.Unseen[at].Ticket
	journal, err := api.journal(ctx, c.d, ticket)
	// An empty journal may be a hidden one. Only other entries prove that sending again makes no duplicate.
	if err == nil && !c.commented && journal != "" && !strings.Contains(journal, c.report.marker) {
		if err = c.sendComment(ctx, ticket); err == nil {
			journal, err = api.journal(ctx, c.d, ticket)
		}
	}
	if err != nil {
		return err
	}
	if !strings.Contains(journal, c.report.marker) {
		return api.droppedComment()
	}
	c.forgetComment()
	return c.save(ctx)
}
