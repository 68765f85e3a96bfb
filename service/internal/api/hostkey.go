package api

import (
	"context"
	"strings"

	"golang.org/x/crypto/ssh"

	"github.com/playhook/playhook/db"
	"github.com/playhook/playhook/internal/rest"
	"github.com/playhook/playhook/service/internal/access"
)

func (s *Server) PutHostKey(ctx context.Context, r rest.PutHostKeyRequestObject) (rest.PutHostKeyResponseObject, error) {
	name, err := access.HostKeyName(r.Name)
	if err != nil {
		return nil, err
	}
	key, err := access.ParseHostKey(r.Body.Key)
	if err != nil {
		return nil, err
	}
	pinned, err := s.Store.PutHostKey(ctx, caller(ctx).Actor(), name, access.KeyLine(key))
	if err != nil {
		return nil, err
	}
	shown, err := showHostKey(pinned)
	return rest.PutHostKey200JSONResponse(shown), err
}

func (s *Server) GetHostKey(ctx context.Context, r rest.GetHostKeyRequestObject) (rest.GetHostKeyResponseObject, error) {
	pinned, err := s.Store.HostKey(ctx, strings.ToLower(r.Name))
	if err != nil {
		return nil, err
	}
	shown, err := showHostKey(pinned)
	return rest.GetHostKey200JSONResponse(shown), err
}

func (s *Server) ListHostKeys(ctx context.Context, r rest.ListHostKeysRequestObject) (rest.ListHostKeysResponseObject, error) {
	keys, err := s.Store.HostKeys(ctx, db.Page{Cursor: r.Params.Cursor, Limit: r.Params.Limit})
	items, next, err := showPage(keys, err, showHostKey)
	return rest.ListHostKeys200JSONResponse{Items: items, Next: next}, err
}

func (s *Server) DeleteHostKey(ctx context.Context, r rest.DeleteHostKeyRequestObject) (rest.DeleteHostKeyResponseObject, error) {
	return rest.DeleteHostKey204Response{}, s.Store.DeleteHostKey(ctx, caller(ctx).Actor(), strings.ToLower(r.Name))
}

func showHostKey(pinned *db.HostKey) (rest.HostKey, error) {
	key, err := access.ParseHostKey(pinned.Key)
	if err != nil {
		return rest.HostKey{}, err
	}
	return rest.HostKey{Name: pinned.Address, Key: access.KeyLine(key), Fingerprint: ssh.FingerprintSHA256(key), UpdatedAt: pinned.UpdatedAt.UTC()}, nil
}
