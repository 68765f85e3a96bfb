package runstate

import (
	"maps"
	"os"
	"path"
	"slices"
	"strings"
)

// NoteVariables remembers a digest of the environment variable that the run has read under this name, or of each
// that this pattern matches. A pattern leaves out the variables of the terminal and the login session.
func (s *State) NoteVariables(nameOrPattern string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if _, noted := s.variables[nameOrPattern]; noted || slices.Contains(s.patterns, nameOrPattern) {
		return
	}
	names := []string{nameOrPattern}
	if strings.ContainsAny(nameOrPattern, "*?[") {
		s.patterns, s.pending.Patterns = append(s.patterns, nameOrPattern), append(s.pending.Patterns, nameOrPattern)
		names = variablesMatching(names)
	}
	for _, name := range names {
		s.keepVariable(name)
	}
	// A crash may come while the program is at work, before the run has anything else to record.
	if s.file != nil && s.failure == nil {
		s.failure = s.write()
	}
}

func (s *State) keepVariable(name string) {
	if s.pending.Variables == nil {
		s.pending.Variables = map[string]string{}
	}
	digest := digestOfVariable(name)
	s.variables[name], s.pending.Variables[name] = digest, digest
}

// Change is an environment variable that is no longer as the crashed run had it.
type Change struct {
	Name          string
	WasSet, IsSet bool
}

// ChangedVariables lists the changes in what the crashed run had read, but for those that ignored match.
func (s *State) ChangedVariables(ignored []string) (changes []Change) {
	names := slices.AppendSeq(variablesMatching(s.patterns), maps.Keys(s.variables))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		if before, now := s.variables[name], digestOfVariable(name); before != now && !matchesAny(ignored, name) {
			changes = append(changes, Change{Name: name, WasSet: before != "", IsSet: now != ""})
		}
	}
	return changes
}

// AdoptVariables makes the present values those that count after another crash.
func (s *State) AdoptVariables() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, change := range s.ChangedVariables(nil) {
		s.keepVariable(change.Name)
	}
}

func variablesMatching(patterns []string) (names []string) {
	for _, setting := range os.Environ() {
		if name, _, _ := strings.Cut(setting, "="); matchesAny(patterns, name) && !matchesAny(sessionVariables, name) {
			names = append(names, name)
		}
	}
	return names
}

func matchesAny(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matched, _ := path.Match(pattern, name)
		// For path.Match a star stops at a slash, which a name may have.
		return matched || pattern == "*" || pattern == name
	})
}

// digestOfVariable is "" for an unset variable, which a playbook can tell from an empty one.
func digestOfVariable(name string) string {
	text, isSet := os.LookupEnv(name)
	if !isSet {
		return ""
	}
	return digestOf([]byte(text))
}
