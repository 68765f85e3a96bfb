// Package access says who a caller is and what they may use: tokens, scopes, credentials and host keys.
package access

import (
	"slices"

	"github.com/playhook/playhook/db"
	"github.com/playhook/playhook/internal/rest"
	"github.com/playhook/playhook/service/internal/fault"
)

// Scope is a right.
type Scope = rest.Scope

const (
	Read       = rest.ScopeRead
	Launch     = rest.ScopeLaunch
	Run        = rest.ScopeRun
	Approve    = rest.ScopeApprove
	Controller = rest.ScopeController
	Admin      = rest.ScopeAdmin
)

// Identity is a token, a chat user, a trigger or a schedule. Two are the same one if their IDs are equal.
type Identity struct {
	ID     string
	Name   string
	Scopes []Scope
	// Templates are those that Launch opens.
	Templates []string
	// Credentials are those that Run may use.
	Credentials []string
}

// Actor is the identity as the audit log names it.
func (i Identity) Actor() db.Actor { return db.Actor{ID: i.ID, Name: i.Name} }

// Has reports whether the identity has a scope. Admin has all.
func (i Identity) Has(scope Scope) bool {
	return slices.Contains(i.Scopes, scope) || slices.Contains(i.Scopes, Admin)
}

// Require refuses an identity that lacks a scope.
func (i Identity) Require(scope Scope) error {
	if !i.Has(scope) {
		return fault.Forbiddenf("this needs the scope %q", scope)
	}
	return nil
}

// MayLaunch refuses an identity that may not launch a template.
func (i Identity) MayLaunch(template string) error {
	if err := i.Require(Launch); err != nil {
		return err
	}
	if !i.Has(Admin) && !slices.Contains(i.Templates, template) {
		return fault.Forbiddenf("the scope %q was not given for the template %q", Launch, template)
	}
	return nil
}

// MayRun refuses an identity that may not run a request of its own with these credentials.
func (i Identity) MayRun(credentials []string) error {
	if err := i.Require(Run); err != nil {
		return err
	}
	for _, name := range credentials {
		if !i.Has(Admin) && !slices.Contains(i.Credentials, name) {
			return fault.Forbiddenf("the scope %q was not given for the credential %q", Run, name)
		}
	}
	return nil
}
