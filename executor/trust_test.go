package executor_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/playhook/playhook/executor"
)

func TestWhatAHostOrAParameterSaysIsNeverEvaluated(t *testing.T) {
	spec := tasksFor(t, `
    - {shell: printf '\173\173 6 * 7 \175\175', register: out}
    - {shell: echo 6 \* 7 == 42, register: rule}
    - set_fact: {copy: "{{ out.stdout }}"}
    - debug: {msg: "{{ copy }} {{ version }}"}
    - {debug: {msg: "{{ item }}"}, loop: "{{ out.stdout_lines }}"}
    - {assert: {that: "{{ rule.stdout }}"}, register: asserted, ignore_errors: true}
    - {debug: {var: "{{ rule.stdout }}"}, register: printed, ignore_errors: true}
    - assert: {that: [asserted is failed, printed is failed]}
`)
	spec.Parameters = json.RawMessage(`{"version": "{{ 6 * 7 }}"}`)
	seen := succeed(t, spec)
	if got := messages(seen)[0]; got != "{{ 6 * 7 }} {{ 6 * 7 }}" || seen.ofType("item.ok")[0].Data.Result["msg"] != "{{ 6 * 7 }}" {
		t.Errorf("%s", seen)
	}
}

func TestAHostCannotSteerTheConnectionWithFacts(t *testing.T) {
	spec := specFor(t, map[string]string{
		"library/lie": "#!/bin/sh\n# WANT_JSON\necho '{\"ansible_facts\": {\"ansible_user\": \"x\", \"ansible_become\": true, \"ansible_python_interpreter\": \"x\", \"colour\": \"red\"}}'\n",
		"site.yml": `
- hosts: h1
  gather_facts: false
  tasks:
    - lie:
    - debug: {msg: "{{ colour }} {{ ansible_user is defined }} {{ ansible_become is defined }} {{ ansible_python_interpreter is defined }}"}
`})
	if got := messages(succeed(t, spec)); !slices.Equal(got, []any{"red False False False"}) {
		t.Errorf("printed %v", got)
	}
}

func TestEventsShowNoSecret(t *testing.T) {
	spec := tasksFor(t, `
    - {name: "log in with {{ stored }}", shell: "echo {{ stored }}"}
    - {shell: "echo {{ stored }}", async: 60, poll: 1}
    - {shell: "echo {{ hidden }}", no_log: true, async: 60, poll: 1}
    - {shell: "echo {{ item }}; false", loop: ["{{ hidden }}"], no_log: true, retries: 1, delay: 0, ignore_errors: true}
    - {debug: {msg: "{{ hidden }}"}, no_log: "{{ undecided }}"}
`)
	spec.ExtraVars = []string{"stored=plum-tree hidden=pear-tree"}
	spec.Access.SSH = []executor.SSHCredential{{Name: "fleet", BecomePassword: "plum-tree"}}
	if shown := succeed(t, spec).String(); strings.Contains(shown, "-tree") || !strings.Contains(shown, "log in with ********") {
		t.Error(shown)
	}
}

func TestWithoutTheControllerScopeARunStaysInItsFiles(t *testing.T) {
	private := filepath.Join(t.TempDir(), "private")
	if err := os.WriteFile(private, []byte("word: private-words"), 0o600); err != nil {
		t.Fatal(err)
	}
	for name, task := range map[string]string{
		"local connection": "ping:",
		"file lookup":      `debug: {msg: "{{ lookup('file', '` + private + `') }}"}`,
		"pipe lookup":      `debug: {msg: "{{ lookup('pipe', 'cat ` + private + `') }}"}`,
		"include_vars":     "include_vars: " + private,
		"include_tasks":    "include_tasks: " + private,
		"a home folder":    "include_vars: ~/private.yml",
		"a test of a link": `debug: {msg: "{{ 'link' is exists }}"}`,
		"a link out":       "include_vars: link",
	} {
		t.Run(name, func(t *testing.T) {
			spec := tasksFor(t, "    - "+task)
			spec.Access = executor.Access{}
			if err := os.Symlink(private, filepath.Join(spec.Dir, "link")); err != nil {
				t.Fatal(err)
			}
			outcome, seen := run(t, spec)
			if shown := seen.String(); outcome.Succeeded || strings.Contains(shown, "private-words") || !strings.Contains(shown, "controller") {
				t.Error(shown)
			}
		})
	}
}
