package trigger

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/url"
	"strings"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
)

const standardSecret = "whsec_AAECAwQFBgcICQoLDA0ODxAREhMUFRYX"

func TestBadDefinitionsNameTheCause(t *testing.T) {
	for fields, cause := range map[string]string{
		`"kind": "irc"`:                                    "kind must be",
		`"secret": ""`:                                     "secret is required",
		`"templates": ["a", "b"]`:                          "exactly one",
		`"team": "T1"`:                                     "team is not for a github trigger",
		`"when": "payload.ref =="`:                         "when",
		`"when": "{{ true }}"`:                             "without {{ }}",
		`"parameters": {"a": "payload | nosuch"}`:          "parameters.a",
		`"labels": {"a": "lookup('env', 'HOME')"}`:         "lookups",
		`"kind": "standard"`:                               "whsec_",
		`"kind": "slack"`:                                  "users",
		`"kind": "slack", "users": {"U1": ["controller"]}`: "controller",
		`"kind": "mattermost", "bot_token": "hunter2!"`:    "bot_token is not for",
		`"kind": "slack", "users": {"U1": []}, "reply_url": "hunter2!"`: "reply_url",
	} {
		d := Definition{Kind: "github", Secret: "hunter2!", Templates: []string{"deploy"}}
		check(t, json.Unmarshal([]byte("{"+fields+"}"), &d))
		if err := d.Validate(); err == nil || !strings.Contains(err.Error(), cause) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v", fields, err)
		}
	}
}

func standardHeaders(secret, id, body string) []string {
	now := time.Now()
	signature := must(must(standardwebhooks.NewWebhook(secret)).Sign(id, now, []byte(body)))
	return []string{"Webhook-Id", id, "Webhook-Timestamp", fmt.Sprint(now.Unix()), "Webhook-Signature", signature}
}

func gitHubHeaders(secret, id, body string) []string {
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write([]byte(body))
	return []string{"X-Hub-Signature-256", fmt.Sprintf("sha256=%x", mac.Sum(nil)), "X-GitHub-Delivery", id, "X-GitHub-Event", "push"}
}

func TestEachSenderLaunchesOncePerDelivery(t *testing.T) {
	for name, headers := range map[string]func(secret, id, body string) []string{
		"github": gitHubHeaders, "standard": standardHeaders, "gitlab signed": standardHeaders,
		"gitlab token": func(secret, id, _ string) []string { return []string{"X-Gitlab-Token", secret, "Idempotency-Key", id} },
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.putTrigger("in", Definition{Kind: strings.Fields(name)[0], Secret: standardSecret, When: "payload.ref == 'main'",
				Parameters: map[string]string{"version": "payload.after", "count": "payload.n | default(omit)"}, Labels: map[string]string{"ref": "payload.ref"}})
			const push = `{"ref": "main", "after": "{{ 6 * 7 }}"}`
			for _, c := range []struct {
				secret, id, body string
				status           int
			}{
				{"whsec_AAAA", "1", push, 401},
				{standardSecret, "1", push, 202},
				{standardSecret, "1", push, 200},
				{standardSecret, "1", `{"ref": "main", "after": "changed"}`, 200},
				{standardSecret, "2", `{"ref": "main", "after": "b", "n": 2}`, 202},
				{standardSecret, "3", `{"ref": "topic"}`, 200},
				{standardSecret, "4", `{"another": "shape"}`, 200},
				{standardSecret, "5", `{"ref": "main"}`, 422},
				{standardSecret, "6", `{"ref": "main", "after": "c", "n": "many"}`, 422},
				{standardSecret, "7", `{"ref`, 400},
			} {
				if status, body := r.send("in", c.body, headers(c.secret, c.id, c.body)...); status != c.status {
					t.Errorf("%+v: got %d %s", c, status, body)
				}
			}
			r.wantLaunches(`{"version":"{{ 6 * 7 }}"}`, `{"count":2,"version":"b"}`)
			if run := r.runs()[0]; run.Labels["ref"] != "main" || run.LaunchedBy != "trigger:in" {
				t.Errorf("got %+v", run)
			}
		})
	}
}

func TestGitHubsPingAndForm(t *testing.T) {
	r := newRig(t)
	r.putTrigger("in", Definition{Kind: "github", Secret: "s", Parameters: map[string]string{"version": "event ~ payload.v"}})
	r.send("in", `{"v": 0}`, append(gitHubHeaders("s", "1", `{"v": 0}`), "X-GitHub-Event", "ping")...)
	form := url.Values{"payload": {`{"v": 1}`}}.Encode()
	r.send("in", form, gitHubHeaders("s", "2", form)...)
	for _, id := range []string{"3", "4"} {
		r.send("in", `{"v": 2}`, append(gitHubHeaders("s", id, `{"v": 2}`), "X-Gitea-Delivery", id)...)
	}
	r.wantLaunches(`{"version":"push1"}`, `{"version":"push2"}`)
}

var diskAlerts = Definition{Kind: "alertmanager", Secret: "alert-token", When: "alert.labels.alertname == 'DiskFull'",
	Parameters: map[string]string{"version": "alert.labels.mount", "count": "alert.labels.days | default(omit)"}}

func TestEachFiringAlertLaunchesOnce(t *testing.T) {
	r := newRig(t)
	r.putTrigger("alerts", diskAlerts)
	alert := func(status, fingerprint, start, labels string) string {
		return fmt.Sprintf(`{"status": %q, "fingerprint": %q, "startsAt": %q, "labels": {"alertname": "DiskFull"%s}}`, status, fingerprint, start, labels)
	}
	post := func(token string, alerts ...string) int {
		status, _ := r.send("alerts", `{"alerts": [`+strings.Join(alerts, ",")+`]}`, "Authorization", token)
		return status
	}
	first := alert("firing", "a", "monday", `, "mount": "/var", "days": "7"`)
	got := fmt.Sprint(
		post("Bearer guess", first),
		post("Bearer alert-token", alert("firing", "b", "monday", ""), first, alert("resolved", "c", "monday", `, "mount": "/srv"`)),
		post("Basic eDphbGVydC10b2tlbg==", first),
		post("Bearer alert-token", alert("firing", "a", "friday", `, "mount": "/var"`)))
	if got != "401 422 200 202" {
		t.Errorf("got %s", got)
	}
	r.wantLaunches(`{"count":7,"version":"/var"}`, `{"version":"/var"}`)
}
