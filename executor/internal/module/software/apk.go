package software

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/playhook/playhook/executor/internal/host"
	"github.com/playhook/playhook/executor/internal/host/script"
	"github.com/playhook/playhook/executor/internal/module"
	"github.com/playhook/playhook/executor/internal/module/hostscript"
	"github.com/playhook/playhook/internal/lang/value"
)

var apkModule = &module.Module{
	Name:       "apk",
	Collection: "community.general",
	Summary:    "Installs, upgrades and removes Alpine packages.",
	Params: slices.Concat([]module.Param{
		{Name: "name", Type: module.List},
		{Name: "state", Default: "present", Choices: []string{"present", "installed", "absent", "removed", "latest"}},
		{Name: "repository", Type: module.List},
		{Name: "world", Default: "/etc/apk/world"},
	}, switches("available", "no_cache", "update_cache", "upgrade")),
	Dialect: host.POSIX, CheckMode: true, Diff: true, Async: true, Rehearsable: true,
	Plan:   planApk,
	Finish: finishApk,
}

func planApk(ctx context.Context, call *module.Call) (module.Plan, error) {
	args := call.Args
	names, err := packageNames(args)
	switch {
	case err != nil:
		return module.Plan{}, err
	case args.Given("name") && args.Bool("upgrade"):
		return module.Plan{}, module.Failf("parameters are mutually exclusive: name|upgrade")
	case !args.Given("name") && !args.Bool("upgrade") && !args.Bool("update_cache"):
		return module.Plan{}, module.Failf("one of the following is required: name, update_cache, upgrade")
	}
	observer := hostscript.New().Step("need", "apk").Step("field", "world").Step("cat", script.Path(args.String("world")))
	for _, name := range names {
		observer.Step("flag", "has "+name, "apk", "info", "--installed", name)
	}
	report, err := hostscript.Ask(ctx, call.Host, observer)
	if err != nil {
		return module.Plan{}, err
	}
	action, result := decideApk(args, names, report)
	var attachments []host.Attachment
	apk := script.Line("apk", hostscript.Flags{}.If(args.Bool("no_cache"), "--no-cache"))
	if args.Given("repository") {
		// As arguments, the repositories' logins would show in the process list.
		apk += ` --repositories-file "$playhook_tmp/repositories"`
		attachments = []host.Attachment{{Name: "repositories", Data: []byte(strings.Join(args.Strings("repository"), "\n") + "\n")}}
	}
	sh := hostscript.New()
	if args.Bool("update_cache") && !call.Check {
		sh.Step(script.Word(apk), "update")
	}
	if action != nil {
		sh.Step("field", "output").Step(script.Word(apk), action.If(call.Check, "--simulate"))
	}
	if sh.Empty() {
		return module.Done(result)
	}
	command := sh.Command()
	command.Attachments = attachments
	return module.Plan{Result: result.With("_diff", call.Diff), Command: command, Safety: module.ReadOnlyIf(call.Check)}, nil
}

var apkConstraint = regexp.MustCompile(`[@<=>~].*`)

// decideApk returns apk's arguments, or nil, and the result unless apk then installs or removes something.
func decideApk(args module.Args, names []string, report script.Report) (hostscript.Flags, module.Result) {
	state, world := args.String("state"), strings.Fields(report["world"])
	result := func(changed bool, message string) module.Result {
		return value.NewDict("changed", changed, "msg", message)
	}
	switch {
	case args.Bool("upgrade"):
		return hostscript.Flags{"upgrade"}.If(args.Bool("available"), "--available"), result(false, "packages already upgraded").With("_done", "upgraded packages")
	case !args.Given("name"):
		return nil, result(true, "updated repository indexes")
	case state == "absent" || state == "removed":
		names = slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !report.Has("has " + name) })
		if len(names) == 0 {
			return nil, result(false, "package(s) already removed")
		}
		return append(hostscript.Flags{"del", "--purge"}, names...), result(true, "removed "+strings.Join(names, " ")+" package(s)").With("_removing", true)
	}
	// A package that is not in the world file goes when nothing else needs it.
	missing := slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		return report.Has("has "+name) && slices.ContainsFunc(world, func(entry string) bool {
			return entry == name || apkConstraint.ReplaceAllString(entry, "") == name
		})
	})
	planned := result(len(missing) > 0, "package(s) already installed")
	if state == "latest" {
		missing = names
	}
	if len(missing) == 0 {
		return nil, planned
	}
	return append(hostscript.Flags{"add"}.If(state == "latest", "--upgrade"), missing...), planned.With("_done", "installed "+strings.Join(missing, " ")+" package(s)")
}

var apkProgress = regexp.MustCompile(`(?m)^\( *\d+/\d+\) \S+ (\S+).*$`)

func finishApk(result module.Result, out host.Output) module.Result {
	report := script.Parse(out.Stdout)
	packages := value.NewList()
	for _, match := range apkProgress.FindAllStringSubmatch(report["output"], -1) {
		packages.Items = append(packages.Items, match[1])
	}
	result.With("stdout", report[""]+report["output"], "stderr", string(out.Stderr), "packages", packages)
	switch {
	case out.ExitCode != 0:
		return hostscript.Failed(result, script.Complaint(out), out)
	case result.Has("_removing") && strings.Contains(report["output"], "not removed due to"):
		return result.With("changed", len(packages.Items) > 0, "failed", true, "msg", "failed to remove package(s): "+report.Text("output"))
	case result.Has("_done") && (len(packages.Items) > 0 || result.At("changed") == true):
		result.With("changed", true, "msg", result.At("_done"))
	}
	if result.At("_diff") == true && len(packages.Items) > 0 {
		result.Set("diff", value.NewDict("prepared", script.Join(apkProgress.FindAllString(report["output"], -1))))
	}
	return result
}
