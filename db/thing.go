package db

import (
	"context"
	"time"
)

// Kind is a sort of named thing that an admin stores.
type Kind string

// The kinds of thing.
const (
	KindCredential Kind = "credential"
	KindInventory  Kind = "inventory"
	KindProject    Kind = "project"
	KindTemplate   Kind = "template"
	KindTrigger    Kind = "trigger"
)

// TopicThings tells that a thing was stored or deleted. Its key is the thing's Kind.
const TopicThings Topic = "things"

// Thing is a stored thing. Its Body and Bulk are sealed, and the store does not read them.
type Thing struct {
	Kind Kind   `db:"kind"`
	Name string `db:"name"`
	Body []byte `db:"body"`
	// Bulk is the part that may be large. Lists leave it out.
	Bulk      []byte    `db:"bulk"`
	UpdatedBy string    `db:"updated_by"`
	UpdatedAt time.Time `db:"updated_at"`
}

var (
	sealedThingBody = sealedColumn{table: "things", column: "body", key: []string{"kind", "name"}}
	sealedThingBulk = sealedColumn{table: "things", column: "bulk", key: []string{"kind", "name"}}
)

// PutThing stores or replaces a thing, and returns it with UpdatedBy and UpdatedAt filled in.
func (d *DB) PutThing(ctx context.Context, by Actor, thing Thing) (*Thing, error) {
	body, bulk := d.seal(sealedThingBody, thing.Body), d.seal(sealedThingBulk, thing.Bulk)
	err := d.write(ctx, func(tx *txn) error {
		thing.UpdatedBy, thing.UpdatedAt = by.ID, storableTime(tx.now)
		err := tx.exec(`INSERT INTO things (kind, name, updated_by, updated_at, body, bulk) VALUES (?, ?, ?, ?, ?, ?)
			ON CONFLICT (kind, name) DO UPDATE
			SET updated_by = excluded.updated_by, updated_at = excluded.updated_at, body = excluded.body, bulk = excluded.bulk`,
			string(thing.Kind), thing.Name, by.ID, tx.now, body, bulk)
		if err != nil {
			return err
		}
		tx.notify(TopicThings, string(thing.Kind))
		return tx.audit(by, string(thing.Kind)+".put", thing.Name)
	})
	if err != nil {
		return nil, err
	}
	return &thing, nil
}

// Thing returns one thing, whole.
func (d *DB) Thing(ctx context.Context, kind Kind, name string) (*Thing, error) {
	var thing Thing
	err := d.read(ctx).get(&thing, `SELECT kind, name, updated_by, updated_at, body, bulk FROM things WHERE kind = ? AND name = ?`, string(kind), name)
	if err != nil {
		return nil, missing(err, string(kind), name)
	}
	if thing.Body, err = d.unseal(sealedThingBody, thing.Body); err != nil {
		return nil, err
	}
	if thing.Bulk, err = d.unseal(sealedThingBulk, thing.Bulk); err != nil {
		return nil, err
	}
	return &thing, nil
}

// Things lists the things of a kind by name, without their Bulk.
func (d *DB) Things(ctx context.Context, kind Kind, page Page) (List[*Thing], error) {
	list, err := listByName(d.read(ctx), page, "name", func(thing *Thing) string { return thing.Name },
		`SELECT kind, name, updated_by, updated_at, body FROM things WHERE kind = ?`, string(kind))
	for i := 0; err == nil && i < len(list.Items); i++ {
		list.Items[i].Body, err = d.unseal(sealedThingBody, list.Items[i].Body)
	}
	return list, err
}

// DeleteThing removes a thing.
func (d *DB) DeleteThing(ctx context.Context, by Actor, kind Kind, name string) error {
	return d.write(ctx, func(tx *txn) error {
		tx.notify(TopicThings, string(kind))
		return tx.deleteAudited(by, string(kind), "delete", name, `DELETE FROM things WHERE kind = ? AND name = ?`, string(kind), name)
	})
}

// listByName pages through rows by a unique text column. The query ends with its WHERE conditions.
func listByName[Row any](q querier, page Page, column string, name func(*Row) string, query string, args ...any) (List[*Row], error) {
	list := List[*Row]{Items: []*Row{}}
	err := q.all(&list.Items, query+` AND `+column+` > ? ORDER BY `+column+` LIMIT ?`, append(args, page.Cursor, page.size()+1)...)
	if len(list.Items) > page.size() {
		list.Items = list.Items[:page.size()]
		list.Next = name(list.Items[page.size()-1])
	}
	return list, err
}
