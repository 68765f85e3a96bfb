// Package egress makes the HTTP client for addresses that users supply.
package egress

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"syscall"
	"time"
)

// ErrDenied is in the chain of every error that a Guard causes.
var ErrDenied = errors.New("webhooks may not reach this address")

// alwaysDenied are the metadata services that are not link-local (AWS over IPv6, Alibaba), and non-addresses.
var alwaysDenied = []netip.Prefix{
	netip.MustParsePrefix("fd00:ec2::254/128"),
	netip.MustParsePrefix("100.100.100.200/32"),
	netip.MustParsePrefix("0.0.0.0/8"),
	netip.MustParsePrefix("255.255.255.255/32"),
}

// nat64 addresses end in the IPv4 address that a gateway connects to.
var nat64 = netip.MustParsePrefix("64:ff9b::/96")

// Guard refuses link-local, metadata, unspecified and multicast addresses, and those in Deny.
type Guard struct {
	Deny []netip.Prefix
}

// Denies reports whether addr may not be reached.
func (g Guard) Denies(addr netip.Addr) bool {
	addr = addr.Unmap().WithZone("")
	if nat64.Contains(addr) {
		if raw := addr.As16(); g.Denies(netip.AddrFrom4([4]byte(raw[12:]))) {
			return true
		}
	}
	contains := func(prefix netip.Prefix) bool { return prefix.Contains(addr) }
	return addr.IsLinkLocalUnicast() || addr.IsMulticast() || addr.IsUnspecified() ||
		slices.ContainsFunc(alwaysDenied, contains) || slices.ContainsFunc(g.Deny, contains)
}

func (g Guard) check(addr netip.Addr) error {
	if g.Denies(addr) {
		return fmt.Errorf("%w: %s", ErrDenied, addr)
	}
	return nil
}

// CheckURL refuses what is no HTTP URL, or spells out a denied address. Its errors do not repeat
// the URL, which may be a credential. Names are checked when connecting.
func (g Guard) CheckURL(raw string) error {
	parsed, err := url.Parse(raw)
	if err != nil || parsed.Scheme != "http" && parsed.Scheme != "https" || parsed.Hostname() == "" {
		return errors.New("must be an http:// or https:// URL")
	}
	if addr, err := netip.ParseAddr(parsed.Hostname()); err == nil {
		return g.check(addr)
	}
	return nil
}

// Client returns a client that checks each address it dials, and follows no redirect.
func (g Guard) Client() *http.Client {
	dialer := net.Dialer{Timeout: 10 * time.Second, Control: func(_, address string, _ syscall.RawConn) error {
		addrPort, err := netip.ParseAddrPort(address)
		if err != nil {
			return err
		}
		return g.check(addrPort.Addr())
	}}
	return &http.Client{
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Transport: &http.Transport{
			Proxy:                  g.proxy,
			DialContext:            dialer.DialContext,
			ForceAttemptHTTP2:      true,
			HTTP2:                  &http.HTTP2Config{SendPingTimeout: 30 * time.Second},
			MaxIdleConnsPerHost:    32,
			IdleConnTimeout:        time.Minute,
			TLSHandshakeTimeout:    10 * time.Second,
			MaxResponseHeaderBytes: 256 << 10,
		},
	}
}

// proxy honours HTTPS_PROXY and its kin. The dialer then sees only the proxy, so the target is checked
// here, as far as this machine can resolve it.
func (g Guard) proxy(request *http.Request) (*url.URL, error) {
	proxy, err := http.ProxyFromEnvironment(request)
	if proxy == nil || err != nil {
		return nil, err
	}
	addrs, _ := net.DefaultResolver.LookupNetIP(request.Context(), "ip", request.URL.Hostname())
	for _, addr := range addrs {
		if err := g.check(addr); err != nil {
			return nil, err
		}
	}
	return proxy, nil
}

// WithoutURL drops the URL from a client's error, since it may be a credential.
func WithoutURL(err error) error {
	if urlError, ok := errors.AsType[*url.Error](err); ok {
		return urlError.Err
	}
	return err
}
