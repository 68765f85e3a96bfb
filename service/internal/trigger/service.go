// Package trigger starts runs for chat commands, inbound webhooks and schedules.
package trigger

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/netip"
	"strings"
	"sync"
	"time"

	"github.com/playhook/playhook/db"
	"github.com/playhook/playhook/internal/egress"
	"github.com/playhook/playhook/service/internal/fault"
	"github.com/playhook/playhook/service/internal/launch"
)

const (
	// maxBody is read before the sender is known to be genuine.
	maxBody = 5 << 20
	// launchTimeout bounds a launch, which goes on when its sender hangs up: most never send again.
	launchTimeout = 5 * time.Minute
	// retryDelay follows a failure to read the store, or to launch what is due.
	retryDelay = 5 * time.Second
)

// Options configure a Service.
type Options struct {
	Store    *db.DB
	Launcher *launch.Launcher
	// Deny lists addresses that no reply may reach.
	Deny      []netip.Prefix
	PublicURL string
	Logger    *slog.Logger
}

// Service serves the triggers and schedules of a store.
type Service struct {
	store     *db.DB
	launcher  *launch.Launcher
	client    *http.Client
	publicURL string
	log       *slog.Logger
	// patience is how long a chat is kept waiting for an answer. Slack gives up after three seconds.
	patience time.Duration
}

// New makes a Service.
func New(options Options) *Service {
	return &Service{
		store: options.Store, launcher: options.Launcher, client: egress.Guard{Deny: options.Deny}.Client(),
		publicURL: strings.TrimSuffix(options.PublicURL, "/"), log: cmp.Or(options.Logger, slog.Default()), patience: 2 * time.Second,
	}
}

// Run keeps the schedules and Slack's sockets going until ctx ends. Every node calls it; the one that leads does the work.
func (s *Service) Run(ctx context.Context) {
	defer s.client.CloseIdleConnections()
	s.store.Lead(ctx, func(ctx context.Context) {
		var both sync.WaitGroup
		both.Go(func() { s.supervise(ctx, s.schedules) })
		both.Go(func() { s.supervise(ctx, s.sockets) })
		both.Wait()
	})
}

// trigger is a stored Definition.
type trigger struct {
	Definition
	name string
}

func decodeTrigger(thing *db.Thing) (trigger, error) {
	t := trigger{name: thing.Name}
	return t, json.Unmarshal(thing.Body, &t.Definition)
}

// inbound is a request to a trigger.
type inbound struct {
	header http.Header
	body   []byte
}

// ServeHook answers POST /hooks/{name}. If it returns an error, it has written nothing.
func (s *Service) ServeHook(w http.ResponseWriter, r *http.Request, name string) error {
	thing, err := s.store.Thing(r.Context(), db.KindTrigger, name)
	if err != nil {
		return err
	}
	t, err := decodeTrigger(thing)
	if err != nil {
		return err
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBody))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return &fault.Error{Kind: fault.TooLarge, Detail: fmt.Sprintf("the body is larger than %d MiB", maxBody>>20)}
	} else if err != nil {
		return unreadable("the body was cut short")
	}
	in := inbound{header: r.Header, body: body}
	if !t.authentic(in, time.Now()) {
		return &fault.Error{Kind: fault.Unauthenticated, Detail: "the signature or token is missing, wrong or too old"}
	}
	switch t.Kind {
	case kindSlack:
		return s.serveSlack(r.Context(), w, t, in)
	case kindMattermost:
		return s.serveMattermost(r.Context(), w, t, in)
	}
	return s.serveEvent(r.Context(), w, t, in)
}

func unreadable(detail string) error { return &fault.Error{Kind: fault.Unreadable, Detail: detail} }

func writeJSON(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // the sender has hung up
}

// post sends JSON once, and reads the answer into reply unless that is nil.
func (s *Service) post(ctx context.Context, address, token string, body, reply any) error {
	ctx, cancel := context.WithTimeout(ctx, 15*time.Second)
	defer cancel()
	encoded, err := json.Marshal(body)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(encoded))
	if err != nil {
		return egress.WithoutURL(err)
	}
	request.Header.Set("Content-Type", "application/json; charset=utf-8")
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := s.client.Do(request)
	if err != nil {
		return egress.WithoutURL(err)
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		return fmt.Errorf("HTTP %d", response.StatusCode)
	}
	if reply == nil {
		return nil
	}
	return json.NewDecoder(io.LimitReader(response.Body, maxBody)).Decode(reply)
}

// onceKey is an idempotency key for whatever parts name.
func onceKey(parts ...string) string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q", parts)))
}

// refusal returns what may be told of an error that trying again would not mend, or "" for any other.
func refusal(err error) string {
	if f := fault.From(err); f != nil && f.Kind != fault.Busy && f.Kind != fault.Unavailable {
		return f.Detail
	}
	return ""
}

// isRepeat tells a launch that was refused because its key has been used, for a request that has since changed.
func isRepeat(err error) bool {
	f := fault.From(err)
	return f != nil && f.Kind == fault.Conflict
}

// sleep returns false if ctx ends first.
func sleep(ctx context.Context, duration time.Duration) bool {
	select {
	case <-time.After(duration):
		return true
	case <-ctx.Done():
		return false
	}
}
