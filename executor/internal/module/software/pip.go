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
	"github.com/playhook/playhook/internal/lang/shlex"
	"github.com/playhook/playhook/internal/lang/value"
)

//go:embed pip.sh
var pipSource string

var pipFunctions = script.Load(pipSource)

var pipModule = &module.Module{
	Name:    "pip",
	Summary: "Installs and removes Python packages, in a virtual environment if asked.",
	Params: slices.Concat([]module.Param{
		{Name: "name", Type: module.List},
		{Name: "version"},
		{Name: "requirements"},
		{Name: "state", Default: "present", Choices: []string{"absent", "forcereinstall", "latest", "present"}},
		{Name: "extra_args"},
		{Name: "executable", Type: module.Path},
		{Name: "chdir", Type: module.Path},
		{Name: "umask"},
		{Name: "virtualenv", Type: module.Path},
		{Name: "virtualenv_command", Type: module.Path, Default: "virtualenv"},
		{Name: "virtualenv_python"},
	}, switches("virtualenv_site_packages", "editable", "break_system_packages")),
	Dialect: host.POSIX, CheckMode: true, Async: true,
	Plan:   planPip,
	Finish: finishPip,
}

// pipRequirements joins again what splitting a list at its commas took apart, as in a>1,<2 and a[b,c].
func pipRequirements(args module.Args) ([]string, error) {
	var names []string
	for piece := range strings.SplitSeq(strings.Join(args.Strings("name"), ","), ",") {
		piece = strings.TrimSpace(piece)
		switch last := len(names) - 1; {
		case piece == "":
		case last >= 0 && (strings.ContainsAny(piece[:1], "<>=!~") || strings.Count(names[last], "[") > strings.Count(names[last], "]")):
			names[last] += "," + piece
		default:
			names = append(names, piece)
		}
	}
	version := args.String("version")
	switch {
	case version == "" || len(names) == 0:
		return names, nil
	case args.String("state") == "latest":
		return nil, module.Failf("version is incompatible with state=latest")
	case len(names) > 1:
		return nil, module.Failf("'version' argument is ambiguous when installing multiple package distributions. Please specify version restrictions next to each package in 'name' argument.")
	case strings.ContainsAny(names[0], "<>="):
		return nil, module.Failf("The 'version' argument conflicts with any version specifier provided along with a package name. Please keep the version specifier, but remove the 'version' argument.")
	case !strings.ContainsAny(version[:1], "<>=!~"):
		version = "==" + version
	}
	return []string{names[0] + version}, nil
}

func pipArguments(args module.Args, names []string) ([]string, error) {
	extra, err := shlex.Split(args.String("extra_args"))
	if err != nil {
		return nil, fmt.Errorf("extra_args: %w", err)
	}
	words := hostscript.Flags(slices.Concat(map[string][]string{
		"present": {"install"}, "absent": {"uninstall", "-y"}, "latest": {"install", "-U"}, "forcereinstall": {"install", "-U", "--force-reinstall"},
	}[args.String("state")], extra))
	for _, name := range names {
		words = append(words.If(args.Bool("editable") && args.String("state") != "absent" && !slices.Contains(extra, "-e"), "-e"), name)
	}
	return words, nil
}

func virtualenvCommand(args module.Args) ([]any, error) {
	words, err := shlex.Split(args.String("virtualenv_command"))
	if err != nil || len(words) == 0 {
		return nil, module.Failf("virtualenv_command is not a command: %s", args.String("virtualenv_command"))
	}
	if args.Given("virtualenv_python") && (slices.Contains(words, "venv") || strings.HasSuffix(words[0], "pyvenv")) {
		return nil, module.Failf("virtualenv_python should not be used when using the venv module or pyvenv as virtualenv_command")
	}
	return []any{"make_virtualenv", script.Path(words[0]), hostscript.Flags(words[1:]).
		If(args.Bool("virtualenv_site_packages"), "--system-site-packages").Given(args, "virtualenv_python", "-p")}, nil
}

// preparePip starts a script in which run_pip works.
func preparePip(ctx context.Context, call *module.Call) (*script.Script, error) {
	args := call.Args
	interpreter, _, err := call.Task.Var(ctx, "ansible_python_interpreter")
	python, _ := interpreter.(string)
	if !strings.HasPrefix(python, "/") || strings.Contains(python, " ") {
		python = "python3"
	}
	sh := hostscript.New(pipFunctions).Set("virtualenv", script.Path(args.String("virtualenv")),
		"executable", script.Path(args.String("executable")), "python", python, "check", call.Check, "into", "output")
	if err = cmp.Or(err, hostscript.Umask(sh, args)); err != nil {
		return nil, err
	}
	if args.Given("chdir") {
		sh.Step("cd", "--", script.Path(args.String("chdir")))
	}
	if args.Bool("break_system_packages") {
		sh.Add("export PIP_BREAK_SYSTEM_PACKAGES=1")
	}
	if args.String("virtualenv") != "" {
		command, err := virtualenvCommand(args)
		if err != nil {
			return nil, err
		}
		sh.Step(command...)
	}
	return sh, nil
}

func planPip(ctx context.Context, call *module.Call) (module.Plan, error) {
	args := call.Args
	if !args.Given("name") && !args.Given("requirements") {
		return module.Plan{}, module.Failf("one of the following is required: name, requirements")
	}
	names, err := pipRequirements(args)
	if err = cmp.Or(err, args.Exclusive("name", "requirements"), args.Exclusive("executable", "virtualenv")); err != nil {
		return module.Plan{}, err
	}
	words, err := pipArguments(args, names)
	if err != nil {
		return module.Plan{}, err
	}
	pip, err := hideURLs(words, names, args.String("requirements"))
	if err != nil {
		return module.Plan{}, err
	}
	sh, err := preparePip(ctx, call)
	if err != nil {
		return module.Plan{}, err
	}
	result := value.NewDict("changed", false, "cmd", value.Strings(hostscript.Flags(words).Given(args, "requirements", "-r")))
	for _, name := range []string{"name", "version", "state", "requirements", "virtualenv"} {
		result.Set(name, args.At(name))
	}
	state := args.String("state")
	var attachments []host.Attachment
	switch {
	case len(names) == 0 && !args.Given("requirements"):
		call.Task.Warn("No valid name or requirements file found.")
		sh.Step("true")
	case call.Check && (len(names) == 0 || args.Given("extra_args") || state == "latest" || state == "forcereinstall"):
		return module.Done(result.With("changed", true))
	case call.Check:
		result.Set("_predict", value.Strings(names))
		sh.Step("list_into", "before")
	// pip may build these again each time, so only the list of packages tells.
	case args.Given("requirements") || args.Bool("editable") || slices.ContainsFunc(names, isURL):
		attachments = pip.addTo(sh.Step("list_into", "before"))
		sh.Step("list_into", "after")
	default:
		attachments = pip.addTo(sh)
	}
	command := sh.Command()
	command.Attachments = attachments
	return module.Plan{Result: result, Command: command, Safety: module.ReadOnlyIf(call.Check)}, nil
}

var pipDidWork = regexp.MustCompile(`(?m)^\s*Successfully (un)?installed `)

func finishPip(result module.Result, out host.Output) module.Result {
	report := script.Parse(out.Stdout)
	result.With("stdout", report["output"], "stderr", string(out.Stderr))
	if out.ExitCode != 0 {
		message := script.Complaint(out)
		if report.Has("output") {
			message = fmt.Sprintf("stdout: %s\n:stderr: %s", report["output"], out.Stderr)
		}
		return hostscript.Failed(result, message, out)
	}
	changed := pipDidWork.MatchString(report["output"])
	if report.Has("after") && result.At("state") != "forcereinstall" {
		changed = report["before"] != report["after"]
	}
	if names, ok := result.At("_predict").(*value.List); ok {
		changed = slices.ContainsFunc(names.Items, func(name value.Value) bool {
			return isSatisfied(value.Str(name), report.Lines("before")) == (result.At("state") == "absent")
		})
	}
	return result.With("changed", changed || report.Has("created"))
}
