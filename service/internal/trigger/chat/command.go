package chat

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/playhook/playhook/db"
	"github.com/playhook/playhook/internal/lang/diag"
	"github.com/playhook/playhook/internal/lang/shlex"
	"github.com/playhook/playhook/service/internal/authz"
	"github.com/playhook/playhook/service/internal/fault"
	"github.com/playhook/playhook/service/internal/trigger"
)

// command is a slash command, in the fields that Slack and Mattermost share.
type command struct {
	Team        string `json:"team_id"`
	Channel     string `json:"channel_id"`
	User        string `json:"user_id"`
	UserName    string `json:"user_name"`
	Command     string `json:"command"`
	Text        string `json:"text"`
	ResponseURL string `json:"response_url"`
	// ID is the same if the chat sends the command again.
	ID string `json:"trigger_id"`
}

func commandFromForm(form url.Values) command {
	return command{
		Team: form.Get("team_id"), Channel: form.Get("channel_id"),
		User: form.Get("user_id"), UserName: form.Get("user_name"), Command: form.Get("command"), Text: form.Get("text"),
		ResponseURL: form.Get("response_url"), ID: form.Get("trigger_id"),
	}
}

// straightQuotes undoes what phones and chat clients do to typed quotes.
var straightQuotes = strings.NewReplacer("“", `"`, "”", `"`, "‘", "'", "’", "'", "\u00a0", " ")

func (s *Service) execute(ctx context.Context, t trigger.Trigger, c command) (answer, error) {
	_, known := t.Users[c.User]
	if !known || t.Team != "" && c.Team != t.Team {
		return answer{}, fault.Forbiddenf("You may not use this command: user %s of team %s is not among its users.",
			c.User, c.Team)
	}
	who, err := s.rights.OfChatUser(ctx, t.Name, t.Trigger, c.User, c.UserName)
	if err != nil {
		return answer{}, err
	}
	words, err := shlex.Split(straightQuotes.Replace(c.Text))
	if err != nil {
		return answer{}, fault.Invalidf("The command cannot be read: %v.", err)
	}
	if len(words) == 0 || words[0] == "help" {
		return s.help(ctx, t, c)
	}
	// A template may be called "status" too. It is meant unless the one word after it could be a run's ID.
	verb, isTemplate := words[0], slices.Contains(t.Templates, words[0])
	if isVerb := slices.Contains([]string{"approve", "deny", "cancel", "status", "retry"}, verb); isVerb {
		if len(words) == 2 && !strings.Contains(words[1], "=") {
			return s.actOnRun(ctx, t, c, who, verb, strings.Trim(words[1], "`"))
		}
		if !isTemplate {
			return answer{}, fault.Invalidf("%s takes the ID of one run.", verb)
		}
	}
	if !isTemplate {
		return answer{}, fault.Invalidf("There is no template %q here%s. Try help.", verb, diag.Suggest(verb, t.Templates))
	}
	return s.launchCommand(ctx, t, c, who, verb, words[1:])
}

func (s *Service) actOnRun(ctx context.Context, t trigger.Trigger, c command, who authz.Identity, verb, target string) (answer, error) {
	runID, step, _ := strings.Cut(target, "/")
	run, err := s.runs.Get(ctx, who, runID)
	if err != nil {
		return answer{}, err
	}
	// A person may have launched it through another command.
	if !slices.Contains(t.Templates, run.Template) {
		return answer{}, fault.Invalidf("Run %s is not of a template that this command serves.", runID)
	}
	done := map[string]string{"approve": "approved", "deny": "denied", "cancel": "canceled"}[verb]
	switch decides := verb == "approve" || verb == "deny"; {
	case decides && run.IsWorkflow:
		run, err = s.runs.DecideStep(ctx, who, db.StepRef{RunID: runID, Name: step}, authz.Action(verb), "")
	case step != "":
		return answer{}, fault.Invalidf("Only approve and deny take a step, and only of a workflow's run.")
	case verb == "status":
		return answer{text: describeRun(run), run: run}, nil
	case verb == "retry":
		return s.retryCommand(ctx, t, c, who, run)
	case verb == "approve":
		run, err = s.runs.Approve(ctx, who, runID, "")
	case verb == "deny":
		run, err = s.runs.Deny(ctx, who, runID, "")
	default:
		run, err = s.runs.Cancel(ctx, who, runID)
	}
	if err != nil {
		return answer{}, err
	}
	return answer{text: fmt.Sprintf("%s %s run %s of %s.", who.Name, done, target, run.Template), public: true, run: run}, nil
}
