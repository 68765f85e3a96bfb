package posix

import (
	"errors"
	"fmt"
	"io"
	"path"
	"regexp"
	"strings"

	"github.com/playhook/playhook/executor/internal/host"
)

// maxInline is the most input that travels as shell text. More streams through a shell of its own.
const maxInline = 64 << 10

// readNewestPID goes before a command, since only processes made from then on can be its own.
const readNewestPID = "ph_read_newest_pid 2>&-\n"

var variableName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)

// request is a command as a shell gets it.
type request struct {
	// text is a list of commands that ends with a reply.
	text string
	// serial is that of the command's handle, if the command is recorded.
	serial int
	// stream, unless nil, follows when the shell has asked for it.
	stream io.Reader
	// stdout and stderr, unless nil, get the output.
	stdout, stderr io.Writer
	tmp            *tmpFolder
	// killable means that it is killed if its caller gives up. Otherwise it runs on, unheard.
	killable bool
	// readOnly means that it does not matter whether it has run, so it may be sent with a shell's greeting.
	readOnly bool
	// opensRecord means that the shell should open its record right afterwards.
	opensRecord bool
	// next is a whole further request that goes with this one.
	next string
}

// compound is the request as one compound command, so that a shell which gets only a part of it runs none.
func (r request) compound() string { return "{ " + r.text + "}\n" }

func newRequest(cmd host.Command, tmp *tmpFolder) (request, error) {
	if cmd.Probe {
		return requestWithReply(cmd, tmp, "ph_reply")
	}
	return requestWithReply(cmd, tmp, "ph_reply_if_alone")
}

// requestWithReply ends the request with the given function of shell.sh.
func requestWithReply(cmd host.Command, tmp *tmpFolder, reply string) (request, error) {
	req := request{stdout: cmd.Stdout, tmp: tmp, killable: !cmd.Probe, readOnly: cmd.Probe || cmd.ReadOnly}
	req.opensRecord = cmd.Probe && cmd.BeforeReserve
	text, err := subshell(cmd, tmp, "")
	if isLarge(cmd) {
		// Shells read ahead, so the input may be sent only once the shell has read all of this.
		text, reply, req.stream = "ph_mark ready\n"+text, "ph_reply_and_exit", &sizedReader{cmd.Stdin, cmd.StdinSize}
	}
	if !cmd.Probe {
		text = readNewestPID + text
	}
	req.text = text + "\nph_note_status $?; " + reply + "\n"
	return req, err
}

// isLarge reports whether the command's input is too large to travel as shell text.
func isLarge(cmd host.Command) bool { return cmd.Stdin != nil && cmd.StdinSize > maxInline }

// subshell is the text that runs cmd after prelude, and gives it its input unless that is large.
func subshell(cmd host.Command, tmp *tmpFolder, prelude string) (string, error) {
	body, err := commandBody(cmd)
	if err != nil {
		return "", err
	}
	if tmp != nil {
		body = tmp.around(body)
	}
	body = "(ph_enter\n" + prelude + body + ")"
	switch {
	case cmd.Stdin == nil:
		return body + " </dev/null", nil
	case isLarge(cmd):
		return body, nil
	}
	input, err := io.ReadAll(&sizedReader{cmd.Stdin, cmd.StdinSize})
	return printBytes(input) + " 2>/dev/null | " + body, err
}

// commandBody is the text that runs cmd in a subshell that is there for it alone.
func commandBody(cmd host.Command) (string, error) {
	var body strings.Builder
	for _, setting := range cmd.Env {
		name, text, _ := strings.Cut(setting, "=")
		if !variableName.MatchString(name) {
			return "", fmt.Errorf("%q cannot be the name of an environment variable", name)
		}
		body.WriteString("export " + name + "=" + host.Quote(text) + "\n")
	}
	if dir := cmd.Dir; dir != "" {
		if !path.IsAbs(dir) {
			dir = "./" + dir
		}
		body.WriteString("cd " + host.Quote(dir) + " || exit\n")
	}
	if len(cmd.Argv) > 0 {
		body.WriteString("exec " + host.QuoteAll(cmd.Argv...) + "\n")
	} else {
		// Through eval, a syntax error cannot reach the kept shell.
		body.WriteString("set --; eval " + host.Quote(cmd.Script) + "\n")
	}
	if strings.Contains(body.String(), "\x00") {
		return "", errors.New("a command, its folder and its environment cannot hold a NUL byte")
	}
	return body.String(), nil
}

// printBytes is a command that prints data. It needs printScript.
func printBytes(data []byte) string {
	text := append(make([]byte, 0, len(data)+len(data)/8+16), "ph_print '"...)
	for _, b := range data {
		if b >= ' ' && b <= '~' && b != '\\' && b != '\'' || b == '\n' {
			text = append(text, b)
		} else {
			text = append(text, '\\', '0', '0'+b>>6, '0'+b>>3&7, '0'+b&7)
		}
	}
	return string(append(text, '\''))
}

// sizedReader gives exactly the promised number of bytes, or an error.
type sizedReader struct {
	from io.Reader
	left int64
}

func (r *sizedReader) Read(buffer []byte) (int, error) {
	if r.left <= 0 {
		return 0, io.EOF
	}
	n, err := r.from.Read(buffer[:min(int64(len(buffer)), r.left)])
	r.left -= int64(n)
	if errors.Is(err, io.EOF) && r.left > 0 {
		err = io.ErrUnexpectedEOF
	}
	if err != nil && r.left > 0 {
		return n, &inputError{err}
	}
	return n, nil
}

// inputError is a fault in a command's input, and not in its host.
type inputError struct{ err error }

func (e *inputError) Error() string { return "reading the command's input: " + e.err.Error() }
func (e *inputError) Unwrap() error { return e.err }
