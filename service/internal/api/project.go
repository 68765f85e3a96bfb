package api

import (
	"context"
	"encoding/json"

	"github.com/playhook/playhook/db"
	"github.com/playhook/playhook/internal/rest"
)

func (s *Server) projects() shelf[rest.Project] {
	return shelf[rest.Project]{s.Store, db.KindProject, func(thing *db.Thing) (rest.Project, error) {
		shown := rest.Project{Name: thing.Name, UpdatedAt: thing.UpdatedAt, UpdatedBy: thing.UpdatedBy}
		err := json.Unmarshal(thing.Body, &shown)
		return shown, err
	}}
}

func (s *Server) PutProject(ctx context.Context, r rest.PutProjectRequestObject) (rest.PutProjectResponseObject, error) {
	if err := s.Launcher.CheckProject(ctx, *r.Body); err != nil {
		return nil, err
	}
	shown, err := s.projects().put(ctx, r.Name, r.Body, nil)
	return rest.PutProject200JSONResponse(shown), err
}

func (s *Server) GetProject(ctx context.Context, r rest.GetProjectRequestObject) (rest.GetProjectResponseObject, error) {
	shown, err := s.projects().get(ctx, r.Name)
	return rest.GetProject200JSONResponse(shown), err
}

func (s *Server) ListProjects(ctx context.Context, r rest.ListProjectsRequestObject) (rest.ListProjectsResponseObject, error) {
	items, next, err := s.projects().list(ctx, r.Params.Cursor, r.Params.Limit)
	return rest.ListProjects200JSONResponse{Items: items, Next: next}, err
}

func (s *Server) DeleteProject(ctx context.Context, r rest.DeleteProjectRequestObject) (rest.DeleteProjectResponseObject, error) {
	return rest.DeleteProject204Response{}, s.projects().delete(ctx, r.Name)
}
