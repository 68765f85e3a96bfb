package launch

import (
	"path"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/playhook/playhook/internal/rest"
	"github.com/playhook/playhook/service/internal/fault"
)

// The limits of common file systems, with room for the run's folder.
const (
	longestPath = 1024
	longestName = 255
)

// checkRequest applies the rules between fields, which openapi.yaml leaves to words.
func checkRequest(r *rest.RunRequest) error {
	switch {
	case countGiven(r.Playbook, r.PlaybookPath, r.Module) != 1:
		return fault.Invalidf("give exactly one of playbook, playbook_path and module")
	case countGiven(r.Inventory, r.InventoryName, r.InventoryPath) > 1:
		return fault.Invalidf("give at most one of inventory, inventory_name and inventory_path")
	case r.Module == "" && (r.Args != nil || r.Hosts != "" || r.Async != 0 || r.Poll != nil):
		return fault.Invalidf("args, hosts, async and poll go with module; a playbook's hosts are narrowed with limit")
	case r.Poll != nil && r.Async == 0:
		return fault.Invalidf("poll needs async")
	case r.Limit != "" && strings.Trim(r.Limit, ",: \t\r\n") == "":
		return fault.Invalidf("limit must not be empty")
	case r.Hosts != "" && strings.TrimSpace(r.Hosts) == "":
		return fault.Invalidf("hosts must not be empty")
	}
	for field, name := range map[string]string{"playbook_path": r.PlaybookPath, "inventory_path": r.InventoryPath} {
		if name != "" && !filepath.IsLocal(name) {
			return fault.Invalidf("%s: %q is not a relative path that stays inside the run's files", field, name)
		}
	}
	seen := make(map[string]bool, len(r.Files))
	for name := range r.Files {
		if err := checkPath(name); err != nil {
			return err
		}
		if seen[path.Clean(name)] {
			return fault.Invalidf("files: %q is given twice", path.Clean(name))
		}
		seen[path.Clean(name)] = true
	}
	return nil
}

// checkLabels applies the sizes in openapi.yaml to labels that were merged, or taken from a sender's payload.
func checkLabels(labels map[string]string) error {
	const mostLabels, longestKey, longestValue = 64, 128, 512
	if len(labels) > mostLabels {
		return fault.Invalidf("a run may have at most %d labels, its template's included", mostLabels)
	}
	for key, text := range labels {
		if utf8.RuneCountInString(key) > longestKey || utf8.RuneCountInString(text) > longestValue || strings.ContainsRune(text, 0) {
			return fault.Invalidf("labels.%.128s: a key may have at most %d characters, and a value %d with no NUL", key, longestKey, longestValue)
		}
	}
	return nil
}

func countGiven(fields ...string) (n int) {
	for _, field := range fields {
		if field != "" {
			n++
		}
	}
	return n
}

func checkPath(name string) error {
	if len(name) > longestPath {
		return fault.Invalidf("files: the path %.80q… is longer than %d bytes", name, longestPath)
	}
	if !filepath.IsLocal(name) || path.Clean(name) == "." || strings.HasSuffix(name, "/") || strings.ContainsRune(name, 0) {
		return fault.Invalidf("files: %q is not the relative path of a file inside the run's folder", name)
	}
	for part := range strings.SplitSeq(name, "/") {
		if len(part) > longestName {
			return fault.Invalidf("files: %q has a name longer than %d bytes", name, longestName)
		}
	}
	return nil
}

// checkTree refuses a path that leads through a file or a link.
func checkTree(files map[string]file) error {
	for name := range files {
		for parent := path.Dir(name); parent != "."; parent = path.Dir(parent) {
			if _, taken := files[parent]; taken {
				return fault.Invalidf("files: %q is a file, so it cannot hold %q", parent, name)
			}
		}
	}
	return nil
}
