package format

import (
	"context"
	"net/http"
	"time"
)

// mattermostLimit is where Mattermost starts to split a text into several posts.
const mattermostLimit = 16383

func newMattermost(config Config) (Format, error) {
	type options struct {
		Channel  string `json:"channel,omitempty"`
		Username string `json:"username,omitempty"`
		// ResponseType is for a URL that is a slash command's response_url.
		ResponseType string `json:"response_type,omitempty"`
	}
	var given options
	if err := config.decodeOptions(&given); err != nil {
		return nil, err
	}
	if err := checkResponseType(given.ResponseType); err != nil {
		return nil, err
	}
	return chat{pace: time.Second, post: func(ctx context.Context, d *Delivery, msg message) error {
		_, err := d.call(ctx, http.MethodPost, config.URL, struct {
			options
			Text string `json:"text"`
		}{given, fit(msg, mattermostLimit, message.markdown)}, nil)
		return err
	}}, nil
}

func checkResponseType(responseType string) error {
	if responseType == "" {
		return nil
	}
	return oneOf("response_type", responseType, "in_channel", "ephemeral")
}
