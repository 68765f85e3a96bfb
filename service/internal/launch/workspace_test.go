package launch

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestAStartRemovesLeftoversButNotAnotherServicesFolders(t *testing.T) {
	parent := t.TempDir()
	w, err := openWorkspace(parent)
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
	if w, err = openWorkspace(parent); err != nil {
		t.Fatal(err)
	}
	if _, err := os.Stat(leftover); err == nil {
		t.Error("the leftover is still there")
	}

	// A second node takes the run over while the first still holds its folder.
	again, releaseAgain, err := w.layOut("run_1", files)
	release()
	if info, statErr := os.Stat(filepath.Join(inUse, "link")); err != nil || again != inUse || statErr != nil || info.Mode() != 0o755 {
		t.Fatalf("got %s, %v; %v, %v", again, err, info, statErr)
	}
	releaseAgain()
	if _, err := os.Stat(inUse); err == nil {
		t.Error("the folder outlived its last user")
	}
}

func TestAWorkspaceThatOthersCanEnterIsRefused(t *testing.T) {
	parent := t.TempDir()
	w, err := openWorkspace(parent)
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
