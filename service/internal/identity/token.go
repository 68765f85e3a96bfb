// Package identity finds out who a caller is. What they may do is for package authz.
package identity

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"strings"
	"time"

	"github.com/playhook/playhook/db"
	"github.com/playhook/playhook/internal/model"
	"github.com/playhook/playhook/service/internal/authz"
	"github.com/playhook/playhook/service/internal/fault"
)

// adminID is the ID of the admin token, which is not in the store.
const adminID = "admin"

// Tokens makes and checks bearer tokens.
type Tokens struct {
	store       *db.DB
	rights      *Rights
	adminDigest [sha256.Size]byte
}

// NewTokens accepts the admin token, and those in the store.
func NewTokens(store *db.DB, rights *Rights, adminToken string) *Tokens {
	return &Tokens{store: store, rights: rights, adminDigest: sha256.Sum256([]byte(adminToken))}
}

// Identify returns the identity of a token's text.
func (t *Tokens) Identify(ctx context.Context, text string) (authz.Identity, error) {
	refuse := func(why string) (authz.Identity, error) {
		return authz.Identity{}, fault.Newf(fault.Unauthenticated, "%s", why)
	}
	if text == "" {
		return refuse("this needs the header Authorization: Bearer TOKEN")
	}
	if digest := sha256.Sum256([]byte(text)); subtle.ConstantTimeCompare(digest[:], t.adminDigest[:]) == 1 {
		return authz.Identity{ID: adminID, Name: "admin", Scopes: []model.Scope{model.ScopeAdmin}}, nil
	}
	token, err := t.store.TokenByText(ctx, text)
	switch {
	case errors.Is(err, db.ErrNotFound):
		return refuse("the token is unknown, or has been revoked")
	case err != nil:
		return authz.Identity{}, err
	case token.ExpiresAt != nil && time.Now().After(*token.ExpiresAt):
		return refuse("the token has expired")
	case token.MakerLeft:
		return refuse("the token is disabled, since the admin who made it has been disabled, deleted or demoted: " +
			"an admin can replace or confirm it")
	case token.Disabled:
		return refuse("the token comes from a restored backup, and is disabled until an admin confirms it")
	}
	who := authz.Identity{
		ID: token.ID, Name: token.Name, Scopes: token.Scopes, Templates: token.Templates, Credentials: token.Credentials,
		ExpiresAt: token.ExpiresAt,
	}
	if token.UserID == "" {
		return who, nil
	}
	user, err := t.store.UserByID(ctx, token.UserID)
	if errors.Is(err, db.ErrNotFound) {
		return refuse("the token's user has been deleted")
	} else if err != nil {
		return authz.Identity{}, err
	}
	who.Via = token.ID
	return t.rights.actAs(ctx, who, user)
}

// Create stores a new token, and returns it with its text.
func (t *Tokens) Create(ctx context.Context, by authz.Identity, request model.TokenRequest) (*db.Token, string, error) {
	if request.ExpiresAt != nil && request.ExpiresAt.Before(time.Now()) {
		return nil, "", fault.Invalidf("expires_at is in the past")
	}
	user, err := t.userOf(ctx, by, request.User)
	if err != nil {
		return nil, "", err
	}
	if err := authz.LimitToken(by, user, &request); err != nil {
		return nil, "", err
	}
	fresh := db.NewToken{TokenRequest: request, Text: newTokenText()}
	if user != nil {
		fresh.UserID = user.ID
	}
	if with := cmp.Or(by.Via, by.ID); with != viaSession && with != adminID {
		fresh.MadeWith = with
	}
	if by.ID == fresh.UserID {
		fresh.ParentID = fresh.MadeWith
	}
	created, err := t.store.CreateToken(ctx, by.Actor(), fresh)
	return created, fresh.Text, err
}

// userOf finds whom a new token is for. It is nil for an admin's token with no user.
func (t *Tokens) userOf(ctx context.Context, by authz.Identity, name string) (*db.User, error) {
	own := authz.VisibleUser(by)
	switch {
	case own != "" && name != "" && !strings.EqualFold(name, by.Name):
		return nil, fault.Forbiddenf("only an admin makes a token for another user")
	case own != "":
		return t.store.UserByID(ctx, own)
	case name == "":
		return nil, nil
	}
	user, err := t.store.UserByName(ctx, name)
	return user, fault.Named(err)
}

// List returns the caller's own tokens, or all of them for an admin.
func (t *Tokens) List(ctx context.Context, who authz.Identity, page db.Page) (db.List[*db.Token], error) {
	return t.store.Tokens(ctx, authz.VisibleUser(who), page)
}

// Revoke removes one of the tokens that List shows.
func (t *Tokens) Revoke(ctx context.Context, who authz.Identity, id string) error {
	return t.store.RevokeToken(ctx, who.Actor(), authz.VisibleUser(who), id)
}

// newTokenText has a prefix by which secret scanners can know it.
func newTokenText() string { return "phk_" + strings.ToLower(rand.Text()+rand.Text()) }
