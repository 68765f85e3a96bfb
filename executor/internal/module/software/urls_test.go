package software

import (
	"archive/zip"
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path"
	"reflect"
	"strings"
	"testing"

	"github.com/playhook/playhook/executor/internal/module/moduletest"
)

// servePrivately returns an address that has a login. Each request checks that no process shows the password.
func servePrivately(t *testing.T, handler http.HandlerFunc) string {
	secret := rand.Text()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		moduletest.WantInNoProcessList(t, secret)
		if _, password, _ := r.BasicAuth(); password != secret {
			w.Header().Set("WWW-Authenticate", `Basic realm="test"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		handler(w, r)
	}))
	t.Cleanup(server.Close)
	return strings.Replace(server.URL, "://", "://me:"+secret+"@", 1)
}

// wheelIndex has an empty package under each /FOLDER/NAME/ whose NAME starts with FOLDER.
func wheelIndex(w http.ResponseWriter, r *http.Request) {
	folder, file := path.Split(r.URL.Path)
	name := path.Base(folder)
	switch {
	case !strings.HasPrefix(name, path.Base(path.Dir(path.Clean(folder)))):
		http.NotFound(w, r)
	case file == "":
		w.Header().Set("Content-Type", "text/html")
		_, _ = fmt.Fprintf(w, `<!DOCTYPE html><a href="%s-1-py3-none-any.whl">wheel</a>`, name)
	case file == "requirements.txt":
		_, _ = io.WriteString(w, name)
	default:
		wheel := zip.NewWriter(w)
		for file, content := range map[string]string{
			"METADATA": "Metadata-Version: 2.1\nName: " + name + "\nVersion: 1\n",
			"WHEEL":    "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
			"RECORD":   "",
		} {
			entry, _ := wheel.Create(name + "-1.dist-info/" + file)
			_, _ = io.WriteString(entry, content)
		}
		_ = wheel.Close()
	}
}

func TestPipGetsNoURLAsAnArgument(t *testing.T) {
	const python = "/usr/bin/python3"
	if exec.CommandContext(t.Context(), python, "-m", "pip", "--version").Run() != nil {
		t.Skip("python3-pip is not installed")
	}
	h, site := moduletest.New(t), servePrivately(t, wheelIndex)
	h.Task.Vars["ansible_python_interpreter"] = python
	h.Env = []string{
		"no_proxy=127.0.0.1", "PIP_USER=1", "PIP_INDEX_URL=" + site + "/none", "PIP_EXTRA_INDEX_URL=",
		"PIP_CONFIG_FILE=" + h.Write("pip.conf", "[global]\nextra-index-url = "+site+"/conf\n"),
	}
	pip := func(args ...any) pairs { return append(args, "break_system_packages", true) }
	h.Expect(h.Run(pipModule, pip("name", "mainapp,extraapp,confapp,linkapp", "extra_args",
		fmt.Sprintf("-i %s/main --extra-index-url=%[1]s/extra -f%[1]s/link/linkapp/", site))...), "changed", true)
	h.Expect(h.Run(pipModule, pip("name", "oneapp @ "+site+"/one/oneapp/oneapp-1-py3-none-any.whl")...), "changed", true)
	h.Expect(h.Run(pipModule, pip("requirements", site+"/conf/conflist/requirements.txt")...), "changed", true)
	isolated := pip("name", "aloneapp", "extra_args", fmt.Sprintf("--isolated --user --break-system-packages -i %s/none -i %[1]s/alone", site))
	if result := h.Run(pipModule, isolated...); !strings.Contains(fmt.Sprint(result.At("msg")), "PIP_CONFIG_FILE") {
		t.Errorf("beside the task's own settings it gave %v", result)
	}
	h.Env = append(h.Env, "PIP_CONFIG_FILE=")
	h.Expect(h.Run(pipModule, isolated...), "changed", true)
	h.Check = true
	h.Expect(h.Run(pipModule, "name", "mainapp,extraapp,confapp,linkapp,oneapp,conflist,aloneapp"), "changed", false)
}

func TestHideURLs(t *testing.T) {
	for words, want := range map[string]pipCall{
		"-e git+https://a/b#egg=c -e . -U": {words: []string{"-e", ".", "-U"}, lines: []string{"-e 'git+https://a/b#egg=c'"}},
		"--proxy a:b@c:1 -C x=http://a":    {words: []string{"-C", "x=http://a"}, variables: []string{"PIP_PROXY=a:b@c:1"}},
		"--isolated -i http://a":           {words: []string{"--isolated"}, variables: []string{"PIP_INDEX_URL=http://a"}, isolated: true},
		"-i":                               {words: []string{"-i"}},
	} {
		want.command = "install"
		if got, err := hideURLs(strings.Fields("install "+words), nil, ""); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v", words, got, err)
		}
	}
	if _, err := hideURLs([]string{"install"}, nil, "http://a\n--pre"); err == nil {
		t.Error("a URL added a line to the requirements")
	}
}

func TestDnfGetsAFileInPlaceOfAURL(t *testing.T) {
	h := moduletest.New(t)
	h.Env = []string{"no_proxy=127.0.0.1"}
	site := servePrivately(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/web-1.rpm" {
			w.WriteHeader(http.StatusNotFound)
		}
		_, _ = io.WriteString(w, "web-1\n")
	})
	h.StandIn("rpm", `cat ~/installed`)
	h.StandIn("dnf", `echo "$*" >>~/calls; case $* in *--assumeno*) exit 1 ;; esac; for file; do :; done; cat "$file" >~/installed`)
	h.Write("installed", "")
	h.Expect(h.Run(dnfModule, "name", site+"/web-1.rpm?v=1"), "changed", true, "results", []string{"Installed: web-1"})
	if calls := h.Read("calls"); strings.Contains(calls, "://") || !strings.HasSuffix(calls, ".rpm\n") {
		t.Errorf("dnf got %q", calls)
	}
	if result := h.Run(dnfModule, "name", site+"/none.rpm"); !strings.HasSuffix(fmt.Sprint(result.At("msg")), "HTTP Error 404") {
		t.Errorf("a missing package: %v", result.At("msg"))
	}
	if left, _ := os.ReadDir(h.Tmp); len(left) > 0 {
		t.Errorf("the host keeps %v", left)
	}
}

func TestApkReadsRepositoriesFromAFile(t *testing.T) {
	h := moduletest.New(t)
	h.StandIn("apk", `[ "$1" = --repositories-file ] && cp "$2" ~/repositories && shift 2 && echo "$*" >>~/calls`)
	h.Expect(h.Run(apkModule, "name", "web", "update_cache", true, "repository", []string{"https://me:hush@a/main", "/b"},
		"world", h.Write("world", "")), "changed", true)
	if got := h.Read("repositories") + h.Read("calls"); got != "https://me:hush@a/main\n/b\nupdate\nadd web\n" {
		t.Errorf("apk got %q", got)
	}
}
