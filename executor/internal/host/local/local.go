// Package local starts programs on the engine's own machine.
package local

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"syscall"

	"github.com/playhook/playhook/executor/internal/host/transport"
)

// Transport is the transport of `connection: local`.
type Transport struct {
	// Dir is where programs start; empty means the engine's own folder.
	Dir string
	// Env is added to the engine's environment, as NAME=value.
	Env []string
}

// Retire does nothing, since there is no login.
func (Transport) Retire() {}

// Open starts a program in a session of its own, out of reach of the terminal's Ctrl-C.
func (t Transport) Open(_ context.Context, request transport.Request) (*transport.Session, error) {
	if request.Terminal {
		return nil, errors.New("a local connection has no terminal to give")
	}
	var ours, theirs []*os.File
	defer func() { closeAll(theirs) }()
	for stream := range 3 {
		reader, writer, err := os.Pipe()
		if err != nil {
			closeAll(ours)
			return nil, err
		}
		if stream == 0 {
			reader, writer = writer, reader
		}
		ours, theirs = append(ours, reader), append(theirs, writer)
	}
	cmd := exec.Command(request.Argv[0], request.Argv[1:]...)
	cmd.Dir = t.Dir
	cmd.Env = append(cmd.Environ(), t.Env...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = theirs[0], theirs[1], theirs[2]
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		closeAll(ours)
		return nil, err
	}
	go func() { _ = cmd.Wait() }()
	return &transport.Session{Stdin: ours[0], Stdout: ours[1], Stderr: ours[2], Close: func() { closeAll(ours) }}, nil
}

func closeAll(files []*os.File) {
	for _, file := range files {
		_ = file.Close()
	}
}
