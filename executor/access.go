package executor

import (
	"context"

	"github.com/playhook/playhook/executor/internal/connect"
	"github.com/playhook/playhook/executor/internal/redact"
)

// Access is what a run, or the watcher of one of its jobs, may use.
type Access struct {
	// Controller lets it touch the machine that the engine runs on: local connections, files outside
	// Spec.Dir, the environment, programs, and the engine's own SSH agent and keys.
	Controller bool
	// UserSSHConfig applies ~/.ssh/config and known_hosts files, as ssh itself does. It needs Controller.
	UserSSHConfig bool
	SSH           []SSHCredential
	Vault         []VaultSecret
	// Secrets are more texts to mask in events, besides those in SSH and Vault.
	Secrets []string
	// HostKeys pins the hosts' keys. If it is nil, UserSSHConfig must be set.
	HostKeys HostKeyStore
}

// SSHCredential is a way to log in and to become another user.
type SSHCredential struct {
	Name           string
	PrivateKey     string
	Passphrase     string
	Certificate    string
	Password       string
	BecomePassword string
	// Hosts are the names, globs or CIDRs of the only addresses that it may be offered to. Empty means any.
	Hosts []string
}

// VaultSecret is a password for Ansible Vault.
type VaultSecret struct {
	// ID is the vault id; empty means default.
	ID       string
	Password string
}

// HostKeyStore keeps one pinned key for each address:port, in authorized_keys format.
type HostKeyStore interface {
	// Pinned returns the key of address, or "" if it has none.
	Pinned(ctx context.Context, address string) (string, error)
	// Learn pins key unless address has one already, and returns the key that is pinned now.
	Learn(ctx context.Context, address, key string) (string, error)
}

func (a Access) forConnections() connect.Access {
	access := connect.Access{Controller: a.Controller, UserSSHConfig: a.UserSSHConfig, HostKeys: a.HostKeys}
	for _, credential := range a.SSH {
		access.Credentials = append(access.Credentials, connect.Credential(credential))
	}
	return access
}

func (a Access) redactor() *redact.Redactor {
	redactor := redact.New(a.Secrets...)
	for _, credential := range a.SSH {
		redactor.Add(credential.PrivateKey, credential.Passphrase, credential.Password, credential.BecomePassword)
	}
	for _, secret := range a.Vault {
		redactor.Add(secret.Password)
	}
	return redactor
}
