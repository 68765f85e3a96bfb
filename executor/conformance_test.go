package executor_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/playhook/playhook/executor"
)

// trace is what a playbook did, in the form in which testdata/language has it from ansible-core 2.20.
type trace struct {
	Succeeded bool                `json:"succeeded"`
	Recap     map[string]string   `json:"recap"`
	Steps     map[string][]string `json:"steps"`
}

func traceOf(outcome executor.Outcome, seen events) trace {
	got := trace{Succeeded: outcome.Succeeded, Recap: map[string]string{}, Steps: map[string][]string{}}
	for name, s := range outcome.Stats {
		got.Recap[name] = fmt.Sprintf("ok=%d changed=%d failed=%d skipped=%d unreachable=%d rescued=%d ignored=%d",
			s.OK, s.Changed, s.Failed, s.Skipped, s.Unreachable, s.Rescued, s.Ignored)
	}
	for _, e := range seen {
		if step := stepOf(e); step != "" {
			got.Steps[e.Data.Host] = append(got.Steps[e.Data.Host], step)
		}
	}
	return got
}

func stepOf(e event) string {
	group, status, _ := strings.Cut(e.Type, ".")
	action := e.Data.Action[strings.LastIndex(e.Data.Action, ".")+1:]
	if !slices.Contains([]string{"ok", "failed", "skipped", "unreachable"}, status) || e.Data.Detached ||
		slices.Contains([]string{"meta", "include_tasks", "include_role"}, action) && e.Type != "task.failed" {
		return ""
	}
	step := e.Type
	if group == "async" {
		return step
	}
	if status == "ok" && e.Data.Result["changed"] == true {
		step += " changed"
	}
	if e.Type == "task.failed" && e.Data.Ignored {
		step += " ignored"
	}
	step += " [" + e.Data.Task + "]"
	if msg, ok := e.Data.Result["msg"]; ok && action == "debug" && status == "ok" && msg != "All items completed" {
		printed, _ := json.Marshal(msg)
		step += " " + string(printed)
	}
	return step
}

// respelt gives a recorded step the spacing and escapes of encoding/json.
func respelt(step string) string {
	for i := range step {
		var msg any
		if strings.HasPrefix(step[i:], "] ") && json.Unmarshal([]byte(step[i+2:]), &msg) == nil {
			printed, _ := json.Marshal(msg)
			return step[:i+2] + string(printed)
		}
	}
	return step
}

func TestPlaybooksDoWhatTheyDoInAnsible(t *testing.T) {
	cases, _ := filepath.Glob("testdata/language/*")
	if len(cases) == 0 {
		t.Fatal("no cases")
	}
	for _, dir := range cases {
		t.Run(filepath.Base(dir), func(t *testing.T) {
			t.Parallel()
			spec := specFor(t, nil)
			if err := os.CopyFS(spec.Dir, os.DirFS(dir)); err != nil {
				t.Fatal(err)
			}
			spec.Playbooks[0].Path = "playbook.yml"
			var want trace
			recorded, err := os.ReadFile(filepath.Join(dir, "expected.json"))
			if err == nil {
				err = json.Unmarshal(recorded, &want)
			}
			if err != nil {
				t.Fatal(err)
			}
			if report := newEngine(t).Validate(t.Context(), spec); report.Errors != nil {
				t.Fatalf("refused: %v", report.Errors)
			}
			outcome, seen := run(t, spec)
			got := traceOf(outcome, seen)
			for name, steps := range want.Steps {
				for i := range steps {
					steps[i] = respelt(steps[i])
				}
				if !slices.Equal(got.Steps[name], steps) {
					t.Errorf("%s did\n  %s\nwant\n  %s\n%s", name, strings.Join(got.Steps[name], "\n  "), strings.Join(steps, "\n  "), seen.ofType("task.failed"))
				}
			}
			if !t.Failed() && !reflect.DeepEqual(got, want) {
				t.Errorf("got %v %v (%s), want %v %v", got.Succeeded, got.Recap, outcome.Reason, want.Succeeded, want.Recap)
			}
		})
	}
}
