// Package slack holds what the messages that go to Slack share with the trigger that hears their buttons.
package slack

import "strings"

// The action_id of each button. Its value is the ID of a run.
const (
	ActionApprove = "approve"
	ActionDeny    = "deny"
)

// The block_id of the buttons says who takes them away once they are pressed.
const (
	// BlockOnce is in a message that only the answer to the press can change.
	BlockOnce = "approval"
	// BlockLive is in a message that a bot keeps up to date.
	BlockLive = "approval-live"
)

// Block is a Block Kit block.
type Block = map[string]any

// Escape makes text unable to hold a mention or a disguised link.
var Escape = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace

// Unescape returns the text that a person typed.
var Unescape = strings.NewReplacer("&amp;", "&", "&lt;", "<", "&gt;", ">").Replace

// Section shows mrkdwn, in which Slack is not to look for bare mentions and links.
func Section(mrkdwn string) Block {
	return Block{"type": "section", "text": Block{"type": "mrkdwn", "text": mrkdwn, "verbatim": true}}
}

// ApprovalButtons approve or deny a run.
func ApprovalButtons(runID, blockID string) Block {
	button := func(action, label, style string) Block {
		return Block{"type": "button", "action_id": action, "value": runID, "style": style, "text": Block{"type": "plain_text", "text": label}}
	}
	return Block{"type": "actions", "block_id": blockID, "elements": []Block{button(ActionApprove, "Approve", "primary"), button(ActionDeny, "Deny", "danger")}}
}
