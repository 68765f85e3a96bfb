// Package posix is the host.Host of machines that have a POSIX sh.
//
// It keeps one shell open and sends it each command as text. A command costs one round trip and one fork.
// The other half of the protocol is in scripts/shell.sh.
package posix

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/playhook/playhook/executor/internal/host"
	"github.com/playhook/playhook/executor/internal/host/transport"
)

const (
	// startTime is how long a login's scripts and a change of user may take.
	startTime = time.Minute
	// killTime bounds the wait for a canceled command's death, on a host that may not answer.
	killTime = 8 * time.Second
)

var errClosed = errors.New("the host is closed")

// Config says how to get a shell.
type Config struct {
	Transport transport.Transport
	// Shell is the path of a POSIX shell; empty means /bin/sh.
	Shell string
	// Become, unless nil, changes the user.
	Become *Become
}

// Host implements host.Host.
type Host struct {
	config Config
	// turn is held by the one call that uses the kept shell.
	turn chan struct{}

	mu     sync.Mutex
	kept   *shell
	closed bool
}

// New makes a Host, and does not connect yet.
func New(config Config) *Host {
	config.Shell = cmp.Or(config.Shell, "/bin/sh")
	return &Host{config: config, turn: make(chan struct{}, 1)}
}

// Dialect implements host.Host.
func (h *Host) Dialect() host.Dialect { return host.POSIX }

// Reset implements host.Host.
func (h *Host) Reset() {
	h.turn <- struct{}{}
	defer func() { <-h.turn }()
	h.keep(nil)
	h.config.Transport.Retire()
}

// Close implements host.Host.
func (h *Host) Close() error {
	h.mu.Lock()
	h.closed = true
	h.mu.Unlock()
	h.keep(nil)
	return nil
}

// keep replaces the kept shell, and reports whether the host is still open.
func (h *Host) keep(s *shell) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.kept != nil {
		h.kept.close()
	}
	h.kept = s
	return !h.closed
}

func (h *Host) keptShell(ctx context.Context) (*shell, error) {
	h.mu.Lock()
	s, closed := h.kept, h.closed
	h.mu.Unlock()
	if closed {
		return nil, errClosed
	}
	if s != nil && s.usable() {
		return s, nil
	}
	h.keep(nil)
	s, err := h.startShell(ctx)
	if err == nil && !h.keep(s) {
		s.close()
		return nil, errClosed
	}
	return s, err
}

func (h *Host) startShell(ctx context.Context) (*shell, error) {
	s, err := h.enter(ctx)
	if err == nil {
		starting, cancel := startContext(ctx)
		defer cancel()
		if err = s.greet(starting); err != nil {
			s.close()
		}
	}
	if err != nil {
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	return s, nil
}

func startContext(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, startTime, fmt.Errorf("no answer in %s", startTime))
}

func (h *Host) login(ctx context.Context, terminal bool) (*shell, error) {
	return openShell(ctx, h.config.Transport, transport.Request{Argv: []string{h.config.Shell}, Terminal: terminal})
}

// Run implements host.Host.
func (h *Host) Run(ctx context.Context, cmd host.Command) (host.Output, error) {
	tmp, err := h.stage(ctx, cmd)
	if err != nil {
		return host.Output{}, err
	}
	req, err := newRequest(cmd, tmp)
	if err != nil {
		return host.Output{}, err
	}
	return h.run(ctx, req)
}

// succeed runs one of this package's own commands, for which a failure is an error.
func (h *Host) succeed(ctx context.Context, doing string, cmd host.Command) ([]byte, error) {
	out, err := h.Run(ctx, cmd)
	return checked(doing, out, err)
}

func checked(doing string, out host.Output, err error) ([]byte, error) {
	if err == nil && out.ExitCode != 0 {
		err = withWords(fmt.Errorf("%s failed with exit status %d", doing, out.ExitCode), out.Stderr)
	}
	return out.Stdout, err
}

// Connect implements host.Host.
func (h *Host) Connect(ctx context.Context) error {
	return h.withShell(ctx, func(*shell) error { return nil })
}

// withShell gives use the kept shell to itself.
func (h *Host) withShell(ctx context.Context, use func(*shell) error) error {
	select {
	case h.turn <- struct{}{}:
		defer func() { <-h.turn }()
	case <-ctx.Done():
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	s, err := h.keptShell(ctx)
	if err != nil {
		return err
	}
	return use(s)
}

func (h *Host) run(ctx context.Context, req request) (out host.Output, err error) {
	err = h.withShell(ctx, func(s *shell) (err error) {
		out, err = h.runIn(ctx, s, req)
		return err
	})
	return out, err
}

func (h *Host) runIn(ctx context.Context, s *shell, req request) (out host.Output, err error) {
	var stdout, stderr transport.Capture
	out.Start = time.Now()
	out.ExitCode, err = s.run(ctx, req, cmp.Or[io.Writer](req.stdout, &stdout), &stderr)
	out.End = time.Now()
	if err == nil {
		out.Stdout, out.Stderr, out.Truncated = stdout.Data, stderr.Data, stdout.Truncated || stderr.Truncated
		return out, nil
	}
	defer s.close()
	if errors.Is(err, errShellEnded) {
		return host.Output{}, &host.UnreachableError{Err: err, MayHaveRun: true}
	}
	if req.killable {
		h.kill(ctx, s, req.tmp)
	}
	return host.Output{}, err
}

// kill ends a busy shell and its command, from a second shell of the same user.
func (h *Host) kill(ctx context.Context, busy *shell, tmp *tmpFolder) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), killTime)
	defer cancel()
	script := killScript + "ph_kill_shell " + fmt.Sprint(busy.pid) + " 2>/dev/null\n"
	if tmp != nil && !tmp.keep {
		script += tmpScript + "ph_remove_tmp " + tmp.name
	}
	killer := New(h.config)
	defer killer.Close()
	// The caller is told of the cancel either way, and a host that cannot be reached leaves nothing else to try.
	_, _ = killer.Run(ctx, host.Command{Script: script, Probe: true})
}
