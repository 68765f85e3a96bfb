package lookup

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	neturl "net/url"
	"time"

	"github.com/playhook/playhook/executor/internal/rights"
	"github.com/playhook/playhook/internal/lang/value"
)

const (
	urlOptions = "ca_path ciphers follow_redirects force force_basic_auth headers http_agent password split_lines " +
		"timeout unix_socket unredirected_headers use_gssapi use_netrc use_proxy username validate_certs"
	defaultURLTimeout = 10 * time.Second
	maxRedirects      = 10
	// bodyTimeouts is how many times the timeout a whole download may take.
	bodyTimeouts = 30
)

func url(ctx context.Context, c *call, address string) ([]value.Value, error) {
	if err := c.Loader.Gate.Require(rights.Network, "fetching a URL from the service's machine"); err != nil {
		return nil, err
	}
	client, err := httpClient(c)
	if err = cmp.Or(c.err, err); err != nil {
		return nil, err
	}
	defer client.CloseIdleConnections()
	body, err := download(ctx, c, client, address)
	if fault, ok := errors.AsType[*neturl.Error](err); ok {
		// The address may hold a token.
		err = fault.Err
	}
	if err != nil {
		return nil, err
	}
	if c.flag("split_lines", true) {
		return splitLines(body)
	}
	return one(body), nil
}

func download(ctx context.Context, c *call, client *http.Client, address string) (string, error) {
	reply, err := get(ctx, c, client, address, c.flag("force_basic_auth", false))
	if err == nil && reply.StatusCode == http.StatusUnauthorized && c.given("username") && !c.flag("force_basic_auth", false) {
		reply.Body.Close()
		reply, err = get(ctx, c, client, address, true)
	}
	if err != nil {
		return "", err
	}
	defer reply.Body.Close()
	if reply.StatusCode >= http.StatusMultipleChoices {
		return "", fmt.Errorf("%s answered HTTP Error %s", reply.Request.URL.Host, reply.Status)
	}
	body, err := io.ReadAll(io.LimitReader(reply.Body, maxTextSize+1))
	if len(body) > maxTextSize {
		return "", errTooMuchText
	}
	return string(body), err
}

func get(ctx context.Context, c *call, client *http.Client, address string, logIn bool) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("User-Agent", c.text("http_agent", "ansible-httpget"))
	if c.flag("force", false) {
		request.Header.Set("Cache-Control", "no-cache")
	}
	if logIn && c.given("username") {
		request.SetBasicAuth(c.text("username", ""), c.text("password", ""))
	}
	headers, ok := c.options.At("headers").(*value.Dict)
	if c.given("headers") && !ok {
		return nil, errors.New("headers must be a mapping")
	}
	for name, v := range headers.All() {
		request.Header.Set(value.Str(name), value.Str(v))
	}
	request.Host = cmp.Or(request.Header.Get("Host"), request.Host)
	return client.Do(request)
}

func httpClient(c *call) (*http.Client, error) {
	for _, name := range []string{"ciphers", "use_gssapi", "use_netrc"} {
		if value.Truthy(c.options.At(name)) {
			return nil, fmt.Errorf("the option %s is not supported", name)
		}
	}
	timeout := defaultURLTimeout
	if seconds, ok := value.Float(c.options.At("timeout")); ok && seconds > 0 {
		timeout = time.Duration(seconds * float64(time.Second))
	} else if c.given("timeout") {
		return nil, errors.New("timeout must be a number of seconds above 0")
	}
	security, err := tlsConfig(c)
	if err != nil {
		return nil, err
	}
	dialer := &net.Dialer{Timeout: timeout}
	transport := &http.Transport{DialContext: dialer.DialContext, TLSClientConfig: security, TLSHandshakeTimeout: timeout, ResponseHeaderTimeout: timeout}
	if socket := c.text("unix_socket", ""); socket != "" {
		transport.DialContext = func(ctx context.Context, _, _ string) (net.Conn, error) {
			return dialer.DialContext(ctx, "unix", c.Loader.Gate.Abs(socket))
		}
	} else if c.flag("use_proxy", true) {
		transport.Proxy = http.ProxyFromEnvironment
		for _, name := range []string{"HTTP_PROXY", "http_proxy", "HTTPS_PROXY", "https_proxy", "NO_PROXY", "no_proxy"} {
			c.Loader.Gate.NoteEnvRead(name)
		}
	}
	return &http.Client{Transport: transport, Timeout: bodyTimeouts * timeout, CheckRedirect: redirectPolicy(c)}, nil
}

func tlsConfig(c *call) (*tls.Config, error) {
	security := &tls.Config{InsecureSkipVerify: !c.flag("validate_certs", true)}
	if !c.given("ca_path") {
		return security, nil
	}
	certificates, err := c.Loader.Read(c.text("ca_path", ""))
	if security.RootCAs = x509.NewCertPool(); err == nil && !security.RootCAs.AppendCertsFromPEM(certificates) {
		err = errors.New("ca_path holds no PEM certificate")
	}
	return security, err
}

func redirectPolicy(c *call) func(*http.Request, []*http.Request) error {
	policy := c.choice("follow_redirects", "urllib2", "urllib", "all", "safe", "yes", "True", "none", "no", "False")
	return func(next *http.Request, via []*http.Request) error {
		if policy == "none" || policy == "no" || policy == "False" {
			return http.ErrUseLastResponse
		}
		if len(via) >= maxRedirects {
			return fmt.Errorf("stopped after %d redirects", maxRedirects)
		}
		for _, name := range splitNames(c.options.At("unredirected_headers"), ",") {
			next.Header.Del(name)
		}
		return nil
	}
}
