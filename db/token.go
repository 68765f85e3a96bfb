package db

import (
	"context"
	"time"

	"github.com/playhook/playhook/internal/model"
)

// TopicRights tells that somebody may have lost a right, so open streams must check theirs again.
const TopicRights Topic = "rights"

// Token is an API token, without its text: the store keeps only a digest of that.
type Token struct {
	ID string `db:"id"`
	model.TokenRequest
	// UserID is empty if it has no user.
	UserID string `db:"user_id"`
	// Disabled is set by Restore, since the token may have been revoked after the backup was taken.
	Disabled bool `db:"disabled"`
	// MakerLeft says that an admin who may have seen its text has since been disabled, deleted or demoted.
	MakerLeft bool      `db:"maker_left"`
	CreatedBy string    `db:"created_by"`
	CreatedAt time.Time `db:"created_at"`
}

const selectTokens = `SELECT number, id, name, scopes, templates, credentials, disabled, created_by, created_at, expires_at,
	coalesce(user_id, '') AS user_id, coalesce((SELECT name FROM users WHERE users.id = user_id), '') AS user_name,
	` + tokensMakerHasLeft + ` AS maker_left FROM tokens`

type tokenRow struct {
	Token
	Number            int64                     `db:"number"`
	StoredScopes      jsonColumn[[]model.Scope] `db:"scopes"`
	StoredTemplates   jsonColumn[[]string]      `db:"templates"`
	StoredCredentials jsonColumn[[]string]      `db:"credentials"`
}

func (r *tokenRow) token() (*Token, int64) {
	r.Scopes, r.Templates, r.Credentials = r.StoredScopes.V, r.StoredTemplates.V, r.StoredCredentials.V
	return &r.Token, r.Number
}

// NewToken is a token to be stored.
type NewToken struct {
	model.TokenRequest
	// Text must be too random to guess from its digest.
	Text string
	// UserID, if set, is the user that it acts as. ParentID, if set, is a token with which it is revoked.
	UserID, ParentID string
	// MadeWith is the ID of the stored token that the request came with, if any.
	MadeWith string
}

// CreateToken stores a token.
func (d *DB) CreateToken(ctx context.Context, by Actor, request NewToken) (created *Token, err error) {
	err = d.write(ctx, func(tx *txn) error {
		number, err := tx.nextNumber("tokens")
		if err != nil {
			return err
		}
		id := newID("tok")
		err = tx.exec(`INSERT INTO tokens (number, id, digest, name, scopes, templates, credentials, created_by, created_at,
			expires_at, user_id, parent_id) VALUES (`+placeholders(12)+`)`,
			number, id, digest(request.Text), request.Name, jsonList(request.Scopes), jsonList(request.Templates),
			jsonList(request.Credentials), by.ID, tx.now, request.ExpiresAt, orNull(request.UserID), orNull(request.ParentID))
		if err != nil {
			return err
		}
		if err := tx.recordMakers(by, id, request); err != nil {
			return err
		}
		if request.MadeWith != "" {
			// It may have been revoked since it was checked, and its makers forgotten.
			if err := tx.get(new(string), `SELECT id FROM tokens WHERE id = ?`, request.MadeWith); err != nil {
				return missing(err, "token", request.MadeWith)
			}
		}
		if created, err = tx.tokenByText(request.Text); err != nil {
			return err
		}
		return tx.audit(by, "token.create", created.ID)
	})
	if err != nil {
		return nil, err
	}
	return created, nil
}

// TokenByText returns the token with a text, even if it has expired or is disabled, or ErrNotFound.
func (d *DB) TokenByText(ctx context.Context, text string) (*Token, error) {
	return d.read(ctx).tokenByText(text)
}

func (q querier) tokenByText(text string) (*Token, error) {
	var row tokenRow
	if err := q.get(&row, selectTokens+` WHERE digest = ?`, digest(text)); err != nil {
		return nil, err
	}
	token, _ := row.token()
	return token, nil
}

// Tokens lists tokens, newest first: all of them, or one user's unless userID is empty.
func (d *DB) Tokens(ctx context.Context, userID string, page Page) (List[*Token], error) {
	var where conditions
	where.equal(`user_id`, userID)
	return listNewest(d.read(ctx), page, "number", (*tokenRow).token, selectTokens+` WHERE `+where.String(), where.args...)
}

// RevokeToken removes a token, and those that a user made with it. Unless userID is empty, it must be that user's.
func (d *DB) RevokeToken(ctx context.Context, by Actor, userID, id string) error {
	var where conditions
	where.add(`id = ?`, id)
	where.equal(`user_id`, userID)
	return d.write(ctx, func(tx *txn) error {
		err := tx.changeOne("token", id, `DELETE FROM tokens WHERE id IN (WITH RECURSIVE revoked (id) AS (
			SELECT id FROM tokens WHERE `+where.String()+`
			UNION SELECT t.id FROM tokens t JOIN revoked r ON t.parent_id = r.id) SELECT id FROM revoked)`, where.args...)
		if err != nil {
			return err
		}
		tx.notify(TopicRights, id)
		return tx.audit(by, "token.revoke", id)
	})
}

// ConfirmTokens lets the token with this ID work again, or all restored ones if it is empty. A token whose maker has left
// must be named, and then no longer depends on them. It returns the IDs of those that did not work.
func (d *DB) ConfirmTokens(ctx context.Context, by Actor, id string) (confirmed []string, err error) {
	var where conditions
	if id == "" {
		where.add(`disabled AND NOT ` + tokensMakerHasLeft)
	} else {
		where.add(`id = ? AND (disabled OR `+tokensMakerHasLeft+`)`, id)
	}
	err = d.write(ctx, func(tx *txn) error {
		if id != "" {
			if err := tx.get(new(string), `SELECT id FROM tokens WHERE id = ?`, id); err != nil {
				return missing(err, "token", id)
			}
		}
		confirmed = []string{}
		err := tx.all(&confirmed, `UPDATE tokens SET disabled = FALSE WHERE `+where.String()+` RETURNING id`, where.args...)
		if err == nil {
			err = tx.exec(`DELETE FROM token_makers WHERE token_id = ? AND `+makerHasLeft, id)
		}
		for i := 0; err == nil && i < len(confirmed); i++ {
			err = tx.audit(by, "token.confirm", confirmed[i])
		}
		return err
	})
	return confirmed, err
}
