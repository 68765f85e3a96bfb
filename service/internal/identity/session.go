package identity

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"time"

	"github.com/alexedwards/scs/v2"

	"github.com/playhook/playhook/db"
	"github.com/playhook/playhook/internal/model"
	"github.com/playhook/playhook/service/internal/authz"
	"github.com/playhook/playhook/service/internal/fault"
)

const (
	defaultSessionLifetime = 12 * time.Hour
	userKey, epochKey      = "user", "epoch"
)

// Sessions keeps browsers signed in. The sessions are in the store, so every node knows them.
type Sessions struct {
	store   *db.DB
	rights  *Rights
	manager *scs.SessionManager
	origins *http.CrossOriginProtection
}

// NewSessions makes sessions that end a lifetime after their sign-in. Zero means twelve hours.
func NewSessions(store *db.DB, rights *Rights, publicURL string, lifetime time.Duration) *Sessions {
	s := &Sessions{store: store, rights: rights, origins: http.NewCrossOriginProtection(), manager: scs.New()}
	s.manager.Store, s.manager.Lifetime = sessionStore{store}, cmp.Or(lifetime, defaultSessionLifetime)
	// Strict would drop the cookie when somebody follows a link to a run from a chat.
	s.manager.Cookie = scs.SessionCookie{
		Name: "playhook_session", Path: "/", HttpOnly: true, SameSite: http.SameSiteLaxMode, Persist: true,
	}
	if public, err := url.Parse(publicURL); err == nil && public.Host != "" {
		// A proxy may pass on another Host than the one that the browser asked for.
		_ = s.origins.AddTrustedOrigin(public.Scheme + "://" + public.Host) // it has just those two parts
		if public.Scheme == "https" {
			// The prefix keeps a neighbouring subdomain from planting a cookie of this name.
			s.manager.Cookie.Secure, s.manager.Cookie.Name = true, "__Host-playhook_session"
		}
	}
	return s
}

// Token returns the session token that a request carries, or "".
func (s *Sessions) Token(r *http.Request) string {
	cookie, err := r.Cookie(s.manager.Cookie.Name)
	if err != nil {
		return ""
	}
	return cookie.Value
}

// CheckOrigin refuses a request to change something that another site has made a browser send.
func (s *Sessions) CheckOrigin(r *http.Request) error {
	if s.origins.Check(r) != nil {
		return fault.Forbiddenf("a session cannot be used from another site: send a bearer token instead")
	}
	return nil
}

// Identify returns the identity of a session's token, which has all of its user's rights.
func (s *Sessions) Identify(ctx context.Context, token string) (authz.Identity, error) {
	session, err := s.manager.Load(ctx, token)
	if err != nil {
		return authz.Identity{}, err
	}
	user, err := s.store.UserByID(ctx, s.manager.GetString(session, userKey))
	if errors.Is(err, db.ErrNotFound) || err == nil && user.SessionEpoch != s.manager.GetInt64(session, epochKey) {
		return authz.Identity{}, fault.Newf(fault.Unauthenticated, "the session has ended: sign in again")
	} else if err != nil {
		return authz.Identity{}, err
	}
	return s.identityOf(ctx, user)
}

func (s *Sessions) identityOf(ctx context.Context, user *db.User) (authz.Identity, error) {
	return s.rights.actAs(ctx, authz.Identity{Scopes: []model.Scope{model.ScopeAdmin}, Via: viaSession}, user)
}

// begin gives the browser a new session in place of any that it had, so that nobody can choose its token beforehand.
func (s *Sessions) begin(ctx context.Context, w http.ResponseWriter, r *http.Request, user *db.User) (authz.Identity, error) {
	who, err := s.identityOf(ctx, user)
	if err != nil {
		return who, err
	}
	if err := s.forget(ctx, r); err != nil {
		return who, err
	}
	session, err := s.manager.Load(ctx, "")
	if err != nil {
		return who, err
	}
	s.manager.Put(session, userKey, user.ID)
	s.manager.Put(session, epochKey, user.SessionEpoch)
	token, expires, err := s.manager.Commit(session)
	if err != nil {
		return who, err
	}
	if err := s.store.Audit(ctx, who.Actor(), "session.create", string(user.Source)); err != nil {
		return who, err
	}
	s.manager.WriteSessionCookie(session, w, token, expires)
	return who, nil
}

// End signs a browser out. It is no error if it was not signed in.
func (s *Sessions) End(ctx context.Context, w http.ResponseWriter, r *http.Request) error {
	if err := s.CheckOrigin(r); err != nil {
		return err
	}
	if err := s.forget(ctx, r); err != nil {
		return err
	}
	s.manager.WriteSessionCookie(ctx, w, "", time.Time{})
	return nil
}

func (s *Sessions) forget(ctx context.Context, r *http.Request) error {
	session, err := s.manager.Load(ctx, s.Token(r))
	if err != nil || !s.manager.Exists(session, userKey) {
		return err
	}
	return s.manager.Destroy(session)
}

// sessionStore is the store as an scs.CtxStore. Only its methods that take a context are ever called.
type sessionStore struct{ store *db.DB }

func (s sessionStore) FindCtx(ctx context.Context, token string) (data []byte, found bool, err error) {
	if data, err = s.store.Session(ctx, token); errors.Is(err, db.ErrNotFound) {
		return nil, false, nil
	}
	return data, err == nil, err
}

func (s sessionStore) CommitCtx(ctx context.Context, token string, data []byte, expires time.Time) error {
	return s.store.PutSession(ctx, token, data, expires)
}

func (s sessionStore) DeleteCtx(ctx context.Context, token string) error {
	return s.store.DeleteSession(ctx, token)
}

func (s sessionStore) Find(token string) ([]byte, bool, error) {
	return s.FindCtx(context.Background(), token)
}

func (s sessionStore) Commit(token string, data []byte, expires time.Time) error {
	return s.CommitCtx(context.Background(), token, data, expires)
}

func (s sessionStore) Delete(token string) error { return s.DeleteCtx(context.Background(), token) }
