package main

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/playhook/playhook/internal/layout"
	"github.com/playhook/playhook/service"
)

const largestWebhook = 1 << 20

type listenCmd struct {
	Listen string `env:"PLAYHOOK_WEBHOOK_LISTEN" default:"127.0.0.1:9000" placeholder:"ADDRESS" help:"The address to listen on (default: ${default})."`
	Secret string `env:"PLAYHOOK_WEBHOOK_SECRET" placeholder:"whsec_…" help:"Refuse what is not signed with this. Without it a secret is made, and what does not match is only marked."`
	JSON   bool   `help:"Print each body alone, one a line."`
}

// receiver prints the webhooks that it is sent.
type receiver struct {
	verifier *standardwebhooks.Webhook
	// strict refuses a webhook whose signature is wrong.
	strict, bodiesOnly bool

	mu  sync.Mutex
	std streams
}

func (c *listenCmd) Run(ctx context.Context, std streams) error {
	secret, shownSecret := c.Secret, "YOUR SECRET"
	if secret == "" {
		secret = "whsec_" + base64.StdEncoding.EncodeToString([]byte(rand.Text()))
		shownSecret = secret
	}
	verifier, err := standardwebhooks.NewWebhook(secret)
	if err != nil {
		return fmt.Errorf("--secret must be whsec_ and then base64: %w", err)
	}
	server, err := newHTTPServer("", "", slog.New(slog.NewTextHandler(std.err, nil)))
	if err != nil {
		return err
	}
	server.Handler, server.ReadTimeout = &receiver{verifier: verifier, strict: c.Secret != "", bodiesOnly: c.JSON, std: std}, time.Minute
	listener, err := net.Listen("tcp", c.Listen)
	if err != nil {
		return fmt.Errorf("%w (choose another address with --listen)", err)
	}
	fmt.Fprintf(std.err, "Listening on %s. Subscribe to a service that was started in this folder:\n\n"+
		"  curl http://127.0.0.1:8080/v1/webhooks -H \"Authorization: Bearer ${%s:-$(cat %s)}\" -d '{\"url\": \"%[1]s\", \"secret\": \"%[4]s\"}'\n\n",
		localURL(listener, false), adminTokenVariable, defaultDataDir+"/"+service.AdminTokenFile, shownSecret)
	defer shutDown(server)
	return serveUntilDone(ctx, server, listener)
}

func (r *receiver) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	if request.Method != http.MethodPost {
		http.Error(w, "webhooks are sent with POST", http.StatusMethodNotAllowed)
		return
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, request.Body, largestWebhook))
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	verdict := "verified"
	if err := r.verifier.Verify(body, request.Header); err != nil {
		if verdict = "NOT VERIFIED"; r.strict {
			fmt.Fprintf(r.std.err, "refused a webhook from %s: %v\n", request.RemoteAddr, err)
			http.Error(w, "the signature does not match", http.StatusUnauthorized)
			return
		}
	}
	r.print(body, verdict)
	w.WriteHeader(http.StatusNoContent)
}

func (r *receiver) print(body []byte, verdict string) {
	var event struct {
		Type  string          `json:"type"`
		RunID string          `json:"run_id"`
		Seq   int64           `json:"seq"`
		Data  json.RawMessage `json:"data"`
	}
	var line bytes.Buffer
	if json.Compact(&line, body) == nil {
		body = line.Bytes()
	}
	now := time.Now().Format(time.TimeOnly)
	text := fmt.Sprintf("%s (%s) %s", now, verdict, body)
	if r.bodiesOnly {
		text = string(body)
	} else if json.Unmarshal(body, &event) == nil && event.RunID != "" {
		text = fmt.Sprintf("%s %-16s %s #%d (%s) %s", now, event.Type, event.RunID, event.Seq, verdict, event.Data)
	}
	fmt.Fprintln(r.std.out, layout.Harmless(strings.ToValidUTF8(text, "\uFFFD")))
}
