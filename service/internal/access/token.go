package access

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/playhook/playhook/db"
	"github.com/playhook/playhook/internal/rest"
	"github.com/playhook/playhook/service/internal/fault"
)

// Tokens makes and checks bearer tokens.
type Tokens struct {
	store       *db.DB
	adminDigest [sha256.Size]byte
}

// NewTokens accepts the admin token, and those in the store.
func NewTokens(store *db.DB, adminToken string) *Tokens {
	return &Tokens{store: store, adminDigest: sha256.Sum256([]byte(adminToken))}
}

// Identify returns whose token text is.
func (t *Tokens) Identify(ctx context.Context, text string) (Identity, error) {
	if text == "" {
		return Identity{}, fault.Newf(fault.Unauthenticated, "this needs the header Authorization: Bearer TOKEN")
	}
	if digest := sha256.Sum256([]byte(text)); subtle.ConstantTimeCompare(digest[:], t.adminDigest[:]) == 1 {
		return Identity{ID: "admin", Name: "admin", Scopes: []Scope{Admin}}, nil
	}
	token, err := t.store.TokenByText(ctx, text)
	switch {
	case errors.Is(err, db.ErrNotFound):
		return Identity{}, fault.Newf(fault.Unauthenticated, "the token is unknown, or has been revoked")
	case err != nil:
		return Identity{}, err
	case token.ExpiresAt != nil && time.Now().After(*token.ExpiresAt):
		return Identity{}, fault.Newf(fault.Unauthenticated, "the token has expired")
	}
	return Identity{ID: token.ID, Name: token.Name, Scopes: ScopesOf(token), Templates: token.Templates, Credentials: token.Credentials}, nil
}

// Create stores a new token, and returns it with its text.
func (t *Tokens) Create(ctx context.Context, by Identity, request rest.TokenRequest) (*db.Token, string, error) {
	if request.ExpiresAt != nil && request.ExpiresAt.Before(time.Now()) {
		return nil, "", fault.Invalidf("expires_at is in the past")
	}
	token := db.Token{Name: request.Name, Templates: request.Templates, Credentials: request.Credentials, ExpiresAt: request.ExpiresAt}
	for _, scope := range request.Scopes {
		token.Scopes = append(token.Scopes, string(scope))
	}
	text := newTokenText()
	created, err := t.store.CreateToken(ctx, by.Actor(), token, text)
	return created, text, err
}

// ScopesOf returns a stored token's scopes.
func ScopesOf(token *db.Token) []Scope {
	scopes := make([]Scope, len(token.Scopes))
	for i, name := range token.Scopes {
		scopes[i] = Scope(name)
	}
	return scopes
}

// newTokenText has a prefix by which secret scanners can know it.
func newTokenText() string { return "phk_" + strings.ToLower(rand.Text()+rand.Text()) }

// KeptAdminToken returns the token in a file, which it makes if there is none.
func KeptAdminToken(path string) (string, error) {
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		text := newTokenText()
		return text, writePrivately(path, text+"\n")
	}
	if err != nil {
		return "", err
	}
	text := strings.TrimSpace(string(content))
	if text == "" {
		return "", fmt.Errorf("%s is empty: remove it, and a new admin token is made", path)
	}
	return text, nil
}

// writePrivately leaves the whole file or none.
func writePrivately(path, content string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.CreateTemp(filepath.Dir(path), ".token-")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = file.WriteString(content)
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}
