package web

import (
	"bytes"
	"crypto/rand"
	"crypto/tls"
	"encoding/pem"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/playhook/playhook/executor/internal/module/moduletest"
	"github.com/playhook/playhook/internal/lang/value"
)

func serveWith(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

// serveTLS returns a site's URL, and a setting with which the host's OpenSSL trusts it.
func serveTLS(t *testing.T, h *moduletest.Harness, handler http.Handler) (url, trust string) {
	server := httptest.NewUnstartedServer(handler)
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	// BusyBox's own TLS offers Go no newer suite that it can use.
	server.TLS = &tls.Config{CipherSuites: []uint16{tls.TLS_RSA_WITH_AES_128_GCM_SHA256}}
	server.StartTLS()
	t.Cleanup(server.Close)
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	return server.URL, "SSL_CERT_FILE=" + h.Write("ca.pem", string(authority))
}

func wantFailure(t *testing.T, result *value.Dict, cause string) {
	t.Helper()
	if result.At("failed") != true || !strings.Contains(value.Str(result.At("msg")), cause) {
		t.Errorf("no failure with %q in %s", cause, value.Repr(result))
	}
}

func TestNoPartOfARequestIsInTheProcessList(t *testing.T) {
	for _, programs := range []string{"curl", "wget", "busybox", "busybox openssl"} {
		t.Run(programs, func(t *testing.T) {
			t.Parallel()
			h, secret := hostWith(t, strings.Fields(programs)...), rand.Text()
			handler := func(w http.ResponseWriter, r *http.Request) {
				moduletest.WantInNoProcessList(t, secret)
				body, _ := io.ReadAll(r.Body)
				_, password, _ := r.BasicAuth()
				_, _ = io.WriteString(w, r.URL.RequestURI()+r.UserAgent()+r.Header.Get("X-Note")+password+string(body))
			}
			secure, _ := serveTLS(t, h, http.HandlerFunc(handler))
			for _, url := range []string{serveWith(t, handler), secure} {
				h.Expect(h.Run(uriModule, "url", url+"/"+secret+"?v="+secret, "method", "POST", "body", secret, "http_agent", secret,
					"headers", value.NewDict("X-Note", secret), "user", "me", "password", secret, "force_basic_auth", true,
					"validate_certs", false, "return_content", true), "content", "/"+secret+"?v="+strings.Repeat(secret, 5))
			}
		})
	}
}

func TestBusyBoxSendsNothingToASiteThatItCannotTrust(t *testing.T) {
	t.Parallel()
	var requests atomic.Int32
	count := http.HandlerFunc(func(http.ResponseWriter, *http.Request) { requests.Add(1) })
	h := hostWith(t, "busybox", "openssl")
	url, trust := serveTLS(t, h, count)
	wantFailure(t, h.Run(uriModule, "url", url), "self-signed certificate")
	h.Env = append(h.Env, trust, "no_proxy=*")
	wantFailure(t, h.Run(uriModule, "url", strings.Replace(url, "127.0.0.1", "localhost", 1)), "hostname mismatch")
	wantFailure(t, hostWith(t, "busybox").Run(uriModule, "url", url), "cannot validate certificates: install curl")
	if requests.Load() != 0 {
		t.Errorf("%d requests were sent", requests.Load())
	}
	h.Expect(h.Run(uriModule, "url", url), "status", 200)
}

func TestBusyBoxReadsEachFormOfAnswer(t *testing.T) {
	t.Parallel()
	const (
		ok      = "HTTP/1.1 200 OK\r\n"
		chunked = ok + "Transfer-Encoding: chunked\r\n\r\n"
	)
	h := hostWith(t, "busybox")
	for _, c := range []struct {
		answer, content, failure string
		staysOpen                bool
	}{
		{answer: ok + "Content-Length: 010\r\n\r\n0123456789more", content: "0123456789", staysOpen: true},
		{answer: "HTTP/1.1 100 Continue\r\n\r\nHTTP/1.0 200\n\nto the\x00end", content: "to the\x00end"},
		{answer: chunked + "2;a=b\r\n\r\n\r\nA\r\n012345678\x00\r\n0\r\nA: b\r\n\r\n", content: "\r\n012345678\x00", staysOpen: true},
		{answer: chunked + "2\r\nab\r\n", failure: "incomplete"},
		{answer: chunked + "size=1\r\n", failure: "incomplete"},
		{answer: ok + "Content-Length: 1+1\r\n\r\nab", failure: "incomplete"},
		{answer: "SSH-2.0-Test\r\n", failure: "not HTTP"},
		{answer: "HTTP/1.1 302 Found\r\nLocation: http://-l/\r\n\r\n", failure: "Invalid host name: -l"},
		{answer: ok + "\r\nhalf", failure: "timed out", staysOpen: true},
		{failure: "timed out", staysOpen: true},
	} {
		url := serveWith(t, func(w http.ResponseWriter, _ *http.Request) {
			connection, _, _ := http.NewResponseController(w).Hijack()
			defer connection.Close()
			_, _ = io.WriteString(connection, c.answer)
			if c.staysOpen {
				_, _ = io.Copy(io.Discard, connection)
			}
		})
		timeout := 30
		if c.failure == "timed out" {
			timeout = 1
		}
		result := h.Run(uriModule, "url", url, "return_content", true, "timeout", timeout)
		if c.failure == "" {
			h.Expect(result, "content", c.content)
		} else {
			wantFailure(t, result, c.failure)
		}
	}
}

func TestBusyBoxCarriesLargeBodiesAndWaitsForSlowOnes(t *testing.T) {
	t.Parallel()
	h, large := hostWith(t, "busybox", "openssl"), make([]byte, 3<<20)
	_, _ = rand.Read(large)
	// openssl takes such lines for commands, unless it is told not to.
	copy(large, strings.Repeat("Q\nR\n", 1<<14))
	h.Write("large", string(large))
	mirror := func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		_, _ = w.Write(body)
	}
	secure, trust := serveTLS(t, h, http.HandlerFunc(mirror))
	h.Env = append(h.Env, trust)
	for name, url := range map[string]string{"plain": serveWith(t, mirror), "secure": secure} {
		h.Expect(h.Run(uriModule, "url", url, "method", "PUT", "src", "~/large", "remote_src", true, "dest", "~/"+name))
		if !bytes.Equal([]byte(h.Read(name)), large) {
			t.Errorf("%s: the body came back changed", name)
		}
	}
	slow := serveWith(t, func(w http.ResponseWriter, r *http.Request) {
		for range 10 {
			select {
			case <-r.Context().Done():
				return
			case <-time.After(400 * time.Millisecond):
				_, _ = io.WriteString(w, ".")
				_ = http.NewResponseController(w).Flush()
			}
		}
	})
	h.Expect(h.Run(uriModule, "url", slow, "timeout", 2, "return_content", true), "content", "..........")
}

// serveProxy returns the address of a proxy that sends every tunnel to site, and itself answers other requests.
func serveProxy(t *testing.T, site string) string {
	return strings.TrimPrefix(serveWith(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodConnect {
			_, _ = io.WriteString(w, r.RequestURI+" "+r.Header.Get("Proxy-Authorization"))
			return
		}
		far, err := new(net.Dialer).DialContext(r.Context(), "tcp", strings.TrimPrefix(site, "https://"))
		if err != nil {
			t.Error(err)
			return
		}
		near, _, _ := http.NewResponseController(w).Hijack()
		defer near.Close()
		_, _ = io.WriteString(near, "HTTP/1.1 200 OK\r\nVia: test\r\n\r\n")
		go func() {
			defer far.Close()
			_, _ = io.Copy(far, near)
		}()
		_, _ = io.Copy(near, far)
	}), "http://")
}

func TestBusyBoxUsesProxies(t *testing.T) {
	t.Parallel()
	h := hostWith(t, "busybox", "openssl")
	secure, trust := serveTLS(t, h, site())
	plain, proxy := serve(t), serveProxy(t, secure)
	get := func(url string, more ...value.Value) *value.Dict {
		return h.Run(uriModule, append(more, "url", url+"/echo", "return_content", true)...)
	}
	h.Env = []string{"PATH=" + h.Bin, trust, "http_proxy=http://a:b%40%25@" + proxy, "https_proxy=" + proxy, "no_proxy=other, 7.0.0.1"}
	h.Expect(get(plain), "content", plain+"/echo Basic YTpiQCU=")
	h.Expect(get(plain, "use_proxy", false), "content", "GET||||")
	// The certificate is for this name, which only the proxy knows how to reach.
	h.Expect(get("https://example.com"), "content", "GET||||")
	h.Env = append(h.Env, "no_proxy=other, 127.0.0.1")
	h.Expect(get(plain), "content", "GET||||")
}

// Alpine's ssl_client is not in Debian. This one has its options, and leaves the work to BusyBox's.
func TestAlpinesSSLClientValidatesUnlessTheTaskSaysNo(t *testing.T) {
	t.Parallel()
	h := hostWith(t, "busybox")
	h.StandIn("ssl_client", `[ "$1" != -h ] || { echo 'usage: ssl_client [-s FD] [-I] [-e] -n SNI'; exit; }
echo "$*" >~/arguments; [ "$1" != -I ] || shift; exec busybox ssl_client "$@"`)
	secure, _ := serveTLS(t, h, site())
	h.Env = append(h.Env, "https_proxy=http://a:b@"+serveProxy(t, secure))
	for _, c := range []struct {
		url, want string
		validate  bool
	}{{"https://example.com", "-s 3 -n example.com\n", true}, {secure, "-I -s 3 -n 127.0.0.1\n", false}} {
		h.Expect(h.Run(uriModule, "url", c.url+"/echo", "validate_certs", c.validate, "return_content", true), "content", "GET||||")
		if got := h.Read("arguments"); got != c.want {
			t.Errorf("ssl_client got %q, want %q", got, c.want)
		}
	}
}
