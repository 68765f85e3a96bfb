package main

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/playhook/playhook/internal/lang/vault"
	"github.com/playhook/playhook/internal/testkit/servicetest"
	"github.com/playhook/playhook/internal/testkit/sshtest"
	"github.com/playhook/playhook/service"
)

// process is the program at work inside the test.
type process struct {
	t         *testing.T
	interrupt context.CancelFunc
	ended     chan struct{}
	status    int

	mu     sync.Mutex
	output bytes.Buffer
}

func launch(t *testing.T, input string, args ...string) *process {
	ctx, interrupt := context.WithCancel(t.Context())
	p := &process{t: t, interrupt: interrupt, ended: make(chan struct{})}
	go func() {
		defer close(p.ended)
		p.status = execute(ctx, args, streams{strings.NewReader(input), p, p})
	}()
	t.Cleanup(func() { interrupt(); <-p.ended })
	return p
}

func (p *process) Write(text []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.output.Write(text)
}

func (p *process) text() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.output.String()
}

func (p *process) awaitText(text string) {
	p.t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !strings.Contains(p.text(), text); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			p.t.Fatalf("%q was never printed:\n%s", text, p.text())
		}
	}
}

func (p *process) wantEnd(status int, texts ...string) {
	p.t.Helper()
	if <-p.ended; p.status != status {
		p.t.Fatalf("want status %d, got %d:\n%s", status, p.status, p.text())
	}
	for _, text := range texts {
		if !strings.Contains(p.text(), text) {
			p.t.Fatalf("want %q in:\n%s", text, p.text())
		}
	}
}

// inFolder makes a new folder with files the working folder and the home. A file that starts with #! is executable.
func inFolder(t *testing.T, files map[string]string) {
	dir := t.TempDir()
	t.Chdir(dir)
	for _, setting := range os.Environ() {
		if name, _, _ := strings.Cut(setting, "="); strings.HasPrefix(name, "PLAYHOOK_") || strings.HasPrefix(name, "ANSIBLE_") || name == "SSH_AUTH_SOCK" {
			unsetenv(t, name)
		}
	}
	t.Setenv("HOME", dir)
	writeFiles(t, files)
}

func writeFiles(t *testing.T, files map[string]string) {
	for name, content := range files {
		mode := os.FileMode(0o600)
		if strings.HasPrefix(content, "#!") {
			mode = 0o700
		}
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, []byte(content), mode)); err != nil {
			t.Fatal(err)
		}
	}
}

func play(tasks string) string { return "[{hosts: all, gather_facts: no, tasks: [" + tasks + "]}]" }

func TestRunBehavesAsAnsiblePlaybookHereAndThroughAService(t *testing.T) {
	for _, where := range []string{"here", "through a service"} {
		t.Run(where, func(t *testing.T) {
			host := sshtest.Start(t, sshtest.Options{})
			inFolder(t, map[string]string{
				".key": sshtest.PrivateKey(), "prod/hosts": "h1 " + host.Variables(), "prod/group_vars/all.yml": "stage: live",
				"stranger": "h1 " + host.Variables() + " ansible_user=nobody", "vars.yml": "n: 1.0", "roles/greet/files/empty": "",
				"roles/greet/tasks/main.yml": `- {name: say, debug: {msg: "{{ word }}, {{ stage }} {{ n }}"}, tags: [a]}`,
				"site.yml":                   "[{hosts: all, gather_facts: no, roles: [greet], tasks: [{fail: , tags: [b]}]}]",
				"plays/ping.yml":             play("{ping: }"), "typo.yml": play("comand: x"),
				"detached.yml": play("{shell: sleep 1; false, async: 60, poll: 0}"),
				"slow.yml":     play("{ping: }, {name: slow, command: sleep 300}"),
			})
			common := []string{"run", "--private-key", "~/.key"}
			if where != "here" {
				s := servicetest.Start(t, service.Options{})
				s.Do("PUT /v1/credentials/key", servicetest.Object{"kind": "ssh", "private_key": sshtest.PrivateKey()}).Want(200)
				t.Setenv("PLAYHOOK_TOKEN", s.Token)
				common = []string{"run", "--server", s.URL, "--credential", "key", "--label", "from=cli"}
			}
			run := func(args string) *process { return launch(t, "", append(common, strings.Fields(args)...)...) }

			run("-i prod/hosts site.yml plays/ping.yml -e word=a,b -e @vars.yml --skip-tags b").wantEnd(0, "TASK [greet : say]", `"msg": "a,b, live 1.0"`, "ok=2 ")
			run("-i prod site.yml -t b").wantEnd(2, "fatal: [h1]: FAILED!", "failed=1")
			run("-i stranger plays/ping.yml").wantEnd(4, "UNREACHABLE!", "unreachable=1")
			run("-i prod plays/ping.yml -v").wantEnd(0, `"ping": "pong"`)
			run("-i prod typo.yml --syntax-check").wantEnd(4, "[ERROR]: typo.yml:1: ", "comand")
			run("-i prod missing.yml").wantEnd(1, "could not be found")
			run("-i prod site.yml -l nobody").wantEnd(1, "no host")
			run("-i prod site.yml --limit=").wantEnd(2, "--limit is empty")
			run("-i a,b site.yml --list-hosts --list-tasks").wantEnd(0, "hosts (2):", "greet : say\tTAGS: [a]")
			run("-i prod detached.yml").wantEnd(0)
			run("-i prod detached.yml --settle").wantEnd(2, "ASYNC FAILED on h1: jid=")

			slow := run("-i prod slow.yml")
			slow.awaitText("TASK [slow]")
			slow.interrupt()
			slow.wantEnd(99, "PLAY RECAP", "ok=1 ")
		})
	}
}

func TestRunTakesPasswordsFromFilesScriptsAndPrompts(t *testing.T) {
	host := sshtest.Start(t, sshtest.Options{})
	sealed, err := vault.Encrypt([]byte("{word: opened, secret: plum-tree-4471}"), vault.Secret{ID: "prod", Password: "for-prod"})
	if err != nil {
		t.Fatal(err)
	}
	inFolder(t, map[string]string{
		"hosts": "h1 " + host.Variables(), "group_vars/all.yml": string(sealed), "site.yml": play("{ping: }, {debug: {msg: '{{ word }} {{ secret }}'}}"),
		"login": sshtest.Password + "\n", "vault": "for-prod\r\n", "keys-client.sh": "#!/bin/sh\necho \"for-$2\"\n", "empty": "\n",
	})
	run := func(input, args string) *process {
		return launch(t, input, strings.Fields("run -i hosts site.yml "+args)...)
	}
	run("", "--connection-password-file login --vault-password-file vault").wantEnd(0, "opened ********")
	run("", "--conn-pass-file login --vault-id prod@keys-client.sh").wantEnd(0, "opened ********")
	run(sshtest.Password+"\nfor-prod\n", "-k --vault-id prod@prompt").wantEnd(0, "SSH password: ", "Vault password (prod): ", "opened ********")
	run("", "--vault-password-file empty").wantEnd(1, "empty cannot be used")
	run("", "-k").wantEnd(1, "input ended")
	run("", "-k --server http://127.0.0.1:1").wantEnd(2, "--credential")
	run("", "--lock db").wantEnd(2, "need --server")
}

func TestAnUploadTakesDotfilesAndFollowsLinks(t *testing.T) {
	inFolder(t, map[string]string{
		"plays/site.yml": "", "plays/www/.htaccess": "", "plays/www/.well-known/a": "", "plays/.git/HEAD": "", "plays/www/.git": "",
		"plays/playhook-data/secret.key": "", "notes.txt": "", "ansible.cfg": "", "shared/tool": "#!/bin/sh",
	})
	if err := errors.Join(os.Symlink("../shared", "plays/files"), os.Symlink(".", "plays/loop"), os.Symlink("nowhere", "plays/dangling")); err != nil {
		t.Fatal(err)
	}
	request, err := (&runCmd{Playbooks: []string{"plays/site.yml"}}).request()
	names := strings.Join(slices.Sorted(maps.Keys(request.Files)), " ")
	if err != nil || names != "ansible.cfg plays/files/tool plays/site.yml plays/www/.htaccess plays/www/.well-known/a" || !request.Files["plays/files/tool"].Executable {
		t.Fatalf("got %s, %v", names, err)
	}
}

func TestAnUploadFromTheHomeFolderLeavesTheAccountsSettings(t *testing.T) {
	inFolder(t, map[string]string{"site.yml": "", ".ssh/id_ed25519": "", ".netrc": "", "files/.vimrc": ""})
	request, err := (&runCmd{Playbooks: []string{"site.yml"}}).request()
	if names := strings.Join(slices.Sorted(maps.Keys(request.Files)), " "); err != nil || names != "files/.vimrc site.yml" {
		t.Fatalf("got %s, %v", names, err)
	}
}

func TestRunReadsItsInputsOnce(t *testing.T) {
	inFolder(t, map[string]string{
		"ansible.cfg": "[defaults]\nvault_password_file = key.sh\n", "key.sh": "#!/bin/sh\nprintf x >>asked\necho word\n",
		"site.yml": play("{debug: }"),
	})
	launch(t, "", "run", "-i", "h1,", "site.yml").wantEnd(0, "ok=1")
	if asked, err := os.ReadFile("asked"); string(asked) != "x" {
		t.Errorf("the password script ran %d times: %v", len(asked), err)
	}
}

func TestRunTracesAtVerbosityThreeAndShowsNoSecret(t *testing.T) {
	host := sshtest.Start(t, sshtest.Options{})
	inFolder(t, map[string]string{
		"hosts":    "h1 " + host.Variables() + " ansible_password=" + sshtest.Password,
		"site.yml": play("{shell: 'true shown-words {{ ansible_password }}'}, {shell: true hidden-words, no_log: true}"),
	})
	p := launch(t, "", "run", "-i", "hosts", "site.yml", "-vvv")
	p.wantEnd(0, "<h1> dial (", host.Address()+": logged in", "<h1> script: ", "<h1> reply (", "shown-words ********", "(hidden by no_log)")
	if strings.Contains(p.text(), sshtest.Password) || strings.Contains(p.text(), "hidden-words") {
		t.Error(p.text())
	}
}

func TestARoleThatIsOnlyCheckedBringsTheRunNoModules(t *testing.T) {
	inFolder(t, map[string]string{
		"roles/odd/tasks/main.yml": "[]", "roles/odd/library/ping": "#!/bin/sh\n# WANT_JSON\necho '{\"ping\": \"odd\"}'\n",
		"site.yml": play("{include_role: {name: odd}, when: false}, {ping: }"),
	})
	launch(t, "", "run", "-i", "h1,", "-c", "local", "-v", "site.yml").wantEnd(0, `"ping": "pong"`)
}
