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

	"github.com/labstack/echo/v5"

	"github.com/playhook/playhook/db"
	"github.com/playhook/playhook/executor"
	"github.com/playhook/playhook/internal/layout"
	"github.com/playhook/playhook/internal/rest"
	"github.com/playhook/playhook/service/internal/fault"
)

const (
	eventStream = "text/event-stream"
	eventPage   = 1000
)

func (s *Server) ListRunEvents(ctx context.Context, r rest.ListRunEventsRequestObject) (rest.ListRunEventsResponseObject, error) {
	run, err := s.Runs.Get(ctx, caller(ctx), r.ID)
	if err != nil {
		return nil, err
	}
	return s.eventsOf(ctx, run, r.Params)
}

// eventsOf gives a page or a stream of a run that the caller has read.
func (s *Server) eventsOf(ctx context.Context, run *db.Run, p rest.ListRunEventsParams) (rest.ListRunEventsResponseObject, error) {
	after := cmp.Or(p.LastEventID, p.After)
	if p.Cursor != "" {
		var err error
		if after, err = strconv.ParseInt(p.Cursor, 10, 64); err != nil {
			return nil, fault.Invalidf("cursor %q is not one that this list gave", p.Cursor)
		}
	}
	switch {
	case !wantsStream(ctx):
		return s.pageOfEvents(ctx, run, db.EventFilter{After: after, Limit: cmp.Or(p.Limit, eventPage)})
	case run.Settled() && after >= run.LastSeq:
		// This is what stops a browser's EventSource from connecting again.
		return rest.ListRunEvents204Response{}, nil
	}
	return s.streamed(ctx, run, eventStream, func(ctx context.Context, w io.Writer) error {
		return s.streamEvents(ctx, w, run, after)
	}), nil
}

func (s *Server) pageOfEvents(ctx context.Context, run *db.Run, filter db.EventFilter) (rest.ListRunEvents200JSONResponse, error) {
	events, err := s.Runs.Events(ctx, run, filter)
	page := rest.ListRunEvents200JSONResponse{Items: make([]rest.Event, len(events))}
	for i, event := range events {
		page.Items[i] = event.JSON
	}
	if n := len(events); n > 0 && events[n-1].Seq < run.LastSeq {
		page.Next = next(strconv.FormatInt(events[n-1].Seq, 10))
	}
	return page, err
}

func (s *Server) GetRunEvent(ctx context.Context, r rest.GetRunEventRequestObject) (rest.GetRunEventResponseObject, error) {
	run, err := s.Runs.Get(ctx, caller(ctx), r.ID)
	if err != nil {
		return nil, err
	}
	whole, err := s.Runs.WholeEvent(ctx, run, r.Seq)
	return stream{"application/json", func(w *streamWriter) error {
		_, err := io.Copy(w, whole)
		return err
	}}, err
}

// streamEvents names no SSE event type, so that EventSource's onmessage gets them all.
func (s *Server) streamEvents(ctx context.Context, w io.Writer, run *db.Run, after int64) error {
	var messages bytes.Buffer
	return s.Runs.Follow(ctx, run, after, func(events []db.Event) error {
		if len(events) == 0 {
			// A comment keeps proxies from closing a quiet stream.
			messages.WriteString(": waiting\n\n")
		}
		for _, event := range events {
			fmt.Fprintf(&messages, "id: %d\ndata: %s\n\n", event.Seq, event.JSON)
		}
		_, err := messages.WriteTo(w)
		return err
	})
}

func (s *Server) GetRunOutput(ctx context.Context, r rest.GetRunOutputRequestObject) (rest.GetRunOutputResponseObject, error) {
	run, err := s.Runs.Get(ctx, caller(ctx), r.ID)
	if err != nil {
		return nil, err
	}
	return s.streamed(ctx, run, plainText, func(ctx context.Context, w io.Writer) error {
		var text bytes.Buffer
		printer := layout.New(&text, layout.Options{Verbosity: r.Params.Verbosity})
		for _, warning := range run.Warnings {
			printer.Warning(layout.Describe(executor.Problem(warning)))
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
			return s.Runs.Follow(ctx, run, 0, send)
		}
		return s.Runs.Replay(ctx, run, send)
	}), nil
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
