package builtin

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"os/user"
	"path"
	"regexp"
	"strings"

	"github.com/playhook/playhook/internal/lang/jinja/py"
	"github.com/playhook/playhook/internal/lang/value"
)

// These reach the machine that the engine runs on, and only through its gate.
var diskFilters = funcs{
	"realpath":   onDisk("", realPath),
	"fileglob":   onDisk("", fileGlob),
	"expanduser": def("", expandUser),
	"expandvars": onDisk("", expandVariables),
}

var pathTests = funcs{
	"abs is_abs":             onString(path.IsAbs),
	"exists":                 onMode(py.Files.Stat, func(fs.FileMode) bool { return true }),
	"link_exists":            onMode(py.Files.Lstat, func(fs.FileMode) bool { return true }),
	"file is_file":           onMode(py.Files.Stat, fs.FileMode.IsRegular),
	"directory is_dir":       onMode(py.Files.Stat, fs.FileMode.IsDir),
	"link is_link":           onMode(py.Files.Lstat, func(mode fs.FileMode) bool { return mode&fs.ModeSymlink != 0 }),
	"same_file is_same_file": onDisk("other", sameFile),
	"mount is_mount":         onDisk("", isMount),
}

const stepsPerDiskAccess = 512

func onDisk(signature string, body func(c *call, files py.Files, p string) (Value, error)) *py.Func {
	return def(signature, func(c *call) (Value, error) {
		files, err := c.Host.Files()
		if err = cmp.Or(err, c.Spend(stepsPerDiskAccess)); err != nil {
			return nil, err
		}
		return body(c, files, c.InText())
	})
}

// refusal returns err if the gate made it. An error of the system only means that nothing is to be seen there.
func refusal(err error) error {
	if _, fromSystem := errors.AsType[*fs.PathError](err); fromSystem {
		return nil
	}
	return err
}

func onMode(stat func(py.Files, string) (fs.FileInfo, error), holds func(fs.FileMode) bool) *py.Func {
	return onDisk("", func(_ *call, files py.Files, p string) (Value, error) {
		info, err := stat(files, p)
		return p != "" && err == nil && holds(info.Mode()), refusal(err)
	})
}

func sameFile(c *call, files py.Files, p string) (Value, error) {
	a, errA := files.Stat(p)
	b, errB := files.Stat(c.Text("other"))
	err := cmp.Or(errA, errB)
	return err == nil && os.SameFile(a, b), err
}

func isMount(_ *call, files py.Files, p string) (Value, error) {
	info, err := files.Lstat(p)
	if err != nil || !info.IsDir() {
		return false, refusal(err)
	}
	parent, err := files.Stat(path.Dir(files.Abs(p)))
	return err == nil && (device(info) != device(parent) || os.SameFile(info, parent)), refusal(err)
}

// maxLinks is where Linux, too, takes a chain of links to be a loop.
const maxLinks = 40

func realPath(c *call, files py.Files, p string) (Value, error) {
	p, err := absolutePath(c, p)
	if err != nil {
		return nil, err
	}
	resolved, pending := "/", segments(p)
	for links := 0; len(pending) > 0; {
		next := path.Join(resolved, pending[0])
		pending = pending[1:]
		if err := c.Spend(stepsPerDiskAccess + len(next)); err != nil {
			return nil, err
		}
		// The gate refuses the folders above the run's own, so a refusal counts only at the end.
		target, err := files.Readlink(next)
		if err != nil || links == maxLinks {
			resolved = next
			continue
		}
		if links++; path.IsAbs(target) {
			resolved = "/"
		}
		pending = append(segments(target), pending...)
	}
	_, err = files.Lstat(resolved)
	return resolved, refusal(err)
}

func fileGlob(c *call, files py.Files, pattern string) (Value, error) {
	found := []string{""}
	for part := range strings.SplitAfterSeq(pattern, "/") {
		var extended []string
		for _, folder := range found {
			names, err := matchingNames(files, folder, part)
			if err = cmp.Or(err, py.FitsItems(1, len(extended)), c.Spend(stepsPerDiskAccess*(1+len(names)))); err != nil {
				return nil, err
			}
			for _, name := range names {
				extended = append(extended, folder+name)
			}
		}
		found = extended
	}
	var regular []string
	for _, p := range found {
		if info, err := files.Stat(p); refusal(err) != nil {
			return nil, err
		} else if err == nil && info.Mode().IsRegular() {
			regular = append(regular, p)
		}
	}
	return value.Strings(regular), nil
}

// matchingNames expands one part of a pattern, which keeps its closing slash.
func matchingNames(files py.Files, folder, part string) (names []string, err error) {
	if !strings.ContainsAny(part, "*?[") {
		return []string{part}, nil
	}
	pattern := strings.TrimSuffix(part, "/")
	slash := part[len(pattern):]
	pattern = strings.NewReplacer(`\`, `\\`, "[!", "[^").Replace(pattern)
	entries, err := files.ReadDir(cmp.Or(folder, "."))
	for _, entry := range entries {
		hidden := entry.Name()[0] == '.' && pattern[0] != '.'
		if matched, _ := path.Match(pattern, entry.Name()); matched && !hidden {
			names = append(names, entry.Name()+slash)
		}
	}
	return names, refusal(err)
}

func expandUser(c *call) (Value, error) {
	p := c.InText()
	first, _, _ := strings.Cut(p, "/")
	name, ok := strings.CutPrefix(first, "~")
	if !ok {
		return p, nil
	}
	files, err := c.Host.Files()
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(files.RequireEnvironment("a home folder"), c.Spend(stepsPerDiskAccess)); err != nil {
		return nil, err
	}
	home := files.Abs("~")
	if name != "" {
		account, err := user.Lookup(name)
		if err != nil {
			return p, nil
		}
		home = account.HomeDir
	}
	return cmp.Or(strings.TrimRight(home, "/")+p[len(first):], "/"), nil
}

var environmentReference = regexp.MustCompile(`\$(?:\w+|\{[^}]*\})`)

func expandVariables(_ *call, files py.Files, text string) (Value, error) {
	if !environmentReference.MatchString(text) {
		return text, nil
	}
	if err := files.RequireEnvironment("the environment"); err != nil {
		return nil, err
	}
	size := len(text)
	expanded := environmentReference.ReplaceAllStringFunc(text, func(reference string) string {
		v, set := files.LookupEnv(strings.Trim(reference, "${}"))
		if size += len(v); !set || size > py.MaxText {
			return reference
		}
		return v
	})
	return expanded, py.FitsText(1, size)
}
