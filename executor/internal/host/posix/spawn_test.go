package posix_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/playhook/playhook/executor/internal/host"
	"github.com/playhook/playhook/executor/internal/host/hosttest"
	"github.com/playhook/playhook/executor/internal/host/posix"
)

// program is a command whose script tells on itself, so that a test sees which of the two ran.
func program(words ...string) host.Command {
	return host.Command{Program: words, Script: "echo the script ran"}
}

func dashThatSpawns(t *testing.T) (*hosttest.Machine, *posix.Host) {
	t.Helper()
	if _, err := os.Stat("/proc/thread-self/io"); err != nil {
		t.Skip("the kernel counts no writes")
	}
	m := hosttest.New(t, hosttest.Dash)
	return m, m.Open(t)
}

func TestASpawnedProgramEndsAsInASubshell(t *testing.T) {
	t.Parallel()
	m, h := dashThatSpawns(t)
	other := m.Open(t)
	scripts := []string{
		`printf '%s|' "$0" "$@"; printf b >&2; exit 3`,
		`echo a; echo b >&2; echo c >/dev/stdout; echo d >/dev/stderr`,
		`cat; pwd; env | sort | cksum`,
		`echo Killed >&2; exit 137`,
		`sh -c 'kill -9 $$'; exit`,
		`echo Killed >&2; kill -9 $$`,
		`printf 'no line end' >&2; kill -9 $$`,
	}
	for signal := 1; signal <= 64; signal++ {
		// These stop a process.
		if signal < 19 || signal > 22 {
			scripts = append(scripts, fmt.Sprintf("ulimit -c 0; echo before >&2; kill -%d $$", signal))
		}
	}
	programs := [][]string{{"ls", "/proc/self/fd"}, {"grep", "^Sig[BI]", "/proc/self/status"}}
	for _, script := range scripts {
		programs = append(programs, []string{"sh", "-c", script, "it's", "a  b", "", "$HOME *"})
	}
	for _, words := range programs {
		_, want := recorded(t, h, host.Command{Argv: words})
		handle, live := recorded(t, h, program(words...))
		for _, out := range []host.Output{live, must(other.Recover(t.Context(), handle))(t)} {
			if string(out.Stdout) != string(want.Stdout) || string(out.Stderr) != string(want.Stderr) || out.ExitCode != want.ExitCode {
				t.Errorf("%q gave %q, %q, %d, want %q, %q, %d", words, out.Stdout, out.Stderr, out.ExitCode, want.Stdout, want.Stderr, want.ExitCode)
			}
		}
		h.Reset()
	}
}

func TestWhatAKilledProgramsChildPrintsLaterIsKept(t *testing.T) {
	t.Parallel()
	_, h := dashThatSpawns(t)
	_, out := recorded(t, h, program("sh", "-c", `(while kill -0 $$ 2>&-; do :; done; sleep 0.1; echo late >&2) & kill $$`))
	if string(out.Stderr) != "late\n" || out.ExitCode != -15 {
		t.Errorf("got %q, %d", out.Stderr, out.ExitCode)
	}
}

func TestTheScriptRunsWhereAProgramCannotBeSpawned(t *testing.T) {
	t.Parallel()
	m, h := dashThatSpawns(t)
	touch(t, filepath.Join(m.Bin, "plain-file"))
	m.StandIn(t, "ph_leave", "")
	with := func(change func(*host.Command)) host.Command {
		cmd := program("/bin/true")
		change(&cmd)
		return cmd
	}
	for _, cmd := range []host.Command{
		program("echo"), program("exit"), program("ph_leave"), program(""), program("-v"), program("no-such-program"),
		program("plain-file"), program(m.Bin + "/plain-file"), program(m.Bin),
		with(func(c *host.Command) { c.Env = []string{"A=b"} }),
		with(func(c *host.Command) { c.Dir = "/" }),
		with(func(c *host.Command) { c.Stdin, c.StdinSize = strings.NewReader("in"), 2 }),
		with(func(c *host.Command) { c.Attachments = []host.Attachment{{Name: "a"}} }),
	} {
		if _, out := recorded(t, h, cmd); string(out.Stdout) != "the script ran\n" || len(out.Stderr) > 0 {
			t.Errorf("%+v gave %q, %q", cmd, out.Stdout, out.Stderr)
		}
	}
	for _, flavour := range []hosttest.Flavour{hosttest.Bash, hosttest.BusyBox} {
		if _, out := recorded(t, hosttest.New(t, flavour).Open(t), program("/bin/true")); string(out.Stdout) != "the script ran\n" {
			t.Errorf("%s gave %q", flavour, out.Stdout)
		}
	}
}

func TestAProgramIsLookedForAfreshEachTime(t *testing.T) {
	t.Parallel()
	m, h := dashThatSpawns(t)
	if _, out := recorded(t, h, program("basename", "/old")); string(out.Stdout) != "old\n" {
		t.Errorf("got %q", out.Stdout)
	}
	m.StandIn(t, "basename", "echo new")
	for _, cmd := range []host.Command{{Script: "basename /old"}, program("basename", "/old")} {
		if _, out := recorded(t, h, cmd); string(out.Stdout) != "new\n" {
			t.Errorf("%+v gave %q", cmd, out.Stdout)
		}
	}
}

func TestAShellInWhichAProgramLeftAChildRunsNoMore(t *testing.T) {
	t.Parallel()
	_, h := dashThatSpawns(t)
	shellAfter := func(script string) string {
		recorded(t, h, program("sh", "-c", script))
		handle, _ := recorded(t, h, program("/bin/true"))
		return handle.Dir
	}
	// Each command follows the one before it at once, so the shell looks on from the last PID that it read.
	if before, after := shellAfter(":"), shellAfter("sleep 3 >/dev/null 2>&1 &"); before == after {
		t.Error("the shell was kept")
	}
}
