package web

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/playhook/playhook/executor/internal/host/script"
	"github.com/playhook/playhook/executor/internal/module/hostscript"
	"github.com/playhook/playhook/executor/internal/redact"
)

// options holds, for each scope, a shell word for some lines of a client's configuration file.
type options map[scope]script.Word

func (o options) add(s scope, line string) { o[s] += script.Word(script.Line(line + "\n")) }

// addPath adds a line whose middle is a path that the host expands.
func (o options) addPath(before, path, after string) {
	if path != "" {
		o[everywhere] += script.Word(script.Line(before) + `"$(printf %s ` + string(script.Path(path)) + `)"` + script.Line(after+"\n"))
	}
}

var curlEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

func (r *request) curlOptions() options {
	o := options{}
	set := func(s scope, name, content string) { o.add(s, name+` = "`+curlEscaper.Replace(content)+`"`) }
	// HTTP/2 has no reason phrases, which results quote.
	o.add(everywhere, "silent\nshow-error\ngloboff\nhttp1.1\nheader = Expect:")
	// The timeout is for silence, not for the whole transfer.
	set(everywhere, "connect-timeout", strconv.Itoa(r.timeout))
	set(everywhere, "speed-time", strconv.Itoa(r.timeout))
	set(everywhere, "speed-limit", "1")
	for _, h := range r.headers {
		if h.value == "" {
			set(r.scopeOf(h), "header", h.name+";")
		} else {
			set(r.scopeOf(h), "header", h.name+": "+h.value)
		}
	}
	if r.body == "" && slices.Contains([]string{"POST", "PUT", "PATCH"}, r.method) {
		set(everywhere, "header", "Content-Length: 0")
	}
	if r.username != "" {
		set(sameHost, "user", r.username+":"+r.password)
		o.add(sameHost, "anyauth")
	}
	if r.insecure {
		o.add(everywhere, "insecure")
	}
	if r.noProxy {
		set(everywhere, "noproxy", "*")
	}
	if len(r.ciphers) > 0 {
		set(everywhere, "ciphers", strings.Join(r.ciphers, ":"))
	}
	o.addPath(`cacert = "`, curlEscaper.Replace(r.caPath), `"`)
	o.addPath(`cert = "`, curlEscaper.Replace(r.clientCert), `"`)
	o.addPath(`key = "`, curlEscaper.Replace(r.clientKey), `"`)
	o.addPath(`unix-socket = "`, curlEscaper.Replace(r.unixSocket), `"`)
	return o
}

func (r *request) wgetOptions() options {
	o := options{}
	set := func(s scope, name, content string) { o.add(s, name+" = "+content) }
	o.add(everywhere, "max_redirect = 0\ntries = 1\ncontent_on_error = on\nhttp_keep_alive = off\nprogress = dot:giga")
	set(everywhere, "timeout", strconv.Itoa(r.timeout))
	for _, h := range r.headers {
		set(r.scopeOf(h), "header", h.name+": "+h.value)
	}
	if r.username != "" {
		set(sameHost, "user", r.username)
		set(sameHost, "password", r.password)
	}
	if r.noNetrc {
		set(everywhere, "netrc", "off")
	}
	if r.insecure {
		set(everywhere, "check_certificate", "off")
	}
	if r.noProxy {
		set(everywhere, "use_proxy", "off")
	}
	o.addPath("ca_certificate = ", r.caPath, "")
	o.addPath("certificate = ", r.clientCert, "")
	o.addPath("private_key = ", r.clientKey, "")
	return o
}

// refusalFor is the message for a host whose wget lacks something. It is empty if lack is.
func refusalFor(lack string) string {
	if lack == "" {
		return ""
	}
	return "The host's wget cannot do " + lack + ": install curl"
}

// wgetLacks names something in the request that GNU wget cannot do.
func (r *request) wgetLacks() string {
	switch {
	case r.unixSocket != "":
		return "unix_socket"
	case len(r.ciphers) > 0:
		return "ciphers"
	case r.password != strings.TrimSpace(r.password):
		return "a password with a space at either end"
	case !strings.HasPrefix(r.url, "http"):
		return "URLs other than HTTP"
	}
	return ""
}

// publicHeaders seldom hold a secret, and so may be arguments, which is the only way to tell BusyBox.
var publicHeaders = []string{"accept", "cache-control", "content-type", "if-modified-since", "user-agent"}

func isPrivate(h header) bool { return !slices.Contains(publicHeaders, strings.ToLower(h.name)) }

// secretQuery matches the parameters that carry an API key, or the signature of a download link.
var secretQuery = regexp.MustCompile(`(?i)[?&][^=&]*(auth|credential|jwt|key|pass|pwd|secret|sig|token)[^=&]*=`)

// busyBoxRefusal says why BusyBox's wget may not make the request, whose URL the task gave as givenURL.
// It reads a URL from nowhere but its arguments.
func (r *request) busyBoxRefusal(givenURL string) string {
	if r.call.NoLog {
		return redact.NoLogRefusal
	}
	return refusalFor(r.busyBoxLacks(givenURL))
}

func (r *request) holdsSecret(text string) bool { return r.call.Mask(text) != text }

func (r *request) busyBoxLacks(givenURL string) string {
	// A secret may be escaped in ways that are not masked: the urlencode filter leaves its slashes alone.
	spellings := []string{givenURL, unescape(givenURL), unescape(strings.ReplaceAll(givenURL, "+", " "))}
	switch {
	case slices.ContainsFunc(spellings, r.holdsSecret):
		return "a URL that holds a secret without showing it to other users"
	case secretQuery.MatchString(r.url):
		return "a URL with a key in its query without showing it to other users"
	case r.username != "" || slices.ContainsFunc(r.headers, isPrivate):
		return "credentials or custom headers without showing them to other users"
	case slices.ContainsFunc(r.headers, func(h header) bool { return r.holdsSecret(h.value) }):
		return "a header that holds a secret without showing it to other users"
	case !slices.Contains([]string{"GET", "HEAD", "POST"}, r.method) || r.body != "" && r.method != "POST":
		return "this " + r.method + " request"
	case r.follow == "none":
		return "follow_redirects: none"
	case r.caPath != "" || r.clientCert != "":
		return "certificate options"
	case r.body != "" && !r.insecure && strings.HasPrefix(r.url, "https:"):
		return "uploads that depend on a valid certificate"
	}
	return r.wgetLacks()
}

func (r *request) busyBoxOptions() []string {
	flags := hostscript.Flags{}.If(r.method == "HEAD", "--spider").If(r.insecure, "--no-check-certificate").If(r.noProxy, "-Y", "off")
	for _, h := range r.headers {
		flags = flags.If(!isPrivate(h), "--header", h.name+": "+h.value)
	}
	return flags
}
