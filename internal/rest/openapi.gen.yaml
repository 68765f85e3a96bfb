openapi: 3.1.0
info:
  title: playhook
  version: "1"
  summary: Runs Ansible-format playbooks over SSH, and reports by signed webhooks.
  description: |
    Send `Authorization: Bearer TOKEN`. An operation's `security` lists the scopes that open it: one is enough,
    and `admin` opens all. Without `read`, a token reads only the runs that it launched. A token that lists
    `templates` reads and approves only those and their runs, and the runs that it launched.

    A user, with a token or a session's cookie, reaches only what their roles in teams allow.

    Errors are `application/problem+json` (RFC 9457): 400 unreadable, 401 no valid token, 403 a missing right,
    404 no such thing or hidden from the caller, 409 at odds with the present state, 412 changed since it was read,
    413 past a size limit, 422 readable but wrong, 429 with `Retry-After`,
    503 the store cannot be written. An unknown field is a 422 that names it.

    A body may have 1 MiB, unless the operation's `x-max-body-mib` says more.
    Lists are `{items, next}`: pass `next` as `cursor` until it is null. Times are RFC 3339 in UTC.
    Secrets are write-only, and so are a run's `extra_vars` values, files and inventory.
    Later releases add fields, events and values, so ignore those that you do not know.
  license: {name: Apache-2.0, identifier: Apache-2.0}
servers:
  - url: /
tags:
  - {name: runs, description: "A run is one playbook, or one module, on an inventory."}
  - {name: jobs, description: "Async jobs on hosts, which may outlive their run."}
  - {name: webhooks, description: Subscriptions to events and their deliveries.}
  - {name: templates, description: Stored run requests with typed parameters.}
  - {name: workflows, description: "Graphs of templates, approvals and other workflows."}
  - {name: triggers, description: Chat commands and inbound hooks that launch templates.}
  - {name: stored, description: "Credentials, host keys, inventories and projects."}
  - {name: access, description: "Users, teams, sessions, tokens and the audit log."}
  - {name: service, description: "Health, metrics and modules."}

paths:
  /v1/runs:
    post:
      operationId: submitRun
      tags: [runs]
      summary: Submit a run
      description: The run is checked and stored before the answer. A fault in its playbook or inventory is a 422 with `errors`.
      security: [{token: [run]}]
      x-max-body-mib: 64
      parameters:
        - $ref: "#/components/parameters/Wait"
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/RunRequest"}
            example: {module: command, args: uptime, inventory: localhost ansible_connection=local}
      responses:
        "200": {$ref: "#/components/responses/EndedRun"}
        "202": {$ref: "#/components/responses/AcceptedRun"}
        default: {$ref: "#/components/responses/Failure"}
    get:
      operationId: listRuns
      tags: [runs]
      summary: List runs, newest first
      security: [{token: [read]}, {token: [run]}, {token: [launch]}]
      parameters:
        - {name: status, in: query, schema: {$ref: "#/components/schemas/RunStatus"}}
        - {name: template, in: query, schema: {type: string}}
        - {name: host, in: query, description: A host that the run targets., schema: {type: string}}
        - {name: inventory_name, in: query, schema: {type: string}}
        - {name: launched_by, in: query, description: An identity's id or name., schema: {type: string}}
        - {name: ok, in: query, description: Only settled runs with this `ok`., schema: {type: boolean}}
        - {name: delivery_failing, in: query, description: "If true, only the runs that have `delivery_failing`.", schema: {type: boolean}}
        - $ref: "#/components/parameters/Since"
        - $ref: "#/components/parameters/Until"
        - name: label
          in: query
          description: "`key=value`. With several, a run must have them all."
          schema: {type: array, maxItems: 16, items: {type: string, pattern: "^[^=]+="}}
        - $ref: "#/components/parameters/Cursor"
        - $ref: "#/components/parameters/Limit"
      responses:
        "200":
          description: A page of runs.
          content: {application/json: {schema: {$ref: "#/components/schemas/RunPage"}}}
        default: {$ref: "#/components/responses/Failure"}
  /v1/runs/{id}:
    get:
      operationId: getRun
      tags: [runs]
      summary: Read a run, or wait for its end
      security: [{token: [read]}, {token: [run]}, {token: [launch]}]
      parameters:
        - $ref: "#/components/parameters/ID"
        - $ref: "#/components/parameters/Wait"
      responses:
        "200": {$ref: "#/components/responses/CurrentRun"}
        default: {$ref: "#/components/responses/Failure"}
  /v1/runs/{id}/events:
    get:
      operationId: listRunEvents
      tags: [runs]
      summary: Read or stream a run's events
      description: "With `Accept: text/event-stream` the answer is a stream whose message ids are `seq`, and which ends after `run.settled`."
      security: [{token: [read]}, {token: [run]}, {token: [launch]}]
      parameters:
        - $ref: "#/components/parameters/ID"
        - {name: after, in: query, description: Only events with a greater `seq`., schema: {type: integer, format: int64, minimum: 0}}
        - $ref: "#/components/parameters/Cursor"
        - $ref: "#/components/parameters/Limit"
        - {name: Last-Event-ID, in: header, description: Resumes a stream. It wins over `after`., schema: {type: integer, format: int64, minimum: 0}}
      responses:
        "200":
          description: Events, oldest first.
          content:
            application/json: {schema: {$ref: "#/components/schemas/EventPage"}}
            text/event-stream: {schema: {type: string}}
        "204": {description: "A stream was asked for, and nothing follows: the run has settled."}
        default: {$ref: "#/components/responses/Failure"}
  /v1/runs/{id}/events/{seq}:
    get:
      operationId: getRunEvent
      tags: [runs]
      summary: Read one event whole
      description: Everywhere else, a result that does not fit in 200 KiB is cut and has `truncated`. Here its texts are whole.
      security: [{token: [read]}, {token: [run]}, {token: [launch]}]
      parameters:
        - $ref: "#/components/parameters/ID"
        - {name: seq, in: path, required: true, schema: {type: integer, format: int64, minimum: 1}}
      responses:
        "200":
          description: The event, which may have many megabytes.
          content: {application/json: {schema: {$ref: "#/components/schemas/Event"}}}
        default: {$ref: "#/components/responses/Failure"}
  /v1/runs/{id}/output:
    get:
      operationId: getRunOutput
      tags: [runs]
      summary: Read a run as ansible-playbook would print it
      security: [{token: [read]}, {token: [run]}, {token: [launch]}]
      parameters:
        - $ref: "#/components/parameters/ID"
        - {name: follow, in: query, description: Stream until the run has settled., schema: {type: boolean}}
        - {name: verbosity, in: query, description: "As the number of `-v` flags: 1 shows every result.", schema: {type: integer, minimum: 0, maximum: 6}}
      responses:
        "200": {$ref: "#/components/responses/Text"}
        default: {$ref: "#/components/responses/Failure"}
  /v1/runs/{id}/results:
    get:
      operationId: getRunResults
      tags: [runs]
      summary: Read each host's last result
      security: [{token: [read]}, {token: [run]}, {token: [launch]}]
      parameters:
        - $ref: "#/components/parameters/ID"
      responses:
        "200":
          description: Every targeted host is either contacted or dark.
          content: {application/json: {schema: {$ref: "#/components/schemas/RunResults"}}}
        default: {$ref: "#/components/responses/Failure"}
  /v1/runs/{id}/grid:
    get:
      operationId: getRunGrid
      tags: [runs]
      summary: Read where each task stands on each host
      description: It sums up the run's events so far, with one letter for each task and host.
      security: [{token: [read]}, {token: [run]}, {token: [launch]}]
      parameters:
        - $ref: "#/components/parameters/ID"
      responses:
        "200":
          description: The grid.
          content: {application/json: {schema: {$ref: "#/components/schemas/RunGrid"}}}
        default: {$ref: "#/components/responses/Failure"}
  /v1/runs/{id}/grid/cell:
    get:
      operationId: getRunCell
      tags: [runs]
      summary: Read how one task went on one host
      description: It is a 404 if the host has not started that task.
      security: [{token: [read]}, {token: [run]}, {token: [launch]}]
      parameters:
        - $ref: "#/components/parameters/ID"
        - {name: task, in: query, required: true, description: A task's `id` in the grid., schema: {type: integer, minimum: 0}}
        - {name: host, in: query, required: true, schema: {type: string}}
      responses:
        "200":
          description: The cell.
          content: {application/json: {schema: {$ref: "#/components/schemas/GridCell"}}}
        default: {$ref: "#/components/responses/Failure"}
  /v1/runs/{id}/files:
    get:
      operationId: listRunFiles
      tags: [runs]
      summary: List the files that a run fetched or wrote
      description: They are for whoever could have launched the run, and are removed with it.
      security: [{token: [run]}, {token: [launch]}]
      parameters:
        - $ref: "#/components/parameters/ID"
        - {name: cursor, in: query, description: The `next` of the page before., schema: {type: string, maxLength: 4096}}
        - $ref: "#/components/parameters/Limit"
      responses:
        "200":
          description: A page of files, by path.
          content: {application/json: {schema: {$ref: "#/components/schemas/KeptFilePage"}}}
        default: {$ref: "#/components/responses/Failure"}
  /v1/runs/{id}/files/{path}:
    get:
      operationId: getRunFile
      tags: [runs]
      summary: Download one of a run's files
      security: [{token: [run]}, {token: [launch]}]
      parameters:
        - $ref: "#/components/parameters/ID"
        - {name: path, in: path, required: true, description: Its slashes may be escaped or left as they are., schema: {type: string}}
      responses:
        "200":
          description: The file's bytes.
          content: {application/octet-stream: {schema: {type: string, format: binary}}}
        default: {$ref: "#/components/responses/Failure"}
  /v1/runs/{id}/deliveries:
    get:
      operationId: listRunDeliveries
      tags: [webhooks]
      summary: List the deliveries of a run's events
      security: [{token: [read]}, {token: [run]}, {token: [launch]}]
      parameters:
        - $ref: "#/components/parameters/ID"
        - {name: status, in: query, schema: {$ref: "#/components/schemas/DeliveryStatus"}}
        - $ref: "#/components/parameters/Cursor"
        - $ref: "#/components/parameters/Limit"
      responses:
        "200":
          description: A page of deliveries.
          content: {application/json: {schema: {$ref: "#/components/schemas/DeliveryPage"}}}
        default: {$ref: "#/components/responses/Failure"}
  /v1/runs/{id}/cancel:
    post:
      operationId: cancelRun
      tags: [runs]
      summary: Cancel a run
      description: |
        Kills what runs on the hosts, starts nothing more, and keeps what has finished. Whoever may start the run may cancel it.
        A run that has ended keeps its status, and its open jobs are canceled. It is a 409 once the run has settled.
      security: [{token: [run]}, {token: [launch]}]
      parameters:
        - $ref: "#/components/parameters/ID"
      responses:
        "200": {$ref: "#/components/responses/CurrentRun"}
        default: {$ref: "#/components/responses/Failure"}
  /v1/runs/{id}/retry:
    post:
      operationId: retryRun
      tags: [runs]
      summary: Finish what a run left undone
      description: |
        A host that failed, was dark, or has a detached job that failed starts from the top. Any other does only the plays
        that it had left. The new run has the first one's inputs and labels, and needs approval if that did.
        It is a 409 if the first has not settled or left no work, or if its template is gone, no longer names the run's
        credentials, or no longer accepts its parameters.
      security: [{token: [run]}, {token: [launch]}]
      parameters:
        - $ref: "#/components/parameters/ID"
        - $ref: "#/components/parameters/Wait"
        - $ref: "#/components/parameters/IdempotencyKey"
      responses:
        "200": {$ref: "#/components/responses/EndedRun"}
        "202": {$ref: "#/components/responses/AcceptedRun"}
        default: {$ref: "#/components/responses/Failure"}
  /v1/runs/{id}/approve:
    post:
      operationId: approveRun
      tags: [runs]
      summary: Approve a waiting run
      description: It needs another identity than the one that launched the run. It is a 409 if the run is not waiting.
      security: [{token: [approve]}]
      parameters:
        - $ref: "#/components/parameters/ID"
      requestBody:
        content: {application/json: {schema: {$ref: "#/components/schemas/Decision"}}}
      responses:
        "200": {$ref: "#/components/responses/CurrentRun"}
        default: {$ref: "#/components/responses/Failure"}
  /v1/runs/{id}/deny:
    post:
      operationId: denyRun
      tags: [runs]
      summary: Deny a waiting run
      description: The run ends as `canceled`. It needs another identity than the one that launched the run.
      security: [{token: [approve]}]
      parameters:
        - $ref: "#/components/parameters/ID"
      requestBody:
        content: {application/json: {schema: {$ref: "#/components/schemas/Decision"}}}
      responses:
        "200": {$ref: "#/components/responses/CurrentRun"}
        default: {$ref: "#/components/responses/Failure"}
  /v1/validate:
    post:
      operationId: validateRun
      tags: [runs]
      summary: Check a run request without running it
      security: [{token: [run]}]
      x-max-body-mib: 64
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/RunRequest"}}}
      responses:
        "200":
          description: Every fault that was found in the playbook and inventory, and what the run would do.
          content: {application/json: {schema: {$ref: "#/components/schemas/Validation"}}}
        default: {$ref: "#/components/responses/Failure"}

  /v1/jobs:
    get:
      operationId: listJobs
      tags: [jobs]
      summary: List async jobs
      security: [{token: [read]}, {token: [run]}, {token: [launch]}]
      parameters:
        - {name: run_id, in: query, schema: {type: string}}
        - {name: host, in: query, schema: {type: string}}
        - {name: status, in: query, schema: {$ref: "#/components/schemas/JobStatus"}}
        - $ref: "#/components/parameters/Cursor"
        - $ref: "#/components/parameters/Limit"
      responses:
        "200":
          description: A page of jobs.
          content: {application/json: {schema: {$ref: "#/components/schemas/JobPage"}}}
        default: {$ref: "#/components/responses/Failure"}
  /v1/jobs/{id}:
    get:
      operationId: getJob
      tags: [jobs]
      summary: Read a job
      security: [{token: [read]}, {token: [run]}, {token: [launch]}]
      parameters:
        - $ref: "#/components/parameters/ID"
      responses:
        "200": {$ref: "#/components/responses/CurrentJob"}
        default: {$ref: "#/components/responses/Failure"}
  /v1/jobs/{id}/cancel:
    post:
      operationId: cancelJob
      tags: [jobs]
      summary: Cancel a job
      description: The job's process group is killed, and it reports `async.failed` with the reason `canceled`. Whoever may cancel its run may cancel it.
      security: [{token: [run]}, {token: [launch]}]
      parameters:
        - $ref: "#/components/parameters/ID"
      responses:
        "200": {$ref: "#/components/responses/CurrentJob"}
        default: {$ref: "#/components/responses/Failure"}
  /v1/jobs/{id}/output:
    get:
      operationId: getJobOutput
      tags: [jobs]
      summary: Read what a job has printed so far
      description: It is a 403 for a job whose task has `no_log`.
      security: [{token: [read]}, {token: [run]}, {token: [launch]}]
      parameters:
        - $ref: "#/components/parameters/ID"
        - {name: follow, in: query, description: Stream until the job ends., schema: {type: boolean}}
      responses:
        "200": {$ref: "#/components/responses/Text"}
        default: {$ref: "#/components/responses/Failure"}

  /v1/webhooks:
    post:
      operationId: createWebhook
      tags: [webhooks]
      summary: Subscribe to events
      security: [{token: [admin]}, {token: [write]}]
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/WebhookRequest"}}}
      responses:
        "201":
          description: The subscription, with `secret` this once if the service made one.
          content: {application/json: {schema: {$ref: "#/components/schemas/Webhook"}}}
        default: {$ref: "#/components/responses/Failure"}
    get:
      operationId: listWebhooks
      tags: [webhooks]
      summary: List subscriptions
      security: [{token: [read]}]
      parameters:
        - $ref: "#/components/parameters/Cursor"
        - $ref: "#/components/parameters/Limit"
      responses:
        "200":
          description: A page of subscriptions.
          content: {application/json: {schema: {$ref: "#/components/schemas/WebhookPage"}}}
        default: {$ref: "#/components/responses/Failure"}
  /v1/webhooks/{id}:
    parameters:
      - $ref: "#/components/parameters/ID"
    get:
      operationId: getWebhook
      tags: [webhooks]
      summary: Read a subscription
      security: [{token: [read]}]
      responses:
        "200": {$ref: "#/components/responses/CurrentWebhook"}
        default: {$ref: "#/components/responses/Failure"}
    patch:
      operationId: updateWebhook
      tags: [webhooks]
      summary: Change a subscription
      description: Each field that is given replaces the stored one. A header whose value is `"$secret"` keeps its stored value.
      security: [{token: [admin]}, {token: [write]}]
      parameters:
        - $ref: "#/components/parameters/IfMatch"
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/WebhookChange"}}}
      responses:
        "200": {$ref: "#/components/responses/CurrentWebhook"}
        default: {$ref: "#/components/responses/Failure"}
    delete:
      operationId: deleteWebhook
      tags: [webhooks]
      summary: Delete a subscription and its pending deliveries
      security: [{token: [admin]}, {token: [write]}]
      parameters:
        - $ref: "#/components/parameters/IfMatch"
      responses:
        "204": {$ref: "#/components/responses/Deleted"}
        default: {$ref: "#/components/responses/Failure"}
  /v1/webhooks/{id}/test:
    post:
      operationId: testWebhook
      tags: [webhooks]
      summary: Send a test event now
      security: [{token: [admin]}, {token: [write]}]
      parameters:
        - $ref: "#/components/parameters/ID"
      responses:
        "200":
          description: What the receiver answered.
          content: {application/json: {schema: {$ref: "#/components/schemas/WebhookTest"}}}
        default: {$ref: "#/components/responses/Failure"}
  /v1/webhooks/{id}/rotate:
    post:
      operationId: rotateWebhook
      tags: [webhooks]
      summary: Make a new signing secret
      description: The answer has the new `secret`. For a while, deliveries carry the old one's signature too.
      security: [{token: [admin]}, {token: [write]}]
      parameters:
        - $ref: "#/components/parameters/ID"
      requestBody:
        content: {application/json: {schema: {$ref: "#/components/schemas/WebhookRotation"}}}
      responses:
        "200": {$ref: "#/components/responses/CurrentWebhook"}
        default: {$ref: "#/components/responses/Failure"}
  /v1/webhooks/{id}/replay:
    post:
      operationId: replayWebhook
      tags: [webhooks]
      summary: Send all of a subscription's dead deliveries again
      description: They go one at a time, oldest first. They include what it missed while it was disabled.
      security: [{token: [admin]}, {token: [write]}]
      parameters:
        - $ref: "#/components/parameters/ID"
      responses:
        "202":
          description: They are pending again.
          content:
            application/json:
              schema: {type: object, required: [replayed], properties: {replayed: {type: integer}}}
        default: {$ref: "#/components/responses/Failure"}
  /v1/webhooks/{id}/deliveries:
    get:
      operationId: listDeliveries
      tags: [webhooks]
      summary: List a subscription's deliveries
      security: [{token: [read]}]
      parameters:
        - $ref: "#/components/parameters/ID"
        - {name: status, in: query, schema: {$ref: "#/components/schemas/DeliveryStatus"}}
        - $ref: "#/components/parameters/Cursor"
        - $ref: "#/components/parameters/Limit"
      responses:
        "200":
          description: A page of deliveries.
          content: {application/json: {schema: {$ref: "#/components/schemas/DeliveryPage"}}}
        default: {$ref: "#/components/responses/Failure"}
  /v1/deliveries/{id}/replay:
    post:
      operationId: replayDelivery
      tags: [webhooks]
      summary: Send a delivery again
      security: [{token: [admin]}, {token: [write]}]
      parameters:
        - $ref: "#/components/parameters/ID"
      responses:
        "202":
          description: The delivery, which is pending again.
          content: {application/json: {schema: {$ref: "#/components/schemas/Delivery"}}}
        default: {$ref: "#/components/responses/Failure"}

  /v1/credentials:
    get:
      operationId: listCredentials
      tags: [stored]
      summary: List credentials by name
      security: [{token: [read]}]
      parameters:
        - $ref: "#/components/parameters/Cursor"
        - $ref: "#/components/parameters/Limit"
      responses:
        "200":
          description: A page of credentials.
          content: {application/json: {schema: {$ref: "#/components/schemas/CredentialPage"}}}
        default: {$ref: "#/components/responses/Failure"}
  /v1/credentials/{name}:
    parameters:
      - $ref: "#/components/parameters/Name"
    put:
      operationId: putCredential
      tags: [stored]
      summary: Store or replace a credential
      description: Runs that name it use the new one from their next start or resume.
      security: [{token: [admin]}, {token: [write]}]
      parameters:
        - $ref: "#/components/parameters/IfMatch"
        - $ref: "#/components/parameters/IfNoneMatch"
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/CredentialRequest"}}}
      responses:
        "200": {$ref: "#/components/responses/CurrentCredential"}
        default: {$ref: "#/components/responses/Failure"}
    get:
      operationId: getCredential
      tags: [stored]
      summary: Read a credential
      security: [{token: [read]}]
      responses:
        "200": {$ref: "#/components/responses/CurrentCredential"}
        default: {$ref: "#/components/responses/Failure"}
    delete:
      operationId: deleteCredential
      tags: [stored]
      summary: Delete a credential
      description: It is a 409, with `used_by`, while another object names it.
      security: [{token: [admin]}, {token: [write]}]
      parameters:
        - $ref: "#/components/parameters/IfMatch"
        - {name: force, in: query, description: "Withdraws it even while it is in use. Its users fail until it is stored again.", schema: {type: boolean}}
      responses:
        "204": {$ref: "#/components/responses/Deleted"}
        default: {$ref: "#/components/responses/Failure"}
  /v1/secret-stores:
    get:
      operationId: listSecretStores
      tags: [stored]
      summary: List secret stores by name
      security: [{token: [read]}]
      parameters:
        - $ref: "#/components/parameters/Cursor"
        - $ref: "#/components/parameters/Limit"
      responses:
        "200":
          description: A page of secret stores.
          content: {application/json: {schema: {$ref: "#/components/schemas/SecretStorePage"}}}
        default: {$ref: "#/components/responses/Failure"}
  /v1/secret-stores/{name}:
    parameters:
      - $ref: "#/components/parameters/Name"
    put:
      operationId: putSecretStore
      tags: [stored]
      summary: Store or replace a secret store
      description: It is not contacted until a credential that names it is used.
      security: [{token: [admin]}, {token: [write]}]
      parameters:
        - $ref: "#/components/parameters/IfMatch"
        - $ref: "#/components/parameters/IfNoneMatch"
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/SecretStoreRequest"}}}
      responses:
        "200": {$ref: "#/components/responses/CurrentSecretStore"}
        default: {$ref: "#/components/responses/Failure"}
    get:
      operationId: getSecretStore
      tags: [stored]
      summary: Read a secret store
      security: [{token: [read]}]
      responses:
        "200": {$ref: "#/components/responses/CurrentSecretStore"}
        default: {$ref: "#/components/responses/Failure"}
    delete:
      operationId: deleteSecretStore
      tags: [stored]
      summary: Delete a secret store
      description: It is a 409, with `used_by`, while another object names it.
      security: [{token: [admin]}, {token: [write]}]
      parameters:
        - $ref: "#/components/parameters/IfMatch"
        - {name: force, in: query, description: "Withdraws it even while it is in use. Its users fail until it is stored again.", schema: {type: boolean}}
      responses:
        "204": {$ref: "#/components/responses/Deleted"}
        default: {$ref: "#/components/responses/Failure"}
  /v1/host-keys:
    get:
      operationId: listHostKeys
      tags: [stored]
      summary: List host keys by name
      security: [{token: [read]}]
      parameters:
        - $ref: "#/components/parameters/Cursor"
        - $ref: "#/components/parameters/Limit"
      responses:
        "200":
          description: A page of host keys.
          content: {application/json: {schema: {$ref: "#/components/schemas/HostKeyPage"}}}
        default: {$ref: "#/components/responses/Failure"}
  /v1/host-keys/{name}:
    parameters:
      - $ref: "#/components/parameters/Address"
      - $ref: "#/components/parameters/Via"
    put:
      operationId: putHostKey
      tags: [stored]
      summary: Store or replace a host key
      description: Pins a key ahead of first use, or replaces the one that was learnt. Without `via` it holds on every route that has no pin of its own.
      security: [{token: [admin]}]
      parameters:
        - $ref: "#/components/parameters/IfMatch"
        - $ref: "#/components/parameters/IfNoneMatch"
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/HostKeyRequest"}}}
      responses:
        "200": {$ref: "#/components/responses/CurrentHostKey"}
        default: {$ref: "#/components/responses/Failure"}
    get:
      operationId: getHostKey
      tags: [stored]
      summary: Read a host key
      security: [{token: [read]}]
      responses:
        "200": {$ref: "#/components/responses/CurrentHostKey"}
        default: {$ref: "#/components/responses/Failure"}
    delete:
      operationId: deleteHostKey
      tags: [stored]
      summary: Delete a host key
      security: [{token: [admin]}]
      parameters:
        - $ref: "#/components/parameters/IfMatch"
      responses:
        "204": {$ref: "#/components/responses/Deleted"}
        default: {$ref: "#/components/responses/Failure"}
  /v1/inventories:
    get:
      operationId: listInventories
      tags: [stored]
      summary: List inventories by name
      security: [{token: [read]}]
      parameters:
        - $ref: "#/components/parameters/Cursor"
        - $ref: "#/components/parameters/Limit"
      responses:
        "200":
          description: A page of inventories.
          content: {application/json: {schema: {$ref: "#/components/schemas/InventoryPage"}}}
        default: {$ref: "#/components/responses/Failure"}
  /v1/inventories/{name}:
    parameters:
      - $ref: "#/components/parameters/Name"
    put:
      operationId: putInventory
      tags: [stored]
      summary: Store or replace an inventory
      description: Runs that were submitted earlier keep the text that they were submitted with.
      security: [{token: [admin]}, {token: [write]}]
      x-max-body-mib: 64
      parameters:
        - $ref: "#/components/parameters/IfMatch"
        - $ref: "#/components/parameters/IfNoneMatch"
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/InventoryRequest"}}}
      responses:
        "200": {$ref: "#/components/responses/CurrentInventory"}
        default: {$ref: "#/components/responses/Failure"}
    get:
      operationId: getInventory
      tags: [stored]
      summary: Read an inventory
      security: [{token: [read]}]
      responses:
        "200": {$ref: "#/components/responses/CurrentInventory"}
        default: {$ref: "#/components/responses/Failure"}
    delete:
      operationId: deleteInventory
      tags: [stored]
      summary: Delete an inventory
      description: It is a 409, with `used_by`, while another object names it.
      security: [{token: [admin]}, {token: [write]}]
      parameters:
        - $ref: "#/components/parameters/IfMatch"
      responses:
        "204": {$ref: "#/components/responses/Deleted"}
        default: {$ref: "#/components/responses/Failure"}
  /v1/inventories/{name}/refresh:
    post:
      operationId: refreshInventory
      tags: [stored]
      summary: Read an inventory from its project now
      description: A failure shows in `last_refresh`, and leaves the last good copy in use.
      security: [{token: [admin]}, {token: [write]}]
      parameters:
        - $ref: "#/components/parameters/Name"
      responses:
        "200": {$ref: "#/components/responses/CurrentInventory"}
        default: {$ref: "#/components/responses/Failure"}
  /v1/inventories/{name}/hosts:
    get:
      operationId: listHosts
      tags: [stored]
      summary: List an inventory's hosts by name
      security: [{token: [read]}]
      parameters:
        - $ref: "#/components/parameters/Name"
        - {name: group, in: query, schema: {type: string}}
        - $ref: "#/components/parameters/Cursor"
        - $ref: "#/components/parameters/Limit"
      responses:
        "200":
          description: A page of hosts.
          content: {application/json: {schema: {$ref: "#/components/schemas/HostPage"}}}
        default: {$ref: "#/components/responses/Failure"}
  /v1/inventories/{name}/hosts/{host}:
    get:
      operationId: getHost
      tags: [stored]
      summary: Read one host
      security: [{token: [read]}]
      parameters:
        - $ref: "#/components/parameters/Name"
        - {name: host, in: path, required: true, schema: {type: string}}
      responses:
        "200":
          description: The host.
          content: {application/json: {schema: {$ref: "#/components/schemas/Host"}}}
        default: {$ref: "#/components/responses/Failure"}
  /v1/inventories/{name}/hosts/{host}/changes:
    get:
      operationId: listHostChanges
      tags: [stored]
      summary: List the runs that changed a host, newest first
      security: [{token: [read]}]
      parameters:
        - $ref: "#/components/parameters/Name"
        - {name: host, in: path, required: true, schema: {type: string}}
        - $ref: "#/components/parameters/Cursor"
        - $ref: "#/components/parameters/Limit"
      responses:
        "200":
          description: A page of runs, each with its tasks.
          content: {application/json: {schema: {$ref: "#/components/schemas/HostChangesPage"}}}
        default: {$ref: "#/components/responses/Failure"}
  /v1/relays:
    get:
      operationId: listRelays
      tags: [stored]
      summary: List relays by name
      security: [{token: [read]}]
      parameters:
        - $ref: "#/components/parameters/Cursor"
        - $ref: "#/components/parameters/Limit"
      responses:
        "200":
          description: A page of relays.
          content: {application/json: {schema: {$ref: "#/components/schemas/RelayPage"}}}
        default: {$ref: "#/components/responses/Failure"}
  /v1/relays/{name}:
    parameters:
      - $ref: "#/components/parameters/Name"
    put:
      operationId: putRelay
      tags: [stored]
      summary: Store or replace a relay
      description: The first answer has its `token`.
      security: [{token: [admin]}, {token: [write]}]
      parameters:
        - $ref: "#/components/parameters/IfMatch"
        - $ref: "#/components/parameters/IfNoneMatch"
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/RelayRequest"}}}
      responses:
        "200": {$ref: "#/components/responses/CurrentRelay"}
        default: {$ref: "#/components/responses/Failure"}
    get:
      operationId: getRelay
      tags: [stored]
      summary: Read a relay
      security: [{token: [read]}]
      responses:
        "200": {$ref: "#/components/responses/CurrentRelay"}
        default: {$ref: "#/components/responses/Failure"}
    delete:
      operationId: deleteRelay
      tags: [stored]
      summary: Delete a relay
      description: It is a 409, with `used_by`, while another object names it.
      security: [{token: [admin]}, {token: [write]}]
      parameters:
        - $ref: "#/components/parameters/IfMatch"
      responses:
        "204": {$ref: "#/components/responses/Deleted"}
        default: {$ref: "#/components/responses/Failure"}
  /v1/relays/{name}/rotate:
    post:
      operationId: rotateRelay
      tags: [stored]
      summary: Give a relay a new token
      description: The processes that have the old one are cut off.
      security: [{token: [admin]}, {token: [write]}]
      parameters:
        - $ref: "#/components/parameters/Name"
      responses:
        "200": {$ref: "#/components/responses/CurrentRelay"}
        default: {$ref: "#/components/responses/Failure"}
  /v1/projects:
    get:
      operationId: listProjects
      tags: [stored]
      summary: List projects by name
      security: [{token: [read]}]
      parameters:
        - $ref: "#/components/parameters/Cursor"
        - $ref: "#/components/parameters/Limit"
      responses:
        "200":
          description: A page of projects.
          content: {application/json: {schema: {$ref: "#/components/schemas/ProjectPage"}}}
        default: {$ref: "#/components/responses/Failure"}
  /v1/projects/{name}:
    parameters:
      - $ref: "#/components/parameters/Name"
    put:
      operationId: putProject
      tags: [stored]
      summary: Store or replace a project
      description: The repository is fetched when a run names the project.
      security: [{token: [admin]}, {token: [write]}]
      parameters:
        - $ref: "#/components/parameters/IfMatch"
        - $ref: "#/components/parameters/IfNoneMatch"
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/ProjectRequest"}}}
      responses:
        "200": {$ref: "#/components/responses/CurrentProject"}
        default: {$ref: "#/components/responses/Failure"}
    get:
      operationId: getProject
      tags: [stored]
      summary: Read a project
      security: [{token: [read]}]
      responses:
        "200": {$ref: "#/components/responses/CurrentProject"}
        default: {$ref: "#/components/responses/Failure"}
    delete:
      operationId: deleteProject
      tags: [stored]
      summary: Delete a project
      description: It is a 409, with `used_by`, while another object names it.
      security: [{token: [admin]}, {token: [write]}]
      parameters:
        - $ref: "#/components/parameters/IfMatch"
      responses:
        "204": {$ref: "#/components/responses/Deleted"}
        default: {$ref: "#/components/responses/Failure"}
  /v1/templates:
    get:
      operationId: listTemplates
      tags: [templates]
      summary: List templates by name
      security: [{token: [read]}]
      parameters:
        - $ref: "#/components/parameters/Cursor"
        - $ref: "#/components/parameters/Limit"
      responses:
        "200":
          description: A page of templates.
          content: {application/json: {schema: {$ref: "#/components/schemas/TemplatePage"}}}
        default: {$ref: "#/components/responses/Failure"}
  /v1/templates/{name}:
    parameters:
      - $ref: "#/components/parameters/Name"
    put:
      operationId: putTemplate
      tags: [templates]
      summary: Store or replace a template
      description: It can name only what its owner owns or may use. Only an admin gives it `controller`.
      security: [{token: [admin]}, {token: [write]}]
      x-max-body-mib: 64
      parameters:
        - $ref: "#/components/parameters/IfMatch"
        - $ref: "#/components/parameters/IfNoneMatch"
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/TemplateRequest"}}}
      responses:
        "200": {$ref: "#/components/responses/CurrentTemplate"}
        default: {$ref: "#/components/responses/Failure"}
    get:
      operationId: getTemplate
      tags: [templates]
      summary: Read a template
      security: [{token: [read]}]
      responses:
        "200": {$ref: "#/components/responses/CurrentTemplate"}
        default: {$ref: "#/components/responses/Failure"}
    delete:
      operationId: deleteTemplate
      tags: [templates]
      summary: Delete a template
      description: It is a 409, with `used_by`, while another object names it.
      security: [{token: [admin]}, {token: [write]}]
      parameters:
        - $ref: "#/components/parameters/IfMatch"
      responses:
        "204": {$ref: "#/components/responses/Deleted"}
        default: {$ref: "#/components/responses/Failure"}
  /v1/templates/{name}/definition:
    get:
      operationId: getTemplateDefinition
      tags: [templates]
      summary: Read all of a template, in order to edit it
      description: |
        `PUT` takes the answer back unchanged. Secret parameters' values, and webhooks' secrets and headers, show as
        `"$secret"`, which in a `PUT` keeps the stored one. So does a webhook's `url` that is given as it was shown.
      security: [{token: [admin]}, {token: [write]}]
      parameters:
        - $ref: "#/components/parameters/Name"
      responses:
        "200":
          description: The template's definition.
          headers: {ETag: {$ref: "#/components/headers/ETag"}}
          content: {application/json: {schema: {$ref: "#/components/schemas/TemplateRequest"}}}
        default: {$ref: "#/components/responses/Failure"}
  /v1/templates/{name}/launch:
    post:
      operationId: launchTemplate
      tags: [templates]
      summary: Launch a template
      description: The `launch` scope opens the templates that the token lists. `labels` cannot give one of the template's another value.
      security: [{token: [launch]}]
      parameters:
        - $ref: "#/components/parameters/Name"
        - $ref: "#/components/parameters/Wait"
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        content: {application/json: {schema: {$ref: "#/components/schemas/LaunchRequest"}}}
      responses:
        "200": {$ref: "#/components/responses/EndedRun"}
        "202": {$ref: "#/components/responses/AcceptedRun"}
        default: {$ref: "#/components/responses/Failure"}
  /v1/templates/{name}/drift:
    post:
      operationId: checkDrift
      tags: [templates]
      summary: Check a template for drift now
      description: It is a 409 if the template has no `drift`. A check with no news is deleted when the next one ends.
      security: [{token: [launch]}]
      parameters:
        - $ref: "#/components/parameters/Name"
        - $ref: "#/components/parameters/Wait"
        - $ref: "#/components/parameters/IdempotencyKey"
      responses:
        "200": {$ref: "#/components/responses/EndedRun"}
        "202": {$ref: "#/components/responses/AcceptedRun"}
        default: {$ref: "#/components/responses/Failure"}
  /v1/templates/{name}/choices/{parameter}:
    get:
      operationId: listChoices
      tags: [templates]
      summary: List the values that a parameter's `x-choices` allows now
      security: [{token: [launch]}]
      parameters:
        - $ref: "#/components/parameters/Name"
        - {name: parameter, in: path, required: true, schema: {type: string}}
        - {name: inventory_name, in: query, description: As in a launch., schema: {type: string}}
        - {name: ref, in: query, description: As in a launch., schema: {type: string}}
      responses:
        "200":
          description: The choices.
          content: {application/json: {schema: {$ref: "#/components/schemas/Choices"}}}
        default: {$ref: "#/components/responses/Failure"}
  /v1/drift:
    get:
      operationId: listDrift
      tags: [templates]
      summary: List the hosts that differ from a template
      security: [{token: [read]}]
      responses:
        "200":
          description: They come by template, and then by host.
          content: {application/json: {schema: {$ref: "#/components/schemas/DriftList"}}}
        default: {$ref: "#/components/responses/Failure"}
  /v1/workflows:
    get:
      operationId: listWorkflows
      tags: [workflows]
      summary: List workflows by name
      security: [{token: [read]}]
      parameters:
        - $ref: "#/components/parameters/Cursor"
        - $ref: "#/components/parameters/Limit"
      responses:
        "200":
          description: A page of workflows.
          content: {application/json: {schema: {$ref: "#/components/schemas/WorkflowPage"}}}
        default: {$ref: "#/components/responses/Failure"}
  /v1/workflows/{name}:
    parameters:
      - $ref: "#/components/parameters/Name"
    put:
      operationId: putWorkflow
      tags: [workflows]
      summary: Store or replace a workflow
      description: A cycle is a 422. A name that a template has is a 409.
      security: [{token: [admin]}, {token: [write]}]
      parameters:
        - $ref: "#/components/parameters/IfMatch"
        - $ref: "#/components/parameters/IfNoneMatch"
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/WorkflowRequest"}}}
      responses:
        "200": {$ref: "#/components/responses/CurrentWorkflow"}
        default: {$ref: "#/components/responses/Failure"}
    get:
      operationId: getWorkflow
      tags: [workflows]
      summary: Read a workflow
      security: [{token: [read]}]
      responses:
        "200": {$ref: "#/components/responses/CurrentWorkflow"}
        default: {$ref: "#/components/responses/Failure"}
    delete:
      operationId: deleteWorkflow
      tags: [workflows]
      summary: Delete a workflow
      description: It is a 409, with `used_by`, while another object names it. Its runs go on.
      security: [{token: [admin]}, {token: [write]}]
      parameters:
        - $ref: "#/components/parameters/IfMatch"
      responses:
        "204": {$ref: "#/components/responses/Deleted"}
        default: {$ref: "#/components/responses/Failure"}
  /v1/workflows/{name}/definition:
    get:
      operationId: getWorkflowDefinition
      tags: [workflows]
      summary: Read all of a workflow, in order to edit it
      description: Secrets show as they do in a template's definition.
      security: [{token: [admin]}, {token: [write]}]
      parameters:
        - $ref: "#/components/parameters/Name"
      responses:
        "200":
          description: The workflow's definition.
          headers: {ETag: {$ref: "#/components/headers/ETag"}}
          content: {application/json: {schema: {$ref: "#/components/schemas/WorkflowRequest"}}}
        default: {$ref: "#/components/responses/Failure"}
  /v1/workflows/{name}/launch:
    post:
      operationId: launchWorkflow
      tags: [workflows]
      summary: Launch a workflow
      description: A token lists workflows under its `templates`.
      security: [{token: [launch]}]
      parameters:
        - $ref: "#/components/parameters/Name"
        - $ref: "#/components/parameters/Wait"
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        content: {application/json: {schema: {$ref: "#/components/schemas/WorkflowLaunchRequest"}}}
      responses:
        "200": {$ref: "#/components/responses/CurrentWorkflowRun"}
        "202":
          description: The workflow's run, which has not ended.
          content: {application/json: {schema: {$ref: "#/components/schemas/WorkflowRun"}}}
        default: {$ref: "#/components/responses/Failure"}
  /v1/workflow-runs:
    get:
      operationId: listWorkflowRuns
      tags: [workflows]
      summary: List workflows' runs, newest first
      security: [{token: [read]}, {token: [run]}, {token: [launch]}]
      parameters:
        - {name: status, in: query, schema: {$ref: "#/components/schemas/RunStatus"}}
        - {name: workflow, in: query, schema: {type: string}}
        - {name: launched_by, in: query, description: An identity's id or name., schema: {type: string}}
        - $ref: "#/components/parameters/Since"
        - $ref: "#/components/parameters/Until"
        - $ref: "#/components/parameters/Cursor"
        - $ref: "#/components/parameters/Limit"
      responses:
        "200":
          description: A page of runs.
          content: {application/json: {schema: {$ref: "#/components/schemas/WorkflowRunPage"}}}
        default: {$ref: "#/components/responses/Failure"}
  /v1/workflow-runs/{id}:
    get:
      operationId: getWorkflowRun
      tags: [workflows]
      summary: Read a workflow's run, or wait for its end
      security: [{token: [read]}, {token: [run]}, {token: [launch]}]
      parameters:
        - $ref: "#/components/parameters/ID"
        - $ref: "#/components/parameters/Wait"
      responses:
        "200": {$ref: "#/components/responses/CurrentWorkflowRun"}
        default: {$ref: "#/components/responses/Failure"}
  /v1/workflow-runs/{id}/events:
    get:
      operationId: listWorkflowRunEvents
      tags: [workflows]
      summary: Read or stream the events of a workflow's run
      description: It works as for a run. Each step's run has its own events.
      security: [{token: [read]}, {token: [run]}, {token: [launch]}]
      parameters:
        - $ref: "#/components/parameters/ID"
        - {name: after, in: query, description: Only events with a greater `seq`., schema: {type: integer, format: int64, minimum: 0}}
        - $ref: "#/components/parameters/Cursor"
        - $ref: "#/components/parameters/Limit"
        - {name: Last-Event-ID, in: header, description: Resumes a stream. It wins over `after`., schema: {type: integer, format: int64, minimum: 0}}
      responses:
        "200":
          description: Events, oldest first.
          content:
            application/json: {schema: {$ref: "#/components/schemas/EventPage"}}
            text/event-stream: {schema: {type: string}}
        "204": {description: "A stream was asked for, and nothing follows: the run has settled."}
        default: {$ref: "#/components/responses/Failure"}
  /v1/workflow-runs/{id}/cancel:
    post:
      operationId: cancelWorkflowRun
      tags: [workflows]
      summary: Cancel a workflow's run
      description: Cancels the steps that are running. No further step starts, not even one for a failure.
      security: [{token: [run]}, {token: [launch]}]
      parameters:
        - $ref: "#/components/parameters/ID"
      responses:
        "200": {$ref: "#/components/responses/CurrentWorkflowRun"}
        default: {$ref: "#/components/responses/Failure"}
  /v1/workflow-runs/{id}/resume:
    post:
      operationId: resumeWorkflowRun
      tags: [workflows]
      summary: Go on from the steps that failed
      description: Gives a new run that keeps the steps that succeeded. It is a 409 if the workflow's steps have changed since.
      security: [{token: [run]}, {token: [launch]}]
      parameters:
        - $ref: "#/components/parameters/ID"
        - $ref: "#/components/parameters/Wait"
        - $ref: "#/components/parameters/IdempotencyKey"
      responses:
        "200": {$ref: "#/components/responses/CurrentWorkflowRun"}
        "202":
          description: The workflow's run, which has not ended.
          content: {application/json: {schema: {$ref: "#/components/schemas/WorkflowRun"}}}
        default: {$ref: "#/components/responses/Failure"}
  /v1/workflow-runs/{id}/steps/{step}/approve:
    post:
      operationId: approveStep
      tags: [workflows]
      summary: Approve a step that waits
      description: It needs another identity than the one that launched the workflow.
      security: [{token: [approve]}]
      parameters:
        - $ref: "#/components/parameters/ID"
        - $ref: "#/components/parameters/StepName"
      requestBody:
        content: {application/json: {schema: {$ref: "#/components/schemas/Decision"}}}
      responses:
        "200": {$ref: "#/components/responses/CurrentWorkflowRun"}
        default: {$ref: "#/components/responses/Failure"}
  /v1/workflow-runs/{id}/steps/{step}/deny:
    post:
      operationId: denyStep
      tags: [workflows]
      summary: Deny a step that waits
      description: The step fails.
      security: [{token: [approve]}]
      parameters:
        - $ref: "#/components/parameters/ID"
        - $ref: "#/components/parameters/StepName"
      requestBody:
        content: {application/json: {schema: {$ref: "#/components/schemas/Decision"}}}
      responses:
        "200": {$ref: "#/components/responses/CurrentWorkflowRun"}
        default: {$ref: "#/components/responses/Failure"}
  /v1/triggers:
    get:
      operationId: listTriggers
      tags: [triggers]
      summary: List triggers by name
      security: [{token: [read]}]
      parameters:
        - $ref: "#/components/parameters/Cursor"
        - $ref: "#/components/parameters/Limit"
      responses:
        "200":
          description: A page of triggers.
          content: {application/json: {schema: {$ref: "#/components/schemas/TriggerPage"}}}
        default: {$ref: "#/components/responses/Failure"}
  /v1/triggers/{name}:
    parameters:
      - $ref: "#/components/parameters/Name"
    put:
      operationId: putTrigger
      tags: [triggers]
      summary: Store or replace a trigger
      description: It is served at `POST /hooks/{name}`.
      security: [{token: [admin]}, {token: [write]}]
      parameters:
        - $ref: "#/components/parameters/IfMatch"
        - $ref: "#/components/parameters/IfNoneMatch"
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/TriggerRequest"}}}
      responses:
        "200": {$ref: "#/components/responses/CurrentTrigger"}
        default: {$ref: "#/components/responses/Failure"}
    get:
      operationId: getTrigger
      tags: [triggers]
      summary: Read a trigger
      security: [{token: [read]}]
      responses:
        "200": {$ref: "#/components/responses/CurrentTrigger"}
        default: {$ref: "#/components/responses/Failure"}
    delete:
      operationId: deleteTrigger
      tags: [triggers]
      summary: Delete a trigger
      security: [{token: [admin]}, {token: [write]}]
      parameters:
        - $ref: "#/components/parameters/IfMatch"
      responses:
        "204": {$ref: "#/components/responses/Deleted"}
        default: {$ref: "#/components/responses/Failure"}
  /hooks/{name}:
    post:
      operationId: receiveHook
      tags: [triggers]
      summary: Receive a chat command or an inbound hook
      description: The sender's own signature or token is the authentication. The body and the answer are in the sender's format.
      security: []
      parameters:
        - $ref: "#/components/parameters/Name"
      requestBody:
        content:
          application/json: {schema: {}}
          application/x-www-form-urlencoded: {schema: {type: object}}
      responses:
        "200":
          description: A chat's answer in its own format, or a hook that started nothing new.
          content: {application/json: {schema: {type: object}}}
        "202":
          description: The hook started runs.
          content: {application/json: {schema: {$ref: "#/components/schemas/HookAnswer"}}}
        default: {$ref: "#/components/responses/Failure"}

  /v1/apply:
    post:
      operationId: apply
      tags: [stored]
      summary: Make the stored objects match YAML files, all or nothing
      description: Each object is checked as its own `PUT` would be. A fault in one, or a missing right to it, is a 422 with `errors`.
      security: [{token: [admin]}, {token: [write]}]
      x-max-body-mib: 64
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/ApplyRequest"}}}
      responses:
        "200":
          description: What became of each object, or would have.
          content: {application/json: {schema: {$ref: "#/components/schemas/AppliedObjects"}}}
        default: {$ref: "#/components/responses/Failure"}
  /v1/export:
    get:
      operationId: export
      tags: [stored]
      summary: Read the objects that the caller may change, as the YAML that apply takes
      security: [{token: [admin]}, {token: [write]}]
      parameters:
        - {name: owner, in: query, description: Only this team's., schema: {type: string}}
      responses:
        "200":
          description: The documents.
          content: {application/json: {schema: {$ref: "#/components/schemas/ExportedObjects"}}}
        default: {$ref: "#/components/responses/Failure"}

  /v1/users:
    get:
      operationId: listUsers
      tags: [access]
      summary: List users by name
      description: An admin sees all, and any other user only their own record.
      security: [{token: [read]}]
      parameters:
        - $ref: "#/components/parameters/Cursor"
        - $ref: "#/components/parameters/Limit"
      responses:
        "200":
          description: A page of users.
          content: {application/json: {schema: {$ref: "#/components/schemas/UserPage"}}}
        default: {$ref: "#/components/responses/Failure"}
  /v1/users/{name}:
    parameters:
      - $ref: "#/components/parameters/UserName"
    put:
      operationId: putUser
      tags: [access]
      summary: Make or change a user
      description: |
        A field that is left out stays as it is. A new password ends the user's sessions.
        Disabling an admin, or taking `admin` away, stops the answer's `made_tokens`.
      security: [{token: [admin]}]
      parameters:
        - $ref: "#/components/parameters/IfMatch"
        - $ref: "#/components/parameters/IfNoneMatch"
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/UserRequest"}}}
      responses:
        "200": {$ref: "#/components/responses/CurrentUser"}
        default: {$ref: "#/components/responses/Failure"}
    get:
      operationId: getUser
      tags: [access]
      summary: Read a user
      security: [{token: [read]}]
      responses:
        "200": {$ref: "#/components/responses/CurrentUser"}
        default: {$ref: "#/components/responses/Failure"}
    delete:
      operationId: deleteUser
      tags: [access]
      summary: Delete a user
      description: |
        Their tokens, sessions and roles go too. Their runs and audit entries stay.
        It is a 409 for an admin who has `made_tokens` and is not disabled.
      security: [{token: [admin]}]
      parameters:
        - $ref: "#/components/parameters/IfMatch"
      responses:
        "204": {$ref: "#/components/responses/Deleted"}
        default: {$ref: "#/components/responses/Failure"}
  /v1/teams:
    get:
      operationId: listTeams
      tags: [access]
      summary: List teams by name
      description: An admin sees all, and any other user the teams that they have a role in.
      security: [{token: [read]}]
      parameters:
        - $ref: "#/components/parameters/Cursor"
        - $ref: "#/components/parameters/Limit"
      responses:
        "200":
          description: A page of teams.
          content: {application/json: {schema: {$ref: "#/components/schemas/TeamPage"}}}
        default: {$ref: "#/components/responses/Failure"}
  /v1/teams/{name}:
    parameters:
      - $ref: "#/components/parameters/Name"
    put:
      operationId: putTeam
      tags: [access]
      summary: Make or change a team
      description: It replaces all of the members and groups.
      security: [{token: [admin]}]
      parameters:
        - $ref: "#/components/parameters/IfMatch"
        - $ref: "#/components/parameters/IfNoneMatch"
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/TeamRequest"}}}
      responses:
        "200": {$ref: "#/components/responses/CurrentTeam"}
        default: {$ref: "#/components/responses/Failure"}
    get:
      operationId: getTeam
      tags: [access]
      summary: Read a team
      security: [{token: [read]}]
      responses:
        "200": {$ref: "#/components/responses/CurrentTeam"}
        default: {$ref: "#/components/responses/Failure"}
    delete:
      operationId: deleteTeam
      tags: [access]
      summary: Delete a team
      description: It is a 409 while the team owns an object or a webhook, or has a run that has not settled. Its past runs go to the admins.
      security: [{token: [admin]}]
      parameters:
        - $ref: "#/components/parameters/IfMatch"
      responses:
        "204": {$ref: "#/components/responses/Deleted"}
        default: {$ref: "#/components/responses/Failure"}
  /v1/tokens:
    post:
      operationId: createToken
      tags: [access]
      summary: Make a token
      description: A user's own token or session needs no scope for this, and reaches only that user's tokens.
      security: [{token: [admin]}]
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/TokenRequest"}}}
      responses:
        "201":
          description: The token, with its text this once.
          content: {application/json: {schema: {$ref: "#/components/schemas/Token"}}}
        default: {$ref: "#/components/responses/Failure"}
    get:
      operationId: listTokens
      tags: [access]
      summary: List tokens
      description: A user's own token or session needs no scope for this, and reaches only that user's tokens.
      security: [{token: [admin]}]
      parameters:
        - $ref: "#/components/parameters/Cursor"
        - $ref: "#/components/parameters/Limit"
      responses:
        "200":
          description: A page of tokens, without their texts.
          content: {application/json: {schema: {$ref: "#/components/schemas/TokenPage"}}}
        default: {$ref: "#/components/responses/Failure"}
  /v1/tokens/{id}:
    delete:
      operationId: revokeToken
      tags: [access]
      summary: Revoke a token
      description: A user's own token or session needs no scope for this, and reaches only that user's tokens.
      security: [{token: [admin]}]
      parameters:
        - $ref: "#/components/parameters/ID"
      responses:
        "204": {$ref: "#/components/responses/Deleted"}
        default: {$ref: "#/components/responses/Failure"}
  /v1/tokens/confirm:
    post:
      operationId: confirmTokens
      tags: [access]
      summary: Let every restored token work again
      description: |
        A restore disables every token, since any of them may have been revoked after the backup was taken.
        Those with `maker_left` stay disabled.
      security: [{token: [admin]}]
      responses:
        "200": {$ref: "#/components/responses/ConfirmedTokens"}
        default: {$ref: "#/components/responses/Failure"}
  /v1/tokens/{id}/confirm:
    post:
      operationId: confirmToken
      tags: [access]
      summary: Let one disabled token work again
      description: A token with `maker_left` then no longer depends on that user, who may still know its text.
      security: [{token: [admin]}]
      parameters:
        - $ref: "#/components/parameters/ID"
      responses:
        "200": {$ref: "#/components/responses/ConfirmedTokens"}
        default: {$ref: "#/components/responses/Failure"}
  /v1/sign-in:
    get:
      operationId: getSignIn
      tags: [access]
      summary: Read which ways of signing in there are
      security: []
      responses:
        "200":
          description: The ways. A bearer token always works too.
          content: {application/json: {schema: {$ref: "#/components/schemas/SignInMethods"}}}
        default: {$ref: "#/components/responses/Failure"}
  /v1/session:
    post:
      operationId: createSession
      tags: [access]
      summary: Sign in with a password
      description: |
        It is for local users and those of the LDAP directory, and sets a cookie that stands in for a token with all
        of the user's rights. No other site can use the cookie to change anything. Many wrong passwords get a 429.
      security: []
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/SessionRequest"}}}
      responses:
        "200":
          description: The user.
          content: {application/json: {schema: {$ref: "#/components/schemas/Identity"}}}
        default: {$ref: "#/components/responses/Failure"}
    delete:
      operationId: deleteSession
      tags: [access]
      summary: Sign out
      security: []
      responses:
        "204": {$ref: "#/components/responses/Deleted"}
        default: {$ref: "#/components/responses/Failure"}
  /auth/oidc:
    get:
      operationId: beginOidc
      tags: [access]
      summary: Send a browser to the OIDC provider
      security: []
      parameters:
        - name: return_to
          in: query
          description: The path, below the service's public URL, at which the browser ends up. The default is `/ui/`.
          schema: {type: string, pattern: "^[!-~]*$", maxLength: 1000}
      responses:
        "302": {$ref: "#/components/responses/Redirect"}
        default: {$ref: "#/components/responses/Failure"}
  /auth/oidc/callback:
    get:
      operationId: finishOidc
      tags: [access]
      summary: Take a browser back from the OIDC provider, and sign it in
      description: This is the redirect URI to register with the provider.
      security: []
      responses:
        "302": {$ref: "#/components/responses/Redirect"}
        default: {$ref: "#/components/responses/Failure"}
  /v1/identity/password:
    put:
      operationId: changePassword
      tags: [access]
      summary: Change your own password
      description: It ends your other sessions. Your tokens keep working.
      security: [{token: []}]
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/PasswordChange"}}}
      responses:
        "204": {description: It is changed.}
        default: {$ref: "#/components/responses/Failure"}
  /v1/identity:
    get:
      operationId: getIdentity
      tags: [access]
      summary: Read who the caller is, with their scopes, teams and roles
      security: [{token: []}]
      responses:
        "200":
          description: The caller.
          content: {application/json: {schema: {$ref: "#/components/schemas/Identity"}}}
        default: {$ref: "#/components/responses/Failure"}
  /v1/audit:
    get:
      operationId: listAudit
      tags: [access]
      summary: List who did what, newest first
      security: [{token: [admin]}]
      parameters:
        - {name: actor, in: query, description: An identity's id., schema: {type: string}}
        - {name: actor_name, in: query, schema: {type: string}}
        - $ref: "#/components/parameters/Since"
        - $ref: "#/components/parameters/Until"
        - {name: action, in: query, schema: {type: string}}
        - {name: target, in: query, schema: {type: string}}
        - $ref: "#/components/parameters/Cursor"
        - $ref: "#/components/parameters/Limit"
      responses:
        "200":
          description: A page of the audit log.
          content: {application/json: {schema: {$ref: "#/components/schemas/AuditPage"}}}
        default: {$ref: "#/components/responses/Failure"}

  /v1/modules:
    get:
      operationId: listModules
      tags: [service]
      summary: List the native modules
      security: [{token: []}]
      responses:
        "200":
          description: All of them, on one page.
          content: {application/json: {schema: {$ref: "#/components/schemas/ModulePage"}}}
        default: {$ref: "#/components/responses/Failure"}
  /metrics:
    get:
      operationId: getMetrics
      tags: [service]
      summary: Read Prometheus metrics
      security: [{token: [read]}]
      responses:
        "200": {$ref: "#/components/responses/Text"}
        default: {$ref: "#/components/responses/Failure"}
  /healthz:
    get:
      operationId: getHealth
      tags: [service]
      summary: Ask whether the process is alive
      security: []
      responses:
        "200": {$ref: "#/components/responses/Healthy"}
        default: {$ref: "#/components/responses/Failure"}
  /readyz:
    get:
      operationId: getReadiness
      tags: [service]
      summary: Ask whether it can accept runs
      description: It is a 503 while the service stops, and while the store cannot be written, as when the disk is full.
      security: []
      responses:
        "200": {$ref: "#/components/responses/Healthy"}
        default: {$ref: "#/components/responses/Failure"}

webhooks:
  run:
    post:
      operationId: onRunEvent
      tags: [webhooks]
      summary: A run changed its state
      security: []
      parameters:
        - $ref: "#/components/parameters/WebhookID"
        - $ref: "#/components/parameters/WebhookTimestamp"
        - $ref: "#/components/parameters/WebhookSignature"
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/RunEvent"}}}
      responses:
        2XX: {$ref: "#/components/responses/Received"}
  workflow:
    post:
      operationId: onWorkflowEvent
      tags: [webhooks]
      summary: A workflow's run changed its state
      security: []
      parameters:
        - $ref: "#/components/parameters/WebhookID"
        - $ref: "#/components/parameters/WebhookTimestamp"
        - $ref: "#/components/parameters/WebhookSignature"
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/WorkflowEvent"}}}
      responses:
        2XX: {$ref: "#/components/responses/Received"}
  step:
    post:
      operationId: onStepEvent
      tags: [webhooks]
      summary: A workflow's step started or ended
      security: []
      parameters:
        - $ref: "#/components/parameters/WebhookID"
        - $ref: "#/components/parameters/WebhookTimestamp"
        - $ref: "#/components/parameters/WebhookSignature"
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/StepEvent"}}}
      responses:
        2XX: {$ref: "#/components/responses/Received"}
  drift:
    post:
      operationId: onDriftEvent
      tags: [webhooks]
      summary: A host began to differ from a template, or agrees again
      security: []
      parameters:
        - $ref: "#/components/parameters/WebhookID"
        - $ref: "#/components/parameters/WebhookTimestamp"
        - $ref: "#/components/parameters/WebhookSignature"
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/DriftEvent"}}}
      responses:
        2XX: {$ref: "#/components/responses/Received"}
  play:
    post:
      operationId: onPlayEvent
      tags: [webhooks]
      summary: A play started, or had no hosts
      security: []
      parameters:
        - $ref: "#/components/parameters/WebhookID"
        - $ref: "#/components/parameters/WebhookTimestamp"
        - $ref: "#/components/parameters/WebhookSignature"
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/PlayEvent"}}}
      responses:
        2XX: {$ref: "#/components/responses/Received"}
  task:
    post:
      operationId: onTaskEvent
      tags: [webhooks]
      summary: A task, or one item of its loop, started or ended on a host
      security: []
      parameters:
        - $ref: "#/components/parameters/WebhookID"
        - $ref: "#/components/parameters/WebhookTimestamp"
        - $ref: "#/components/parameters/WebhookSignature"
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/TaskEvent"}}}
      responses:
        2XX: {$ref: "#/components/responses/Received"}
  handler:
    post:
      operationId: onHandlerEvent
      tags: [webhooks]
      summary: A task notified a handler
      security: []
      parameters:
        - $ref: "#/components/parameters/WebhookID"
        - $ref: "#/components/parameters/WebhookTimestamp"
        - $ref: "#/components/parameters/WebhookSignature"
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/HandlerEvent"}}}
      responses:
        2XX: {$ref: "#/components/responses/Received"}
  async:
    post:
      operationId: onAsyncEvent
      tags: [webhooks]
      summary: An async job started, goes on, or ended
      security: []
      parameters:
        - $ref: "#/components/parameters/WebhookID"
        - $ref: "#/components/parameters/WebhookTimestamp"
        - $ref: "#/components/parameters/WebhookSignature"
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/AsyncEvent"}}}
      responses:
        2XX: {$ref: "#/components/responses/Received"}
  test:
    post:
      operationId: onTestEvent
      tags: [webhooks]
      summary: Somebody tested the subscription
      security: []
      parameters:
        - $ref: "#/components/parameters/WebhookID"
        - $ref: "#/components/parameters/WebhookTimestamp"
        - $ref: "#/components/parameters/WebhookSignature"
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/TestEvent"}}}
      responses:
        2XX: {$ref: "#/components/responses/Received"}

components:
  securitySchemes:
    token:
      type: http
      scheme: bearer
      description: The admin token, or one from `POST /v1/tokens`. A session's cookie does as well.

  parameters:
    ID: {name: id, in: path, required: true, schema: {type: string}}
    Name: {name: name, in: path, required: true, schema: {$ref: "#/components/schemas/StoredName"}}
    StepName: {name: step, in: path, required: true, schema: {type: string, maxLength: 128}}
    UserName: {name: name, in: path, required: true, schema: {type: string, pattern: "^[\\p{L}\\p{N}][\\p{L}\\p{N}._@+'-]*$", maxLength: 128}}
    Address: {name: name, in: path, required: true, description: "`address:port`, with an IPv6 address in brackets.", schema: {type: string, maxLength: 300}}
    Via: {name: via, in: query, description: "The jump hosts on the way, as `address:port` with commas between.", schema: {type: string, maxLength: 1000}}
    Since: {name: since, in: query, description: Only what was made at this time or later., schema: {type: string, format: date-time}}
    Until: {name: until, in: query, description: Only what was made before this time., schema: {type: string, format: date-time}}
    IfMatch: {name: If-Match, in: header, description: The `ETag` that was read. It is a 412 if the object has changed since., schema: {type: string}}
    IfNoneMatch: {name: If-None-Match, in: header, description: "With `*`, it is a 412 if the object exists.", schema: {type: string, pattern: "^\\*$"}}
    Cursor: {name: cursor, in: query, description: The `next` of the page before., schema: {type: string, maxLength: 400}}
    Limit: {name: limit, in: query, description: "The most items on a page: 100 unless given, and 1000 for events.", schema: {type: integer, minimum: 1, maximum: 1000}}
    Wait:
      name: wait
      in: query
      description: Seconds to wait for the run to end. It answers sooner if the run does.
      schema: {type: number, format: double, minimum: 0, maximum: 3600}
    IdempotencyKey:
      name: Idempotency-Key
      in: header
      description: The same key from the same identity returns the same run. With another request it is a 409.
      schema: {type: string, minLength: 1, maxLength: 255}
    WebhookID: {name: webhook-id, in: header, required: true, description: "The event's id, the same on every attempt.", schema: {type: string}}
    WebhookTimestamp: {name: webhook-timestamp, in: header, required: true, description: The attempt's time in Unix seconds., schema: {type: string}}
    WebhookSignature: {name: webhook-signature, in: header, required: true, description: "Signatures to Standard Webhooks, with spaces between.", schema: {type: string}}

  headers:
    ETag: {description: "Changes when the object does, and only then.", required: true, schema: {type: string}}

  responses:
    Failure:
      description: The request failed, and `detail` says why.
      content: {application/problem+json: {schema: {$ref: "#/components/schemas/Problem"}}}
    EndedRun:
      description: The run, which has ended.
      content: {application/json: {schema: {$ref: "#/components/schemas/Run"}}}
    AcceptedRun:
      description: The run, which is stored and has not ended.
      content: {application/json: {schema: {$ref: "#/components/schemas/Run"}}}
    CurrentRun:
      description: The run as it is now.
      content: {application/json: {schema: {$ref: "#/components/schemas/Run"}}}
    CurrentJob:
      description: The job as it is now.
      content: {application/json: {schema: {$ref: "#/components/schemas/Job"}}}
    CurrentWebhook:
      description: The subscription as it is now.
      headers: {ETag: {$ref: "#/components/headers/ETag"}}
      content: {application/json: {schema: {$ref: "#/components/schemas/Webhook"}}}
    CurrentSecretStore:
      description: The secret store as it is stored.
      headers: {ETag: {$ref: "#/components/headers/ETag"}}
      content: {application/json: {schema: {$ref: "#/components/schemas/SecretStore"}}}
    CurrentCredential:
      description: The credential as it is stored.
      headers: {ETag: {$ref: "#/components/headers/ETag"}}
      content: {application/json: {schema: {$ref: "#/components/schemas/Credential"}}}
    CurrentInventory:
      description: The inventory as it is stored.
      headers: {ETag: {$ref: "#/components/headers/ETag"}}
      content: {application/json: {schema: {$ref: "#/components/schemas/Inventory"}}}
    CurrentProject:
      description: The project as it is stored.
      headers: {ETag: {$ref: "#/components/headers/ETag"}}
      content: {application/json: {schema: {$ref: "#/components/schemas/Project"}}}
    CurrentWorkflow:
      description: The workflow as it is stored.
      headers: {ETag: {$ref: "#/components/headers/ETag"}}
      content: {application/json: {schema: {$ref: "#/components/schemas/Workflow"}}}
    CurrentWorkflowRun:
      description: The workflow's run as it is now.
      content: {application/json: {schema: {$ref: "#/components/schemas/WorkflowRun"}}}
    CurrentRelay:
      description: The relay as it is stored.
      headers: {ETag: {$ref: "#/components/headers/ETag"}}
      content: {application/json: {schema: {$ref: "#/components/schemas/Relay"}}}
    CurrentTemplate:
      description: The template as it is stored.
      headers: {ETag: {$ref: "#/components/headers/ETag"}}
      content: {application/json: {schema: {$ref: "#/components/schemas/Template"}}}
    CurrentTrigger:
      description: The trigger as it is stored.
      headers: {ETag: {$ref: "#/components/headers/ETag"}}
      content: {application/json: {schema: {$ref: "#/components/schemas/Trigger"}}}
    CurrentHostKey:
      description: The host key as it is stored.
      headers: {ETag: {$ref: "#/components/headers/ETag"}}
      content: {application/json: {schema: {$ref: "#/components/schemas/HostKey"}}}
    CurrentUser:
      description: The user as it is stored.
      headers: {ETag: {$ref: "#/components/headers/ETag"}}
      content: {application/json: {schema: {$ref: "#/components/schemas/User"}}}
    CurrentTeam:
      description: The team as it is stored.
      headers: {ETag: {$ref: "#/components/headers/ETag"}}
      content: {application/json: {schema: {$ref: "#/components/schemas/Team"}}}
    ConfirmedTokens:
      description: The tokens that were disabled, and now work.
      content: {application/json: {schema: {$ref: "#/components/schemas/ConfirmedTokens"}}}
    Text:
      description: Plain text.
      content: {text/plain: {schema: {type: string}}}
    Healthy:
      description: All is well.
      content: {application/json: {schema: {$ref: "#/components/schemas/Health"}}}
    Redirect:
      description: The browser goes on.
      headers: {Location: {required: true, schema: {type: string}}}
    Deleted: {description: It is gone.}
    Received: {description: The receiver has the event. After any other answer it is sent again.}

  schemas:
    Problem:
      type: object
      required: [title, status, detail]
      properties:
        title: {type: string}
        status: {type: integer}
        detail: {type: string}
        errors: {type: array, description: Faults in a playbook or an inventory., items: {$ref: "#/components/schemas/Fault"}}
        used_by: {$ref: "#/components/schemas/UsedBy"}
    Fault:
      type: object
      required: [file, line, message]
      properties:
        file: {type: string}
        line: {type: integer, description: It is 0 where no one line is at fault.}
        message: {type: string}
    Health:
      type: object
      required: [status]
      properties:
        status: {type: string}
    StoredName: {type: string, pattern: "^[A-Za-z0-9][A-Za-z0-9._-]*$", maxLength: 128}
    Title: {type: string, maxLength: 512, pattern: "^[^\\x00-\\x1f]*$", description: "A name for people. It may have spaces, and need not be unique."}
    ObjectID: {type: integer, format: int64, description: "Unique within its kind, and never used again."}
    Revision: {type: integer, format: int64, description: "Counts from 1, and rises with each change."}
    Reference:
      type: object
      required: [kind, name]
      properties:
        kind: {type: string}
        name: {type: string}
    UsedBy: {type: array, description: The objects that name this one. Lists leave it out., items: {$ref: "#/components/schemas/Reference"}}
    SecretNames:
      type: array
      description: |
        The secret fields that have a value. In a `PUT`, `"$secret"` keeps one, or one entry of it, unless a field that
        decides where it may go changes. Lists leave this out.
      items: {type: string}
    Next: {type: [string, "null"], description: "The cursor of the next page, or null on the last."}
    Object: {type: object, additionalProperties: true}
    Labels:
      type: object
      description: Text pairs.
      maxProperties: 64
      propertyNames: {pattern: "^[^=\\x00-\\x1f]+$", maxLength: 128}
      additionalProperties: {type: string, pattern: "^[^\\x00]*$", maxLength: 512}

    RunRequest:
      type: object
      description: Give one of `playbook`, `playbook_path` and `module`, and at most one of `inventory`, `inventory_name` and `inventory_path`.
      additionalProperties: false
      properties:
        owner: {$ref: "#/components/schemas/Owner"}
        playbook: {type: string, minLength: 1, description: A playbook's text.}
        playbook_path: {type: string, minLength: 1, description: A playbook's path in `files` or the `project`.}
        module: {type: string, minLength: 1, description: A module to run ad hoc.}
        args: {type: [string, object], description: "The module's arguments: key=value or free-form text, or an object."}
        hosts: {type: string, minLength: 1, description: The host pattern of an ad-hoc run. The default is `all`.}
        async: {type: integer, minimum: 0, maximum: 31536000, description: Runs the module as a job with this many seconds to finish.}
        poll: {type: integer, minimum: 0, maximum: 31536000, description: Seconds between `async.poll` events. With 0 the job is detached.}
        files:
          type: object
          description: "Roles, templates, `group_vars/`, `library/`, by relative path. They are laid over the `project`."
          maxProperties: 50000
          additionalProperties: {$ref: "#/components/schemas/RunFile"}
        project: {$ref: "#/components/schemas/StoredName"}
        inventory: {type: string, minLength: 1, description: "An inventory's text, in INI, YAML or JSON."}
        inventory_name: {$ref: "#/components/schemas/StoredName"}
        inventory_path: {type: string, minLength: 1, description: An inventory file or folder in `files` or the `project`.}
        credentials: {type: array, maxItems: 64, description: Names of stored credentials., items: {$ref: "#/components/schemas/StoredName"}}
        extra_vars: {$ref: "#/components/schemas/Object"}
        limit: {type: string, minLength: 1, description: A host pattern that narrows every play.}
        tags: {type: array, items: {type: string, minLength: 1}}
        skip_tags: {type: array, items: {type: string, minLength: 1}}
        start_at_task: {type: string, minLength: 1}
        check: {type: boolean}
        diff: {type: boolean}
        force_handlers: {type: boolean}
        keep_remote_files: {type: boolean, description: Keep modules' temporary folders on the hosts.}
        forks: {type: integer, minimum: 1, maximum: 10000, description: "The most hosts at work at once. The default is ansible.cfg's, else 50."}
        verbosity: {type: integer, minimum: 0, maximum: 6, description: As the number of `-v` flags.}
        connection: {type: string, minLength: 1, description: As `--connection`. `local` needs the `sandbox` or `controller` scope.}
        remote_user: {type: string, minLength: 1}
        become: {type: boolean}
        become_user: {type: string, minLength: 1}
        become_method: {type: string, minLength: 1}
        timeout: {type: integer, minimum: 1, maximum: 31536000, description: "Seconds for the whole run, from its start."}
        labels: {$ref: "#/components/schemas/Labels"}
        lock: {type: string, pattern: "^[^\\x00-\\x1f]+$", maxLength: 200, description: "Runs that share a lock go one at a time, each until it has settled."}
        webhooks: {type: array, maxItems: 16, description: Subscriptions for this run alone., items: {$ref: "#/components/schemas/WebhookRequest"}}
        relay: {type: string, description: "The relay through which hosts are reached, unless they have `playhook_relay`."}
    RunFile:
      type: [string, object]
      description: A file's text, or its bytes in base64.
      additionalProperties: false
      required: [base64]
      properties:
        base64: {type: string}
        executable: {type: boolean}
    LaunchRequest:
      type: object
      description: Beside `parameters` and `labels`, it may have only what the template lists under `ask`.
      additionalProperties: false
      properties:
        text_parameters: {$ref: "#/components/schemas/TextParameters"}
        limit: {type: string, maxLength: 10000, description: It only narrows the template's.}
        tags: {type: array, maxItems: 100, items: {type: string, maxLength: 200}}
        skip_tags: {type: array, maxItems: 100, items: {type: string, maxLength: 200}}
        check: {type: boolean}
        diff: {type: boolean}
        ref: {type: string, maxLength: 255, description: A branch or a tag of the template's project.}
        inventory_name: {type: string, maxLength: 128}
        parameters: {$ref: "#/components/schemas/Object"}
        labels: {$ref: "#/components/schemas/Labels"}
    TextParameters:
      type: object
      description: Further parameters as a person types them, which are converted to their declared types.
      additionalProperties: {type: string}
    ApplyRequest:
      type: object
      description: Give `files` or `project`.
      additionalProperties: false
      properties:
        files: {type: object, description: By the names that errors should give., maxProperties: 50000, additionalProperties: {$ref: "#/components/schemas/RunFile"}}
        variables: {type: object, writeOnly: true, description: "The texts that `{$env: NAME}` stands for.", additionalProperties: {type: string}}
        project: {$ref: "#/components/schemas/StoredName"}
        path: {type: string, description: "The project's folder that has the files. The default is its `sync.path`, or `playhook`."}
        dry_run: {type: boolean}
        prune: {type: boolean, description: Delete the other objects of the files' owners.}
    AppliedObjects:
      type: object
      required: [items]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/AppliedObject"}}
    AppliedObject:
      type: object
      required: [kind, name, action]
      properties:
        kind: {type: string}
        name: {type: string}
        id: {$ref: "#/components/schemas/ObjectID"}
        webhook_id: {type: string, description: A webhook has this in place of `id`.}
        note: {type: string, description: What is left for a person to do.}
        action: {type: string, description: "`create`, `update`, `unchanged`, `delete`, or `in_use` for what is not pruned since another object names it."}
        fields: {type: array, description: The names of the fields that changed., items: {type: string}}
        diff: {type: string, description: "In the unified format, without secrets."}
    ExportedObjects:
      type: object
      required: [text]
      properties:
        text: {type: string}
    Decision:
      type: object
      additionalProperties: false
      properties:
        comment: {type: string, maxLength: 2000}
    KeptFile:
      type: object
      required: [path, size]
      properties:
        path: {type: string, description: Relative to the run's folder.}
        size: {type: integer, format: int64}
    RunStatus:
      type: string
      description: A run is `waiting` for approval. The last three are ends, and never change.
      enum: [waiting, queued, running, succeeded, failed, canceled]
    Run:
      type: object
      required: [id, url, page_url, status, created_at, labels, stats, launched_by, check]
      properties:
        owner: {$ref: "#/components/schemas/Owner"}
        launched_for: {type: string, description: The team that launched a template which is shared with it.}
        can: {$ref: "#/components/schemas/Can"}
        id: {type: string}
        url: {type: string, description: The run in this API.}
        page_url: {type: string, description: The run's page for people.}
        status: {$ref: "#/components/schemas/RunStatus"}
        reason: {type: string, description: "Why it was canceled, or why it failed where no host's result says."}
        created_at: {type: string, format: date-time}
        started_at: {$ref: "#/components/schemas/OptionalTime"}
        ended_at: {$ref: "#/components/schemas/OptionalTime"}
        settled_at: {$ref: "#/components/schemas/OptionalTime"}
        labels: {$ref: "#/components/schemas/Labels"}
        stats: {$ref: "#/components/schemas/Stats"}
        failed_hosts: {type: array, description: "The hosts that ended failed or unreachable, or were stopped early.", items: {type: string}}
        unreached_hosts: {type: array, description: Those of `failed_hosts` that did not fail themselves but had work left when the run stopped., items: {type: string}}
        custom_stats: {$ref: "#/components/schemas/Object"}
        outputs: {$ref: "#/components/schemas/Object"}
        workflow_run_id: {type: string, description: The workflow's run that this one is a step of.}
        workflow_step: {type: string}
        prompts: {$ref: "#/components/schemas/Prompts"}
        plan: {$ref: "#/components/schemas/Plan"}
        planning: {type: boolean, description: "Its plan is being made, so it cannot be approved yet."}
        drift_check: {type: boolean}
        delivery_failing: {type: boolean, description: "In a list: one of its deliveries to an enabled webhook is dead, or failed at its last try."}
        ok: {type: boolean, description: "Once it has settled: as `ok` in `run.settled`."}
        check: {type: boolean}
        lock: {type: string}
        launched_by: {type: string, description: The id of the identity that launched it.}
        launched_by_name: {type: string}
        decided_by: {type: string, description: The id of the identity that approved or denied it.}
        decided_by_name: {type: string}
        decided_at: {$ref: "#/components/schemas/OptionalTime"}
        comment: {type: string, description: What the approver wrote.}
        canceled_by: {type: string}
        canceled_by_name: {type: string}
        approval_expires_at: {$ref: "#/components/schemas/OptionalTime"}
        template: {type: string}
        template_id: {type: integer, format: int64}
        template_revision: {type: integer, format: int64}
        playbook: {type: string, description: "The playbook's path, or `playbook.yml` for one that came as text."}
        module: {type: string}
        inventory_name: {type: string}
        inventory_path: {type: string}
        credentials: {type: array, items: {type: string}}
        parameters: {$ref: "#/components/schemas/Object"}
        project: {type: string}
        commit: {type: string, description: The commit of the project that it uses.}
        dependencies: {type: array, items: {$ref: "#/components/schemas/Dependency"}}
        retry_of: {type: string, description: The run that it retries.}
        warnings: {type: array, items: {$ref: "#/components/schemas/Fault"}}
    OptionalTime: {type: string, format: date-time}
    Stats:
      type: object
      description: The recap, by host. It is filled when the run ends.
      additionalProperties: {$ref: "#/components/schemas/HostStats"}
    HostStats:
      type: object
      required: [ok, changed, failed, skipped, unreachable, rescued, ignored]
      properties:
        ok: {type: integer}
        changed: {type: integer}
        failed: {type: integer}
        skipped: {type: integer}
        unreachable: {type: integer}
        rescued: {type: integer}
        ignored: {type: integer}
    RunResults:
      type: object
      required: [contacted, dark]
      properties:
        contacted: {type: object, description: The last result of each host., additionalProperties: {$ref: "#/components/schemas/Object"}}
        dark: {type: object, description: "For each other host, an object whose `msg` says why.", additionalProperties: {$ref: "#/components/schemas/Object"}}
    RunGrid:
      type: object
      description: Its times are milliseconds since the first play began.
      required: [seq, settled, end_ms, hosts, plays, failures]
      properties:
        seq: {type: integer, format: int64, description: That of the last event that it has.}
        settled: {type: boolean, description: It will not change any more.}
        end_ms: {type: integer, format: int64, description: When a task was last at work.}
        hosts: {type: array, description: Those that have started a task., items: {type: string}}
        plays: {type: array, items: {$ref: "#/components/schemas/GridPlay"}}
        failures: {type: array, description: The first 100 that differ in task or cause., items: {$ref: "#/components/schemas/GridFailure"}}
    GridPlay:
      type: object
      description: The batches of a `serial` play share its tasks.
      required: [name, batches, tasks]
      properties:
        name: {type: string, description: "Its name, or else its host pattern."}
        batches: {type: integer}
        no_hosts: {type: string, description: The `reason` of its `play.no_hosts`.}
        tasks: {type: array, items: {$ref: "#/components/schemas/GridTask"}}
    GridTask:
      type: object
      required: [id, name, action, start_ms, end_ms, busy_ms, first_host, states]
      properties:
        id: {type: integer, description: It stays the same as the run goes on.}
        name: {type: string}
        action: {type: string}
        file: {type: string}
        line: {type: integer}
        handler: {type: boolean}
        start_ms: {type: integer, format: int64}
        end_ms: {type: integer, format: int64}
        busy_ms: {type: integer, format: int64, description: For how long some host was at work on it.}
        first_host: {type: integer, description: The index in `hosts` at which `states` begins.}
        states:
          type: string
          description: |
            A letter for each host: `o` ok, `c` changed, `s` skipped, `f` failed, `u` unreachable, `i` ignored, `e` rescued,
            `r` running, `x` stopped with the run, `j` job_running and `k` job_failed for a detached job, and `.` not run.
            The hosts before and after it have not run the task either.
    GridState: {type: string, description: "The word for a letter of `states`, such as `changed` or `job_failed`."}
    GridFailure:
      type: object
      required: [task, state, cause, host, host_count]
      properties:
        task: {type: integer}
        state: {$ref: "#/components/schemas/GridState"}
        cause: {type: string}
        host: {type: string, description: The first host that failed in this way.}
        host_count: {type: integer}
    GridCell:
      type: object
      required: [state, started_at]
      properties:
        state: {$ref: "#/components/schemas/GridState"}
        cause: {type: string, description: Why it failed.}
        started_at: {type: string, format: date-time}
        ended_at: {$ref: "#/components/schemas/OptionalTime"}
        result_seq: {type: integer, format: int64, description: That of the event with its result.}
        retries: {type: integer}
        items: {type: array, items: {$ref: "#/components/schemas/GridItem"}}
        jobs: {type: array, items: {$ref: "#/components/schemas/GridJob"}}
    GridItem:
      type: object
      required: [label, state, seq]
      properties:
        label: {type: string}
        state: {$ref: "#/components/schemas/GridState"}
        seq: {type: integer, format: int64, description: That of the event with its result.}
    GridJob:
      type: object
      required: [id, state]
      properties:
        id: {type: string}
        state: {$ref: "#/components/schemas/GridState"}
    Validation:
      type: object
      required: [valid, errors, warnings, hosts, plays]
      properties:
        valid: {type: boolean}
        errors: {type: array, items: {$ref: "#/components/schemas/Fault"}}
        warnings: {type: array, items: {$ref: "#/components/schemas/Fault"}}
        hosts: {type: array, items: {type: string}}
        plays: {type: array, items: {$ref: "#/components/schemas/PlayOutline"}}
        uses:
          type: array
          description: How each module and plugin that is written out gets run, by file and line.
          items: {$ref: "#/components/schemas/Use"}
    Use:
      type: object
      required: [file, line, kind, name, support]
      properties:
        file: {type: string}
        line: {type: integer}
        kind: {type: string, description: "`module`, `filter`, `test`, `lookup`, `connection` or `become`."}
        name: {type: string}
        support: {type: string, description: "`native`, `ansible` if it goes through the installed Ansible, or `unsupported`."}
        reason: {type: string, description: "Why it cannot run, or why a native module hands the task to Ansible."}
    PlayOutline:
      type: object
      required: [playbook, name, pattern, tags, hosts, tasks]
      properties:
        playbook: {type: string}
        name: {type: string}
        pattern: {type: string}
        tags: {type: array, items: {type: string}}
        hosts: {type: array, items: {type: string}}
        tasks: {type: array, description: Without what dynamic includes would add., items: {$ref: "#/components/schemas/TaskOutline"}}
    TaskOutline:
      type: object
      required: [name, tags]
      properties:
        name: {type: string}
        tags: {type: array, items: {type: string}}

    Event:
      type: object
      description: The stored event, the stream's message and the webhook's body are this same JSON. It stays under 256 KiB.
      required: [id, type, timestamp, run_id, seq, labels, data]
      properties:
        id: {type: string}
        type: {type: string, description: The schemas under `webhooks` give each type's `data`.}
        timestamp: {type: string, format: date-time}
        run_id: {type: string}
        seq: {type: integer, format: int64, description: "Counts from 1 in each run, without gaps."}
        labels: {$ref: "#/components/schemas/Labels"}
        data: {$ref: "#/components/schemas/Object"}
    RunEvent:
      allOf:
        - $ref: "#/components/schemas/Event"
        - type: object
          properties:
            type:
              description: "`run.settled` is always a run's last event: the run has ended, and so have all its jobs."
              enum: [run.waiting, run.queued, run.started, run.resumed, run.succeeded, run.failed, run.canceled, run.settled]
            data:
              type: object
              properties:
                status: {$ref: "#/components/schemas/RunStatus"}
                reason: {type: string}
                template: {type: string}
                launched_by: {type: string}
                launched_by_name: {type: string}
                decided_by: {type: string, description: Who approved or denied the run.}
                decided_by_name: {type: string}
                check: {type: boolean}
                expires_at: {type: string, format: date-time, description: "In `run.waiting`: when the approval expires."}
                stats: {$ref: "#/components/schemas/Stats"}
                failed_hosts: {type: array, items: {type: string}}
                custom_stats: {$ref: "#/components/schemas/Object"}
                truncated: {type: boolean, description: Parts were left out for their size. The run itself has them all.}
                ok: {type: boolean, description: "In `run.settled`: the run succeeded, and no detached job failed, except those whose end the playbook read with `async_status`."}
    WorkflowEvent:
      allOf:
        - $ref: "#/components/schemas/Event"
        - type: object
          properties:
            type: {enum: [workflow.started, workflow.waiting, workflow.succeeded, workflow.failed, workflow.canceled]}
            data:
              type: object
              properties:
                status: {$ref: "#/components/schemas/RunStatus"}
                workflow: {type: string}
                launched_by: {type: string}
                launched_by_name: {type: string}
                step: {type: string, description: "In `workflow.waiting`: the step that waits."}
                run_id: {type: string, description: "In `workflow.waiting`: the step's run, if it is that which waits."}
                description: {type: string}
                expires_at: {type: string, format: date-time}
                ok: {type: boolean}
                reason: {type: string}
                steps: {type: object, description: At its end., additionalProperties: {$ref: "#/components/schemas/StepStatus"}}
    StepEvent:
      allOf:
        - $ref: "#/components/schemas/Event"
        - type: object
          properties:
            type: {enum: [step.started, step.ended]}
            data:
              type: object
              properties:
                workflow: {type: string}
                step: {type: string}
                status: {$ref: "#/components/schemas/StepStatus"}
                run_id: {type: string}
                reason: {type: string}
                decided_by: {type: string}
                decided_by_name: {type: string}
    DriftEvent:
      allOf:
        - $ref: "#/components/schemas/Event"
        - type: object
          properties:
            type: {enum: [drift.detected, drift.cleared]}
            data:
              type: object
              required: [template, host]
              properties:
                template: {type: string}
                host: {type: string}
                changes: {type: array, description: "In `drift.detected`, cut to 32 KiB.", items: {$ref: "#/components/schemas/PlanEntry"}}
    PlayEvent:
      allOf:
        - $ref: "#/components/schemas/Event"
        - type: object
          properties:
            type: {enum: [play.started, play.no_hosts]}
            data:
              type: object
              required: [play]
              properties:
                play: {type: string}
                play_id: {}
                pattern: {type: string}
                host_count: {type: integer, description: The hosts of this `serial` batch.}
                reason: {type: string, description: "In `play.no_hosts`: none `matched`, or none is `remaining`."}
    Step:
      type: object
      description: Which task an event is about, on which host.
      required: [host, play, task, action]
      properties:
        host: {type: string}
        play: {type: string}
        task: {type: string, description: "Its name as Ansible shows it: `role : name` in a role."}
        task_id: {type: string, description: The same for all hosts at one occurrence of a task.}
        action: {type: string}
        file: {type: string}
        line: {type: integer}
        handler: {type: boolean}
        delegate_to: {type: string}
        check: {type: boolean}
        unforeseen: {type: string, description: In a check that nobody has approved. Why the real run may differ.}
        no_log: {type: boolean}
        verbose: {type: boolean, description: "Ansible always prints this result, as for `debug`."}
        item: {description: The label of a loop's item.}
        result: {$ref: "#/components/schemas/Result"}
    Result:
      type: object
      description: A module's return values, as in Ansible. With `no_log` it has only `censored` and `changed`.
      additionalProperties: true
      properties:
        changed: {type: boolean}
        truncated: {type: boolean, description: "It was too large, so each text keeps 32 KiB. `GET /v1/runs/{id}/events/{seq}` has it whole."}
        interrupted: {type: boolean, description: "The host lost the step while it ran, as in a reboot, so its outcome is unknown."}
    TaskEvent:
      allOf:
        - $ref: "#/components/schemas/Event"
        - type: object
          properties:
            type: {enum: [task.started, task.ok, task.failed, task.skipped, task.unreachable, task.retry, item.ok, item.failed, item.skipped]}
            data:
              allOf:
                - $ref: "#/components/schemas/Step"
                - type: object
                  properties:
                    ignored: {type: boolean}
                    rescued: {type: boolean}
                    failed_when: {type: string, description: "The task's `failed_when` as it is written, if that made it fail."}
                    attempt: {type: integer}
                    retries_left: {type: integer}
    HandlerEvent:
      allOf:
        - $ref: "#/components/schemas/Event"
        - type: object
          properties:
            type: {enum: [handler.notified]}
            data:
              type: object
              required: [host, handler_name]
              properties:
                host: {type: string}
                play: {type: string}
                task: {type: string}
                handler_name: {type: string}
    AsyncEvent:
      allOf:
        - $ref: "#/components/schemas/Event"
        - type: object
          properties:
            type:
              description: Every job gets exactly one `async.ok` or `async.failed`, even after its run has ended.
              enum: [async.started, async.poll, async.ok, async.failed]
            data:
              allOf:
                - $ref: "#/components/schemas/Step"
                - type: object
                  required: [jid, job_id]
                  properties:
                    jid: {type: string}
                    job_id: {type: string}
                    detached: {type: boolean, description: "The task has `poll: 0`."}
                    reason: {type: string, enum: [failed, timeout, canceled, lost]}
    TestEvent:
      allOf:
        - $ref: "#/components/schemas/Event"
        - type: object
          properties:
            type: {enum: [webhook.test]}

    JobStatus: {type: string, enum: [running, ok, failed]}
    Job:
      type: object
      required: [id, run_id, host, task, jid, status, detached, deadline]
      properties:
        id: {type: string}
        run_id: {type: string}
        host: {type: string}
        task: {type: string}
        jid: {type: string, description: Ansible's `ansible_job_id`.}
        status: {$ref: "#/components/schemas/JobStatus"}
        reason: {type: string, description: "Why it failed: `failed`, `timeout`, `canceled` or `lost`."}
        detached: {type: boolean}
        deadline: {type: string, format: date-time}
        last_contact: {$ref: "#/components/schemas/OptionalTime"}
        ended_at: {$ref: "#/components/schemas/OptionalTime"}
        result: {$ref: "#/components/schemas/Object"}

    WebhookFormat:
      type: string
      enum: [json, cloudevents, template, slack, mattermost, teams, discord, jira, servicenow, pagerduty, github, email]
    WebhookEvents:
      type: array
      description: Event types, where `*` matches any characters. The default is `run.*`, `workflow.*`, `drift.*`, `async.ok`, `async.failed`, `task.failed` and `task.unreachable`.
      maxItems: 64
      items: {type: string, minLength: 1, maxLength: 100}
    WebhookTemplates:
      type: array
      description: Only the runs of these templates are delivered. Unlike a label, no caller can forge a run's template.
      maxItems: 1000
      items: {$ref: "#/components/schemas/StoredName"}
    WebhookRequest:
      type: object
      additionalProperties: false
      required: [url]
      properties:
        owner: {$ref: "#/components/schemas/Owner"}
        url: {type: string, maxLength: 4096}
        events: {$ref: "#/components/schemas/WebhookEvents"}
        labels: {$ref: "#/components/schemas/Labels"}
        templates: {$ref: "#/components/schemas/WebhookTemplates"}
        secret: {type: string, description: "`whsec_` and 24 to 64 bytes in base64. The service makes one if it is not given. It is never shown again."}
        headers: {type: object, description: Their values are never shown again., maxProperties: 32, additionalProperties: {type: string}}
        format: {$ref: "#/components/schemas/WebhookFormat"}
        options: {$ref: "#/components/schemas/Object"}
        disabled: {type: boolean}
    WebhookChange:
      type: object
      additionalProperties: false
      properties:
        url: {type: string, maxLength: 4096}
        events: {$ref: "#/components/schemas/WebhookEvents"}
        labels: {$ref: "#/components/schemas/Labels"}
        templates: {$ref: "#/components/schemas/WebhookTemplates"}
        secret: {type: string, writeOnly: true}
        headers: {type: object, writeOnly: true, maxProperties: 32, additionalProperties: {type: string}}
        format: {$ref: "#/components/schemas/WebhookFormat"}
        options: {$ref: "#/components/schemas/Object"}
        disabled: {type: boolean}
    Webhook:
      type: object
      required: [id, url, events, format, disabled, created_at]
      properties:
        owner: {$ref: "#/components/schemas/Owner"}
        can: {$ref: "#/components/schemas/Can"}
        id: {type: string}
        name: {type: string, description: Its name in the file that declared it.}
        url: {type: string, description: Any part that is a credential is masked.}
        events: {$ref: "#/components/schemas/WebhookEvents"}
        labels: {$ref: "#/components/schemas/Labels"}
        templates: {$ref: "#/components/schemas/WebhookTemplates"}
        format: {$ref: "#/components/schemas/WebhookFormat"}
        options: {$ref: "#/components/schemas/Object"}
        header_names: {type: array, items: {type: string}}
        disabled: {type: boolean}
        run_id: {type: string, description: The one run that it is for.}
        last_error: {type: string}
        failing_since: {$ref: "#/components/schemas/OptionalTime"}
        next_attempt_at: {$ref: "#/components/schemas/OptionalTime"}
        created_at: {type: string, format: date-time}
        updated_at: {type: string, format: date-time}
        secret: {type: string, description: Only in the answer to the request that made it.}
    WebhookRotation:
      type: object
      additionalProperties: false
      properties:
        secret: {type: string, writeOnly: true, description: The new secret. The service makes one if it is not given.}
        grace_seconds: {type: integer, minimum: 0, maximum: 2592000, description: How long the old secret signs too. The default is a day.}
    WebhookTest:
      type: object
      required: [ok, duration_ms]
      properties:
        ok: {type: boolean}
        response_status: {type: integer, description: The receiver's HTTP status.}
        error: {type: string}
        duration_ms: {type: integer}
    DeliveryStatus: {type: string, enum: [pending, delivered, dead]}
    Delivery:
      type: object
      required: [id, webhook_id, run_id, event_id, event_type, seq, status, attempts]
      properties:
        id: {type: string}
        webhook_id: {type: string}
        run_id: {type: string}
        event_id: {type: string}
        event_type: {type: string}
        seq: {type: integer, format: int64}
        status: {$ref: "#/components/schemas/DeliveryStatus"}
        attempts: {type: integer}
        response_status: {type: integer, description: The HTTP status of the last attempt.}
        detail: {type: string, description: What came of the last attempt.}
        last_attempt_at: {$ref: "#/components/schemas/OptionalTime"}
        next_attempt_at: {$ref: "#/components/schemas/OptionalTime"}

    SecretStoreKind: {type: string, enum: [vault]}
    SecretStoreRequest:
      type: object
      description: HashiCorp Vault or OpenBao. Give `token`, or `role_id` and `secret_id` for AppRole.
      additionalProperties: false
      required: [kind, url]
      properties:
        owner: {$ref: "#/components/schemas/Owner"}
        share: {$ref: "#/components/schemas/Share"}
        kind: {$ref: "#/components/schemas/SecretStoreKind"}
        url: {type: string, maxLength: 2048}
        namespace: {type: string, maxLength: 512}
        token: {type: string, writeOnly: true, maxLength: 8192}
        role_id: {type: string, writeOnly: true, maxLength: 8192}
        secret_id: {type: string, writeOnly: true, maxLength: 8192}
        auth_mount: {type: string, maxLength: 512, description: Where AppRole is enabled. The default is `approle`.}
    SecretStore:
      type: object
      required: [id, name, revision, kind, url, updated_at, updated_by]
      properties:
        owner: {$ref: "#/components/schemas/Owner"}
        share: {$ref: "#/components/schemas/Share"}
        can: {$ref: "#/components/schemas/Can"}
        id: {$ref: "#/components/schemas/ObjectID"}
        name: {type: string}
        revision: {$ref: "#/components/schemas/Revision"}
        used_by: {$ref: "#/components/schemas/UsedBy"}
        secret_names: {$ref: "#/components/schemas/SecretNames"}
        kind: {$ref: "#/components/schemas/SecretStoreKind"}
        url: {type: string}
        namespace: {type: string}
        auth_mount: {type: string}
        updated_at: {type: string, format: date-time}
        updated_by: {type: string}
    SecretSource:
      type: object
      additionalProperties: false
      required: [store, path, key]
      properties:
        store: {$ref: "#/components/schemas/StoredName"}
        path: {type: string, maxLength: 1024, description: "`MOUNT/NAME` of a secret in a KV 2 engine."}
        mount: {type: string, maxLength: 1024, description: "The start of `path`, if the mount has a slash in it."}
        key: {type: string, minLength: 1, maxLength: 1024}
    SecretSources:
      type: object
      description: Fields such as `password`, and entries such as `env.TOKEN`, that are read when they are needed and never stored.
      maxProperties: 256
      additionalProperties: {$ref: "#/components/schemas/SecretSource"}
    CertificateAuthority:
      type: object
      description: "For `ssh`: the role that signs a short-lived certificate. With no `private_key`, each run gets a new key."
      additionalProperties: false
      required: [store, path]
      properties:
        store: {$ref: "#/components/schemas/StoredName"}
        path: {type: string, maxLength: 1024, description: "`MOUNT/ROLE` of an SSH engine."}
        principals: {type: array, maxItems: 256, items: {type: string, pattern: "^[^,]+$"}}
        ttl: {type: integer, minimum: 1, description: In seconds. The default is the role's.}
    CredentialKind: {type: string, enum: [ssh, vault, git, galaxy, values]}
    CredentialRequest:
      type: object
      description: "`ssh` logs in to hosts and to git over SSH. `vault` opens Ansible Vault. `git` is a user name and a password or token for git over HTTPS. `galaxy` names a Galaxy server or a private hub, and logs in to it. `values` gives a run variables, environment variables and files."
      additionalProperties: false
      required: [kind]
      properties:
        owner: {$ref: "#/components/schemas/Owner"}
        share: {$ref: "#/components/schemas/Share"}
        title: {$ref: "#/components/schemas/Title"}
        kind: {$ref: "#/components/schemas/CredentialKind"}
        private_key: {type: string, writeOnly: true}
        passphrase: {type: string, writeOnly: true}
        certificate: {type: string, writeOnly: true}
        password: {type: string, writeOnly: true}
        become_password: {type: string, writeOnly: true}
        username: {type: string, description: For `git` and `galaxy`.}
        url: {type: string, description: "For `galaxy`: the server's address."}
        token: {type: string, writeOnly: true, description: "For `galaxy`: an API token or, with `auth_url`, an offline token."}
        auth_url: {type: string, description: "For `galaxy`: the token endpoint of its single sign-on."}
        client_id: {type: string, description: With `auth_url`. The default is `cloud-services`.}
        client_secret: {type: string, writeOnly: true, description: "With `auth_url`, for a service account."}
        vault_id: {type: string, description: For `vault`.}
        vars: {type: object, writeOnly: true, maxProperties: 256, description: "For `values`: variables that win over all others, and are never evaluated."}
        env: {type: object, writeOnly: true, maxProperties: 256, additionalProperties: {type: string}, description: "For `values`: the environment of local tasks, lookups and plugins."}
        files: {type: object, writeOnly: true, maxProperties: 256, additionalProperties: {type: string}, description: "For `values`: texts. The variable and the environment variable of each one's name hold its path."}
        from: {$ref: "#/components/schemas/SecretSources"}
        signed_by: {$ref: "#/components/schemas/CertificateAuthority"}
        missing: {type: array, maxItems: 256, items: {type: string, minLength: 1, maxLength: 200}, description: "The secrets that are still to be filled in. While there are any, whatever needs the credential is refused."}
        hosts:
          type: array
          description: |
            Names, globs or CIDRs of the only addresses that it may be offered to. With none, its key goes to any address,
            and its passwords only to those that an admin's request, or a stored inventory or template
            of the admins or of its own team, gives.
            A `PUT` that leaves this out keeps the stored list, and `[]` clears it.
          items: {type: string, minLength: 1}
    Credential:
      type: object
      required: [id, name, revision, kind, updated_at, updated_by]
      properties:
        owner: {$ref: "#/components/schemas/Owner"}
        share: {$ref: "#/components/schemas/Share"}
        title: {$ref: "#/components/schemas/Title"}
        can: {$ref: "#/components/schemas/Can"}
        id: {$ref: "#/components/schemas/ObjectID"}
        name: {type: string}
        revision: {$ref: "#/components/schemas/Revision"}
        used_by: {$ref: "#/components/schemas/UsedBy"}
        secret_names: {$ref: "#/components/schemas/SecretNames"}
        kind: {$ref: "#/components/schemas/CredentialKind"}
        public_key: {type: string, description: "The private key's public half, as a line of authorized_keys."}
        username: {type: string}
        url: {type: string}
        auth_url: {type: string}
        client_id: {type: string}
        vault_id: {type: string}
        from: {$ref: "#/components/schemas/SecretSources"}
        signed_by: {$ref: "#/components/schemas/CertificateAuthority"}
        missing: {type: array, maxItems: 256, items: {type: string, minLength: 1, maxLength: 200}, description: "The secrets that are still to be filled in. While there are any, whatever needs the credential is refused."}
        value_names: {type: array, items: {type: string}, description: "For `values`: its entries, such as `env.TOKEN`."}
        hosts: {type: array, items: {type: string}}
        updated_at: {type: string, format: date-time}
        updated_by: {type: string}
    HostKeyRequest:
      type: object
      additionalProperties: false
      required: [key]
      properties:
        key: {type: string, description: "A public key, as in `/etc/ssh/ssh_host_ed25519_key.pub`."}
    HostKey:
      type: object
      required: [name, key, fingerprint, updated_at]
      properties:
        name: {type: string}
        via: {type: string, description: The jump hosts behind which it holds.}
        key: {type: string}
        fingerprint: {type: string}
        updated_at: {type: string, format: date-time}
    InventoryRequest:
      type: object
      additionalProperties: false
      description: It has either `text`, or `project` and `path`.
      properties:
        owner: {$ref: "#/components/schemas/Owner"}
        share: {$ref: "#/components/schemas/Share"}
        title: {$ref: "#/components/schemas/Title"}
        text: {type: string, minLength: 1, description: "INI, YAML or JSON."}
        files: {$ref: "#/components/schemas/InventoryFiles"}
        project: {type: string, description: The project that it is read from.}
        path: {type: string, description: "A file or a folder in the project. It may be a script, or a plugin's file."}
        credentials: {type: array, maxItems: 16, description: What reading it needs., items: {type: string}}
        refresh: {type: integer, minimum: 0, maximum: 31536000, description: "Seconds between two readings. Without it, each launch reads it."}
        relay: {type: string, description: "The relay through which hosts are reached, unless they have `playhook_relay`."}
    InventoryFiles:
      type: object
      description: "Files that lie beside the text, such as `group_vars/web.yml`, by relative path."
      maxProperties: 50000
      additionalProperties: {$ref: "#/components/schemas/RunFile"}
    Inventory:
      type: object
      required: [id, name, revision, updated_at, updated_by]
      properties:
        owner: {$ref: "#/components/schemas/Owner"}
        share: {$ref: "#/components/schemas/Share"}
        title: {$ref: "#/components/schemas/Title"}
        can: {$ref: "#/components/schemas/Can"}
        id: {$ref: "#/components/schemas/ObjectID"}
        name: {type: string}
        revision: {$ref: "#/components/schemas/Revision"}
        used_by: {$ref: "#/components/schemas/UsedBy"}
        project: {type: string, description: The project that it is read from.}
        path: {type: string, description: "A file or a folder in the project. It may be a script, or a plugin's file."}
        credentials: {type: array, maxItems: 16, description: What reading it needs., items: {type: string}}
        refresh: {type: integer, minimum: 0, maximum: 31536000, description: "Seconds between two readings. Without it, each launch reads it."}
        last_refresh: {$ref: "#/components/schemas/InventoryRefresh"}
        text: {type: string, description: "It may hold passwords, so only whoever may change it gets it, and not in a list."}
        files: {$ref: "#/components/schemas/InventoryFiles"}
        updated_at: {type: string, format: date-time}
        updated_by: {type: string}
        relay: {type: string, description: "The relay through which hosts are reached, unless they have `playhook_relay`."}
    RelayRequest:
      type: object
      additionalProperties: false
      properties:
        owner: {$ref: "#/components/schemas/Owner"}
        share: {$ref: "#/components/schemas/Share"}
        description: {type: string, maxLength: 1000}
    Relay:
      type: object
      required: [id, name, revision, connected, processes, updated_at, updated_by]
      properties:
        owner: {$ref: "#/components/schemas/Owner"}
        share: {$ref: "#/components/schemas/Share"}
        can: {$ref: "#/components/schemas/Can"}
        id: {$ref: "#/components/schemas/ObjectID"}
        name: {type: string}
        revision: {$ref: "#/components/schemas/Revision"}
        used_by: {$ref: "#/components/schemas/UsedBy"}
        description: {type: string}
        token: {type: string, description: "For `playhook relay`. It is shown only when it is made."}
        connected: {type: boolean}
        processes: {type: integer, description: How many are linked to the node that answers.}
        updated_at: {type: string, format: date-time}
        updated_by: {type: string}
    RelayPage:
      type: object
      required: [items, next]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Relay"}}
        next: {$ref: "#/components/schemas/Next"}
    ProjectRequest:
      type: object
      additionalProperties: false
      required: [git]
      properties:
        owner: {$ref: "#/components/schemas/Owner"}
        share: {$ref: "#/components/schemas/Share"}
        title: {$ref: "#/components/schemas/Title"}
        git: {type: string, minLength: 1, description: "An HTTPS, SSH or `file://` address, without a password."}
        ref: {type: string, minLength: 1, description: "A branch, a tag or a whole commit id. The default is the repository's HEAD."}
        credential: {$ref: "#/components/schemas/StoredName"}
        dependency_credentials:
          type: array
          maxItems: 32
          description: For its requirements, submodules and LFS files. Each is of the kind `galaxy`, or lists its `hosts`.
          items: {$ref: "#/components/schemas/StoredName"}
        skip: {type: array, description: What is not fetched., items: {$ref: "#/components/schemas/ProjectPart"}}
        sync: {$ref: "#/components/schemas/ProjectSync"}
    ProjectSync:
      type: object
      description: Applies the templates and workflows in the project's own files whenever its ref moves. It needs an `owner`.
      additionalProperties: false
      properties:
        path: {type: string, maxLength: 1000, description: The folder that has the files. The default is `playhook`.}
        refresh: {type: integer, minimum: 1, maximum: 604800, description: The seconds between two looks at the ref. The default is 300.}
    LastSync:
      type: object
      description: How the last try to apply the project's own files went. A list leaves it out.
      required: [tried_at]
      properties:
        tried_at: {type: string, format: date-time}
        error: {type: string, description: Why that try changed nothing.}
        errors: {type: array, items: {$ref: "#/components/schemas/Fault"}}
        failed_commit: {type: string, description: The commit that has those faults.}
        succeeded_at: {$ref: "#/components/schemas/OptionalTime"}
        commit: {type: string, description: That of the templates in use.}
    ProjectPart: {type: string, enum: [requirements, submodules, lfs]}
    Dependency:
      type: object
      description: A role, a collection or a submodule, as it was resolved when the run was launched.
      required: [kind, name, source]
      properties:
        kind: {type: string, enum: [role, collection, submodule]}
        name: {type: string, description: "For a submodule, its path."}
        version: {type: string}
        source: {type: string, description: "An address, a path among the run's files, or `installed`."}
        commit: {type: string}
        sha256: {type: string, description: The checksum of its archive.}
    Project:
      type: object
      required: [id, name, revision, git, updated_at, updated_by]
      properties:
        owner: {$ref: "#/components/schemas/Owner"}
        share: {$ref: "#/components/schemas/Share"}
        title: {$ref: "#/components/schemas/Title"}
        can: {$ref: "#/components/schemas/Can"}
        id: {$ref: "#/components/schemas/ObjectID"}
        name: {type: string}
        revision: {$ref: "#/components/schemas/Revision"}
        used_by: {$ref: "#/components/schemas/UsedBy"}
        git: {type: string}
        ref: {type: string}
        credential: {type: string}
        dependency_credentials: {type: array, items: {type: string}}
        skip: {type: array, items: {$ref: "#/components/schemas/ProjectPart"}}
        sync: {$ref: "#/components/schemas/ProjectSync"}
        last_sync: {$ref: "#/components/schemas/LastSync"}
        updated_at: {type: string, format: date-time}
        updated_by: {type: string}
    TemplateRequest:
      type: object
      additionalProperties: false
      required: [run]
      properties:
        owner: {$ref: "#/components/schemas/Owner"}
        share: {$ref: "#/components/schemas/Share"}
        title: {$ref: "#/components/schemas/Title"}
        description: {type: string, maxLength: 1000}
        run: {$ref: "#/components/schemas/RunRequest"}
        parameters: {$ref: "#/components/schemas/ParameterSchema"}
        ask: {$ref: "#/components/schemas/Ask"}
        plan: {type: boolean, description: The approver sees what a run would change. It needs `approval`.}
        drift: {$ref: "#/components/schemas/DriftSchedule"}
        approval: {type: boolean, description: Each run waits for a second identity to approve it.}
        approval_timeout: {type: integer, minimum: 1, maximum: 31536000, description: Seconds until an unanswered approval expires. The default is a day.}
        controller: {type: boolean, description: Its runs may touch the service's own machine.}
        sandbox: {type: boolean, description: "Its runs may use local tasks, lookups and plugins, confined to their own folder and the system's programs."}
        host_config_key: {type: string, maxLength: 1024, description: "With it, a host of the inventory may launch the template for itself, by AWX's provisioning callback. A definition shows `$secret`."}
        schedule: {$ref: "#/components/schemas/Schedule"}
        schedules: {$ref: "#/components/schemas/Schedules"}
    ParameterSchema:
      type: object
      description: |
        A JSON Schema of an object. Only its top-level `properties` can be given, and their `default`s apply.
        One with `writeOnly: true` or `secret: true` is masked wherever it would be shown.
        With `x-any-variable: true`, a launch may also give any variable whose name does not start with `ansible_`.
      additionalProperties: true
    Schedule:
      type: object
      additionalProperties: false
      required: [cron]
      properties:
        cron: {type: string, description: "Five fields, or a word such as `@daily`."}
        timezone: {type: string, description: An IANA name. The default is UTC.}
        blackouts: {type: array, items: {$ref: "#/components/schemas/Blackout"}}
        paused: {type: boolean}
        parameters: {$ref: "#/components/schemas/Object"}
    Schedules:
      type: object
      description: Any number of schedules, by name. They may stand beside `schedule`.
      additionalProperties: {$ref: "#/components/schemas/NamedSchedule"}
    NamedSchedule:
      type: object
      description: It has either `cron` or `rrule`.
      additionalProperties: false
      properties:
        cron: {type: string, description: "Five fields, or a word such as `@daily`."}
        rrule: {type: string, maxLength: 4000, description: "A DTSTART, then RRULEs, EXRULEs, RDATEs and EXDATEs of RFC 5545, with spaces between."}
        timezone: {type: string, description: "An IANA name. The default is that of DTSTART, or else UTC."}
        blackouts: {type: array, items: {$ref: "#/components/schemas/Blackout"}}
        paused: {type: boolean}
        parameters: {$ref: "#/components/schemas/Object"}
    Blackout:
      type: object
      description: A period in which a schedule launches nothing. It has `start` and `end`, or `cron` and `duration`.
      additionalProperties: false
      properties:
        start: {type: string, description: "A day or a time. With no offset, it is in the schedule's time zone."}
        end: {type: string, description: "The last day of the period, or the first time after it."}
        cron: {type: string, description: When each period starts.}
        duration: {type: integer, description: Seconds.}
    NextTimes:
      type: array
      description: The next five times of each schedule that is not paused, soonest first. Lists leave it out.
      items: {$ref: "#/components/schemas/NextTime"}
    NextTime:
      type: object
      required: [at]
      properties:
        at: {type: string, format: date-time}
        schedule: {type: string, description: A key of `schedules`. It is absent for `schedule`.}
    Template:
      type: object
      required: [id, name, revision, run, approval, controller, updated_at, updated_by]
      properties:
        owner: {$ref: "#/components/schemas/Owner"}
        share: {$ref: "#/components/schemas/Share"}
        title: {$ref: "#/components/schemas/Title"}
        can: {$ref: "#/components/schemas/Can"}
        id: {$ref: "#/components/schemas/ObjectID"}
        name: {type: string}
        revision: {$ref: "#/components/schemas/Revision"}
        used_by: {$ref: "#/components/schemas/UsedBy"}
        description: {type: string}
        run: {$ref: "#/components/schemas/RunSummary"}
        parameters: {$ref: "#/components/schemas/ParameterSchema"}
        ask: {$ref: "#/components/schemas/Ask"}
        plan: {type: boolean, description: The approver sees what a run would change. It needs `approval`.}
        drift: {$ref: "#/components/schemas/DriftSchedule"}
        approval: {type: boolean}
        approval_timeout: {type: integer}
        controller: {type: boolean}
        sandbox: {type: boolean}
        schedule: {$ref: "#/components/schemas/Schedule"}
        schedules: {$ref: "#/components/schemas/Schedules"}
        next_times: {$ref: "#/components/schemas/NextTimes"}
        updated_at: {type: string, format: date-time}
        updated_by: {type: string}
    RunSummary:
      type: object
      description: A run request without the parts that may hold secrets.
      properties:
        playbook_path: {type: string}
        module: {type: string}
        hosts: {type: string}
        project: {type: string}
        inventory_name: {type: string}
        inventory_path: {type: string}
        credentials: {type: array, items: {type: string}}
        extra_var_names: {type: array, items: {type: string}}
        limit: {type: string}
        tags: {type: array, items: {type: string}}
        skip_tags: {type: array, items: {type: string}}
        check: {type: boolean}
        become: {type: boolean}
        timeout: {type: integer}
        labels: {$ref: "#/components/schemas/Labels"}
        lock: {type: string}
        relay: {type: string, description: "The relay through which hosts are reached, unless they have `playhook_relay`."}
    TriggerKind: {type: string, enum: [slack, mattermost, github, gitlab, alertmanager, standard]}
    TriggerUsers:
      type: object
      description: The scopes of each chat user, by user id.
      additionalProperties: {type: array, items: {$ref: "#/components/schemas/Scope"}}
    Ask:
      type: array
      description: The options that a launch may give.
      uniqueItems: true
      items: {type: string, enum: [limit, tags, skip_tags, check, diff, ref, inventory_name]}
    Prompts:
      type: object
      description: The options that the launch gave.
      properties:
        limit: {type: string, maxLength: 10000, description: It only narrows the template's.}
        tags: {type: array, maxItems: 100, items: {type: string, maxLength: 200}}
        skip_tags: {type: array, maxItems: 100, items: {type: string, maxLength: 200}}
        check: {type: boolean}
        diff: {type: boolean}
        ref: {type: string, maxLength: 255, description: A branch or a tag of the template's project.}
        inventory_name: {type: string, maxLength: 128}
    DriftSchedule:
      type: object
      description: When the template runs in check mode, with its parameters' defaults.
      additionalProperties: false
      required: [cron]
      properties:
        cron: {type: string}
        timezone: {type: string}
        blackouts: {type: array, items: {$ref: "#/components/schemas/Blackout"}}
        paused: {type: boolean}
    Plan:
      type: object
      description: What the run would change. A list of runs leaves it out.
      required: [changes, unforeseen, groups]
      properties:
        groups: {type: array, description: "Each change once, with the hosts that get it.", items: {$ref: "#/components/schemas/PlanEntry"}}
        changes: {type: array, description: "The same for each host, with 4 MiB of diffs at most.", items: {$ref: "#/components/schemas/PlannedTask"}}
        unforeseen: {type: array, description: Tasks that may do what the plan does not show., items: {$ref: "#/components/schemas/PlannedTask"}}
        truncated: {type: boolean, description: "The diffs passed 16 MiB, and the rest are left out."}
    PlanEntry:
      type: object
      required: [task]
      properties:
        task: {type: string}
        item: {type: string}
        diff: {type: string, description: "In the unified format. There is none with `no_log`, or if the module gives none."}
        hosts: {type: array, items: {type: string}}
    PlannedTask:
      type: object
      required: [host, task, diff]
      properties:
        host: {type: string}
        task: {type: string}
        item: {type: string}
        diff: {type: string}
        reason: {type: string, description: Why it is unforeseen.}
    Choices:
      type: object
      required: [items]
      properties:
        items: {type: array, items: {type: string}}
    DriftList:
      type: object
      required: [items]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/DriftedHost"}}
    DriftedHost:
      type: object
      required: [template, host, run_id, since]
      properties:
        template: {type: string}
        host: {type: string}
        inventory_name: {type: string}
        run_id: {type: string, description: The check whose `drift.detected` has the changes.}
        since: {type: string, format: date-time}
    InventoryRefresh:
      type: object
      required: [tried_at]
      properties:
        tried_at: {type: string, format: date-time}
        error: {type: string, description: Why that try failed.}
        succeeded_at: {$ref: "#/components/schemas/OptionalTime"}
        commit: {type: string, description: That of the copy in use.}
    Host:
      type: object
      required: [name, groups, facts, drifted]
      properties:
        name: {type: string}
        groups: {type: array, items: {type: string}}
        facts: {$ref: "#/components/schemas/Object"}
        last_run: {$ref: "#/components/schemas/RunBrief"}
        drifted: {type: boolean}
        drifted_from: {type: array, description: The templates that it differs from., items: {type: string}}
    RunBrief:
      type: object
      required: [id, status, created_at]
      properties:
        id: {type: string}
        status: {$ref: "#/components/schemas/RunStatus"}
        template: {type: string}
        check: {type: boolean}
        launched_by_name: {type: string}
        created_at: {type: string, format: date-time}
    HostChanges:
      type: object
      required: [run, tasks]
      properties:
        run: {$ref: "#/components/schemas/RunBrief"}
        tasks: {type: array, items: {$ref: "#/components/schemas/ChangedTask"}}
    ChangedTask:
      type: object
      required: [seq, task]
      properties:
        seq: {type: integer, format: int64, description: "That of its event, which has the result and any diff."}
        task: {type: string}
    HostPage:
      type: object
      required: [items, next]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Host"}}
        next: {$ref: "#/components/schemas/Next"}
    HostChangesPage:
      type: object
      required: [items, next]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/HostChanges"}}
        next: {$ref: "#/components/schemas/Next"}
    WorkflowRequest:
      type: object
      additionalProperties: false
      required: [steps]
      properties:
        owner: {$ref: "#/components/schemas/Owner"}
        share: {$ref: "#/components/schemas/Share"}
        title: {$ref: "#/components/schemas/Title"}
        description: {type: string, maxLength: 1000}
        parameters: {$ref: "#/components/schemas/ParameterSchema"}
        ask: {$ref: "#/components/schemas/Ask"}
        extra_vars: {$ref: "#/components/schemas/Object"}
        steps: {$ref: "#/components/schemas/Steps"}
        labels: {$ref: "#/components/schemas/Labels"}
        webhooks: {type: array, maxItems: 16, description: Subscriptions for each of its runs., items: {$ref: "#/components/schemas/WebhookRequest"}}
        schedule: {$ref: "#/components/schemas/Schedule"}
        schedules: {$ref: "#/components/schemas/Schedules"}
    Workflow:
      type: object
      required: [id, name, revision, steps, updated_at, updated_by]
      properties:
        owner: {$ref: "#/components/schemas/Owner"}
        share: {$ref: "#/components/schemas/Share"}
        title: {$ref: "#/components/schemas/Title"}
        can: {$ref: "#/components/schemas/Can"}
        id: {$ref: "#/components/schemas/ObjectID"}
        name: {type: string}
        revision: {$ref: "#/components/schemas/Revision"}
        used_by: {$ref: "#/components/schemas/UsedBy"}
        description: {type: string}
        parameters: {$ref: "#/components/schemas/ParameterSchema"}
        ask: {$ref: "#/components/schemas/Ask"}
        steps: {$ref: "#/components/schemas/Steps"}
        labels: {$ref: "#/components/schemas/Labels"}
        schedule: {$ref: "#/components/schemas/Schedule"}
        schedules: {$ref: "#/components/schemas/Schedules"}
        next_times: {$ref: "#/components/schemas/NextTimes"}
        updated_at: {type: string, format: date-time}
        updated_by: {type: string}
    Steps:
      type: object
      description: By name. A name has letters, digits, `_`, `-` and `.`.
      minProperties: 1
      maxProperties: 500
      additionalProperties: {$ref: "#/components/schemas/WorkflowStep"}
    WorkflowStep:
      type: object
      description: It has one of `template`, `workflow` and `approval`.
      additionalProperties: false
      properties:
        template: {$ref: "#/components/schemas/StoredName"}
        workflow: {$ref: "#/components/schemas/StoredName"}
        approval:
          type: object
          additionalProperties: false
          properties:
            timeout: {type: integer, minimum: 1, maximum: 31536000, description: Seconds until the step fails. The default is a day.}
            description: {type: string, maxLength: 1000, description: What the approver is asked.}
        after: {$ref: "#/components/schemas/After"}
        converge: {$ref: "#/components/schemas/Converge"}
        parameters:
          type: object
          description: Expressions, which see `parameters` and `steps.NAME.outputs`. Their values are data, never templates.
          additionalProperties: {type: string, maxLength: 4096}
        when: {type: string, maxLength: 4096, description: An expression. The step is skipped unless it holds.}
        inherit: {type: boolean, description: "Its run also gets the outputs of all earlier steps, and the workflow's `extra_vars`, parameters and prompts."}
        extra_vars: {$ref: "#/components/schemas/Object"}
    After:
      type: object
      description: The steps that must end first, and how.
      additionalProperties: {type: string, enum: [success, failure, always]}
    Converge:
      type: string
      description: Whether every edge in `after` must hold, which is the default, or one.
      enum: [all, any]
    WorkflowLaunchRequest:
      type: object
      additionalProperties: false
      properties:
        text_parameters: {$ref: "#/components/schemas/TextParameters"}
        parameters: {$ref: "#/components/schemas/Object"}
        labels: {$ref: "#/components/schemas/Labels"}
    WorkflowRun:
      type: object
      required: [id, url, page_url, workflow, status, steps, labels, launched_by, created_at]
      properties:
        id: {type: string}
        url: {type: string}
        page_url: {type: string}
        owner: {$ref: "#/components/schemas/Owner"}
        can: {$ref: "#/components/schemas/Can"}
        workflow: {type: string}
        workflow_id: {$ref: "#/components/schemas/ObjectID"}
        workflow_revision: {$ref: "#/components/schemas/Revision"}
        status: {$ref: "#/components/schemas/RunStatus"}
        reason: {type: string}
        steps: {type: object, additionalProperties: {$ref: "#/components/schemas/StepRun"}}
        labels: {$ref: "#/components/schemas/Labels"}
        parameters: {$ref: "#/components/schemas/Object"}
        outputs: {$ref: "#/components/schemas/Object"}
        launched_by: {type: string}
        launched_by_name: {type: string}
        canceled_by: {type: string}
        canceled_by_name: {type: string}
        resume_of: {type: string}
        workflow_run_id: {type: string, description: The workflow's run that this one is a step of.}
        workflow_step: {type: string}
        created_at: {type: string, format: date-time}
        ended_at: {$ref: "#/components/schemas/OptionalTime"}
    StepStatus:
      type: string
      description: A step is `pending` until the steps before it have ended, and `running` until its run has settled.
      enum: [pending, waiting, queued, running, succeeded, failed, canceled, skipped]
    StepRun:
      type: object
      required: [status]
      properties:
        status: {$ref: "#/components/schemas/StepStatus"}
        reason: {type: string}
        run_id: {type: string, description: "Its run, or its nested workflow's."}
        template: {type: string}
        workflow: {type: string}
        description: {type: string}
        after: {$ref: "#/components/schemas/After"}
        converge: {$ref: "#/components/schemas/Converge"}
        outputs: {$ref: "#/components/schemas/Object"}
        decided_by: {type: string}
        decided_by_name: {type: string}
        comment: {type: string}
        approval_expires_at: {$ref: "#/components/schemas/OptionalTime"}
        started_at: {$ref: "#/components/schemas/OptionalTime"}
        ended_at: {$ref: "#/components/schemas/OptionalTime"}
    WorkflowPage:
      type: object
      required: [items, next]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Workflow"}}
        next: {$ref: "#/components/schemas/Next"}
    WorkflowRunPage:
      type: object
      required: [items, next]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/WorkflowRun"}}
        next: {$ref: "#/components/schemas/Next"}
    TriggerRequest:
      type: object
      additionalProperties: false
      required: [kind, templates]
      properties:
        owner: {$ref: "#/components/schemas/Owner"}
        share: {$ref: "#/components/schemas/Share"}
        kind: {$ref: "#/components/schemas/TriggerKind"}
        secret: {type: string, writeOnly: true, description: The sender's signing secret or token.}
        templates: {type: array, items: {$ref: "#/components/schemas/StoredName"}}
        users: {$ref: "#/components/schemas/TriggerUsers"}
        team: {type: string, description: The only chat team that may use it.}
        when: {type: string, description: "An expression over `payload`, and `alert` for Alertmanager."}
        parameters: {type: object, description: An expression for each of the template's parameters., additionalProperties: {type: string}}
        labels: {type: object, description: An expression for each label of the run., additionalProperties: {type: string}}
        deletions: {type: boolean, description: A push that deletes a branch or a tag may launch a run too.}
        app_token: {type: string, writeOnly: true, description: "Slack's app-level token, which turns on Socket Mode."}
        bot_token: {type: string, writeOnly: true, description: "A bot's token, to report with. In Slack a run has one message that is edited in place."}
        api_url: {type: string, description: "The address of Mattermost's API, or of Slack's if it is not the usual one."}
        reply_url: {type: string, writeOnly: true, description: A Mattermost incoming webhook to report through.}
    Trigger:
      type: object
      required: [id, name, revision, url, kind, templates, updated_at, updated_by]
      properties:
        owner: {$ref: "#/components/schemas/Owner"}
        share: {$ref: "#/components/schemas/Share"}
        can: {$ref: "#/components/schemas/Can"}
        id: {$ref: "#/components/schemas/ObjectID"}
        name: {type: string}
        revision: {$ref: "#/components/schemas/Revision"}
        used_by: {$ref: "#/components/schemas/UsedBy"}
        secret_names: {$ref: "#/components/schemas/SecretNames"}
        url: {type: string, description: The address to give to the sender.}
        kind: {$ref: "#/components/schemas/TriggerKind"}
        templates: {type: array, items: {type: string}}
        users: {$ref: "#/components/schemas/TriggerUsers"}
        team: {type: string}
        when: {type: string}
        parameters: {type: object, additionalProperties: {type: string}}
        labels: {type: object, additionalProperties: {type: string}}
        deletions: {type: boolean}
        api_url: {type: string}
        updated_at: {type: string, format: date-time}
        updated_by: {type: string}
    HookAnswer:
      type: object
      properties:
        runs:
          type: array
          items:
            type: object
            required: [id]
            properties:
              id: {type: string}
              repeated: {type: boolean, description: An earlier delivery started it.}
        skipped: {type: array, description: Why the rest started nothing., items: {type: string}}

    Owner: {type: string, maxLength: 128, description: "A team's name. What has no owner belongs to the admins."}
    Access:
      type: string
      description: "`view` shows the object. `launch` also lets a team launch a template. `use` also lets its objects and runs name this one."
      enum: [view, launch, use]
    Share:
      type: object
      description: The other teams that the object is open to.
      maxProperties: 1000
      propertyNames: {minLength: 1, maxLength: 128}
      additionalProperties: {$ref: "#/components/schemas/Access"}
    Can:
      type: array
      description: |
        What the caller may do with it: `put`, `delete` and `launch` for an object, `update` and `delete` for a webhook,
        and for a run `approve`, `deny`, `cancel`, `retry` and `read_content` (its files), as far as they fit its status.
      items: {type: string}
    Role: {type: string, enum: [viewer, operator, approver, maintainer]}
    RolesByName:
      type: object
      maxProperties: 10000
      propertyNames: {minLength: 1, maxLength: 500}
      additionalProperties: {type: array, minItems: 1, maxItems: 4, items: {$ref: "#/components/schemas/Role"}}
    TeamRequest:
      type: object
      description: The roles of users, and of OIDC or LDAP groups.
      additionalProperties: false
      properties:
        members: {$ref: "#/components/schemas/RolesByName"}
        groups: {$ref: "#/components/schemas/RolesByName"}
    Team:
      type: object
      required: [name, members, groups]
      properties:
        name: {type: string}
        members: {$ref: "#/components/schemas/RolesByName"}
        groups: {$ref: "#/components/schemas/RolesByName"}
    UserRequest:
      type: object
      additionalProperties: false
      properties:
        password: {type: string, writeOnly: true, maxLength: 1024, description: At least 12 characters. A user with none can only use tokens.}
        email: {type: string, maxLength: 320}
        admin: {type: boolean}
        disabled: {type: boolean}
        chat_ids:
          type: array
          description: "The user's ids in chats, such as `U024BE7LH`, or `slack:U024BE7LH` for one kind of chat alone."
          maxItems: 64
          items: {type: string, minLength: 1, maxLength: 200}
    SignInMethods:
      type: object
      required: [password, ldap, oidc]
      properties:
        password: {type: boolean, description: "`POST /v1/session` takes a local user's password."}
        ldap: {type: boolean, description: "It also takes the password of somebody in the directory."}
        oidc: {type: boolean, description: "`GET /auth/oidc` leads to a provider."}
    SessionRequest:
      type: object
      additionalProperties: false
      required: [name, password]
      properties:
        name: {type: string, maxLength: 256}
        password: {type: string, format: password, maxLength: 1024}
    PasswordChange:
      type: object
      additionalProperties: false
      required: [current_password, password]
      properties:
        current_password: {type: string, format: password, maxLength: 1024}
        password: {type: string, format: password, maxLength: 1024, description: At least 12 characters.}
    UserSource: {type: string, enum: [local, oidc, ldap]}
    User:
      type: object
      required: [id, name, admin, disabled, source, chat_ids, groups, made_tokens, updated_at]
      properties:
        id: {type: string}
        name: {type: string}
        email: {type: string}
        admin: {type: boolean}
        disabled: {type: boolean}
        source: {$ref: "#/components/schemas/UserSource"}
        chat_ids: {type: array, items: {type: string}}
        groups: {type: array, description: What the provider or the directory last said., items: {type: string}}
        made_tokens:
          type: array
          description: |
            The unexpired tokens that they made with no user or for another, and those made with these.
            They work only while this user is an admin, and not disabled.
          items: {$ref: "#/components/schemas/MadeToken"}
        updated_at: {type: string, format: date-time}
    MadeToken:
      type: object
      required: [id, name]
      properties:
        id: {type: string}
        name: {type: string}
    Scope:
      type: string
      description: |
        `read` reads. `launch` starts the listed templates. `run` starts any request, with the listed credentials.
        `approve` approves and denies. `controller` lets a run touch the service's own machine.
        `sandbox` lets it start confined programs there.
        `write` lets a user change stored objects. `admin` is all of these. A user's roles bound every scope.
      enum: [read, launch, run, approve, write, sandbox, controller, admin]
    TokenRequest:
      type: object
      additionalProperties: false
      required: [name, scopes]
      properties:
        user: {type: string, maxLength: 128, description: "The user that it acts as, with all of their templates and credentials unless it lists some. Users make only their own."}
        name: {type: string, pattern: "^[^\\x00-\\x1f]+$", maxLength: 128}
        scopes: {type: array, minItems: 1, items: {$ref: "#/components/schemas/Scope"}}
        templates: {type: array, description: The templates that `launch` opens. With any listed the token sees and approves no others., items: {$ref: "#/components/schemas/StoredName"}}
        credentials: {type: array, description: The credentials that `run` may use., items: {$ref: "#/components/schemas/StoredName"}}
        expires_at: {$ref: "#/components/schemas/OptionalTime"}
    Token:
      type: object
      required: [id, name, scopes, templates, credentials, created_at, created_by]
      properties:
        user: {type: string}
        id: {type: string}
        name: {type: string}
        scopes: {type: array, items: {$ref: "#/components/schemas/Scope"}}
        templates: {type: array, items: {type: string}}
        credentials: {type: array, items: {type: string}}
        created_at: {type: string, format: date-time}
        created_by: {type: string}
        expires_at: {$ref: "#/components/schemas/OptionalTime"}
        disabled: {type: boolean, description: "It is refused until it is confirmed: it comes from a restored backup, or has `maker_left`."}
        maker_left: {type: boolean, description: "The admin who made it has been disabled, deleted or demoted."}
        token: {type: string, description: Only in the answer to the request that made it.}
    ConfirmedTokens:
      type: object
      required: [ids]
      properties:
        ids: {type: array, items: {type: string}}
    Identity:
      type: object
      required: [id, name, scopes, templates, credentials]
      properties:
        user: {type: string, description: "The user's name, if the caller is one. `id` is then the user's."}
        admin: {type: boolean, description: The user is an admin.}
        teams: {$ref: "#/components/schemas/RolesByName"}
        id: {type: string}
        name: {type: string}
        scopes: {type: array, items: {$ref: "#/components/schemas/Scope"}}
        templates: {type: array, items: {type: string}}
        credentials: {type: array, items: {type: string}}
    AuditEntry:
      type: object
      required: [id, timestamp, actor, actor_name, action, target]
      properties:
        via: {type: string, description: "How a user acted: a token's id, `session`, or `trigger:NAME`."}
        id: {type: integer, format: int64}
        timestamp: {type: string, format: date-time}
        actor: {type: string, description: The identity's id.}
        actor_name: {type: string}
        action: {type: string, description: "Such as `run.launch`, `run.approve`, `template.put` or `token.revoke`. One that was refused ends in `.refused`."}
        target: {type: string, description: The id or name of what it was done to.}
        fields: {type: array, description: The names of the fields that changed., items: {type: string}}
        detail: {type: string, description: "An approver's comment, or the reason for a refusal."}
    Module:
      type: object
      required: [name, collection, summary, parameters, check_mode, diff, async]
      properties:
        name: {type: string}
        collection: {type: string}
        aliases: {type: array, items: {type: string}}
        summary: {type: string}
        parameters: {type: array, items: {type: string}}
        check_mode: {type: boolean}
        diff: {type: boolean}
        async: {type: boolean}

    RunPage:
      type: object
      required: [items, next]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Run"}}
        next: {$ref: "#/components/schemas/Next"}
    KeptFilePage:
      type: object
      required: [items, next]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/KeptFile"}}
        next: {$ref: "#/components/schemas/Next"}
    EventPage:
      type: object
      required: [items, next]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Event"}}
        next: {$ref: "#/components/schemas/Next"}
    JobPage:
      type: object
      required: [items, next]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Job"}}
        next: {$ref: "#/components/schemas/Next"}
    WebhookPage:
      type: object
      required: [items, next]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Webhook"}}
        next: {$ref: "#/components/schemas/Next"}
    DeliveryPage:
      type: object
      required: [items, next]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Delivery"}}
        next: {$ref: "#/components/schemas/Next"}
    SecretStorePage:
      type: object
      required: [items, next]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/SecretStore"}}
        next: {$ref: "#/components/schemas/Next"}
    CredentialPage:
      type: object
      required: [items, next]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Credential"}}
        next: {$ref: "#/components/schemas/Next"}
    HostKeyPage:
      type: object
      required: [items, next]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/HostKey"}}
        next: {$ref: "#/components/schemas/Next"}
    InventoryPage:
      type: object
      required: [items, next]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Inventory"}}
        next: {$ref: "#/components/schemas/Next"}
    ProjectPage:
      type: object
      required: [items, next]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Project"}}
        next: {$ref: "#/components/schemas/Next"}
    TemplatePage:
      type: object
      required: [items, next]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Template"}}
        next: {$ref: "#/components/schemas/Next"}
    TriggerPage:
      type: object
      required: [items, next]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Trigger"}}
        next: {$ref: "#/components/schemas/Next"}
    UserPage:
      type: object
      required: [items, next]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/User"}}
        next: {$ref: "#/components/schemas/Next"}
    TeamPage:
      type: object
      required: [items, next]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Team"}}
        next: {$ref: "#/components/schemas/Next"}
    TokenPage:
      type: object
      required: [items, next]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Token"}}
        next: {$ref: "#/components/schemas/Next"}
    AuditPage:
      type: object
      required: [items, next]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/AuditEntry"}}
        next: {$ref: "#/components/schemas/Next"}
    ModulePage:
      type: object
      required: [items, next]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Module"}}
        next: {$ref: "#/components/schemas/Next"}
