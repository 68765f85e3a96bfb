package lookup

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"unicode"

	"github.com/playhook/playhook/executor/internal/process"
	"github.com/playhook/playhook/executor/internal/rights"
	"github.com/playhook/playhook/internal/lang/value"
)

const maxStderr = 4 << 10

func environment(_ context.Context, c *call, term string) ([]value.Value, error) {
	name, _, _ := strings.Cut(strings.TrimSpace(term), " ")
	for _, setting := range slices.Backward(c.Loader.Gate.Env) {
		if text, isGiven := strings.CutPrefix(setting, name+"="); isGiven {
			return one(text), nil
		}
	}
	if err := c.Loader.Gate.Require(rights.Environment, "reading the service's environment"); err != nil {
		return nil, err
	}
	if text, found := c.Loader.Gate.LookupEnv(name); found {
		return one(text), nil
	}
	if otherwise, given := c.options.Get("default"); given {
		return one(otherwise), nil
	}
	return one(""), nil
}

func pipe(ctx context.Context, c *call, command string) ([]value.Value, error) {
	output, err := c.shell(ctx, command)
	return one(strings.TrimRightFunc(output, unicode.IsSpace)), err
}

func lines(ctx context.Context, c *call, command string) ([]value.Value, error) {
	output, err := c.shell(ctx, command)
	if err != nil {
		return nil, err
	}
	return splitLines(output)
}

func splitLines(text string) (lines []value.Value, err error) {
	for line := range strings.Lines(text) {
		if lines = append(lines, strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r")); len(lines) > maxItems {
			return nil, errTooManyItems
		}
	}
	return lines, nil
}

// capped keeps the first bytes written to it, and calls overflow, if set, for the rest.
type capped struct {
	data     []byte
	limit    int
	overflow func()
}

func (w *capped) Write(p []byte) (int, error) {
	room := w.limit - len(w.data)
	if len(p) > room && w.overflow != nil {
		w.overflow()
	}
	w.data = append(w.data, p[:min(len(p), room)]...)
	return len(p), nil
}

func (c *call) shell(ctx context.Context, command string) (string, error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	stdout, stderr := &capped{limit: maxTextSize, overflow: func() { stop(errTooMuchText) }}, &capped{limit: maxStderr}
	cmd, err := c.Loader.Gate.Launcher().Command(ctx, process.Program{
		Purpose: "running a command on the service's machine", Argv: process.Shell(command), Dir: c.playbookDir(),
	})
	if err != nil {
		return "", err
	}
	cmd.Stdout, cmd.Stderr = stdout, stderr
	err = cmd.Run()
	if ctx.Err() != nil {
		return "", context.Cause(ctx)
	}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return "", errors.New(strings.TrimSuffix(fmt.Sprintf("the command returned %d: %s", exit.ExitCode(), strings.TrimSpace(string(stderr.data))), ": "))
	}
	if errors.Is(err, exec.ErrWaitDelay) {
		err = nil
	}
	return string(stdout.data), err
}
