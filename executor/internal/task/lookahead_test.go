package task_test

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/playhook/playhook/executor"
	"github.com/playhook/playhook/internal/memjournal"
)

// countTrips runs tasks on a local host, which must succeed, and counts the round trips of the tasks named "counted".
func countTrips(t *testing.T, tasks string) int {
	t.Helper()
	return countTripsOn(t, "h1", tasks)
}

func countTripsOn(t *testing.T, hosts, tasks string) (trips int) {
	t.Helper()
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "site.j2"), []byte("site {{ item }}\n"), 0o644); err != nil {
		t.Fatal(err)
	}
	var mu sync.Mutex
	engine := executor.New(executor.Options{Trace: func(e executor.TraceEvent) {
		mu.Lock()
		defer mu.Unlock()
		if e.Kind == "reply" && e.Task == "counted" {
			trips++
		}
	}})
	defer engine.Close()
	spec := executor.Spec{
		Dir:         dir,
		Playbooks:   []executor.Source{{Path: "site.yml", Text: []byte("- hosts: all\n  gather_facts: false\n  tasks:" + tasks)}},
		Inventories: []executor.Source{{Path: "inventory", Text: []byte(hosts + " ansible_connection=local")}},
		Access:      executor.Access{Controller: true},
	}
	var failures strings.Builder
	journal := memjournal.New(engine, spec.Access, func(e executor.Event) {
		if e.Type == "task.failed" {
			failures.Write(e.Data)
		}
	})
	defer journal.Close()
	if outcome, err := engine.Run(t.Context(), spec, journal); err != nil || !outcome.Succeeded {
		t.Fatalf("%+v, %v: %s", outcome, err, &failures)
	}
	return trips
}

func TestALoopThatChangesNothingTakesOneRoundTrip(t *testing.T) {
	for _, action := range []string{
		`file: {path: "d/{{ item }}", state: directory, mode: "0750"}`,
		`template: {src: site.j2, dest: "{{ item }}.conf"}`,
		`copy: {content: "{{ item }}", dest: "{{ item }}.txt"}`,
		`lineinfile: {path: lines, line: "{{ item }}", create: true}`,
		`ini_file: {path: ini, section: s, option: "o{{ item | length }}", value: v}`,
		`stat: {path: "{{ item }}"}`,
		`group: {name: "no-such-group-{{ item | length }}", state: absent}`,
	} {
		t.Run(action[:strings.Index(action, ":")], func(t *testing.T) {
			t.Parallel()
			const loop = `loop: [a, "b c", "it's", "-n", "*", "é", a]`
			trips := countTrips(t, `
    - {`+action+`, `+loop+`, register: first}
    - {name: counted, `+action+`, `+loop+`, register: again}
    - assert: {that: [again is not changed, again.results | length == 7]}`)
			if trips != 1 {
				t.Errorf("it took %d round trips", trips)
			}
		})
	}
}

func TestALoopLooksAgainWhenItMust(t *testing.T) {
	for name, c := range map[string]struct {
		tasks string
		trips int
	}{
		"a later item sees an earlier one's change": {`
    - {name: counted, lineinfile: {path: f, line: "{{ item }}", create: true}, loop: [a, b, a, b, a, b], register: r}
    - assert: {that: "r.results | map(attribute='changed') == [true, true, false, false, false, false]"}`, 6},
		"a change that undoes what was seen": {`
    - file: {path: d, state: directory}
    - {name: counted, file: {path: d, state: "{{ item }}"}, loop: [directory, absent, directory], register: r}
    - assert: {that: "r.results | map(attribute='changed') == [false, true, true]"}`, 4},
		"a lookup with an effect runs once and in its turn": {`
    - name: counted
      stat: {path: "{{ lookup('pipe', 'echo >>log; echo log') if item == 2 else 'log' }}"}
      loop: [1, 2, 3]
      register: r
    - assert: {that: "r.results | map(attribute='stat.size', default=0) == [0, 1, 1]"}`, 3},
		"so does one in a condition that judges": {`
    - name: counted
      stat: {path: log}
      changed_when: lookup('pipe', 'echo >>log') == 'never'
      loop: [1, 2, 3]
      register: r
    - assert: {that: "r.results | map(attribute='stat.size', default=0) == [0, 1, 2]"}`, 3},
		"and one in a template": {`
    - copy: {dest: t.j2, content: !unsafe "{{ lookup('pipe', 'rm -f b') if item == 'a' else '' }}same"}
    - {copy: {dest: "{{ item }}", content: same}, loop: [first, a, b]}
    - {name: counted, template: {src: t.j2, dest: "{{ item }}"}, loop: [first, a, b], register: r}
    - assert: {that: "r.results | map(attribute='changed') == [false, false, true]"}`, 4},
		"arguments follow what earlier items registered": {`
    - name: counted
      stat: {path: "{{ 'site.j2' if r is defined else 'none' }}"}
      loop: [1, 2]
      register: r
    - assert: {that: "r.results | map(attribute='stat.exists') == [false, true]"}`, 2},
		"each retry looks for itself": {`
    - {name: counted, stat: {path: "{{ item }}"}, loop: [a, b], register: r, until: r.attempts == 2, delay: 0}`, 4},
		"each item has its own environment": {`
    - name: counted
      stat: {path: $NAME}
      environment: {NAME: "{{ item }}"}
      loop: [none, site.j2]
      register: r
    - assert: {that: "r.results | map(attribute='stat.exists') == [false, true]"}`, 2},
		"a pause lets the host change": {`
    - {name: counted, stat: {path: a}, loop: [1, 2], loop_control: {pause: 0.01}}`, 2},
		"skipped items cost nothing": {`
    - {name: counted, stat: {path: "{{ item.path }}"}, loop: [{path: a}, {}, {path: b}], when: item.path is defined}`, 1},
		"check mode changes nothing": {`
    - {name: counted, copy: {dest: f, content: "{{ item }}"}, loop: [a, b], check_mode: true, diff: true, register: r}
    - assert: {that: "r.results | map(attribute='diff.0.after') == ['a', 'b']"}`, 1},
		"a long loop": {`
    - {name: counted, file: {path: "{{ item }}", state: absent}, loop: "{{ range(64) | list }}"}`, 2},
		"a file too large for a batch": {`
    - shell: head -c 300000 /dev/zero >large
    - {name: counted, stat: {path: "{{ item }}"}, loop: [site.j2, large], register: r}
    - assert: {that: "r.results[1].stat.checksum == ('\\0' * 300000) | hash('sha1')"}`, 2},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if trips := countTrips(t, c.tasks); trips != c.trips {
				t.Errorf("it took %d round trips, want %d", trips, c.trips)
			}
		})
	}
}
