package api

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/labstack/echo/v5"

	"github.com/playhook/playhook/db"
	"github.com/playhook/playhook/internal/layout"
	"github.com/playhook/playhook/internal/rest"
	"github.com/playhook/playhook/service/internal/fault"
)

const (
	eventStream = "text/event-stream"
	eventPage   = 1000
	// heartbeat keeps proxies from closing a quiet stream.
	heartbeat = 15 * time.Second
)

func (s *Server) ListRunEvents(ctx context.Context, r rest.ListRunEventsRequestObject) (rest.ListRunEventsResponseObject, error) {
	after := cmp.Or(r.Params.LastEventID, r.Params.After)
	if r.Params.Cursor != "" {
		var err error
		if after, err = strconv.ParseInt(r.Params.Cursor, 10, 64); err != nil {
			return nil, fault.Invalidf("cursor %q is not one that this list gave", r.Params.Cursor)
		}
	}
	run, err := s.Store.Run(ctx, r.ID)
	switch {
	case err != nil:
		return nil, err
	case !wantsStream(ctx):
		return s.pageOfEvents(ctx, run, db.EventFilter{After: after, Limit: cmp.Or(r.Params.Limit, eventPage)})
	case run.SettledAt != nil && after >= run.LastSeq:
		// This is what stops a browser's EventSource from connecting again.
		return rest.ListRunEvents204Response{}, nil
	}
	return s.streamed(ctx, eventStream, func(ctx context.Context, w io.Writer) error { return s.streamEvents(ctx, w, run.ID, after) }), nil
}

func (s *Server) pageOfEvents(ctx context.Context, run *db.Run, filter db.EventFilter) (rest.ListRunEvents200JSONResponse, error) {
	events, err := s.Store.Events(ctx, run.ID, filter)
	page := rest.ListRunEvents200JSONResponse{Items: make([]rest.Event, len(events))}
	for i, event := range events {
		page.Items[i] = event.JSON
	}
	if n := len(events); n > 0 && events[n-1].Seq < run.LastSeq {
		page.Next = next(strconv.FormatInt(events[n-1].Seq, 10))
	}
	return page, err
}

// streamEvents names no SSE event type, so that EventSource's onmessage gets them all.
func (s *Server) streamEvents(ctx context.Context, w io.Writer, runID string, after int64) error {
	var messages bytes.Buffer
	return s.followEvents(ctx, runID, after, func(events []db.Event) error {
		if len(events) == 0 {
			messages.WriteString(": waiting\n\n")
		}
		for _, event := range events {
			fmt.Fprintf(&messages, "id: %d\ndata: %s\n\n", event.Seq, event.JSON)
		}
		_, err := messages.WriteTo(w)
		return err
	})
}

// followEvents passes on a run's events until it has settled. It passes an empty page at the start, and when all is quiet.
func (s *Server) followEvents(ctx context.Context, runID string, after int64, send func([]db.Event) error) error {
	changes := s.Store.Watch(db.TopicEvents, runID)
	defer changes.Close()
	quiet := time.NewTimer(0)
	defer quiet.Stop()
	for {
		events, err := s.Store.Events(ctx, runID, db.EventFilter{After: after, Limit: eventPage})
		if err != nil {
			return err
		}
		if len(events) > 0 {
			last := events[len(events)-1]
			if err := send(events); err != nil || last.Type == "run.settled" {
				return err
			}
			after = last.Seq
			quiet.Reset(heartbeat)
			continue
		}
		select {
		case <-changes.C:
		case <-ctx.Done():
			return ctx.Err()
		case <-quiet.C:
			// A caller who asked for events past the last would never see run.settled.
			if run, err := s.Store.Run(ctx, runID); err != nil || run.SettledAt != nil && run.LastSeq <= after {
				return err
			}
			if err := send(nil); err != nil {
				return err
			}
			quiet.Reset(heartbeat)
		}
	}
}

func (s *Server) GetRunOutput(ctx context.Context, r rest.GetRunOutputRequestObject) (rest.GetRunOutputResponseObject, error) {
	run, err := s.Store.Run(ctx, r.ID)
	if err != nil {
		return nil, err
	}
	shown, err := s.showRun(run)
	return s.streamed(ctx, plainText, func(ctx context.Context, w io.Writer) error {
		var text bytes.Buffer
		printer := layout.New(&text, layout.Options{Verbosity: r.Params.Verbosity})
		for _, warning := range shown.Warnings {
			printer.Warning(layout.Describe(warning))
		}
		send := func(events []db.Event) error {
			for _, event := range events {
				var envelope struct{ Data json.RawMessage }
				if err := json.Unmarshal(event.JSON, &envelope); err != nil {
					return err
				}
				printer.Event(event.Type, envelope.Data)
			}
			_, err := w.Write(text.Next(text.Len()))
			return err
		}
		if r.Params.Follow {
			return s.followEvents(ctx, run.ID, 0, send)
		}
		return s.eventsSoFar(ctx, run, send)
	}), err
}

func (s *Server) eventsSoFar(ctx context.Context, run *db.Run, send func([]db.Event) error) error {
	for after := int64(0); after < run.LastSeq; {
		events, err := s.Store.Events(ctx, run.ID, db.EventFilter{After: after, Limit: eventPage})
		if err != nil || len(events) == 0 {
			return err
		}
		if err := send(events); err != nil {
			return err
		}
		after = events[len(events)-1].Seq
	}
	return nil
}

type acceptKey struct{}

// noteAccept lets a handler see the Accept header, which OpenAPI does not allow as a parameter.
func noteAccept(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c *echo.Context) error {
		if r := c.Request(); strings.Contains(r.Header.Get("Accept"), eventStream) {
			c.SetRequest(r.WithContext(context.WithValue(r.Context(), acceptKey{}, true)))
		}
		return next(c)
	}
}

func wantsStream(ctx context.Context) bool { return ctx.Value(acceptKey{}) != nil }
