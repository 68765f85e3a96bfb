package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/playhook/playhook/db"
	"github.com/playhook/playhook/service"
)

const (
	adminTokenVariable = "PLAYHOOK_ADMIN_TOKEN"
	defaultDataDir     = "playhook-data"
)

// storeFlags say where the store is.
type storeFlags struct {
	Data     string `env:"PLAYHOOK_DATA" default:"${data}" placeholder:"DIR" help:"The folder of the store, its sealing key and the admin token (default: ${default})."`
	Database string `env:"PLAYHOOK_DATABASE" placeholder:"postgres://…" help:"A PostgreSQL store that several nodes share, in place of SQLite."`
}

// options reads the sealing key, which has no flag because any user can see a process's arguments.
func (f storeFlags) options() (options db.Options, err error) {
	options = db.Options{Dir: f.Data, URL: f.Database}
	if key := os.Getenv("PLAYHOOK_SECRET_KEY"); key != "" {
		if options.Key, err = db.ParseKey(key); err != nil {
			return options, fmt.Errorf("PLAYHOOK_SECRET_KEY: %w", err)
		}
	}
	return options, nil
}

type serveCmd struct {
	Listen    string `env:"PLAYHOOK_LISTEN" default:"127.0.0.1:8080" placeholder:"ADDRESS" help:"The address to serve on (default: ${default})."`
	PublicURL string `env:"PLAYHOOK_PUBLIC_URL" placeholder:"URL" help:"Where people reach the service, for links (default: the address served on)."`
	TLSCert   string `env:"PLAYHOOK_TLS_CERT" placeholder:"FILE" and:"tls" help:"Serve HTTPS with this PEM certificate chain. A renewed one is picked up."`
	TLSKey    string `env:"PLAYHOOK_TLS_KEY" placeholder:"FILE" and:"tls" help:"The certificate's private key."`
	storeFlags
	signInFlags

	Workers        int            `env:"PLAYHOOK_WORKERS" default:"32" help:"Runs at work at once."`
	MaxQueued      int            `env:"PLAYHOOK_MAX_QUEUED" default:"10000" help:"Runs that may wait to start; more get a 429. 0 is no bound."`
	RateLimit      float64        `env:"PLAYHOOK_RATE_LIMIT" default:"1000" help:"Requests a second for each token; more get a 429. 0 is no bound."`
	Retention      time.Duration  `env:"PLAYHOOK_RETENTION" default:"2160h" help:"How long a settled run is kept. 0 keeps all."`
	KeepJobFiles   time.Duration  `env:"PLAYHOOK_KEEP_JOB_FILES" default:"24h" help:"How long a detached job's files stay on its host."`
	AuditRetention time.Duration  `env:"PLAYHOOK_AUDIT_RETENTION" default:"0" help:"How long an entry of the audit log is kept. 0 keeps all."`
	Grace          time.Duration  `env:"PLAYHOOK_GRACE" default:"25s" help:"How long steps in flight may go on after SIGTERM."`
	WebhookDeny    []netip.Prefix `env:"PLAYHOOK_WEBHOOK_DENY" placeholder:"CIDR" help:"Addresses that no delivery and no sandboxed program may reach, besides link-local, unspecified and multicast ones."`
	WebhookAllow   []netip.Prefix `env:"PLAYHOOK_WEBHOOK_ALLOW" placeholder:"CIDR" help:"Loopback and private addresses that a webhook may reach even if no admin gave it, as may a team's projects and triggers, and sandboxed programs."`
	MaxMemory      int64          `env:"PLAYHOOK_MAX_MEMORY" default:"2048" placeholder:"MIB" help:"The MiB that all large requests and all runs' files and values may take together (default: ${default})."`
	Ansible        string         `env:"PLAYHOOK_ANSIBLE" placeholder:"DIR" help:"The bin folder of the Ansible that serves modules that are not native (default: the one on PATH)."`
	SandboxPaths   []string       `env:"PLAYHOOK_SANDBOX_PATHS" placeholder:"PATH" help:"More files and folders that sandboxed programs may read, such as /opt/tools."`
	WorkDir        string         `env:"PLAYHOOK_WORK_DIR" placeholder:"DIR" help:"Where runs' files lie unsealed while they run (default: the data folder)."`
	LogFormat      string         `env:"PLAYHOOK_LOG_FORMAT" default:"text" enum:"text,json" help:"text or json."`
	LogLevel       slog.Level     `env:"PLAYHOOK_LOG_LEVEL" default:"info" help:"debug, info, warn or error. Successful reads are logged at debug."`
}

func (serveCmd) Help() string {
	return "The admin token is $" + adminTokenVariable + ", else made once and kept in DIR/" + service.AdminTokenFile +
		". The sealing key is $PLAYHOOK_SECRET_KEY (32 bytes in base64), else made once and kept in DIR/secret.key."
}

func (c *serveCmd) Validate() error {
	if c.Workers < 1 {
		return errors.New("--workers must be at least 1")
	}
	if c.MaxMemory < 64 || c.MaxMemory > 1<<30 {
		return errors.New("--max-memory is in MiB, and must be at least 64")
	}
	if c.MaxQueued < 0 || c.RateLimit < 0 || c.Retention < 0 || c.AuditRetention < 0 || c.Grace < 0 {
		return errors.New("--max-queued, --rate-limit, --retention, --audit-retention and --grace cannot be negative")
	}
	if c.KeepJobFiles < time.Second {
		return errors.New("--keep-job-files must be at least 1s")
	}
	if u, err := url.Parse(c.PublicURL); c.PublicURL != "" &&
		(err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" || u.User != nil || strings.ContainsAny(c.PublicURL, "?#")) {
		return errors.New("--public-url must be an address such as https://playhook.example.com")
	}
	for _, path := range c.SandboxPaths {
		if _, err := os.Stat(path); err != nil || !filepath.IsAbs(path) || filepath.Clean(path) == "/" {
			return fmt.Errorf("--sandbox-paths: %s is not the absolute path of a file or a folder below /", path)
		}
	}
	if info, err := os.Stat(c.Ansible); c.Ansible != "" && (err != nil || !info.IsDir()) {
		return fmt.Errorf("--ansible: %s is not a folder", c.Ansible)
	}
	return nil
}

func (c *serveCmd) Run(ctx context.Context, std streams) error {
	options, err := c.serviceOptions(std)
	if err != nil {
		return err
	}
	flushSpans, err := startTracing(ctx, &options)
	if err != nil {
		return err
	}
	defer flushSpans()
	server, err := newHTTPServer(c.TLSCert, c.TLSKey, options.Logger)
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", c.Listen)
	if err != nil {
		return fmt.Errorf("%w (choose another address with --listen)", err)
	}
	defer listener.Close()
	options.PublicURL = strings.TrimSuffix(cmp.Or(c.PublicURL, localURL(listener, server.TLSConfig != nil)), "/")
	forgetSettings()
	running, err := service.Start(ctx, options)
	if err != nil {
		if ctx.Err() != nil {
			return nil
		}
		return err
	}
	server.Handler = running
	defer announceURL(options.DataDir, options.PublicURL)()
	options.Logger.Info("serving", "address", listener.Addr().String(), "url", options.PublicURL, "data", options.DataDir, "version", buildVersion())
	fmt.Fprint(std.out, welcome(options))

	err = serveUntilDone(ctx, server, listener)
	options.Logger.Info("stopping", "grace", c.Grace)
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), c.Grace)
	defer cancel()
	err = errors.Join(err, running.Drain(grace))
	shutDown(server)
	return errors.Join(err, running.Close())
}

func (c *serveCmd) serviceOptions(std streams) (service.Options, error) {
	store, err := c.options()
	if err != nil {
		return service.Options{}, err
	}
	var logs slog.Handler = slog.NewTextHandler(std.err, &slog.HandlerOptions{Level: c.LogLevel})
	if c.LogFormat == "json" {
		logs = slog.NewJSONHandler(std.err, &slog.HandlerOptions{Level: c.LogLevel})
	}
	data, err := filepath.Abs(c.Data)
	options := service.Options{
		DataDir: data, DatabaseURL: store.URL, SecretKey: store.Key, AdminToken: strings.TrimSpace(os.Getenv(adminTokenVariable)),
		WorkDir: c.WorkDir, AnsibleDir: c.Ansible, SandboxPaths: c.SandboxPaths,
		Workers: c.Workers, MaxQueued: c.MaxQueued, RateLimit: c.RateLimit,
		Retention: c.Retention, WebhookDeny: c.WebhookDeny, WebhookAllow: c.WebhookAllow, MaxMemory: c.MaxMemory << 20,
		AuditRetention: c.AuditRetention, KeepJobFiles: c.KeepJobFiles, Logger: slog.New(logs),
	}
	err = cmp.Or(err, c.apply(&options))
	return options, err
}

// forgetSettings keeps the admin token, the sealing key and the database's password from local commands and lookup('env').
func forgetSettings() {
	for _, setting := range os.Environ() {
		if name, _, _ := strings.Cut(setting, "="); strings.HasPrefix(name, "PLAYHOOK_") {
			_ = os.Unsetenv(name) // the name is valid, since it is set
		}
	}
}

// welcome says where the token is and not what it is, because output ends up in logs.
func welcome(options service.Options) string {
	token := "$" + adminTokenVariable
	if options.AdminToken == "" {
		token = "$(cat " + shellQuote(filepath.Join(options.DataDir, service.AdminTokenFile)) + ")"
	}
	const request = `{"playbook": "[{hosts: localhost, connection: local, gather_facts: no, tasks: [{command: uname -a, async: 30, poll: 1}]}]"}`
	return fmt.Sprintf("\nplayhook is at %s, and its API is described at %[1]s/docs. Run a playbook on this machine:\n\n"+
		"  curl %s -H \"Authorization: Bearer %s\" -d '%s'\n\n",
		options.PublicURL, shellQuote(options.PublicURL+"/v1/runs?wait=30"), token, request)
}

func shellQuote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }
