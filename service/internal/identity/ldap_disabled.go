package identity

import (
	"strconv"
	"strings"
	"time"

	"github.com/go-ldap/ldap/v3"
)

// disablingAttributes are those that isDisabled reads. Some are sent only when asked for by name.
var disablingAttributes = []string{"userAccountControl", "accountExpires", "nsAccountLock", "pwdAccountLockedTime"}

const (
	// accountDisabled is the flag in Active Directory's userAccountControl.
	accountDisabled = 0x2
	// Active Directory counts time in ticks since 1601.
	ticksPerSecond, secondsBeforeUnix = 10_000_000, 11_644_473_600
	// lockedForGood is OpenLDAP's mark of an admin's lock. Any other time comes of wrong passwords, which anybody can type.
	lockedForGood = "000001010000Z"
)

// isDisabled knows how Active Directory, 389 and OpenLDAP shut an account. A search still finds such an entry,
// and without its password there is no bind to be refused.
func isDisabled(person *ldap.Entry) bool {
	number := func(attribute string) int64 {
		n, _ := strconv.ParseInt(person.GetEqualFoldAttributeValue(attribute), 10, 64) // zero if it is absent
		return n
	}
	expires := number("accountExpires")
	return number("userAccountControl")&accountDisabled != 0 ||
		expires > 0 && expires/ticksPerSecond-secondsBeforeUnix < time.Now().Unix() ||
		strings.EqualFold(person.GetEqualFoldAttributeValue("nsAccountLock"), "true") ||
		person.GetEqualFoldAttributeValue("pwdAccountLockedTime") == lockedForGood
}
