package web

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/base64"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/playhook/playhook/executor/internal/host"
	"github.com/playhook/playhook/executor/internal/host/script"
	"github.com/playhook/playhook/executor/internal/module"
	"github.com/playhook/playhook/executor/internal/module/hostscript"
	"github.com/playhook/playhook/executor/internal/module/remotefile"
	"github.com/playhook/playhook/internal/lang/value"
)

//go:embed http.sh
var httpSource string

//go:embed busybox.sh
var busyBoxSource string

// Functions defines `download NAME OUTPUT`, for a command that has the attachment NAME from Download.
var Functions = script.Load(httpSource + busyBoxSource)

type header struct{ name, value string }

// request is an HTTP request for the host to make.
type request struct {
	url, method string
	// follow is none, safe, urllib2 or all.
	follow  string
	headers []header
	// unredirected names headers, in lower case.
	unredirected []string
	// body is the path of a file on the host.
	body               script.Word
	username, password string
	forceBasic         bool
	timeout            int
	agent              string

	insecure, noProxy, noNetrc, keepCompressed bool
	caPath, clientCert, clientKey, unixSocket  string
	ciphers                                    []string
}

// requestParams are the parameters that get_url and uri share.
func requestParams(timeout int, usernameAlias string, own ...module.Param) []module.Param {
	return remotefile.Params(append(own, []module.Param{
		{Name: "url", Required: true},
		{Name: "headers", Type: module.Dict},
		{Name: "unredirected_headers", Type: module.List},
		{Name: "http_agent", Default: defaultAgent},
		{Name: "timeout", Type: module.Int, Default: timeout},
		{Name: "force", Type: module.Bool, Default: false},
		{Name: "url_username", Aliases: []string{usernameAlias}},
		{Name: "url_password", Aliases: []string{"password"}, Secret: true},
		{Name: "force_basic_auth", Type: module.Bool, Default: false},
		{Name: "use_gssapi", Type: module.Bool, Default: false},
		{Name: "use_netrc", Type: module.Bool, Default: true},
		{Name: "use_proxy", Type: module.Bool, Default: true},
		{Name: "validate_certs", Type: module.Bool, Default: true},
		{Name: "client_cert", Type: module.Path},
		{Name: "client_key", Type: module.Path},
		{Name: "ciphers", Type: module.List},
		{Name: "decompress", Type: module.Bool, Default: true},
	}...)...)
}

const defaultAgent = "ansible-httpget"

func requestOf(call *module.Call) (request, error) {
	args := call.Args
	r := request{
		url: args.String("url"), method: "GET", follow: "urllib2",
		username: args.String("url_username"), password: args.String("url_password"), forceBasic: args.Bool("force_basic_auth"),
		timeout: args.Int("timeout"), agent: args.String("http_agent"),
		insecure: !args.Bool("validate_certs"), noProxy: !args.Bool("use_proxy"), noNetrc: !args.Bool("use_netrc"),
		keepCompressed: !args.Bool("decompress"), ciphers: args.Strings("ciphers"),
		caPath: args.String("ca_path"), clientCert: args.String("client_cert"), clientKey: args.String("client_key"),
		unixSocket: args.String("unix_socket"),
	}
	for name, content := range args.Map("headers").All() {
		r.headers = append(r.headers, header{value.Str(name), value.Str(content)})
	}
	for _, name := range args.Strings("unredirected_headers") {
		r.unredirected = append(r.unredirected, strings.ToLower(name))
	}
	if args.Bool("force") {
		r.setDefault("Cache-Control", "no-cache")
	}
	return r, args.NotNative("use_gssapi")
}

// setDefault adds a header, unless the request has it.
func (r *request) setDefault(name, content string) {
	if !slices.ContainsFunc(r.headers, func(h header) bool { return strings.EqualFold(h.name, name) }) {
		r.headers = append(slices.Clip(r.headers), header{name, content})
	}
}

// Download is the attachment that describes a plain GET.
func Download(name, address string, validateCerts bool) (host.Attachment, error) {
	const timeout = 30
	r := request{
		url: address, method: "GET", follow: "urllib2",
		timeout: timeout, agent: defaultAgent, insecure: !validateCerts,
	}
	return r.attachment(name)
}

// Fetch has the host download something small, such as a key, and returns it.
func Fetch(ctx context.Context, call *module.Call, address string, validateCerts bool) (string, error) {
	attachment, err := Download("request", address, validateCerts)
	if err != nil {
		return "", err
	}
	return fetch(ctx, call.Host, attachment)
}

func fetch(ctx context.Context, on module.Reader, request host.Attachment) (string, error) {
	command := hostscript.New(Functions).Step("download", request.Name, answerFile).Step("field", script.Rest).Step("cat", answerFile).Command()
	command.Attachments = []host.Attachment{request}
	report, err := hostscript.Run(ctx, on, *command)
	return report[script.Rest], err
}

const answerFile script.Word = `"$playhook_tmp/answer"`

var (
	urlParts    = regexp.MustCompile(`^((?i:https?|ftp|file))://(?:([^/?#]*)@)?([^\x00-\x1f\x7f]*)$`)
	headerName  = regexp.MustCompile("^[!#$%&'*+.^_`|~0-9A-Za-z-]+$")
	lineBreaker = "\r\n\x00"
)

// WithoutPassword is a URL that may be shown.
func WithoutPassword(address string) string {
	if parts := urlParts.FindStringSubmatch(address); parts != nil && strings.Contains(parts[2], ":") {
		user, _, _ := strings.Cut(parts[2], ":")
		return parts[1] + "://" + user + ":********@" + parts[3]
	}
	return address
}

// normalize checks the request, and moves credentials and the agent to where the clients want them.
func (r *request) normalize() error {
	parts := urlParts.FindStringSubmatch(r.url)
	if parts == nil {
		return module.Fail(fmt.Sprintf("unknown url type: %s", value.Repr(r.url)), "url", r.url, "status", -1)
	}
	r.url = strings.ToLower(parts[1]) + "://" + strings.ReplaceAll(parts[3], " ", "%20")
	if parts[2] != "" && r.username == "" {
		user, password, _ := strings.Cut(parts[2], ":")
		r.username, r.password = unescape(user), unescape(password)
	}
	if r.forceBasic && r.username != "" {
		r.setDefault("Authorization", r.basicLogin())
		r.username, r.noNetrc = "", true
	}
	r.setDefault("User-Agent", r.agent)
	for _, h := range r.headers {
		if !headerName.MatchString(h.name) || strings.ContainsAny(h.value, lineBreaker) {
			return module.Failf("Invalid header %s: its name must be one word, and its value one line", value.Repr(h.name))
		}
	}
	if strings.ContainsAny(r.username+r.password+r.caPath+r.clientCert+r.clientKey+r.unixSocket+strings.Join(r.ciphers, ""), lineBreaker) {
		return module.Failf("credentials, certificate paths and ciphers must not contain a line break")
	}
	return nil
}

// basicLogin is a value for the Authorization header. It is empty without a user.
func (r *request) basicLogin() string {
	if r.username == "" {
		return ""
	}
	return "Basic " + base64.StdEncoding.EncodeToString([]byte(r.username+":"+r.password))
}

func unescape(text string) string {
	plain, _ := url.PathUnescape(text)
	return cmp.Or(plain, text)
}

// scope says which of a chain of redirected requests get an option.
type scope string

const (
	everywhere scope = "common"
	sameHost   scope = "private"
	firstOnly  scope = "first"
	withBody   scope = "body"
)

func (r *request) scopeOf(h header) scope {
	switch name := strings.ToLower(h.name); {
	case slices.Contains(r.unredirected, name):
		return firstOnly
	case name == "authorization" || name == "cookie" || name == "host":
		return sameHost
	case r.body != "" && (name == "content-type" || name == "content-length"):
		return withBody
	}
	return everywhere
}

// attachment writes the request as the variables that http.sh reads.
func (r request) attachment(name string) (host.Attachment, error) {
	given := r.url
	if err := r.normalize(); err != nil {
		return host.Attachment{}, err
	}
	var text strings.Builder
	set := func(name string, word any) { fmt.Fprintf(&text, "%s=%s\n", name, script.Line(word)) }
	curl, wget, busyBox := r.curlOptions(), r.wgetOptions(), r.busyBoxOptions()
	for _, s := range []scope{everywhere, sameHost, firstOnly, withBody} {
		set("curl_"+string(s), curl[s])
		set("wget_"+string(s), wget[s])
		set("busybox_"+string(s), busyBox[s])
	}
	set("wget_refusal", refusalFor("wget", r.wgetLacks()))
	set("busybox_refusal", refusalFor("BusyBox", r.busyBoxLacks()))
	set("busybox_login", r.basicLogin())
	set("use_proxy", !r.noProxy)
	set("timeout", r.timeout)
	set("url", r.url)
	set("shown_url", WithoutPassword(given))
	set("method", r.method)
	set("follow", r.follow)
	set("body", r.body)
	set("netrc", !r.noNetrc && r.username == "")
	set("validate", !r.insecure)
	set("decompress", !r.keepCompressed)
	return host.Attachment{Name: name, Data: []byte(text.String())}, nil
}
