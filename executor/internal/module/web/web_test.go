package web

import (
	"compress/gzip"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/playhook/playhook/executor/internal/host/hosttest"
	"github.com/playhook/playhook/executor/internal/module/moduletest"
	"github.com/playhook/playhook/executor/internal/module/remotefile"
	"github.com/playhook/playhook/internal/lang/value"
)

const payload = "build\x001"

func site() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("/tool.bin", func(w http.ResponseWriter, r *http.Request) {
		http.ServeContent(w, r, "", time.Unix(1e9, 0), strings.NewReader(payload))
	})
	mux.HandleFunc("/SUMS", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = fmt.Fprintf(w, "00 other\n%s *./tool.bin\n", remotefile.Sum("sha256", []byte(payload)))
	})
	mux.HandleFunc("/named", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Disposition", `attachment; filename="../my file"`)
	})
	mux.HandleFunc("/cut", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", "100")
		_, _ = io.WriteString(w, "half")
	})
	mux.HandleFunc("/echo", func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		_, _ = fmt.Fprintf(w, "%s|%s|%s|%s|%s", r.Method, r.Header.Get("Content-Type"), r.Header.Get("Authorization"), r.Header.Get("X-Note"), body)
	})
	mux.HandleFunc("/json", func(w http.ResponseWriter, _ *http.Request) {
		for name, content := range map[string]string{"Content-Type": "application/json", "Content-Encoding": "gzip", "Set-Cookie": "a=1; Path=/", "Failed": "yes"} {
			w.Header().Set(name, content)
		}
		w.Header().Add("Set-Cookie", "B=2")
		zipped := gzip.NewWriter(w)
		_, _ = io.WriteString(zipped, `{"up": true}`)
		_ = zipped.Close()
	})
	mux.HandleFunc("/moved/{status}", func(w http.ResponseWriter, r *http.Request) {
		status, _ := value.Int(r.PathValue("status"))
		http.Redirect(w, r, r.URL.Query().Get("to"), status)
	})
	mux.HandleFunc("/private", func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password != `p"w\` {
			w.Header().Set("WWW-Authenticate", `Basic realm="test"`)
			w.WriteHeader(http.StatusUnauthorized)
		}
	})
	return mux
}

func serve(t *testing.T) string {
	server := httptest.NewServer(site())
	t.Cleanup(server.Close)
	return server.URL
}

// eachClient runs test on hosts that have just one of the clients.
func eachClient(t *testing.T, clients string, test func(t *testing.T, h *moduletest.Harness, url string)) {
	for client := range strings.FieldsSeq(clients) {
		t.Run(client, func(t *testing.T) {
			t.Parallel()
			test(t, hostWith(t, client), serve(t))
		})
	}
}

// hostWith makes a host whose PATH has the usual tools and the given programs. With busybox, all tools are its own.
func hostWith(t *testing.T, programs ...string) *moduletest.Harness {
	tools := strings.Fields("sh awk cat chmod cp date grep gzip md5sum mkdir mktemp mv readlink rm sed sha1sum sha256sum stat tail")
	var flavour hosttest.Flavour
	if slices.Contains(programs, "busybox") {
		flavour, tools = hosttest.BusyBox, append(tools, strings.Fields("base64 dd mkfifo sleep tr wc")...)
	}
	h := moduletest.NewWith(t, flavour)
	for _, name := range slices.Concat(tools, programs) {
		source := name
		if flavour == hosttest.BusyBox && slices.Contains(tools, name) {
			source = "busybox"
		}
		if err := os.Symlink(lookPath(t, source), filepath.Join(h.Bin, name)); err != nil {
			t.Fatal(err)
		}
	}
	h.Env = []string{"PATH=" + h.Bin, "no_proxy=127.0.0.1", "http_proxy="}
	return h
}

func lookPath(t *testing.T, name string) string {
	program, err := exec.LookPath(name)
	if err != nil {
		t.Skipf("%s is not installed", name)
	}
	return program
}

func TestGetURL(t *testing.T) {
	eachClient(t, "curl wget busybox", func(t *testing.T, h *moduletest.Harness, url string) {
		get := func(path string, more ...value.Value) *value.Dict {
			return h.Run(getURLModule, append([]value.Value{"url", url + path, "dest", "~/tool"}, more...)...)
		}
		sum := "sha256:" + remotefile.Sum("sha256", []byte(payload))
		h.Check = true
		h.Expect(get("/tool.bin"), "changed", true)
		h.Check = false
		h.Expect(get("/tool.bin", "checksum", sum, "mode", "0750"), "changed", true, "status_code", 200, "size", 7, "mode", "0750", "msg", "OK (7 bytes)")
		h.Expect(get("/tool.bin", "checksum", sum), "changed", false, "msg", "file already exists")
		if h.Trips != 1 {
			t.Errorf("no change took %d round trips", h.Trips)
		}
		h.Expect(get("/tool.bin"), "changed", false, "status_code", 304)
		h.Expect(get("/tool.bin", "force", true, "mode", "go-rx"), "changed", true, "mode", "0700")
		h.Expect(get("/tool.bin", "force", true), "changed", false)

		h.Expect(get("/none", "force", true), "failed", true, "status_code", 404)
		h.Expect(get("/cut", "force", true), "failed", true)
		h.Expect(get("/echo", "checksum", "sha1:00"), "failed", true)
		if got := h.Read("tool"); got != payload {
			t.Errorf("a failed download left %q", got)
		}
		replaced := get("/echo", "force", true, "backup", true, "tmp_dest", "~")
		h.Expect(replaced, "changed", true, "mode", "0700")
		if got := h.Read(filepath.Base(value.Str(replaced.At("backup_file")))); got != payload {
			t.Errorf("the backup has %q", got)
		}
		h.Expect(get("/tool.bin", "dest", "~", "checksum", "sha256:"+url+"/SUMS"), "changed", true, "dest", h.Path("tool.bin"))
		if err := os.Symlink("tool.bin", h.Path("link")); err != nil {
			t.Fatal(err)
		}
		h.Expect(get("/tool.bin", "dest", "~/link", "force", true), "changed", false)
		h.Expect(get("/echo", "dest", "~/link"), "changed", true)
		if got := h.Read("tool.bin"); got != payload {
			t.Errorf("a download went through a link: %q", got)
		}
		h.Expect(get("/named", "dest", "~"), "dest", h.Path("my file"))
		h.Expect(get("/tool.bin", "dest", "~/no/tool"), "failed", true, "msg", "Destination "+h.Path("no")+" does not exist")
	})
}

func TestURI(t *testing.T) {
	eachClient(t, "curl wget busybox", func(t *testing.T, h *moduletest.Harness, url string) {
		h.WriteRunFile("files/body", payload)
		post := []value.Value{"method", "post", "body", "b", "headers", value.NewDict("Content-Type", "a/b", "Authorization", "token", "X-Note", `say "hi"`)}
		for _, c := range []struct {
			path string
			args []value.Value
			want string
		}{
			{"/echo", []value.Value{"method", "PUT", "body_format", "json", "body", value.NewDict("a", value.NewList(1, `é,"`))}, `PUT|application/json|||{"a": [1, "\u00e9,\""]}`},
			{"/echo", []value.Value{"method", "POST", "body_format", "form-urlencoded", "body", value.NewDict("a b", value.NewList("&", 2))}, "POST|application/x-www-form-urlencoded|||a+b=%26&a+b=2"},
			{"/echo", []value.Value{"method", "PUT", "src", "body"}, "PUT|application/x-www-form-urlencoded|||" + payload},
			{"/echo", []value.Value{"user", "a", "password", "b", "force_basic_auth", true}, "GET||Basic YTpi||"},
			{"/moved/307?to=/echo", append(post, "follow_redirects", "all"), `POST|a/b|token|say "hi"|b`},
			{"/moved/302?to=/echo", append(post, "follow_redirects", "urllib2", "unredirected_headers", "x-note"), "GET||token||"},
			{"/moved/302?to=" + serve(t) + "/echo", append(post, "follow_redirects", "all"), `GET|||say "hi"|`},
		} {
			h.Expect(h.Run(uriModule, append([]value.Value{"url", url + c.path, "return_content", true}, c.args...)...),
				"content", c.want, "redirected", c.path != "/echo", "changed", false)
		}
		h.Async = true
		h.Expect(h.Run(uriModule, "url", url+"/json"), "json", value.NewDict("up", true), "content", nil, "cookies_string", "a=1; B=2", "failed", nil)
		h.Expect(h.Run(uriModule, append(post, "url", url+"/moved/302?to=/echo", "status_code", "200, 302")...), "status", 302, "location", url+"/echo")
		h.Expect(h.Run(uriModule, "url", url+"/private"), "failed", true, "msg", "Status code was 401 and not [200]: HTTP Error 401: Unauthorized")
		h.Expect(h.Run(uriModule, "url", url+"/private", "user", "a", "password", `p"w\`), "status", 200)
		h.Expect(h.Run(uriModule, "url", url+"/tool.bin", "dest", "~", "mode", "0600"), "changed", true, "path", h.Path("tool.bin"), "mode", "0600")
		h.Expect(h.Run(uriModule, "url", url+"/none", "creates", "~/tool.bin"), "stdout", "skipped, since '~/tool.bin' exists")
	})
}

func TestCertificates(t *testing.T) {
	eachClient(t, "curl wget", func(t *testing.T, h *moduletest.Harness, _ string) {
		server := httptest.NewTLSServer(site())
		defer server.Close()
		h.Write("ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
		h.Expect(h.Run(uriModule, "url", server.URL+"/echo"), "failed", true, "status", -1)
		h.Expect(h.Run(uriModule, "url", server.URL+"/echo", "validate_certs", false), "status", 200)
		h.Expect(h.Run(uriModule, "url", server.URL+"/echo", "ca_path", "~/ca.pem"), "status", 200)
	})
}

func TestNetrc(t *testing.T) {
	eachClient(t, "curl", func(_ *testing.T, h *moduletest.Harness, url string) {
		h.Env = append(h.Env, "NETRC="+h.Write("logins", "machine 127.0.0.1 login a password b\n"))
		h.Expect(h.Run(uriModule, "url", url+"/echo", "return_content", true), "content", "GET||Basic YTpi||")
		h.Expect(h.Run(uriModule, "url", url+"/echo", "return_content", true, "use_netrc", false), "content", "GET||||")
	})
}

func TestSecretsAreNeverArguments(t *testing.T) {
	h := moduletest.New(t)
	h.StandIn("curl", `echo "$*" >~/arguments; cat >~/input; printf '200 '`)
	h.Expect(h.Run(uriModule, "url", "http://me:hush1@host.test/?key=hush2", "method", "POST", "body", "hush3", "headers", value.NewDict("X-Key", "hush4")))
	if shown := h.Read("arguments") + h.Plan.Command.Script; strings.Contains(shown, "hush") || strings.Count(h.Read("input"), "hush") != 3 {
		t.Errorf("curl got %q, and as input %q", h.Read("arguments"), h.Read("input"))
	}
	h.Expect(h.Run(uriModule, "url", "http://host.test/", "headers", value.NewDict("X", "a\noutput = file")), "failed", true)
}

func TestMultipart(t *testing.T) {
	eachClient(t, "curl", func(t *testing.T, h *moduletest.Harness, url string) {
		h.WriteRunFile("files/a.json", "{}")
		result := h.Run(uriModule, "url", url+"/echo", "method", "POST", "return_content", true, "body_format", "form-multipart",
			"body", value.NewDict("text", "plain", "file", value.NewDict("filename", "a.json")))
		for _, want := range []string{"POST|multipart/form-data; boundary=", `name="file"; filename="a.json"`, "application/json\r\n\r\ne30=\r\n", "\r\n\r\nplain\r\n"} {
			if !strings.Contains(value.Str(result.At("content")), want) {
				t.Errorf("no %q in %s", want, value.Repr(result))
			}
		}
	})
}

func TestFindSum(t *testing.T) {
	for listing, want := range map[string]string{
		"abc\n": "abc", "1  b\n2  a b\n": "2", "1 *./a b": "1", "SHA256 (a b) = 3\r\n": "3", "1  other/a b\n": "",
	} {
		if got := findSum(listing, "a b"); got != want {
			t.Errorf("%q: got %q, want %q", listing, got, want)
		}
	}
}
