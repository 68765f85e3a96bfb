package play

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/playhook/playhook/executor/internal/module/action"
	"github.com/playhook/playhook/executor/internal/playbook"
	"github.com/playhook/playhook/executor/internal/render"
	"github.com/playhook/playhook/executor/internal/task"
	"github.com/playhook/playhook/internal/lang/value"
)

// steering is what a task's keywords mean for all hosts at once.
type steering struct {
	Selected bool `json:"selected"`
	Once     bool `json:"once,omitempty"`
	Fatal    bool `json:"fatal,omitempty"`
	Throttle int  `json:"throttle,omitempty"`
}

// steering evaluates those keywords with the first host's variables.
func (w *walker) steering(ctx context.Context, f frame, t *playbook.Task, first *member) (steering, error) {
	tags := tagsOf(t)
	evaluate := func(ctx context.Context, eval *render.Evaluator) (steering, error) {
		k := eval.Keywords(ctx, t.Level)
		s := steering{
			Selected: true, Once: k.Bool("run_once", false),
			Fatal: k.Bool("any_errors_fatal", w.Config.AnyErrorsFatal), Throttle: max(0, k.Int("throttle", 0)),
		}
		selected, err := w.selects(ctx, eval, tags)
		if err == nil && !f.handler {
			s.Selected = selected
		}
		return s, cmp.Or(k.Err, err)
	}
	var written []value.Value
	for _, keyword := range []string{"run_once", "any_errors_fatal", "throttle"} {
		written = slices.AppendSeq(written, t.Level.Outward(keyword))
	}
	if playbook.IsConstant(tags) && playbook.IsConstant(value.NewList(written...)) {
		// This needs no record, so it must work when a canceled run is replayed.
		s, err := evaluate(context.WithoutCancel(ctx), w.Constants())
		return s, faultAt(w.play, err)
	}
	return choose(ctx, w.Run, f.place+"/steering|"+first.Name, w.play, func() (steering, error) {
		scope, err := w.vars.Scope(first.Name, t.Level)
		if err != nil {
			return steering{}, err
		}
		return evaluate(ctx, w.Constants().In(scope))
	})
}

func tagsOf(t *playbook.Task) *value.List { return value.NewList(t.Level.Gathered("tags")...) }

// selects reports whether the run's tags select a task that has these.
func (w *walker) selects(ctx context.Context, eval *render.Evaluator, tags *value.List) (bool, error) {
	evaluated, err := eval.Resolve(ctx, tags)
	return err == nil && w.Tags.Selects(playbook.TagNames(evaluated)), err
}

// oneForAll reports whether the first host runs t for all.
func (w *walker) oneForAll(t *playbook.Task, s steering) bool {
	if w.alone {
		return false
	}
	if playbook.Builtin(t.Action) == "meta" {
		return s.Once || action.Meta(value.Str(t.FreeForm)).ForAllHosts()
	}
	return s.Once || w.Modules.RunsOnce(t)
}

func (w *walker) step(f frame, t *playbook.Task, m *member) task.Step {
	return task.Step{
		Place: f.place, Host: m.Name, Task: t, Play: w.vars, PlayName: w.plan.Name,
		Rescuable: f.rescuable, Handler: f.handler, Later: f.sequel.later, BeforeCommand: f.sequel.beforeCommand,
	}
}

func (w *walker) task(ctx context.Context, f frame, t *playbook.Task, members []*member) error {
	if w.startAt == t {
		w.startAt = nil
	}
	if len(members) == 0 || w.startAt != nil && t != w.play.Setup {
		return nil
	}
	s, err := w.steering(ctx, f, t, members[0])
	if err != nil || !s.Selected {
		return err
	}
	done := &doneTask{frame: f, task: t, members: members, forAll: w.oneForAll(t, s)}
	if done.forAll {
		done.members = members[:1]
	}
	steps := make([]task.Step, len(done.members))
	done.outcomes = make([]*task.Outcome, len(steps))
	for i, m := range done.members {
		steps[i] = w.step(f, t, m)
		steps[i].Warnings = w.strategyWarnings(t, s)
		if done.outcomes[i], err = w.Recall(steps[i]); err != nil {
			return err
		}
	}
	var stopped error
	if slices.Contains(done.outcomes, nil) {
		stopped = w.runSteps(ctx, steps, done.outcomes, s.Throttle)
	}
	// What has finished counts, also if the rest was stopped.
	if err := cmp.Or(w.apply(done), stopped); err != nil {
		return err
	}
	if (s.Fatal || done.forAll) && !w.alone && slices.ContainsFunc(done.outcomes, (*task.Outcome).Stops) {
		for _, m := range w.members {
			m.failing = !m.left
		}
	}
	w.unwind(f, members)
	return w.followUp(ctx, done)
}

// doneTask is a task with the outcome that it had for each member. A member that was stopped has none.
type doneTask struct {
	frame
	task     *playbook.Task
	members  []*member
	outcomes []*task.Outcome
	// forAll means that one member ran it for the batch.
	forAll bool
}

// effects yields what the outcomes ask for, member by member.
func (d *doneTask) effects(yield func(*member, action.Effect) bool) {
	for i, outcome := range d.outcomes {
		if outcome == nil {
			continue
		}
		for _, effect := range outcome.Effects {
			if !yield(d.members[i], effect) {
				return
			}
		}
	}
}

// followUp does what a task asks of the walker itself: its meta action or its includes.
func (w *walker) followUp(ctx context.Context, done *doneTask) error {
	var flushing []*member
	for m, effect := range done.effects {
		if effect.Meta == action.FlushHandlers {
			flushing = append(flushing, m)
		} else if err := w.meta(ctx, done, m, effect.Meta); err != nil {
			return err
		}
	}
	if flushing != nil {
		if done.handler {
			return faultAt(w.play, errors.New("flush_handlers cannot be used as a handler"))
		}
		return w.flush(ctx, done.at("flush"), flushing)
	}
	return w.includes(ctx, done)
}
