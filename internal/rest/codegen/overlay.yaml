overlay: 1.0.0
info:
  title: Go types for openapi.yaml, kept apart so that the published file suits every generator
  version: "1"
actions:
  # Free-form JSON stays raw: a Go map would lose the order of keys and round numbers.
  - target: $.components.schemas['Object','ParameterSchema','Event']
    update: {x-go-type: json.RawMessage}
  - target: $.components.schemas.RunRequest.properties.args
    update: {x-go-type: json.RawMessage}
  - target: $.components.schemas.TriggerRequest
    update: {x-go-type: json.RawMessage}
  - target: $.components.schemas.WebhookRequest
    update: {x-go-type: webhooks.Request, x-go-type-import: {path: github.com/playhook/playhook/webhooks}}
  - target: $.components.schemas.WebhookChange
    update: {x-go-type: webhooks.Patch, x-go-type-import: {path: github.com/playhook/playhook/webhooks}}
  - target: $.components.schemas.WebhookRotation
    update: {x-go-type: webhooks.Rotation, x-go-type-import: {path: github.com/playhook/playhook/webhooks}}
  - target: $.components.schemas.Webhook
    update: {x-go-type: webhooks.Subscription, x-go-type-import: {path: github.com/playhook/playhook/webhooks}}
  - target: $.components.schemas.WebhookTest
    update: {x-go-type: webhooks.TestResult, x-go-type-import: {path: github.com/playhook/playhook/webhooks}}
  - target: $.components.schemas.Delivery
    update: {x-go-type: webhooks.Delivery, x-go-type-import: {path: github.com/playhook/playhook/webhooks}}
  - target: $.components.schemas.Fault
    update: {x-go-type: executor.Problem, x-go-type-import: {path: github.com/playhook/playhook/executor}}
  - target: $.components.schemas.HostStats
    update: {x-go-type: executor.HostStats, x-go-type-import: {path: github.com/playhook/playhook/executor}}
  - target: $.components.schemas.RunFile
    update: {x-go-type: File}
  - target: $.components.schemas.Labels
    update: {x-go-type: "map[string]string"}
  - target: $.components.schemas.Next
    update: {x-go-type: "*string"}
  - target: $.components.schemas.OptionalTime
    update: {x-go-type: "*time.Time"}
  - target: $.components.schemas.RunRequest.properties.poll
    update: {x-go-type-skip-optional-pointer: false}
  - target: $.components.schemas.Run.properties.ok
    update: {x-go-type-skip-optional-pointer: false}
  - target: $.components.schemas.Schedule
    update: {x-go-type-skip-optional-pointer: false}
  # Webhook bodies are stored events, and package trigger serves inbound hooks, whose signatures cover the raw body.
  - target: $.webhooks
    remove: true
  - target: $.paths['/hooks/{name}']
    remove: true
