package db

import (
	"context"
	"time"
)

// Token is an API token, without its text: the store keeps only a digest of that.
type Token struct {
	ID          string     `db:"id"`
	Name        string     `db:"name"`
	Scopes      []string   `db:"-"`
	Templates   []string   `db:"-"`
	Credentials []string   `db:"-"`
	CreatedBy   string     `db:"created_by"`
	CreatedAt   time.Time  `db:"created_at"`
	ExpiresAt   *time.Time `db:"expires_at"`
}

const selectTokens = `SELECT number, id, name, scopes, templates, credentials, created_by, created_at, expires_at FROM tokens`

type tokenRow struct {
	Token
	Number            int64                `db:"number"`
	StoredScopes      jsonColumn[[]string] `db:"scopes"`
	StoredTemplates   jsonColumn[[]string] `db:"templates"`
	StoredCredentials jsonColumn[[]string] `db:"credentials"`
}

func (r *tokenRow) token() *Token {
	r.Scopes, r.Templates, r.Credentials = r.StoredScopes.V, r.StoredTemplates.V, r.StoredCredentials.V
	return &r.Token
}

// CreateToken stores a token, and fills in its ID and origin. Text must be too random to guess from its digest.
func (d *DB) CreateToken(ctx context.Context, by Actor, token Token, text string) (created *Token, err error) {
	err = d.write(ctx, func(tx *txn) error {
		number, err := tx.nextNumber("tokens")
		if err != nil {
			return err
		}
		err = tx.exec(`INSERT INTO tokens (number, id, digest, name, scopes, templates, credentials, created_by, created_at, expires_at)
			VALUES (`+placeholders(10)+`)`,
			number, newID("tok"), digest(text), token.Name, jsonColumn[[]string]{orEmpty(token.Scopes)},
			jsonColumn[[]string]{orEmpty(token.Templates)}, jsonColumn[[]string]{orEmpty(token.Credentials)}, by.ID, tx.now, token.ExpiresAt)
		if err != nil {
			return err
		}
		if created, err = tx.tokenByText(text); err != nil {
			return err
		}
		return tx.audit(by, "token.create", created.ID)
	})
	if err != nil {
		return nil, err
	}
	return created, nil
}

// TokenByText returns the token with a text, even if it has expired, or ErrNotFound.
func (d *DB) TokenByText(ctx context.Context, text string) (*Token, error) {
	return d.read(ctx).tokenByText(text)
}

func (q querier) tokenByText(text string) (*Token, error) {
	var row tokenRow
	if err := q.get(&row, selectTokens+` WHERE digest = ?`, digest(text)); err != nil {
		return nil, err
	}
	return row.token(), nil
}

// Tokens lists tokens, newest first.
func (d *DB) Tokens(ctx context.Context, page Page) (List[*Token], error) {
	return listNewest(d.read(ctx), page, "number", func(row *tokenRow) (*Token, int64) { return row.token(), row.Number }, selectTokens+` WHERE TRUE`)
}

// RevokeToken removes a token.
func (d *DB) RevokeToken(ctx context.Context, by Actor, id string) error {
	return d.write(ctx, func(tx *txn) error {
		return tx.deleteAudited(by, "token", "revoke", id, `DELETE FROM tokens WHERE id = ?`, id)
	})
}
