package trigger

// The test of a whole service cannot be in this package, which the service imports.
var (
	Call         = call
	Eventually   = eventually
	WantWords    = wantWords
	SlackHeaders = slackHeaders
	CommandForm  = commandForm
	PressPayload = pressPayload
)
