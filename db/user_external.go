package db

import (
	"context"
	"errors"
	"strings"

	"github.com/playhook/playhook/internal/model"
)

// ExternalUser is what an OIDC provider or an LDAP directory says of somebody.
type ExternalUser struct {
	Source model.UserSource
	// Subject identifies the person within the source, for good.
	Subject     string
	Name, Email string
	// Login is the name by which a directory finds them.
	Login  string
	Groups []string
}

func (e ExternalUser) storedSubject() string { return digest(string(e.Source) + " " + e.Subject) }

// SyncUser makes the user at their first sign-in, and replaces their e-mail address and groups at each.
// It finds them by their subject alone: if somebody else has the name, it returns ErrConflict.
func (d *DB) SyncUser(ctx context.Context, external ExternalUser) (user *User, err error) {
	subject := external.storedSubject()
	err = d.write(ctx, func(tx *txn) (err error) {
		if user, err = tx.user(external.Name, `subject = ?`, subject); errors.Is(err, ErrNotFound) {
			if _, err := tx.userByName(external.Name); err == nil {
				return fault(ErrConflict, "another user has the name %q: an admin must delete that user first", external.Name)
			}
			user, err = tx.insertUser(external.Name, external.Source, subject)
		}
		if err != nil {
			return err
		}
		user.Email = external.Email
		if err := tx.updateUser(user); err != nil {
			return err
		}
		return tx.confirmUser(user, external)
	})
	return user, err
}

// RecheckUser stores what the directory says of a user between sign-ins, and returns the user as they then are.
// If it has nobody by their login (nil), or somebody else, they lose their groups and their ConfirmedAt.
// It never renews ConfirmedAt: an entry that is still there may be one whose password no longer works.
func (d *DB) RecheckUser(ctx context.Context, id string, external *ExternalUser) (user *User, err error) {
	err = d.write(ctx, func(tx *txn) (err error) {
		if user, err = tx.user(id, `id = ?`, id); err != nil {
			return err
		}
		var subject string
		if err := tx.get(&subject, `SELECT subject FROM users WHERE id = ?`, id); err != nil {
			return err
		}
		tx.notify(TopicRights, id)
		if external != nil && external.storedSubject() == subject {
			return tx.setUserGroups(user, external.Groups)
		}
		user.ConfirmedAt = nil
		if err := tx.exec(`UPDATE users SET confirmed_at = NULL WHERE id = ?`, id); err != nil {
			return err
		}
		return tx.setUserGroups(user, nil)
	})
	return user, err
}

func (tx *txn) confirmUser(user *User, external ExternalUser) error {
	user.ConfirmedAt, user.Login = new(tx.now), external.Login
	if err := tx.exec(`UPDATE users SET confirmed_at = ?, login = ? WHERE id = ?`, tx.now, user.Login, user.ID); err != nil {
		return err
	}
	return tx.setUserGroups(user, external.Groups)
}

func (tx *txn) setUserGroups(user *User, groups []string) error {
	user.CheckedAt = new(tx.now)
	if err := tx.exec(`UPDATE users SET checked_at = ? WHERE id = ?`, tx.now, user.ID); err != nil {
		return err
	}
	err := tx.exec(`DELETE FROM user_groups WHERE user_id = ?`, user.ID)
	for i := 0; err == nil && i < len(groups); i++ {
		group := groups[i]
		if user.Source == model.SourceLDAP {
			group = strings.ToLower(group)
		}
		err = tx.exec(`INSERT INTO user_groups (user_id, name) VALUES (?, ?) ON CONFLICT DO NOTHING`, user.ID, group)
	}
	return err
}
