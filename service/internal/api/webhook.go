package api

import (
	"cmp"
	"context"

	"github.com/playhook/playhook/db"
	"github.com/playhook/playhook/internal/rest"
	"github.com/playhook/playhook/webhooks"
)

func (s *Server) CreateWebhook(ctx context.Context, r rest.CreateWebhookRequestObject) (rest.CreateWebhookResponseObject, error) {
	webhook, err := s.Outbox.Create(ctx, *r.Body)
	return rest.CreateWebhook201JSONResponse(webhook), s.audited(ctx, err, "webhook.create", webhook.ID)
}

func (s *Server) ListWebhooks(ctx context.Context, r rest.ListWebhooksRequestObject) (rest.ListWebhooksResponseObject, error) {
	list, err := s.Outbox.List(ctx, db.Page{Cursor: r.Params.Cursor, Limit: r.Params.Limit})
	return rest.ListWebhooks200JSONResponse{Items: list.Items, Next: next(list.Next)}, err
}

func (s *Server) GetWebhook(ctx context.Context, r rest.GetWebhookRequestObject) (rest.GetWebhookResponseObject, error) {
	webhook, err := s.Outbox.Get(ctx, r.ID)
	return rest.GetWebhook200JSONResponse{CurrentWebhookJSONResponse: rest.CurrentWebhookJSONResponse(webhook)}, err
}

func (s *Server) UpdateWebhook(ctx context.Context, r rest.UpdateWebhookRequestObject) (rest.UpdateWebhookResponseObject, error) {
	webhook, err := s.Outbox.Update(ctx, r.ID, *r.Body)
	return rest.UpdateWebhook200JSONResponse{CurrentWebhookJSONResponse: rest.CurrentWebhookJSONResponse(webhook)}, s.audited(ctx, err, "webhook.update", r.ID)
}

func (s *Server) RotateWebhook(ctx context.Context, r rest.RotateWebhookRequestObject) (rest.RotateWebhookResponseObject, error) {
	webhook, err := s.Outbox.Rotate(ctx, r.ID, *cmp.Or(r.Body, &webhooks.Rotation{}))
	return rest.RotateWebhook200JSONResponse{CurrentWebhookJSONResponse: rest.CurrentWebhookJSONResponse(webhook)}, s.audited(ctx, err, "webhook.rotate", r.ID)
}

func (s *Server) DeleteWebhook(ctx context.Context, r rest.DeleteWebhookRequestObject) (rest.DeleteWebhookResponseObject, error) {
	return rest.DeleteWebhook204Response{}, s.audited(ctx, s.Outbox.Delete(ctx, r.ID), "webhook.delete", r.ID)
}

func (s *Server) TestWebhook(ctx context.Context, r rest.TestWebhookRequestObject) (rest.TestWebhookResponseObject, error) {
	result, err := s.Outbox.Test(ctx, r.ID)
	return rest.TestWebhook200JSONResponse(result), err
}

func (s *Server) ListDeliveries(ctx context.Context, r rest.ListDeliveriesRequestObject) (rest.ListDeliveriesResponseObject, error) {
	filter := db.DeliveryFilter{WebhookID: r.ID, Status: db.DeliveryStatus(r.Params.Status)}
	list, err := s.Outbox.Deliveries(ctx, filter, db.Page{Cursor: r.Params.Cursor, Limit: r.Params.Limit})
	return rest.ListDeliveries200JSONResponse{Items: list.Items, Next: next(list.Next)}, err
}

func (s *Server) ListRunDeliveries(ctx context.Context, r rest.ListRunDeliveriesRequestObject) (rest.ListRunDeliveriesResponseObject, error) {
	filter := db.DeliveryFilter{RunID: r.ID, Status: db.DeliveryStatus(r.Params.Status)}
	list, err := s.Outbox.Deliveries(ctx, filter, db.Page{Cursor: r.Params.Cursor, Limit: r.Params.Limit})
	return rest.ListRunDeliveries200JSONResponse{Items: list.Items, Next: next(list.Next)}, err
}

func (s *Server) ReplayDelivery(ctx context.Context, r rest.ReplayDeliveryRequestObject) (rest.ReplayDeliveryResponseObject, error) {
	delivery, err := s.Outbox.Replay(ctx, r.ID)
	return rest.ReplayDelivery202JSONResponse(delivery), s.audited(ctx, err, "delivery.replay", r.ID)
}
