package executor_test

import (
	"strings"
	"testing"
)

func TestALoopOrAFactModuleThatMultipliesIsRefused(t *testing.T) {
	for cause, task := range map[string]string{
		"a loop may have 100000 items":        `{debug: , loop: "{{ range(100001) | list }}"}`,
		"not a module that runs on a host":    `{gather_facts: , vars: {ansible_facts_modules: [gather_facts]}}`,
		"at most 32 fact modules may be name": `{gather_facts: , vars: {ansible_facts_modules: "{{ ['setup'] * 33 }}"}}`,
	} {
		outcome, seen := run(t, tasksFor(t, "    - "+task))
		if outcome.Succeeded || !strings.Contains(seen.String(), cause) {
			t.Errorf("%s: %s", cause, seen)
		}
	}
}

func TestAnItemPastALimitEndsItsLoop(t *testing.T) {
	_, seen := run(t, tasksFor(t, `    - {debug: {msg: "{{ 'x' * 10 ** item }}"}, loop: [1, 11, 2]}`))
	if len(seen.ofType("item.ok")) != 1 || len(seen.ofType("item.failed")) != 1 || len(seen.ofType("task.failed")) != 1 {
		t.Error(seen)
	}
}

func TestNoRescueTakesOverFromTooManyIncludedTasks(t *testing.T) {
	outcome, _ := run(t, specFor(t, map[string]string{
		"site.yml": "- hosts: h1\n  gather_facts: false\n  tasks:\n" +
			"    - {block: [{include_tasks: many.yml, loop: '{{ range(201) | list }}'}], rescue: [debug: ]}\n",
		"many.yml": strings.Repeat("- ping:\n", 1000),
	}))
	if outcome.Succeeded || !strings.Contains(outcome.Reason, "200000 included tasks") {
		t.Errorf("%+v", outcome)
	}
}
