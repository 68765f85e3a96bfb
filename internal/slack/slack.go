// Package slack holds what the messages that go to Slack share with the trigger that hears their buttons.
package slack

import "strings"

// The action_id of each button. Its value is the ID of a run.
const (
	ActionApprove = "approve"
	ActionDeny    = "deny"
)

// Block is a Block Kit block.
type Block = map[string]any

// Escape makes text unable to hold a mention or a disguised link.
var Escape = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace

// Section shows mrkdwn, in which Slack is not to look for bare mentions and links.
func Section(mrkdwn string) Block {
	return Block{"type": "section", "text": Block{"type": "mrkdwn", "text": mrkdwn, "verbatim": true}}
}

// ApprovalButtons approve or deny a run.
func ApprovalButtons(runID string) Block {
	button := func(action, label, style string) Block {
		return Block{"type": "button", "action_id": action, "value": runID, "style": style, "text": Block{"type": "plain_text", "text": label}}
	}
	return Block{"type": "actions", "elements": []Block{button(ActionApprove, "Approve", "primary"), button(ActionDeny, "Deny", "danger")}}
}
