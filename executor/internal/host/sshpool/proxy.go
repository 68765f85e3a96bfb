package sshpool

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"time"

	"github.com/playhook/playhook/executor/internal/host/transport"
)

// proxyConn is the input and output of a ProxyCommand.
type proxyConn struct {
	// Conn is one end of a pipe that carries nothing, and is here for its addresses and deadlines.
	net.Conn
	input  io.WriteCloser
	output io.ReadCloser
	said   transport.Capture
	stop   func()
}

func startProxy(e *Endpoint) (net.Conn, error) {
	cmd := exec.Command("/bin/sh", "-c", e.ProxyCommand)
	if _, err := os.Stat(e.ProxyDir); err == nil {
		cmd.Dir = e.ProxyDir
	}
	p := &proxyConn{}
	p.Conn, _ = net.Pipe()
	cmd.Stderr, cmd.WaitDelay = &p.said, time.Second
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	var err error
	if p.input, err = cmd.StdinPipe(); err != nil {
		return nil, err
	}
	if p.output, err = cmd.StdoutPipe(); err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, fmt.Errorf("starting the ProxyCommand: %w", err)
	}
	p.stop = sync.OnceFunc(func() {
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
		_ = cmd.Wait()
	})
	return p, nil
}

func (p *proxyConn) Read(buffer []byte) (int, error) { return p.output.Read(buffer) }
func (p *proxyConn) Write(data []byte) (int, error)  { return p.input.Write(data) }

func (p *proxyConn) Close() error {
	p.stop()
	return nil
}

// explain adds to err what the command said. It must follow Close.
func (p *proxyConn) explain(err error) error {
	said := bytes.TrimSpace(p.said.Data[max(0, len(p.said.Data)-1000):])
	if len(said) == 0 {
		return err
	}
	return fmt.Errorf("%w; the ProxyCommand said: %s", err, said)
}
