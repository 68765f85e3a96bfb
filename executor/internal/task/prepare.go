package task

import (
	"context"
	"fmt"

	"github.com/playhook/playhook/executor/internal/module"
	"github.com/playhook/playhook/executor/internal/playbook"
	"github.com/playhook/playhook/internal/lang/value"
)

// use is a module with its evaluated arguments and its host, ready to plan.
type use struct {
	module *module.Module
	args   *value.Dict
	host   taskHost
	// readOnly is set for a module that gather_facts runs.
	readOnly bool
	// mayGuess is set for an attempt's first plan.
	mayGuess bool
	// rehearsal, unless nil, stands in for the host.
	rehearsal *rehearsal
}

func (a *attempt) prepare(ctx context.Context) (*use, error) {
	name := a.step.Task.Action
	if playbook.HasBraces(name) {
		v, err := a.item.eval.Resolve(ctx, value.NewTemplate(name, a.step.Task.ActionPos))
		if err != nil {
			return nil, err
		}
		name = value.Str(v)
		a.exec.action = name
	}
	use, err := a.locate(ctx, name)
	if err != nil {
		return nil, err
	}
	if a.item.async > 0 && !use.module.Async {
		return nil, fmt.Errorf("This action (%s) does not support async.", use.module.Name)
	}
	if use.args, err = a.arguments(ctx, use, name); err != nil {
		return nil, err
	}
	if use.module.Waits && a.run.Log.Has(a.step.key("/begun")) {
		a.run.noteProgress(a.step.key(a.part))
	}
	a.item.verbose = use.module.Verbose && use.args.At("quiet") != true
	return use, nil
}

// locate finds the module that name means on the task's host, and a shell there unless the module needs none.
func (a *attempt) locate(ctx context.Context, name string) (*use, error) {
	variants, err := a.run.Modules.Find(ctx, name, a.step.Task.Level)
	if err != nil {
		return nil, err
	}
	if variants[0].Local {
		return &use{module: variants[0]}, nil
	}
	shell, err := a.shell(ctx)
	if err != nil {
		return nil, err
	}
	m, err := variants.For(shell.Dialect())
	if err != nil {
		return nil, err
	}
	on := taskHost{shell: shell, keepFiles: a.run.KeepRemoteFiles, ahead: a.exec.ahead}
	on.beforeCommand = a.step.BeforeCommand && !a.item.check && a.item.delegate == ""
	on.env, err = a.environmentFor(ctx, m)
	return &use{module: m, host: on}, err
}
