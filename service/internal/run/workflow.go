package run

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/playhook/playhook/db"
	"github.com/playhook/playhook/internal/model"
	"github.com/playhook/playhook/service/internal/authz"
	"github.com/playhook/playhook/service/internal/fault"
	"github.com/playhook/playhook/service/internal/parameter"
)

// maxNesting bounds workflows within one another. Two edits at the same moment could make a cycle that neither sees.
const maxNesting = 16

// StepOf ties a launch to a workflow's step.
type StepOf struct {
	db.StepRef
	// Depth counts the workflows above the run.
	Depth int
	// Secrets are texts that the run must mask, since its parameters may hold them.
	Secrets []string
	// Owner is the workflow's.
	Owner string
	// Variables and Prompts are what the step inherits. The run takes only the prompts that it asks for.
	Variables parameter.Values
	Prompts   model.Prompts
}

// WorkflowInputs are what a workflow's run is frozen with. Its templates are read when each step starts. It is stored.
type WorkflowInputs struct {
	Steps      map[string]model.Step `json:"steps"`
	Parameters json.RawMessage       `json:"parameters,omitempty"`
	// Secrets are the texts of the secret parameters, which every step's run masks too.
	Secrets []string `json:"secrets,omitempty"`
	// Variables and Prompts are for the steps that inherit, as Parameters are.
	Variables parameter.Values `json:"variables,omitempty"`
	Prompts   model.Prompts    `json:"prompts,omitzero"`
	// Depth counts the workflows that it is a step of.
	Depth int `json:"depth,omitempty"`
}

// WorkflowInputs reads the inputs of a workflow's run.
func (s *Service) WorkflowInputs(ctx context.Context, flow *db.Run) (inputs WorkflowInputs, err error) {
	stored, err := s.store.Snapshot(ctx, flow.ID)
	if err == nil {
		err = json.Unmarshal(stored, &inputs)
	}
	return inputs, err
}

// WorkflowRun returns a workflow's run on which the identity may do an action.
func (s *Service) WorkflowRun(ctx context.Context, who authz.Identity, action authz.Action, id string) (*db.Run, error) {
	flow, err := s.allowed(ctx, who, action, id)
	if err == nil && !flow.IsWorkflow {
		return nil, db.NotFound("workflow run", id)
	}
	return flow, err
}

// CancelWorkflowRun is Cancel for a workflow's run alone.
func (s *Service) CancelWorkflowRun(ctx context.Context, who authz.Identity, id string) (*db.Run, error) {
	if _, err := s.WorkflowRun(ctx, who, authz.Cancel, id); err != nil {
		return nil, err
	}
	return s.store.CancelRun(ctx, id, db.Decision{By: who.Actor()})
}

// ResumeWorkflowRun is Retry for a workflow's run alone.
func (s *Service) ResumeWorkflowRun(ctx context.Context, who authz.Identity, id, idempotencyKey string) (*db.Run, error) {
	first, err := s.WorkflowRun(ctx, who, authz.Retry, id)
	if err != nil {
		return nil, err
	}
	flow, _, err := s.retry(ctx, who, first, idempotencyKey, Replies{})
	return flow, err
}

// Steps returns the steps of a workflow's run that the caller has read.
func (s *Service) Steps(ctx context.Context, flow *db.Run) ([]*db.Step, error) {
	return s.store.Steps(ctx, flow.ID)
}

// DecideStep approves or denies a step that waits, and returns the workflow's run.
// The step's name may be left out while only one waits. If it is the step's own run that waits, that run's rights apply too.
func (s *Service) DecideStep(ctx context.Context, who authz.Identity, ref db.StepRef, action authz.Action, comment string) (*db.Run, error) {
	if _, err := s.allowed(ctx, who, action, ref.RunID); err != nil {
		return nil, err
	}
	step, err := s.stepToDecide(ctx, ref)
	switch {
	case err != nil:
	case step.Status == db.StatusWaiting || !step.Waits():
		ref.Name = step.Name
		err = s.store.DecideStep(ctx, ref, action == authz.Approve, db.Decision{By: who.Actor(), Comment: comment})
	case step.Workflow != "":
		_, err = s.DecideStep(ctx, who, db.StepRef{RunID: step.ChildID}, action, comment)
	case action == authz.Approve:
		_, err = s.Approve(ctx, who, step.ChildID, comment)
	default:
		_, err = s.Deny(ctx, who, step.ChildID, comment)
	}
	if err != nil {
		return nil, err
	}
	return s.store.Run(ctx, ref.RunID)
}

func (s *Service) stepToDecide(ctx context.Context, ref db.StepRef) (*db.Step, error) {
	steps, err := s.store.Steps(ctx, ref.RunID)
	steps = slices.DeleteFunc(steps, func(step *db.Step) bool { return step.Name != ref.Name && (ref.Name != "" || !step.Waits()) })
	switch {
	case err != nil:
		return nil, err
	case len(steps) == 1:
		return steps[0], nil
	case ref.Name != "":
		return nil, db.NotFound("step", ref.Name)
	case len(steps) == 0:
		return nil, conflict("no step of %s waits for approval", ref.RunID)
	}
	return nil, conflict("several steps of %s wait for approval: name one, as in %s/%s", ref.RunID, ref.RunID, steps[0].Name)
}

// launchWorkflow stores a run of a workflow. With first, it resumes that run, and takes its parameters and labels.
func (s *Service) launchWorkflow(ctx context.Context, who authz.Identity, once idempotency, launch Launch, first *db.Run) (
	run *db.Run, created bool, err error,
) {
	return s.createOnce(ctx, who, once, func(fresh *db.NewRun) ([]db.Effect, error) {
		return s.fillFromWorkflow(ctx, who, launch, first, fresh)
	})
}

func (s *Service) fillFromWorkflow(ctx context.Context, who authz.Identity, launch Launch, first *db.Run, fresh *db.NewRun) (
	[]db.Effect, error,
) {
	workflow, err := s.launchableWorkflow(ctx, who, launch, first)
	if err != nil {
		return nil, err
	}
	inputs := WorkflowInputs{Steps: workflow.Spec.Steps, Secrets: launch.Step.Secrets, Depth: launch.Step.Depth}
	fresh.RunOrigin, fresh.Steps = workflowOrigin(who, workflow.Object, launch), pendingSteps(inputs.Steps)
	action := "run.launch"
	if first != nil {
		action, fresh.RetryOf = "run.retry", first.ID
		if err := s.keepProgress(ctx, first, &inputs, &launch, fresh); err != nil {
			return nil, err
		}
		// Today's labels win over those that the first run had.
		maps.DeleteFunc(launch.Labels, func(name, _ string) bool { return workflow.Spec.Labels[name] != "" })
	}
	if err := inputs.resolve(workflow, launch, &fresh.Details); err != nil {
		if first != nil {
			err = conflict("the workflow %q no longer accepts the run's parameters: %v", launch.Name, err)
		}
		return nil, err
	}
	if chosen := inputs.Prompts.InventoryName; chosen != "" {
		if err := s.guard.RequireChoice(ctx, who, workflow.Object, model.Ref{Kind: model.KindInventory, Name: chosen}); err != nil {
			return nil, err
		}
	}
	if fresh.Labels, err = mergeLabels(workflow.Spec.Labels, launch.Labels); err != nil {
		return nil, err
	}
	if fresh.Snapshot, err = json.Marshal(inputs); err != nil {
		return nil, err
	}
	subscriptions, err := s.workflowSubscriptions(ctx, workflow, launch)
	if err != nil {
		return nil, err
	}
	return []db.Effect{db.WithWebhooks(subscriptions...), db.Audited(who.Actor(), action)}, nil
}

func (s *Service) launchableWorkflow(ctx context.Context, who authz.Identity, launch Launch, first *db.Run) (*model.Stored[model.Workflow], error) {
	workflow, err := s.store.Workflows().Get(ctx, launch.Name)
	switch {
	case first != nil && (errors.Is(err, db.ErrNotFound) || err == nil && workflow.ID != first.TemplateID):
		return nil, conflict("the workflow %q has been deleted since the run was launched", launch.Name)
	case err != nil:
		return nil, err
	case launch.Step.Depth > maxNesting:
		return nil, fault.Invalidf("workflows are nested more than %d deep", maxNesting)
	}
	if err := s.guard.Require(ctx, who, authz.Launch, authz.Object(workflow.Object)); err != nil {
		return nil, err
	}
	_, err = s.guard.CheckStoredNames(ctx, workflow.Object)
	return workflow, err
}

func workflowOrigin(who authz.Identity, workflow model.Object, launch Launch) db.RunOrigin {
	return db.RunOrigin{
		IsWorkflow: true, LaunchedBy: who.ID, LaunchedByName: who.Name,
		Owner: workflow.Owner, LaunchedFor: authz.LaunchingTeam(who, workflow),
		Template: workflow.Name, TemplateID: workflow.ID, TemplateRevision: workflow.Revision,
		ParentID: launch.Step.RunID, ParentStep: launch.Step.Name,
	}
}

func pendingSteps(steps map[string]model.Step) (pending []*db.Step) {
	for _, name := range slices.Sorted(maps.Keys(steps)) {
		step := steps[name]
		stored := &db.Step{Name: name, Template: step.Template, Workflow: step.Workflow, Edges: step.Edges, Status: db.StatusPending}
		if step.Approval != nil {
			stored.Description = step.Approval.Description
		}
		pending = append(pending, stored)
	}
	return pending
}

func (w *WorkflowInputs) resolve(workflow *model.Stored[model.Workflow], launch Launch, details *db.RunDetails) error {
	declared, err := parameter.Declare(workflow.Spec.Parameters)
	if err := cmp.Or(err, launch.takePrompts(workflow.Spec.Ask)); err != nil {
		return err
	}
	inherited, err := launch.takeInherited(declared, workflow.Spec.Ask)
	if err != nil {
		return err
	}
	if w.Variables, err = parameter.ParseValues(workflow.Spec.ExtraVars); err != nil {
		return err
	}
	if launch.Step.commands(workflow.Object, nil) {
		maps.Copy(w.Variables, inherited)
	}
	w.Prompts, details.Prompts, details.Title = launch.Prompts, launch.Prompts, workflow.Spec.Title
	values, err := declared.Resolve(launch.Parameters, launch.TextParameters)
	if err != nil {
		return err
	}
	w.Parameters = values.Encode()
	details.Parameters = declared.MaskValues(values.Without(w.Secrets).Encode(), parameter.Hidden)
	w.Secrets = slices.Compact(slices.Sorted(slices.Values(slices.Concat(w.Secrets, declared.Secrets(values)))))
	return nil
}

// keepProgress carries over what a resume does not do again: the steps that succeeded, and failures that were handled.
func (s *Service) keepProgress(ctx context.Context, first *db.Run, inputs *WorkflowInputs, launch *Launch, fresh *db.NewRun) error {
	switch {
	case !first.Ended():
		return conflict("%s has not ended: it is %s", first.ID, first.Status)
	case first.OK:
		return conflict("%s has no step that failed", first.ID)
	}
	before, err := s.WorkflowInputs(ctx, first)
	if err != nil {
		return err
	} else if before.Steps == nil {
		return conflict("%s was refused before it had any inputs: launch its workflow again", first.ID)
	}
	// An old run must not be a way around an approval that has been added since.
	if changed, err := model.ChangedFields(before.Steps, inputs.Steps); err != nil || len(changed) > 0 {
		return errors.Join(err, conflict("the steps of the workflow %q are not those that the run had: launch it anew", first.Template))
	}
	launch.Parameters, launch.Prompts, launch.Labels = before.Parameters, before.Prompts, maps.Clone(first.Labels)
	inputs.Secrets = slices.Concat(inputs.Secrets, before.Secrets)
	if launch.Step.RunID == "" {
		launch.Step.Variables = before.Variables // it may have inherited them
	}
	if fresh.Steps, err = s.store.StepsWithOutputs(ctx, first.ID); err != nil {
		return err
	}
	for i, step := range slices.Clone(fresh.Steps) {
		if step.Status == db.StatusSucceeded || step.Status == db.StatusFailed && wasHandled(step, fresh.Steps) {
			continue
		}
		fresh.Steps[i] = &db.Step{
			Name: step.Name, Template: step.Template, Workflow: step.Workflow, Description: step.Description, Edges: step.Edges,
			Status: db.StatusPending, ChildID: step.ChildID,
		}
	}
	return nil
}

// wasHandled reports whether a step for this one's failure was started. Then the workflow has gone on past the failure.
func wasHandled(failed *db.Step, steps []*db.Step) bool {
	return failed.IsHandled(slices.DeleteFunc(slices.Clone(steps), func(step *db.Step) bool { return step.StartedAt == nil }))
}

func (s *Service) workflowSubscriptions(ctx context.Context, workflow *model.Stored[model.Workflow], launch Launch) ([]db.Webhook, error) {
	own, err := s.teamSubscriptions(ctx, workflow.Spec.Webhooks, workflow.Owner)
	if err != nil {
		return nil, err
	}
	replies, err := s.teamSubscriptions(ctx, launch.Replies.Webhooks, launch.Replies.Owner)
	return slices.Concat(own, replies), err
}

// recordWorkflowRefusal is RecordRefusal for a workflow.
func (s *Service) recordWorkflowRefusal(ctx context.Context, who authz.Identity, launch Launch, reason string) (*db.Run, error) {
	workflow, err := s.store.Workflows().Get(ctx, launch.Name)
	if err != nil {
		return nil, err
	}
	// The webhooks themselves may be why the launch was refused.
	subscriptions, _ := s.workflowSubscriptions(ctx, workflow, launch)
	fresh := db.NewRun{RunOrigin: workflowOrigin(who, workflow.Object, launch), Snapshot: []byte("{}"), Refusal: reason}
	fresh.Labels = workflow.Spec.Labels
	if err := launch.idempotency().apply(&fresh, who); err != nil {
		return nil, err
	}
	run, _, err := s.store.CreateRun(ctx, fresh, db.WithWebhooks(subscriptions...))
	return run, err
}

// ResumeStep is Launch for a step whose nested workflow has run before, and failed. It goes on from there.
func (s *Service) ResumeStep(ctx context.Context, who authz.Identity, launch Launch, firstID string) (*db.Run, error) {
	first, err := s.store.Run(ctx, firstID)
	if err != nil {
		return nil, fmt.Errorf("the nested workflow cannot be resumed: %w", err)
	}
	run, _, err := s.launchWorkflow(ctx, who, idempotency{}, launch, first)
	return run, err
}
