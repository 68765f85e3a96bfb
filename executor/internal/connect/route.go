package connect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/crypto/ssh"

	"github.com/playhook/playhook/executor/internal/host/sshpool"
	"github.com/playhook/playhook/internal/hostmatch"
)

const (
	defaultTimeout        = 10 * time.Second
	defaultKeepAlive      = 10 * time.Second
	defaultKeepAliveCount = 3
	maxJumps              = 8
	maxAttempts           = 1000
)

// router works out the hops to a target, and what each may be offered.
type router struct {
	pool   *Pool
	target Target
	access Access
	jumps  int
	relay  Relay
}

// hop is an endpoint, with the credentials that it may be offered.
type hop struct {
	*sshpool.Endpoint
	credentials []offered
	// before is the jump host, if there is one.
	before *hop
	// via names the jump hosts and the ProxyCommand on the way to it, as a HostKeyStore takes them.
	via []string
	// trustedRoute means that the way to it leads only through machines that a credential names.
	trustedRoute bool
}

func (r *router) route(ctx context.Context) (hop, error) {
	if err := r.openRelay(ctx); err != nil {
		return hop{}, err
	}
	return r.hop(ctx, r.target.options(), true)
}

func (r *router) hop(ctx context.Context, o *options, last bool) (hop, error) {
	o.launcher = r.access.launcher()
	if err := o.readConfigs(ctx, r.access.usesOwnIdentity() && r.access.UserSSHConfig); err != nil {
		return hop{}, err
	}
	h := hop{Endpoint: r.endpoint(o), trustedRoute: true}
	if o.on("proxyjump") {
		via, err := r.jumpHost(ctx, o)
		if err != nil {
			return hop{}, err
		}
		h.Via, h.via = via.Endpoint, append(slices.Clip(via.via), pinAddress(via.Host, via.Port))
		h.before = &via
		h.trustedRoute = via.trustedRoute && slices.ContainsFunc(via.credentials, func(c offered) bool { return len(c.Hosts) > 0 })
	}
	if h.ProxyCommand != "" {
		h.trustedRoute = false
		h.via = []string{"proxy-" + digest(r.target.portable(o.raw("proxycommand")), 8)}
	}
	if r.target.Relay != "" && h.Via == nil {
		if err := r.throughRelay(&h); err != nil {
			return hop{}, err
		}
	}
	r.chooseCredentials(ctx, &h)
	var err error
	if h.Login, err = r.login(ctx, o, h, last); err != nil {
		return hop{}, err
	}
	h.HostKeys, err = r.hostKeys(o, h.via)
	return h, cmp.Or(o.err, err)
}

func (r *router) endpoint(o *options) *sshpool.Endpoint {
	defaults, secure, insecure := sshpool.DefaultAlgorithms(), ssh.SupportedAlgorithms(), ssh.InsecureAlgorithms()
	e := &sshpool.Endpoint{
		Host: o.host(), Port: o.port(), User: o.user(),
		Network:        "tcp" + map[string]string{"inet": "4", "inet6": "6"}[o.text("addressfamily")],
		Timeout:        o.duration("connecttimeout", defaultTimeout),
		Attempts:       o.number("connectionattempts", 1, maxAttempts),
		KeepAlive:      o.duration("serveraliveinterval", defaultKeepAlive),
		KeepAliveCount: o.number("serveralivecountmax", defaultKeepAliveCount, maxSeconds),
		Algorithms: ssh.Algorithms{
			KeyExchanges: o.algorithms("kexalgorithms", defaults.KeyExchanges, slices.Concat(secure.KeyExchanges, insecure.KeyExchanges)),
			Ciphers:      o.algorithms("ciphers", defaults.Ciphers, slices.Concat(secure.Ciphers, insecure.Ciphers)),
			MACs:         o.algorithms("macs", defaults.MACs, slices.Concat(secure.MACs, insecure.MACs)),
			HostKeys:     o.algorithms("hostkeyalgorithms", defaults.HostKeys, slices.Concat(defaults.HostKeys, secure.HostKeys)),
		},
	}
	for _, line := range o.values["setenv"] {
		e.Env = append(e.Env, words(line)...)
	}
	allowed := func(keyword string) bool { return o.on(keyword) && r.access.Rights.Has(neededRights[keyword]) }
	if o.on("proxycommand") {
		e.ProxyCommand, e.ProxyDir, e.Launcher = o.command(o.raw("proxycommand")), o.dir, o.launcher
	}
	if allowed("forwardagent") {
		e.ForwardAgent = agentSocket(o)
	}
	if allowed("sendenv") {
		e.Env = append(e.Env, sentEnvironment(o)...)
	}
	return e
}

func sentEnvironment(o *options) (sent []string) {
	patterns := strings.Fields(strings.Join(o.values["sendenv"], " "))
	for _, pattern := range patterns {
		o.noteEnvRead(pattern)
	}
	for _, setting := range os.Environ() {
		name, _, _ := strings.Cut(setting, "=")
		if slices.ContainsFunc(patterns, func(pattern string) bool { matched, _ := path.Match(pattern, name); return matched }) {
			sent = append(sent, setting)
		}
	}
	return sent
}

// jumpHost resolves the last host of a ProxyJump list, which is itself reached through the ones before it.
func (r *router) jumpHost(ctx context.Context, behind *options) (hop, error) {
	if r.jumps++; r.jumps > maxJumps {
		return hop{}, fmt.Errorf("ProxyJump leads through more than %d hosts, or in a circle", maxJumps)
	}
	list := behind.expand(behind.text("proxyjump"))
	comma := strings.LastIndexByte(list, ',')
	user, name, port, err := splitJump(list[comma+1:])
	if err != nil {
		return hop{}, fmt.Errorf("ProxyJump %s: %w", list, err)
	}
	o := newOptions(name, user, port, r.target.Dir)
	if comma >= 0 {
		o.add("proxyjump", list[:comma])
	}
	for _, keyword := range []string{configFileOption, "connecttimeout", "connectionattempts"} {
		o.values[keyword] = behind.values[keyword]
	}
	return r.hop(ctx, o, false)
}

// splitJump reads [ssh://][user@]host[:port].
func splitJump(jump string) (user, name string, port int, err error) {
	name = strings.TrimPrefix(strings.TrimSpace(jump), "ssh://")
	if at := strings.LastIndexByte(name, '@'); at >= 0 {
		user, name = name[:at], name[at+1:]
	}
	if bare, digits, err := net.SplitHostPort(name); err == nil {
		if port, err = strconv.Atoi(digits); err != nil {
			return "", "", 0, fmt.Errorf("%q is not a port", digits)
		}
		name = bare
	}
	if name = strings.Trim(name, "[]"); name == "" {
		return "", "", 0, errors.New("a host's name is missing")
	}
	return user, name, port, nil
}

// offer notes whether c lists the whole way to the hop. A jump host can pose as any address behind it, with a host key
// of its own, so it is not enough that another credential lists it: that one may be the caller's own.
func (h *hop) offer(c Credential) offered {
	listsJumpHosts := h.before == nil || slices.ContainsFunc(h.before.credentials, func(o offered) bool {
		return !o.unlisted && slices.Equal(o.Hosts, c.Hosts)
	})
	return offered{Credential: c, unlisted: len(c.Hosts) == 0 || h.ProxyCommand != "" || !listsJumpHosts}
}

// chooseCredentials applies each credential's Hosts. Where that takes the host's addresses, only those that pass are dialled.
func (r *router) chooseCredentials(ctx context.Context, h *hop) {
	var resolved []netip.Addr
	for _, c := range r.access.Credentials {
		// A jump host or ProxyCommand of the run's own choosing could pose as any address.
		if len(c.Hosts) > 0 && !h.trustedRoute && !r.access.usesOwnIdentity() {
			continue
		}
		if c.covers(h.Host) {
			h.credentials = append(h.credentials, h.offer(c))
			continue
		}
		if h.Via != nil || h.ProxyCommand != "" || h.Relay != "" || !slices.ContainsFunc(c.Hosts, hostmatch.IsForAddresses) {
			continue
		}
		if resolved == nil {
			// A name that does not resolve is covered by no address.
			resolved, _ = net.DefaultResolver.LookupNetIP(ctx, "ip", h.Host)
		}
		covered := slices.DeleteFunc(slices.Clone(resolved), func(a netip.Addr) bool { return !c.covers(a.Unmap().String()) })
		if len(covered) > 0 {
			h.credentials, h.Addresses, resolved = append(h.credentials, h.offer(c)), covered, covered
		}
	}
}
