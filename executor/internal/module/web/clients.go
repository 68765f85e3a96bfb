package web

import (
	"slices"
	"strconv"
	"strings"

	"github.com/playhook/playhook/executor/internal/host/script"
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

// refusalFor is the message for a host whose client lacks something. It is empty if lack is.
func refusalFor(client, lack string) string {
	if lack == "" {
		return ""
	}
	return "The host's " + client + " cannot do " + lack + ": install curl"
}

// curlOnly names something in the request that no other client can do.
func (r *request) curlOnly() string {
	switch {
	case r.unixSocket != "":
		return "unix_socket"
	case len(r.ciphers) > 0:
		return "ciphers"
	case !strings.HasPrefix(r.url, "http"):
		return "URLs other than HTTP"
	}
	return ""
}

func (r *request) wgetLacks() string {
	if r.password != strings.TrimSpace(r.password) {
		return "a password with a space at either end"
	}
	return r.curlOnly()
}

func (r *request) busyBoxLacks() string {
	if r.caPath != "" || r.clientCert != "" {
		return "certificate options"
	}
	return r.curlOnly()
}

// busyBoxOptions are the header lines as they are sent.
func (r *request) busyBoxOptions() options {
	o := options{}
	for _, h := range r.headers {
		o.add(r.scopeOf(h), h.name+": "+h.value+"\r")
	}
	return o
}
