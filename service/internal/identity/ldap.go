package identity

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/hex"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/go-ldap/ldap/v3"

	"github.com/playhook/playhook/db"
	"github.com/playhook/playhook/internal/model"
)

const (
	ldapTimeout        = 10 * time.Second
	groupPageSize      = 500
	defaultGroupFilter = "(|(member={dn})(uniqueMember={dn})(memberUid={name}))"
)

// idAttributes are those in which OpenLDAP, Active Directory and 389 keep an ID that outlasts an entry's renaming.
var idAttributes = []string{"entryUUID", "objectGUID", "nsUniqueId"}

// refusedBinds are the answers to a wrong password, and to an account that is locked or has no password.
var refusedBinds = []uint16{
	ldap.LDAPResultInvalidCredentials, ldap.LDAPResultInappropriateAuthentication,
	ldap.LDAPResultConstraintViolation, ldap.LDAPResultUnwillingToPerform,
}

// LDAPOptions describe an LDAP directory, or Active Directory. URL and UserBase are needed.
type LDAPOptions struct {
	// URL is ldaps://HOST, or ldap://HOST for StartTLS. No password is ever sent without TLS.
	URL string
	// CAFile holds the PEM certificates to trust in place of the system's.
	CAFile string
	// BindDN and BindPassword are the account that searches. Without them the search is anonymous.
	BindDN, BindPassword string
	// UserBase is the DN below which people are.
	UserBase string
	// NameAttribute holds a person's name. Empty means uid.
	NameAttribute string
	// UserFilter finds a person by {name}. Empty means by NameAttribute.
	UserFilter string
	// GroupBase is the DN below which groups are. Without it, a person's groups are the DNs in their memberOf.
	GroupBase string
	// GroupFilter finds the groups of the person with {dn} and {name}. Empty means by member, uniqueMember or memberUid.
	GroupFilter string
}

type directory struct {
	LDAPOptions
	tls      *tls.Config
	startTLS bool
}

func newDirectory(o LDAPOptions) (*directory, error) {
	address, err := url.Parse(o.URL)
	switch {
	case err != nil || address.Scheme != "ldap" && address.Scheme != "ldaps" || address.Hostname() == "":
		return nil, errors.New("the LDAP URL must be ldaps://HOST or ldap://HOST")
	case o.UserBase == "":
		return nil, errors.New("LDAP needs a user base, such as ou=people,dc=example,dc=com")
	case (o.BindDN == "") != (o.BindPassword == ""):
		return nil, errors.New("LDAP needs both a bind DN and its password, or neither")
	case o.GroupFilter != "" && o.GroupBase == "":
		return nil, errors.New("an LDAP group filter needs a group base")
	}
	o.NameAttribute = cmp.Or(o.NameAttribute, "uid")
	o.UserFilter = cmp.Or(o.UserFilter, "("+o.NameAttribute+"={name})")
	o.GroupFilter = cmp.Or(o.GroupFilter, defaultGroupFilter)
	for _, filter := range []string{o.UserFilter, o.GroupFilter} {
		// A filter that does not depend on the person would give everybody the same entry, or every group.
		filled := fillFilter(filter, "name", "dn")
		if _, err := ldap.CompileFilter(filled); err != nil || filled == filter {
			return nil, fmt.Errorf("%q is not an LDAP filter with {name} or {dn} in it", filter)
		}
	}
	d := &directory{LDAPOptions: o, tls: &tls.Config{ServerName: address.Hostname()}, startTLS: address.Scheme == "ldap"}
	if o.CAFile != "" {
		certificates, err := os.ReadFile(o.CAFile)
		if err != nil {
			return nil, fmt.Errorf("the LDAP CA file: %w", err)
		}
		if d.tls.RootCAs = x509.NewCertPool(); !d.tls.RootCAs.AppendCertsFromPEM(certificates) {
			return nil, fmt.Errorf("the LDAP CA file %s has no PEM certificate", o.CAFile)
		}
	}
	return d, nil
}

func fillFilter(filter, name, dn string) string {
	return strings.NewReplacer("{name}", ldap.EscapeFilter(name), "{dn}", ldap.EscapeFilter(dn)).Replace(filter)
}

// connect returns a connection that is bound as the searcher, and is closed when the context ends.
func (d *directory) connect(ctx context.Context) (*ldap.Conn, error) {
	conn, err := ldap.DialURL(d.URL, ldap.DialWithDialer(&net.Dialer{Timeout: ldapTimeout}), ldap.DialWithTLSConfig(d.tls))
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, func() { _ = conn.Close() })
	conn.SetTimeout(ldapTimeout)
	if d.startTLS {
		if err := conn.StartTLS(d.tls); err != nil {
			return nil, fmt.Errorf("StartTLS: %w", err)
		}
	}
	return conn, d.bindAsSearcher(conn)
}

// lookUp needs no password. It returns nil if the name is unknown, or its account is marked as disabled.
func (d *directory) lookUp(ctx context.Context, name string) (*db.ExternalUser, error) {
	ctx, cancel := context.WithTimeout(ctx, 2*ldapTimeout)
	defer cancel()
	conn, err := d.connect(ctx)
	if err != nil {
		return nil, err
	}
	person, err := d.findPerson(conn, name)
	if err != nil || person == nil {
		return nil, err
	}
	user, err := d.describe(conn, person, name)
	return &user, err
}

// authenticate returns errWrongPassword for an unknown name too.
func (d *directory) authenticate(ctx context.Context, name, password string) (user db.ExternalUser, err error) {
	ctx, cancel := context.WithTimeout(ctx, 2*ldapTimeout)
	defer cancel()
	conn, err := d.connect(ctx)
	if err != nil {
		return user, err
	}
	person, err := d.findPerson(conn, name)
	if err != nil {
		return user, err
	}
	if person == nil {
		// The bind is only there to take as long as a real one.
		_ = conn.Bind("cn=nobody-of-playhook,"+d.UserBase, "none")
		return user, errWrongPassword
	}
	if err := conn.Bind(person.DN, password); ldap.IsErrorAnyOf(err, refusedBinds...) {
		return user, errWrongPassword
	} else if err != nil {
		return user, fmt.Errorf("binding as %s: %w", person.DN, err)
	}
	return d.describe(conn, person, name)
}

func (d *directory) describe(conn *ldap.Conn, person *ldap.Entry, login string) (user db.ExternalUser, err error) {
	user = db.ExternalUser{
		Source: model.SourceLDAP, Subject: subjectOf(person), Login: login,
		Name: person.GetEqualFoldAttributeValue(d.NameAttribute), Email: person.GetEqualFoldAttributeValue("mail"),
	}
	user.Groups, err = d.groupsOf(conn, person, user.Name)
	return user, err
}

func (d *directory) bindAsSearcher(conn *ldap.Conn) error {
	if d.BindDN == "" {
		return nil
	}
	if err := conn.Bind(d.BindDN, d.BindPassword); err != nil {
		return fmt.Errorf("binding as %s: %w", d.BindDN, err)
	}
	return nil
}

// findPerson returns nil unless exactly one entry has the name, and it is not disabled.
func (d *directory) findPerson(conn *ldap.Conn, name string) (*ldap.Entry, error) {
	found, err := conn.Search(&ldap.SearchRequest{
		BaseDN: d.UserBase, Scope: ldap.ScopeWholeSubtree, Filter: fillFilter(d.UserFilter, name, ""), SizeLimit: 2,
		Attributes: slices.Concat([]string{d.NameAttribute, "mail", "memberOf"}, idAttributes, disablingAttributes),
	})
	switch {
	case ldap.IsErrorWithCode(err, ldap.LDAPResultSizeLimitExceeded) || err == nil && len(found.Entries) != 1:
		return nil, nil
	case err != nil:
		return nil, fmt.Errorf("searching %s: %w", d.UserBase, err)
	case isDisabled(found.Entries[0]):
		return nil, nil
	}
	return found.Entries[0], nil
}

func subjectOf(person *ldap.Entry) string {
	for _, attribute := range idAttributes {
		if id := person.GetEqualFoldRawAttributeValue(attribute); len(id) > 0 {
			return hex.EncodeToString(id)
		}
	}
	return strings.ToLower(person.DN)
}

// groupsOf gives a group's cn only if it is below GroupBase, since anybody might make one of that name elsewhere.
func (d *directory) groupsOf(conn *ldap.Conn, person *ldap.Entry, name string) (groups []string, err error) {
	if d.GroupBase == "" {
		return person.GetEqualFoldAttributeValues("memberOf"), nil
	}
	if err := d.bindAsSearcher(conn); err != nil {
		return nil, err
	}
	found, err := conn.SearchWithPaging(&ldap.SearchRequest{
		BaseDN: d.GroupBase, Scope: ldap.ScopeWholeSubtree, Filter: fillFilter(d.GroupFilter, name, person.DN),
		Attributes: []string{"cn"},
	}, groupPageSize)
	if err != nil {
		return nil, fmt.Errorf("searching %s: %w", d.GroupBase, err)
	}
	for _, group := range found.Entries {
		groups = append(groups, group.DN)
		// A cn that reads like a DN could pass for another group.
		if cn := group.GetEqualFoldAttributeValue("cn"); cn != "" && !strings.Contains(cn, "=") {
			groups = append(groups, cn)
		}
	}
	return groups, nil
}
