package system

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/playhook/playhook/executor/internal/host"
	"github.com/playhook/playhook/executor/internal/host/script"
	"github.com/playhook/playhook/executor/internal/module"
	"github.com/playhook/playhook/executor/internal/module/hostscript"
	"github.com/playhook/playhook/executor/internal/module/remotefile"
	"github.com/playhook/playhook/internal/lang/value"
)

const systemFstab = "/etc/fstab"

var mountModule = &module.Module{
	Name:       "mount",
	Collection: "ansible.posix",
	Summary:    "Mounts and unmounts file systems, and keeps their lines in fstab.",
	Params: []module.Param{
		{Name: "path", Aliases: []string{"name"}, Type: module.Path, Required: true},
		{Name: "state", Required: true, Choices: []string{
			"absent", "absent_from_fstab", "mounted", "present", "unmounted", "remounted", "ephemeral",
		}},
		{Name: "src", Type: module.Path},
		{Name: "fstype"},
		{Name: "opts", Default: "defaults"},
		{Name: "dump", Default: "0"},
		{Name: "passno", Default: "0"},
		{Name: "fstab", Default: systemFstab},
		{Name: "boot", Type: module.Bool, Default: true},
		{Name: "backup", Type: module.Bool, Default: false},
		{Name: "opts_no_log", Type: module.Bool, Default: false},
	},
	Dialect: host.POSIX, CheckMode: true, Diff: true, Async: true, Rehearsable: true, Unmounts: true,
	Edits:  module.EditsPath("fstab"),
	Lacks:  mountLacks,
	Plan:   planMount,
	Finish: remotefile.Finish,
}

// mounter plans one task of the mount module.
type mounter struct {
	call         *module.Call
	fstab, point *remotefile.File
	source, opts string
	mounted      bool

	change remotefile.Change
	result module.Result
	safety module.Safety
}

func mountLacks(call *module.Call) error {
	if call.Args.String("state") == "ephemeral" {
		return module.NeedsAnsible("state: ephemeral")
	}
	return call.Args.NotNative("opts_no_log")
}

func checkMountArgs(args module.Args) error {
	state := args.String("state")
	if err := args.OneLine("path", "src", "fstype", "opts", "dump", "passno"); err != nil {
		return err
	}
	if state != "mounted" && state != "present" {
		return nil
	}
	if missing := slices.DeleteFunc([]string{"src", "fstype"}, args.Given); len(missing) > 0 {
		return module.Failf("state is %s but all of the following are missing: %s", state, strings.Join(missing, ", "))
	}
	for _, name := range []string{"path", "src", "fstype", "opts", "dump", "passno"} {
		if args.String(name) == "" {
			return module.Failf("%s cannot be blank, since fstab would lack a field", name)
		}
	}
	return nil
}

func planMount(ctx context.Context, call *module.Call) (module.Plan, error) {
	if err := cmp.Or(mountLacks(call), checkMountArgs(call.Args)); err != nil {
		return module.Plan{}, err
	}
	m := mounter{call: call, opts: call.Args.String("opts"), safety: module.Repeatable}
	if err := m.observe(ctx); err != nil {
		return module.Plan{}, err
	}
	if !call.Args.Bool("boot") {
		m.opts += ",noauto"
	} else if slices.Contains(strings.Split(m.opts, ","), "noauto") {
		call.Task.Warn("Ignore the 'boot' due to 'opts' contains 'noauto'.")
	}
	m.result = value.NewDict("name", m.point.Path, "opts", m.opts, "dump", call.Args.At("dump"), "passno", call.Args.At("passno"),
		"fstab", m.fstab.Path, "boot", map[bool]string{true: "yes", false: "no"}[call.Args.Bool("boot")], "backup_file", "")
	if call.Args.Given("src") {
		m.result.Set("src", m.source)
	}
	if call.Args.Given("fstype") {
		m.result.Set("fstype", call.Args.At("fstype"))
	}
	err := m.decide()
	return module.Plan{Result: m.result.With("changed", !m.change.Empty()), Command: m.change.Command(""), Safety: m.safety}, err
}

func (m *mounter) observe(ctx context.Context) error {
	var probe remotefile.Probe
	m.fstab = probe.File(remotefile.Query{Path: m.call.Args.String("fstab"), Follow: true, Content: true})
	m.point = probe.File(remotefile.Query{Path: m.call.Args.String("path")})
	answer := probe.Ask(hostscript.New(functions).Add(`report_mounts "$file"`).
		Add("emit source " + probe.Path(m.call.Args.String("src"))))
	// A network file system may not answer.
	probe.Slow()
	if err := probe.Run(ctx, m.call.Host); err != nil {
		return err
	}
	report := answer()
	if !report.Has("mounts") {
		return module.NeedsAnsible("mount on a host that is not Linux")
	}
	point := strings.NewReplacer(`\`, `\134`, " ", `\040`, "\t", `\011`).Replace(strings.TrimSuffix(report["point"], "\n"))
	m.source = report["source"]
	m.mounted = slices.ContainsFunc(report.Lines("mounts"), func(line string) bool {
		fields := strings.Split(line, " ")
		return len(fields) > 1 && fields[1] == point
	})
	return nil
}

func (m *mounter) decide() error {
	text, err := m.fstab.Text()
	if err != nil {
		return err
	}
	args := m.call.Args
	entry := fstabEntry{m.source, m.point.Path, args.String("fstype"), m.opts, args.String("dump"), args.String("passno")}
	for i, field := range entry {
		entry[i] = fstabEscaper.Replace(field)
	}
	lines := script.Lines(text)
	switch args.String("state") {
	case "present":
		return m.save(lines, entry.addTo(lines))
	case "mounted":
		return m.mount(lines, entry.addTo(lines))
	case "absent_from_fstab":
		return m.save(lines, entry.removeFrom(lines))
	case "absent":
		return m.remove(lines, entry.removeFrom(lines))
	case "unmounted":
		m.unmount()
	case "remounted":
		m.remount()
	}
	return nil
}

func (m *mounter) save(lines, edited []string) error {
	if slices.Equal(lines, edited) {
		return nil
	}
	if m.call.Diff {
		m.result.Set("diff", remotefile.Diff(m.fstab.Path, script.Join(lines), m.fstab.Path, script.Join(edited)))
	}
	m.change.MakeParents(m.fstab)
	write := remotefile.WriteOf(m.fstab, m.call.Args).Edit(m.fstab, script.Join(edited))
	// In a container the file may be a mount point.
	write.Unsafe = true
	return m.change.Write(m.call, write)
}

// attempt is shell text that calls a function of system.sh with the mount point, and keeps what it says in $said.
func (m *mounter) attempt(function string, words ...any) string {
	table := hostscript.Flags{}.If(m.fstab.Path != systemFstab, "-T", m.fstab.Path)
	point := script.Word(remotefile.Word(m.point.Path))
	return "said=$(" + script.Line(append([]any{function, point, table}, words...)...) + " 2>&1 </dev/null)"
}

func (m *mounter) failure(doing string) string {
	return script.Line("fail", "Error "+doing+" "+m.point.Path+": ") + `"$said"`
}

func (m *mounter) step(text string) { m.change.Include(hostscript.New(functions).Add(text)) }

// mount puts fstab back as it was if the mount fails, since a wrong line there can stop the next boot.
func (m *mounter) mount(lines, edited []string) error {
	isEdited := !slices.Equal(lines, edited)
	if m.mounted && !isEdited {
		return nil
	}
	made := m.point.Missing()
	m.change.MakeDirs(m.point.Wanted, made...)
	if err := m.save(lines, edited); err != nil {
		return err
	}
	function := "mount_point"
	if m.mounted {
		// Once fstab is saved, a second plan could not tell that the new options are not in force yet.
		function, m.safety = "renew_mount", module.AtMostOnce
	}
	m.step("if ! " + m.attempt(function) + "; then")
	if isEdited {
		old := remotefile.Write{Path: m.fstab.Real, Old: m.fstab.Stat, Wanted: m.fstab.Wanted, Unsafe: true}
		if err := m.change.Write(m.call, old.Text(string(m.fstab.Content))); err != nil {
			return err
		}
	}
	slices.Reverse(made)
	m.step(remotefile.Batches("rmdir", made, " 2>/dev/null\n") + m.failure("mounting") + "\nfi")
	return nil
}

func (m *mounter) unmount() {
	if m.mounted {
		m.step(m.attempt("unmount_point") + " || " + m.failure("unmounting"))
	}
}

func (m *mounter) remount() {
	if m.opts == "defaults" {
		m.step(m.attempt("renew_mount") + " || " + m.failure("remounting"))
		return
	}
	m.step(m.attempt("mount_point", "-o", "remount,"+m.opts) + " || " +
		script.Line("fail", "Options were specified with remounted, but the remount command failed: ") + `"$said"`)
}

// remove unmounts first, so that a file system that is busy stays in fstab, and the task can be tried again.
func (m *mounter) remove(lines, edited []string) error {
	if slices.Equal(lines, edited) {
		return nil
	}
	m.unmount()
	err := m.save(lines, edited)
	if m.point.Exists() {
		m.safety = module.AtMostOnce
		m.step(script.Line("try", "Error rmdir "+m.point.Path, "rmdir", "--", m.point.Path))
	}
	return err
}
