// Package git has the module that checks out repositories on a host.
package git

import (
	"cmp"
	"context"
	_ "embed"
	"net/url"
	"regexp"
	"strings"

	"github.com/playhook/playhook/executor/internal/host"
	"github.com/playhook/playhook/executor/internal/host/script"
	"github.com/playhook/playhook/executor/internal/module"
	"github.com/playhook/playhook/executor/internal/module/hostscript"
	"github.com/playhook/playhook/internal/lang/value"
)

//go:embed git.sh
var source string

var functions = script.Load(source)

// Modules lists the package's modules.
func Modules() []*module.Module { return []*module.Module{gitModule} }

var gitModule = &module.Module{
	Name:    "git",
	Summary: "Clones a repository, and keeps it at a branch, tag or commit.",
	Params: []module.Param{
		{Name: "repo", Aliases: []string{"name"}, Required: true},
		{Name: "dest", Type: module.Path},
		{Name: "version", Default: "HEAD"},
		{Name: "remote", Default: "origin"},
		{Name: "refspec"},
		{Name: "reference"},
		{Name: "depth", Type: module.Int},
		{Name: "clone", Type: module.Bool, Default: true},
		{Name: "update", Type: module.Bool, Default: true},
		{Name: "force", Type: module.Bool, Default: false},
		{Name: "bare", Type: module.Bool, Default: false},
		{Name: "single_branch", Type: module.Bool, Default: false},
		{Name: "recursive", Type: module.Bool, Default: true},
		{Name: "track_submodules", Type: module.Bool, Default: false},
		{Name: "separate_git_dir", Type: module.Path},
		{Name: "archive", Type: module.Path},
		{Name: "archive_prefix"},
		{Name: "executable", Type: module.Path},
		{Name: "umask", Type: module.Raw},
		{Name: "key_file", Type: module.Path},
		{Name: "ssh_opts"},
		{Name: "accept_hostkey", Type: module.Bool, Default: false},
		{Name: "accept_newhostkey", Type: module.Bool, Default: false},
		{Name: "verify_commit", Type: module.Bool, Default: false},
		{Name: "gpg_allowlist", Aliases: []string{"gpg_whitelist"}, Type: module.List},
	},
	Dialect: host.POSIX, CheckMode: true, Diff: true, Async: true,
	Plan:   module.Repeatably(plan),
	Finish: finish,
}

func check(args module.Args) error {
	for _, name := range []string{"version", "remote"} {
		if text := args.String(name); text == "" || text[0] == '-' {
			return module.Failf("%q is not a valid %s", text, name)
		}
	}
	switch {
	case args.String("dest") == "" && args.Bool("clone"):
		return module.Failf("the destination directory must be specified unless clone=no")
	case args.Given("archive_prefix") && !args.Given("archive"):
		return module.Failf("missing parameter(s) required by 'archive_prefix': archive")
	case args.Given("archive") && archiveFormat(args) == "":
		return module.Failf("Unable to get file extension from archive file name : %s", args.String("archive"))
	case args.Bool("bare") && args.Given("separate_git_dir"):
		return module.Failf("parameters are mutually exclusive: separate_git_dir|bare")
	case args.Bool("accept_hostkey") && args.Bool("accept_newhostkey"):
		return module.Failf("parameters are mutually exclusive: accept_hostkey|accept_newhostkey")
	}
	return args.NotNative("verify_commit")
}

func archiveFormat(args module.Args) string {
	for _, format := range []string{"zip", "tar", "tar.gz", "tgz"} {
		if strings.HasSuffix(args.String("archive"), "."+format) {
			return format
		}
	}
	return ""
}

// sshOptions is text for GIT_SSH_COMMAND, which a shell reads again.
func sshOptions(args module.Args) string {
	options := hostscript.Flags{}.
		If(args.String("ssh_opts") != "", args.String("ssh_opts")).
		If(args.Bool("accept_hostkey"), "-o StrictHostKeyChecking=no").
		If(args.Bool("accept_newhostkey"), "-o StrictHostKeyChecking=accept-new").
		If(args.String("key_file") != "", "-i", string(script.Path(args.String("key_file"))), "-o IdentitiesOnly=yes")
	return strings.Join(options.If(len(options) > 0, "-o BatchMode=yes"), " ")
}

// withLogin matches an HTTP address with a login. Unlike url.Parse, git takes a password with characters such as ^ unescaped.
var withLogin = regexp.MustCompile(`^(https?://)([^/?#:]*)(?::([^/?#]*))?@([^/?#@]*)(.*)$`)

// setLogin takes a user and a password out of an HTTP address, since git would show them in the process list.
func setLogin(sh *script.Script, repo string) {
	parts := withLogin.FindStringSubmatch(repo)
	if parts == nil {
		sh.Set("repo_with_login", "")
		return
	}
	server := parts[1] + parts[4]
	sh.Set("repo_with_login", repo, "username", unescape(parts[2]), "password", unescape(parts[3]), "repo", server+parts[5], "server", server)
}

var escaped = regexp.MustCompile(`%[0-9A-Fa-f]{2}`)

// unescape leaves alone a % that starts no escape, as git does.
func unescape(text string) string {
	return escaped.ReplaceAllStringFunc(text, func(escape string) string {
		plain, _ := url.PathUnescape(escape)
		return plain
	})
}

func plan(_ context.Context, call *module.Call) (module.Plan, error) {
	args := call.Args
	sh := hostscript.New(functions)
	if err := cmp.Or(check(args), hostscript.Umask(sh, args)); err != nil {
		return module.Plan{}, err
	}
	for _, name := range []string{"dest", "archive", "separate_git_dir"} {
		sh.Set(name, script.Path(args.String(name)))
	}
	for _, name := range []string{"repo", "version", "remote", "refspec", "reference", "archive_prefix"} {
		sh.Set(name, args.String(name))
	}
	for _, name := range []string{"clone", "update", "force", "bare", "single_branch", "recursive", "track_submodules"} {
		sh.Set(name, args.Bool(name))
	}
	// git ignores the depth of a clone from a plain path.
	if repo := args.String("repo"); strings.HasPrefix(repo, "/") || strings.HasPrefix(repo, "~") {
		sh.Set("repo", script.Path(repo)).Add("repo=file://$repo")
	}
	setLogin(sh, args.String("repo"))
	depth := ""
	if args.Int("depth") > 0 {
		depth = args.String("depth")
	}
	sh.Set("depth", depth, "git", script.Path(cmp.Or(args.String("executable"), "git")), "ssh_options", sshOptions(args),
		"archive_format", archiveFormat(args), "check", call.Check, "diff", call.Diff, "resumed", call.Resumed != nil)
	return module.Plan{Result: value.NewDict("changed", false), Command: sh.Step("sync_repository").Command(), Safety: module.ReadOnlyIf(call.Check)}, nil
}

func finish(result module.Result, out host.Output) module.Result {
	report := script.Parse(out.Stdout)
	for _, name := range []string{"before", "after"} {
		result.Set(name, nil)
		if report[name] != "" {
			result.Set(name, report[name])
		}
	}
	if report.Has("warning") {
		result.Set("warnings", value.NewList(report["warning"]))
	}
	if out.ExitCode != 0 {
		return hostscript.Failed(result, script.Complaint(out), out).With("stderr", string(out.Stderr))
	}
	changed := report["before"] != report["after"]
	for _, sign := range []string{"new", "edits_discarded", "remote_url_changed", "submodules_changed", "archived", "git_dir_now"} {
		changed = changed || report.Has(sign)
	}
	if !report.Has("new") {
		result.Set("remote_url_changed", report.Has("remote_url_changed"))
	}
	if report.Has("submodules_changed") {
		result.Set("submodules_changed", true)
	}
	if report.Has("edits_discarded") {
		result.Set("msg", "Local modifications exist in the destination")
	}
	if report.Has("git_dir_now") {
		result.With("git_dir_before", report["git_dir_before"], "git_dir_now", report["git_dir_now"])
	}
	if report.Has("diff") {
		result.Set("diff", value.NewDict("prepared", report["diff"]))
	}
	return result.With("changed", changed)
}
