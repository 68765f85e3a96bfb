package account

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/playhook/playhook/executor/internal/host"
	"github.com/playhook/playhook/executor/internal/host/script"
	"github.com/playhook/playhook/executor/internal/module"
	"github.com/playhook/playhook/executor/internal/module/hostscript"
	"github.com/playhook/playhook/executor/internal/module/remotefile"
	"github.com/playhook/playhook/executor/internal/module/web"
	"github.com/playhook/playhook/internal/lang/value"
)

var authorizedKeyModule = &module.Module{
	Name:       "authorized_key",
	Collection: "ansible.posix",
	Summary:    "Adds and removes the SSH keys that may log in as a user.",
	Params: []module.Param{
		{Name: "user", Required: true},
		{Name: "key", Required: true},
		presence,
		{Name: "path", Type: module.Path},
		{Name: "manage_dir", Type: module.Bool, Default: true},
		{Name: "key_options"},
		{Name: "comment"},
		{Name: "exclusive", Type: module.Bool, Default: false},
		{Name: "follow", Type: module.Bool, Default: false},
		{Name: "validate_certs", Type: module.Bool, Default: true},
	},
	Dialect: host.POSIX, CheckMode: true, Diff: true, Async: true, Rehearsable: true,
	Edits: func(args module.Args) string {
		return cmp.Or(args.String("path"), "~"+args.String("user")+keysInHome)
	},
	Plan:   module.Repeatably(planAuthorizedKey),
	Finish: remotefile.Finish,
}

const keysInHome = "/.ssh/authorized_keys"

// userKey is a line of authorized_keys.
type userKey struct{ options, kind, blob, comment string }

const quotedOrPlain = `"(?:[^"\\]|\\.)*"|[^\s",]`

var (
	userKeyLine = regexp.MustCompile(`^(?:((?:` + quotedOrPlain + `|,)+)\s+)??((?:ssh|ecdsa|sk|rsa|webauthn)-[\w@.-]+)\s+(\S+)\s*(.*)$`)
	keyOption   = regexp.MustCompile(`(?:` + quotedOrPlain + `)+`)
	keySource   = regexp.MustCompile(`^(https?|file)://\S+$`)
)

func parseUserKey(line string) (userKey, bool) {
	line = strings.TrimSpace(line)
	match := userKeyLine.FindStringSubmatch(line)
	if match == nil || line[0] == '#' {
		return userKey{}, false
	}
	return userKey{options: match[1], kind: match[2], blob: match[3], comment: match[4]}, true
}

func (k userKey) String() string {
	return strings.TrimSpace(strings.Join([]string{k.options, k.kind, k.blob, k.comment}, " "))
}

// sorted has its options in one order, for comparing.
func (k userKey) sorted() userKey {
	k.options = strings.Join(slices.Sorted(slices.Values(keyOption.FindAllString(k.options, -1))), ",")
	return k
}

func wantedUserKeys(args module.Args, text string) ([]userKey, error) {
	var keys []userKey
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		key, ok := parseUserKey(line)
		if !ok {
			return nil, module.Failf("invalid key specified: %s", line)
		}
		if args.Given("key_options") {
			key.options = strings.Join(keyOption.FindAllString(args.String("key_options"), -1), ",")
		}
		if args.Given("comment") {
			key.comment = strings.TrimSpace(args.String("comment"))
		}
		keys = append(keys, key)
	}
	return keys, nil
}

// editUserKeys leaves comments and the order of the keys as they are.
func editUserKeys(lines []string, wanted []userKey, present, exclusive bool) []string {
	var edited []string
	seen := map[string]bool{}
	for _, line := range lines {
		old, ok := parseUserKey(line)
		at := slices.IndexFunc(wanted, func(k userKey) bool { return k.blob == old.blob })
		switch {
		case !ok || at < 0 && (!exclusive || !present):
		case at < 0 || !present || seen[old.blob]:
			continue
		case wanted[at].sorted() != old.sorted():
			line = wanted[at].String()
		}
		edited, seen[old.blob] = append(edited, line), true
	}
	for _, key := range wanted {
		if present && !seen[key.blob] {
			edited, seen[key.blob] = append(edited, key.String()), true
		}
	}
	return edited
}

// keyFiles is an authorized_keys file, with what a link at its place leads to, its folder and its owner.
type keyFiles struct {
	file, followed, dir *remotefile.File
	passwd              entry
}

func observeKeyFiles(ctx context.Context, call *module.Call, path string) (keyFiles, error) {
	dir, _ := remotefile.Split(path)
	var probe remotefile.Probe
	found := keyFiles{
		file:     probe.File(remotefile.Query{Path: path, Follow: call.Args.Bool("follow")}),
		followed: probe.File(remotefile.Query{Path: path, Follow: true, Content: true}),
		dir:      probe.File(remotefile.Query{Path: cmp.Or(dir, ".")}),
	}
	answer := probe.Ask(hostscript.New(functions).Step("report_entries", "passwd", call.Args.String("user")))
	err := probe.Run(ctx, call.Host)
	found.passwd = namedEntry(answer(), "passwd", call.Args.String("user"))
	return found, err
}

func findKeyFiles(ctx context.Context, call *module.Call) (keyFiles, error) {
	user, path := call.Args.String("user"), call.Args.String("path")
	found, err := observeKeyFiles(ctx, call, cmp.Or(path, "~"+user+keysInHome))
	switch {
	case err != nil:
		return found, err
	case found.passwd == nil && call.Check && path == "":
		return found, module.Failf("Either user must exist or you must provide full path to key file in check mode")
	case found.passwd == nil && !call.Check:
		return found, module.Failf(`Failed to lookup user %s: "getpwnam(): name not found: '%[1]s'"`, user)
	case path == "" && strings.HasPrefix(found.file.Path, "~"):
		// The shell does not expand a name such as user@domain.
		return observeKeyFiles(ctx, call, found.passwd.at(homeField)+keysInHome)
	}
	return found, nil
}

func (f keyFiles) lines() ([]string, error) {
	text, err := f.followed.Text()
	lines := script.Lines(text)
	if f.file.Stat.Is(remotefile.Symlink) {
		// The user's link could lead to a file that only root may read.
		lines = slices.DeleteFunc(lines, func(line string) bool { _, ok := parseUserKey(line); return !ok })
	}
	return lines, err
}

func (f keyFiles) write(call *module.Call, content string) (*host.Command, error) {
	uid, _ := value.Int(f.passwd.at(uidField))
	gid, _ := value.Int(f.passwd.at(primaryGIDField))
	owned := remotefile.Wanted{UID: uid, GID: gid}
	var change remotefile.Change
	switch private := owned.WithMode(remotefile.ExactMode(0o700)); {
	case !f.dir.Exists() && call.Args.Bool("manage_dir"):
		change.MakeDirs(private, f.dir.Missing()...)
	case !f.dir.Exists():
		change.MakeParents(f.file)
	case call.Args.Bool("manage_dir") && f.dir.Stat.Is(remotefile.Directory):
		change.Set(private.Against(f.dir.Stat), f.dir.Path)
	}
	write := remotefile.Write{Path: f.file.Real, Old: f.file.Stat, Wanted: owned.WithMode(remotefile.ExactMode(0o600))}
	err := change.Write(call, write.Edit(f.followed, content))
	return change.Command(""), err
}

func planAuthorizedKey(ctx context.Context, call *module.Call) (module.Plan, error) {
	args := call.Args
	text, err := args.String("key"), args.OneLine("comment")
	if err == nil && keySource.MatchString(strings.TrimSpace(text)) {
		text, err = web.Fetch(ctx, call, strings.TrimSpace(text), args.Bool("validate_certs"))
	}
	if err != nil {
		return module.Plan{}, err
	}
	wanted, err := wantedUserKeys(args, text)
	if err != nil {
		return module.Plan{}, err
	}
	found, err := findKeyFiles(ctx, call)
	if err != nil {
		return module.Plan{}, err
	}
	lines, err := found.lines()
	if err != nil {
		return module.Plan{}, err
	}
	edited := editUserKeys(lines, wanted, args.String("state") == "present", args.Bool("exclusive"))
	plan := module.Plan{Result: value.NewDict("changed", !slices.Equal(lines, edited), "keyfile", found.file.Path).Update(args.Dict)}
	if slices.Equal(lines, edited) {
		return plan, nil
	}
	if call.Diff {
		plan.Result.Set("diff", remotefile.Diff(found.file.Path, script.Join(lines), found.file.Path, script.Join(edited)))
	}
	plan.Command, err = found.write(call, script.Join(edited))
	return plan, err
}
