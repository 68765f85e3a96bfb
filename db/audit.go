package db

import (
	"cmp"
	"context"
	"strings"
	"time"
)

// Actor is who does something.
type Actor struct {
	ID   string `db:"actor"`
	Name string `db:"actor_name"`
}

// AuditEntry says who did what.
type AuditEntry struct {
	Actor
	Number int64     `db:"number"`
	At     time.Time `db:"created_at"`
	// Action is a noun and a verb, such as run.approve.
	Action string `db:"action"`
	// Target is the ID or name of what it was done to.
	Target string `db:"target"`
}

// Audited logs an action together with the change to a run. An empty target stands for that run.
func Audited(by Actor, action, target string) Effect {
	return Effect{apply: func(tx *txn, run *Run) error { return tx.audit(by, action, cmp.Or(target, run.ID)) }}
}

// Audit logs an action that has been done.
func (d *DB) Audit(ctx context.Context, by Actor, action, target string) error {
	return d.write(ctx, func(tx *txn) error { return tx.audit(by, action, target) })
}

func (tx *txn) audit(by Actor, action, target string) error {
	number, err := tx.nextNumber("audit")
	if err != nil {
		return err
	}
	return tx.exec(`INSERT INTO audit (number, created_at, actor, actor_name, action, target) VALUES (?, ?, ?, ?, ?, ?)`,
		number, tx.now, by.ID, by.Name, action, target)
}

// deleteAudited runs a DELETE of one noun, and logs it. It returns ErrNotFound if there was none.
func (tx *txn) deleteAudited(by Actor, noun, verb, target, query string, args ...any) error {
	deleted, err := tx.change(query, args...)
	if err != nil {
		return err
	}
	if deleted == 0 {
		return missing(ErrNotFound, strings.ReplaceAll(noun, "_", " "), target)
	}
	return tx.audit(by, noun+"."+verb, target)
}

// AuditFilter narrows the audit log. An empty field narrows nothing.
type AuditFilter struct {
	ActorID string
	Action  string
	Target  string
}

// AuditLog lists entries, newest first.
func (d *DB) AuditLog(ctx context.Context, filter AuditFilter, page Page) (List[*AuditEntry], error) {
	query := `SELECT number, created_at, actor, actor_name, action, target FROM audit WHERE TRUE`
	var args []any
	for _, wanted := range [][2]string{{"actor", filter.ActorID}, {"action", filter.Action}, {"target", filter.Target}} {
		if wanted[1] != "" {
			query, args = query+` AND `+wanted[0]+` = ?`, append(args, wanted[1])
		}
	}
	return listNewest(d.read(ctx), page, "number", func(e *AuditEntry) (*AuditEntry, int64) { return e, e.Number }, query, args...)
}
