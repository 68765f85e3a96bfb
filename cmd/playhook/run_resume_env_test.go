package main

import (
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"testing"
)

// waitAtGate is a command that writes $TARGET, and then waits for the file open.
const waitAtGate = `cd {{ here }}; echo gated $TARGET >> done; until [ -e open ] || [ ! -e done ]; do sleep 0.02; done`

func unsetenv(t *testing.T, name string) {
	t.Setenv(name, "") // restores it afterwards
	_ = os.Unsetenv(name)
}

func TestARunDoesNotResumeWithOtherValuesOfTheVariablesThatItRead(t *testing.T) {
	r := newGatedRun(t, "")
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.Write([]byte("page")) }))
	defer site.Close()
	r.write("ansible.cfg", "[defaults]\nroles_path = $SHELF/roles")
	r.write("included.yml", `[{shell: "echo {{ lookup('env', 'VERSION', 'FLAVOUR') }} {{ '$REGION' | expandvars }}
		{{ lookup('url', '`+site.URL+`') }} >> {{ here }}/done"}]`)
	writeFiles(t, map[string]string{".ssh/config": "IdentityFile ${KEYS}/id\nIdentityAgent ${SSH_AUTH_SOCK}"})
	original := map[string]string{
		"VERSION": "1", "REGION": "north", "SHELF": "/none", "HOME": os.Getenv("HOME"), "KEYS": "/none", "no_proxy": "*",
	}
	for name, text := range original {
		t.Setenv(name, text)
	}
	unsetenv(t, "FLAVOUR")
	r.crash()
	r.write("open", "")
	for name, text := range original {
		t.Setenv(name, "/other")
		r.launch("--resume").wantEnd(1, "has changed: $"+name+" differs. ", "--restart")
		t.Setenv(name, text)
	}
	t.Setenv("FLAVOUR", "")
	unsetenv(t, "VERSION")
	r.launch().wantEnd(1, "has changed: $FLAVOUR was not set, $VERSION is no longer set. ", "--ignore-env FLAVOUR,VERSION ")

	unsetenv(t, "FLAVOUR")
	t.Setenv("VERSION", "1")
	t.Setenv("UNRELATED", "new")
	t.Setenv("SSH_AUTH_SOCK", "/other")
	r.launch().wantEnd(0, "Resuming")
	r.wantEnded("first 1, north page gated open-sesame out")
}

func TestARunDoesNotResumeWithOtherValuesOfTheVariablesThatAProgramWasGiven(t *testing.T) {
	const note = `{shell: "echo {{ target }} >> {{ here }}/done"}`
	for name, c := range map[string]struct {
		// before and after are the tasks around the gate. The second writes the target.
		before, after string
		files         map[string]string
		args          []string
		needsAnsible  bool
	}{
		"a pipe lookup": {before: `{set_fact: {target: "{{ lookup('pipe', 'echo $TARGET') }}"}}`, after: note},
		"an inventory script": {
			files:  map[string]string{"list": "#!/bin/sh\n" + `echo '{"all": {"vars": {"target": "'$TARGET'"}}, "_meta": {"hostvars": {}}}'`},
			args:   []string{"-i", "list"},
			before: `{debug: }`, after: note,
		},
		"a plugin": {
			files: map[string]string{"filter_plugins/own.py": "import os\nclass FilterModule:\n" +
				"    def filters(self): return {'variable': lambda name: os.environ[name]}\n"},
			before: `{set_fact: {target: "{{ 'TARGET' | variable }}"}}`, after: note, needsAnsible: true,
		},
		"the facts of localhost": {
			before: `{setup: {gather_subset: min}, delegate_to: localhost}`,
			after:  `{shell: "echo {{ ansible_facts.env.TARGET }} >> {{ here }}/done"}`,
		},
		"SendEnv": {
			args:   []string{"--ssh-common-args=-o SendEnv=TAR*"},
			before: `{debug: }`, after: `{shell: "echo $TARGET >> {{ here }}/done"}`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			if _, err := exec.LookPath("ansible-playbook"); err != nil && c.needsAnsible {
				t.Skip("Ansible is not on PATH")
			}
			r := newGatedRun(t, "")
			writeFiles(t, c.files)
			r.args = append(r.args, c.args...)
			r.write("site.yml", play(c.before+`, {shell: "TARGET=; `+waitAtGate+`"}, `+c.after))
			t.Setenv("TARGET", "staging")
			t.Setenv("TARGET_ZONE", "a")
			r.crash()
			r.write("open", "")

			t.Setenv("TARGET", "prod")
			t.Setenv("TARGET_PORT", "")
			unsetenv(t, "TARGET_ZONE")
			r.launch("--resume").wantEnd(1, ": $TARGET differs, $TARGET_PORT was not set, $TARGET_ZONE is no longer set. ")

			t.Setenv("TARGET", "staging")
			unsetenv(t, "TARGET_PORT")
			t.Setenv("TARGET_ZONE", "a")
			r.launch().wantEnd(0, "Resuming")
			r.wantEnded("gated staging")
		})
	}
}

func TestTheEnvironmentCountsWhenTheCrashComesDuringTheFirstProgram(t *testing.T) {
	r := newGatedRun(t, "")
	r.write("site.yml", play(`{shell: "echo first >> {{ here }}/done"},
		{debug: {msg: "{{ lookup('pipe', '`+strings.Replace(waitAtGate, "{{ here }}", ".", 1)+`') }}"}}`))
	t.Setenv("TARGET", "staging")
	r.crash()
	r.write("open", "")
	t.Setenv("TARGET", "prod")
	r.launch().wantEnd(1, "has changed: $TARGET differs. ")
	r.launch("--restart").wantEnd(0)
	r.wantEnded("first gated staging first gated prod")
}

// newLocalRun has two gates on localhost. The second waits for the file wide.
func newLocalRun(t *testing.T) gatedRun {
	r := newGatedRun(t, "")
	t.Setenv("TMPDIR", r.hostTmp)
	r.write("site.yml", play(`{shell: "echo first >> {{ here }}/done"},
		{shell: "`+waitAtGate+`", delegate_to: localhost},
		{shell: "`+strings.ReplaceAll(waitAtGate, "-e open", "-e wide")+`", delegate_to: localhost}`))
	t.Setenv("TARGET", "staging")
	return r
}

func TestARunResumesInAnotherTerminalAndLogin(t *testing.T) {
	r := newLocalRun(t)
	t.Setenv("TMUX", "/tmp/tmux-1000/default,4711,0")
	t.Setenv("SSH_CONNECTION", "192.0.2.1 50000 192.0.2.2 22")
	r.crash()
	writeFiles(t, map[string]string{"open": "", "wide": ""})
	unsetenv(t, "TMUX")
	for _, name := range []string{"TERM", "SSH_CONNECTION", "SSH_TTY", "XDG_SESSION_ID", "STY", "SHLVL", "ANSIBLE_NOCOLOR"} {
		t.Setenv(name, "1")
	}
	t.Setenv("TERMINATE", "yes")
	r.launch().wantEnd(1, "has changed: $TERMINATE was not set. ")
	unsetenv(t, "TERMINATE")
	r.launch().wantEnd(0, "Resuming")
	r.wantEnded("first gated staging gated staging")
}

func TestIgnoreEnvAcceptsOnlyWhatItNamesAndOnlyOnce(t *testing.T) {
	r := newLocalRun(t)
	r.crash()
	r.write("open", "")
	t.Setenv("TARGET", "prod")
	t.Setenv("CLOUD_TOKEN", "fresh")
	r.launch("--ignore-env", "CLOUD_*").wantEnd(1, "has changed: $TARGET differs. ")
	r.launch("--ignore-env", "TARGET", "--restart").wantEnd(2, "can't be used together")
	r.launch("--ignore-env", "TARGET", "--check").wantEnd(2, "--ignore-env")
	r.crashAt(2, "--ignore-env", "CLOUD_*,TARGET")

	r.write("wide", "")
	t.Setenv("TARGET", "staging")
	r.launch().wantEnd(1, "has changed: $TARGET differs. ")
	t.Setenv("TARGET", "prod")
	r.launch().wantEnd(0, "Resuming")
	r.wantEnded("first gated staging gated prod")
}
