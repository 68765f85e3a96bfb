package command

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"

	"github.com/playhook/playhook/executor/internal/host"
	"github.com/playhook/playhook/executor/internal/module"
	"github.com/playhook/playhook/internal/lang/shlex"
	"github.com/playhook/playhook/internal/lang/value"
)

// The notes that a plan leaves for finish. They are stored with jobs.
const (
	// tokenNote starts the output of a script that has not run its command. A reason and a path follow.
	tokenNote = "_token"
	// lineNote is the command as one line.
	lineNote      = "_line"
	checkNote     = "_check"
	keepsEndsNote = "_keeps_ends"
)

// Why a command was not run.
const (
	noFolder  = "chdir"
	created   = "creates"
	removed   = "removes"
	notFound  = "missing"
	forbidden = "forbidden"
)

// startProgram replaces the shell by "$@", if there is such a program. It looks for itself, since a shell's failure
// to find a program looks like a program's own.
const startProgram = `case $1 in */*) [ -f "$1" ] && [ -x "$1" ] && exec "$@" ;; esac
case $1 in */*) ;; *) playhook_rest=$PATH:
while [ "$playhook_rest" ]; do
playhook_path=${playhook_rest%%:*}/$1 playhook_rest=${playhook_rest#*:}
[ -f "$playhook_path" ] && [ -x "$playhook_path" ] && exec "$@"
done ;; esac
`

// explainNoStart follows startProgram.
const explainNoStart = `case $1 in */*) [ -e "$1" ] && refuse ` + forbidden + ` ;; esac
refuse ` + notFound

// invocation is a program to run.
type invocation struct {
	// shown is the result's cmd.
	shown value.Value
	words []string
	// quoted is the words as shell text.
	quoted string
}

func planCommand(_ context.Context, call *module.Call) (module.Plan, error) {
	args := call.Args
	if err := checkArgs(call); err != nil {
		return module.Plan{}, err
	}
	if args.Given("executable") {
		call.Task.Warn(fmt.Sprintf("The parameter 'executable' is no longer supported with the 'command' module, so '%s' is not used. "+
			"The shell module takes it.", args.String("executable")))
	}
	words := args.Strings("argv")
	if len(words) == 0 {
		var err error
		if words, err = shlex.Split(args.String("cmd")); err != nil {
			return module.Plan{}, err
		}
	}
	quote := host.Quote
	if args.Bool("expand_argument_vars") {
		quote = host.QuoteExpanding
	}
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = quote(word)
	}
	return plan(call, invocation{value.Strings(words), words, strings.Join(quoted, " ")})
}

func planShell(_ context.Context, call *module.Call) (module.Plan, error) {
	args := call.Args
	if err := checkArgs(call); err != nil {
		return module.Plan{}, err
	}
	script, shown := args.String("cmd"), args.At("cmd")
	if words := args.Strings("argv"); len(words) > 0 {
		script, shown = host.QuoteAll(words...), value.Strings(words)
	}
	shell := cmp.Or(args.String("executable"), call.Shell, "/bin/sh")
	return plan(call, invocation{shown, []string{shell, "-c", script}, host.QuoteExpanding(shell) + " -c " + host.Quote(script)})
}

func checkArgs(call *module.Call) error {
	hasText, hasWords := strings.TrimSpace(call.Args.String("cmd")) != "", len(call.Args.List("argv")) > 0
	switch {
	case hasText && hasWords:
		return errors.New("parameters are mutually exclusive: cmd|argv")
	case !hasText && !hasWords:
		return module.Fail("no command given: one of the following is required: cmd, argv", "rc", 256)
	case call.Args.Given("warn"):
		call.Task.Warn("The parameter warn has no effect, and Ansible refuses it since 2.14.")
	}
	return nil
}

// plan leaves creates and removes to the script that runs the command, so that all takes one round trip.
func plan(call *module.Call, program invocation) (module.Plan, error) {
	args, token := call.Args, rand.Text()
	result := value.NewDict("changed", true, "cmd", program.shown, "rc", 0, "stdout", "", "stderr", "",
		"start", nil, "end", nil, "delta", nil, "msg", "", tokenNote, token, lineNote, host.QuoteAll(program.words...))
	if !args.Bool("strip_empty_ends") {
		result.Set(keepsEndsNote, true)
	}
	refuse := `refuse() { printf '%s %s %s' ` + token + ` "$1" "${2-}"; exit 0; }` + "\n"
	// A shell parses no further than it gets, so the usual command never pays for refuse.
	script := conditions(args)
	if script != "" {
		script, refuse = refuse+script, ""
	}
	if call.Check {
		result.Set("msg", "Command would have run if not in check mode")
		if args.String("creates") == "" && args.String("removes") == "" {
			return module.Done(result.With("changed", false, "skipped", true))
		}
		return module.Plan{Result: result.With(checkNote, true), Command: &host.Command{Script: script, Probe: true}, Safety: module.ReadOnly}, nil
	}
	cmd := &host.Command{Script: script + "set -- " + program.quoted + "\n" + startProgram + refuse + explainNoStart}
	if script == "" && program.quoted == host.QuoteAll(program.words...) {
		cmd.Program = program.words
	}
	if input := args.String("stdin"); input != "" {
		if args.Bool("stdin_add_newline") {
			input += "\n"
		}
		cmd.Stdin, cmd.StdinSize = strings.NewReader(input), int64(len(input))
	}
	return module.Plan{Result: result, Command: cmd}, nil
}

func conditions(args module.Args) (script string) {
	if dir := args.String("chdir"); dir != "" {
		script += "set -- " + host.QuoteExpanding(dir) + "\n" +
			`case $1 in /*) cd -P "$1" ;; *) cd -P "./$1" ;; esac 2>/dev/null || refuse ` + noFolder + ` "$1"` + "\n"
	}
	for _, test := range [...]struct{ param, operator string }{{created, "&&"}, {removed, "||"}} {
		if pattern := args.String(test.param); pattern != "" {
			script += fmt.Sprintf(`set -- %s; { [ -e "$1" ] || [ -L "$1" ]; } %s refuse %s %s`+"\n",
				host.QuotePattern(pattern), test.operator, test.param, host.QuoteExpanding(pattern))
		}
	}
	return script
}
