// Package executor runs Ansible-format playbooks on hosts. It knows no HTTP and no SQL:
// a run is described by a Spec, and everything it does is written to a Journal.
package executor

import (
	"context"
	"encoding/json"
)

// Spec is everything that a run is given. A resumed run must get the same Spec as it first had.
type Spec struct {
	// RunID names the run.
	RunID string
	// Dir is the absolute folder of the run's files. Relative paths start here,
	// and without Access.Controller nothing outside it is read or written.
	Dir string

	// Playbooks run in order. Give these or AdHoc.
	Playbooks []Source
	AdHoc     *AdHoc
	// Inventories are files, folders, texts, or host lists with a comma. With none, ansible.cfg decides.
	Inventories []Source
	// InventoryRelay is a default for Connection.Relay that counts as the inventory's own word. See [TrustInventory].
	InventoryRelay string
	// InventoryOutputs stand in for running the inventory scripts and plugins with those paths. See [Hosts].
	InventoryOutputs map[string][]byte

	// ExtraVars are in the forms of ansible-playbook's -e: JSON or YAML, key=value, or @file. Later ones win.
	ExtraVars []string
	// Parameters is a JSON object of variables that win over all others and are never evaluated.
	Parameters json.RawMessage

	// Limit is a host pattern that narrows every play.
	Limit string
	// SecondLimit narrows every play further.
	SecondLimit string
	// Retry, unless nil, makes this a retry: it does only what an earlier run of the same Spec left undone.
	Retry       *Retry
	Tags        []string
	SkipTags    []string
	StartAtTask string

	// Preview is Check and Diff for a run that nobody has approved yet. It holds tasks with `check_mode: false` to check
	// mode too, starts no job, and goes on past a failure. An event has `unforeseen` where the real run may differ.
	Preview bool

	Check           bool
	Diff            bool
	ForceHandlers   bool
	KeepRemoteFiles bool
	// Forks bounds the hosts at work at once. Zero means ansible.cfg's value, else 50.
	Forks     int
	Verbosity int
	// ModulePaths are more folders like library/.
	ModulePaths []string

	Connection Connection
	Access     Access

	// Environ holds the ANSIBLE_* settings that apply, as NAME=value.
	Environ []string
	// Drain, once closed, lets steps in flight finish and starts no more. Engine.Run then returns ErrSuspended.
	Drain <-chan struct{}
	// OnFileRead, unless nil, hears of ansible.cfg and of each playbook, inventory, template or file of variables that
	// is read, by its absolute path. It may be called from many goroutines.
	OnFileRead func(path string, content []byte)
	// OnEnvRead, unless nil, hears the name of each environment variable, set or not, that an expression, a path or
	// an SSH option reads on this machine. For many at once it hears a pattern of path.Match: that of a SendEnv, or "*"
	// before a program is started there. It may be called from many goroutines.
	OnEnvRead func(nameOrPattern string)
	// Prompt asks a person, for vars_prompt and pause. It is nil where there is nobody to ask.
	Prompt func(ctx context.Context, question Question) (string, error)
}

// Source is a playbook or an inventory.
type Source struct {
	// Path is where it is, or the name that messages give to Text.
	Path string
	// Text, unless nil, is its content.
	Text []byte
}

// AdHoc is one module run on a pattern of hosts.
type AdHoc struct {
	Module string
	// Args is a JSON string in key=value or free form, a JSON object, or empty.
	Args json.RawMessage
	// Hosts is a pattern; empty means all.
	Hosts string
	Async int
	// Poll is nil for the default interval.
	Poll *int
	// Timeout is the seconds that the module may take on a host. Zero sets no limit.
	Timeout int
	// PlaybookDir stands for a playbook's folder, with its group_vars, library and files. Empty means Spec.Dir.
	PlaybookDir string
}

// Connection holds the defaults that ansible-playbook's connection flags set. Keywords and variables win over them.
type Connection struct {
	// Relay names the relay of hosts that have no playhook_relay. See Access.Relay.
	Relay string
	// Type is ssh or local.
	Type           string
	User           string
	PrivateKeyFile string
	Password       string
	SSHCommonArgs  string
	SSHExtraArgs   string
	TimeoutSeconds int
	Become         bool
	BecomeUser     string
	BecomeMethod   string
	BecomePassword string
}

// Question is what Spec.Prompt asks.
type Question struct {
	Text string
	// Secret answers are not echoed.
	Secret bool
}
