package command

import (
	"os"
	"os/user"
	"testing"
	"time"

	"github.com/playhook/playhook/executor/internal/module"
	"github.com/playhook/playhook/executor/internal/module/moduletest"
	"github.com/playhook/playhook/internal/lang/value"
)

type pairs = []value.Value

type example struct {
	module     string
	args, want pairs
}

func try(t *testing.T, h *moduletest.Harness, examples []example) {
	t.Helper()
	modules := map[string]*module.Module{}
	for _, m := range Modules() {
		modules[m.Name] = m
	}
	for _, e := range examples {
		h.Expect(h.Run(modules[e.module], e.args...), e.want...)
		if h.Trips > 1 {
			t.Errorf("%s %v took %d round trips", e.module, e.args, h.Trips)
		}
	}
}

func TestRunning(t *testing.T) {
	moduletest.Each(t, func(t *testing.T, h *moduletest.Harness) {
		plain := h.Write("my dir/plain", "")
		try(t, h, []example{
			{"command", pairs{"cmd", `printf '<%s>' "a b" * | >out`}, pairs{"stdout", "<a b><*><|><>out>", "rc", 0, "changed", true,
				"cmd", []string{"printf", "<%s>", "a b", "*", "|", ">out"}}},
			{"command", pairs{"argv", value.NewList("printf", "<%s>", "", 7)}, pairs{"stdout", "<><7>"}},
			{"command", pairs{"cmd", "ls", "chdir", "~/my dir"}, pairs{"stdout", "plain"}},
			{"command", pairs{"cmd", "wc -c", "stdin", "abc"}, pairs{"stdout", "4"}},
			{"command", pairs{"cmd", "cat", "stdin", "abc", "stdin_add_newline", false, "strip_empty_ends", false}, pairs{"stdout", "abc"}},
			{"command", pairs{"cmd", "echo a", "strip_empty_ends", false}, pairs{"stdout", "a\n"}},
			{"command", pairs{"cmd", "absent 'a b'"}, pairs{"failed", true, "changed", false, "rc", 2, "cmd", "absent 'a b'"}},
			{"command", pairs{"cmd", "source x"}, pairs{"failed", true, "rc", 2}},
			{"command", pairs{"argv", []string{plain}}, pairs{"failed", true, "rc", 13}},
			{"command", pairs{"cmd", "ls", "chdir", "absent"}, pairs{"failed", true, "changed", false, "rc", nil}},
			{"command", pairs{"cmd", "echo 'open"}, pairs{"failed", true}},
			{"command", pairs{"cmd", " "}, pairs{"failed", true, "msg", "no command given: one of the following is required: cmd, argv"}},
			{"command", pairs{"cmd", "ls", "argv", []string{"ls"}}, pairs{"failed", true}},
			{"shell", pairs{"cmd", "echo a | cat; echo b >&2; exit 3"}, pairs{"failed", true, "changed", true, "rc", 3, "stdout", "a", "stderr", "b"}},
			{"shell", pairs{"cmd", "absent"}, pairs{"failed", true, "rc", 127}},
			{"shell", pairs{"cmd", "kill -9 $$"}, pairs{"failed", true, "rc", -9, "stderr", ""}},
			{"shell", pairs{"cmd", "true", "executable", "/absent"}, pairs{"failed", true, "rc", 2}},
			{"raw", pairs{"cmd", "echo a; exit 4"}, pairs{"failed", true, "rc", 4, "stdout", "a\n"}},
			{"ping", nil, pairs{"ping", "pong", "changed", false}},
			{"ping", pairs{"data", "crash"}, pairs{"failed", true}},
		})
	})
}

func TestExpansion(t *testing.T) {
	me, err := user.Current()
	if err != nil {
		t.Skip("this account has no name")
	}
	moduletest.Each(t, func(t *testing.T, h *moduletest.Harness) {
		h.Env = []string{"A=x  *", "EMPTY="}
		var examples []example
		for word, want := range map[string]string{
			"~": h.Home, "~/a b": h.Home + "/a b", "~" + me.Username + "/x": me.HomeDir + "/x", "a~": "a~", "~no-such-user/a b": "~no-such-user/a b",
			"$A/${A}b": "x  */x  *b", "<$EMPTY>": "<>", "$UNSET ${UNSET} ${A $1 $$ $": "$UNSET ${UNSET} ${A $1 $$ $",
			"$IFS$PPID$ph_nonce": "$IFS$PPID$ph_nonce", "$(id)`id`'\"\\": "$(id)`id`'\"\\", "~;id": "~;id",
		} {
			examples = append(examples, example{"command", pairs{"argv", []string{"printf", "%s|", word}}, pairs{"stdout", want + "|"}})
		}
		try(t, h, append(examples, example{"command", pairs{"cmd", "echo ~ $A", "expand_argument_vars", false}, pairs{"stdout", "~ $A"}}))
	})
}

func TestCreatesAndRemoves(t *testing.T) {
	moduletest.Each(t, func(t *testing.T, h *moduletest.Harness) {
		h.Write("my dir/v1.done", "")
		try(t, h, []example{
			{"command", pairs{"cmd", "false", "creates", "my dir/v[0-9].*"}, pairs{"changed", false, "rc", 0, "stdout", "skipped, since my dir/v[0-9].* exists"}},
			{"command", pairs{"cmd", "false", "chdir", "my dir", "creates", "v?.done"}, pairs{"changed", false}},
			{"shell", pairs{"cmd", "false", "removes", "~/gone"}, pairs{"changed", false, "msg", "Did not run command since '" + h.Path("gone") + "' does not exist"}},
			{"shell", pairs{"cmd", "echo ran", "creates", "my dir/v[!0-9]*", "removes", "my dir"}, pairs{"changed", true, "stdout", "ran"}},
		})
		h.Check = true
		try(t, h, []example{
			{"command", pairs{"cmd", "touch made"}, pairs{"changed", false, "skipped", true}},
			{"command", pairs{"cmd", "touch made", "creates", "made"}, pairs{"changed", true, "skipped", nil}},
			{"command", pairs{"cmd", "touch made", "creates", "my dir"}, pairs{"changed", false, "msg", "Would not run command since 'my dir' exists"}},
			{"raw", pairs{"cmd", "touch made"}, pairs{"skipped", true}},
		})
		if _, err := os.Stat(h.Path("made")); err == nil {
			t.Error("check mode ran a command")
		}
	})
}

func TestFormatDelta(t *testing.T) {
	for d, want := range map[time.Duration]string{
		10299 * time.Microsecond: "0:00:00.010299", 25*time.Hour + 61*time.Second: "1 day, 1:01:01.000000", 48 * time.Hour: "2 days, 0:00:00.000000",
	} {
		if got := formatDelta(d); got != want {
			t.Errorf("%s gave %s", d, got)
		}
	}
}
