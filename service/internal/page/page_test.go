package page_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/playhook/playhook/service/internal/page"
)

func get(path, etag string) *httptest.ResponseRecorder {
	request, reply := httptest.NewRequest(http.MethodGet, path, nil), httptest.NewRecorder()
	request.Header.Set("If-None-Match", etag)
	page.Handler().ServeHTTP(reply, request)
	return reply
}

func TestFilesHaveATypeAPolicyAndAVersion(t *testing.T) {
	for path, kind := range map[string]string{
		"/ui/": "text/html", "/ui/runs/run_1": "text/html", "/ui/assets/js/main.js": "text/javascript",
		"/ui/assets/css/base.css": "text/css", "/ui/assets/icon.svg": "image/svg+xml",
	} {
		reply := get(path, "")
		policy := reply.Header().Get("Content-Security-Policy")
		if reply.Code != http.StatusOK || !strings.HasPrefix(reply.Header().Get("Content-Type"), kind) ||
			!strings.Contains(policy, "default-src 'none'") || strings.Contains(policy, "unsafe") {
			t.Errorf("%s: %d %v", path, reply.Code, reply.Header())
		}
		if again := get(path, reply.Header().Get("ETag")); again.Code != http.StatusNotModified {
			t.Errorf("%s with its ETag: %d", path, again.Code)
		}
	}
}

func TestOtherAddressesLeadToTheListOrNowhere(t *testing.T) {
	for path, location := range map[string]string{"/ui": "ui/", "/ui/runs": "./", "/ui/runs/": "../"} {
		if got := get(path, "").Header().Get("Location"); got != location {
			t.Errorf("%s leads to %q, not %q", path, got, location)
		}
	}
	for _, path := range []string{"/ui/assets/", "/ui/assets/js", "/ui/assets/none.js", "/ui/assets/%2e%2e/page.go", "/ui/runs/a/b", "/ui/other"} {
		if reply := get(path, ""); reply.Code != http.StatusNotFound {
			t.Errorf("%s: %d", path, reply.Code)
		}
	}
}
