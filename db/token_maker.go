package db

import (
	"fmt"
	"strings"
	"time"
)

// makerHasLeft is the condition for a row of token_makers that stops its token.
const makerHasLeft = `NOT EXISTS (SELECT 1 FROM users WHERE users.id = token_makers.user_id AND admin AND NOT users.disabled)`

// tokensMakerHasLeft is the condition for a row of tokens that is stopped so.
const tokensMakerHasLeft = `EXISTS (SELECT 1 FROM token_makers WHERE token_id = tokens.id AND ` + makerHasLeft + `)`

// MadeToken is a token that works only while the user who made it is an admin, and enabled.
type MadeToken struct {
	ID   string `db:"id"`
	Name string `db:"name"`
}

func (u *User) isActiveAdmin() bool { return u.Admin && !u.Disabled }

// recordMakers stores who may have seen a new token's text: the user who asks, and the makers of the token that they
// ask with. It copies those, so revoking a token in the middle of a chain hides nobody.
func (tx *txn) recordMakers(by Actor, tokenID string, request NewToken) error {
	return tx.exec(`INSERT INTO token_makers (token_id, user_id) SELECT ?, id FROM (
		SELECT id FROM users WHERE id = ? UNION SELECT user_id FROM token_makers WHERE token_id = ?) makers WHERE id <> ?`,
		tokenID, by.ID, request.MadeWith, request.UserID)
}

// tokensMadeBy leaves out those that have expired.
func (q querier) tokensMadeBy(userID string) (made []MadeToken, err error) {
	err = q.all(&made, `SELECT id, name FROM tokens JOIN token_makers ON token_id = id
		WHERE token_makers.user_id = ? AND (expires_at IS NULL OR expires_at > ?) ORDER BY number`, userID, time.Now().UTC())
	return made, err
}

// auditStoppedTokens logs the tokens that stop because their maker is no longer an active admin.
func (tx *txn) auditStoppedTokens(by Actor, maker *User) error {
	made, err := tx.tokensMadeBy(maker.ID)
	for i := 0; err == nil && i < len(made); i++ {
		err = tx.logAction(AuditEntry{Actor: by, Action: "token.disable", Target: made[i].ID,
			Detail: fmt.Sprintf("%s made the token %q, and is disabled or no longer an admin", maker.Name, made[i].Name)})
	}
	return err
}

// checkStopsNoToken refuses to delete a user on whom tokens depend, since the answer to a deletion could not name them.
func (q querier) checkStopsNoToken(user *User) error {
	if !user.isActiveAdmin() {
		return nil
	}
	made, err := q.tokensMadeBy(user.ID)
	if err != nil || len(made) == 0 {
		return err
	}
	names := make([]string, len(made))
	for i, token := range made {
		names[i] = fmt.Sprintf("%q (%s)", token.Name, token.ID)
	}
	return fault(ErrConflict, "the user %q made tokens that would stop: %s; replace and revoke them, "+
		"or disable the user first, which stops them", user.Name, strings.Join(names, ", "))
}
