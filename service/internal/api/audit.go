package api

import (
	"context"

	"github.com/playhook/playhook/db"
	"github.com/playhook/playhook/internal/rest"
)

func (s *Server) ListAudit(ctx context.Context, r rest.ListAuditRequestObject) (rest.ListAuditResponseObject, error) {
	filter := db.AuditFilter{ActorID: r.Params.Actor, Action: r.Params.Action, Target: r.Params.Target}
	entries, err := s.Store.AuditLog(ctx, filter, db.Page{Cursor: r.Params.Cursor, Limit: r.Params.Limit})
	items, next, err := showPage(entries, err, func(e *db.AuditEntry) (rest.AuditEntry, error) {
		return rest.AuditEntry{ID: e.Number, Timestamp: e.At.UTC(), Actor: e.ID, ActorName: e.Name, Action: e.Action, Target: e.Target}, nil
	})
	return rest.ListAudit200JSONResponse{Items: items, Next: next}, err
}

// audited logs a change that was stored by a transaction of its own, unless it failed, and returns its error.
// The caller learns that it was made even if the entry cannot be stored, since the answer may hold a secret.
func (s *Server) audited(ctx context.Context, failure error, action, target string) error {
	if failure != nil {
		return failure
	}
	who := caller(ctx)
	if err := s.Store.Audit(context.WithoutCancel(ctx), who.Actor(), action, target); err != nil {
		s.Logger.Error("an audit entry could not be stored", "actor", who.ID, "action", action, "target", target, "error", err)
	}
	return nil
}
