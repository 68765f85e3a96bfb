package identity

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"sync/atomic"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/playhook/playhook/db"
	"github.com/playhook/playhook/internal/model"
	"github.com/playhook/playhook/service/internal/authz"
	"github.com/playhook/playhook/service/internal/fault"
)

const (
	defaultRightsLifetime = 24 * time.Hour
	// recheckAfter is the age at which the directory's word on a user is asked for again.
	recheckAfter = 5 * time.Minute
	// outagePause keeps every request from waiting for a directory that is down.
	outagePause = time.Minute
)

// Rights gives a user's roles to whatever acts in their name, for as long as their provider or directory vouches for them.
type Rights struct {
	store     *db.DB
	directory *directory
	lifetime  time.Duration
	log       *slog.Logger
	asking    singleflight.Group
	failedAt  atomic.Pointer[time.Time]
}

// NewRights lets rights lapse a lifetime after the last sign-in. Zero means a day. LDAP is nil unless it is set up.
func NewRights(store *db.DB, ldap *LDAPOptions, lifetime time.Duration, log *slog.Logger) (_ *Rights, err error) {
	r := &Rights{store: store, lifetime: cmp.Or(lifetime, defaultRightsLifetime), log: log}
	if ldap != nil {
		r.directory, err = newDirectory(*ldap)
	}
	return r, err
}

// actAs gives an identity a user's name and roles. They are read for each request, so a change counts at once.
func (r *Rights) actAs(ctx context.Context, who authz.Identity, user *db.User) (authz.Identity, error) {
	if user.Disabled {
		return authz.Identity{}, fault.Newf(fault.Unauthenticated, "the user %q is disabled", user.Name)
	}
	if err := r.confirm(ctx, user); err != nil {
		return authz.Identity{}, err
	}
	roles, err := r.store.RolesOf(ctx, user)
	if err != nil {
		return authz.Identity{}, err
	}
	return who.As(user, roles), nil
}

// confirm refuses the whole user, and not just their groups: who has left must lose the roles given by name too.
func (r *Rights) confirm(ctx context.Context, user *db.User) (err error) {
	if user.Source == model.SourceLocal {
		return nil
	}
	if user.ConfirmedAt != nil && time.Since(*user.ConfirmedAt) > r.lifetime {
		return fault.Newf(fault.Unauthenticated, "the rights of %q have lapsed, since their last sign-in through %s was "+
			"at %s: their tokens and chat commands work again once they sign in",
			user.Name, user.Source, user.ConfirmedAt.UTC().Format(time.RFC3339))
	}
	if r.isDueForCheck(user) {
		if user, err = r.recheck(ctx, user); err != nil {
			return err
		}
	}
	if user.ConfirmedAt == nil {
		return fault.Newf(fault.Unauthenticated, "the LDAP directory has removed, renamed or disabled the user %q: "+
			"their tokens and chat commands work again once they sign in", user.Name)
	}
	return nil
}

func (r *Rights) isDueForCheck(user *db.User) bool {
	return user.Source == model.SourceLDAP && r.directory != nil && user.ConfirmedAt != nil &&
		(user.CheckedAt == nil || time.Since(*user.CheckedAt) > recheckAfter)
}

// recheck asks the directory for a user's groups, and whether they have gone. Only a sign-in shows that they have not.
// It returns the user unchanged if the directory cannot be used.
func (r *Rights) recheck(ctx context.Context, user *db.User) (*db.User, error) {
	if failed := r.failedAt.Load(); failed != nil && time.Since(*failed) < outagePause {
		return user, nil
	}
	// Other requests share the answer, so the end of this one must not cut it short.
	ctx = context.WithoutCancel(ctx)
	answer, err, _ := r.asking.Do(user.ID, func() (any, error) {
		external, err := r.directory.lookUp(ctx, user.Login)
		if err != nil {
			r.failedAt.Store(new(time.Now()))
			r.log.Error("the LDAP directory could not be asked about a user", "user", user.Name, "error", err)
			return user, nil
		}
		return r.store.RecheckUser(ctx, user.ID, external)
	})
	if errors.Is(err, db.ErrNotFound) {
		return nil, fault.Newf(fault.Unauthenticated, "the user %q has been deleted", user.Name)
	}
	fresh, _ := answer.(*db.User)
	return fresh, err
}
