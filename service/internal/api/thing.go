package api

import (
	"context"
	"encoding/json"

	"github.com/playhook/playhook/db"
)

// shelf is one kind of stored thing, and the way to show one without its secrets.
type shelf[Shown any] struct {
	store *db.DB
	kind  db.Kind
	show  func(*db.Thing) (Shown, error)
}

func (s shelf[Shown]) put(ctx context.Context, name string, body any, bulk []byte) (shown Shown, err error) {
	encoded, err := json.Marshal(body)
	if err != nil {
		return shown, err
	}
	return s.shown(s.store.PutThing(ctx, caller(ctx).Actor(), db.Thing{Kind: s.kind, Name: name, Body: encoded, Bulk: bulk}))
}

func (s shelf[Shown]) get(ctx context.Context, name string) (Shown, error) {
	return s.shown(s.store.Thing(ctx, s.kind, name))
}

func (s shelf[Shown]) shown(thing *db.Thing, err error) (shown Shown, _ error) {
	if err != nil {
		return shown, err
	}
	thing.UpdatedAt = thing.UpdatedAt.UTC()
	return s.show(thing)
}

func (s shelf[Shown]) list(ctx context.Context, cursor string, limit int) ([]Shown, *string, error) {
	things, err := s.store.Things(ctx, s.kind, db.Page{Cursor: cursor, Limit: limit})
	return showPage(things, err, func(thing *db.Thing) (Shown, error) { return s.shown(thing, nil) })
}

func (s shelf[Shown]) delete(ctx context.Context, name string) error {
	return s.store.DeleteThing(ctx, caller(ctx).Actor(), s.kind, name)
}
