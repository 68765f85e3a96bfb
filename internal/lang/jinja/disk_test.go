package jinja

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// folder is a gate that lets nothing but its own files be seen, unless it is open.
type folder struct {
	dir  string
	open bool
}

var errClosed = errors.New("needs the controller scope")

func through[T any](f folder, path string, reach func(string) (T, error)) (none T, err error) {
	if !f.open && !strings.HasPrefix(f.Abs(path), f.dir) {
		return none, errClosed
	}
	return reach(f.Abs(path))
}

func (f folder) Abs(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(f.dir, path)
}

func (f folder) Stat(path string) (fs.FileInfo, error)      { return through(f, path, os.Stat) }
func (f folder) Lstat(path string) (fs.FileInfo, error)     { return through(f, path, os.Lstat) }
func (f folder) ReadDir(path string) ([]fs.DirEntry, error) { return through(f, path, os.ReadDir) }
func (f folder) Readlink(path string) (string, error)       { return through(f, path, os.Readlink) }
func (f folder) ReadFile(path string) ([]byte, error)       { return through(f, path, os.ReadFile) }

func (folder) LookupEnv(name string) (string, bool) { return os.LookupEnv(name) }

func (f folder) RequireEnvironment(string) error {
	if f.open {
		return nil
	}
	return errClosed
}

func TestFilesAreReachedThroughTheGate(t *testing.T) {
	root, err := filepath.EvalSymlinks(t.TempDir())
	dir := filepath.Join(root, "run")
	if err := errors.Join(err,
		os.MkdirAll(dir+"/conf/sub.yml", 0o700),
		os.WriteFile(dir+"/conf/a.yml", []byte("$ANSIBLE_VAULT;1.1;AES256\n00"), 0o600),
		os.WriteFile(dir+"/conf/.b.yml", nil, 0o600),
		os.WriteFile(root+"/outside", nil, 0o600),
		os.Symlink("conf", dir+"/link"), os.Symlink("gone", dir+"/dangling"), os.Symlink("../outside", dir+"/out"),
	); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PLAYHOOK_TEST_WORD", "word")
	scope := scopeOf(t, "root: "+root)
	const refusal = "error: needs the controller scope"
	checkAll(t, &Env{Files: folder{dir: dir}}, scope, map[string]string{
		"{{ ['conf/a.yml' is file, 'conf' is file, 'link' is directory, 'link' is link, 'conf' is mount] }}": "[True, False, True, True, False]",
		"{{ ['dangling' is exists, 'dangling' is link_exists, 'link' is same_file('conf')] }}":               "[False, True, True]",
		"{{ ['conf/a.yml' is vaulted_file, 'conf/.b.yml' is vaulted_file] }}":                                "[True, False]",
		"{{ 'c*/*.yml' | fileglob }}":                          "['conf/a.yml']",
		"{{ 'link/sub.yml/../x' | realpath | relpath }}":       "'conf/x'",
		"{{ ['a/~' | expanduser, 'no dollar' | expandvars] }}": "['a/~', 'no dollar']",

		"{{ (root ~ '/outside') is exists }}": refusal, "{{ (root ~ '/*') | fileglob }}": refusal, "{{ 'out' | realpath }}": refusal,
		"{{ '~/a' | expanduser }}": refusal, "{{ '$PLAYHOOK_TEST_WORD' | expandvars }}": refusal,
	})
	checkAll(t, &Env{Files: folder{dir: dir, open: true}}, scope, map[string]string{
		"{{ 'out' | realpath | relpath(root) }}":                                               "'outside'",
		"{{ '$PLAYHOOK_TEST_WORD ${PLAYHOOK_TEST_WORD}s $PLAYHOOK_TEST_UNSET' | expandvars }}": "'word words $PLAYHOOK_TEST_UNSET'",
		"{{ '~/a' | expanduser | relpath }}":                                                   "'~/a'",
	})
}
