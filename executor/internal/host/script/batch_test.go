package script_test

import (
	"os/exec"
	"testing"

	"github.com/playhook/playhook/executor/internal/host"
	"github.com/playhook/playhook/executor/internal/host/script"
)

func askTogether(t *testing.T, scripts ...*script.Script) *script.Batch {
	t.Helper()
	batch := script.NewBatch(scripts[0])
	for _, s := range scripts {
		batch.Add(s)
	}
	printed, err := exec.CommandContext(t.Context(), "sh", "-c", batch.Probe().Script).Output()
	if err != nil {
		t.Fatal(err)
	}
	batch.Read(host.Output{Stdout: printed})
	return batch
}

func TestScriptsOfABatchSeeOnlyTheirOwnLibraries(t *testing.T) {
	one, two := script.Load("name() { echo one; }; loaded=yes"), script.Load("name() { echo two; }")
	scripts := []*script.Script{
		script.New(one).Arguments("a").Add(`name; echo "$1 $loaded"`),
		script.New(two).Arguments("b").Add(`name; echo "$1 $loaded"`),
		script.New(one).Arguments("c").Add(`name; echo "$1 $loaded"`),
	}
	batch := askTogether(t, scripts...)
	for i, want := range []string{"one\na yes\n", "two\nb \n", "one\nc yes\n"} {
		if out, _ := batch.Answer(scripts[i]); string(out.Stdout) != want {
			t.Errorf("script %d printed %q, want %q", i, out.Stdout, want)
		}
	}
}

func TestAScriptThatEndsItsShellGetsNoOthersAnswer(t *testing.T) {
	quitter := script.New(script.Load("")).Tidy().Add("exit 0")
	if out, found := askTogether(t, quitter, script.New().Add("echo other")).Answer(quitter); found {
		t.Errorf("it was answered with %q", out.Stdout)
	}
}
