package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/playhook/playhook/executor"
	"github.com/playhook/playhook/internal/layout"
	"github.com/playhook/playhook/internal/memjournal"
)

// maxKillWait is how long Ctrl-C waits for the hosts to confirm that their jobs are killed.
const maxKillWait = 8 * time.Second

// traceVerbosity is the number of -v flags that shows the engine's trace.
const traceVerbosity = 3

// localFlags name things on this machine, which a service cannot use.
type localFlags struct {
	PrivateKey             string   `aliases:"key-file" placeholder:"FILE" help:"Log in with this key."`
	Timeout                int      `short:"T" placeholder:"SECONDS" help:"How long to try to connect."`
	SSHCommonArgs          string   `placeholder:"ARGS" help:"Options as for ssh, such as -o ProxyJump=…."`
	SSHExtraArgs           string   `placeholder:"ARGS" help:"More of them."`
	AskPass                bool     `short:"k" xor:"login" help:"Ask for the SSH password."`
	ConnectionPasswordFile string   `aliases:"conn-pass-file" xor:"login" placeholder:"FILE" help:"Read it from a file."`
	AskBecomePass          bool     `short:"K" xor:"become" help:"Ask for the become password."`
	BecomePasswordFile     string   `aliases:"become-pass-file" xor:"become" placeholder:"FILE" help:"Read it from a file."`
	AskVaultPassword       bool     `short:"J" aliases:"ask-vault-pass" help:"Ask for the Vault password."`
	VaultPasswordFile      []string `aliases:"vault-pass-file" sep:"none" placeholder:"FILE" help:"Read one from a file, or from a script's output."`
	VaultID                []string `sep:"none" placeholder:"ID@SOURCE" help:"A Vault identity. SOURCE is a file, a script or the word prompt."`
	ModulePath             []string `short:"M" sep:":" placeholder:"DIR" help:"More folders like library/."`
	Ansible                string   `placeholder:"DIR" help:"The bin folder of the Ansible that serves modules that are not native (default: $PLAYHOOK_ANSIBLE, else the one on PATH)."`
}

// embedded runs the engine in this process.
type embedded struct {
	engine *executor.Engine
	spec   executor.Spec
	settle bool
	// survey has a validation read the whole repository.
	survey bool
	// resumable is unset for a check or an ad-hoc command, whose results must be fresh.
	resumable bool
	crashed   resumeFlags
	logger    *slog.Logger
}

func (c *runCmd) openEmbedded(ctx context.Context, std streams) (backend, error) {
	dir, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	spec := executor.Spec{
		RunID: "cli", Dir: dir, Playbooks: sources(c.Playbooks), AdHoc: c.adHoc,
		Inventories: sources(c.Inventory), ExtraVars: c.ExtraVars,
		Limit: orZero(c.Limit), Tags: c.Tags, SkipTags: c.SkipTags, StartAtTask: c.StartAtTask,
		Check: c.Check, Diff: c.Diff, ForceHandlers: c.ForceHandlers, KeepRemoteFiles: c.KeepRemoteFiles,
		Forks: orZero(c.Forks), Verbosity: c.Verbose, ModulePaths: c.Local.ModulePath, Environ: os.Environ(),
		Access: executor.Access{Controller: true, UserSSHConfig: true},
		Connection: executor.Connection{
			Type: c.Connection, User: c.User, Become: c.Become, BecomeUser: c.BecomeUser, BecomeMethod: c.BecomeMethod,
			PrivateKeyFile: expandHome(c.Local.PrivateKey), TimeoutSeconds: c.Local.Timeout,
			SSHCommonArgs: c.Local.SSHCommonArgs, SSHExtraArgs: c.Local.SSHExtraArgs,
		},
	}
	enterRepository(&spec)
	person := newPrompter(std)
	if person.atTerminal() {
		spec.Prompt = person.ask
	} else if c.SyntaxCheck {
		// The run that is being checked may well have a terminal, so its vars_prompt is no fault.
		spec.Prompt = func(context.Context, executor.Question) (string, error) {
			return "", errors.New("there is no terminal to ask in")
		}
	}
	if err := c.Local.readPasswords(ctx, person, &spec); err != nil {
		return nil, err
	}
	options := executor.Options{
		AnsibleDir: cmp.Or(c.Local.Ansible, os.Getenv("PLAYHOOK_ANSIBLE")),
		Logger:     slog.New(slog.NewTextHandler(std.err, &slog.HandlerOptions{Level: slog.LevelWarn})),
	}
	if c.Verbose >= traceVerbosity {
		options.Logger = slog.New(slog.NewTextHandler(std.err, &slog.HandlerOptions{Level: slog.LevelDebug}))
		options.Trace = func(event executor.TraceEvent) { fmt.Fprintln(std.err, traceText(event)) }
	}
	return &embedded{
		engine: executor.New(options), spec: spec, settle: c.Settle, survey: c.SyntaxCheck,
		resumable: c.adHoc == nil && !c.Check, crashed: c.Crashed, logger: options.Logger,
	}, nil
}

// traceText starts with the host in angle brackets, as ansible-playbook's lines at -vvv do.
func traceText(event executor.TraceEvent) string {
	head := string(event.Kind)
	if event.Host != "" {
		head = "<" + event.Host + "> " + head
	}
	if event.Elapsed > 0 {
		head += " (" + event.Elapsed.Round(100*time.Microsecond).String() + ")"
	}
	lines := strings.Split(head+": "+strings.TrimSpace(event.Text), "\n")
	for i, line := range lines {
		lines[i] = layout.Harmless(line)
	}
	return strings.Join(lines, "\n    ")
}

func sources(paths []string) (list []executor.Source) {
	for _, path := range paths {
		list = append(list, executor.Source{Path: expandHome(path)})
	}
	return list
}

// expandHome is for --flag=~/file, where a shell leaves the tilde alone.
func expandHome(path string) string {
	if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(path, "~/") {
		return filepath.Join(home, path[2:])
	}
	return path
}

func (e *embedded) validate(ctx context.Context) (executor.Report, error) {
	if e.survey {
		return e.engine.Survey(ctx, e.spec), ctx.Err()
	}
	return e.engine.Validate(ctx, e.spec), ctx.Err()
}

func (e *embedded) run(ctx context.Context, printer *layout.Printer) (ending, error) {
	// The watchers of a resumed run's jobs print too, and must wait for the report.
	var printing sync.Mutex
	journal := memjournal.New(e.engine, e.spec.Access, func(event executor.Event) {
		printing.Lock()
		defer printing.Unlock()
		printer.Event(event.Type, event.Data)
	})
	var underWay atomic.Bool
	onReport := func(report executor.Report) error {
		printing.Lock()
		defer printing.Unlock()
		underWay.Store(true)
		return printReport(printer, report)
	}
	if !e.resumable {
		return e.play(ctx, printer, journal, onReport)
	}
	state, err := e.openState(ctx, printer)
	if err != nil {
		return ending{}, err
	}
	e.spec.OnFileRead, e.spec.OnEnvRead = noteFiles(state, underWay.Load), state.NoteVariables
	journal.SaveTo(state)
	end, err := e.play(ctx, printer, journal, onReport)
	// A resumed run that could not start keeps its state, for when the cause is mended.
	if _, refused := errors.AsType[exitCode](err); err != nil && (len(state.Past()) > 0 || !refused && ctx.Err() == nil) {
		return end, errors.Join(err, state.Close())
	}
	return end, cmp.Or(state.Remove(), err)
}

// play returns an error only if the run has not ended.
func (e *embedded) play(
	ctx context.Context, printer *layout.Printer, journal *memjournal.Journal, onReport func(executor.Report) error,
) (ending, error) {
	var refused error
	outcome, err := e.engine.ValidateAndRun(ctx, e.spec, journal, func(report executor.Report) {
		if refused = ctx.Err(); refused == nil {
			refused = onReport(report)
		}
	})
	if refused != nil {
		journal.Close()
		return ending{}, refused
	}
	end := ending{succeeded: outcome.Succeeded, canceled: outcome.Canceled, stats: outcome.Stats}
	if e.settle && !end.canceled && err == nil {
		ok, interruption := journal.Settle(ctx)
		end.succeeded, end.canceled = end.succeeded && ok, interruption != nil
	}
	if end.canceled {
		killing, cancel := context.WithTimeout(context.WithoutCancel(ctx), maxKillWait)
		defer cancel()
		journal.CancelJobs(killing)
		_, err = journal.Settle(killing)
	}
	// Once the journal is closed, nothing else prints.
	journal.Close()
	switch {
	case end.canceled && err != nil:
		printer.Error(interrupted + ", and some jobs may still be running")
	case end.canceled:
		printer.Error(interrupted)
	case err != nil:
		return end, fmt.Errorf("the run has stopped, and the same command resumes it: %w", err)
	case outcome.Reason != "":
		printer.Error(outcome.Reason)
	}
	printer.Recap(outcome.Stats)
	return end, nil
}

func (e *embedded) close() { _ = e.engine.Close() }
