package software

import (
	"errors"
	"reflect"
	"strings"
	"testing"

	"github.com/playhook/playhook/executor/internal/host/script"
	"github.com/playhook/playhook/executor/internal/module"
	"github.com/playhook/playhook/executor/internal/module/moduletest"
	"github.com/playhook/playhook/internal/lang/value"
)

func TestPackageHandsOver(t *testing.T) {
	h := moduletest.New(t)
	h.Task.Facts["pkg_mgr"] = "pacman"
	h.Run(packageModule, "name", "a")
	if _, ok := errors.AsType[*module.NeedsAnsibleError](h.Err); !ok {
		t.Errorf("pacman: got %v", h.Err)
	}
	h.Run(packageModule, "name", "a", "use", "ansible.builtin.apt", "enablerepo", "epel")
	if _, ok := errors.AsType[*module.UnknownParamError](h.Err); !ok {
		t.Errorf("another manager's parameter: got %v", h.Err)
	}
}

func TestDecideDnf(t *testing.T) {
	for _, c := range []struct {
		args pairs
		want dnfWork
	}{
		{pairs{"name", "old"}, dnfWork{}},
		{pairs{"name", "old,new,@web"}, dnfWork{install: []string{"new", "@web"}}},
		{pairs{"name", "old,new", "state", "latest"}, dnfWork{install: []string{"new"}, upgrade: []string{"old"}}},
		{pairs{"name", "old,new", "state", "latest", "update_only", true}, dnfWork{upgrade: []string{"old"}}},
		{pairs{"name", "*", "state", "latest"}, dnfWork{upgradeAll: true}},
		{pairs{"name", "old,new", "state", "removed"}, dnfWork{remove: []string{"old"}}},
		{pairs{"autoremove", true}, dnfWork{autoremove: true}},
	} {
		args := bind(t, dnfModule, c.args...)
		if got := decideDnf(args, args.Strings("name"), script.Report{"has old": ""}); !reflect.DeepEqual(got, c.want) {
			t.Errorf("%v: got %+v, want %+v", c.args, got, c.want)
		}
	}
}

func TestDnf(t *testing.T) {
	h := moduletest.New(t)
	h.Write("installed", "")
	h.StandIn("rpm", `case $* in *--qf*) cat ~/installed ;; *) for name; do :; done; grep -q "^$name" ~/installed ;; esac`)
	h.StandIn("dnf", `case $* in
  *ghost) echo 'No match for argument: ghost'; exit 1 ;;
  *--assumeno*web-0.9) printf 'Downgrading:\nTransaction Summary\n'; exit 1 ;;
  *--assumeno*) echo 'Transaction Summary'; exit 1 ;;
  *) echo "$*" >~/calls; echo web-1.0-1.noarch >~/installed ;;
esac`)
	h.Check = true
	h.Expect(h.Run(dnfModule, "name", "web"), "changed", true)
	h.Check = false
	h.Expect(h.Run(dnfModule, "name", "web", "enablerepo", "a", "disablerepo", "*"), "changed", true, "results", []string{"Installed: web-1.0-1.noarch"})
	h.Expect(h.Run(dnfModule, "name", "web"), "changed", false, "msg", "Nothing to do")
	h.Expect(h.Run(dnfModule, "name", "web-0.9"), "changed", false)
	h.Expect(h.Run(dnfModule, "name", "ghost"), "failed", true, "failures", []string{"No package ghost available."})
	if calls := h.Read("calls"); !strings.HasPrefix(calls, "--disablerepo=* --enablerepo=a ") || !strings.HasSuffix(calls, " -y install web\n") {
		t.Errorf("dnf got %q", calls)
	}
}

func TestApk(t *testing.T) {
	h := moduletest.New(t)
	h.StandIn("apk", `case $1 in info) [ "$3" != new ]; exit ;; esac
echo "$*" >~/calls
case $* in *new*) echo '(1/1) Installing new (1.0-r0)' ;; *needed) echo 'World updated, but the following packages are not removed due to:' ;; esac`)
	for _, c := range []struct {
		args, want pairs
		calls      string
	}{
		{pairs{"name", "pinned"}, pairs{"changed", false}, ""},
		{pairs{"name", "pinned,new", "no_cache", true}, pairs{"changed", true, "packages", []string{"new"}}, "--no-cache add new"},
		{pairs{"name", "dependency"}, pairs{"changed", true}, "add dependency"},
		{pairs{"name", "pinned", "state", "latest"}, pairs{"changed", false}, "add --upgrade pinned"},
		{pairs{"name", "new", "state", "absent"}, pairs{"changed", false}, ""},
		{pairs{"name", "needed", "state", "absent"}, pairs{"failed", true}, "del --purge needed"},
		{pairs{"upgrade", true, "available", true}, pairs{"changed", false}, "upgrade --available"},
		{pairs{"update_cache", true}, pairs{"changed", true}, "update"},
	} {
		h.Write("calls", "")
		h.Expect(h.Run(apkModule, append(c.args, "world", h.Write("world", "pinned=1.0\n"))...), c.want...)
		if calls := strings.TrimSpace(h.Read("calls")); calls != c.calls {
			t.Errorf("%v: apk got %q, want %q", c.args, calls, c.calls)
		}
	}
}

func TestPip(t *testing.T) {
	h := moduletest.New(t)
	h.StandIn("stand-in-pip", `[ "$1" = freeze ] && exec cat ~/frozen; printf '%s|' "$@" >~/calls
[ -s ~/frozen ] || { echo Web_App==1.2 >~/frozen; echo 'Successfully installed web-app-1.2'; }`)
	h.StandIn("virtualenv", `mkdir -p "$1/bin" && touch "$1/bin/activate" && ln -s "$(command -v stand-in-pip)" "$1/bin/pip"`)
	h.Write("frozen", "")
	pip := func(args ...value.Value) module.Result {
		return h.Run(pipModule, append(args, "virtualenv", "~/env")...)
	}
	h.Expect(pip("name", "web-app>1,<2,b[x,y]", "extra_args", "--target 'a b'"), "changed", true)
	if calls := h.Read("calls"); calls != "install|--target|a b|web-app>1,<2|b[x,y]|" {
		t.Errorf("pip got %q", calls)
	}
	h.Expect(pip("requirements", "r.txt"), "changed", false)
	h.Expect(pip("name", "a,b", "version", "1"), "failed", true)
	h.Check = true
	h.Expect(pip("name", "web-app", "version", 1.2), "changed", false)
	h.Expect(pip("name", "web-app>=2"), "changed", true)
	h.Expect(pip("name", "web-app", "state", "absent"), "changed", true)
}

func TestIsSatisfied(t *testing.T) {
	for requirement, want := range map[string]bool{
		"a.b": true, "A-B[x]==1.10.0": true, "a_b==1.*": true, "a-b>1.9,<2": true, "a-b~=1.4": true, "a-b; python_version<'3'": true,
		"a": false, "a-b==1.1": false, "a-b!=1.10": false, "a-b~=1.4.0": false, "a-b==1.10rc1": false,
	} {
		if got := isSatisfied(requirement, []string{"# note", "a_b==1.10"}); got != want {
			t.Errorf("%s: got %v", requirement, got)
		}
	}
}

func TestEachBackendGetsItsOwnOptions(t *testing.T) {
	h := moduletest.New(t)
	h.StandIn("rpm", `case $* in *-qa*) ;; *--whatprovides*webserver) echo nginx ;; *) exit 1 ;; esac`)
	for _, name := range []string{"dnf", "dnf5"} {
		h.StandIn(name, `case $* in *repolist*known) echo known ;; *repolist*) ;; *) echo "${0##*/} $*" >~/calls ;; esac`)
	}
	for backend, want := range map[string][]string{
		"dnf4": {"dnf --disablerepo=known --disablerepo=gone --disableexcludes=all --installroot=/r ", " remove webserver\n"},
		"dnf5": {"dnf5 --disablerepo=known --setopt=disable_excludes=all --use-host-config --installroot=/r ", " remove nginx\n"},
	} {
		h.Expect(h.Run(dnfModule, "name", "webserver", "state", "absent", "use_backend", backend,
			"disablerepo", "known,gone", "disable_excludes", "all", "installroot", "/r"))
		if calls := h.Read("calls"); !strings.HasPrefix(calls, want[0]) || !strings.HasSuffix(calls, want[1]) {
			t.Errorf("%s got %q", backend, calls)
		}
	}
}

func TestPipOrdersVersionsAsPythonDoes(t *testing.T) {
	rising := []string{"0.9", "1.0.dev1", "1.0a1.dev2", "1.0a1", "1.0b2", "1.0rc1", "1.0", "1.0.post1.dev1", "1.0.post1", "1.0.1", "1!0.1"}
	for i, lower := range rising {
		for _, higher := range rising[i+1:] {
			if !allows(">=", lower, higher) || allows(">=", higher, lower) || allows("==", lower, higher) {
				t.Errorf("%s does not come before %s", lower, higher)
			}
		}
	}
	if !allows("==", "1.0RC1", "1.0.0c1") || !allows("==", "1.0", "1.0+local") || allows("<", "2.0", "2.0rc1") || allows(">", "1.0", "1.0.post1") {
		t.Error("a spelling or an exclusive bound is misread")
	}
}

func TestDnf5SkipsWhatIsUnknownAndNamesAConflict(t *testing.T) {
	h := moduletest.New(t)
	h.StandIn("rpm", `case $* in *-qa*) ;; *) exit 1 ;; esac`)
	h.StandIn("dnf5", `case $* in *skip_unavailable=True*) exit ;; esac
printf 'Repositories loaded.\nFailed to resolve the transaction:\nProblem: conflicting requests\n' >&2; exit 1`)
	h.Expect(h.Run(dnfModule, "name", "web", "use_backend", "dnf5", "skip_broken", true), "changed", false)
	h.Expect(h.Run(dnfModule, "name", "web", "use_backend", "dnf5"),
		"failed", true, "msg", "Depsolve Error occurred: \nProblem: conflicting requests")
}
