package api

import (
	"cmp"
	"context"

	"github.com/playhook/playhook/db"
	"github.com/playhook/playhook/internal/rest"
	"github.com/playhook/playhook/service/internal/fault"
	"github.com/playhook/playhook/service/internal/launch"
	"github.com/playhook/playhook/service/internal/trigger"
)

func (s *Server) templates() shelf[rest.Template] {
	return shelf[rest.Template]{s.Store, db.KindTemplate, launch.ShowTemplate}
}

func (s *Server) PutTemplate(ctx context.Context, r rest.PutTemplateRequestObject) (rest.PutTemplateResponseObject, error) {
	if schedule := r.Body.Schedule; schedule != nil {
		if err := trigger.CheckSchedule(*schedule); err != nil {
			return nil, fault.Invalidf("%v", err)
		}
	}
	shown, err := s.templates().shown(s.Launcher.PutTemplate(ctx, caller(ctx), r.Name, *r.Body))
	return rest.PutTemplate200JSONResponse(shown), err
}

func (s *Server) GetTemplate(ctx context.Context, r rest.GetTemplateRequestObject) (rest.GetTemplateResponseObject, error) {
	shown, err := s.templates().get(ctx, r.Name)
	return rest.GetTemplate200JSONResponse(shown), err
}

func (s *Server) ListTemplates(ctx context.Context, r rest.ListTemplatesRequestObject) (rest.ListTemplatesResponseObject, error) {
	items, next, err := s.templates().list(ctx, r.Params.Cursor, r.Params.Limit)
	return rest.ListTemplates200JSONResponse{Items: items, Next: next}, err
}

func (s *Server) DeleteTemplate(ctx context.Context, r rest.DeleteTemplateRequestObject) (rest.DeleteTemplateResponseObject, error) {
	return rest.DeleteTemplate204Response{}, s.templates().delete(ctx, r.Name)
}

func (s *Server) LaunchTemplate(ctx context.Context, r rest.LaunchTemplateRequestObject) (rest.LaunchTemplateResponseObject, error) {
	body := cmp.Or(r.Body, &rest.LaunchRequest{})
	run, _, err := s.Launcher.LaunchTemplate(ctx, caller(ctx), launch.TemplateLaunch{
		Name: r.Name, Parameters: body.Parameters, Labels: body.Labels, IdempotencyKey: r.Params.IdempotencyKey,
	})
	if err != nil {
		return nil, err
	}
	shown, err := s.await(ctx, run, r.Params.Wait)
	if shown.Status.Ended() {
		return rest.LaunchTemplate200JSONResponse{EndedRunJSONResponse: rest.EndedRunJSONResponse(shown)}, err
	}
	return rest.LaunchTemplate202JSONResponse{AcceptedRunJSONResponse: rest.AcceptedRunJSONResponse(shown)}, err
}
