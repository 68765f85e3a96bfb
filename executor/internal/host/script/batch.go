package script

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/playhook/playhook/executor/internal/host"
)

// Batch is several probes that take one round trip, and load their libraries once.
type Batch struct {
	scripts []*Script
	// places has the index in scripts of each script's key.
	places map[string]int
	// boundary ends each section, and end each script's output.
	boundary, end string
	answers       []host.Output
}

// NewBatch starts a batch.
func NewBatch(first *Script) *Batch {
	return &Batch{
		scripts: []*Script{first}, places: map[string]int{first.key(): 0}, boundary: rand.Text(), end: rand.Text(),
	}
}

// key is the same for scripts that ask the same.
func (s *Script) key() string { return s.setArguments() + s.body("") }

// Add adds a script, unless one that asks the same is there already.
func (b *Batch) Add(s *Script) {
	key := s.key()
	if _, known := b.places[key]; !known {
		b.places[key] = len(b.scripts)
		b.scripts = append(b.scripts, s)
	}
}

// sharesShellWith reports whether neither script could be disturbed by the other's libraries.
func (s *Script) sharesShellWith(other *Script) bool {
	return s.lead == other.lead && (s.lead != "" || slices.Equal(s.libraries, other.libraries))
}

// Probe is the command that runs all the scripts.
func (b *Batch) Probe() host.Command {
	if first := b.scripts[0]; len(b.scripts) == 1 {
		return host.Command{Script: first.prologue() + first.body(b.boundary), Probe: true}
	}
	var text strings.Builder
	start := 0
	for i, s := range b.scripts {
		if !s.sharesShellWith(b.scripts[start]) {
			text.WriteString("(\n" + b.inOneShell(start, i) + ")\n")
			start = i
		}
	}
	text.WriteString(b.inOneShell(start, len(b.scripts)))
	return host.Command{Script: text.String(), Probe: true}
}

// inOneShell is the text of the scripts from start up to limit.
func (b *Batch) inOneShell(start, limit int) string {
	all := &Script{}
	for _, s := range b.scripts[start:limit] {
		all.Use(s.libraries...).Arguments(s.arguments...)
	}
	var text strings.Builder
	text.WriteString(all.prologue())
	if lead := b.scripts[start].lead; lead != "" {
		text.WriteString(lead + ` "$@"` + "\n")
	}
	for i, s := range b.scripts[start:limit] {
		open, shut := "(", ")"
		if s.tidy {
			open, shut = "{", "}"
		}
		fmt.Fprintf(&text, "%s :\n%s%s\n", open, s.body(b.boundary), shut)
		fmt.Fprintf(&text, "printf '%s%%03d' $?; shift %d\n", b.endOf(start+i), len(s.arguments))
	}
	return text.String()
}

// endOf ends a script's output. It has the script's place, so that no answer is taken for that of a script before it.
func (b *Batch) endOf(place int) string { return fmt.Sprint(b.end, place, ":") }

// Read takes the output of Probe. The scripts that did not get to their end have no answer,
// and none has if something complained, since nobody can tell which.
func (b *Batch) Read(out host.Output) {
	if len(b.scripts) == 1 {
		b.answers = []host.Output{out}
		return
	}
	for rest := out.Stdout; len(out.Stderr) == 0; {
		printed, after, _ := bytes.Cut(rest, []byte(b.endOf(len(b.answers))))
		const statusLength = 3
		if len(after) < statusLength {
			return
		}
		status, err := strconv.Atoi(string(after[:statusLength]))
		if err != nil {
			return
		}
		b.answers = append(b.answers, host.Output{Stdout: printed, ExitCode: status, Start: out.Start, End: out.End})
		rest = after[statusLength:]
	}
}

// Answer is the output that s would have had by itself, if the batch has asked the same.
func (b *Batch) Answer(s *Script) (out host.Output, found bool) {
	place, found := b.places[s.key()]
	if !found || place >= len(b.answers) || !s.sharesShellWith(b.scripts[place]) {
		return host.Output{}, false
	}
	out = b.answers[place]
	out.Stdout = bytes.ReplaceAll(out.Stdout, []byte(b.boundary), []byte(s.boundary))
	return out, true
}
