package trigger

import (
	"maps"
	"slices"
	"strings"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/playhook/playhook/internal/egress"
	"github.com/playhook/playhook/service/internal/access"
	"github.com/playhook/playhook/service/internal/fault"
)

// Definition is a trigger as it is put and stored.
type Definition struct {
	Kind string `json:"kind"`
	// Secret is what the sender signs with, or sends as its token.
	Secret    string   `json:"secret,omitempty"`
	Templates []string `json:"templates"`

	// Users gives each chat user's scopes, by their ID. Team, if set, is the only team that is heard.
	Users map[string][]access.Scope `json:"users,omitempty"`
	Team  string                    `json:"team,omitempty"`
	// AppToken turns on Slack's Socket Mode. With BotToken, each run gets a message that is kept up to date.
	AppToken string `json:"app_token,omitempty"`
	BotToken string `json:"bot_token,omitempty"`
	APIURL   string `json:"api_url,omitempty"`
	// ReplyURL is an incoming webhook that hears how runs end, in place of the command's short-lived response_url.
	ReplyURL string `json:"reply_url,omitempty"`

	// When, Parameters and Labels are expressions on what the sender posted.
	When       string            `json:"when,omitempty"`
	Parameters map[string]string `json:"parameters,omitempty"`
	Labels     map[string]string `json:"labels,omitempty"`
}

const (
	kindSlack        = "slack"
	kindMattermost   = "mattermost"
	kindGitHub       = "github"
	kindGitLab       = "gitlab"
	kindAlertmanager = "alertmanager"
	kindStandard     = "standard"
)

var (
	chatKinds  = []string{kindSlack, kindMattermost}
	eventKinds = []string{kindGitHub, kindGitLab, kindAlertmanager, kindStandard}
	chatScopes = []access.Scope{access.Read, access.Launch, access.Approve, access.Admin}
)

// Validate refuses a definition that cannot work, or that has a field which its kind would not use.
func (d Definition) Validate() error {
	if kinds := slices.Concat(chatKinds, eventKinds); !slices.Contains(kinds, d.Kind) {
		return fault.Invalidf("kind must be one of %s", strings.Join(kinds, ", "))
	}
	for _, field := range []struct {
		name  string
		given bool
		kinds []string
	}{
		{"users", len(d.Users) > 0, chatKinds}, {"team", d.Team != "", chatKinds}, {"reply_url", d.ReplyURL != "", chatKinds},
		{"app_token", d.AppToken != "", []string{kindSlack}}, {"bot_token", d.BotToken != "", []string{kindSlack}},
		{"api_url", d.APIURL != "", []string{kindSlack}},
		{"when", d.When != "", eventKinds}, {"parameters", len(d.Parameters) > 0, eventKinds}, {"labels", len(d.Labels) > 0, eventKinds},
	} {
		if field.given && !slices.Contains(field.kinds, d.Kind) {
			return fault.Invalidf("%s is not for a %s trigger, only for %s", field.name, d.Kind, strings.Join(field.kinds, ", "))
		}
	}
	if d.Secret == "" && d.AppToken == "" {
		return fault.Invalidf("secret is required")
	}
	if slices.Contains(chatKinds, d.Kind) {
		return d.validateChat()
	}
	if len(d.Templates) != 1 {
		return fault.Invalidf("templates must name exactly one template for a %s trigger", d.Kind)
	}
	if _, err := standardwebhooks.NewWebhook(d.Secret); err != nil && d.Kind == kindStandard {
		return fault.Invalidf("secret must be whsec_ and the base64 of the key")
	}
	return d.checkExpressions()
}

func (d Definition) validateChat() error {
	switch {
	case len(d.Templates) == 0:
		return fault.Invalidf("templates must name at least one template")
	case len(d.Users) == 0:
		return fault.Invalidf("users must give the scopes of at least one user's ID")
	case d.BotToken != "" && d.ReplyURL != "":
		return fault.Invalidf("give bot_token or reply_url, not both")
	}
	for _, user := range slices.Sorted(maps.Keys(d.Users)) {
		for _, scope := range d.Users[user] {
			if !slices.Contains(chatScopes, scope) {
				return fault.Invalidf("users: %s has the scope %q, but a chat knows only %v", user, scope, chatScopes)
			}
		}
	}
	for name, address := range map[string]string{"api_url": d.APIURL, "reply_url": d.ReplyURL} {
		if err := (egress.Guard{}).CheckURL(address); address != "" && err != nil {
			return fault.Invalidf("%s: %v", name, err)
		}
	}
	return nil
}
