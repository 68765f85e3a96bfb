package task

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"slices"
	"sync"

	"github.com/playhook/playhook/executor/internal/journal"
	"github.com/playhook/playhook/executor/internal/module"
	"github.com/playhook/playhook/executor/internal/module/action"
	"github.com/playhook/playhook/executor/internal/playbook"
	"github.com/playhook/playhook/executor/internal/redact"
	"github.com/playhook/playhook/executor/internal/render"
	"github.com/playhook/playhook/executor/internal/trace"
	"github.com/playhook/playhook/executor/internal/vars"
	"github.com/playhook/playhook/internal/lang/jinja"
	"github.com/playhook/playhook/internal/lang/value"
)

// Step is one task for one host.
type Step struct {
	// Place is where the task stands in the run. It is the same in every attempt at the run, and has no "|".
	Place    string
	Host     string
	Task     *playbook.Task
	Play     *vars.Play
	PlayName string
	// Rescuable means that a rescue section would take over after a failure.
	Rescuable bool
	Handler   bool
	// Later has the tasks that come next, in order, as far as the host may be observed for them ahead of their turn.
	Later []*playbook.Task
	// BeforeCommand means that a command is the next task after those that is sure to run, so that the shell may prepare.
	BeforeCommand bool
	// Warnings go into its result.
	Warnings []string
}

func (s Step) key(part string) string { return s.Place + part + "|" + s.Host }

// execution is a step in progress.
type execution struct {
	run  *Runtime
	step *Step
	// module has the traits of the task's action that are known before it is evaluated.
	module *module.Module
	// suspend ends the step's context, which is the one way in which a stop travels. See suspension.
	suspend context.CancelCauseFunc
	eval    *render.Evaluator
	// holder has what was evaluated since the last record.
	holder *jinja.Holder
	// madeUp means that the module runs in the engine, so that its results are the playbook's own making.
	madeUp bool
	// title and action are as events show them.
	title, action string
	// secrets are the values of the module's secret parameters, masked in this step's events.
	secrets []string
	// ahead is nil unless the step shares a look at its host, among its items or with other tasks.
	ahead *lookahead
	// addedHosts has what add_host added for earlier items. The inventory gets them only when the task has ended.
	addedHosts map[string]*action.NewHost
	doubts     doubts

	// mu guards what follows, since gather_facts runs modules side by side.
	mu       sync.Mutex
	warnings []string
	// pending entries are stored with the step's next record, so that both or neither survive a crash.
	pending []journal.Entry
	// shells and cleanups are what the step holds until its next record.
	shells   []*shell
	cleanups []func()
}

// Run does a step, or the rest of it, and records its outcome. An error means that the run stops, and leaves no outcome.
func (r *Runtime) Run(ctx context.Context, step Step) (*Outcome, error) {
	if err := r.Stopped(ctx); err != nil {
		return nil, err
	}
	x := r.newExecution(step)
	ctx, x.suspend = context.WithCancelCause(ctx)
	defer x.suspend(nil)
	ctx, x.holder = r.Renderer.Share.Hold(ctx)
	defer func() { x.letGo(!r.isSuspended(ctx)) }()
	outcome, err := x.contained(ctx)
	r.handovers.leave(x.step, x.ahead, err == nil && !outcome.Stops())
	if err != nil {
		return nil, err
	}
	if x.eval != nil {
		outcome = x.newItem().within(ctx, outcome, keptCharges(x.step, outcome, x.madeUp))
		x.markDoubtful(ctx, outcome)
	}
	x.finish(outcome)
	return outcome, nil
}

// Fail records that a step failed for a reason found outside it, unless that is recorded already.
func (r *Runtime) Fail(step Step, cause error) (*Outcome, error) {
	if outcome, err := r.Recall(step); outcome != nil || err != nil {
		return outcome, err
	}
	outcome := outcomeOf(failure(cause))
	r.newExecution(step).finish(outcome)
	return outcome, nil
}

func (r *Runtime) newExecution(step Step) *execution {
	return &execution{
		run: r, step: &step, module: r.Modules.Traits(step.Task.Action),
		title: step.Task.Title(step.Task.WrittenName()), action: step.Task.Action, warnings: step.Warnings,
	}
}

// contained turns a panic into this host's failure.
func (x *execution) contained(ctx context.Context) (outcome *Outcome, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			outcome, err = outcomeOf(failure(panicked(ctx, cause))), nil
		}
	}()
	scope, err := x.step.Play.Scope(x.step.Host, x.step.Task.Level)
	if err != nil {
		return outcomeOf(failure(err)), nil
	}
	for _, warning := range x.step.Play.TakeWarnings() {
		x.Warn(warning)
	}
	x.lookAhead()
	place := x.place(func() error {
		x.ahead.forget()
		return nil
	})
	x.eval = x.run.Renderer.At(place, x.watchDoubts(scope).Implying(x.implied(x.step.Host, scope)))
	x.title = x.titleIn(ctx, x.eval)
	if !x.module.Silent {
		x.run.Log.Announce(x.step.key("/begun"), func() *journal.Event { return x.event("task.started", nil) })
	}
	if x.step.Task.Loop != nil {
		return x.loop(ctx)
	}
	return x.runItem(ctx, x.newItem())
}

func (x *execution) place(beforeEffect func() error) render.Place {
	return render.Place{
		SearchPath: x.step.Task.SearchPath, Subfolder: cmp.Or(x.module.Subfolder, "files"),
		Warn: x.Warn, BeforeEffect: beforeEffect,
	}
}

func panicked(ctx context.Context, cause any) error {
	// The value may hold a host's data, so the log gets only its type.
	trace.Log(ctx, slog.LevelError, "a task panicked", "type", fmt.Sprintf("%T", cause), "stack", string(debug.Stack()))
	return fmt.Errorf("playhook failed inside this task, which is a bug: %v", cause)
}

// suspension is the cause of a step's end when the run drains or its journal fails. Like Options.Suspended, it
// leaves the step's work on the host for a resumed run, where any other cause cancels it.
type suspension struct{ error }

func (s suspension) Unwrap() error { return s.error }

// stopOn suspends the step if err is not nil, and returns err. A step that has ended already keeps its cause.
func (x *execution) stopOn(err error) error {
	if err != nil {
		x.suspend(suspension{err})
	}
	return err
}

// isSuspended reports whether ctx has ended in a way that leaves work running on the hosts.
func (r *Runtime) isSuspended(ctx context.Context) bool {
	_, suspended := errors.AsType[suspension](context.Cause(ctx))
	return suspended || ctx.Err() != nil && errors.Is(context.Cause(ctx), r.Suspended)
}

// titleIn evaluates the task's name. A name that cannot be evaluated is shown as written.
func (x *execution) titleIn(ctx context.Context, eval *render.Evaluator) string {
	if name := x.step.Task.Own("name"); !playbook.IsConstant(name) {
		if v, err := eval.Resolve(ctx, name); err == nil && v != nil && v != value.Omit {
			return x.step.Task.Title(value.Str(v))
		}
	}
	return x.title
}

// Warn adds a warning to the next result.
func (x *execution) Warn(message string) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if !slices.Contains(x.warnings, message) {
		x.warnings = append(x.warnings, message)
	}
}

// addWarnings moves the warnings so far into result.
func (x *execution) addWarnings(result *value.Dict) {
	if len(x.warnings) > 0 {
		result.Set("warnings", value.NewList(slices.Concat(playbook.Items(result.At("warnings")), value.Strings(x.warnings).Items)...))
		x.warnings = nil
	}
}

func (x *execution) eventData(more *value.Dict) *value.Dict {
	data := value.NewDict("host", x.step.Host, "play", x.step.PlayName, "task", x.title, "task_id", x.step.Place, "action", x.action,
		"file", x.step.Task.Pos.File, "line", x.step.Task.Pos.Line)
	if x.step.Handler {
		data.Set("handler", true)
	}
	return data.Update(more)
}

func (x *execution) redactor() *redact.Redactor { return x.run.Redactor.With(x.secrets...) }

func (x *execution) event(kind string, more *value.Dict) *journal.Event {
	return x.redactor().Event(kind, x.eventData(more))
}

// record stores data under part, with an event if there is one.
func (x *execution) record(part string, data any, event *journal.Event) {
	x.run.Log.Append(append(x.pending, journal.Entry{Record: journal.NewRecord(x.step.key(part), data), Event: event})...)
	x.pending = nil
	x.letGo(true)
}

func (x *execution) hold(s *shell) {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.shells = append(x.shells, s)
}

// connect logs in with the first shell that the step holds. All of them are on one host.
func (x *execution) connect(ctx context.Context) error { return x.shells[0].Connect(ctx) }

func (x *execution) cleanup(release func()) {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.cleanups = append(x.cleanups, release)
}

// letGo gives back all that the step holds. Finished means that no resumed run will ask for its commands' output.
func (x *execution) letGo(finished bool) {
	for _, release := range x.cleanups {
		release()
	}
	for _, s := range x.shells {
		x.run.Connections.giveBack(s, finished)
	}
	x.shells, x.cleanups = nil, nil
	x.holder.Release()
}

func (x *execution) outcomeEvent(prefix string, outcome *Outcome) *journal.Event {
	data := outcome.shown.Copy().With("result", shownResult(outcome.forEvent(), outcome.ShowsDiff))
	if outcome.NoLog {
		data.Set("no_log", true)
	}
	if outcome.Result.At("failed_when_result") == true {
		// The result keeps the module's own message, which does not say why the task failed.
		data.Set("failed_when", conditionText(x.step.Task.Own("failed_when")))
	}
	return x.event(prefix+string(outcome.Status), data)
}

func (x *execution) finish(outcome *Outcome) {
	switch {
	case outcome.Ignored:
		outcome.shown.Set("ignored", true)
	case outcome.Status == Failed && x.step.Rescuable && !outcome.Interrupted:
		outcome.shown.Set("rescued", true)
	}
	x.addWarnings(outcome.Result.Dict)
	if outcome.Status != OK {
		outcome.Effects = nil
	}
	deltas := x.run.lastSet.deltas(x.step.Host, outcome)
	if outcome.abridged = withNovelties(outcome.Result.Dict, deltas); outcome.loop != nil {
		outcome.abridged = outcome.loop.abridged(outcome.Result.Dict)
	}
	var event *journal.Event
	if !x.module.Silent || outcome.Status == Failed || outcome.shown.Has("unforeseen") {
		event = x.outcomeEvent("task.", outcome)
	}
	if x.step.Task.Register == "" && !outcome.Stops() {
		outcome.Result = value.Kept{}
	}
	if outcome.Status != OK || !outcome.Changed {
		outcome.Notify = nil
	}
	x.record("", recordOf(outcome, deltas), event)
	// The play holds the outcomes of all its hosts until the last has finished.
	outcome.abridged, outcome.loop = nil, nil
}
