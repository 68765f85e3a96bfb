package task

import (
	"cmp"
	"context"
	"slices"

	"github.com/playhook/playhook/executor/internal/vars"
	"github.com/playhook/playhook/internal/value"
)

// connectionNames lists, for each connection keyword, the variables that say the same. The strongest is first.
var connectionNames = map[string][]string{
	"host":             {"ansible_ssh_host", "ansible_host"},
	"connection":       {"ansible_connection"},
	"remote_user":      {"ansible_ssh_user", "ansible_user"},
	"port":             {"ansible_ssh_port", "ansible_port"},
	"timeout":          {"ansible_ssh_timeout", "ansible_timeout"},
	"private_key_file": {"ansible_ssh_private_key_file", "ansible_private_key_file"},
	"executable":       {"ansible_shell_executable"},
}

// implied gives the variables that a task has even if nothing sets them. It works on the host name, whose variables are scope.
func (x *execution) implied(ctx context.Context, name string, scope *vars.Scope) vars.Fallback {
	return func(variable string) (value.Value, bool, error) {
		switch variable {
		case "ansible_search_path":
			return value.Strings(x.Task.SearchPath), true, nil
		case "environment":
			return value.NewList(x.Task.Level.Gathered("environment")...), true, nil
		}
		for setting, names := range connectionNames {
			if slices.Contains(names, variable) {
				v, err := x.connectionSetting(ctx, name, scope, setting)
				return v, err == nil && value.Truthy(v), err
			}
		}
		return nil, false, nil
	}
}

// connectionSetting evaluates without the implied variables, since a keyword may use the very one that it implies.
func (x *execution) connectionSetting(ctx context.Context, name string, scope *vars.Scope, setting string) (value.Value, error) {
	eval := x.At(x.place(), scope)
	for _, variable := range connectionNames[setting] {
		if v, found, err := eval.Var(ctx, variable); found || err != nil {
			return v, err
		}
	}
	// A keyword that cannot be evaluated is reported if the task comes to connect.
	k, d := eval.Keywords(ctx, x.Task.Level), x.Connection
	switch setting {
	case "connection":
		return k.Text(setting, cmp.Or(d.Connection, "ssh")), nil
	case "remote_user":
		return k.Text(setting, d.User), nil
	case "port":
		return k.Int(setting, d.Port), nil
	case "timeout":
		return d.TimeoutSeconds, nil
	case "private_key_file":
		return d.PrivateKeyFile, nil
	case "executable":
		return x.Config.Executable, nil
	}
	return name, nil
}

// seeDelegate makes the implied variables those of the item's delegate, and adds ansible_delegated_vars.
func (it *item) seeDelegate(ctx context.Context) error {
	scope, err := it.Play.Scope(it.delegate, it.Task.Level)
	if err != nil {
		return err
	}
	scope = scope.With(it.scopeVars)
	implied := it.implied(ctx, it.delegate, scope)
	shown := value.NewDict(it.delegate, scope.Implying(implied).With(value.NewDict("inventory_hostname", it.Host)).AsDict())
	it.eval = it.eval.In(it.eval.Scope.Implying(implied).With(value.NewDict("ansible_delegated_vars", shown)))
	return nil
}
