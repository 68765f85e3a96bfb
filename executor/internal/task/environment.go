package task

import (
	"context"
	"fmt"
	"strings"

	"github.com/playhook/playhook/executor/internal/module"
	"github.com/playhook/playhook/internal/lang/jinja"
	"github.com/playhook/playhook/internal/lang/value"
)

// environmentFor is what the commands of m get of the task's environment.
func (a *attempt) environmentFor(ctx context.Context, m *module.Module) ([]string, error) {
	if m.IgnoresEnvironment {
		return nil, nil
	}
	return a.environment(ctx)
}

func (a *attempt) environment(ctx context.Context) ([]string, error) {
	all := value.NewDict()
	for _, written := range a.step.Task.Level.Gathered("environment") {
		v, err := a.item.eval.ResolveShallow(ctx, written)
		if err != nil && !a.awaitsFacts(err) {
			return nil, fmt.Errorf("the keyword 'environment' cannot be evaluated: %w", err)
		}
		dict, ok := v.(*value.Dict)
		if err == nil && !ok && value.Truthy(v) && v != value.Omit {
			a.exec.Warn("'environment' is passed over, since it is not a dict")
		}
		for name, v := range dict.All() {
			if v, err = a.item.eval.Resolve(ctx, v); err != nil && !a.awaitsFacts(err) {
				return nil, fmt.Errorf("the keyword 'environment' cannot be evaluated: %w", err)
			} else if err == nil && v != value.Omit {
				all.Set(name, v)
			}
		}
	}
	var env []string
	for name, v := range all.All() {
		env = append(env, value.Str(name)+"="+value.Str(v))
	}
	return env, nil
}

// awaitsFacts reports whether err comes of a play's environment using facts that are yet to be gathered.
func (a *attempt) awaitsFacts(err error) bool {
	return jinja.IsUndefined(err) && (a.exec.module.GathersFacts || strings.Contains(err.Error(), "'ansible_env' is undefined"))
}
