package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/playhook/playhook/executor"
	"github.com/playhook/playhook/internal/layout"
	"github.com/playhook/playhook/internal/runstate"
)

// resumeFlags say what becomes of a run of the same command that crashed.
type resumeFlags struct {
	Resume  bool `xor:"crashed" help:"Go on with the crashed run of this command even after a reboot, and fail if there is none."`
	Restart bool `xor:"crashed,env" help:"Forget the crashed run of this command, and start from the top."`

	IgnoreEnv []string `xor:"env" placeholder:"NAME" help:"Go on with the crashed run though these environment variables have changed. A name may have a *."`
}

const restartHint = "Add --restart to start from the top, which runs its commands again"

// openState returns the state of the crashed run that this one resumes, or else a new state.
func (e *embedded) openState(ctx context.Context, printer *layout.Printer) (*runstate.State, error) {
	options, err := stateOptions(e.spec)
	if err != nil {
		return nil, err
	}
	options.OnUnsaved = func(err error) {
		e.logger.Warn("this run cannot be resumed after a crash; XDG_STATE_HOME can name a folder for its state", "error", err)
	}
	crashed, err := runstate.FindCrashed(options)
	switch {
	case crashed == nil && err != nil:
		return nil, fmt.Errorf("the state of a crashed run cannot be read: %w", err)
	case crashed == nil && e.crashed.Resume:
		return nil, errors.New("there is no crashed run of this command, with these arguments and in this folder")
	case crashed == nil:
		return runstate.New(options), nil
	case e.crashed.Restart:
		return runstate.New(options), crashed.Remove()
	case err != nil:
		err = fmt.Errorf("a run of this command crashed, but %w. %s", err, restartHint)
	default:
		err = e.checkResumable(ctx, crashed)
	}
	if err != nil {
		return nil, errors.Join(err, crashed.Close())
	}
	crashed.AdoptVariables()
	printer.Warning("Resuming the run of " + crashed.Started().Format(time.DateTime) +
		", which crashed. What it has done is neither repeated nor shown again.")
	return crashed, nil
}

func (e *embedded) checkResumable(ctx context.Context, crashed *runstate.State) error {
	when := crashed.Started().Format(time.DateTime)
	if changes := crashed.ChangedVariables(e.crashed.IgnoreEnv); len(changes) > 0 {
		return fmt.Errorf("the run of %s crashed, and cannot go on since its environment has changed: %s. %s",
			when, explainChanges(changes), restartHint)
	}
	var mu sync.Mutex
	var needed []string
	spec := e.spec
	spec.OnFileRead = func(path string, _ []byte) {
		mu.Lock()
		defer mu.Unlock()
		needed = append(needed, path)
	}
	e.engine.Validate(ctx, spec)
	if path := crashed.ChangedFile(needed); path != "" {
		return fmt.Errorf("the run of %s crashed, and cannot go on since %s has changed. %s", when, path, restartHint)
	}
	if crashed.Rebooted() && !e.crashed.Resume {
		return fmt.Errorf("the run of %s crashed, and this machine has restarted since. After a power cut, "+
			"the commands of its last seconds may run again. Add --resume to go on. %s", when, restartHint)
	}
	return ctx.Err()
}

// explainChanges shows no value, since it may be a secret.
func explainChanges(changes []runstate.Change) string {
	var names, phrases []string
	for _, change := range changes {
		how := "differs"
		if !change.WasSet {
			how = "was not set"
		} else if !change.IsSet {
			how = "is no longer set"
		}
		names, phrases = append(names, change.Name), append(phrases, "$"+change.Name+" "+how)
	}
	return fmt.Sprintf("%s. Put that back as it was, or add --ignore-env %s to do the rest with the new values",
		strings.Join(phrases, ", "), strings.Join(names, ","))
}

// noteFiles tells state of the files that make the run what it is. Once it is under way those are only the YAML
// files that it includes, since a file that a lookup reads may well change all the time.
func noteFiles(state *runstate.State, underWay func() bool) func(string, []byte) {
	return func(path string, content []byte) {
		isYAML := slices.Contains([]string{".yml", ".yaml"}, strings.ToLower(filepath.Ext(path)))
		if isYAML || !underWay() {
			state.NoteFile(path, content)
		}
	}
}

// stateOptions leave out of the command what only changes how a run is shown, or how fast it goes.
func stateOptions(spec executor.Spec) (options runstate.Options, err error) {
	options.Passwords = []string{spec.Connection.Password, spec.Connection.BecomePassword}
	for _, secret := range spec.Access.Vault {
		options.Passwords = append(options.Passwords, secret.Password)
	}
	connection := spec.Connection
	connection.Password, connection.BecomePassword, connection.TimeoutSeconds = "", "", 0
	settings := slices.DeleteFunc(slices.Sorted(slices.Values(spec.Environ)), func(setting string) bool {
		name, _, _ := strings.Cut(setting, "=")
		return !strings.HasPrefix(name, "ANSIBLE_") || strings.Contains(name, "COLOR")
	})
	options.Command, err = json.Marshal([]any{
		spec.Dir, spec.Playbooks, spec.Inventories, spec.ExtraVars, spec.Limit, spec.Tags, spec.SkipTags,
		spec.StartAtTask, spec.ForceHandlers, spec.ModulePaths, connection, settings,
	})
	// With no home the folder is in the root, where only root can make it.
	home, _ := os.UserHomeDir()
	options.Dir = filepath.Join(cmp.Or(os.Getenv("XDG_STATE_HOME"), home+"/.local/state"), "playhook")
	return options, err
}
