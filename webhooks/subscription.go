package webhooks

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"time"

	"github.com/playhook/playhook/db"
)

// Request describes a new subscription.
type Request struct {
	URL string `json:"url"`
	// Events are types of event, in which * matches any characters. Empty means the format's usual ones.
	Events []string `json:"events,omitempty"`
	// Labels must all be on a run for its events to be delivered.
	Labels map[string]string `json:"labels,omitempty"`
	// Secret signs the deliveries. If it is empty, one is made.
	Secret  string            `json:"secret,omitempty"`
	Headers map[string]string `json:"headers,omitempty"`
	// Format defaults to json. Options is a JSON object of that format's options.
	Format   string          `json:"format,omitempty"`
	Options  json.RawMessage `json:"options,omitempty"`
	Disabled bool            `json:"disabled,omitempty"`
}

// Patch changes a subscription. Each field that is not nil replaces the old one whole.
type Patch struct {
	URL      *string           `json:"url,omitzero"`
	Events   []string          `json:"events,omitzero"`
	Labels   map[string]string `json:"labels,omitzero"`
	Secret   *string           `json:"secret,omitzero"`
	Headers  map[string]string `json:"headers,omitzero"`
	Format   *string           `json:"format,omitzero"`
	Options  json.RawMessage   `json:"options,omitzero"`
	Disabled *bool             `json:"disabled,omitzero"`
}

// Rotation asks for a new secret.
type Rotation struct {
	// Secret is the new one. If it is empty, one is made.
	Secret string `json:"secret,omitempty"`
	// GraceSeconds is how long deliveries carry the old signature too. The default is a day.
	GraceSeconds *int `json:"grace_seconds,omitempty"`
}

// Subscription is what may be shown of a subscription. Credentials in URL and Options are replaced by ***.
type Subscription struct {
	ID string `json:"id"`
	// RunID is set if it is for one run alone.
	RunID       string            `json:"run_id,omitempty"`
	URL         string            `json:"url"`
	Events      []string          `json:"events"`
	Labels      map[string]string `json:"labels"`
	Format      string            `json:"format"`
	Options     json.RawMessage   `json:"options"`
	HeaderNames []string          `json:"header_names"`
	Disabled    bool              `json:"disabled"`
	// Secret is set only by the call that made it.
	Secret string `json:"secret,omitempty"`
	// LastError, FailingSince and NextAttemptAt are set while the receiver is down.
	LastError     string     `json:"last_error,omitempty"`
	FailingSince  *time.Time `json:"failing_since,omitempty"`
	NextAttemptAt *time.Time `json:"next_attempt_at,omitempty"`
	CreatedAt     time.Time  `json:"created_at"`
	UpdatedAt     time.Time  `json:"updated_at"`
}

const (
	defaultGrace = 24 * time.Hour
	longestGrace = 30 * 24 * time.Hour
	// maxKeys bounds the signatures on a delivery when rotations follow each other closely.
	maxKeys = 4
)

// Create stores a subscription. It gets the events that happen from now on.
func (o *Outbox) Create(ctx context.Context, request Request) (Subscription, error) {
	made := ""
	if request.Secret == "" {
		made = newSecret()
		request.Secret = made
	}
	fresh, err := o.Prepare(request)
	if err != nil {
		return Subscription{}, err
	}
	webhook, err := o.store.CreateWebhook(ctx, fresh)
	if err != nil {
		return Subscription{}, err
	}
	return show(webhook, made)
}

// Prepare checks a subscription to one run, and returns it in the form that [db.WithWebhooks] takes.
func (o *Outbox) Prepare(request Request) (db.Webhook, error) {
	key, err := decodeSecret(cmp.Or(request.Secret, newSecret()))
	if err != nil {
		return db.Webhook{}, err
	}
	encoded, err := o.encode(settings{
		URL: request.URL, Events: request.Events, Labels: request.Labels, Headers: request.Headers,
		Format: cmp.Or(request.Format, "json"), Options: request.Options, Keys: []signingKey{{Key: key}},
	})
	return db.Webhook{Settings: encoded, Disabled: request.Disabled}, err
}

// Get returns one subscription.
func (o *Outbox) Get(ctx context.Context, id string) (Subscription, error) {
	webhook, err := o.store.Webhook(ctx, id)
	if err != nil {
		return Subscription{}, err
	}
	return show(webhook, "")
}

// List returns the subscriptions that are not for one run alone, newest first.
func (o *Outbox) List(ctx context.Context, page db.Page) (db.List[Subscription], error) {
	stored, err := o.store.Webhooks(ctx, page)
	list := db.List[Subscription]{Items: make([]Subscription, len(stored.Items)), Next: stored.Next}
	for i := 0; err == nil && i < len(stored.Items); i++ {
		list.Items[i], err = show(stored.Items[i], "")
	}
	return list, err
}

// Update changes a subscription, for the events that are waiting too, and tries those again at once.
func (o *Outbox) Update(ctx context.Context, id string, patch Patch) (Subscription, error) {
	return o.change(ctx, id, "", func(webhook *db.Webhook, s *settings) error {
		if patch.Disabled != nil {
			webhook.Disabled = *patch.Disabled
		}
		return patch.apply(s)
	})
}

func (p Patch) apply(s *settings) error {
	old, err := s.newFormat()
	if err != nil {
		return err
	}
	if p.URL != nil && *p.URL != shownURL(s.URL, old.Traits().SecretPath) {
		s.URL = *p.URL
	}
	if p.Events != nil {
		s.Events = p.Events
	}
	if p.Labels != nil {
		s.Labels = p.Labels
	}
	if p.Headers != nil {
		s.Headers = p.Headers
	}
	if p.Format != nil {
		s.Format = *p.Format
	}
	if p.Options != nil {
		s.Options = keepHiddenOptions(p.Options, s.Options, old.Traits().SecretOptions)
	}
	if p.Secret != nil {
		var key []byte
		key, err = decodeSecret(*p.Secret)
		s.Keys = []signingKey{{Key: key}}
	}
	return err
}

// Rotate gives a subscription a new secret. For a while deliveries are signed with both.
func (o *Outbox) Rotate(ctx context.Context, id string, rotation Rotation) (Subscription, error) {
	grace := defaultGrace
	if seconds := rotation.GraceSeconds; seconds != nil {
		if most := int(longestGrace.Seconds()); *seconds < 0 || *seconds > most {
			return Subscription{}, invalid("grace_seconds must be from 0 to %d", most)
		}
		grace = time.Duration(*seconds) * time.Second
	}
	made := ""
	if rotation.Secret == "" {
		made = newSecret()
	}
	key, err := decodeSecret(cmp.Or(rotation.Secret, made))
	if err != nil {
		return Subscription{}, err
	}
	return o.change(ctx, id, made, func(_ *db.Webhook, s *settings) error {
		now, keys := time.Now(), []signingKey{{Key: key}}
		for _, old := range s.Keys {
			if end := now.Add(grace); !old.expired(end) {
				old.Expires = end
			}
			if !old.expired(now) && len(keys) < maxKeys {
				keys = append(keys, old)
			}
		}
		s.Keys = keys
		return nil
	})
}

func (o *Outbox) change(ctx context.Context, id, madeSecret string, edit func(*db.Webhook, *settings) error) (Subscription, error) {
	webhook, err := o.store.UpdateWebhook(ctx, id, func(webhook *db.Webhook) error {
		s, err := decodeSettings(webhook)
		if err != nil {
			return err
		}
		if err := edit(webhook, &s); err != nil {
			return err
		}
		webhook.LastError = ""
		webhook.Settings, err = o.encode(s)
		return err
	})
	if err != nil {
		return Subscription{}, err
	}
	return show(webhook, madeSecret)
}

// Delete removes a subscription, with its deliveries and whatever it had yet to get.
func (o *Outbox) Delete(ctx context.Context, id string) error { return o.store.DeleteWebhook(ctx, id) }

func show(webhook *db.Webhook, madeSecret string) (Subscription, error) {
	e, err := newEndpoint(webhook)
	if err != nil {
		return Subscription{}, err
	}
	labels := map[string]string{}
	maps.Copy(labels, e.Labels)
	names := slices.AppendSeq([]string{}, maps.Keys(e.Headers))
	slices.Sort(names)
	return Subscription{
		ID: webhook.ID, RunID: webhook.RunID, URL: shownURL(e.URL, e.traits.SecretPath), Events: slices.Clone(e.events(e.traits)),
		Labels: labels, Format: e.Format, Options: shownOptions(e.Options, e.traits.SecretOptions), HeaderNames: names,
		Disabled: webhook.Disabled, Secret: madeSecret,
		LastError: webhook.LastError, FailingSince: webhook.FailingSince, NextAttemptAt: webhook.RetryAt,
		CreatedAt: webhook.CreatedAt, UpdatedAt: webhook.UpdatedAt,
	}, nil
}
