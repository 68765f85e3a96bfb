package api

import (
	"context"
	"encoding/json"
	"time"

	"github.com/labstack/echo/v5"

	"github.com/playhook/playhook/db"
	"github.com/playhook/playhook/internal/rest"
	"github.com/playhook/playhook/service/internal/fault"
	"github.com/playhook/playhook/service/internal/trigger"
)

// triggers shows only the fields that rest.Trigger has, and none of those is secret.
func (s *Server) triggers() shelf[rest.Trigger] {
	return shelf[rest.Trigger]{s.Store, db.KindTrigger, func(thing *db.Thing) (rest.Trigger, error) {
		shown := rest.Trigger{Name: thing.Name, URL: s.PublicURL + "/hooks/" + thing.Name, UpdatedAt: thing.UpdatedAt, UpdatedBy: thing.UpdatedBy}
		err := json.Unmarshal(thing.Body, &shown)
		shown.Templates = rest.Listed(shown.Templates)
		return shown, err
	}}
}

func (s *Server) PutTrigger(ctx context.Context, r rest.PutTriggerRequestObject) (rest.PutTriggerResponseObject, error) {
	var definition trigger.Definition
	if err := json.Unmarshal(*r.Body, &definition); err != nil {
		return nil, err
	}
	if err := definition.Validate(); err != nil {
		return nil, fault.Invalidf("%v", err)
	}
	for _, name := range definition.Templates {
		if _, err := s.Launcher.Template(ctx, name); err != nil {
			return nil, fault.Named(err)
		}
	}
	shown, err := s.triggers().put(ctx, r.Name, definition, nil)
	return rest.PutTrigger200JSONResponse(shown), err
}

func (s *Server) GetTrigger(ctx context.Context, r rest.GetTriggerRequestObject) (rest.GetTriggerResponseObject, error) {
	shown, err := s.triggers().get(ctx, r.Name)
	return rest.GetTrigger200JSONResponse(shown), err
}

func (s *Server) ListTriggers(ctx context.Context, r rest.ListTriggersRequestObject) (rest.ListTriggersResponseObject, error) {
	items, next, err := s.triggers().list(ctx, r.Params.Cursor, r.Params.Limit)
	return rest.ListTriggers200JSONResponse{Items: items, Next: next}, err
}

func (s *Server) DeleteTrigger(ctx context.Context, r rest.DeleteTriggerRequestObject) (rest.DeleteTriggerResponseObject, error) {
	return rest.DeleteTrigger204Response{}, s.triggers().delete(ctx, r.Name)
}

func (s *Server) receiveHook(c *echo.Context) error {
	if err := s.throttle("hook " + c.RealIP()); err != nil {
		return err
	}
	setReadDeadline(c.Response(), time.Now().Add(readPatience))
	return s.Triggers.ServeHook(c.Response(), c.Request(), c.Param("name"))
}
