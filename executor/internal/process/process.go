// Package process is the one place that prepares programs to run on the engine's own machine.
package process

import (
	"cmp"
	"context"
	"fmt"
	"os/exec"
	"slices"
	"syscall"
	"time"

	"github.com/playhook/playhook/executor/internal/process/sandbox"
	"github.com/playhook/playhook/executor/internal/rights"
)

// maxOutputWait is how long a background child may keep the output open after its program has ended.
const maxOutputWait = 2 * time.Second

// Launcher prepares the programs of one run. The zero value refuses all but Installed ones.
type Launcher struct {
	Rights rights.Set
	// OnProgram, unless nil, is called for each program that is not Installed.
	OnProgram func()
	// OnEnvRead, unless nil, hears the pattern "*" for each program that inherits the engine's environment.
	OnEnvRead func(pattern string)
	// Sandbox, unless nil, confines each program that is not Installed.
	Sandbox *sandbox.Sandbox
	// Env is added to the environment of each program that is not Installed, as NAME=value.
	Env []string
}

// Surroundings is the same for two launchers only if a program that one has started can serve the other.
func (l Launcher) Surroundings() string {
	if l.Sandbox != nil {
		return fmt.Sprintf("%q %q", l.Sandbox.StateDir, l.Env)
	}
	return fmt.Sprintf("%q", l.Env)
}

// Grouping says which signals reach a program.
type Grouping int

const (
	// OwnGroup makes the program lead a process group, so that its children are killed with it.
	OwnGroup Grouping = iota
	// OwnSession also puts it out of reach of the engine's terminal.
	OwnSession
	// EngineGroup leaves it in the engine's process group, where it can ask questions on the terminal.
	EngineGroup
)

// Program is something to start.
type Program struct {
	// Purpose names it in a refusal, such as "running a password script".
	Purpose string
	Argv    []string
	// Dir is its working folder; empty means the engine's own.
	Dir string
	// Env is added to the engine's environment, as NAME=value.
	Env      []string
	Grouping Grouping
	// Installed marks a program that the operator installed and that loads no code of the run's. It needs no right.
	Installed bool
}

// Command prepares p, unless the run lacks the right to. The caller connects its streams and starts it.
// It is killed when ctx ends.
func (l Launcher) Command(ctx context.Context, p Program) (*exec.Cmd, error) {
	if !p.Installed {
		if err := l.Rights.Require(rights.Programs, p.Purpose); err != nil {
			return nil, err
		}
		if l.OnProgram != nil {
			l.OnProgram()
		}
		if p.Env = slices.Concat(p.Env, l.Env); l.Sandbox != nil {
			return l.confined(ctx, p)
		}
	}
	if l.OnEnvRead != nil {
		l.OnEnvRead("*")
	}
	cmd := exec.CommandContext(ctx, p.Argv[0], p.Argv[1:]...)
	cmd.Dir, cmd.WaitDelay = p.Dir, maxOutputWait
	cmd.Env = append(cmd.Environ(), p.Env...)
	if p.Grouping != EngineGroup {
		cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: p.Grouping == OwnGroup, Setsid: p.Grouping == OwnSession}
		cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	}
	return cmd, nil
}

// confined gives every program a session of its own, since a sandbox has no terminal.
func (l Launcher) confined(ctx context.Context, p Program) (*exec.Cmd, error) {
	cmd, err := l.Sandbox.Command(ctx, p.Argv, cmp.Or(p.Dir, "/"), p.Env)
	if err != nil {
		return nil, fmt.Errorf("%s is refused: %w", cmp.Or(p.Purpose, "a program"), err)
	}
	cmd.WaitDelay, cmd.SysProcAttr = maxOutputWait, &syscall.SysProcAttr{Setsid: true}
	return cmd, nil
}

// Shell is the Argv that runs a line of shell text.
func Shell(text string) []string { return []string{"/bin/sh", "-c", text} }
