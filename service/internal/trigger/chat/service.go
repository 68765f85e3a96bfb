// Package chat carries out the slash commands and buttons of Slack and Mattermost.
package chat

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"time"

	"github.com/playhook/playhook/db"
	"github.com/playhook/playhook/internal/egress"
	"github.com/playhook/playhook/internal/model"
	"github.com/playhook/playhook/service/internal/fault"
	"github.com/playhook/playhook/service/internal/identity"
	"github.com/playhook/playhook/service/internal/run"
	"github.com/playhook/playhook/service/internal/trigger"
)

const (
	// answerTimeout is how long a chat is kept waiting for an answer. Slack gives up after three seconds.
	answerTimeout = 2 * time.Second
	// postTimeout bounds a request to a chat. A stop waits for it.
	postTimeout = 10 * time.Second
)

// Options configure a Service.
type Options struct {
	Store    *db.DB
	Runs     *run.Service
	Launches *trigger.Launches
	Rights   *identity.Rights
	// Deny lists addresses that no reply may reach.
	Deny []netip.Prefix
	// Allow lists the private addresses that a team's trigger may reach.
	Allow     []netip.Prefix
	PublicURL string
	Logger    *slog.Logger
}

// Service serves the chat triggers of a store.
type Service struct {
	store    *db.DB
	runs     *run.Service
	launches *trigger.Launches
	rights   *identity.Rights
	// admins and teams are the networks of their triggers.
	admins, teams network
	publicURL     string
	log           *slog.Logger
}

// network is what a trigger may reach.
type network struct {
	guard  egress.Guard
	client *http.Client
}

func newNetwork(guard egress.Guard) network { return network{guard, guard.Client()} }

func (s *Service) networkOf(t trigger.Trigger) network {
	if t.Owner == "" {
		return s.admins
	}
	return s.teams
}

// New makes a Service.
func New(o Options) *Service {
	return &Service{
		store: o.Store, runs: o.Runs, launches: o.Launches, rights: o.Rights,
		admins: newNetwork(egress.Guard{Deny: o.Deny}), teams: newNetwork(egress.Guard{Deny: o.Deny, PublicOnly: true,
			Allow: o.Allow}),
		publicURL: strings.TrimSuffix(o.PublicURL, "/"), log: o.Logger,
	}
}

// Run keeps Slack's sockets open until ctx ends. Every node calls it, and the leader does the work.
func (s *Service) Run(ctx context.Context) {
	defer s.admins.client.CloseIdleConnections()
	defer s.teams.client.CloseIdleConnections()
	trigger.Supervise(ctx, s.store, s.log, s.sockets)
}

// Serve answers a verified request.
func (s *Service) Serve(ctx context.Context, t trigger.Trigger, in trigger.Inbound) (trigger.Reply, error) {
	form, err := url.ParseQuery(string(in.Body))
	if err != nil {
		return trigger.Reply{}, fault.Newf(fault.Unreadable, "the body is not a form")
	}
	reply := trigger.Reply{Status: http.StatusOK}
	if t.Kind == model.TriggerSlack {
		reply.Body, err = s.serveSlack(ctx, t, in.Header, form)
	} else {
		reply.Body = s.serveMattermost(ctx, t, commandFromForm(form))
	}
	return reply, err
}

// respond posts to a command's response_url. It does so even if ctx has ended, since the person is still waiting.
func (s *Service) respond(ctx context.Context, t trigger.Trigger, c command, body any) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), postTimeout)
	defer cancel()
	if err := s.networkOf(t).post(ctx, c.ResponseURL, body); err != nil {
		s.log.Warn("a chat did not take an answer", "trigger", t.Name, "error", egress.WithoutURL(err))
	}
}

func (n network) post(ctx context.Context, address string, body any) error {
	encoded, err := json.Marshal(body)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(encoded))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json; charset=utf-8")
	response, err := n.client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		return fmt.Errorf("HTTP %d", response.StatusCode)
	}
	return nil
}
