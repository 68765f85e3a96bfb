package moduletest

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// WantInNoProcessList fails the test if a running program has secret in its arguments.
// A test's server calls it while it keeps the module's client waiting.
func WantInNoProcessList(t testing.TB, secret string) {
	t.Helper()
	paths, err := filepath.Glob("/proc/[0-9]*/cmdline")
	if len(paths) == 0 {
		t.Errorf("cannot list processes: %v", err)
	}
	for _, path := range paths {
		// The process may have ended since.
		if arguments, _ := os.ReadFile(path); strings.Contains(string(arguments), secret) {
			t.Errorf("the process list shows %q", arguments)
		}
	}
}
