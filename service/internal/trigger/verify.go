package trigger

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
)

// maxSkew is how old, or how far ahead, a signed request may be.
const maxSkew = 5 * time.Minute

// authentic checks the sender's own kind of signature or token.
func (t trigger) authentic(in inbound, now time.Time) bool {
	if t.Secret == "" {
		return false
	}
	switch t.Kind {
	case kindSlack:
		stamp := in.header.Get("X-Slack-Request-Timestamp")
		seconds, err := strconv.ParseInt(stamp, 10, 64)
		return err == nil && now.Sub(time.Unix(seconds, 0)).Abs() <= maxSkew &&
			equal(in.header.Get("X-Slack-Signature"), "v0="+t.mac("v0:"+stamp+":", in.body))
	case kindMattermost:
		form, _ := url.ParseQuery(string(in.body))
		return equal(in.credential("Token"), t.Secret) || equal(form.Get("token"), t.Secret)
	case kindGitHub:
		mac := t.mac("", in.body)
		return equal(in.header.Get("X-Hub-Signature-256"), "sha256="+mac) || equal(in.header.Get("X-Gitea-Signature"), mac)
	case kindGitLab:
		return equal(in.header.Get("X-Gitlab-Token"), t.Secret) || t.signedToStandard(in)
	case kindAlertmanager:
		_, password, _ := (&http.Request{Header: in.header}).BasicAuth()
		return equal(in.credential("Bearer"), t.Secret) || equal(password, t.Secret)
	case kindStandard:
		return t.signedToStandard(in)
	}
	return false
}

func (t trigger) mac(prefix string, body []byte) string {
	mac := hmac.New(sha256.New, []byte(t.Secret))
	mac.Write([]byte(prefix))
	mac.Write(body)
	return hex.EncodeToString(mac.Sum(nil))
}

func (t trigger) signedToStandard(in inbound) bool {
	verifier, err := standardwebhooks.NewWebhook(t.Secret)
	return err == nil && verifier.Verify(in.body, in.header) == nil
}

// credential is the Authorization header's, if that has the scheme.
func (in inbound) credential(scheme string) string {
	given, credential, _ := strings.Cut(in.header.Get("Authorization"), " ")
	if !strings.EqualFold(given, scheme) {
		return ""
	}
	return credential
}

// equal takes the same time whatever the texts hold.
func equal(a, b string) bool {
	digestA, digestB := sha256.Sum256([]byte(a)), sha256.Sum256([]byte(b))
	return hmac.Equal(digestA[:], digestB[:])
}
