package script

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"strconv"
	"strings"

	"github.com/playhook/playhook/executor/internal/host"
)

// AdminPath adds the folders of administrative programs, which are often missing from a login's PATH.
var AdminPath = Load("PATH=$PATH:/usr/local/sbin:/usr/sbin:/sbin")

// Word is shell text that stands for one word, and is not quoted again.
type Word string

// Path is a path whose ~ and $NAME the host expands.
func Path(path string) Word { return Word(host.QuoteExpanding(path)) }

// Words stands for any number of words, such as the flags of a command.
type Words interface{ Words() []string }

// Script is a list of steps, which stops at the first that fails.
type Script struct {
	libraries []*Library
	steps     []string
	arguments []Word
	// lead and tidy are for a Batch.
	lead string
	tidy bool
	// boundary ends each section of the output. It is random, so that no file on the host holds it.
	boundary string
	sections int
}

// New starts a script that may call the functions of the libraries, and those of Reporting.
func New(libraries ...*Library) *Script {
	return &Script{libraries: append([]*Library{Reporting}, libraries...)}
}

// Use adds libraries.
func (s *Script) Use(libraries ...*Library) *Script {
	s.libraries = append(s.libraries, libraries...)
	return s
}

// Arguments adds to the script's $1, $2 and so on. They are expanded before any variable of a library is set.
// In a Batch, those of other scripts follow them.
func (s *Script) Arguments(words ...Word) *Script {
	s.arguments = append(s.arguments, words...)
	return s
}

// Lead names a function that a Batch calls before a row of scripts that name it, with the arguments of them all.
func (s *Script) Lead(function string) *Script {
	s.lead = function
	return s
}

// Tidy promises that the steps leave nothing in their shell that would disturb another script of a Batch,
// which then saves a fork.
func (s *Script) Tidy() *Script {
	s.tidy = true
	return s
}

// Step adds a command, whose words are as for Line.
func (s *Script) Step(words ...any) *Script { return s.Add(Line(words...) + " || exit") }

// Set assigns variables, from alternating names and words.
func (s *Script) Set(pairs ...any) *Script {
	for i := 0; i < len(pairs); i += 2 {
		s.Add(fmt.Sprintf("%s=%s", pairs[i], Line(pairs[i+1])))
	}
	return s
}

// Add appends shell text as it is.
func (s *Script) Add(text string) *Script {
	s.steps = append(s.steps, text)
	return s
}

// Include appends another script's steps, and takes over its libraries.
func (s *Script) Include(other *Script) *Script {
	s.steps = append(s.steps, other.steps...)
	return s.Use(other.libraries...)
}

// EndSection ends a part of the output, so that one round trip can bring several reports.
func (s *Script) EndSection() *Script {
	if s.boundary == "" {
		s.boundary = rand.Text()
	}
	s.sections++
	return s.Add(sectionEnd)
}

// sectionEnd stands among the steps for the command that prints the boundary. No command has a NUL.
const sectionEnd = "\x00"

// Sections cuts the script's output at each EndSection. It returns false if the script did not get to its last one.
func (s *Script) Sections(stdout []byte) ([][]byte, bool) {
	if s.sections == 0 {
		return nil, true
	}
	parts := bytes.Split(stdout, []byte(s.boundary))
	return parts[:len(parts)-1], len(parts) == s.sections+1
}

// Empty reports whether the script has no steps yet.
func (s *Script) Empty() bool { return len(s.steps) == 0 }

// Text is the whole script.
func (s *Script) Text() string { return s.prologue() + s.body(s.boundary) }

func (s *Script) prologue() string { return s.setArguments() + Source(s.libraries...) }

func (s *Script) setArguments() string {
	if len(s.arguments) == 0 {
		return ""
	}
	line := []any{Word("set --")}
	for _, argument := range s.arguments {
		line = append(line, argument)
	}
	return Line(line...) + "\n"
}

func (s *Script) body(boundary string) string {
	var text strings.Builder
	for _, step := range s.steps {
		if step == sectionEnd {
			step = "printf " + boundary
		}
		text.WriteString(step)
		text.WriteByte('\n')
	}
	return text.String()
}

// Command is the script as a command that may change the host.
func (s *Script) Command() *host.Command { return &host.Command{Script: s.Text()} }

// Probe is the script as a command that is quick and changes nothing.
func (s *Script) Probe() host.Command { return host.Command{Script: s.Text(), Probe: true} }

// WithInput is Command with text on its standard input, where secrets belong.
func (s *Script) WithInput(input string) *host.Command {
	command := s.Command()
	if input != "" {
		command.Stdin, command.StdinSize = strings.NewReader(input), int64(len(input))
	}
	return command
}

// Line quotes words. Each is a string, a []string, Words, an int, a Word, or a bool, which is 1 or empty.
func Line(words ...any) string {
	var quoted []string
	quote := func(texts ...string) {
		for _, text := range texts {
			quoted = append(quoted, host.Quote(text))
		}
	}
	for _, word := range words {
		switch word := word.(type) {
		case Word:
			quoted = append(quoted, string(word))
		case string:
			quote(word)
		case []string:
			quote(word...)
		case Words:
			quote(word.Words()...)
		case int:
			quote(strconv.Itoa(word))
		case bool:
			quote(map[bool]string{true: "1"}[word])
		default:
			panic(fmt.Sprintf("script: a %T cannot be a word", word))
		}
	}
	return strings.Join(quoted, " ")
}
