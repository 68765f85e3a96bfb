package datafile

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// A link can lead a folder back into itself, so walks are bounded.
const (
	maxFolderDepth   = 16
	maxFolderEntries = 100_000
)

// VarsExtensions are the endings of a file of variables, in the order in which they are tried.
var VarsExtensions = []string{"", ".yml", ".yaml", ".json"}

// Files returns path if it is a file, and otherwise the files below it, in order of name.
// Hidden entries and backups are left out, and so are files and folders that wanted refuses.
func (l *Loader) Files(path string, wanted func(name string, isDir bool) bool) ([]string, error) {
	info, err := l.Gate.Stat(path)
	if err != nil {
		return nil, l.named(path, err)
	}
	if !info.IsDir() {
		return []string{path}, nil
	}
	var found []string
	seen := 0
	var walk func(dir string, depth int) error
	walk = func(dir string, depth int) error {
		entries, err := l.Gate.ReadDir(dir)
		if err != nil {
			return l.named(dir, err)
		}
		if seen += len(entries); depth > maxFolderDepth || seen > maxFolderEntries {
			return fmt.Errorf("%s has more than %d levels of folders or %d entries", l.Gate.Name(path), maxFolderDepth, maxFolderEntries)
		}
		for _, entry := range entries {
			name := entry.Name()
			child := filepath.Join(dir, name)
			switch isDir := l.Gate.IsDir(child); {
			case strings.HasPrefix(name, ".") || strings.HasSuffix(name, "~") || !wanted(name, isDir):
			case !isDir:
				found = append(found, child)
			default:
				if err := walk(child, depth+1); err != nil {
					return err
				}
			}
		}
		return nil
	}
	err = walk(path, 1)
	return found, err
}

// VarsFiles is Files for a file or folder of variables, such as group_vars/web.
func (l *Loader) VarsFiles(path string) ([]string, error) {
	return l.Files(path, func(name string, isDir bool) bool {
		extension := filepath.Ext(name)
		return extension == "" || !isDir && slices.Contains(VarsExtensions, extension)
	})
}
