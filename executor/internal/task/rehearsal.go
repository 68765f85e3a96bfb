package task

import (
	"context"
	"errors"
	"slices"

	"github.com/playhook/playhook/executor/internal/host"
	"github.com/playhook/playhook/executor/internal/host/script"
	"github.com/playhook/playhook/executor/internal/module"
	"github.com/playhook/playhook/executor/internal/vars"
	"github.com/playhook/playhook/internal/lang/value"
)

var errRehearsal = errors.New("this cannot be done ahead of its turn")

func (x *execution) mayBeRehearsed() bool {
	return x.module.Rehearsable && x.step.Task.Level.Nearest("async") == nil
}

// stage is an execution that leaves no trace.
type stage struct {
	*execution
	// refused means that something wanted to have an effect. An expression may have ignored the error.
	refused bool
}

func (r *Runtime) newStage(step Step) *stage { return &stage{execution: r.newExecution(step)} }

func (s *stage) see(scope *vars.Scope) {
	s.eval = s.run.Renderer.At(s.place(func() error {
		s.refused = true
		return errRehearsal
	}), scope)
}

// rehearsals gathers the questions of the items and tasks that follow one on a host.
type rehearsals struct {
	on        taskHost
	questions []*script.Script
	// done counts the items and tasks, the skipped ones too.
	done int
}

// rehearseWhatFollows goes through the rest of the attempt's loop and the step's later tasks, for as long as it can.
func (a *attempt) rehearseWhatFollows(ctx context.Context, l *loop, on taskHost, far reach) []*script.Script {
	r := &rehearsals{on: on}
	if l != nil {
		s := a.run.newStage(*a.step)
		defer s.letGo(false)
		s.see(a.exec.eval.Scope)
		if r.items(ctx, s, l, a.item.index+1, far.own) != nil {
			return r.questions
		}
	}
	for _, later := range a.step.Later {
		step := *a.step
		step.Task = later
		if r.done >= far.all || r.task(ctx, a.run.newStage(step), far.all) != nil {
			break
		}
	}
	return r.questions
}

func (r *rehearsals) task(ctx context.Context, s *stage, limit int) error {
	defer s.letGo(false)
	if !s.mayBeRehearsed() {
		return errRehearsal
	}
	scope, err := s.step.Play.Scope(s.step.Host, s.step.Task.Level)
	if err != nil {
		return err
	}
	s.see(scope.Implying(s.implied(s.step.Host, scope)))
	if s.step.Task.Loop == nil {
		return r.item(ctx, s, s.newItem())
	}
	l := &loop{earlier: value.NewDict()}
	if l.control, err = s.loopControl(ctx); err != nil || !l.control.sharesLooks() {
		return errRehearsal
	}
	items, authored, err := s.items(ctx)
	if err != nil || s.refused {
		return errRehearsal
	}
	l.items, l.authored = items.Items, authored
	return r.items(ctx, s, l, 0, limit)
}

// items fails unless it gets to the loop's end.
func (r *rehearsals) items(ctx context.Context, s *stage, l *loop, first, limit int) error {
	for index := first; index < len(l.items); index++ {
		if r.done >= limit {
			return errRehearsal
		}
		if err := r.item(ctx, s, s.itemOf(l, index)); err != nil {
			return err
		}
	}
	return nil
}

// item takes an item as far as its module's first question, unless it will be skipped.
// It fails for an item that would first do something else, or that is not for the same host.
func (r *rehearsals) item(ctx context.Context, s *stage, it *item) error {
	r.done++
	if unmet, err := it.eval.FirstFalse(ctx, s.step.Task.Level.Gathered("when")); s.refused || err != nil {
		return errRehearsal
	} else if unmet != nil {
		return nil
	}
	a := &attempt{run: s.run, step: s.step, exec: s.execution, item: it, history: &history{}}
	if err := it.readSettings(ctx, a.history); err != nil || it.timeout > 0 {
		return errRehearsal
	}
	use, err := r.prepare(ctx, a)
	if err != nil {
		return err
	}
	if _, _ = a.planWith(ctx, use, use.module); s.refused || use.rehearsal.question == nil {
		return errRehearsal
	}
	r.questions = append(r.questions, use.rehearsal.question)
	return nil
}

func (r *rehearsals) prepare(ctx context.Context, a *attempt) (*use, error) {
	if target, err := a.target(ctx); err != nil || target != r.on.target {
		return nil, errRehearsal
	}
	name := a.step.Task.Action
	variants, err := a.run.Modules.Find(ctx, name, a.step.Task.Level)
	if err != nil {
		return nil, err
	}
	m, err := variants.For(r.on.Dialect())
	if err != nil || !m.Rehearsable {
		return nil, errRehearsal
	}
	if env, err := a.environmentFor(ctx, m); err != nil || !slices.Equal(env, r.on.env) {
		return nil, errRehearsal
	}
	use := &use{module: m, host: r.on, rehearsal: &rehearsal{dialect: r.on.Dialect()}}
	use.args, err = a.arguments(ctx, use, name)
	return use, err
}

// rehearsal is the host of a module that is being rehearsed. It notes the first question, and answers none.
type rehearsal struct {
	dialect  host.Dialect
	question *script.Script
}

func (r *rehearsal) Dialect() host.Dialect { return r.dialect }
func (r *rehearsal) Reset()                {}

func (r *rehearsal) Read(context.Context, host.Command) (host.Output, error) {
	return host.Output{}, errRehearsal
}

func (r *rehearsal) Ask(_ context.Context, question *script.Script) (host.Output, error) {
	if r.question == nil {
		r.question = question
	}
	return host.Output{}, errRehearsal
}

// rehearsedTask is the task of such a module.
type rehearsedTask struct{ module.Task }

func (rehearsedTask) Apply(context.Context, module.Step) (host.Output, error) {
	return host.Output{}, errRehearsal
}

func (rehearsedTask) Begin(context.Context, module.Step) error { return errRehearsal }

// Render gives no text, since a template may be costly and the first question does not depend on it.
func (rehearsedTask) Render(context.Context, string, module.Args) (string, error) { return "", nil }
