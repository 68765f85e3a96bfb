package posix

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/playhook/playhook/executor/internal/host/transport"
)

// maxTrailer bounds the text between a mark and the end of its line.
const maxTrailer = 64

var errGarbled = errors.New("the host's shell gave a garbled reply")

// splitter takes the line that ends a reply out of one stream, however the stream is cut into pieces.
// The line is the mark, a trailer and a newline. All else, before or after it, goes to out.
type splitter struct {
	mark []byte
	out  io.Writer
	// rest, unless nil, gets what follows the line in place of out.
	rest io.Writer

	// held may be the start of the line.
	held    []byte
	trailer string
	done    bool
	// fed counts all bytes, those of the line too.
	fed int
	// hasPassed means that the stream had more than the line.
	hasPassed bool
}

func (s *splitter) feed(data []byte) error {
	s.fed += len(data)
	if s.done {
		return s.pass(data)
	}
	if len(s.held) > 0 {
		data = append(s.held, data...)
	}
	start := bytes.Index(data, s.mark)
	if start < 0 {
		start = len(data) - partialMark(data, s.mark)
	}
	if err := s.pass(data[:start]); err != nil {
		return err
	}
	line, rest, complete := bytes.Cut(data[start:], []byte{'\n'})
	if len(line) > len(s.mark)+maxTrailer {
		return errGarbled
	}
	if !complete {
		s.held = bytes.Clone(line)
		return nil
	}
	s.held, s.trailer, s.done = nil, string(line[len(s.mark):]), true
	if s.rest != nil {
		s.out = s.rest
	}
	return s.pass(rest)
}

func (s *splitter) pass(data []byte) error {
	if len(data) == 0 {
		return nil
	}
	s.hasPassed = true
	_, err := s.out.Write(data)
	return err
}

// partialMark is the length of the longest end of data that starts mark.
func partialMark(data, mark []byte) int {
	for n := min(len(data), len(mark)-1); n > 0; n-- {
		if tail := data[len(data)-n:]; tail[0] == mark[0] && bytes.HasPrefix(mark, tail) {
			return n
		}
	}
	return 0
}

// What becomes of a shell after its reply.
const (
	shellStays = "stays"
	shellExits = "exits"
	// shellRefuses means that it has not run the request, and exits.
	shellRefuses = "refuses"
)

// parseTrailer reads the trailer of a command's reply.
func parseTrailer(trailer string) (ended status, fate string, err error) {
	text, fate, _ := strings.Cut(trailer, " ")
	ended, err = parseStatus(text)
	if err != nil || fate != shellStays && fate != shellExits && fate != shellRefuses {
		return status{}, "", fmt.Errorf("%w: %q", errGarbled, trailer)
	}
	return ended, fate, nil
}

// reply is the two streams of one answer.
type reply [2]splitter

func newReply(mark string, stdout, stderr io.Writer) *reply {
	return &reply{transport.Stdout: {mark: []byte(mark), out: stdout}, transport.Stderr: {mark: []byte(mark), out: stderr}}
}

// after makes a reply that drops all up to the mark, and hands the rest to r.
func (r *reply) after(mark string) *reply {
	first := newReply(mark, io.Discard, io.Discard)
	for stream := range first {
		first[stream].rest = writerFunc(r[stream].feed)
	}
	return first
}

func (r *reply) done() bool { return r[transport.Stdout].done && r[transport.Stderr].done }

type writerFunc func([]byte) error

func (f writerFunc) Write(data []byte) (int, error) { return len(data), f(data) }
