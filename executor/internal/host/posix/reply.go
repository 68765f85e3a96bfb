package posix

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
)

// maxTrailer bounds the text between a mark and the end of its line.
const maxTrailer = 64

var errGarbled = errors.New("the host's shell gave a garbled reply")

// splitter takes the line that ends a reply out of one stream, however the stream is cut into pieces.
// The line is the mark, a trailer and a newline. All else, before or after it, goes to out.
type splitter struct {
	mark []byte
	out  io.Writer

	// held may be the start of the line.
	held    []byte
	trailer string
	done    bool
}

func (s *splitter) feed(data []byte) error {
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
	return s.pass(rest)
}

func (s *splitter) pass(data []byte) error {
	if len(data) == 0 {
		return nil
	}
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

// parseStatus reads the trailer of a command's reply.
func parseStatus(trailer string) (exitCode int, shellExits bool, err error) {
	number, fate, _ := strings.Cut(trailer, " ")
	exitCode, err = strconv.Atoi(number)
	if err != nil || fate != "stays" && fate != "exits" {
		return 0, false, fmt.Errorf("%w: %q", errGarbled, trailer)
	}
	return exitCode, fate == "exits", nil
}
