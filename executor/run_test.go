package executor_test

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/playhook/playhook/executor"
	"github.com/playhook/playhook/internal/memjournal"
)

func messages(seen events) []any {
	var printed []any
	for _, e := range seen.ofType("task.ok") {
		if e.Data.Action == "debug" {
			printed = append(printed, e.Data.Result["msg"])
		}
	}
	return printed
}

func TestAnAdHocCommandRunsOnItsPattern(t *testing.T) {
	spec := specFor(t, nil)
	spec.Playbooks, spec.AdHoc = nil, &executor.AdHoc{Module: "command", Args: json.RawMessage(`"echo {{ inventory_hostname }}"`), Hosts: "all:!h2"}
	var said []string
	for _, e := range succeed(t, spec).ofType("task.ok") {
		said = append(said, e.Data.Result["stdout"].(string))
	}
	if slices.Sort(said); !slices.Equal(said, []string{"h1", "h3"}) {
		t.Errorf("the hosts said %v", said)
	}
}

func TestAPlainCommandGivesItsOwnStatusAndOutput(t *testing.T) {
	succeed(t, tasksFor(t, `
    - {shell: "echo last words >&2; kill -9 $$", register: ran, failed_when: "(ran.rc, ran.stderr) != (-9, 'last words')"}
    - {shell: "echo Killed >&2; exit 137", register: ran, failed_when: "(ran.rc, ran.stderr) != (137, 'Killed')"}
    - {command: "/bin/echo $HOME", register: ran, failed_when: "ran.stdout[0] != '/'"}
    - {command: "/bin/false creates=/", register: ran, failed_when: ran.rc != 0}
    - {command: "/bin/pwd chdir=/", register: ran, failed_when: ran.stdout != '/'}
    - {command: "no-such-program", register: ran, failed_when: ran.rc != 2}
`))
}

func TestARunThatMatchesNoHostDoesNotSucceed(t *testing.T) {
	outcome, seen := run(t, specFor(t, map[string]string{"site.yml": "- hosts: wbe\n  tasks: [ping: ]"}))
	if outcome.Succeeded || outcome.Reason == "" || len(seen.ofType("play.no_hosts")) != 1 {
		t.Errorf("%+v\n%s", outcome, seen)
	}
}

func TestHostsThatAnotherTookIntoARescueGoOn(t *testing.T) {
	seen := succeed(t, specFor(t, map[string]string{"site.yml": `
- hosts: all
  gather_facts: false
  any_errors_fatal: true
  tasks:
    - block: [{fail: {}, when: inventory_hostname == 'h2'}, debug: {msg: never}]
      rescue: [debug: {msg: rescued}]
    - debug: {msg: "{{ ansible_play_hosts | length }}"}
`}))
	if got := messages(seen); !slices.Equal(got, []any{"rescued", "rescued", "rescued", 3.0, 3.0, 3.0}) {
		t.Errorf("printed %v", got)
	}
}

func TestStartAtTaskPassesOverEarlierTasksAndPlays(t *testing.T) {
	spec := specFor(t, map[string]string{"site.yml": `
- {hosts: h1, gather_facts: false, tasks: [debug: {msg: first}]}
- hosts: h1
  gather_facts: false
  tasks:
    - debug: {msg: second}
    - block: [{name: go on here, debug: {msg: third}}]
    - debug: {msg: fourth}
`})
	spec.StartAtTask = "go on*"
	if got := messages(succeed(t, spec)); !slices.Equal(got, []any{"third", "fourth"}) {
		t.Errorf("printed %v", got)
	}
}

func TestAMissingHandlerEndsTheRunWithAHint(t *testing.T) {
	outcome, _ := run(t, tasksFor(t, `
    - {debug: {}, changed_when: true, notify: restrat}
  handlers: [{name: restart, debug: {}}]
`))
	if outcome.Succeeded || !strings.Contains(outcome.Reason, `site.yml:5`) || !strings.Contains(outcome.Reason, `did you mean "restart"`) {
		t.Errorf("%+v", outcome)
	}
}

func TestAnIncludeThatNeverEndsFailsItsHost(t *testing.T) {
	outcome, seen := run(t, specFor(t, map[string]string{
		"site.yml":  "- {hosts: h1, gather_facts: false, tasks: [include_tasks: again.yml]}",
		"again.yml": "- include_tasks: again.yml",
	}))
	if outcome.Succeeded || !strings.Contains(seen.ofType("task.failed").String(), "nested more than") {
		t.Errorf("%+v", outcome)
	}
}

func TestPromptsAreAskedUnlessTheVariableIsGiven(t *testing.T) {
	spec := specFor(t, map[string]string{"site.yml": `
- hosts: h1
  gather_facts: false
  vars_prompt:
    - {name: given}
    - {name: typed, prompt: Which, private: false}
    - {name: hashed, encrypt: sha256_crypt, salt: abcdefgh, confirm: true}
  tasks: [debug: {msg: "{{ given }} {{ typed }} {{ hashed[:3] }}"}]
`})
	var asked []executor.Question
	spec.ExtraVars = []string{"given=1"}
	spec.Prompt = func(_ context.Context, q executor.Question) (string, error) {
		asked = append(asked, q)
		return "{{ 6 * 7 }}", nil
	}
	got := messages(succeed(t, spec))
	if !slices.Equal(got, []any{"1 {{ 6 * 7 }} $5$"}) || len(asked) != 3 || asked[0] != (executor.Question{Text: "Which"}) || !asked[2].Secret {
		t.Errorf("printed %v after %v", got, asked)
	}
}

func TestCancelKeepsWhatHasFinishedAndStartsNothingMore(t *testing.T) {
	spec := specFor(t, map[string]string{"site.yml": `
- hosts: h1:h2
  gather_facts: false
  tasks:
    - shell: test {{ inventory_hostname }} = h1 || sleep 600
    - command: touch later
`})
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	outcome, seen := runWatching(ctx, t, spec, func(e event) {
		if e.Type == "task.ok" {
			cancel()
		}
	})
	_, err := os.Stat(filepath.Join(spec.Dir, "later"))
	if !outcome.Canceled || outcome.Stats["h1"].OK != 1 || len(outcome.Stats) != 1 || len(seen.ofType("task.failed")) > 0 || err == nil {
		t.Errorf("%+v\n%s", outcome, seen)
	}
}

func TestDrainingLetsAStepFinishAndSuspendsTheRun(t *testing.T) {
	spec, drain := tasksFor(t, "    - command: touch first\n    - command: touch second\n"), make(chan struct{})
	spec.Drain = drain
	engine := newEngine(t)
	journal := memjournal.New(engine, spec.Access, func(e executor.Event) {
		if e.Type == "task.ok" {
			close(drain)
		}
	})
	defer journal.Close()
	_, err := engine.Run(t.Context(), spec, journal)
	made, _ := filepath.Glob(filepath.Join(spec.Dir, "[fs][ie][rc]*"))
	if !errors.Is(err, executor.ErrSuspended) || len(made) != 1 {
		t.Errorf("%v, with %v", err, made)
	}
}

func TestForksAndThrottleBoundTheHostsAtWork(t *testing.T) {
	// Two hosts at work at once would find the folder taken.
	const alone = "shell: mkdir turn && sleep 0.05 && rmdir turn"
	for name, play := range map[string]string{
		"forks":          "tasks: [" + alone + "]",
		"throttle":       "throttle: 1, tasks: [" + alone + "]",
		"free, throttle": "strategy: free, throttle: 1, tasks: [" + alone + "]",
	} {
		t.Run(name, func(t *testing.T) {
			spec := specFor(t, map[string]string{"site.yml": "- {hosts: all, gather_facts: false, " + play + "}"})
			if name == "forks" {
				spec.Forks = 1
			}
			if done := succeed(t, spec).ofType("task.ok"); len(done) != 3 {
				t.Errorf("%s", done)
			}
		})
	}
}

func TestATimeoutFailsTheTaskAndLeavesTheHostUsable(t *testing.T) {
	succeed(t, tasksFor(t, `
    - {command: sleep 600, timeout: 1, register: late, ignore_errors: true}
    - {command: echo fine, register: next}
    - assert: {that: [late is timedout, late.timedout.period == 1, next.stdout == 'fine']}
`))
}

func TestStatsAddUpOverHosts(t *testing.T) {
	outcome, _ := run(t, specFor(t, map[string]string{"site.yml": `
- hosts: h1:h2
  gather_facts: false
  tasks:
    - set_stats: {data: {count: 2, names: ["{{ inventory_hostname }}"]}}
    - {set_stats: {data: {last: 1}, per_host: true, aggregate: false}, loop: [1, 2]}
`}))
	if want := `{"_run":{"count":4,"names":["h1","h2"]},"h1":{"last":1},"h2":{"last":1}}`; string(outcome.CustomStats) != want {
		t.Errorf("got %s", outcome.CustomStats)
	}
}

func TestTheNearestModuleDefaultsReplaceTheOthersUnderAnySpelling(t *testing.T) {
	seen := succeed(t, tasksFor(t, `
    - debug:
    - {debug: , module_defaults: {debug: {}}}
    - {debug: {msg: "{{ omit }}"}, module_defaults: {fail: {msg: other}}}
  module_defaults: {ansible.builtin.debug: {msg: usual}}
`))
	if got := messages(seen); !slices.Equal(got, []any{"usual", "Hello world!", "Hello world!"}) {
		t.Errorf("printed %v", got)
	}
}
