package connect

import (
	"context"
	"net/netip"
	"path"
	"slices"
	"strings"
)

// Access is what a run may use to reach its hosts.
type Access struct {
	// Controller lets it use the engine's own machine: its shell, agent and keys.
	Controller bool
	// UserSSHConfig applies ~/.ssh/config and the known_hosts files. It needs Controller.
	UserSSHConfig bool
	Credentials   []Credential
	HostKeys      HostKeyStore
}

// Credential is a way to log in and to become another user.
type Credential struct {
	Name           string
	PrivateKey     string
	Passphrase     string
	Certificate    string
	Password       string
	BecomePassword string
	// Hosts are the names, globs or CIDRs of the only addresses that it may be offered to. Empty means any.
	Hosts []string
}

// HostKeyStore keeps one pinned key for each address:port, in authorized_keys format.
type HostKeyStore interface {
	// Pinned returns the key of address, or "" if it has none.
	Pinned(ctx context.Context, address string) (string, error)
	// Learn pins key unless address has one already, and returns the key that is pinned now.
	Learn(ctx context.Context, address, key string) (string, error)
}

func (c Credential) logsIn() bool { return c.PrivateKey != "" || c.Password != "" }

// covers reports whether the credential may be offered to a host of this name or address, as it is spelt.
func (c Credential) covers(name string) bool {
	address, err := netip.ParseAddr(name)
	isAddress := err == nil
	return len(c.Hosts) == 0 || slices.ContainsFunc(c.Hosts, func(pattern string) bool {
		if network, err := netip.ParsePrefix(pattern); err == nil {
			return isAddress && network.Contains(address.Unmap())
		}
		// 10.0.* must not match the name 10.0.example.com.
		if isAddressPattern(pattern) != isAddress && pattern != "*" {
			return false
		}
		matched, _ := path.Match(strings.ToLower(pattern), strings.ToLower(strings.TrimSuffix(name, ".")))
		return matched
	})
}

func isAddressPattern(pattern string) bool {
	return strings.Contains(pattern, ":") || strings.Trim(pattern, "0123456789.*?[]-/") == ""
}

// becomePassword prefers that of the credential that logged in.
func becomePassword(credentials []Credential, loggedInWith string) (password string) {
	for _, c := range credentials {
		if c.BecomePassword != "" && (password == "" || c.Name == loggedInWith) {
			password = c.BecomePassword
		}
	}
	return password
}
