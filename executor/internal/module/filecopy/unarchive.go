package filecopy

import (
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/playhook/playhook/executor/internal/host"
	"github.com/playhook/playhook/executor/internal/host/script"
	"github.com/playhook/playhook/executor/internal/module"
	"github.com/playhook/playhook/executor/internal/module/hostscript"
	"github.com/playhook/playhook/executor/internal/module/remotefile"
	"github.com/playhook/playhook/executor/internal/module/web"
	"github.com/playhook/playhook/internal/lang/value"
)

//go:embed scripts/tools.sh
var toolsScript string

var unarchive = &module.Module{
	Name: "unarchive", Summary: "Unpacks a tar or zip archive on the host.", Dialect: host.POSIX,
	Params: remotefile.Params(decryptParam,
		module.Param{Name: "src", Type: module.Path, Required: true},
		module.Param{Name: "dest", Type: module.Path, Required: true},
		module.Param{Name: "remote_src", Type: module.Bool},
		module.Param{Name: "copy", Type: module.Bool},
		module.Param{Name: "creates", Type: module.Path},
		module.Param{Name: "exclude", Type: module.List},
		module.Param{Name: "include", Type: module.List},
		module.Param{Name: "extra_opts", Type: module.List},
		module.Param{Name: "keep_newer", Type: module.Bool, Default: false},
		module.Param{Name: "list_files", Type: module.Bool, Default: false},
		module.Param{Name: "validate_certs", Type: module.Bool, Default: true},
		// It tunes Python's reading of files, and has no bearing on the outcome.
		module.Param{Name: "io_buffer_size", Type: module.Int}),
	CheckMode: true, Diff: true,
	Plan: planUnarchive,
}

// scratchNote lets a resumed task remove the scratch folder of its earlier try.
const scratchNote = "scratch"

// unpacker is one call of unarchive.
type unpacker struct {
	call *module.Call
	args module.Args
	dest *remotefile.File
	// tools is what scripts/tools.sh found.
	tools map[string]string
	root  bool
	// scratch is a private folder on the host, once it is made. An earlier try may have left oldScratch.
	scratch, oldScratch string
	// archive is its path on the host, and handler is Ansible's name for its kind.
	archive, handler string
}

func planUnarchive(ctx context.Context, call *module.Call) (module.Plan, error) {
	args := call.Args
	if err := cmp.Or(args.Exclusive("copy", "remote_src"), args.Exclusive("include", "exclude")); err != nil {
		return module.Plan{}, err
	}
	u := &unpacker{call: call, args: args}
	defer u.cleanUp(ctx)
	if call.Resumed != nil {
		u.oldScratch, _ = value.Text(call.Resumed.Notes.At(scratchNote))
	}
	src, created, err := u.observe(ctx)
	switch {
	case err != nil:
		return module.Plan{}, err
	case created != "" && call.Resumed == nil:
		// After an earlier try, the file may be one of the first of half an archive.
		return module.Done(skipped("skipped, since " + created + " exists"))
	case !u.dest.Stat.Is(remotefile.Directory):
		return module.Plan{}, module.Failf("dest '%s' must be an existing dir", u.dest.Path)
	}
	if !strings.HasPrefix(u.dest.Path, "/") {
		call.Task.Warn("The destination '" + u.dest.Path + "' is relative to the login's folder. An absolute path is safer.")
	}
	if err := u.obtain(ctx, src); err != nil {
		return module.Plan{}, err
	}
	result, err := u.unpack(ctx)
	return module.Plan{Result: result}, err
}

// observe returns src if that is a file of the host's, and the path of creates if that exists.
func (u *unpacker) observe(ctx context.Context) (src *remotefile.File, created string, err error) {
	attrs, err := remotefile.AttrsOf(u.args)
	if err != nil {
		return nil, "", err
	}
	var probe remotefile.Probe
	u.dest = probe.File(remotefile.Query{Path: u.args.String("dest"), Follow: true, Attrs: attrs})
	if u.onHost() && !u.isURL() {
		src = probe.File(remotefile.Query{Path: u.args.String("src"), Follow: true})
	}
	creates := probe.Path(u.args.String("creates"))
	existing, tools := probe.Script("[ -e "+creates+" ] && printf %s "+creates), probe.Script(toolsScript+`echo "uid=$(id -u)"`)
	err = probe.Run(ctx, u.call.Host)
	u.tools = map[string]string{}
	for line := range strings.SplitSeq(string(*tools), "\n") {
		name, tool, _ := strings.Cut(line, "=")
		u.tools[name] = tool
	}
	u.root = u.tools["uid"] == "0"
	return src, string(*existing), err
}

func (u *unpacker) onHost() bool { return u.args.Bool("remote_src") || u.args.At("copy") == false }
func (u *unpacker) isURL() bool  { return u.onHost() && strings.Contains(u.args.String("src"), "://") }

// run runs a script that changes nothing outside the scratch folder, and so runs in check mode too.
// The first that needs the folder is recorded, so that a crash cannot leave the folder behind.
func (u *unpacker) run(ctx context.Context, command host.Command, makesScratch bool) (out host.Output, err error) {
	command.Script = "export LC_ALL=C\n" + command.Script
	if makesScratch {
		command.Script = "(umask 077 && mkdir " + remotefile.Word(u.scratch) + ") || exit\n" + command.Script
		if u.oldScratch != "" {
			command.Script, u.oldScratch = removal(u.oldScratch)+command.Script, ""
		}
		err = u.call.Task.Begin(ctx, module.Step{Safety: module.Repeatable, Notes: value.NewDict(scratchNote, u.scratch)})
	}
	if err == nil {
		out, err = u.call.Host.Read(ctx, command)
	}
	if err == nil && out.Truncated {
		err = fmt.Errorf("the list of %s is longer than %d MiB", u.args.String("src"), host.MaxOutput>>20)
	}
	return out, err
}

// nameScratch chooses the scratch folder, and reports whether it is still to be made.
func (u *unpacker) nameScratch() bool {
	if u.scratch != "" {
		return false
	}
	u.scratch = remotefile.Join(u.tools["scratch"], remotefile.TempName())
	return true
}

func removal(folder string) string {
	return fmt.Sprintf("rm -rf %s || { chmod -R u+rwx %[1]s; rm -rf %[1]s; }\n", remotefile.Word(folder))
}

// cleanUp does its best, also after a cancel: the task's outcome does not depend on it.
func (u *unpacker) cleanUp(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), maxCleanUpTime)
	defer cancel()
	for _, folder := range []string{u.scratch, u.oldScratch} {
		if folder != "" {
			_, _ = u.call.Host.Read(ctx, host.Command{Script: removal(folder)})
		}
	}
}

const maxCleanUpTime = 30 * time.Second

// obtain brings the archive to the host if it is not there, and learns its kind.
func (u *unpacker) obtain(ctx context.Context, src *remotefile.File) error {
	var command host.Command
	name := u.args.String("src")
	switch {
	case src == nil:
		u.nameScratch()
		u.archive = u.scratch + "/source"
	case !src.Exists():
		return module.Failf("Source '%s' does not exist", src.Path)
	case !src.Readable || !src.Stat.Is(remotefile.Regular):
		return module.Failf("Source '%s' not readable", src.Path)
	default:
		u.archive = src.Real
	}
	archive := remotefile.Word(u.archive)
	if u.isURL() {
		request, err := web.Download("request", name, u.args.Bool("validate_certs"))
		if err != nil {
			return err
		}
		command.Script = hostscript.New(web.Functions).Step("download", request.Name, script.Word(archive)).Text()
		command.Attachments = []host.Attachment{request}
	} else if src == nil {
		path, err := u.call.Task.FindFile("files", name)
		if err != nil {
			return err
		}
		s, err := openSource(u.call, path)
		if err != nil {
			return err
		}
		defer s.Close()
		command.Stdin, command.StdinSize = s.content, s.size
		command.Script += fmt.Sprintf("cat >%s && [ $(wc -c <%[1]s) = %d ] || { rm -rf %s; exit 1; }\n", archive, s.size, remotefile.Word(u.scratch))
	}
	command.Script += "dd bs=8 count=1 2>/dev/null <" + archive
	out, err := u.run(ctx, command, src == nil)
	switch {
	case err != nil:
		return err
	case out.ExitCode != 0:
		return module.Failf("Failure getting %s: %s", web.WithoutPassword(name), strings.TrimSpace(string(out.Stderr)))
	case len(out.Stdout) == 0:
		return module.Failf("Invalid archive '%s', the file is 0 bytes", name)
	}
	u.handler = handlerFor(string(out.Stdout))
	return nil
}

const zipHandler = "ZipArchive"

func handlerFor(start string) string {
	for magic, handler := range map[string]string{"PK\x03\x04": zipHandler, "PK\x05\x06": zipHandler, "\x1f\x8b": "TgzArchive",
		"BZh": "TarBzipArchive", "\xfd7zXZ": "TarXzArchive", "\x28\xb5\x2f\xfd": "TarZstdArchive"} {
		if strings.HasPrefix(start, magic) {
			return handler
		}
	}
	return "TarArchive"
}

func (u *unpacker) unpack(ctx context.Context) (module.Result, error) {
	if u.call.Check && u.handler != zipHandler {
		return skipped("remote module (unarchive) does not support check mode when using gtar"), nil
	}
	if u.dest.Wanted.Unknown != nil && !u.call.Check {
		return nil, u.dest.Wanted.Unknown
	}
	if u.args.Bool("keep_newer") && u.handler == zipHandler && u.tools["unzip"] == "busybox" {
		return nil, module.Fail("keep_newer needs Info-ZIP's unzip, since BusyBox's drops the archive's times")
	}
	compare := u.compareByTrial
	if u.usesGNUTar() {
		compare = u.compareByTar
	}
	found, err := compare(ctx)
	if err != nil {
		return nil, err
	}
	result := u.dest.Stat.Describe(value.NewDict("changed", found.differences != nil, "dest", u.dest.Path, "src", u.args.String("src"), "handler", u.handler))
	if u.args.Bool("list_files") {
		result.Set("files", value.Strings(found.members))
	}
	if found.differences != nil {
		if u.call.Diff {
			result.Set("diff", value.NewDict("prepared", strings.Join(found.differences, "\n")+"\n"))
		}
		if err := u.extract(ctx, found.newer, result); err != nil {
			return nil, err
		}
		if result, err = found.modes.Apply(ctx, u.call, result, ""); err != nil {
			return nil, err
		}
	}
	return u.setAttrs(ctx, found.members, result)
}

func (u *unpacker) extract(ctx context.Context, kept []string, result module.Result) error {
	if u.call.Check {
		return nil
	}
	argv := u.extraction(u.dest.Real, kept)
	out, err := u.call.Task.Apply(ctx, module.Step{Command: host.Command{Argv: argv}, Safety: module.Repeatable, Changes: true})
	result.Set("extract_results", value.NewDict("cmd", value.Strings(argv), "rc", out.ExitCode, "out", string(out.Stdout), "err", string(out.Stderr)))
	if err == nil && out.ExitCode != 0 {
		return &module.Failure{Message: "failed to unpack " + u.args.String("src") + " to " + u.dest.Path, Fields: result.With("changed", false)}
	}
	return err
}

// setAttrs gives the members, and the folders between them and dest, their wanted attributes.
// A top folder that --strip-components takes away stands for dest itself.
func (u *unpacker) setAttrs(ctx context.Context, members []string, result module.Result) (module.Result, error) {
	wanted := u.dest.Wanted
	if wanted.UID == remotefile.Keep && wanted.GID == remotefile.Keep && !wanted.Mode.Given() {
		return result, nil
	}
	var names []string
	seen := map[string]bool{}
	for _, member := range members {
		for name := path.Clean(member); filepath.IsLocal(name) && !seen[name]; {
			seen[name], names = true, append(names, name)
			if parent := path.Dir(name); parent != "." {
				name = parent
			}
		}
	}
	var probe remotefile.Probe
	probe.Slow()
	tree := probe.StatAll(remotefile.Word(u.dest.Real), names)
	if err := probe.Run(ctx, u.call.Host); err != nil {
		return nil, err
	}
	byPath := map[string]*remotefile.Stat{}
	for name, stat := range tree {
		byPath[remotefile.Join(u.dest.Real, name)] = stat
	}
	var change remotefile.Change
	if change.SetAll(wanted, byPath); !change.Empty() {
		result.Set("changed", true)
	}
	return change.Apply(ctx, u.call, result, u.dest.Real)
}
