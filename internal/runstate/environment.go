package runstate

import (
	"maps"
	"os"
	"slices"
)

// NoteVariable remembers a digest of an environment variable that the run has read.
func (s *State) NoteVariable(name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if _, noted := s.variables[name]; noted {
		return
	}
	if s.pending.Variables == nil {
		s.pending.Variables = map[string]string{}
	}
	digest := digestOfVariable(name)
	s.variables[name], s.pending.Variables[name] = digest, digest
}

// ChangedVariables names the environment variables that are no longer as the crashed run read them.
func (s *State) ChangedVariables() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(s.variables)), func(name string) bool {
		return s.variables[name] == digestOfVariable(name)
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
