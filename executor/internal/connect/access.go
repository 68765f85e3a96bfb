package connect

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"

	"github.com/playhook/playhook/executor/internal/process"
	"github.com/playhook/playhook/executor/internal/process/sandbox"
	"github.com/playhook/playhook/executor/internal/rights"
	"github.com/playhook/playhook/internal/hostmatch"
)

// Access is what a run may use to reach its hosts.
type Access struct {
	// OnProgram, Sandbox and Env are those of process.Launcher.
	Sandbox   *sandbox.Sandbox
	Env       []string
	OnProgram func()
	// OnEnvRead, unless nil, hears which of the engine's environment variables are read. See executor.Spec.
	OnEnvRead func(nameOrPattern string)
	Rights    rights.Set
	// UserSSHConfig applies ~/.ssh/config and the known_hosts files. It needs rights.SSHIdentity.
	UserSSHConfig bool
	Credentials   []Credential
	HostKeys      HostKeyStore
	Relay         func(ctx context.Context, name string) (Relay, error)
}

func (a Access) launcher() process.Launcher {
	return process.Launcher{Rights: a.Rights, OnProgram: a.OnProgram, OnEnvRead: a.OnEnvRead, Sandbox: a.Sandbox, Env: a.Env}
}

// digest is the same for two runs that may share the watcher of a host's jobs.
func (a Access) digest() [sha256.Size]byte {
	text := fmt.Appendf(nil, "%d %t %s", a.Rights, a.UserSSHConfig, a.launcher().Surroundings())
	for _, c := range a.Credentials {
		c.Renew = nil
		text = fmt.Appendf(text, "%#v", c)
	}
	return sha256.Sum256(text)
}

func (a Access) usesOwnIdentity() bool { return a.Rights.Has(rights.SSHIdentity) }

// Credential is a way to log in and to become another user. See executor.SSHCredential.
type Credential struct {
	Name           string
	PrivateKey     string
	Passphrase     string
	Certificate    string
	Password       string
	BecomePassword string
	Hosts          []string
	Trust          AddressTrust
	Renew          func(context.Context) (string, error)
}

// HostKeyStore keeps one pinned key for each address and way to it. See executor.HostKeyStore.
type HostKeyStore interface {
	Pinned(ctx context.Context, address string, via []string) (string, error)
	Learn(ctx context.Context, address string, via []string, key string) (string, error)
}

func (c Credential) logsIn() bool { return c.PrivateKey != "" || c.Password != "" }

// covers reports whether the credential may be offered to a host of this name or address, as it is spelt.
func (c Credential) covers(name string) bool {
	return len(c.Hosts) == 0 || hostmatch.Match(c.Hosts, name)
}

// DependsOnOrigin reports whether it may take a Target's Origin to know where the credential's passwords can go.
func (c Credential) DependsOnOrigin() bool {
	return c.Trust != TrustAll && (c.Password != "" || c.BecomePassword != "")
}

// offered is a credential that covers a hop. Its key may always be tried, since a server learns nothing from that.
type offered struct {
	Credential
	// unlisted means that the credential's Hosts do not name every machine up to the hop, so that only the
	// run's inputs speak for one of them.
	unlisted bool
}

// withholdsFrom reports whether the credential's passwords must not go to this hop on the way to t.
func (c offered) withholdsFrom(t Target) bool {
	// The release that stored no version knew no such rule. Its jobs' hosts have had the password, and must still report.
	return c.unlisted && t.Version > 0 && !c.Trust.allows(t.Origin)
}

// withheld explains why one of the credential's passwords was not sent.
func (c offered) withheld(field string) string {
	return fmt.Sprintf("the %s of the credential %s is not sent to an address that the run's caller could have chosen: "+
		"to allow that, list the address, and any jump host before it, in the credential's hosts", field, c.Name)
}

// becomePassword prefers that of the credential that logged in. The error says why one that exists cannot be used.
func becomePassword(credentials []offered, t Target, loggedInWith string) (password string, withheld error) {
	for _, c := range credentials {
		switch {
		case c.BecomePassword == "":
		case c.withholdsFrom(t):
			withheld = errors.New(c.withheld("become_password"))
		case password == "" || c.Name == loggedInWith:
			password = c.BecomePassword
		}
	}
	if password != "" {
		return password, nil
	}
	return "", withheld
}
