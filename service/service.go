// Package service is the whole of `playhook serve` as an http.Handler: the REST API, the worker pool,
// webhooks, triggers and schedules, over one store.
package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"
	"go.opentelemetry.io/otel/trace"

	"github.com/playhook/playhook/db"
	"github.com/playhook/playhook/executor"
	"github.com/playhook/playhook/internal/egress"
	"github.com/playhook/playhook/internal/memory"
	"github.com/playhook/playhook/internal/tracing"
	"github.com/playhook/playhook/service/internal/api"
	"github.com/playhook/playhook/service/internal/authz"
	"github.com/playhook/playhook/service/internal/bundle"
	"github.com/playhook/playhook/service/internal/catalog"
	"github.com/playhook/playhook/service/internal/grid"
	"github.com/playhook/playhook/service/internal/hosts"
	"github.com/playhook/playhook/service/internal/identity"
	"github.com/playhook/playhook/service/internal/preview"
	"github.com/playhook/playhook/service/internal/relays"
	"github.com/playhook/playhook/service/internal/run"
	"github.com/playhook/playhook/service/internal/secrets"
	"github.com/playhook/playhook/service/internal/snapshot"
	"github.com/playhook/playhook/service/internal/source"
	"github.com/playhook/playhook/service/internal/trigger"
	"github.com/playhook/playhook/service/internal/trigger/chat"
	"github.com/playhook/playhook/service/internal/trigger/gitsync"
	"github.com/playhook/playhook/service/internal/trigger/hook"
	"github.com/playhook/playhook/service/internal/trigger/schedule"
	"github.com/playhook/playhook/service/internal/worker"
	"github.com/playhook/playhook/service/internal/workflow"
	"github.com/playhook/playhook/webhooks"
)

// AdminTokenFile is the file in the data folder that keeps the admin token, unless Options gives one.
const AdminTokenFile = "admin.token"

const (
	defaultMaxMemory  = 2 << 30
	diskRetryInterval = 2 * time.Second
)

// OIDCOptions describe an OpenID Connect provider.
type OIDCOptions = identity.OIDCOptions

// LDAPOptions describe an LDAP directory, or Active Directory.
type LDAPOptions = identity.LDAPOptions

// Options configure a Service. Only DataDir is needed.
type Options struct {
	// DataDir holds the SQLite store, the sealing key and the admin token. It is made if need be.
	DataDir string
	// DatabaseURL is the postgres:// address of a store that several nodes share, in place of SQLite.
	DatabaseURL string
	// SecretKey is the sealing key. If it is nil, one is made once and kept in DataDir.
	SecretKey []byte
	// AdminToken opens everything. If it is empty, one is made once and kept in DataDir.
	AdminToken string
	// PublicURL is where callers reach the service. Links are made from it.
	PublicURL string
	// WorkDir is where runs' files lie unsealed while they run, in a private folder. Empty means DataDir.
	WorkDir string
	// AnsibleDir is the bin folder of the Ansible that serves modules that are not native. Empty means the one on PATH.
	AnsibleDir string
	// SandboxPaths are absolute paths that sandboxed programs may read, besides the system's programs and Ansible.
	SandboxPaths []string

	// OIDC and LDAP, unless nil, let people sign in through a provider or a directory.
	OIDC *OIDCOptions
	LDAP *LDAPOptions
	// SessionLifetime is how long a sign-in lasts. Zero means twelve hours.
	SessionLifetime time.Duration
	// RightsLifetime is how long a user of OIDC or LDAP keeps their rights after their last sign-in. Zero means a day.
	RightsLifetime time.Duration

	// Workers bounds the runs at work at once. Zero means 32.
	Workers int
	// MaxQueued bounds the runs that have not started. Zero means no bound.
	MaxQueued int
	// RateLimit is the requests a second that each token may make. Zero means no bound.
	RateLimit float64
	// Retention is how long a settled run is kept. Zero keeps all.
	Retention time.Duration
	// KeepJobFiles is how long a detached job's files stay on its host after its end. Zero means a day.
	KeepJobFiles time.Duration
	// AuditRetention is how long an entry of the audit log is kept. Zero keeps all.
	AuditRetention time.Duration
	// WebhookDeny lists the addresses that no delivery may reach, besides link-local, unspecified and multicast ones.
	WebhookDeny []netip.Prefix
	// WebhookAllow lists the loopback and private addresses that webhooks may reach even if no admin gave them.
	WebhookAllow []netip.Prefix
	// MaxMemory bounds the bytes that all large requests and all runs' files and values take together. Zero means 2 GiB.
	MaxMemory int64

	// Logger defaults to slog.Default.
	Logger *slog.Logger
	// TracerProvider, unless nil, gets a trace of each run, from its request to its webhooks. Give it a batching
	// processor, since runs wait for any other, and shut it down after Close.
	TracerProvider trace.TracerProvider
}

// Service is a running service. To stop it, call Drain, shut down the HTTP server, and call Close.
type Service struct {
	store     *db.DB
	engine    *executor.Engine
	workers   *worker.Pool
	snapshots *snapshot.Manager
	api       *api.Server
	launches  *trigger.Launches
	relays    *relays.Hub

	stopBackground context.CancelFunc
	background     sync.WaitGroup
}

// Start opens the store, resumes what is unfinished, and starts work. While the disk is too full for that, it waits.
// Ctx bounds only the start.
func Start(ctx context.Context, options Options) (*Service, error) {
	if options.DataDir == "" {
		return nil, errors.New("the service needs a data folder")
	}
	options.Logger = cmp.Or(options.Logger, slog.Default())
	return backoff.Retry(ctx, func() (*Service, error) {
		s, err := open(ctx, options)
		if err != nil && !db.IsDiskFull(err, options.DataDir) {
			return nil, backoff.Permanent(err)
		} else if err != nil {
			options.Logger.Warn("the disk is full, so the start waits for room", "data", options.DataDir, "error", err)
		}
		return s, err
	}, backoff.WithBackOff(backoff.NewConstantBackOff(diskRetryInterval)), backoff.WithMaxElapsedTime(0))
}

func open(ctx context.Context, options Options) (*Service, error) {
	// A node on PostgreSQL may need the folder for nothing but its runs' files.
	if err := os.MkdirAll(options.DataDir, 0o700); err != nil {
		return nil, fmt.Errorf("making the data folder: %w", err)
	}
	store, err := db.Open(ctx, db.Options{
		Dir: options.DataDir, URL: options.DatabaseURL, Key: options.SecretKey, MaxQueued: options.MaxQueued,
		Logger: options.Logger, Tracer: tracing.New(options.TracerProvider),
	})
	if err != nil {
		return nil, err
	}
	budget := memory.NewBudget(cmp.Or(options.MaxMemory, defaultMaxMemory))
	s := &Service{store: store, launches: trigger.NewLaunches(), engine: newEngine(ctx, options, budget)}
	if err := s.start(ctx, options, budget); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func newEngine(ctx context.Context, o Options, budget *memory.Budget) *executor.Engine {
	options := executor.Options{AnsibleDir: o.AnsibleDir, Logger: o.Logger, Memory: budget}
	if o.Logger.Enabled(ctx, slog.LevelDebug) {
		options.Trace = func(e executor.TraceEvent) {
			o.Logger.Debug("trace", "run", e.RunID, "host", e.Host, "task", e.Task, "kind", e.Kind, "text", e.Text, "took", e.Elapsed)
		}
	}
	return executor.New(options)
}

func (s *Service) start(ctx context.Context, o Options, budget *memory.Budget) (err error) {
	if o.AdminToken == "" {
		if o.AdminToken, err = identity.AdminToken(filepath.Join(o.DataDir, AdminTokenFile)); err != nil {
			return err
		}
	}
	rights, err := identity.NewRights(s.store, o.LDAP, o.RightsLifetime, o.Logger)
	if err != nil {
		return err
	}
	sessions := identity.NewSessions(s.store, rights, o.PublicURL, o.SessionLifetime)
	signIn, err := identity.NewSignIn(identity.SignInOptions{
		Store: s.store, Sessions: sessions, PublicURL: o.PublicURL, Rights: rights, OIDC: o.OIDC, Logger: o.Logger,
	})
	if err != nil {
		return err
	}
	metrics, tracer := newMetrics(o), tracing.New(o.TracerProvider)
	outbox := webhooks.New(s.store, webhooks.Options{
		Deny: o.WebhookDeny, Allow: o.WebhookAllow, PublicURL: o.PublicURL, Logger: o.Logger, Metrics: metrics, Tracer: tracer,
	})
	teamNetwork := egress.Guard{Deny: o.WebhookDeny, PublicOnly: true, Allow: o.WebhookAllow}
	guard, bundles := authz.NewGuard(s.store, o.Logger), bundle.NewLibrary(s.store)
	credentials := secrets.NewReader(s.store, teamNetwork)
	projects := source.NewProjects(source.Options{
		Store: s.store, Bundles: bundles, TeamNetwork: teamNetwork, AnsibleDir: o.AnsibleDir, Environ: ansibleSettings(),
		Secrets: credentials,
	})
	s.relays = relays.NewHub(s.store, guard)
	metrics.MustRegister(s.relays)
	snapshots, err := snapshot.NewManager(ctx, snapshot.Options{
		Store: s.store, Engine: s.engine, Projects: projects, Bundles: bundles,
		Secrets: credentials, Sandbox: s.sandboxOptions(o),
		WorkDir: cmp.Or(o.WorkDir, o.DataDir), Environ: ansibleSettings(),
		DialRelay: s.relays.Dial,
	})
	if err != nil {
		return err
	}
	s.snapshots = snapshots
	objects := catalog.New(catalog.Options{
		Store: s.store, Guard: guard, Snapshots: snapshots, Projects: projects, Outbox: outbox, TeamNetwork: teamNetwork,
		Secrets: credentials, Schemas: api.ManifestSchemas,
	})
	syncer := gitsync.Syncer{Store: s.store, Catalog: objects, Logger: o.Logger}
	runs := run.New(run.Options{Store: s.store, Guard: guard, Snapshots: snapshots, Outbox: outbox})
	chats := chat.New(chat.Options{
		Store: s.store, Runs: runs, Launches: s.launches, Deny: o.WebhookDeny, Allow: o.WebhookAllow,
		Rights: rights, PublicURL: o.PublicURL, Logger: o.Logger,
	})
	hooks := &hook.Service{Runs: runs, Projects: syncer, Launches: s.launches, Logger: o.Logger}
	triggers := &trigger.Service{Store: s.store, Chats: chats, Hooks: hooks}
	scheduler := schedule.Scheduler{Store: s.store, Logger: o.Logger, Failures: schedule.NewFailures(metrics), Sources: []schedule.Source{
		schedule.Launches(s.store, runs), schedule.DriftChecks(s.store, runs), schedule.Refreshes(s.store, snapshots),
	}}
	planner := preview.Planner{Store: s.store, Snapshots: snapshots, Logger: o.Logger}
	s.workers, err = worker.Start(ctx, worker.Config{
		DB: s.store, Engine: s.engine, Workers: o.Workers, Prepare: snapshots.Prepare, Access: snapshots.Access,
		Recheck: planner.Recheck, Retention: o.Retention, KeepJobFiles: o.KeepJobFiles,
		Logger: o.Logger, Metrics: metrics, Tracer: tracer,
	})
	if err != nil {
		return err
	}
	grids := grid.NewKeeper(s.store, o.Logger)
	s.api, err = api.New(api.Options{
		Store: s.store, Tokens: identity.NewTokens(s.store, rights, o.AdminToken), Guard: guard, Catalog: objects, Runs: runs,
		Grids: grids, People: identity.NewPeople(s.store, guard), Sessions: sessions, SignIn: signIn,
		Relays: s.relays, Hosts: hosts.Service{Store: s.store, Guard: guard, Snapshots: snapshots},
		Workers: s.workers, Triggers: triggers, Modules: executor.Modules(),
		Memory: budget, Metrics: metrics, Tracer: tracer, Logger: o.Logger, PublicURL: o.PublicURL, RateLimit: o.RateLimit,
	})
	if err != nil {
		return err
	}
	ctx, s.stopBackground = context.WithCancel(context.WithoutCancel(ctx))
	s.background.Go(func() { outbox.Run(ctx) })
	s.background.Go(func() { s.store.KeepAuditFor(ctx, o.AuditRetention) })
	s.background.Go(func() { snapshots.SweepSandboxes(ctx) })
	s.background.Go(func() { chats.Run(ctx) })
	s.background.Go(func() { scheduler.Run(ctx) })
	s.background.Go(func() { syncer.Run(ctx) })
	s.background.Go(func() { planner.Run(ctx) })
	s.background.Go(func() { grids.Run(ctx) })
	s.background.Go(func() { workflow.Driver{Store: s.store, Runs: runs, Logger: o.Logger}.Run(ctx) })
	return nil
}

func (s *Service) sandboxOptions(o Options) snapshot.SandboxOptions {
	// Abs fails only for a relative path with no working folder, in which the store would not have opened.
	data, _ := filepath.Abs(o.DataDir)
	return snapshot.SandboxOptions{
		Readable: o.SandboxPaths, Hidden: []string{data}, Allow: o.WebhookAllow, Deny: o.WebhookDeny,
		AnsibleFolders: s.engine.AnsibleFolders,
	}
}

func ansibleSettings() []string {
	return slices.DeleteFunc(os.Environ(), func(setting string) bool { return !strings.HasPrefix(setting, "ANSIBLE_") })
}

func (s *Service) ServeHTTP(w http.ResponseWriter, r *http.Request) { s.api.ServeHTTP(w, r) }

// Drain starts no more steps, lets those in flight and the launches from chats and hooks finish until ctx ends,
// and then ends all streams and waits.
// Jobs go on running on their hosts, and the next start resumes every run. Requests are still answered.
func (s *Service) Drain(ctx context.Context) (err error) {
	if s.api != nil {
		s.api.Unready()
		defer s.api.Release()
	}
	if s.workers != nil {
		err = s.workers.Stop(ctx)
	}
	s.launches.Stop(ctx)
	if s.stopBackground != nil {
		s.stopBackground()
		s.background.Wait()
	}
	return err
}

// Close closes the connections to hosts and the store. Without a Drain before it, steps in flight are cut off.
func (s *Service) Close() error {
	now, cancel := context.WithCancel(context.Background())
	cancel()
	err := s.Drain(now)
	if s.snapshots != nil {
		s.snapshots.Close()
	}
	err = errors.Join(err, s.engine.Close())
	// The engine may need its relays to the last, to clean up on hosts.
	if s.relays != nil {
		s.relays.Close()
	}
	return errors.Join(err, s.store.Close())
}
