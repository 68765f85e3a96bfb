package api

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"time"

	"github.com/playhook/playhook/db"
	"github.com/playhook/playhook/internal/rest"
	"github.com/playhook/playhook/service/internal/fault"
	"github.com/playhook/playhook/service/internal/launch"
)

func (s *Server) SubmitRun(ctx context.Context, r rest.SubmitRunRequestObject) (rest.SubmitRunResponseObject, error) {
	run, _, err := s.Launcher.Submit(ctx, caller(ctx), *r.Body, r.Params.IdempotencyKey)
	if err != nil {
		return nil, err
	}
	shown, err := s.await(ctx, run, r.Params.Wait)
	if shown.Status.Ended() {
		return rest.SubmitRun200JSONResponse{EndedRunJSONResponse: rest.EndedRunJSONResponse(shown)}, err
	}
	return rest.SubmitRun202JSONResponse{AcceptedRunJSONResponse: rest.AcceptedRunJSONResponse(shown)}, err
}

func (s *Server) RetryRun(ctx context.Context, r rest.RetryRunRequestObject) (rest.RetryRunResponseObject, error) {
	run, _, err := s.Launcher.Retry(ctx, caller(ctx), r.ID, r.Params.IdempotencyKey)
	if err != nil {
		return nil, err
	}
	shown, err := s.await(ctx, run, r.Params.Wait)
	if shown.Status.Ended() {
		return rest.RetryRun200JSONResponse{EndedRunJSONResponse: rest.EndedRunJSONResponse(shown)}, err
	}
	return rest.RetryRun202JSONResponse{AcceptedRunJSONResponse: rest.AcceptedRunJSONResponse(shown)}, err
}

func (s *Server) GetRun(ctx context.Context, r rest.GetRunRequestObject) (rest.GetRunResponseObject, error) {
	run, err := s.Store.Run(ctx, r.ID)
	if err != nil {
		return nil, err
	}
	shown, err := s.await(ctx, run, r.Params.Wait)
	return rest.GetRun200JSONResponse{CurrentRunJSONResponse: rest.CurrentRunJSONResponse(shown)}, err
}

// await shows a run once it has ended or the seconds have passed. A wait that fails is no failure of the request:
// the run is stored, and a caller who took it for lost would submit it again.
func (s *Server) await(ctx context.Context, run *db.Run, seconds float64) (rest.Run, error) {
	if seconds > 0 && !run.Status.Ended() {
		held, release := s.hold(ctx)
		defer release()
		later, err := s.Store.WaitRun(held, run.ID, time.Duration(seconds*float64(time.Second)))
		if err != nil {
			later, err = s.Store.Run(ctx, run.ID)
		}
		if err == nil {
			run = later
		}
	}
	return s.showRun(run)
}

func (s *Server) ListRuns(ctx context.Context, r rest.ListRunsRequestObject) (rest.ListRunsResponseObject, error) {
	filter := db.RunFilter{Status: db.Status(r.Params.Status), Template: r.Params.Template, Labels: map[string]string{}}
	for _, pair := range r.Params.Label {
		name, value, _ := strings.Cut(pair, "=")
		if _, twice := filter.Labels[name]; twice {
			return nil, fault.Invalidf("label: %q is given twice, and a run has one value for it", name)
		}
		filter.Labels[name] = value
	}
	runs, err := s.Store.Runs(ctx, filter, db.Page{Cursor: r.Params.Cursor, Limit: r.Params.Limit})
	items, next, err := showPage(runs, err, s.showRun)
	return rest.ListRuns200JSONResponse{Items: items, Next: next}, err
}

func (s *Server) GetRunResults(ctx context.Context, r rest.GetRunResultsRequestObject) (rest.GetRunResultsResponseObject, error) {
	results, err := s.Store.Results(ctx, r.ID)
	return rest.GetRunResults200JSONResponse{Contacted: results.Contacted, Dark: results.Dark}, err
}

func (s *Server) CancelRun(ctx context.Context, r rest.CancelRunRequestObject) (rest.CancelRunResponseObject, error) {
	run, err := s.current(s.Launcher.Cancel(ctx, caller(ctx), r.ID))
	return rest.CancelRun200JSONResponse{CurrentRunJSONResponse: run}, err
}

func (s *Server) ApproveRun(ctx context.Context, r rest.ApproveRunRequestObject) (rest.ApproveRunResponseObject, error) {
	run, err := s.current(s.Launcher.Approve(ctx, caller(ctx), r.ID))
	return rest.ApproveRun200JSONResponse{CurrentRunJSONResponse: run}, err
}

func (s *Server) DenyRun(ctx context.Context, r rest.DenyRunRequestObject) (rest.DenyRunResponseObject, error) {
	run, err := s.current(s.Launcher.Deny(ctx, caller(ctx), r.ID))
	return rest.DenyRun200JSONResponse{CurrentRunJSONResponse: run}, err
}

func (s *Server) current(run *db.Run, err error) (rest.CurrentRunJSONResponse, error) {
	if err != nil {
		return rest.CurrentRunJSONResponse{}, err
	}
	shown, err := s.showRun(run)
	return rest.CurrentRunJSONResponse(shown), err
}

func (s *Server) ValidateRun(ctx context.Context, r rest.ValidateRunRequestObject) (rest.ValidateRunResponseObject, error) {
	report, err := s.Launcher.Validate(ctx, caller(ctx), *r.Body)
	return rest.ValidateRun200JSONResponse(rest.ValidationOf(report)), err
}

func (s *Server) showRun(run *db.Run) (rest.Run, error) {
	details, err := launch.DetailsOf(run)
	shown := rest.Run{
		ID: run.ID, URL: s.PublicURL + "/v1/runs/" + run.ID, PageURL: s.PublicURL + "/ui/runs/" + run.ID,
		Status: rest.RunStatus(run.Status), Reason: run.Reason, Labels: run.Labels, Check: run.Check, Lock: run.Lock,
		CreatedAt: run.CreatedAt.UTC(), StartedAt: utc(run.StartedAt), EndedAt: utc(run.EndedAt), SettledAt: utc(run.SettledAt),
		LaunchedBy: run.LaunchedBy, LaunchedByName: details.LaunchedByName, DecidedBy: run.DecidedBy, CanceledBy: run.CanceledBy,
		Template: run.Template, Parameters: details.Parameters, Project: details.Project, Commit: run.Commit, RetryOf: run.RetryOf,
		Stats: rest.Stats{}, FailedHosts: run.FailedHosts,
	}
	if run.Status == db.StatusWaiting {
		shown.ApprovalExpiresAt = utc(run.ExpiresAt)
	}
	if run.SettledAt != nil {
		shown.Ok = &run.OK
	}
	if len(run.CustomStats) > len("null") {
		shown.CustomStats = run.CustomStats
	}
	if len(run.Stats) > len("null") {
		err = errors.Join(err, json.Unmarshal(run.Stats, &shown.Stats))
	}
	err = errors.Join(err, json.Unmarshal(run.Warnings, &shown.Warnings))
	return shown, err
}

func utc(t *time.Time) *time.Time {
	if t == nil {
		return nil
	}
	return new(t.UTC())
}
