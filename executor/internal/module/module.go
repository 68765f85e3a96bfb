// Package module is the contract between the engine and the modules, which are in the folders below it.
//
// A module observes the host, decides, and returns a Plan. The engine applies the plan: at once, as an
// async job, or in check mode not at all.
package module

import (
	"context"

	"github.com/playhook/playhook/executor/internal/host"
	"github.com/playhook/playhook/executor/internal/host/script"
	"github.com/playhook/playhook/internal/lang/value"
)

// Result is what a task returns, in Ansible's fields: changed, failed, skipped, msg, ansible_facts, diff,
// warnings and so on. It is plain data. The engine adds stdout_lines and stderr_lines.
type Result = *value.Dict

// Module describes one module.
type Module struct {
	Name string
	// Collection is where Ansible has it; empty means ansible.builtin.
	Collection string
	Aliases    []string
	// Summary is one short sentence for the table of modules.
	Summary string
	Params  []Param
	// FreeForm names the parameter that takes text with no key, as in `command: uptime`.
	FreeForm string
	// AnyParams passes on parameters that Params does not list.
	AnyParams bool
	// Dialect is the only kind of host that it works on; empty means any.
	Dialect host.Dialect

	// CheckMode means that it can predict its changes. Without it, a check run skips the module.
	CheckMode bool
	// CheckSkip, unless empty, is Ansible's own message for that skip.
	CheckSkip string
	Diff      bool
	// Async means that all of its lasting work is in Plan.Command.
	Async bool
	// Local means that it works inside the engine, and gets no Call.Host.
	Local bool
	// ThroughAnsible means that the installed Ansible serves it.
	ThroughAnsible bool
	// Once means that the first host runs it for all.
	Once bool
	// Verbose means that its result is always shown in full.
	Verbose bool
	// Silent means that its task has no events unless it fails.
	Silent bool
	// Waits means that it may take long and only looks on, so that taking it up again after a crash is progress.
	Waits bool
	// GathersFacts means that it runs though the play's environment needs the facts that it is about to gather.
	GathersFacts bool
	// Rehearsable means that Plan leaves no trace before its first Reader.Ask, so that it may be called
	// ahead of its turn to learn that question.
	Rehearsable bool
	// Unmounts means that it can free a path which hangs whoever looks at it, so no later task looks before it is done.
	Unmounts bool
	// Subfolder is where with_first_found looks in a role, if not in files.
	Subfolder string
	// IgnoresUnknown means that a parameter which Params lacks is dropped with a warning, where others fail the task.
	IgnoresUnknown bool
	// IgnoresEnvironment means that its commands do not get the environment keyword's variables.
	IgnoresEnvironment bool

	// Lacks, unless nil, gives the NeedsAnsibleError that Plan would give, as far as the arguments alone tell.
	// A validation calls it with those that are written out, and with no host.
	Lacks func(call *Call) error
	// Refusal, unless it is nil or gives nothing, is Ansible's own message for a parameter that Params lacks.
	Refusal func(parameter string) string
	// Backend names the module that this one stands for on the host, as apt for package. Its defaults apply too.
	Backend func(ctx context.Context, call *Call) (string, error)
	// Edits names the file that the module reads and writes back. Tasks that edit one file take turns.
	Edits func(args Args) string

	// Plan observes and decides. An error fails the task; see Fail and NeedsAnsible.
	Plan Planner
	// Finish makes the result from Plan.Result and the output of Plan.Command. It must depend on nothing
	// else, since after a crash or for a job it runs in a later run or release. If it is nil, FinishPlain is used.
	Finish func(planned Result, out host.Output) Result
}

// Call is one use of a module on one host.
type Call struct {
	Args Args
	Host Reader
	// OnEngine means that Host is the machine that the engine runs on.
	OnEngine bool
	// Delegated means that the task has delegate_to, which chose Host.
	Delegated bool
	// Shell is what ansible_shell_executable or ansible.cfg chose; empty means the usual one.
	Shell string
	Check bool
	Diff  bool
	// Async means that Plan.Command will run as a job.
	Async bool
	NoLog bool
	// MayGuess means that Plan.Command may check for itself what the plan took for granted, and end as stale (see IsStale)
	// if that is not so. The module then plans again, without MayGuess.
	MayGuess bool
	// Resumed, unless nil, means that an earlier try of this task began to change the host and may have stopped
	// halfway. What that try left behind must not be taken for finished work.
	Resumed *Resumed
	Task    Task
}

// Resumed is what is known of an earlier try.
type Resumed struct {
	// Notes are those of all its steps.
	Notes Result
	// Output is that of its last step, or nil if the host has lost it.
	Output *host.Output
}

// Reader is a host as a module sees it while it plans. A change goes through Plan.Command or Task.Apply.
type Reader interface {
	Dialect() host.Dialect
	// Read runs a command, with the task's environment, that writes to nothing but playhook's own caches and
	// scratch folders. It runs in check mode too, and may run again after a crash or a cut connection.
	Read(ctx context.Context, cmd host.Command) (host.Output, error)
	// Ask is Read for a script that is quick and changes nothing. In a loop, the answer may have come with that
	// of an earlier item, if the task has done nothing to the host since.
	Ask(ctx context.Context, question *script.Script) (host.Output, error)
	// Reset makes the next command log in afresh.
	Reset()
}
