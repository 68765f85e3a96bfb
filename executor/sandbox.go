package executor

import (
	"context"
	"strings"

	"github.com/playhook/playhook/executor/internal/process/sandbox"
)

// Sandbox confines a run's programs to its own folder and the system's programs. It needs Linux; where it cannot
// confine a program, that is refused. Give a run's attempts and the watchers of its jobs the same one. Once the run
// has settled, call Stop and remove its StateDir.
type Sandbox = sandbox.Sandbox

// SandboxNetwork says which addresses a Sandbox's programs reach besides public ones.
type SandboxNetwork = sandbox.Network

// withRefusals adds to the reason for a failure what may well have caused it, and what no program could tell.
func withRefusals(reason string, s *Sandbox) string {
	if s == nil {
		return reason
	}
	refused := s.Refusals()
	if len(refused) == 0 {
		return reason
	}
	refusals := "the sandbox refused to connect to " + strings.Join(refused, ", ") +
		": loopback and private addresses must be within --webhook-allow, and link-local ones are never reached"
	return strings.TrimPrefix(reason+"; "+refusals, "; ")
}

// AnsibleFolders lists the folders of the installed Ansible, its Python and its collections, for Sandbox.Readable.
// It starts Python, so keep the answer.
func (e *Engine) AnsibleFolders(ctx context.Context) ([]string, error) { return e.ansible.Folders(ctx) }
