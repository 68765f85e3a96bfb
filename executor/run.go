package executor

import (
	"cmp"
	"context"
	"errors"

	"github.com/playhook/playhook/executor/internal/connect"
	"github.com/playhook/playhook/executor/internal/play"
	"github.com/playhook/playhook/executor/internal/task"
	"github.com/playhook/playhook/internal/lang/value"
)

// Run runs spec to its end, going on from whatever records j has.
//
// If ctx ends, Run kills what it or an earlier attempt is running on the hosts and the jobs that it polls, and returns
// a canceled Outcome with what had finished; for a ctx that has ended already, that is what the records say.
// The error is ErrSuspended or the Journal's own, and means that the run has not ended and can be resumed.
func (e *Engine) Run(ctx context.Context, spec Spec, j Journal) (Outcome, error) {
	return e.ValidateAndRun(ctx, spec, j, nil)
}

// ValidateAndRun is Validate and then Run, with the files read once. It gives the Report to onReport,
// and touches no host if that has errors. With a nil onReport it is Run.
func (e *Engine) ValidateAndRun(ctx context.Context, spec Spec, j Journal, onReport func(Report)) (_ Outcome, unfinished error) {
	lasting := context.WithoutCancel(ctx)
	log, err := openLog(lasting, j)
	if err != nil {
		return Outcome{}, err
	}
	access := spec.Access.forConnections()
	access.OnEnvRead = spec.OnEnvRead
	connections := task.NewConnections(ctx, e.pool, access, log)
	defer func() { connections.Close(unfinished == nil, spec.Dir) }()
	l, problems := e.load(ctx, spec, log)
	for l != nil && l.busy.Load() && len(problems) > 0 && ctx.Err() == nil {
		// It gives back what it has read before it waits again, or runs could wait for each other for ever.
		l.close()
		l, problems = e.load(ctx, spec, log)
	}
	redactor := spec.Access.redactor()
	if l != nil {
		defer l.close()
		redactor = l.redactor
	}
	if onReport != nil {
		var report Report
		report, problems = validate(ctx, spec, l, problems)
		onReport(report)
	}
	switch {
	case len(problems) == 0:
	case errors.Is(context.Cause(ctx), ErrSuspended):
		return Outcome{}, ErrSuspended
	case ctx.Err() != nil:
		return Outcome{Canceled: true, Remainder: spec.Retry.untouched(log)}, nil
	default:
		reason := withRefusals(redactor.Text(problems.Error()), spec.Access.Sandbox)
		return Outcome{Reason: reason, Remainder: spec.Retry.untouched(log)}, nil
	}
	ctx = e.traced(ctx, spec.RunID, l.redactor)
	run := e.newRun(l, connections)
	if err := l.guard(ctx, &run.Connection); err != nil {
		return Outcome{}, err
	}
	stopped := run.Plays(ctx, l.plays)

	fault, isFault := errors.AsType[*play.Fault](stopped)
	switch {
	case stopped == nil:
	case errors.Is(context.Cause(ctx), ErrSuspended):
		return Outcome{}, ErrSuspended
	case isFault, ctx.Err() != nil:
	case errors.Is(stopped, task.ErrDrained):
		return Outcome{}, cmp.Or(j.Commit(ctx), ErrSuspended)
	default:
		return Outcome{}, stopped
	}
	outcome := outcomeOf(run, run.End(ctx, l.plays, stopped != nil))
	l.facts.save(context.WithoutCancel(ctx))
	if isFault {
		outcome.Succeeded, outcome.Reason = false, l.redactor.Text(fault.Error())
	} else if stopped != nil {
		outcome.Succeeded, outcome.Canceled, outcome.Reason = false, true, ""
	}
	if !outcome.Succeeded && !outcome.Canceled {
		outcome.Reason = withRefusals(outcome.Reason, spec.Access.Sandbox)
	}
	return outcome, j.Commit(lasting)
}

func (e *Engine) newRun(l *loaded, connections *task.Connections) *play.Run {
	spec, settings, given := l.spec, l.Config, l.spec.Connection
	options := task.Options{
		Check: spec.Check, Diff: spec.Diff || settings.DiffAlways, KeepRemoteFiles: spec.KeepRemoteFiles || settings.KeepRemoteFiles,
		Preview: spec.Preview, Verbosity: spec.Verbosity, Drain: spec.Drain, Suspended: ErrSuspended,
		Connection: connect.Defaults{
			Connection: cmp.Or(given.Type, settings.Transport), User: cmp.Or(given.User, settings.RemoteUser), Port: settings.RemotePort,
			Relay:          cmp.Or(given.Relay, spec.InventoryRelay),
			PrivateKeyFile: cmp.Or(given.PrivateKeyFile, settings.PrivateKeyFile), Password: given.Password,
			SSHArgs: settings.SSHArgs, SSHCommonArgs: cmp.Or(given.SSHCommonArgs, settings.SSHCommonArgs),
			SSHExtraArgs: cmp.Or(given.SSHExtraArgs, settings.SSHExtraArgs), SSHRetries: settings.SSHRetries,
			TimeoutSeconds: cmp.Or(given.TimeoutSeconds, settings.Timeout), NoHostKeyChecking: !settings.HostKeyChecking,
			Become: given.Become || settings.Become, BecomeUser: cmp.Or(given.BecomeUser, settings.BecomeUser),
			BecomeMethod: cmp.Or(given.BecomeMethod, settings.BecomeMethod),
			BecomeFlags:  settings.BecomeFlags, BecomeExe: settings.BecomeExe,
			BecomePassword: given.BecomePassword,
		},
	}
	if spec.Prompt != nil {
		options.Prompt = func(ctx context.Context, question string, secret bool) (string, error) {
			return spec.Prompt(ctx, Question{Text: question, Secret: secret})
		}
	}
	return &play.Run{
		Runtime: &task.Runtime{
			Renderer: l.Renderer, Options: options, Log: l.log, Redactor: l.redactor, Playbooks: l.playbooks, Modules: l.modules,
			Connections: connections, Memory: l.memory,
		},
		Renderer: l.Renderer, Selection: l.selection(), Forks: l.forks(),
		ForceHandlers: spec.ForceHandlers || settings.ForceHandlers, LoadInventory: l.loadInventory,
	}
}

func outcomeOf(run *play.Run, ending play.Ending) Outcome {
	outcome := Outcome{
		FailedHosts: ending.Failed, UnreachedHosts: ending.Unreached, Reason: ending.Reason,
		Stats: map[string]HostStats{}, Remainder: run.Progress.Encode(),
	}
	targeted := map[string]bool{}
	for _, h := range run.Targeted {
		targeted[h.Name], outcome.Hosts = true, append(outcome.Hosts, h.Name)
		if h.Counts != (HostStats{}) {
			outcome.Stats[h.Name] = h.Counts
		}
	}
	for _, name := range ending.Unreached {
		if !targeted[name] {
			outcome.Hosts = append(outcome.Hosts, name)
		}
	}
	if run.CustomStats.Len() > 0 {
		outcome.CustomStats = value.ToJSON(run.Redactor.Value(run.CustomStats))
	}
	if outputs, ok := run.CustomStats.At("_run").(*value.Dict); ok {
		outcome.UnmaskedOutputs = value.ToJSON(outputs)
	}
	if outcome.Succeeded = ending.Failed == nil && ending.Unreached == nil; !run.Progress.HadHosts() {
		outcome.Succeeded, outcome.Reason = false, "no host matched"
	}
	return outcome
}
