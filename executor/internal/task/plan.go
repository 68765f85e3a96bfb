package task

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/playhook/playhook/executor/internal/module"
	"github.com/playhook/playhook/internal/lang/value"
)

// plan has the module observe and decide. The plan's Module is set if it has a Command,
// and in check mode it changes nothing.
func (a *attempt) plan(ctx context.Context, use *use) (module.Plan, error) {
	plan, err := a.planWith(ctx, use, use.module)
	if lack, ok := errors.AsType[*module.NeedsAnsibleError](err); ok {
		plan, err = a.planInAnsible(ctx, use, lack)
	} else if lack, ok := errors.AsType[*module.UnknownParamError](err); ok {
		plan, err = a.planInAnsible(ctx, use, lack)
	}
	if err != nil {
		result, err := asResult(ctx, err)
		return module.Plan{Result: result}, err
	}
	if a.item.check && plan.Safety != module.ReadOnly {
		plan.Command = nil
	}
	return plan, nil
}

func (a *attempt) planInAnsible(ctx context.Context, use *use, lack error) (module.Plan, error) {
	a.exec.ahead.forget()
	foreign, err := a.run.Modules.InPlaceOf(ctx, use.module, lack)
	if err != nil {
		return module.Plan{}, err
	}
	if a.item.async > 0 && !foreign.Async {
		return module.Plan{}, fmt.Errorf("%w, and Ansible's action cannot run as a job", lack)
	}
	return a.planWith(ctx, use, foreign)
}

func (a *attempt) planWith(ctx context.Context, use *use, m *module.Module) (module.Plan, error) {
	args, err := m.Bind(use.args)
	if err != nil {
		return module.Plan{}, err
	}
	if a.item.check && !m.CheckMode {
		message := cmp.Or(m.CheckSkip, fmt.Sprintf("remote module (%s) does not support check mode", m.Name))
		return module.Done(value.NewDict("skipped", true, "msg", message))
	}
	plan, err := m.Plan(ctx, a.call(ctx, use, args))
	if plan.Module == nil {
		plan.Module = m
	}
	return plan, err
}

func (a *attempt) call(ctx context.Context, use *use, args module.Args) *module.Call {
	call := &module.Call{
		Args: args, Check: a.item.check, Diff: a.item.diff, Async: a.item.async > 0, NoLog: a.item.noLog(ctx),
		Resumed: a.history.resumed(), Task: services{a: a, host: use.host, readOnly: use.readOnly},
		Delegated: a.item.delegate != "", MayGuess: use.mayGuess,
	}
	if on := use.host; on.shell != nil {
		call.Host, call.OnEngine, call.Shell = reader{a, use}, on.target.Local(), on.target.Shell
	}
	if use.rehearsal != nil {
		call.Host, call.Task = use.rehearsal, rehearsedTask{call.Task}
	}
	return call
}

// asResult makes a failed result of a module's error, unless it is one that ends the attempt some other way.
func asResult(ctx context.Context, err error) (module.Result, error) {
	if interrupted, ok := errors.AsType[*module.InterruptedError](err); ok {
		return nil, &interruption{cause: interrupted.Cause, afterStop: true}
	}
	_, inDoubt := errors.AsType[*interruption](err)
	if inDoubt || isUnreachable(err) || errors.Is(err, errPlanAgain) || ctx.Err() != nil {
		return nil, err
	}
	result := failure(err)
	if given, ok := errors.AsType[*module.Failure](err); ok {
		result.Update(given.Fields)
	}
	return result, nil
}
