package software

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/playhook/playhook/executor/internal/host"
	"github.com/playhook/playhook/executor/internal/module"
	"github.com/playhook/playhook/executor/internal/module/remotefile"
	"github.com/playhook/playhook/executor/internal/module/web"
	"github.com/playhook/playhook/internal/lang/value"
)

// deb822Fields are in the order and spelling of Ansible's files, so that one written by it needs no change.
var deb822Fields = []struct {
	field string
	param module.Param
}{
	{"Allow-Downgrade-To-Insecure", module.Param{Name: "allow_downgrade_to_insecure", Type: module.Bool}},
	{"Allow-Insecure", module.Param{Name: "allow_insecure", Type: module.Bool}},
	{"Allow-Weak", module.Param{Name: "allow_weak", Type: module.Bool}},
	{"Architectures", module.Param{Name: "architectures", Type: module.List}},
	{"By-Hash", module.Param{Name: "by_hash", Type: module.Bool}},
	{"Check-Date", module.Param{Name: "check_date", Type: module.Bool}},
	{"Check-Valid-Until", module.Param{Name: "check_valid_until", Type: module.Bool}},
	{"Components", module.Param{Name: "components", Type: module.List}},
	{"Date-Max-Future", module.Param{Name: "date_max_future", Type: module.Int}},
	{"Enabled", module.Param{Name: "enabled", Type: module.Bool}},
	{"Inrelease-Path", module.Param{Name: "inrelease_path"}},
	{"Languages", module.Param{Name: "languages", Type: module.List}},
	{"X-Repolib-Name", module.Param{Name: "name", Required: true}},
	{"Pdiffs", module.Param{Name: "pdiffs", Type: module.Bool}},
	{"Signed-By", module.Param{Name: "signed_by"}},
	{"Suites", module.Param{Name: "suites", Type: module.List}},
	{"Targets", module.Param{Name: "targets", Type: module.List}},
	{"Trusted", module.Param{Name: "trusted", Type: module.Bool}},
	{"Types", module.Param{Name: "types", Type: module.List, Default: value.NewList("deb"), Choices: []string{"deb", "deb-src"}}},
	{"URIs", module.Param{Name: "uris", Type: module.List}},
}

var deb822Module = &module.Module{
	Name:    "deb822_repository",
	Summary: "Manages an apt source in a .sources file, and its signing key.",
	Params:  deb822Params(),
	Dialect: host.POSIX, CheckMode: true, Diff: true, Async: true,
	Plan:   module.Repeatably(planDeb822),
	Finish: remotefile.Finish,
}

func deb822Params() []module.Param {
	params := []module.Param{
		presence,
		{Name: "mode", Type: module.Raw, Default: "0644"},
		// Either value holds, since nothing is installed for the module's sake.
		{Name: "install_python_debian", Type: module.Bool},
	}
	for _, f := range deb822Fields {
		params = append(params, f.param)
	}
	return params
}

func formatDeb822(args module.Args) string {
	var text strings.Builder
	for _, f := range deb822Fields {
		name := f.param.Name
		content := args.String(name)
		switch {
		case !args.Given(name):
			continue
		case f.param.Type == module.Bool:
			content = map[bool]string{true: "yes", false: "no"}[args.Bool(name)]
		case f.param.Type == module.List:
			content = strings.Join(args.Strings(name), " ")
		}
		if content = strings.TrimSpace(content); !strings.Contains(content, "\n") {
			text.WriteString(strings.TrimSpace(f.field+": "+content) + "\n")
			continue
		}
		// A blank line would end the stanza.
		text.WriteString(f.field + ":\n")
		for line := range strings.Lines(content) {
			if line = strings.TrimSpace(line); line == "" {
				line = "."
			}
			text.WriteString("    " + line + "\n")
		}
	}
	return text.String()
}

var (
	slugSpace    = regexp.MustCompile(`[_\s]+`)
	notInSlug    = regexp.MustCompile(`[^a-z0-9-]+`)
	keyToFetch   = regexp.MustCompile(`^(https?|ftp|file)://\S+$`)
	keyringKinds = []string{".gpg", ".asc"}
)

func planDeb822(ctx context.Context, call *module.Call) (module.Plan, error) {
	args := call.Args
	slug := notInSlug.ReplaceAllString(slugSpace.ReplaceAllString(strings.ToLower(args.String("name")), "-"), "")
	if slug == "" {
		return module.Plan{}, module.Failf("name must have a letter or a digit")
	}
	mode, err := remotefile.ParseMode(args.At("mode"))
	if err != nil {
		return module.Plan{}, err
	}
	var probe remotefile.Probe
	ask := func(path string, mode remotefile.Mode) *remotefile.File {
		return probe.File(remotefile.Query{Path: path, Follow: true, Content: true, Attrs: remotefile.Attrs{Mode: mode}})
	}
	sources, keyrings := ask("/etc/apt/sources.list.d/"+slug+".sources", mode), []*remotefile.File{}
	for _, kind := range keyringKinds {
		// apt reads keys as an unprivileged user.
		keyrings = append(keyrings, ask("/etc/apt/keyrings/"+slug+kind, remotefile.ExactMode(0o644)))
	}
	if err := probe.Run(ctx, call.Host); err != nil {
		return module.Plan{}, err
	}
	var change remotefile.Change
	result := value.NewDict("repo", nil, "dest", sources.Path, "key_filename", nil)
	if args.String("state") == "absent" {
		for _, file := range slices.DeleteFunc(append(keyrings, sources), func(f *remotefile.File) bool { return !f.Exists() }) {
			change.Run("rm", "-f", "--", file.Path)
		}
	} else {
		err = saveDeb822(ctx, call, &change, sources, keyrings, result)
	}
	return module.Plan{Result: result.With("changed", !change.Empty()), Command: change.Command("")}, err
}

func saveDeb822(ctx context.Context, call *module.Call, change *remotefile.Change, sources *remotefile.File, keyrings []*remotefile.File, result module.Result) error {
	args := module.Args{Dict: call.Args.Copy()}
	if address := args.String("signed_by"); keyToFetch.MatchString(address) {
		key, err := web.Fetch(ctx, call, address, true)
		if err != nil {
			return err
		}
		keyring := keyrings[0]
		if strings.Contains(key, armorStart) {
			keyring = keyrings[1]
		}
		if _, err := change.Save(call, keyring, key, value.NewDict()); err != nil {
			return err
		}
		args.Set("signed_by", keyring.Path)
		result.Set("key_filename", keyring.Path)
	}
	stanza := formatDeb822(args)
	_, err := change.Save(call, sources, stanza, result.With("repo", stanza))
	return err
}
