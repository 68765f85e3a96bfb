package task_test

import (
	"strings"
	"testing"
)

func TestTasksThatChangeNothingShareOneRoundTrip(t *testing.T) {
	const tasks = `
    - {name: NAME, group: {name: no-such-group, state: absent}}
    - {name: NAME, user: {name: no-such-user, state: absent}}
    - {name: NAME, file: {path: "d/{{ item }}", state: directory}, loop: [a, b]}
    - {name: NAME, template: {src: site.j2, dest: "{{ item }}.conf"}, loop: "{{ names }}", vars: {names: [a, b]}}
    - {name: NAME, copy: {content: never, dest: skipped}, when: false}
    - {name: NAME, copy: {content: never, dest: untagged}, tags: never}
    - {name: NAME, lineinfile: {path: lines, line: one, create: true}}
    - {name: NAME, stat: {path: lines}, register: last}`
	trips := countTrips(t, strings.ReplaceAll(tasks, "NAME", "first")+`
    - {stat: {path: "{{ item }}"}, loop: [a, b, c], register: quiet}`+strings.ReplaceAll(tasks, "NAME", "counted")+`
    - assert: {that: last.stat.size == 4}`)
	if trips != 1 {
		t.Errorf("it took %d round trips", trips)
	}
}

func TestATaskLooksAgainWhenItMust(t *testing.T) {
	for name, tasks := range map[string]string{
		"after a change": `
    - copy: {dest: f, content: new}
    - {name: counted, stat: {path: f}, register: r}
    - assert: {that: r.stat.size == 3}`,
		"after a change that no result admits": `
    - {copy: {dest: f, content: new}, changed_when: false}
    - {name: counted, stat: {path: f}, register: r}
    - assert: {that: r.stat.size == 3}`,
		"after a lookup in the last task's verdict": `
    - {stat: {path: f}, changed_when: "lookup('pipe', 'echo >f') == 'never'"}
    - {name: counted, stat: {path: f}, register: r}
    - assert: {that: r.stat.exists}`,
		"after a lookup in its own loop, which runs once": `
    - stat: {path: f}
    - {name: counted, stat: {path: "{{ item }}"}, loop: "{{ query('pipe', 'echo >>f; echo f') }}", register: r}
    - assert: {that: r.results.0.stat.size == 1}`,
		"after a lookup in a variable of its own": `
    - stat: {path: f}
    - {name: counted, stat: {path: f}, when: made == '', vars: {made: "{{ lookup('pipe', 'echo >>f') }}"}, register: r}
    - assert: {that: r.stat.size == 1}`,
		"in another environment": `
    - {stat: {path: $NAME}, environment: {NAME: none}}
    - {name: counted, stat: {path: $NAME}, environment: {NAME: site.j2}, register: r}
    - assert: {that: r.stat.exists}`,
		"after a task that registers": `
    - {stat: {path: f}, register: r}
    - {name: counted, stat: {path: g}}`,
		"with a timeout": `
    - stat: {path: f}
    - {name: counted, stat: {path: g}, timeout: 30}`,
		"on a retry": `
    - stat: {path: f}
    - {name: counted, stat: {path: g}, register: r, until: r.attempts == 2, delay: 0}`,
		"after a failure that a rescue mends": `
    - block:
        - {file: {path: f, state: file}}
        - {stat: {path: f}}
      rescue:
        - {name: counted, stat: {path: f}}`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if trips := countTrips(t, tasks); trips != 1 {
				t.Errorf("it took %d round trips", trips)
			}
		})
	}
}

// Both hosts are this machine, as hosts that share a file system would be.
func TestATaskSeesWhatAnotherHostsTaskChanged(t *testing.T) {
	trips := countTripsOn(t, "h[1:2]", `
    - file: {path: shared, state: directory}
      check_mode: "{{ inventory_hostname == 'h2' }}"
    - {name: counted, stat: {path: shared}, register: r}
    - assert: {that: r.stat.exists}`)
	if trips != 2 {
		t.Errorf("it took %d round trips", trips)
	}
}
