package main

import (
	"context"
	"crypto/tls"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"strconv"
	"sync"
	"time"
)

const (
	// lastRequests is how long requests may go on once all else has stopped.
	lastRequests     = 3 * time.Second
	certificateCheck = 10 * time.Second
)

// newHTTPServer sets no timeout on a whole request, since some wait or stream. The handlers bound reading and writing.
func newHTTPServer(certFile, keyFile string, log *slog.Logger) (*http.Server, error) {
	server := &http.Server{
		ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 64 << 10,
		ErrorLog: slog.NewLogLogger(log.Handler(), slog.LevelWarn),
	}
	if certFile == "" {
		return server, nil
	}
	pair, err := tls.LoadX509KeyPair(certFile, keyFile)
	if err != nil {
		return nil, fmt.Errorf("--tls-cert and --tls-key: %w", err)
	}
	renewing := &certificate{certFile: certFile, keyFile: keyFile, log: log, pair: &pair, readAt: time.Now()}
	server.TLSConfig = &tls.Config{MinVersion: tls.VersionTLS12, GetCertificate: renewing.current}
	return server, nil
}

// certificate reads its files again now and then, so that a renewal needs no restart.
type certificate struct {
	certFile, keyFile string
	log               *slog.Logger

	mu     sync.Mutex
	pair   *tls.Certificate
	readAt time.Time
}

func (c *certificate) current(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if time.Since(c.readAt) < certificateCheck {
		return c.pair, nil
	}
	c.readAt = time.Now()
	if pair, err := tls.LoadX509KeyPair(c.certFile, c.keyFile); err != nil {
		c.log.Warn("the certificate cannot be read again, so the old one stays in use", "error", err)
	} else {
		c.pair = &pair
	}
	return c.pair, nil
}

// serveUntilDone returns nil when ctx ends, and the server goes on until shutDown.
func serveUntilDone(ctx context.Context, server *http.Server, listener net.Listener) error {
	failed := make(chan error, 1)
	go func() {
		if server.TLSConfig != nil {
			failed <- server.ServeTLS(listener, "", "")
		} else {
			failed <- server.Serve(listener)
		}
	}()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
		return nil
	}
}

func shutDown(server *http.Server) {
	ctx, cancel := context.WithTimeout(context.Background(), lastRequests)
	defer cancel()
	if server.Shutdown(ctx) != nil {
		_ = server.Close()
	}
}

// localURL is how this machine reaches a listener.
func localURL(listener net.Listener, secure bool) string {
	scheme, address := "http://", listener.Addr().(*net.TCPAddr)
	if secure {
		scheme = "https://"
	}
	if address.IP.IsUnspecified() {
		return scheme + "localhost:" + strconv.Itoa(address.Port)
	}
	return scheme + address.String()
}
