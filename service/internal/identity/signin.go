package identity

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/playhook/playhook/db"
	"github.com/playhook/playhook/internal/model"
	"github.com/playhook/playhook/service/internal/authz"
	"github.com/playhook/playhook/service/internal/fault"
)

// userName is the pattern that openapi.yaml has for a user's name, so that an admin can manage every user.
// It is compiled at its first use, since that takes megabytes, which every start of the program would pay for.
var userName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^[\p{L}\p{N}][\p{L}\p{N}._@+'-]{0,127}$`)
})

// errWrongPassword does not say whether the name exists.
var errWrongPassword = fault.Newf(fault.Unauthenticated, "the name or the password is wrong")

// SignInOptions say how people sign in, besides with a local password.
type SignInOptions struct {
	Store     *db.DB
	Sessions  *Sessions
	PublicURL string
	// Rights has the LDAP directory, if there is one.
	Rights *Rights
	// OIDC is nil unless it is set up.
	OIDC   *OIDCOptions
	Logger *slog.Logger
}

// SignIn turns a password, or an OIDC provider's word, into a session.
type SignIn struct {
	store     *db.DB
	sessions  *Sessions
	throttle  *throttle
	provider  *provider
	directory *directory
	log       *slog.Logger
}

// NewSignIn checks the options. It calls no server, so the service starts while one is down.
func NewSignIn(o SignInOptions) (_ *SignIn, err error) {
	s := &SignIn{store: o.Store, sessions: o.Sessions, throttle: newThrottle(), directory: o.Rights.directory, log: o.Logger}
	if o.OIDC != nil {
		s.provider, err = newProvider(*o.OIDC, o.PublicURL)
	}
	return s, err
}

// Methods reports which of the optional ways to sign in are set up.
func (s *SignIn) Methods() (oidc, ldap bool) { return s.provider != nil, s.directory != nil }

// WithPassword signs in a local user, or one of the directory.
func (s *SignIn) WithPassword(ctx context.Context, w http.ResponseWriter, r *http.Request, name, password string) (
	authz.Identity, error,
) {
	if err := s.sessions.CheckOrigin(r); err != nil {
		return authz.Identity{}, err
	}
	user, err := s.checkPassword(ctx, r, strings.TrimSpace(name), password)
	if err != nil {
		return authz.Identity{}, err
	}
	return s.sessions.begin(ctx, w, r, user)
}

// checkPassword throttles and audits wrong passwords.
func (s *SignIn) checkPassword(ctx context.Context, r *http.Request, name, password string) (*db.User, error) {
	address, _, _ := net.SplitHostPort(r.RemoteAddr)
	refund, err := s.throttle.admit(name, address, time.Now())
	if err != nil {
		return nil, err
	}
	known, err := s.store.UserByName(ctx, name)
	if errors.Is(err, db.ErrNotFound) {
		// The audit log gets no name that is not a user's, since people type passwords into the wrong field.
		known = &db.User{}
	} else if err != nil {
		refund()
		return nil, err
	}
	matches, err := passwordMatches(ctx, password, known.PasswordHash)
	if err != nil || matches {
		refund()
		return known, err
	}
	// From here on the guess counts unless it proves right, or an outage of the directory would lift the throttle.
	user, err := s.askDirectory(ctx, name, password)
	if err == nil {
		refund()
	} else if errors.Is(err, errWrongPassword) {
		actor := db.Actor{ID: known.ID, Name: known.Name}
		if failure := s.store.AuditRefusal(ctx, actor, "session.create", address, err.Error()); failure != nil {
			s.log.Error("a wrong password could not be audited", "error", failure)
		}
	}
	return user, err
}

// askDirectory is asked about the names of local users too, so that its time does not tell them from others.
func (s *SignIn) askDirectory(ctx context.Context, name, password string) (*db.User, error) {
	// A directory takes an empty password for an anonymous bind, and answers that it succeeded.
	if s.directory == nil || password == "" || !userName().MatchString(name) {
		return nil, errWrongPassword
	}
	external, err := s.directory.authenticate(ctx, name, password)
	if errors.Is(err, errWrongPassword) {
		return nil, err
	} else if err != nil {
		return nil, s.unavailable("the LDAP directory", err)
	}
	return s.admit(ctx, external)
}

// unavailable keeps the cause, which may name inner addresses, from somebody who has not signed in.
func (s *SignIn) unavailable(server string, cause error) error {
	s.log.Error("signing in failed", "server", server, "error", cause)
	return fault.Newf(fault.Unavailable, "%s cannot be used just now; the service's log says why", server)
}

func (s *SignIn) admit(ctx context.Context, external db.ExternalUser) (*db.User, error) {
	if !userName().MatchString(external.Name) {
		return nil, fault.Forbiddenf("%s gives you the name %.130q, but a name has only letters, digits and . _ @ + ' -; "+
			"an admin can choose another claim or attribute for it", external.Source, external.Name)
	}
	return s.store.SyncUser(ctx, external)
}

// ChangePassword sets the caller's own password, and ends their other sessions.
func (s *SignIn) ChangePassword(
	ctx context.Context, w http.ResponseWriter, r *http.Request, who authz.Identity, current, next string,
) error {
	user, err := s.store.UserByID(ctx, who.ID)
	if errors.Is(err, db.ErrNotFound) || err == nil && user.Source != model.SourceLocal {
		return fault.Invalidf("only a local user has a password here")
	} else if err != nil {
		return err
	}
	// A 401 would tell a client that its session has ended.
	if _, err := s.checkPassword(ctx, r, user.Name, current); errors.Is(err, errWrongPassword) {
		return fault.Forbiddenf("current_password is wrong")
	} else if err != nil {
		return err
	}
	hash, err := hashPassword(ctx, next)
	if err != nil {
		return err
	}
	changed, err := s.store.PutUser(ctx, who.Actor(), user.Name, model.UserChange{Password: &hash}, db.Precondition{})
	if err != nil {
		return err
	}
	if who.Via == viaSession {
		_, err = s.sessions.begin(ctx, w, r, &changed.User)
	}
	return err
}
