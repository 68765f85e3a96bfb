// Package host is what the engine and the modules know of a managed machine.
// Its implementations are in the folders below it.
package host

import (
	"context"
	"io"
	"time"
)

// Dialect is the language of a host's scripts.
type Dialect string

// The dialects.
const (
	POSIX      Dialect = "sh"
	PowerShell Dialect = "powershell"
)

// MaxOutput is how much of each stream a command's Output keeps.
const MaxOutput = 16 << 20

// Runner runs commands as one account on one machine. It is all that a module needs.
type Runner interface {
	Dialect() Dialect
	// Run runs a command to its end, in one round trip. A failing command is no error.
	// When ctx ends, Run returns the context's cause. It first kills the command and its children,
	// unless the command has a Handle.
	Run(ctx context.Context, cmd Command) (Output, error)
}

// Host is a Runner behind a shell that is kept open. It connects when it is first used, and again after
// a lost connection. It is safe for concurrent use; calls may queue. One that can run async jobs is also Jobs.
type Host interface {
	Runner
	Recoverer
	// Connect gets the shell ready, unless it is. It changes nothing on the host.
	Connect(ctx context.Context) error
	// RequireFreshLogin makes the next shell log in afresh if the settings of logins, such as limits, have changed
	// since its connection was made. It is for a run's first contact with a machine.
	RequireFreshLogin()
	// Reset drops the shell and retires its connection, so that the next use logs in afresh.
	Reset()
	// Close erases the released records and ends the shell. Daemons, jobs and commands with a Handle live on.
	Close() error
}

// Command is something to run. Give Argv or Script.
type Command struct {
	// Argv is a program and its arguments, which no shell interprets.
	Argv []string
	// Script is text in the host's dialect. It may exit, change folder and set variables; none of it lasts.
	Script string
	// Program, unless empty, is the program and arguments that Script does nothing but start, if the host has that program.
	// A host may then start it in a quicker way.
	Program []string
	// Probe promises that Script is the engine's own, quick, changes nothing and leaves no child behind.
	// The host may then skip what it does to contain and kill other commands.
	Probe bool
	// ReadOnly promises only that the command changes nothing. Like a Probe, it may then be sent to a shell
	// that has yet to answer, which saves a round trip.
	ReadOnly bool
	// BeforeReserve means that a Reserve is about to follow this Probe, so that one round trip may serve both.
	BeforeReserve bool
	// Handle, unless nil, is from the host's latest Reserve, and makes the command outlive its connection.
	// Its whole input is then on the host before it starts. It cannot have a Stdout.
	Handle *Handle
	// Dir is the working folder; empty means the shell's own.
	Dir string
	// Env is added to the environment, as NAME=value.
	Env []string
	// Stdin, unless nil, gives StdinSize bytes of input. Large input streams, and may take a further round trip.
	// Without a Handle, a cut connection ends the input early, so a script that stores it checks its size.
	Stdin     io.Reader
	StdinSize int64
	// Stdout, unless nil, gets the output as it comes, whatever its size, in place of Output.Stdout.
	Stdout io.Writer
	// Attachments are put in a private ansible-tmp-… folder, which lasts as long as the command or job does.
	// Script finds the folder's path in the variable playhook_tmp.
	Attachments []Attachment
	// KeepAttachments leaves that folder in place.
	KeepAttachments bool
}

// Attachment is a file sent along with a command.
type Attachment struct {
	Name       string
	Data       []byte
	Executable bool
}

// Output is how a command ended.
type Output struct {
	Stdout, Stderr []byte
	// ExitCode is the exit status, or minus the signal that killed the command where that is known.
	ExitCode int
	// Truncated means that a stream was longer than MaxOutput, and was cut.
	Truncated  bool
	Start, End time.Time
}

// UnreachableError means that the host could not be reached or logged in to, or that the connection was lost.
// A failure to become another user is a plain error.
type UnreachableError struct {
	Err error
	// MayHaveRun means that the command was sent before the connection was lost.
	MayHaveRun bool
}

func (e *UnreachableError) Error() string { return e.Err.Error() }
func (e *UnreachableError) Unwrap() error { return e.Err }
