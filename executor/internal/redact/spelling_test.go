package redact

import "testing"

func TestASecretIsMaskedWhereItIsEscaped(t *testing.T) {
	r := New().With(`pl"u'm\tree`)
	for _, spelt := range []string{`pl"u'm\tree`, `pl\"u'm\\tree`, `pl"u\'m\\tree`, `pl"u'"'"'m\tree`, `pl"u'\''m\tree`} {
		if got := r.Text("<" + spelt + ">"); got != "<********>" {
			t.Errorf("%s gave %s", spelt, got)
		}
	}
}
