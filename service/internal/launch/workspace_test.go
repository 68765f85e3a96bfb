package launch

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func noneResumes(string, time.Duration) bool { return false }

func TestAStartRemovesLeftoversButNotAnotherServicesFolders(t *testing.T) {
	parent := t.TempDir()
	w, err := openWorkspace(parent, noneResumes)
	if err != nil {
		t.Fatal(err)
	}
	files := map[string]file{"a/tool": {Content: []byte("x"), Executable: true}, "link": {Link: "a/tool"}}
	inUse, release, err := w.layOut("run_1", files)
	if err != nil {
		t.Fatal(err)
	}
	leftover := filepath.Join(string(w), "run_2")
	if err := os.MkdirAll(filepath.Join(leftover, "roles"), 0o700); err != nil {
		t.Fatal(err)
	}
	if w, err = openWorkspace(parent, noneResumes); err != nil {
		t.Fatal(err)
	}
	if _, err := os.Stat(leftover); err == nil {
		t.Error("the leftover is still there")
	}

	// A second node takes the run over while the first still holds its folder.
	again, releaseAgain, err := w.layOut("run_1", files)
	release(false)
	if info, statErr := os.Stat(filepath.Join(inUse, "link")); err != nil || again != inUse || statErr != nil || info.Mode() != 0o755 {
		t.Fatalf("got %s, %v; %v, %v", again, err, info, statErr)
	}
	releaseAgain(false)
	if _, err := os.Stat(inUse); err == nil {
		t.Error("the folder outlived its last user")
	}
}

func TestAWorkspaceThatOthersCanEnterIsRefused(t *testing.T) {
	parent := t.TempDir()
	w, err := openWorkspace(parent, noneResumes)
	if err == nil {
		err = os.Chmod(string(w), 0o755)
	}
	if err != nil {
		t.Fatal(err)
	}
	if _, _, err := w.layOut("run_1", nil); err == nil || !strings.Contains(err.Error(), "not a private folder") {
		t.Fatalf("got %v", err)
	}
}

func TestWhatARunHasWrittenOutlivesAStop(t *testing.T) {
	parent := t.TempDir()
	w, err := openWorkspace(parent, noneResumes)
	if err != nil {
		t.Fatal(err)
	}
	dir, release, err := w.layOut("run_1", map[string]file{"vars/secret.yml": {Content: []byte("x")}})
	if err == nil {
		err = os.WriteFile(filepath.Join(dir, "fetched"), nil, 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
	release(true)
	if _, err := openWorkspace(parent, func(id string, _ time.Duration) bool { return id == "run_1" }); err != nil {
		t.Fatal(err)
	}
	if _, err := os.Stat(filepath.Join(dir, "fetched")); err != nil {
		t.Error(err)
	}
	if _, err := os.Stat(filepath.Join(dir, "vars/secret.yml")); err == nil {
		t.Error("the request's file stayed unsealed while the service was stopped")
	}
}
