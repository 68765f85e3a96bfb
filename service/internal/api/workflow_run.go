package api

import (
	"cmp"
	"context"
	"net/http"

	"github.com/playhook/playhook/db"
	"github.com/playhook/playhook/internal/model"
	"github.com/playhook/playhook/internal/rest"
	"github.com/playhook/playhook/service/internal/authz"
	"github.com/playhook/playhook/service/internal/run"
)

func (s *Server) LaunchWorkflow(ctx context.Context, r rest.LaunchWorkflowRequestObject) (rest.LaunchWorkflowResponseObject, error) {
	body := cmp.Or(r.Body, &rest.WorkflowLaunchRequest{})
	flow, _, err := s.Runs.Launch(ctx, caller(ctx), run.Launch{
		Name: r.Name, Kind: model.KindWorkflow, Parameters: body.Parameters, Labels: body.Labels,
		TextParameters: body.TextParameters, IdempotencyKey: r.Params.IdempotencyKey,
	})
	shown, err := s.awaitWorkflow(ctx, flow, err, r.Params.Wait)
	if shown.Status.Ended() {
		return rest.LaunchWorkflow200JSONResponse{CurrentWorkflowRunJSONResponse: shown}, err
	}
	return rest.LaunchWorkflow202JSONResponse(shown), err
}

func (s *Server) ResumeWorkflowRun(ctx context.Context, r rest.ResumeWorkflowRunRequestObject) (rest.ResumeWorkflowRunResponseObject, error) {
	flow, err := s.Runs.ResumeWorkflowRun(ctx, caller(ctx), r.ID, r.Params.IdempotencyKey)
	shown, err := s.awaitWorkflow(ctx, flow, err, r.Params.Wait)
	if shown.Status.Ended() {
		return rest.ResumeWorkflowRun200JSONResponse{CurrentWorkflowRunJSONResponse: shown}, err
	}
	return rest.ResumeWorkflowRun202JSONResponse(shown), err
}

func (s *Server) GetWorkflowRun(ctx context.Context, r rest.GetWorkflowRunRequestObject) (rest.GetWorkflowRunResponseObject, error) {
	flow, err := s.Runs.WorkflowRun(ctx, caller(ctx), authz.Read, r.ID)
	shown, err := s.awaitWorkflow(ctx, flow, err, r.Params.Wait)
	return rest.GetWorkflowRun200JSONResponse{CurrentWorkflowRunJSONResponse: shown}, err
}

func (s *Server) CancelWorkflowRun(ctx context.Context, r rest.CancelWorkflowRunRequestObject) (rest.CancelWorkflowRunResponseObject, error) {
	flow, err := s.Runs.CancelWorkflowRun(ctx, caller(ctx), r.ID)
	shown, err := s.awaitWorkflow(ctx, flow, err, 0)
	return rest.CancelWorkflowRun200JSONResponse{CurrentWorkflowRunJSONResponse: shown}, err
}

func (s *Server) ApproveStep(ctx context.Context, r rest.ApproveStepRequestObject) (rest.ApproveStepResponseObject, error) {
	shown, err := s.decideStep(ctx, db.StepRef{RunID: r.ID, Name: r.Step}, authz.Approve, r.Body)
	return rest.ApproveStep200JSONResponse{CurrentWorkflowRunJSONResponse: shown}, err
}

func (s *Server) DenyStep(ctx context.Context, r rest.DenyStepRequestObject) (rest.DenyStepResponseObject, error) {
	shown, err := s.decideStep(ctx, db.StepRef{RunID: r.ID, Name: r.Step}, authz.Deny, r.Body)
	return rest.DenyStep200JSONResponse{CurrentWorkflowRunJSONResponse: shown}, err
}

func (s *Server) decideStep(ctx context.Context, step db.StepRef, action authz.Action, body *rest.Decision) (
	rest.CurrentWorkflowRunJSONResponse, error,
) {
	flow, err := s.Runs.DecideStep(ctx, caller(ctx), step, action, cmp.Or(body, &rest.Decision{}).Comment)
	return s.awaitWorkflow(ctx, flow, err, 0)
}

func (s *Server) ListWorkflowRuns(ctx context.Context, r rest.ListWorkflowRunsRequestObject) (rest.ListWorkflowRunsResponseObject, error) {
	p := r.Params
	filter := db.RunFilter{
		Workflows: true, Status: db.Status(p.Status), Template: p.Workflow, LaunchedBy: p.LaunchedBy,
		Created: db.Period{Since: p.Since, Until: p.Until},
	}
	flows, err := s.Runs.List(ctx, caller(ctx), filter, db.Page{Cursor: p.Cursor, Limit: p.Limit})
	items := make([]rest.WorkflowRun, len(flows.Items))
	for i := 0; err == nil && i < len(items); i++ {
		items[i], err = s.showWorkflowRun(ctx, flows.Items[i])
	}
	return rest.ListWorkflowRuns200JSONResponse{Items: items, Next: next(flows.Next)}, err
}

// ListWorkflowRunEvents gives the same pages and the same stream as a run's events do.
func (s *Server) ListWorkflowRunEvents(ctx context.Context, r rest.ListWorkflowRunEventsRequestObject) (
	rest.ListWorkflowRunEventsResponseObject, error,
) {
	flow, err := s.Runs.WorkflowRun(ctx, caller(ctx), authz.Read, r.ID)
	if err != nil {
		return nil, err
	}
	events, err := s.eventsOf(ctx, flow, rest.ListRunEventsParams(r.Params))
	return workflowEvents{events}, err
}

type workflowEvents struct {
	rest.ListRunEventsResponseObject
}

func (e workflowEvents) VisitListWorkflowRunEventsResponse(w http.ResponseWriter) error {
	return e.VisitListRunEventsResponse(w)
}

// awaitWorkflow shows a workflow's run once it has ended or the seconds have passed, unless getting it failed.
func (s *Server) awaitWorkflow(ctx context.Context, flow *db.Run, err error, seconds float64) (rest.CurrentWorkflowRunJSONResponse, error) {
	if err == nil {
		flow, err = s.wait(ctx, flow, seconds)
	}
	if err != nil {
		return rest.CurrentWorkflowRunJSONResponse{}, err
	}
	shown, err := s.showWorkflowRun(ctx, flow)
	return rest.CurrentWorkflowRunJSONResponse(shown), err
}

func (s *Server) showWorkflowRun(ctx context.Context, flow *db.Run) (rest.WorkflowRun, error) {
	steps, err := s.Runs.Steps(ctx, flow)
	shown := rest.WorkflowRun{
		ID: flow.ID, URL: s.PublicURL + "/v1/workflow-runs/" + flow.ID, PageURL: s.PublicURL + "/ui/runs/" + flow.ID,
		Workflow: flow.Template, WorkflowID: flow.TemplateID, WorkflowRevision: flow.TemplateRevision, Owner: flow.Owner,
		Status: rest.RunStatus(flow.Status), Reason: flow.Reason, Labels: flow.Labels,
		Parameters: flow.Details.Parameters, Outputs: flow.Outputs(), CreatedAt: flow.CreatedAt.UTC(), EndedAt: utc(flow.EndedAt),
		LaunchedBy: flow.LaunchedBy, LaunchedByName: flow.LaunchedByName, CanceledBy: flow.CanceledBy, CanceledByName: flow.CanceledByName,
		ResumeOf: flow.RetryOf, WorkflowRunID: flow.ParentID, WorkflowStep: flow.ParentStep,
		Steps: make(map[string]rest.StepRun, len(steps)), Can: showActions(authz.AllowedOnRun(caller(ctx), flow)),
	}
	for _, step := range steps {
		shown.Steps[step.Name] = showStep(step)
	}
	return shown, err
}

func showStep(step *db.Step) rest.StepRun {
	shown := rest.StepRun{
		Status: rest.StepStatus(step.Status), Reason: step.Reason, RunID: step.ChildID, Outputs: step.Outputs,
		Template: step.Template, Workflow: step.Workflow, Description: step.Description,
		After: step.Edges.After, Converge: step.Edges.Converge,
		DecidedBy: step.DecidedBy, DecidedByName: step.DecidedByName, Comment: step.Comment,
		StartedAt: utc(step.StartedAt), EndedAt: utc(step.EndedAt),
	}
	switch step.Status {
	case db.StatusPending, db.StatusQueued:
		shown.RunID = ""
	case db.StatusWaiting:
		shown.ApprovalExpiresAt = utc(step.ExpiresAt)
	case db.StatusRunning:
		if step.ChildStatus == db.StatusWaiting || step.ChildStatus == db.StatusQueued {
			shown.Status = rest.StepStatus(step.ChildStatus)
		}
	}
	return shown
}
