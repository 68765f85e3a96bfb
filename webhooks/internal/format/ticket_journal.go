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
	// droppedComment is the failure for a comment that the journal does not show.
	droppedComment() error
}

type unseenComment struct {
	Marker string `json:"marker"`
	Ticket string `json:"ticket"`
}

// maxUnseen bounds the state of a key whose comments are all dropped.
const maxUnseen = 1000

// expectComment notes that the tracker has accepted this delivery's comment.
func (c *ticketCase) expectComment(ticket string) {
	if _, mayDrop := c.api.(journalAPI); mayDrop {
		newest := c.state.Unseen[max(0, len(c.state.Unseen)+1-maxUnseen):]
		c.state.Unseen, c.commented = append(newest, unseenComment{Marker: c.report.marker, Ticket: ticket}), true
	}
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
		if err = c.api.comment(ctx, c.d, ticket, c.report); err == nil {
			journal, err = api.journal(ctx, c.d, ticket)
		}
	}
	if err != nil {
		return err
	}
	if !strings.Contains(journal, c.report.marker) {
		return api.droppedComment()
	}
	c.state.Unseen = slices.Delete(c.state.Unseen, at, at+1)
	return c.save(ctx)
}
