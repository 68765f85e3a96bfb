package executor_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/playhook/playhook/executor"
	"github.com/playhook/playhook/executor/internal/module/moduletest"
	"github.com/playhook/playhook/internal/lang/vault"
	"github.com/playhook/playhook/internal/memjournal"
)

const vaultPassword = "for-the-vault"

func encrypted(t *testing.T, text string) string {
	t.Helper()
	sealed, err := vault.Encrypt([]byte(text), vault.Secret{Password: vaultPassword})
	if err != nil {
		t.Fatal(err)
	}
	return string(sealed)
}

func withVault(spec executor.Spec) executor.Spec {
	spec.Access.Vault = []executor.VaultSecret{{Password: vaultPassword}}
	return spec
}

// wantMasked fails if shown has one of the tests' secrets, which all end in -tree, or has fewer masks than wanted.
func wantMasked(t *testing.T, shown string, masks int) {
	t.Helper()
	if strings.Contains(shown, "-tree") || strings.Count(shown, "********") < masks {
		t.Error(shown)
	}
}

func TestWhatComesOutOfVaultIsMaskedAndStillWorks(t *testing.T) {
	spec := withVault(specFor(t, map[string]string{
		"group_vars/all.yml": encrypted(t, "db: {password: plum-tree, port: 5432}\n"),
		"inline.yml":         fmt.Sprintf("inline: !vault %q\nsealed: %q\n", encrypted(t, "pear-tree"), encrypted(t, "lime-tree")),
		"files/key":          encrypted(t, "first palm-tree\nsecond pine-tree\n"),
		"files/app.ini":      encrypted(t, "[app]\ntoken = date-tree\n"),
		"files/word":         encrypted(t, "teak-tree\n"),
		"templates/conf.j2":  encrypted(t, "salt cork-tree {{ db.port }}\n"),
		"site.yml": `
- hosts: h1
  gather_facts: false
  vars_files: [inline.yml]
  tasks:
    - {command: "false {{ db.password }} {{ inline }}", ignore_errors: true}
    - debug: {msg: "{{ sealed | unvault('for-the-vault') }} {{ lookup('unvault', 'word') }} {{ db.port }}"}
    - debug: {msg: "{{ lookup('ini', 'token', section='app', file='app.ini') }}"}
    - {copy: {src: key, dest: "{{ playbook_dir }}/key"}, diff: true}
    - {template: {src: conf.j2, dest: "{{ playbook_dir }}/conf"}, diff: true}
    - command: tail -n 1 key
    - {shell: "echo {{ db.password }} {{ inline }} >seen; cat key", async: 60, poll: 0}
    - set_stats: {data: {word: "{{ inline }}"}}
`}))
	outcome, seen := run(t, spec)
	wantMasked(t, seen.String()+string(outcome.CustomStats), 10)
	written, _ := os.ReadFile(filepath.Join(spec.Dir, "seen"))
	if !outcome.Succeeded || string(written) != "plum-tree pear-tree\n" || !strings.Contains(seen.String(), " 5432") {
		t.Errorf("the host got %q: %s\n%s", written, outcome.Reason, seen)
	}
}

func TestABusyBoxHostFetchesASecretURLAndShowsItToNobody(t *testing.T) {
	busybox, err := exec.LookPath("busybox")
	if err != nil {
		t.Skip("busybox is not installed")
	}
	tools := t.TempDir()
	if out, err := exec.CommandContext(t.Context(), busybox, "--install", "-s", tools).CombinedOutput(); err != nil {
		t.Fatal(err, string(out))
	}
	if err := os.Symlink(busybox, filepath.Join(tools, "busybox")); err != nil {
		t.Fatal(err)
	}
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		moduletest.WantInNoProcessList(t, r.URL.Path)
	}))
	defer server.Close()
	spec := withVault(specFor(t, map[string]string{
		"group_vars/all.yml": encrypted(t, "word: plum/and+plum-tree\n"),
		"site.yml": `
- hosts: h1
  gather_facts: false
  environment: {PATH: "{{ tools }}", http_proxy: ""}
  tasks:
    - uri: {url: "{{ site }}/services/T01/B02/unmarked"}
    - uri: {url: "{{ site }}/hooks/{{ word }}"}
    - get_url: {url: "{{ site }}/files/{{ word }}", dest: "{{ playbook_dir }}/got"}
    - {uri: {url: "{{ site }}/hooks/pear-tree"}, no_log: true}
    - {uri: {url: "{{ site }}/jobs/{{ word }}"}, async: 60, poll: 1}
`}))
	spec.ExtraVars = []string{"tools=" + tools, "site=" + server.URL}
	wantMasked(t, succeed(t, spec).String(), 1)
	if requests.Load() != 5 {
		t.Errorf("the server got %d requests", requests.Load())
	}
}

func TestAFaultShowsNoVaultValue(t *testing.T) {
	for name, playbook := range map[string]string{
		"in loading": "[import_playbook: '{{ word }}.yml']",
		"in a play":  "[{hosts: h1, name: '{{ word }}', tasks: []}, {hosts: h1, strategy: '{{ word }}'}]",
	} {
		spec := withVault(specFor(t, map[string]string{"vault.yml": encrypted(t, "word: plum-tree"), "site.yml": playbook}))
		spec.ExtraVars = []string{"@vault.yml"}
		outcome, _ := run(t, spec)
		wantMasked(t, fmt.Sprint(name, outcome.Reason, newEngine(t).Validate(t.Context(), spec)), 2)
	}
}

func TestPasswordVariablesAreMaskedBeforeAnyHostConnects(t *testing.T) {
	spec := specFor(t, map[string]string{
		"host_vars/h1.yml": "{source: pear-tree, ansible_become_pass: '{{ source }}'}",
		"host_vars/h2.yml": "{ansible_ssh_pass: '{{ [\"lime\", \"tree\"] | join(\"-\") }}'}",
		"word":             "cork-tree",
		"site.yml": `
- hosts: h1
  gather_facts: false
  vars: {ansible_su_pass: palm-tree, ansible_doas_pass: "{{ lookup('file', 'word') }}"}
  tasks:
    - debug: {msg: "plum-tree {{ source }} palm-tree pine-tree teak-tree"}
    - debug: {msg: "{{ hostvars.h2.ansible_ssh_pass }} {{ ansible_doas_pass }}"}
    - {set_fact: {ansible_password: "date{{ '-' }}tree"}, no_log: true}
    - add_host: {name: new, ansible_winrm_password: "kola{{ '-' }}tree"}
    - {debug: {msg: date-tree kola-tree}, vars: {ansible_become_password: teak-tree}}
`})
	spec.Inventories[0].Text = []byte("h1\nh2\nh3 ansible_password=plum-tree\n")
	spec.Parameters = json.RawMessage(`{"ansible_sudo_pass": "pine-tree"}`)
	wantMasked(t, succeed(t, spec).String(), 10)
}

// replayed is a journal that keeps its records for the next attempt.
type replayed struct {
	*memjournal.Journal
	mu      sync.Mutex
	records []executor.Record
	onEvent func(executor.Event)
}

func (r *replayed) Records(context.Context) ([]executor.Record, error) { return r.records, nil }

func (r *replayed) Append(entries ...executor.Entry) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, entry := range entries {
		if entry.Record != nil {
			r.records = append(r.records, *entry.Record)
		}
		if entry.Event != nil {
			r.onEvent(*entry.Event)
		}
	}
}

func (r *replayed) Commit(_ context.Context, entries ...executor.Entry) error {
	r.Append(entries...)
	return nil
}

func suspendAfterOneTask(t *testing.T, engine *executor.Engine, spec executor.Spec) *replayed {
	t.Helper()
	drain := make(chan struct{})
	stop := sync.OnceFunc(func() { close(drain) })
	journal := &replayed{Journal: memjournal.New(engine, spec.Access, func(executor.Event) {})}
	t.Cleanup(func() { journal.Close() })
	spec.Drain, journal.onEvent = drain, func(e executor.Event) {
		if e.Type == "task.ok" {
			stop()
		}
	}
	if _, err := engine.Run(t.Context(), spec, journal); !errors.Is(err, executor.ErrSuspended) {
		t.Fatalf("the first attempt gave %v", err)
	}
	return journal
}

func TestAResumedRunMasksWhatAnEarlierAttemptLearnt(t *testing.T) {
	spec := withVault(specFor(t, map[string]string{
		"word": encrypted(t, "plum-tree"),
		"site.yml": `
- hosts: h1
  gather_facts: false
  tasks:
    - set_fact: {kept: "{{ lookup('file', 'word') }}"}
    - {name: last, debug: {msg: "{{ kept }}"}}
`}))
	engine := newEngine(t)
	journal := suspendAfterOneTask(t, engine, spec)
	var shown string
	journal.onEvent = func(e executor.Event) { shown += string(e.Data) }
	if outcome, err := engine.Run(t.Context(), spec, journal); err != nil || !outcome.Succeeded {
		t.Fatalf("the second attempt gave %+v, %v", outcome, err)
	}
	wantMasked(t, shown, 1)
}

// passwordStore is a PasswordStore in memory, which refuses the name "refused".
type passwordStore struct{ sync.Map }

func (s *passwordStore) GetOrCreate(_ context.Context, name, fresh string) (string, error) {
	if name == "refused" {
		return "", errors.New("not for this caller")
	}
	kept, _ := s.LoadOrStore(name, fresh)
	return kept.(string), nil
}

func TestAStoreKeepsDrawnPasswordsFromRunToRun(t *testing.T) {
	store := &passwordStore{}
	var written []string
	for range 2 {
		spec := specFor(t, map[string]string{"held": "from-the-project\n", "site.yml": `
- hosts: all
  gather_facts: false
  tasks:
    - copy:
        dest: "{{ playbook_dir }}/{{ inventory_hostname }}"
        content: "{{ lookup('password', 'keys/db') }} {{ lookup('password', 'keys/db encrypt=md5_crypt') }} {{ lookup('password', 'held') }}"
      diff: true
`})
		spec.Access.Passwords = store
		shown := succeed(t, spec).String()
		for _, host := range []string{"h1", "h2", "h3"} {
			content, _ := os.ReadFile(filepath.Join(spec.Dir, host))
			written = append(written, string(content))
		}
		kept, _ := store.Load("keys/db")
		if _, err := os.Stat(filepath.Join(spec.Dir, "keys")); err == nil || kept == nil || strings.Contains(shown, kept.(string)) {
			t.Fatalf("the password %v is in a file or an event:\n%s", kept, shown)
		}
		if !strings.HasPrefix(written[0], kept.(string)+" $1$") || !strings.HasSuffix(written[0], " from-the-project") {
			t.Errorf("the host got %q", written[0])
		}
	}
	if len(slices.Compact(written)) != 1 {
		t.Errorf("the hosts got %q", written)
	}
	spec := tasksFor(t, `    - debug: {msg: "{{ lookup('password', 'refused') }}"}`)
	spec.Access.Passwords = store
	if outcome, seen := run(t, spec); outcome.Succeeded || !strings.Contains(seen.String(), "not for this caller") {
		t.Error(seen)
	}
}

func TestFilesThatARunWritesAreOfferedForKeeping(t *testing.T) {
	spec := tasksFor(t, `
    - copy: {content: "{{ lookup('password', 'keys/db') }}", dest: "{{ playbook_dir }}/report"}
    - fetch: {src: report, dest: out/report, flat: true}
    - fetch: {src: report, dest: out/full, flat: true}
`)
	var kept []string
	spec.Access.KeepFile = func(_ context.Context, path string) error {
		if path == "out/full" {
			return errors.New("no room")
		}
		_, err := os.Stat(filepath.Join(spec.Dir, path))
		kept = append(kept, path)
		return err
	}
	if outcome, seen := run(t, spec); outcome.Succeeded || fmt.Sprint(kept) != "[keys/db out/report]" || !strings.Contains(seen.String(), "no room") {
		t.Errorf("kept %q:\n%s", kept, seen)
	}
}

func TestEachRightOpensOnlyItsOwnDoor(t *testing.T) {
	outside := filepath.Join(t.TempDir(), "outside")
	if err := os.WriteFile(outside, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	lookups := map[executor.Rights]string{
		executor.RightFiles: "'file', '" + outside + "'", executor.RightPrograms: "'pipe', 'true'", executor.RightEnvironment: "'env', 'HOME'",
	}
	for granted := range lookups {
		for needed, arguments := range lookups {
			spec := tasksFor(t, `    - debug: {msg: "{{ lookup(`+arguments+`) }}"}`)
			spec.Access = executor.Access{Rights: granted}
			if outcome, seen := run(t, spec); outcome.Succeeded != (granted == needed) {
				t.Errorf("with the rights %b: %s", granted, seen)
			}
		}
	}
}

func TestLookingForPasswordsLeavesALaterPlayItsFreshVariables(t *testing.T) {
	spec := specFor(t, map[string]string{"host_vars/h2.yml": "word: old", "site.yml": `
- {hosts: h1, gather_facts: false, tasks: [copy: {content: "word: newer", dest: "{{ playbook_dir }}/host_vars/h2.yml"}]}
- {hosts: h2, gather_facts: false, tasks: [assert: {that: word == 'newer'}]}
`})
	succeed(t, spec)
}
