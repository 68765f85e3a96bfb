package api

import (
	"context"

	"github.com/playhook/playhook/db"
	"github.com/playhook/playhook/internal/rest"
	"github.com/playhook/playhook/service/internal/authz"
)

func (s *Server) CreateToken(ctx context.Context, r rest.CreateTokenRequestObject) (rest.CreateTokenResponseObject, error) {
	token, text, err := s.Tokens.Create(ctx, caller(ctx), *r.Body)
	if err != nil {
		return nil, err
	}
	shown := showToken(token)
	shown.Token = text
	return rest.CreateToken201JSONResponse(shown), nil
}

func (s *Server) ListTokens(ctx context.Context, r rest.ListTokensRequestObject) (rest.ListTokensResponseObject, error) {
	tokens, err := s.Tokens.List(ctx, caller(ctx), db.Page{Cursor: r.Params.Cursor, Limit: r.Params.Limit})
	items, next := showPage(tokens, showToken)
	return rest.ListTokens200JSONResponse{Items: items, Next: next}, err
}

func (s *Server) RevokeToken(ctx context.Context, r rest.RevokeTokenRequestObject) (rest.RevokeTokenResponseObject, error) {
	return rest.RevokeToken204Response{}, s.Tokens.Revoke(ctx, caller(ctx), r.ID)
}

func (s *Server) ConfirmTokens(ctx context.Context, _ rest.ConfirmTokensRequestObject) (rest.ConfirmTokensResponseObject, error) {
	ids, err := s.Store.ConfirmTokens(ctx, caller(ctx).Actor(), "")
	return rest.ConfirmTokens200JSONResponse{ConfirmedTokensJSONResponse: rest.ConfirmedTokensJSONResponse{Ids: ids}}, err
}

func (s *Server) ConfirmToken(ctx context.Context, r rest.ConfirmTokenRequestObject) (rest.ConfirmTokenResponseObject, error) {
	ids, err := s.Store.ConfirmTokens(ctx, caller(ctx).Actor(), r.ID)
	return rest.ConfirmToken200JSONResponse{ConfirmedTokensJSONResponse: rest.ConfirmedTokensJSONResponse{Ids: ids}}, err
}

func (s *Server) GetIdentity(ctx context.Context, _ rest.GetIdentityRequestObject) (rest.GetIdentityResponseObject, error) {
	return rest.GetIdentity200JSONResponse(showIdentity(caller(ctx))), nil
}

func showIdentity(who authz.Identity) rest.Identity {
	shown := rest.Identity{
		ID: who.ID, Name: who.Name, Scopes: listed(who.Scopes), Templates: listed(who.Templates),
		Credentials: listed(who.Credentials), Teams: who.Roles,
	}
	if who.IsUser {
		shown.User, shown.Admin = who.Name, !who.OnlyTeams
	}
	return shown
}

func showToken(token *db.Token) rest.Token {
	return rest.Token{
		ID: token.ID, Name: token.Name, User: token.User,
		Scopes: token.Scopes, Templates: token.Templates, Credentials: token.Credentials,
		CreatedAt: token.CreatedAt.UTC(), CreatedBy: token.CreatedBy, ExpiresAt: utc(token.ExpiresAt),
		Disabled: token.Disabled || token.MakerLeft, MakerLeft: token.MakerLeft,
	}
}
