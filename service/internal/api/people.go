package api

import (
	"context"

	"github.com/playhook/playhook/db"
	"github.com/playhook/playhook/internal/rest"
)

func (s *Server) PutUser(ctx context.Context, r rest.PutUserRequestObject) (rest.PutUserResponseObject, error) {
	user, err := s.People.PutUser(ctx, caller(ctx), r.Name, *r.Body, precondition(r.Params.IfMatch, r.Params.IfNoneMatch))
	return rest.PutUser200JSONResponse{CurrentUserJSONResponse: currentUser(user)}, err
}

func (s *Server) GetUser(ctx context.Context, r rest.GetUserRequestObject) (rest.GetUserResponseObject, error) {
	user, err := s.People.User(ctx, caller(ctx), r.Name)
	return rest.GetUser200JSONResponse{CurrentUserJSONResponse: currentUser(user)}, err
}

func (s *Server) ListUsers(ctx context.Context, r rest.ListUsersRequestObject) (rest.ListUsersResponseObject, error) {
	list, err := s.People.Users(ctx, caller(ctx), db.Page{Cursor: r.Params.Cursor, Limit: r.Params.Limit})
	items, next := showPage(list, showUser)
	return rest.ListUsers200JSONResponse{Items: items, Next: next}, err
}

func (s *Server) DeleteUser(ctx context.Context, r rest.DeleteUserRequestObject) (rest.DeleteUserResponseObject, error) {
	return rest.DeleteUser204Response{}, s.Store.DeleteUser(ctx, caller(ctx).Actor(), r.Name, precondition(r.Params.IfMatch, ""))
}

func currentUser(u db.UserDetails) rest.CurrentUserJSONResponse {
	return rest.CurrentUserJSONResponse{Body: showUser(u), Headers: rest.CurrentUserResponseHeaders{ETag: etag(u)}}
}

func showUser(u db.UserDetails) rest.User {
	made := make([]rest.MadeToken, len(u.MadeTokens))
	for i, token := range u.MadeTokens {
		made[i] = rest.MadeToken(token)
	}
	return rest.User{
		ID: u.ID, Name: u.Name, Email: u.Email, Admin: u.Admin, Disabled: u.Disabled, Source: rest.UserSource(u.Source),
		ChatIds: listed(u.ChatIDs), Groups: listed(u.Groups), MadeTokens: made, UpdatedAt: u.UpdatedAt.UTC(),
	}
}

func (s *Server) PutTeam(ctx context.Context, r rest.PutTeamRequestObject) (rest.PutTeamResponseObject, error) {
	team, err := s.Store.PutTeam(ctx, caller(ctx).Actor(), r.Name, *r.Body, precondition(r.Params.IfMatch, r.Params.IfNoneMatch))
	if err != nil {
		return nil, err
	}
	return rest.PutTeam200JSONResponse{CurrentTeamJSONResponse: currentTeam(team)}, nil
}

func (s *Server) GetTeam(ctx context.Context, r rest.GetTeamRequestObject) (rest.GetTeamResponseObject, error) {
	team, err := s.People.Team(ctx, caller(ctx), r.Name)
	if err != nil {
		return nil, err
	}
	return rest.GetTeam200JSONResponse{CurrentTeamJSONResponse: currentTeam(team)}, nil
}

func (s *Server) ListTeams(ctx context.Context, r rest.ListTeamsRequestObject) (rest.ListTeamsResponseObject, error) {
	list, err := s.People.Teams(ctx, caller(ctx), db.Page{Cursor: r.Params.Cursor, Limit: r.Params.Limit})
	if err != nil {
		return nil, err
	}
	items, next := showPage(list, showTeam)
	return rest.ListTeams200JSONResponse{Items: items, Next: next}, nil
}

func (s *Server) DeleteTeam(ctx context.Context, r rest.DeleteTeamRequestObject) (rest.DeleteTeamResponseObject, error) {
	return rest.DeleteTeam204Response{}, s.Store.DeleteTeam(ctx, caller(ctx).Actor(), r.Name, precondition(r.Params.IfMatch, ""))
}

func currentTeam(team *db.Team) rest.CurrentTeamJSONResponse {
	return rest.CurrentTeamJSONResponse{Body: showTeam(team), Headers: rest.CurrentTeamResponseHeaders{ETag: etag(team)}}
}

func showTeam(team *db.Team) rest.Team {
	return rest.Team{Name: team.Name, Members: team.Members, Groups: team.Groups}
}
