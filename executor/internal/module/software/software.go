// Package software has the modules that install packages.
package software

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/playhook/playhook/executor/internal/host"
	"github.com/playhook/playhook/executor/internal/module"
	"github.com/playhook/playhook/executor/internal/module/hostscript"
	"github.com/playhook/playhook/internal/lang/value"
)

// Modules lists the package's modules.
func Modules() []*module.Module {
	return []*module.Module{
		packageModule, aptModule, aptRepositoryModule, aptKeyModule, deb822Module, dnfModule, yumRepositoryModule, apkModule, pipModule,
	}
}

var packageModule = &module.Module{
	Name:      "package",
	Summary:   "Installs and removes packages with the host's own package manager.",
	Params:    []module.Param{{Name: "use", Default: "auto"}},
	AnyParams: true,
	Dialect:   host.POSIX, CheckMode: true, Diff: true, Async: true, Rehearsable: true,
	Plan: planPackage, Backend: managerName,
}

var managers = map[string]*module.Module{
	"apt": aptModule, "apk": apkModule, "dnf": dnfModule, "dnf5": dnfModule, "yum": dnfModule,
}

// Debian can have dnf or apk beside apt, and Fedora apt-get, so each manager's database decides.
const findManager = `
if has apt-get && [ -s /var/lib/dpkg/status ]; then emit manager apt
elif has apk && [ -d /lib/apk/db ]; then emit manager apk
elif has dnf || has yum; then emit manager dnf
fi`

func planPackage(ctx context.Context, call *module.Call) (module.Plan, error) {
	name, err := managerName(ctx, call)
	if err != nil {
		return module.Plan{}, err
	}
	manager := managers[name[strings.LastIndexByte(name, '.')+1:]]
	if manager == nil {
		if name == "" || name == "unknown" {
			return module.Plan{}, module.Fail("Could not detect a package manager. Gather facts first, or name one with 'use'.")
		}
		return module.Plan{}, &module.NeedsAnsibleError{What: "the package manager " + name, Module: name}
	}
	given := call.Args.Copy()
	given.Delete("use")
	handed := *call
	if handed.Args, err = manager.Bind(given); err != nil {
		return module.Plan{}, err
	}
	plan, err := manager.Plan(ctx, &handed)
	if needed, ok := errors.AsType[*module.NeedsAnsibleError](err); ok {
		needed.Module = name
	}
	plan.Module = manager
	return plan, err
}

func managerName(ctx context.Context, call *module.Call) (string, error) {
	if use := call.Args.String("use"); use != "" && use != "auto" {
		return use, nil
	}
	if use, _, err := call.Task.Var(ctx, "ansible_package_use"); err != nil || value.Truthy(use) {
		return value.Str(use), err
	}
	if fact, found := call.Task.HostFact("pkg_mgr"); found {
		return value.Str(fact), nil
	}
	report, err := hostscript.Ask(ctx, call.Host, hostscript.New().Add(findManager))
	return report["manager"], err
}

// packageNames is the name argument without blanks. It refuses what a package manager would take for an option.
func packageNames(args module.Args) ([]string, error) {
	var names []string
	for _, name := range args.Strings("name") {
		name = strings.TrimSpace(name)
		if strings.HasPrefix(name, "-") {
			return nil, fmt.Errorf("invalid package spec: %s", name)
		}
		if name != "" {
			names = append(names, name)
		}
	}
	return names, nil
}

func isURL(text string) bool { return strings.Contains(text, "://") }

func switches(names ...string) []module.Param {
	params := make([]module.Param, len(names))
	for i, name := range names {
		params[i] = module.Param{Name: name, Type: module.Bool, Default: false}
	}
	return params
}
