package software

import (
	"cmp"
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

//go:embed dnf.sh
var dnfSource string

var dnfFunctions = script.Load(dnfSource)

var dnfModule = &module.Module{
	Name:    "dnf",
	Aliases: []string{"yum", "dnf5"},
	Summary: "Installs, upgrades and removes RPM packages.",
	Params: slices.Concat([]module.Param{
		{Name: "name", Aliases: []string{"pkg"}, Type: module.List},
		{Name: "state", Choices: []string{"absent", "present", "installed", "removed", "latest"}},
		{Name: "enablerepo", Type: module.List},
		{Name: "disablerepo", Type: module.List},
		{Name: "enable_plugin", Type: module.List},
		{Name: "disable_plugin", Type: module.List},
		{Name: "exclude", Type: module.List},
		{Name: "disable_excludes"},
		{Name: "conf_file"},
		{Name: "installroot", Default: "/"},
		{Name: "releasever"},
		{Name: "download_dir"},
		{Name: "best", Type: module.Bool},
		{Name: "nobest", Type: module.Bool},
		{Name: "install_weak_deps", Type: module.Bool, Default: true},
		{Name: "sslverify", Type: module.Bool, Default: true},
		{Name: "validate_certs", Type: module.Bool, Default: true},
		{Name: "update_cache", Aliases: []string{"expire-cache"}, Type: module.Bool, Default: false},
		{Name: "use_backend", Aliases: []string{"use"}, Choices: []string{"auto", "dnf", "dnf4", "dnf5", "yum", "yum4"}},
		{Name: "list"},
		{Name: "lock_timeout", Type: module.Int},
	}, switches("allow_downgrade", "allowerasing", "autoremove", "bugfix", "security", "cacheonly",
		"disable_gpg_check", "download_only", "skip_broken", "update_only")),
	Dialect: host.POSIX, CheckMode: true, Diff: true, Async: true, Rehearsable: true,
	Lacks:  dnfLacks,
	Plan:   planDnf,
	Finish: finishDnf,
}

func dnfOptions(args module.Args) hostscript.Flags {
	var options hostscript.Flags
	// A later option wins, and disablerepo: '*' is usually followed by exceptions.
	for _, name := range []string{"disablerepo", "enablerepo", "disable_plugin", "enable_plugin", "exclude"} {
		for _, item := range args.Strings(name) {
			item = strings.TrimSpace(item)
			options = options.If(item != "", "--"+strings.ReplaceAll(name, "_", "")+"="+item)
		}
	}
	return options.
		Given(args, "conf_file", "-c").
		If(args.Given("disable_excludes"), "--disableexcludes="+args.String("disable_excludes")).
		If(args.Given("releasever"), "--releasever="+args.String("releasever")).
		If(args.String("installroot") != "/", "--installroot="+args.String("installroot")).
		If(args.Given("best") || args.Given("nobest"), fmt.Sprint("--setopt=best=", args.Bool("best") || args.At("nobest") == false)).
		If(!args.Bool("install_weak_deps"), "--setopt=install_weak_deps=False").
		If(!args.Bool("sslverify"), "--setopt=sslverify=False").
		If(args.Bool("disable_gpg_check"), "--nogpgcheck").
		// Unlike Ansible, dnf trusts a package file by default.
		If(!args.Bool("disable_gpg_check"), "--setopt=localpkg_gpgcheck=True").
		If(args.Bool("cacheonly"), "--cacheonly").
		If(args.Bool("update_cache"), "--setopt=metadata_expire=0", "--setopt=*.metadata_expire=0").
		If(!args.Bool("autoremove"), "--setopt=clean_requirements_on_remove=False")
}

// dnfPrograms lists the programs that may serve use_backend, best first. Where dnf 5 is dnf, dnf 4 is dnf4 or dnf-3.
func dnfPrograms(args module.Args) string {
	switch args.String("use_backend") {
	case "dnf5":
		return "dnf5"
	case "dnf", "dnf4", "yum4":
		return "dnf4 dnf-3 dnf"
	}
	return "dnf yum"
}

var hasVersion = regexp.MustCompile(`-\d+[.:]|[<=]|\.rpm$`)

// dnfWork is the specs for each of dnf's commands.
type dnfWork struct {
	install, upgrade, remove []string
	upgradeAll, autoremove   bool
}

func (w dnfWork) idle() bool {
	return len(w.install)+len(w.upgrade)+len(w.remove) == 0 && !w.upgradeAll && !w.autoremove
}

// decideDnf takes a report that has a field for each spec that rpm found. Only dnf knows about groups,
// comparisons, and all that a pattern stands for.
func decideDnf(args module.Args, specs []string, installed script.Report) dnfWork {
	state := args.String("state")
	removing := state == "absent" || state == "removed" || state == "" && args.Bool("autoremove")
	work := dnfWork{autoremove: len(specs) == 0 && args.Bool("autoremove")}
	for _, spec := range specs {
		switch found, group := installed.Has("has "+spec), strings.HasPrefix(spec, "@"); {
		case removing:
			if found || group || strings.ContainsAny(spec, "<=>") {
				work.remove = append(work.remove, spec)
			}
		case state == "latest" && spec == "*":
			work.upgradeAll = true
		default:
			if (!found || strings.ContainsAny(spec, "*?[")) && (state != "latest" || !args.Bool("update_only")) {
				work.install = append(work.install, spec)
			}
			if state == "latest" && (found || group) {
				work.upgrade = append(work.upgrade, spec)
			}
		}
	}
	return work
}

func planDnf(ctx context.Context, call *module.Call) (module.Plan, error) {
	args := call.Args
	specs, err := packageNames(args)
	if err = cmp.Or(err, args.Exclusive("best", "nobest"), dnfLacks(call)); err != nil {
		return module.Plan{}, err
	}
	if !args.Bool("validate_certs") {
		return module.Plan{}, module.NeedsAnsible("validate_certs: false")
	}
	observer := hostscript.New(dnfFunctions).Set("root", args.String("installroot")).Step("need", "rpm")
	for _, spec := range specs {
		if !isURL(spec) {
			observer.Step("flag", "has "+spec, "is_installed", spec)
		}
	}
	installed, err := hostscript.Ask(ctx, call.Host, observer)
	if err != nil {
		return module.Plan{}, err
	}
	work := decideDnf(args, specs, installed)
	result := value.NewDict("changed", false, "msg", "Nothing to do", "rc", 0, "results", value.NewList())
	sh := hostscript.New(dnfFunctions).Set("root", args.String("installroot"), "options", script.Line(dnfOptions(args)),
		"programs", dnfPrograms(args))
	requests, err := work.download(sh, args)
	if err != nil {
		return module.Plan{}, err
	}
	switch {
	case work.idle() && args.Bool("update_cache"):
		if len(specs) == 0 {
			result.Set("msg", "Cache updated")
		}
		sh.Step("transact", "makecache")
	case work.idle():
		return module.Done(result)
	case call.Check:
		work.addTo(sh, args, "predict")
	default:
		work.addTo(sh.Add("field before; list_installed"), args, "transact")
		sh.Add("field after; list_installed")
	}
	result.With("_check", call.Check, "_download", args.Bool("download_only"), "_diff", call.Diff)
	command := sh.Command()
	command.Attachments = requests
	return module.Plan{Result: result, Command: command, Safety: module.ReadOnlyIf(call.Check && !work.idle())}, nil
}

// download has the host fetch the packages that are URLs, which dnf would show in the process list.
func (w dnfWork) download(sh *script.Script, args module.Args) ([]host.Attachment, error) {
	var requests []host.Attachment
	for i, spec := range w.install {
		if !isURL(spec) {
			continue
		}
		request, err := web.Download(fmt.Sprint("request", i), spec, args.Bool("sslverify"))
		if err != nil {
			return nil, err
		}
		sh.Use(web.Functions).Step("download", request.Name, w.installWord(i))
		requests = append(requests, request)
	}
	return requests, nil
}

// installWord is what dnf is told for an item of install. It knows a file by its ending.
func (w dnfWork) installWord(i int) script.Word {
	if isURL(w.install[i]) {
		return script.Word(fmt.Sprintf(`"$playhook_tmp/download%d.rpm"`, i))
	}
	return script.Word(host.Quote(w.install[i]))
}

// addTo adds the transactions, each as the arguments of runner.
func (w dnfWork) addTo(sh *script.Script, args module.Args, runner string) {
	options := hostscript.Flags{}.
		If(args.Bool("allowerasing"), "--allowerasing").If(args.Bool("skip_broken"), "--skip-broken").
		If(args.Bool("download_only"), "--downloadonly").
		If(args.Bool("download_only") && args.Given("download_dir"), "--destdir="+args.String("download_dir"))
	if len(w.install) > 0 {
		sh.Add("set --")
		for i, spec := range w.install {
			word := w.installWord(i)
			keep := `set -- "$@" ` + script.Line(word)
			if !args.Bool("allow_downgrade") && (isURL(spec) || hasVersion.MatchString(spec)) {
				keep = script.Line("would_downgrade", word) + " || " + keep
			}
			sh.Add(keep)
		}
		sh.Add(`[ $# = 0 ] || ` + script.Line(runner, "install", options) + ` "$@" || exit`)
	}
	if w.upgradeAll {
		w.upgrade = nil
	}
	if w.upgradeAll || len(w.upgrade) > 0 {
		sh.Step(runner, "upgrade", options.If(args.Bool("security"), "--security").If(args.Bool("bugfix"), "--bugfix"), w.upgrade)
	}
	if len(w.remove) > 0 {
		sh.Step(runner, "remove", w.remove)
	}
	if w.autoremove {
		sh.Step(runner, "autoremove")
	}
}

var dnfUnknown = regexp.MustCompile(`(?m)^No match for argument: (.+)$|^No package (\S+) available`)

// dnfProblem finds why the dependencies cannot be met, which follows the progress lines of dnf 5.
var dnfProblem = regexp.MustCompile(`(?s)\n ?Problem( \d+)?: .*`)

func finishDnf(result module.Result, out host.Output) module.Result {
	report := script.Parse(out.Stdout)
	if out.ExitCode != 0 {
		message, failures := script.Complaint(out), value.NewList()
		if problem := dnfProblem.FindString(message); problem != "" {
			message = "Depsolve Error occurred: " + problem
		}
		for _, match := range dnfUnknown.FindAllStringSubmatch(report["output"]+string(out.Stderr), -1) {
			message = "Failed to install some of the specified packages"
			failures.Items = append(failures.Items, fmt.Sprintf("No package %s available.", match[1]+match[2]))
		}
		return hostscript.Failed(result, message, out).With("failures", failures)
	}
	before, after := report.Lines("before"), report.Lines("after")
	results := slices.Concat(onlyIn(after, before, "Installed: "), onlyIn(before, after, "Removed: "))
	planned := strings.Contains(report["output"], "Transaction Summary")
	switch {
	case len(results) > 0 || planned && result.At("_download") == true:
		result.With("changed", true, "msg", "", "results", value.Strings(results))
	case planned && result.At("_check") == true:
		result.With("changed", true, "msg", "Check mode: No changes made, but would have if not in check mode")
	}
	if result.At("_diff") == true && result.At("changed") == true {
		result.Set("diff", value.NewDict("prepared", cmp.Or(script.Join(results), report["output"])))
	}
	return result
}

// onlyIn lists, in order and after a prefix, the packages that others lacks.
func onlyIn(packages, others []string, prefix string) []string {
	var lines []string
	others = slices.Sorted(slices.Values(others))
	for _, name := range slices.Sorted(slices.Values(packages)) {
		// rpm lists imported keys as packages.
		if _, found := slices.BinarySearch(others, name); !found && !strings.HasPrefix(name, "gpg-pubkey-") {
			lines = append(lines, prefix+name)
		}
	}
	return lines
}

var dnfLacks = module.LacksParams("list", "lock_timeout")
