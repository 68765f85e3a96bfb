package posix

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/playhook/playhook/executor/internal/host"
	"github.com/playhook/playhook/executor/internal/host/script"
	"github.com/playhook/playhook/executor/internal/host/transport"
)

const (
	// lingerTime is how long a command's background children may still add to its output, as in Ansible.
	lingerTime = time.Second
	// maxDirectWrite fits into any pipe, so writing it cannot block.
	maxDirectWrite = 4096
)

var (
	errShellEnded = errors.New("the connection was lost, or the shell on the host was killed")
	errRefused    = errors.New("the shell on the host refused the command")
)

// shell is one running sh. It serves one caller at a time.
type shell struct {
	stdin  io.WriteCloser
	chunks <-chan transport.Chunk
	nonce  string
	pid    int
	// terminal, unless nil, is the session that lends this one a terminal.
	terminal *shell
	login    *transport.Login
	// record is nil until the shell has been asked to record commands.
	record *record
	// early, unless nil, means that the next request went with the one before it. It has what came of its reply so far.
	early *[2]bytes.Buffer

	closed  chan struct{}
	release func()
}

func openShell(ctx context.Context, via transport.Transport, request transport.Request) (*shell, error) {
	session, err := via.Open(ctx, request)
	if err != nil {
		return nil, &host.UnreachableError{Err: err}
	}
	s := &shell{stdin: session.Stdin, login: session.Login, nonce: rand.Text(), closed: make(chan struct{})}
	s.chunks = session.Chunks(s.closed)
	s.release = sync.OnceFunc(func() {
		close(s.closed)
		session.Close()
	})
	return s, nil
}

// Close implements keeper.Shell.
func (s *shell) Close() {
	s.release()
	if s.terminal != nil {
		s.terminal.Close()
	}
}

// Usable reports whether the shell is still there, and has said nothing since its last reply.
func (s *shell) Usable() bool {
	select {
	case <-s.closed:
	case <-s.chunks:
	default:
		return true
	}
	return false
}

// write needs no error: a session that cannot be written to also ends its output.
func (s *shell) write(text string) { _, _ = io.WriteString(s.stdin, text) }

// send is write without the wait. Nothing more may be sent before the shell has answered.
func (s *shell) send(text string) {
	if len(text) <= maxDirectWrite {
		s.write(text)
	} else {
		go s.write(text)
	}
}

// greet loads the shell's functions, skips whatever the login has printed, and returns what setup reports.
// The text of the next request, unless empty, goes with it.
func (s *shell) greet(ctx context.Context, setup, next string) (script.Report, error) {
	s.send("{ ph_nonce=" + s.nonce + "\n" + shellScript + "ph_mark $$\n" + setup + "ph_ready; }\n" + next)
	var noise, report transport.Capture
	r := s.newReply(&report, io.Discard)
	if next != "" {
		s.expectAfter(r)
	}
	first := r.after(s.mark())
	first[transport.Stdout].out, first[transport.Stderr].out = &noise, &noise
	err := s.await(ctx, first, r, nil)
	if err == nil {
		s.pid, err = strconv.Atoi(first[transport.Stdout].trailer)
	}
	if err != nil {
		return nil, &host.UnreachableError{Err: withWords(fmt.Errorf("starting a shell: %w", err), noise.Data)}
	}
	return script.Parse(report.Data), nil
}

// expectAfter keeps what follows r for the request that was sent with r's own.
func (s *shell) expectAfter(r *reply) {
	s.early = new([2]bytes.Buffer)
	for stream := range r {
		r[stream].rest = &s.early[stream]
	}
}

// withWords adds to err the end of what the host said.
func withWords(err error, said []byte) error {
	said = bytes.TrimSpace(said[max(0, len(said)-1000):])
	if len(said) == 0 {
		return err
	}
	return fmt.Errorf("%w: %s", err, strings.ReplaceAll(string(said), "\r", ""))
}

// mark starts the line that ends a reply.
func (s *shell) mark() string { return "\x1e" + s.nonce }

func (s *shell) newReply(stdout, stderr io.Writer) *reply { return newReply(s.mark(), stdout, stderr) }

// await feeds the shell's output to first, until both streams of last have their mark.
func (s *shell) await(ctx context.Context, first, last *reply, failed <-chan error) error {
	for !last.done() {
		select {
		case chunk, open := <-s.chunks:
			if !open {
				return errShellEnded
			}
			if err := first[chunk.Stream].feed(chunk.Data); err != nil {
				return err
			}
		case err := <-failed:
			return err
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return nil
}

// run sends a request and reads its reply. After an error the shell is of no more use.
func (s *shell) run(ctx context.Context, req request, stdout, stderr io.Writer) (status, error) {
	last := s.newReply(stdout, stderr)
	if early := s.early; early == nil {
		s.send(req.compound() + req.next)
		if req.next != "" {
			s.expectAfter(last)
		}
	} else {
		s.early = nil
		for stream := range early {
			if err := last[stream].feed(early[stream].Bytes()); err != nil {
				return status{}, err
			}
		}
	}
	if s.record != nil {
		s.record.repliedAt = time.Time{}
	}
	first := last
	var failed chan error
	switch {
	case req.serial > 0:
		last = recordedReply(s.nonce, req.serial, stdout, stderr)
		first = last
		defer s.record.noteReply(last)
	case req.stream != nil:
		// The command may end before it has any input, so its reply can come in one piece with the call for input.
		first = last.after(s.mark())
		if err := s.await(ctx, first, first, nil); err != nil {
			return status{}, err
		}
		failed = make(chan error, 1)
		go s.stream(req.stream, failed)
	}
	if err := s.await(ctx, first, last, failed); err != nil {
		return status{}, err
	}
	ended, fate, err := parseTrailer(last[transport.Stdout].trailer)
	switch fate {
	case shellRefuses:
		return status{}, errRefused
	case shellExits:
		defer s.Close()
		err = s.linger(ctx, last)
	}
	return ended, err
}

// stream reports only a failure to read: a command is free not to take all of its input.
func (s *shell) stream(input io.Reader, failed chan<- error) {
	_, err := io.CopyBuffer(struct{ io.Writer }{s.stdin}, input, make([]byte, 256<<10))
	if _, unreadable := errors.AsType[*inputError](err); unreadable {
		failed <- err
		return
	}
	_ = s.stdin.Close()
}

// linger collects what the children of an ended command still print.
func (s *shell) linger(ctx context.Context, r *reply) error {
	timeout := time.After(lingerTime)
	for {
		select {
		case chunk, open := <-s.chunks:
			if !open {
				return nil
			}
			if err := r[chunk.Stream].feed(chunk.Data); err != nil {
				return err
			}
		case <-timeout:
			return nil
		case <-ctx.Done():
			return nil
		}
	}
}
