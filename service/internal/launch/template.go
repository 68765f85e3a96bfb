package launch

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/playhook/playhook/db"
	"github.com/playhook/playhook/executor"
	"github.com/playhook/playhook/internal/rest"
	"github.com/playhook/playhook/service/internal/access"
	"github.com/playhook/playhook/service/internal/fault"
	"github.com/playhook/playhook/webhooks"
)

const defaultApprovalSeconds = 24 * 60 * 60

// Template is a stored template, with only a summary of its run. Its Parameters and Schedule may hold secrets:
// see ShowTemplate. It is a thing's Body, and the whole run request is the thing's Bulk.
type Template = rest.Template

// TemplateLaunch asks for a run of a template.
type TemplateLaunch struct {
	Name string
	// Parameters is a JSON object.
	Parameters json.RawMessage
	// TextParameters are converted to their declared types, as for text from a chat.
	TextParameters map[string]string
	// Labels are added to the template's, and win over them.
	Labels map[string]string
	// IdempotencyKey makes a repeat by the same identity return the same run. Webhooks may differ in a repeat.
	IdempotencyKey string `json:"-"`
	// Webhooks are more subscriptions for this run alone.
	Webhooks []webhooks.Request `json:"-"`
}

// LaunchTemplate starts a template. Created is false if the idempotency key was known.
func (l *Launcher) LaunchTemplate(ctx context.Context, who access.Identity, launch TemplateLaunch) (run *db.Run, created bool, err error) {
	if err := who.MayLaunch(launch.Name); err != nil {
		return nil, false, err
	}
	return l.once(ctx, who, launch.IdempotencyKey, launch, func() (order, error) { return l.templateOrder(ctx, launch) })
}

func (l *Launcher) templateOrder(ctx context.Context, launch TemplateLaunch) (order, error) {
	thing, err := l.store.Thing(ctx, db.KindTemplate, launch.Name)
	if err != nil {
		return order{}, err
	}
	template, err := templateOf(thing)
	if err != nil {
		return order{}, err
	}
	declared, err := declareParameters(template.Parameters)
	if err != nil {
		return order{}, err
	}
	values, err := declared.resolve(launch.Parameters, launch.TextParameters)
	if err != nil {
		return order{}, err
	}
	request := rest.RunRequest{Labels: map[string]string{}}
	if err := json.Unmarshal(thing.Bulk, &request); err != nil {
		return order{}, err
	}
	maps.Copy(request.Labels, launch.Labels)
	if err := checkLabels(request.Labels); err != nil {
		return order{}, err
	}
	frozen, err := l.freeze(ctx, request, template.Controller)
	frozen.Parameters, frozen.Secrets, frozen.ApprovalSeconds = values.encode(), declared.secrets(values), approvalSeconds(template)
	return order{snapshot: frozen, template: launch.Name, shownParameters: declared.masked(values).encode(), moreWebhooks: launch.Webhooks}, err
}

func approvalSeconds(template Template) int {
	if !template.Approval {
		return 0
	}
	return cmp.Or(template.ApprovalTimeout, defaultApprovalSeconds)
}

// Template returns one template.
func (l *Launcher) Template(ctx context.Context, name string) (Template, error) {
	thing, err := l.store.Thing(ctx, db.KindTemplate, name)
	if err != nil {
		return Template{}, err
	}
	return templateOf(thing)
}

// Templates returns all templates, by name.
func (l *Launcher) Templates(ctx context.Context) ([]Template, error) {
	var templates []Template
	for page := (db.Page{}); ; {
		things, err := l.store.Things(ctx, db.KindTemplate, page)
		if err != nil {
			return nil, err
		}
		for _, thing := range things.Items {
			template, err := templateOf(thing)
			if err != nil {
				return nil, err
			}
			templates = append(templates, template)
		}
		if page.Cursor = things.Next; page.Cursor == "" {
			return templates, nil
		}
	}
}

func templateOf(thing *db.Thing) (template Template, err error) {
	err = json.Unmarshal(thing.Body, &template)
	template.Name, template.UpdatedAt, template.UpdatedBy = thing.Name, thing.UpdatedAt, thing.UpdatedBy
	return template, err
}

// ShowTemplate returns a stored template without the values of its secret parameters.
func ShowTemplate(thing *db.Thing) (Template, error) {
	template, err := templateOf(thing)
	if err != nil {
		return template, err
	}
	declared, err := declareParameters(template.Parameters)
	if err != nil {
		return template, err
	}
	template.Parameters = declared.shownSchema()
	if schedule := template.Schedule; schedule != nil && schedule.Parameters != nil {
		values, err := parseValues(schedule.Parameters)
		schedule.Parameters = declared.masked(values).encode()
		return template, err
	}
	return template, nil
}

// SecretParameters names the parameters of a template whose values are never shown.
func SecretParameters(template Template) ([]string, error) {
	declared, err := declareParameters(template.Parameters)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(slices.Sorted(maps.Keys(declared.properties)), func(name string) bool { return !declared.secret(name) }), nil
}

// PutTemplate checks a template as far as can be done before a launch, and stores it.
func (l *Launcher) PutTemplate(ctx context.Context, who access.Identity, name string, request rest.TemplateRequest) (*db.Thing, error) {
	if err := l.checkTemplate(ctx, request); err != nil {
		return nil, err
	}
	summary, err := summarize(request.Run)
	if err != nil {
		return nil, err
	}
	thing := db.Thing{Kind: db.KindTemplate, Name: name}
	thing.Body, err = json.Marshal(Template{
		Description: request.Description, Run: summary, Parameters: request.Parameters, Approval: request.Approval,
		ApprovalTimeout: request.ApprovalTimeout, Controller: request.Controller, Schedule: request.Schedule,
	})
	if err != nil {
		return nil, err
	}
	if thing.Bulk, err = json.Marshal(request.Run); err != nil {
		return nil, err
	}
	return l.store.PutThing(ctx, who.Actor(), thing)
}

func (l *Launcher) checkTemplate(ctx context.Context, request rest.TemplateRequest) error {
	if request.ApprovalTimeout != 0 && !request.Approval {
		return fault.Invalidf("approval_timeout needs approval: true")
	}
	declared, err := declareParameters(request.Parameters)
	if err != nil {
		return err
	}
	if err := declared.checkDefaults(); err != nil {
		return err
	}
	if request.Schedule != nil {
		if _, err := declared.resolve(request.Schedule.Parameters, nil); err != nil {
			return fmt.Errorf("schedule: %w", err)
		}
	}
	if _, err := l.subscriptions(request.Run.Webhooks); err != nil {
		return err
	}
	if request.Run.Project != "" {
		return l.checkNames(ctx, request.Run)
	}
	frozen, err := l.freeze(ctx, request.Run, request.Controller)
	if err != nil {
		return err
	}
	return l.checkWithSamples(ctx, frozen, declared)
}

// checkWithSamples validates a playbook whose parameters are not known yet. A fault that two different texts
// both meet is the playbook's own; any other may be that of the sample, as in `import_playbook: "{{ name }}.yml"`.
func (l *Launcher) checkWithSamples(ctx context.Context, frozen snapshot, declared *declaration) error {
	frozen.Parameters = declared.samples("all").encode()
	first, err := l.inspect(ctx, &frozen)
	if err != nil || len(first.Errors) == 0 {
		return err
	}
	frozen.Parameters = declared.samples("1").encode()
	second, err := l.inspect(ctx, &frozen)
	if err != nil {
		return err
	}
	return refusal(slices.DeleteFunc(first.Errors, func(p executor.Problem) bool { return !slices.Contains(second.Errors, p) }))
}

// checkNames is all that is checked of a run from a project, whose content is not settled until it is launched.
func (l *Launcher) checkNames(ctx context.Context, run rest.RunRequest) error {
	if _, err := l.store.Thing(ctx, db.KindProject, run.Project); err != nil {
		return fault.Named(err)
	}
	run.Project = ""
	frozen, err := l.freeze(ctx, run, false)
	if err == nil {
		_, err = l.grant(ctx, &frozen)
	}
	return err
}

func summarize(r rest.RunRequest) (rest.RunSummary, error) {
	extraVars, err := parseValues(r.ExtraVars)
	return rest.RunSummary{
		PlaybookPath: r.PlaybookPath, Module: r.Module, Hosts: r.Hosts, Project: r.Project, InventoryName: r.InventoryName,
		InventoryPath: r.InventoryPath, Credentials: r.Credentials, ExtraVarNames: slices.Sorted(maps.Keys(extraVars)),
		Limit: r.Limit, Tags: r.Tags, SkipTags: r.SkipTags, Check: r.Check, Become: r.Become, Timeout: r.Timeout, Labels: r.Labels, Lock: r.Lock,
	}, err
}
