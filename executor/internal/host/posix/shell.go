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
	"github.com/playhook/playhook/executor/internal/host/transport"
)

const (
	// lingerTime is how long a command's background children may still add to its output, as in Ansible.
	lingerTime = time.Second
	// maxDirectWrite fits into any pipe, so writing it cannot block.
	maxDirectWrite = 4096
)

var errShellEnded = errors.New("the connection was lost, or the shell on the host was killed")

// shell is one running sh. It serves one caller at a time.
type shell struct {
	stdin  io.WriteCloser
	chunks <-chan transport.Chunk
	nonce  string
	pid    int
	// terminal, unless nil, is the session that lends this one a terminal.
	terminal *shell

	closed  chan struct{}
	release func()
}

func openShell(ctx context.Context, via transport.Transport, request transport.Request) (*shell, error) {
	session, err := via.Open(ctx, request)
	if err != nil {
		return nil, &host.UnreachableError{Err: err}
	}
	s := &shell{stdin: session.Stdin, nonce: rand.Text(), closed: make(chan struct{})}
	s.chunks = session.Chunks(s.closed)
	s.release = sync.OnceFunc(func() {
		close(s.closed)
		session.Close()
	})
	return s, nil
}

func (s *shell) close() {
	s.release()
	if s.terminal != nil {
		s.terminal.close()
	}
}

// usable reports whether the shell is still there, and has said nothing since its last reply.
func (s *shell) usable() bool {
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

// greet loads the shell's functions, and skips whatever the login has printed.
func (s *shell) greet(ctx context.Context) error {
	s.send("{ ph_nonce=" + s.nonce + "\n" + shellScript + "}\n")
	var noise transport.Capture
	trailer, err := s.await(ctx, s.newReply(&noise, &noise), nil)
	if err == nil {
		s.pid, err = strconv.Atoi(trailer)
	}
	if err != nil {
		return &host.UnreachableError{Err: withWords(fmt.Errorf("starting a shell: %w", err), noise.Data)}
	}
	return nil
}

// withWords adds to err the end of what the host said.
func withWords(err error, said []byte) error {
	said = bytes.TrimSpace(said[max(0, len(said)-1000):])
	if len(said) == 0 {
		return err
	}
	return fmt.Errorf("%w: %s", err, strings.ReplaceAll(string(said), "\r", ""))
}

// reply is the two streams of one answer.
type reply [2]splitter

func (s *shell) newReply(stdout, stderr io.Writer) *reply {
	mark := []byte("\x1e" + s.nonce)
	return &reply{transport.Stdout: {mark: mark, out: stdout}, transport.Stderr: {mark: mark, out: stderr}}
}

// await reads until both streams have their mark, and returns the trailer.
func (s *shell) await(ctx context.Context, r *reply, failed <-chan error) (string, error) {
	for !r[transport.Stdout].done || !r[transport.Stderr].done {
		select {
		case chunk, open := <-s.chunks:
			if !open {
				return "", errShellEnded
			}
			if err := r[chunk.Stream].feed(chunk.Data); err != nil {
				return "", err
			}
		case err := <-failed:
			return "", err
		case <-ctx.Done():
			return "", context.Cause(ctx)
		}
	}
	return r[transport.Stdout].trailer, nil
}

// run sends a request and reads its reply. After an error the shell is of no more use.
func (s *shell) run(ctx context.Context, req request, stdout, stderr io.Writer) (exitCode int, err error) {
	s.send(req.text)
	r := s.newReply(stdout, stderr)
	var failed chan error
	if req.stream != nil {
		// The command may end before it has any input, so its reply can come in one piece with the call for input.
		ready := s.newReply(writerFunc(r[transport.Stdout].feed), writerFunc(r[transport.Stderr].feed))
		if _, err := s.await(ctx, ready, nil); err != nil {
			return 0, err
		}
		failed = make(chan error, 1)
		go s.stream(req.stream, failed)
	}
	trailer, err := s.await(ctx, r, failed)
	if err != nil {
		return 0, err
	}
	exitCode, exits, err := parseStatus(trailer)
	if exits {
		defer s.close()
		err = s.linger(ctx, r)
	}
	return exitCode, err
}

type writerFunc func([]byte) error

func (f writerFunc) Write(data []byte) (int, error) { return len(data), f(data) }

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
