package files

import (
	"os"

	"github.com/playhook/playhook/executor/internal/rights"
)

// RequireEnvironment is Require for the template engine, which knows no rights.
func (g *Gate) RequireEnvironment(what string) error { return g.Require(rights.Environment, what) }

// LookupEnv is os.LookupEnv. Without rights.Environment no variable is set.
func (g *Gate) LookupEnv(name string) (text string, isSet bool) {
	if !g.Has(rights.Environment) {
		return "", false
	}
	g.NoteEnvRead(name)
	return os.LookupEnv(name)
}

// NoteEnvRead tells OnEnvRead of a variable that was read by other means than LookupEnv.
func (g *Gate) NoteEnvRead(name string) {
	if g.OnEnvRead != nil {
		g.OnEnvRead(name)
	}
}
