package identity

import (
	"testing"

	"github.com/go-ldap/ldap/v3"
)

func TestEachDirectorysMarkOfADisabledAccount(t *testing.T) {
	for _, test := range []struct {
		attribute, value string
		want             bool
	}{
		{"userAccountControl", "512", false},
		{"userAccountControl", "66050", true},
		{"accountExpires", "0", false},
		{"accountExpires", "9223372036854775807", false},
		{"accountExpires", "132223104000000000", true},  // 2020
		{"accountExpires", "157469184000000000", false}, // 2100
		{"nsaccountlock", "TRUE", true},
		{"nsaccountlock", "false", false},
		{"pwdAccountLockedTime", "000001010000Z", true},
		{"pwdAccountLockedTime", "20260101120000Z", false},
	} {
		if got := isDisabled(ldap.NewEntry("cn=ann", map[string][]string{test.attribute: {test.value}})); got != test.want {
			t.Errorf("%s: %s gave %t", test.attribute, test.value, got)
		}
	}
}
