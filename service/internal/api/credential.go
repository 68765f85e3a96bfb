package api

import (
	"context"
	"encoding/json"

	"github.com/playhook/playhook/db"
	"github.com/playhook/playhook/internal/rest"
	"github.com/playhook/playhook/service/internal/access"
)

func (s *Server) credentials() shelf[rest.Credential] {
	return shelf[rest.Credential]{s.Store, db.KindCredential, func(thing *db.Thing) (rest.Credential, error) {
		var c access.Credential
		err := json.Unmarshal(thing.Body, &c)
		return rest.Credential{
			Name: thing.Name, Kind: c.Kind, PublicKey: c.PublicKey, Username: c.Username, VaultID: c.VaultID, Hosts: c.Hosts,
			UpdatedAt: thing.UpdatedAt, UpdatedBy: thing.UpdatedBy,
		}, err
	}}
}

func (s *Server) PutCredential(ctx context.Context, r rest.PutCredentialRequestObject) (rest.PutCredentialResponseObject, error) {
	credential, err := access.NewCredential(*r.Body)
	if err != nil {
		return nil, err
	}
	shown, err := s.credentials().put(ctx, r.Name, credential, nil)
	return rest.PutCredential200JSONResponse(shown), err
}

func (s *Server) GetCredential(ctx context.Context, r rest.GetCredentialRequestObject) (rest.GetCredentialResponseObject, error) {
	shown, err := s.credentials().get(ctx, r.Name)
	return rest.GetCredential200JSONResponse(shown), err
}

func (s *Server) ListCredentials(ctx context.Context, r rest.ListCredentialsRequestObject) (rest.ListCredentialsResponseObject, error) {
	items, next, err := s.credentials().list(ctx, r.Params.Cursor, r.Params.Limit)
	return rest.ListCredentials200JSONResponse{Items: items, Next: next}, err
}

func (s *Server) DeleteCredential(ctx context.Context, r rest.DeleteCredentialRequestObject) (rest.DeleteCredentialResponseObject, error) {
	return rest.DeleteCredential204Response{}, s.credentials().delete(ctx, r.Name)
}
