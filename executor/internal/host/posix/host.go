// Package posix is the host.Host of machines that have a POSIX sh.
//
// It keeps one shell open and sends it each command as text. A command costs one round trip and one fork.
// The other half of the protocol is in scripts/shell.sh, and scripts/record.sh makes a command outlive its connection.
package posix

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/playhook/playhook/executor/internal/host"
	"github.com/playhook/playhook/executor/internal/host/keeper"
	"github.com/playhook/playhook/executor/internal/host/script"
	"github.com/playhook/playhook/executor/internal/host/transport"
	"github.com/playhook/playhook/executor/internal/trace"
)

const (
	// maxStartTime is how long a login's scripts and a change of user may take.
	maxStartTime = time.Minute
	// maxKillTime bounds the wait for a canceled command's death, on a host that may not answer.
	maxKillTime = 8 * time.Second
	// maxShellTries bounds the shells that a request gets while the settings of logins keep changing.
	maxShellTries = 10
	// maxStarts bounds the tries at a shell that ends before it has greeted.
	maxStarts = 3
)

// Config says how to get a shell.
type Config struct {
	Transport transport.Transport
	// Shell is the path of a POSIX shell; empty means /bin/sh.
	Shell string
	// Become, unless nil, changes the user.
	Become *Become
	// SettingsDir is the folder of the system's settings, which tests replace; empty means /etc.
	SettingsDir string
}

// Host implements host.Host and host.Jobs.
type Host struct {
	config Config
	keeper *keeper.Keeper[*shell]
	// wantsRecord and wantsFreshLogin are requests to the start of the next kept shell.
	wantsRecord, wantsFreshLogin atomic.Bool
	// needsDialogue means that sudo did not simply start a shell.
	needsDialogue atomic.Bool
}

// New makes a Host, and does not connect yet.
func New(config Config) *Host {
	config.Shell = cmp.Or(config.Shell, "/bin/sh")
	h := &Host{config: config}
	h.keeper = keeper.New(func(ctx context.Context) (*shell, error) { return h.startKeptShell(ctx, nil) }, eraseRecords)
	return h
}

// Dialect implements host.Runner.
func (h *Host) Dialect() host.Dialect { return host.POSIX }

// Connect implements host.Host.
func (h *Host) Connect(ctx context.Context) error {
	return h.keeper.Use(ctx, func(*shell) error { return nil })
}

// RequireFreshLogin implements host.Host.
func (h *Host) RequireFreshLogin() { h.wantsFreshLogin.Store(true) }

// Reset implements host.Host.
func (h *Host) Reset() {
	h.keeper.Drop()
	h.config.Transport.Retire()
}

// Close implements host.Host.
func (h *Host) Close() error {
	h.keeper.Close()
	return nil
}

// startKeptShell sends first, unless it is nil, with the greeting.
func (h *Host) startKeptShell(ctx context.Context, first *request) (*shell, error) {
	etc, describe := cmp.Or(h.config.SettingsDir, "/etc"), "ph_describe_files $ph_login_files"
	if h.config.Become != nil {
		describe = "ph_note_settings"
	}
	setup := "ph_etc=" + host.Quote(etc) + "\n" + settingsScript + describe + "\n" +
		`printf '\000settings\000%s' "$ph_description"` + "\n"
	withRecord, mustBeFresh := first == nil && h.wantsRecord.Swap(false), h.wantsFreshLogin.Load()
	if withRecord {
		setup += openRecordScript
	}
	s, report, err := h.startShell(ctx, setup, func(s *shell) string {
		if first == nil {
			return ""
		}
		guarded := *first
		if known := strings.TrimSuffix(s.login.Settings(), "\n"); mustBeFresh && known != "" {
			guarded.text = "case $ph_description in " + host.Quote(known) + "*) ;; *) ph_refuse ;; esac\n" + first.text
		}
		return guarded.compound()
	})
	if err != nil {
		return nil, err
	}
	if withRecord {
		s.noteRecord(report)
	}
	h.wantsFreshLogin.CompareAndSwap(mustBeFresh, false)
	if s.login.Predates(loginSettings(report, etc)) && mustBeFresh {
		trace.Note(ctx, trace.Session, 0, "logging in afresh, since the settings of logins have changed")
		s.discard(ctx)
		h.config.Transport.Retire()
		h.wantsRecord.CompareAndSwap(false, withRecord)
		return h.startKeptShell(ctx, first)
	}
	return s, nil
}

// loginSettings leaves out the files that only a change of user reads, so that every account gives the same.
func loginSettings(report script.Report, etc string) string {
	return script.Join(slices.DeleteFunc(report.Lines("settings"), func(line string) bool {
		return strings.Contains(line, " "+etc+"/sudoers") || strings.HasSuffix(line, " "+etc+"/doas.conf")
	}))
}

// startShell starts a shell as the wanted user, and returns what setup reports there.
// Next, unless nil, gives the text of a request that goes with the greeting.
func (h *Host) startShell(ctx context.Context, setup string, next func(*shell) string) (*shell, script.Report, error) {
	for try := 1; ; try++ {
		// Nothing has been changed yet, so a connection that is cut now need not fail the task.
		if s, report, err := h.startShellOnce(ctx, setup, next); !errors.Is(err, errShellEnded) || try == maxStarts {
			return s, report, err
		}
	}
}

func (h *Host) startShellOnce(
	ctx context.Context, setup string, next func(*shell) string,
) (*shell, script.Report, error) {
	if argv := h.config.Become.directArgv(h.config.Shell); argv != nil && !h.needsDialogue.Load() {
		s, err := openShell(ctx, h.config.Transport, transport.Request{Argv: argv})
		if err != nil {
			return nil, nil, cmp.Or(context.Cause(ctx), err)
		}
		if s, report, err := prepareShell(ctx, s, setup, next); !errors.Is(err, errShellEnded) {
			return s, report, err
		}
		// The long way finds out what sudo wants.
		h.needsDialogue.Store(true)
	}
	s, err := h.enter(ctx)
	if err != nil {
		return nil, nil, cmp.Or(context.Cause(ctx), err)
	}
	return prepareShell(ctx, s, setup, next)
}

// prepareShell greets a new shell, and closes it if that fails.
func prepareShell(ctx context.Context, s *shell, setup string, next func(*shell) string) (*shell, script.Report, error) {
	starting, cancel := startContext(ctx)
	defer cancel()
	var request string
	if next != nil {
		request = next(s)
	}
	// A cancel needs the answer, to remove the folder or to kill the command.
	if request != "" || strings.HasSuffix(setup, openRecordScript) {
		starting, cancel = keeper.Lingering(starting)
		defer cancel()
	}
	report, err := s.greet(starting, setup, request)
	if err != nil {
		s.Close()
		return nil, nil, cmp.Or(context.Cause(ctx), err)
	}
	return s, report, nil
}

func startContext(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, maxStartTime, fmt.Errorf("no answer in %s", maxStartTime))
}

func (h *Host) login(ctx context.Context, terminal bool) (*shell, error) {
	return openShell(ctx, h.config.Transport, transport.Request{Argv: []string{h.config.Shell}, Terminal: terminal})
}

// Run implements host.Runner.
func (h *Host) Run(ctx context.Context, cmd host.Command) (host.Output, error) {
	if isRecorded(cmd) {
		return h.runRecorded(ctx, cmd)
	}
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

// run runs a request that any shell of the account can take.
func (h *Host) run(ctx context.Context, req request) (out host.Output, err error) {
	if req.stream != nil {
		return h.runApart(ctx, req)
	}
	start := func(ctx context.Context) (*shell, error) {
		if req.readOnly {
			return h.startKeptShell(ctx, &req)
		}
		return h.startKeptShell(ctx, nil)
	}
	for try := 1; ; try++ {
		err = h.keeper.UseStarting(ctx, start, func(s *shell) (err error) {
			switch {
			case s.early != nil:
				out, err = h.runIn(ctx, s, req)
			case req.opensRecord && s.record == nil:
				out, err = h.runAndOpenRecord(ctx, s, req)
			default:
				out, err = h.runInKept(ctx, s, h.checkSettings(""), req)
			}
			return err
		})
		if !errors.Is(err, errRefused) || try == maxShellTries {
			return out, err
		}
	}
}

// runApart runs a request in a shell of its own, for one that uses up its shell or may keep it for hours.
func (h *Host) runApart(ctx context.Context, req request) (host.Output, error) {
	s, _, err := h.startShell(ctx, "", nil)
	if err != nil {
		return host.Output{}, err
	}
	defer s.Close()
	return h.runIn(ctx, s, req)
}

// checkSettings is the text that makes a shell of another user refuse a request if becoming that user would now give
// other limits, groups or variables. Ansible changes the user anew for each task.
func (h *Host) checkSettings(serial string) string {
	if h.config.Become == nil {
		return ""
	}
	return "ph_has_current_settings || ph_refuse " + serial + "\n"
}

// runInKept sends the erasures that are due and the check ahead of the request.
func (h *Host) runInKept(ctx context.Context, s *shell, check string, req request) (out host.Output, err error) {
	err = h.keeper.Carry(s, func(due []keeper.Erasure) (err error) {
		req.text = erasureScript(due) + check + req.text
		out, err = h.runIn(ctx, s, req)
		return err
	})
	return out, err
}

func (h *Host) runIn(ctx context.Context, s *shell, req request) (host.Output, error) {
	var stdout, stderr transport.Capture
	start := time.Now()
	ended, err := s.run(ctx, req, cmp.Or[io.Writer](req.stdout, &stdout), cmp.Or[io.Writer](req.stderr, &stderr))
	if err == nil {
		out := ended.output(&stdout, &stderr)
		out.Start, out.End = start, time.Now()
		return out, nil
	}
	defer s.Close()
	if errors.Is(err, errShellEnded) {
		return host.Output{}, &host.UnreachableError{Err: err, MayHaveRun: true}
	}
	if req.killable && !errors.Is(err, errRefused) {
		h.kill(ctx, s, req.tmp)
	}
	return host.Output{}, err
}

// kill ends a busy shell and its command, from a second shell of the same user.
func (h *Host) kill(ctx context.Context, busy *shell, tmp *tmpFolder) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), maxKillTime)
	defer cancel()
	text := killScript + "ph_kill_shell " + fmt.Sprint(busy.pid) + " 2>/dev/null\n"
	if tmp != nil && !tmp.keep {
		text += tmpScript + "ph_remove_tmp " + tmp.name
	}
	req, err := newRequest(host.Command{Script: text, Probe: true}, nil)
	if err == nil {
		_, err = h.runApart(ctx, req)
	}
	if err != nil {
		// The caller is told of the cancel either way, and nothing else is left to try.
		trace.Log(ctx, slog.LevelWarn, "a canceled command could not be killed", "error", err)
	}
}
