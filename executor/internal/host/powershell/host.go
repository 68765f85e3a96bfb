// Package powershell is the host.Host of Windows machines, for Windows PowerShell 5.1 and PowerShell 7.
//
// It keeps one PowerShell open, which runs each command in a fresh runspace. A script that starts programs or could
// leave something behind in the process gets a PowerShell of its own; scripts/plain.ps1 tells which.
package powershell

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/playhook/playhook/executor/internal/host"
	"github.com/playhook/playhook/executor/internal/host/transport"
)

var (
	errClosed  = errors.New("the host is closed")
	errGarbled = errors.New("the answer of PowerShell on the host cannot be read")
)

// Config says how to get a PowerShell.
type Config struct {
	Transport transport.Transport
	// Program is the PowerShell to keep; empty means powershell, or pwsh where that does not start.
	Program string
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
func New(config Config) *Host { return &Host{config: config, turn: make(chan struct{}, 1)} }

// Dialect implements host.Host.
func (h *Host) Dialect() host.Dialect { return host.PowerShell }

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
	s, err := startShell(ctx, h.config.Transport, cmp.Or(h.config.Program, "powershell"))
	if h.config.Program == "" && errors.Is(err, errShellEnded) {
		if other, otherErr := startShell(ctx, h.config.Transport, "pwsh"); otherErr == nil {
			s, err = other, nil
		}
	}
	if err != nil {
		return nil, cmp.Or[error](context.Cause(ctx), &host.UnreachableError{Err: err})
	}
	if !h.keep(s) {
		s.close()
		return nil, errClosed
	}
	return s, nil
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

// answer has the fields of every verb's answer.
type answer struct {
	Code        int           `json:"code"`
	ResultsFile string        `json:"results_file"`
	State       host.JobState `json:"state"`
	// Info and End are the lines that scripts/record.ps1 describes.
	Info string `json:"info"`
	End  string `json:"end"`
	Memo []byte `json:"memo"`

	sent time.Time
}

func (h *Host) ask(ctx context.Context, req request) (a answer, err error) {
	err = h.withShell(ctx, func(s *shell) error {
		a.sent = time.Now()
		data, err := s.call(ctx, req)
		if err == nil && json.Unmarshal(data, &a) != nil {
			s.close()
			return fmt.Errorf("%w: %.200q", errGarbled, data)
		}
		return err
	})
	return a, err
}

// askForOutput is ask for a request that prints. Output goes to stdout, or if that is nil is kept.
func (h *Host) askForOutput(ctx context.Context, req request, stdout io.Writer) (answer, host.Output, error) {
	var kept, stderr transport.Capture
	req.stdout, req.stderr = cmp.Or[io.Writer](stdout, &kept), &stderr
	a, err := h.ask(ctx, req)
	if err != nil {
		return a, host.Output{}, err
	}
	return a, host.Output{Stdout: kept.Data, Stderr: stderr.Data, Truncated: kept.Truncated || stderr.Truncated}, nil
}

// Run implements host.Host.
func (h *Host) Run(ctx context.Context, cmd host.Command) (host.Output, error) {
	work, err := h.stage(ctx, cmd)
	if err != nil {
		return host.Output{}, err
	}
	a, out, err := h.askForOutput(ctx, newRequest("run", "Work", work), cmd.Stdout)
	out.ExitCode, out.Start, out.End = a.Code, a.sent, time.Now()
	return out, err
}
