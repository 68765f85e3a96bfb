package api

import (
	"context"

	"github.com/playhook/playhook/db"
	"github.com/playhook/playhook/internal/rest"
	"github.com/playhook/playhook/service/internal/access"
)

func (s *Server) inventories() shelf[rest.Inventory] {
	return shelf[rest.Inventory]{s.Store, db.KindInventory, func(thing *db.Thing) (rest.Inventory, error) {
		return rest.Inventory{Name: thing.Name, Text: string(thing.Bulk), UpdatedAt: thing.UpdatedAt, UpdatedBy: thing.UpdatedBy}, nil
	}}
}

func (s *Server) PutInventory(ctx context.Context, r rest.PutInventoryRequestObject) (rest.PutInventoryResponseObject, error) {
	if err := s.Launcher.CheckInventory(ctx, r.Body.Text); err != nil {
		return nil, err
	}
	shown, err := s.inventories().put(ctx, r.Name, struct{}{}, []byte(r.Body.Text))
	shown.Text = ""
	return rest.PutInventory200JSONResponse(shown), err
}

func (s *Server) GetInventory(ctx context.Context, r rest.GetInventoryRequestObject) (rest.GetInventoryResponseObject, error) {
	shown, err := s.inventories().get(ctx, r.Name)
	if !caller(ctx).Has(access.Admin) {
		shown.Text = ""
	}
	return rest.GetInventory200JSONResponse(shown), err
}

func (s *Server) ListInventories(ctx context.Context, r rest.ListInventoriesRequestObject) (rest.ListInventoriesResponseObject, error) {
	items, next, err := s.inventories().list(ctx, r.Params.Cursor, r.Params.Limit)
	return rest.ListInventories200JSONResponse{Items: items, Next: next}, err
}

func (s *Server) DeleteInventory(ctx context.Context, r rest.DeleteInventoryRequestObject) (rest.DeleteInventoryResponseObject, error) {
	return rest.DeleteInventory204Response{}, s.inventories().delete(ctx, r.Name)
}
