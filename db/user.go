package db

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/playhook/playhook/internal/model"
)

// User is a person.
type User struct {
	// ID is never used again, so a new user with an old name inherits nothing.
	ID       string           `db:"id"`
	Name     string           `db:"name"`
	Email    string           `db:"email"`
	Admin    bool             `db:"admin"`
	Disabled bool             `db:"disabled"`
	Source   model.UserSource `db:"source"`
	// PasswordHash is empty unless the user is local and has a password.
	PasswordHash string `db:"password_hash"`
	// SessionEpoch rises when all of the user's sessions must end.
	SessionEpoch int64     `db:"session_epoch"`
	UpdatedAt    time.Time `db:"updated_at"`
	// ConfirmedAt is when the user last signed in through their provider or directory. It is nil for a local user,
	// and for one whom the directory has dropped.
	ConfirmedAt *time.Time `db:"confirmed_at"`
	// CheckedAt is when their groups were last read, at a sign-in or since.
	CheckedAt *time.Time `db:"checked_at"`
	// Login is the name by which the directory finds them.
	Login string `db:"login"`
}

// UserDetails is a user, with the lists that a sign-in does not need.
type UserDetails struct {
	User
	ChatIDs, Groups []string
	MadeTokens      []MadeToken
}

// Version differs between any two states of a user. A sign-in that brings no news leaves it as it is.
func (u UserDetails) Version() string {
	return digest(fmt.Sprintf("%s %q %t %t %q %q %q", u.ID, u.Email, u.Admin, u.Disabled, u.PasswordHash, u.ChatIDs, u.Groups))
}

const selectUsers = `SELECT id, name, email, admin, disabled, source, password_hash, session_epoch, updated_at,
	confirmed_at, checked_at, login FROM users`

func (q querier) user(named, where string, args ...any) (*User, error) {
	var user User
	if err := q.get(&user, selectUsers+` WHERE `+where, args...); err != nil {
		return nil, missing(err, "user", named)
	}
	return &user, nil
}

func (q querier) userByName(name string) (*User, error) {
	return q.user(name, `folded_name = ?`, strings.ToLower(name))
}

// UserByID returns one user.
func (d *DB) UserByID(ctx context.Context, id string) (*User, error) {
	return d.read(ctx).user(id, `id = ?`, id)
}

// UserByName returns one user, whatever the case of the name's letters.
func (d *DB) UserByName(ctx context.Context, name string) (*User, error) {
	return d.read(ctx).userByName(name)
}

// UserByChatID returns the user who has an ID in a kind of chat, or has it with no kind.
func (d *DB) UserByChatID(ctx context.Context, kind model.TriggerKind, id string) (*User, error) {
	return d.read(ctx).user(id, `id = (SELECT user_id FROM user_chat_ids WHERE chat_id IN (?, ?)
		ORDER BY length(chat_id) DESC LIMIT 1)`, string(kind)+":"+id, id)
}

// Users lists users by name: all of them, or only the one with this ID unless it is empty.
func (d *DB) Users(ctx context.Context, onlyID string, page Page) (List[*User], error) {
	var where conditions
	where.equal(`id`, onlyID)
	name := func(user *User) string { return user.Name }
	return listByName(d.read(ctx), page, "name", name, selectUsers+` WHERE `+where.String(), where.args...)
}

// DetailsOfUser adds a user's chat IDs, groups and the tokens that they made for others.
func (d *DB) DetailsOfUser(ctx context.Context, user *User) (UserDetails, error) {
	return d.read(ctx).detailsOf(user)
}

func (q querier) detailsOf(user *User) (UserDetails, error) {
	details := UserDetails{User: *user}
	err := q.all(&details.ChatIDs, `SELECT chat_id FROM user_chat_ids WHERE user_id = ? ORDER BY chat_id`, user.ID)
	if err == nil {
		err = q.all(&details.Groups, `SELECT name FROM user_groups WHERE user_id = ? ORDER BY name`, user.ID)
	}
	if err == nil {
		details.MadeTokens, err = q.tokensMadeBy(user.ID)
	}
	return details, err
}

// PutUser makes a local user, or changes any user. Its change.Password is the password's hash.
// A new password ends the user's sessions, and so does being disabled.
func (d *DB) PutUser(ctx context.Context, by Actor, name string, change model.UserChange, only Precondition) (
	stored UserDetails, err error,
) {
	err = d.write(ctx, func(tx *txn) error {
		if err := tx.checkUser(name, only); err != nil {
			return err
		}
		user, err := tx.putUser(by, name, change)
		if err == nil {
			stored, err = tx.detailsOf(user)
		}
		return err
	})
	return stored, err
}

func (q querier) checkUser(name string, only Precondition) error {
	var details UserDetails
	user, err := q.userByName(name)
	if err == nil {
		details, err = q.detailsOf(user)
	}
	return only.checkRead("user", name, details, err)
}

// UserChange is PutUser for [DB.Apply].
func UserChange(name string, change model.UserChange) Change {
	return unchecked(func(tx *txn, by Actor) error {
		_, err := tx.putUser(by, name, change)
		return err
	})
}

func (tx *txn) putUser(by Actor, name string, change model.UserChange) (*User, error) {
	fields, err := model.ChangedFields(model.UserChange{}, change)
	if err != nil {
		return nil, err
	}
	user, err := tx.userByName(name)
	if errors.Is(err, ErrNotFound) {
		user, err = tx.insertUser(name, model.SourceLocal, "")
	}
	if err != nil {
		return nil, err
	}
	if change.Password != nil && user.Source != model.SourceLocal {
		return nil, fault(ErrInvalid, "the user %q signs in through %s, and has no password here", user.Name, user.Source)
	}
	wasActiveAdmin := user.isActiveAdmin()
	assign(&user.PasswordHash, change.Password)
	assign(&user.Email, change.Email)
	assign(&user.Admin, change.Admin)
	assign(&user.Disabled, change.Disabled)
	if change.Password != nil || user.Disabled {
		user.SessionEpoch++
	}
	if err := tx.updateUser(user); err != nil {
		return nil, err
	}
	if wasActiveAdmin && !user.isActiveAdmin() {
		if err := tx.auditStoppedTokens(by, user); err != nil {
			return nil, err
		}
	}
	if change.ChatIDs != nil {
		if err := tx.setChatIDs(user.ID, change.ChatIDs); err != nil {
			return nil, err
		}
	}
	return user, tx.logAction(AuditEntry{Actor: by, Action: "user.put", Target: user.Name, Fields: fields})
}

func assign[T any](field, given *T) {
	if given != nil {
		*field = *given
	}
}

func (tx *txn) insertUser(name string, source model.UserSource, subject string) (*User, error) {
	user := &User{ID: newID("usr"), Name: name, Source: source}
	return user, tx.exec(`INSERT INTO users (id, name, folded_name, source, subject, updated_at,
		email, admin, disabled, password_hash, session_epoch) VALUES (?, ?, ?, ?, ?, ?, '', FALSE, FALSE, '', 0)`,
		user.ID, name, strings.ToLower(name), string(source), orNull(subject), tx.now)
}

func (tx *txn) updateUser(user *User) error {
	user.UpdatedAt = tx.now
	tx.notify(TopicRights, user.ID)
	return tx.exec(`UPDATE users SET email = ?, admin = ?, disabled = ?, password_hash = ?, session_epoch = ?, updated_at = ?
		WHERE id = ?`, user.Email, user.Admin, user.Disabled, user.PasswordHash, user.SessionEpoch, tx.now, user.ID)
}

func (tx *txn) setChatIDs(userID string, chatIDs []string) error {
	if err := tx.exec(`DELETE FROM user_chat_ids WHERE user_id = ?`, userID); err != nil {
		return err
	}
	for _, id := range slices.Compact(slices.Sorted(slices.Values(chatIDs))) {
		added, err := tx.change(`INSERT INTO user_chat_ids (chat_id, user_id) VALUES (?, ?) ON CONFLICT DO NOTHING`, id, userID)
		if err != nil {
			return err
		}
		if added == 0 {
			return fault(ErrConflict, "chat_ids: %q is another user's", id)
		}
	}
	return nil
}

// DeleteUser removes a user, with their tokens and roles. Their runs and audit entries stay, and keep their name.
// It returns ErrConflict if that would stop tokens which they made for others.
func (d *DB) DeleteUser(ctx context.Context, by Actor, name string, only Precondition) error {
	return d.write(ctx, func(tx *txn) error {
		if err := tx.checkUser(name, only); err != nil {
			return err
		}
		user, err := tx.userByName(name)
		if err != nil {
			return err
		}
		if err := tx.checkStopsNoToken(user); err != nil {
			return err
		}
		if err := tx.changeOne("user", name, `DELETE FROM users WHERE id = ?`, user.ID); err != nil {
			return err
		}
		tx.notify(TopicRights, name)
		return tx.audit(by, "user.delete", name)
	})
}
