package software

import (
	"context"
	_ "embed"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/playhook/playhook/executor/internal/host"
	"github.com/playhook/playhook/executor/internal/host/script"
	"github.com/playhook/playhook/executor/internal/module"
	"github.com/playhook/playhook/executor/internal/module/hostscript"
	"github.com/playhook/playhook/executor/internal/module/web"
	"github.com/playhook/playhook/internal/lang/value"
)

//go:embed apt.sh
var aptSource string

var aptFunctions = script.Load(aptSource)

const defaultLockTimeout = 60

var aptUpdateParams = []module.Param{
	{Name: "update_cache_retries", Type: module.Int, Default: 5},
	{Name: "update_cache_retry_max_delay", Type: module.Int, Default: 12},
}

var aptModule = &module.Module{
	Name:    "apt",
	Summary: "Installs, upgrades and removes Debian packages.",
	Params: slices.Concat([]module.Param{
		{Name: "name", Aliases: []string{"package", "pkg"}, Type: module.List},
		{Name: "state", Default: "present", Choices: []string{"absent", "build-dep", "fixed", "latest", "present"}},
		{Name: "deb", Type: module.Path},
		{Name: "upgrade", Default: "no", Choices: []string{"dist", "full", "no", "safe", "yes"}},
		{Name: "update_cache", Aliases: []string{"update-cache"}, Type: module.Bool},
		{Name: "cache_valid_time", Type: module.Int, Default: 0},
		{Name: "default_release", Aliases: []string{"default-release"}},
		{Name: "install_recommends", Aliases: []string{"install-recommends"}, Type: module.Bool},
		{Name: "allow_downgrade", Aliases: []string{"allow-downgrade", "allow_downgrades", "allow-downgrades"}, Type: module.Bool, Default: false},
		{Name: "allow_unauthenticated", Aliases: []string{"allow-unauthenticated"}, Type: module.Bool, Default: false},
		{Name: "dpkg_options", Default: "force-confdef,force-confold"},
		{Name: "lock_timeout", Type: module.Int, Default: defaultLockTimeout},
		{Name: "policy_rc_d", Type: module.Int},
		// Either value of these two holds: apt-get is always used, and nothing is installed for the module's sake.
		{Name: "force_apt_get", Type: module.Bool},
		{Name: "auto_install_module_deps", Type: module.Bool},
	}, aptUpdateParams, switches("allow_change_held_packages", "autoclean", "autoremove", "clean",
		"fail_on_autoremove", "force", "only_upgrade", "purge")),
	Dialect: host.POSIX, CheckMode: true, Diff: true, Async: true, Rehearsable: true,
	Plan:   module.Repeatably(planApt),
	Finish: finishApt,
}

func planApt(ctx context.Context, call *module.Call) (module.Plan, error) {
	want, err := readAptRequest(call.Args)
	if err != nil {
		return module.Plan{}, err
	}
	var report script.Report
	if observer := want.observer(); observer != nil {
		if report, err = hostscript.Ask(ctx, call.Host, observer); err != nil {
			return module.Plan{}, err
		}
	}
	work := want.decide(report)
	result := value.NewDict("changed", false, "cache_updated", false)
	if report.Has("cache_time") {
		result.Set("cache_update_time", report.Int("cache_time"))
	}
	if call.Check {
		work.markManual = nil
	}
	if work.idle() {
		return module.Done(result)
	}
	command, err := work.command(call)
	alone := len(want.specs) == 0 && work.action == nil
	result.With("changed", alone && work.clean, "_only_update", alone, "_diff", call.Diff,
		"_command", host.QuoteAll(append([]string{"apt-get"}, work.action...)...), "_upgrade", want.upgrade != "", "_named", len(want.specs) > 0)
	return module.Plan{Result: result, Command: command, Safety: module.ReadOnlyIf(call.Check)}, err
}

// command does the work, or in check mode only finds out what it would do.
func (w aptWork) command(call *module.Call) (*host.Command, error) {
	args, simulate := call.Args, call.Check
	sh := hostscript.New(aptFunctions, web.Functions).Step("prepare_apt")
	if w.clean && !simulate {
		sh.Add("apt-get clean >/dev/null || exit")
	}
	if w.update {
		update := script.Line("update_lists", args.Int("update_cache_retries"), args.Int("update_cache_retry_max_delay"), args.Int("lock_timeout"))
		if simulate {
			update = "emit cache_updated"
		}
		sh.Add(script.Line("cache_is_fresh", args.Int("cache_valid_time")) + " || " + update + " || exit")
	}
	if len(w.markManual) > 0 {
		// A user who may not do this has what was asked for all the same.
		sh.Add(script.Line("apt-mark", "manual", w.markManual) + " >/dev/null 2>&1 || true")
	}
	if w.action == nil {
		return sh.Command(), nil
	}
	for _, spec := range w.minimums {
		sh.Step("offers_at_least", spec.name, spec.version, args.String("default_release"))
	}
	attachments, err := w.findDebs(sh, call)
	if args.Given("policy_rc_d") && !simulate {
		sh.Step("force_policy", args.Int("policy_rc_d"))
	}
	runner := "apt_get"
	if len(w.debs) > 0 {
		runner = "apt_get_debs"
	}
	command := sh.Step(runner, aptOptions(args).If(simulate, "--simulate"), w.action).Command()
	command.Attachments = attachments
	return command, err
}

func (w aptWork) findDebs(sh *script.Script, call *module.Call) ([]host.Attachment, error) {
	var attachments []host.Attachment
	for i, deb := range w.debs {
		// A local file has an empty attachment, for the sake of the folder that comes with it.
		attachment, file := host.Attachment{Name: fmt.Sprint("request", i)}, script.Path(deb)
		if isURL(deb) {
			var err error
			if attachment, err = web.Download(attachment.Name, deb, true); err != nil {
				return nil, err
			}
			file = script.Word(fmt.Sprintf(`"$playhook_tmp/download%d"`, i))
			sh.Step("download", attachment.Name, file)
		}
		sh.Step("want_deb", file, call.Args.Bool("force") || call.Args.Bool("allow_downgrade"))
		attachments = append(attachments, attachment)
	}
	return attachments, nil
}

func aptOptions(args module.Args) hostscript.Flags {
	// Pattern-Only keeps an unknown name with a dot from being a regular expression, but leaves * the only wildcard.
	options := hostscript.Flags{"-y", "-q", "-o", "DPkg::Lock::Timeout=" + args.String("lock_timeout")}.
		If(!strings.ContainsAny(strings.Join(args.Strings("name"), ""), "?["), "-o", "APT::Cmd::Pattern-Only=true")
	for option := range strings.SplitSeq(args.String("dpkg_options"), ",") {
		options = options.If(option != "", "-o", "Dpkg::Options::=--"+option)
	}
	return options.
		If(args.String("default_release") != "", "-t", args.String("default_release")).
		If(args.Given("install_recommends"), "-o", fmt.Sprint("APT::Install-Recommends=", args.Bool("install_recommends"))).
		If(args.Bool("force"), "--force-yes").
		If(args.Bool("autoremove"), "--auto-remove").
		If(args.Bool("purge"), "--purge").
		If(args.Bool("fail_on_autoremove") && args.String("state") != "absent", "--no-remove").
		If(args.Bool("allow_unauthenticated"), "--allow-unauthenticated").
		If(args.Bool("allow_downgrade"), "--allow-downgrades").
		If(args.Bool("allow_change_held_packages"), "--allow-change-held-packages")
}

var (
	aptSummary = regexp.MustCompile(`(?m)^\d+ upgraded, .*\d+ to remove`)
	aptDidWork = regexp.MustCompile(`(?m)^(Del|Inst|Conf|Setting up) `)
	aptUnknown = regexp.MustCompile(`E: (?:Unable to locate package (\S+)|Package '(\S+)' has no installation candidate)`)
	aptVersion = regexp.MustCompile(`E: Version '(\S+)' for '(\S+)' was not found`)
)

func finishApt(planned module.Result, out host.Output) module.Result {
	report := script.Parse(out.Stdout)
	planned.Set("cache_updated", report.Has("cache_updated"))
	for _, name := range []string{"cache_time", "new_cache_time"} {
		if report.Has(name) {
			planned.Set("cache_update_time", report.Int(name))
		}
	}
	stdout := report[script.Rest]
	if report.Has(script.Rest) {
		planned.With("stdout", stdout, "stderr", string(out.Stderr))
	}
	if out.ExitCode != 0 {
		return hostscript.Failed(planned, aptComplaint(planned, report, out), out)
	}
	summary := aptSummary.FindStringIndex(stdout)
	if summary != nil && strings.ContainsAny(stdout[summary[0]:summary[1]], "123456789") || aptDidWork.MatchString(stdout) ||
		planned.At("_only_update") == true && report.Has("cache_updated") {
		planned.Set("changed", true)
	}
	if planned.At("_named") == true && planned.At("changed") == false {
		// Ansible has no output then, and playbooks test for that.
		planned.Delete("stdout")
		planned.Delete("stderr")
	}
	if planned.At("_upgrade") == true {
		planned.Set("msg", stdout)
	}
	if planned.At("_diff") == true && planned.At("changed") == true && summary != nil {
		end, _, _ := strings.Cut(stdout[summary[1]:], "\n")
		account := stdout[:summary[1]] + end
		if _, after, found := strings.Cut(account, "Reading state information...\n"); found {
			account = after
		}
		planned.Set("diff", value.NewDict("prepared", account))
	}
	return planned
}

func aptComplaint(planned module.Result, report script.Report, out host.Output) string {
	said := script.Complaint(out)
	if match := aptUnknown.FindStringSubmatch(said); match != nil {
		return fmt.Sprintf("No package matching '%s' is available", match[1]+match[2])
	}
	if match := aptVersion.FindStringSubmatch(said); match != nil {
		return fmt.Sprintf("no available installation candidate for %s=%s", match[2], match[1])
	}
	if report.Has(script.Rest) {
		return fmt.Sprintf("'%s' failed: %s", planned.At("_command"), said)
	}
	return said
}
