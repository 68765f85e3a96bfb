package git

import (
	"crypto/rand"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os/exec"
	"strings"
	"testing"

	"github.com/playhook/playhook/executor/internal/module"
	"github.com/playhook/playhook/executor/internal/module/hostscript"
	"github.com/playhook/playhook/executor/internal/module/moduletest"
	"github.com/playhook/playhook/internal/lang/value"
)

// origin is a repository with the commits one, tagged v1, and two, and a branch side at one.
type origin struct {
	*moduletest.Harness
	t        *testing.T
	one, two string
}

func newOrigin(t *testing.T, h *moduletest.Harness) origin {
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("git is not installed")
	}
	h.Write(".gitconfig", "[user]\nname = Test\nemail = test@example.org\n[protocol \"file\"]\nallow = always\n")
	o := origin{Harness: h, t: t}
	o.one = o.sh("git init -qb main origin && cd origin && echo 1 >VERSION && git add . && git commit -qm one && git tag -am v1 v1 && git branch side && git rev-parse HEAD")
	o.two = o.commit("2")
	return o
}

func (o origin) sh(script string) string {
	o.t.Helper()
	report, err := hostscript.Run(o.t.Context(), o.Reader(), *hostscript.New().Add(script).Command())
	if err != nil {
		o.t.Fatal(err)
	}
	return report.Text("")
}

func (o origin) commit(version string) string {
	return o.sh("cd origin && echo " + version + " >VERSION && git commit -qam next && git rev-parse HEAD")
}

func (o origin) sync(args ...value.Value) module.Result {
	return o.Run(gitModule, append([]value.Value{"repo", o.Path("origin"), "dest", "~/work tree"}, args...)...)
}

func TestFollowsVersions(t *testing.T) {
	moduletest.Each(t, func(t *testing.T, h *moduletest.Harness) {
		o := newOrigin(t, h)
		h.Check = true
		h.Expect(o.sync("version", "v1"), "changed", true, "after", o.one)
		h.Check = false
		h.Expect(o.sync(), "changed", true, "before", nil, "after", o.two)
		h.Expect(o.sync(), "changed", false)
		three := o.commit("3")
		h.Expect(o.sync("update", false), "changed", false, "after", o.two)

		h.Check, h.Diff = true, true
		predicted := o.sync()
		h.Expect(predicted, "changed", true, "after", three)
		if diff := value.Repr(predicted.At("diff")); !strings.Contains(diff, `-2\n+3`) || h.Read("work tree/VERSION") != "2\n" {
			t.Errorf("the predicted diff is %s", diff)
		}
		h.Check = false
		h.Expect(o.sync(), "changed", true, "before", o.two, "after", three)

		h.Write("work tree/VERSION", "edited")
		h.Expect(o.sync("version", "v1"), "failed", true, "msg", "Local modifications exist in the destination: "+h.Path("work tree")+" (force=no).")
		h.Expect(o.sync("version", "v1", "force", true), "changed", true, "after", o.one)
		h.Expect(o.sync("version", o.two[:10]), "changed", true, "after", o.two)
		h.Expect(o.sync("version", "v9"), "failed", true)
	})
}

func TestShallowAndBare(t *testing.T) {
	o := newOrigin(t, moduletest.New(t))
	o.Expect(o.sync("depth", 1), "after", o.two)
	if count := o.sh("git -C 'work tree' rev-list --count HEAD"); count != "1" {
		t.Errorf("a shallow clone has %s commits", count)
	}
	o.Expect(o.sync("depth", 1, "version", "side"), "changed", true, "after", o.one)
	o.Expect(o.sync("depth", 1, "version", "v1"), "changed", false)
	o.Expect(o.sync("dest", "bare", "bare", true), "changed", true, "after", o.two)
	three := o.commit("3")
	o.Expect(o.sync("dest", "bare", "bare", true), "changed", true, "after", three)
}

func TestSubmodulesArchiveAndNewURL(t *testing.T) {
	o := newOrigin(t, moduletest.New(t))
	o.sh("git clone -q origin library && cd origin && git submodule -q add ~/library lib && git commit -qm lib && git clone -q . ../moved")
	o.Expect(o.sync("archive", "out.tar.gz", "separate_git_dir", "~/store"), "changed", true)
	o.Expect(o.sync("archive", "out.tar.gz", "separate_git_dir", "~/store"), "changed", false)
	if got := o.Read("work tree/lib/VERSION") + o.sh("tar -xzOf out.tar.gz VERSION"); got != "2\n2" {
		t.Errorf("the submodule and the archive have %q", got)
	}
	o.Expect(o.sync("repo", o.Path("moved")), "changed", true, "remote_url_changed", true)
}

func TestSSHOptions(t *testing.T) {
	o := newOrigin(t, moduletest.New(t))
	o.StandIn("ssh", `printf '%s|' "$@" >~/arguments; exit 1`)
	o.Expect(o.sync("repo", "git@host.test:app", "key_file", "~/my key", "accept_newhostkey", true), "failed", true)
	if got, want := o.Read("arguments"), "-o|StrictHostKeyChecking=accept-new|-i|"+o.Path("my key")+"|-o|IdentitiesOnly=yes|"; !strings.HasPrefix(got, want) {
		t.Errorf("ssh got %q, want %q", got, want)
	}
}

func TestHeadStaysOnABranchThatHasATagsName(t *testing.T) {
	o := newOrigin(t, moduletest.New(t))
	o.sh("cd origin && git branch 2.0 && git tag 2.0 v1")
	o.Expect(o.sync("version", "2.0"), "changed", true, "after", o.two)
	o.Expect(o.sync(), "changed", false)
	if head := o.Read("work tree/.git/HEAD"); head != "ref: refs/heads/2.0\n" {
		t.Errorf("HEAD is %q", head)
	}
}

func TestAnOldGitClonesOntoABranch(t *testing.T) {
	o := newOrigin(t, moduletest.New(t))
	real, _ := exec.LookPath("git")
	o.StandIn("git", `case $* in --version) exec echo git version 1.8.3.1 ;; *--symref*) exit 129 ;; esac; exec `+real+` "$@"`)
	o.Expect(o.sync(), "changed", true, "after", o.two)
	three := o.commit("3")
	o.Expect(o.sync(), "changed", true, "after", three)
	if head := o.Read("work tree/.git/HEAD"); head != "ref: refs/heads/main\n" {
		t.Errorf("HEAD is %q", head)
	}
}

func TestALoginInTheAddressIsInNoProcessList(t *testing.T) {
	moduletest.Each(t, func(t *testing.T, h *moduletest.Harness) {
		o := newOrigin(t, h)
		program, _ := exec.LookPath("git")
		backend := &cgi.Handler{
			Path: program, Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + h.Path(""), "GIT_HTTP_EXPORT_ALL=1"},
		}
		secret := rand.Text()
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			moduletest.WantInNoProcessList(t, secret)
			if user, password, _ := r.BasicAuth(); user+":"+password != "me:"+secret+"/'\\n^%" && user+password != secret {
				w.Header().Set("WWW-Authenticate", `Basic realm="git"`)
				w.WriteHeader(http.StatusUnauthorized)
				return
			}
			backend.ServeHTTP(w, r)
		}))
		defer server.Close()
		as := func(login string) string { return strings.Replace(server.URL, "://", "://"+login+"@", 1) + "/origin" }
		address := as("me:" + secret + "%2F'%5Cn^%")
		h.Expect(o.sync("repo", address), "changed", true, "after", o.two)
		h.Expect(o.sync("repo", address), "changed", false)
		three := o.commit("3")
		h.Expect(o.sync("repo", address), "after", three, "remote_url_changed", false)
		if kept := o.sh("git -C 'work tree' config --get-all remote.origin.url"); kept != address {
			t.Errorf("the checkout's remote is %q", kept)
		}
		h.Expect(o.sync("repo", as(secret)), "after", three, "remote_url_changed", true)
		h.Expect(o.sync("repo", as("me:wrong")), "failed", true)
	})
}
