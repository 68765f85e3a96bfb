package windows

import (
	"strings"
	"testing"
)

func TestFactSubsets(t *testing.T) {
	const minimal = "date_time distribution env platform powershell_version user"
	for subset, want := range map[string]string{
		"all":            minimal + " memory processor uptime interfaces",
		"!all":           minimal,
		"!hardware":      minimal + " interfaces",
		"network":        minimal + " interfaces",
		"!all !min user": "user",
	} {
		if got := strings.Join(chooseFactGroups(strings.Fields(subset)), " "); got != want {
			t.Errorf("%s: got %s", subset, got)
		}
	}
}
