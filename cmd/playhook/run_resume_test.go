package main

import (
	"bytes"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/playhook/playhook/internal/testkit/sshtest"
)

// asProgram makes the test binary the program itself, so that a test can kill it.
const asProgram = "TEST_AS_PLAYHOOK"

func TestMain(m *testing.M) {
	if os.Getenv(asProgram) != "" {
		main()
	}
	os.Exit(m.Run())
}

// gatedRun is a playbook whose commands note in the file done that they ran. The second waits for the file open.
type gatedRun struct {
	t    *testing.T
	args []string
	// hostTmp is where the host keeps its records of commands.
	hostTmp string
}

func newGatedRun(t *testing.T, gatedKeywords string) gatedRun {
	hostTmp := t.TempDir()
	host := sshtest.Start(t, sshtest.Options{Env: []string{"TMPDIR=" + hostTmp}})
	inFolder(t, map[string]string{
		".key": sshtest.PrivateKey(), "hosts": "h1 " + host.Variables(), "included.yml": "[{debug: }]",
		"site.yml": play(`{shell: "echo first >> {{ here }}/done; echo {{ secret }}", register: first},
			{include_tasks: included.yml},
			{shell: "cd {{ here }}; echo gated >> done; until [ -e open ] || [ ! -e done ]; do sleep 0.02; done; echo out",
			 register: gated` + gatedKeywords + `},
			{shell: "echo {{ first.stdout }} {{ gated.stdout }} >> {{ here }}/done"}`),
	})
	t.Setenv("XDG_STATE_HOME", filepath.Join(os.Getenv("HOME"), "state"))
	return gatedRun{t, []string{"run", "-i", "hosts", "--private-key", ".key", "site.yml",
		"-e", "secret=open-sesame", "-e", "here=" + os.Getenv("HOME")}, hostTmp}
}

func (r gatedRun) launch(more ...string) *process { return launch(r.t, "", append(r.args, more...)...) }

func (r gatedRun) write(name, text string) {
	r.t.Helper()
	if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
		r.t.Fatal(err)
	}
}

func (r gatedRun) done() string {
	text, _ := os.ReadFile("done")
	return strings.Join(strings.Fields(string(text)), " ")
}

func (r gatedRun) awaitGate(count int) {
	r.t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); strings.Count(r.done(), "gated") < count; time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			r.t.Fatalf("the gate was never reached: %s", r.done())
		}
	}
}

// crash kills the program while its second command is waiting.
func (r gatedRun) crash() { r.crashAt(1) }

func (r gatedRun) crashAt(gate int, more ...string) {
	r.t.Helper()
	self, err := os.Executable()
	if err != nil {
		r.t.Fatal(err)
	}
	// It stays set, so that the run that resumes has the same environment.
	r.t.Setenv(asProgram, "1")
	program := exec.CommandContext(r.t.Context(), self, append(r.args, more...)...)
	if err := program.Start(); err != nil {
		r.t.Fatal(err)
	}
	r.awaitGate(gate)
	_, _ = program.Process.Kill(), program.Wait()
}

func (r gatedRun) wantEnded(done string) {
	r.t.Helper()
	if r.done() != done {
		r.t.Errorf("the commands wrote %q, not %q", r.done(), done)
	}
	if left, _ := filepath.Glob("state/*"); len(left) > 0 {
		r.t.Errorf("%v is left", left)
	}
}

func TestAKilledRunResumesAndRepeatsNothing(t *testing.T) {
	for name, keywords := range map[string]string{"in a command": "", "in a job": ", async: 600, poll: 1"} {
		t.Run(name, func(t *testing.T) {
			r := newGatedRun(t, keywords)
			r.crash()
			err := filepath.WalkDir("state", func(path string, entry fs.DirEntry, err error) error {
				content, _ := os.ReadFile(path)
				if info, _ := os.Stat(path); err == nil && (info.Mode()&0o077 != 0 || bytes.Contains(content, []byte("Records"))) {
					t.Errorf("%s is open to others, or not sealed", path)
				}
				return err
			})
			if err != nil {
				t.Fatal(err)
			}
			resumed := r.launch("-v")
			resumed.awaitText("Resuming the run")
			r.write("open", "")
			resumed.wantEnd(0, "ok=5", "changed=3")
			r.wantEnded("first gated open-sesame out")
			r.launch("--resume").wantEnd(1, "no crashed run")
		})
	}
}

func TestARunThatWasKilledBetweenCommandsLeavesNothingOnItsHost(t *testing.T) {
	r := newGatedRun(t, "")
	r.write("site.yml", play(`{shell: "echo first >> {{ here }}/done"},
		{debug: {msg: "{{ lookup('pipe', 'echo gated >> done; until [ -e open ] || [ ! -e done ]; do sleep 0.02; done') }}"}}`))
	r.crash()
	records := filepath.Join(r.hostTmp, ".playhook-*")
	if kept, _ := filepath.Glob(records); len(kept) == 0 {
		t.Fatal("the host keeps its records elsewhere")
	}
	r.write("open", "")
	r.launch().wantEnd(0, "Resuming")
	r.wantEnded("first gated gated")
	if left, _ := filepath.Glob(records); len(left) > 0 {
		t.Errorf("%v is left", left)
	}
}

func TestARunDoesNotResumeWhatHasChanged(t *testing.T) {
	r := newGatedRun(t, "")
	r.crash()
	r.write("open", "")
	for _, name := range []string{"site.yml", "included.yml", "hosts"} {
		before, _ := os.ReadFile(name)
		r.write(name, string(before)+"\n# edited")
		r.launch().wantEnd(1, name+" has changed", "--restart")
		r.write(name, string(before))
	}
	for _, name := range []string{"ansible.cfg", "group_vars/all.yml"} {
		_ = os.Mkdir(filepath.Dir(name), 0o700)
		r.write(name, "# new")
		r.launch().wantEnd(1, name+" has changed")
		_ = os.Remove(name)
	}
	r.write("password", "another")
	r.launch("--vault-password-file", "password").wantEnd(1, "other passwords")
	r.launch("-e", "secret=other").wantEnd(0)
	r.launch("--restart").wantEnd(0)
	r.wantEnded("first gated first gated other out first gated open-sesame out")
}

func TestTwoRunsOfOneCommandKeepApart(t *testing.T) {
	r := newGatedRun(t, "")
	first := r.launch()
	r.awaitGate(1)
	second := r.launch()
	r.awaitGate(2)
	r.write("open", "")
	first.wantEnd(0)
	second.wantEnd(0)
	r.wantEnded("first gated first gated open-sesame out open-sesame out")
}

func TestARunNeedsNoFolderForItsState(t *testing.T) {
	r := newGatedRun(t, "")
	r.write("open", "")
	r.write("state", "a file is in the way")
	r.launch().wantEnd(0, "cannot be resumed")
}
