package service_test

import (
	"database/sql"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/go-ldap/ldap/v3"

	"github.com/playhook/playhook/internal/testkit/dbtest"
	"github.com/playhook/playhook/internal/testkit/servicetest"
	"github.com/playhook/playhook/internal/testkit/signintest"
	"github.com/playhook/playhook/service"
)

const annsDN = "cn=Ann (Ops),ou=people,dc=example,dc=com"

// confirmedAgo changes the store as if so much time had passed since each user was confirmed.
func confirmedAgo(t *testing.T, s *servicetest.Service, age time.Duration) {
	t.Helper()
	driver, source := "pgx", s.Options.DatabaseURL
	if source == "" {
		driver, source = "sqlite3", filepath.Join(s.Options.DataDir, "playhook.db")
	}
	store, err := sql.Open(driver, source)
	if err != nil {
		t.Fatal(err)
	}
	defer store.Close()
	const update = `UPDATE users SET confirmed_at = $1 WHERE confirmed_at IS NOT NULL`
	if _, err := store.ExecContext(t.Context(), update, time.Now().Add(-age).UTC()); err != nil {
		t.Fatal(err)
	}
}

func TestAnOIDCUsersRightsLapseUntilTheySignInAgain(t *testing.T) {
	options, register := signintest.StartOIDC(t)
	l := newLab(t, service.Options{OIDC: options})
	register(l.URL)
	signIn := func(login string) {
		v := newVisitor(t)
		v.want(v.authorize(l.URL+"/auth/oidc?return_to=/v1/identity", login), `"user":"ann"`)
	}
	signIn("7:ann:ops")
	local := l.NewUser("bob")
	l.Do("PUT /v1/teams/shop", object{"groups": object{"ops": []string{"operator"}}}).Want(200)
	l.Do("PUT /v1/templates/deploy", object{"owner": "shop", "run": hello}).Want(200)
	l.Do("PUT /v1/triggers/chat", object{"kind": "mattermost", "secret": "the-token", "templates": []string{"deploy"},
		"users": object{"U1": []string{"launch"}}}).Want(200)
	ann := l.NewToken([]string{"read"}, object{"user": "ann"})
	confirmedAgo(t, l.Service, 23*time.Hour)
	ann.Do("GET /v1/identity", nil).Want(200, `"shop":["operator"]`)

	confirmedAgo(t, l.Service, 25*time.Hour)
	// An admin's change is no word from the provider.
	l.Do("PUT /v1/users/ann", object{"chat_ids": []string{"U1"}}).Want(200)
	ann.Do("GET /v1/identity", nil).Want(401, "have lapsed", "through oidc", "once they sign in")
	twoTeams{lab: l}.typeInChat("U1", "deploy", "").Want(200, "have lapsed", "once they sign in")
	local.Do("GET /v1/identity", nil).Want(200)

	signIn("7:ann:dev")
	ann.Do("GET /v1/teams", nil).Want(200, `"items":[]`)
}

// startWithAnn returns a service at which ann has signed in through LDAP, her token, and a way to change the directory.
func startWithAnn(t *testing.T, databaseURL string) (*servicetest.Service, servicetest.Client, *ldap.Conn) {
	options, _ := signintest.StartLDAP(t)
	options.GroupBase = "ou=groups,dc=example,dc=com"
	s := servicetest.Start(t, service.Options{LDAP: &options, DatabaseURL: databaseURL})
	s.Do("PUT /v1/teams/shop", object{"groups": object{"ops": []string{"operator"}}}).Want(200)
	s.SignIn("ann", "ann-secret").Want(200)
	return s, s.NewToken([]string{"read"}, object{"user": "ann"}), signintest.ManageLDAP(t, options)
}

func replaceAttribute(directory *ldap.Conn, dn, attribute string, values ...string) error {
	change := ldap.NewModifyRequest(dn, nil)
	change.Replace(attribute, values)
	return directory.Modify(change)
}

func TestAnLDAPUsersGroupsAreReadAgainWithoutASignIn(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, url string) {
		s, ann, directory := startWithAnn(t, url)
		confirmedAgo(t, s, 1000*time.Hour)
		ann.Do("GET /v1/identity", nil).Want(200, `"shop":["operator"]`)

		err := replaceAttribute(directory, "cn=Ops,ou=groups,dc=example,dc=com", "member", "cn=Bob,ou=people,dc=example,dc=com")
		if err != nil {
			t.Fatal(err)
		}
		// The directory is not asked at every request.
		ann.Do("GET /v1/identity", nil).Want(200, `"shop":["operator"]`)
		confirmedAgo(t, s, 6*time.Minute)
		ann.Do("GET /v1/teams", nil).Want(200, `"items":[]`)
	})
}

func TestSomebodyWhoLeftTheDirectoryIsRefused(t *testing.T) {
	for name, leave := range map[string]func(*ldap.Conn) error{
		"deleted": func(c *ldap.Conn) error { return c.Del(ldap.NewDelRequest(annsDN, nil)) },
		"locked":  func(c *ldap.Conn) error { return replaceAttribute(c, annsDN, "pwdAccountLockedTime", "000001010000Z") },
		"another has her name": func(c *ldap.Conn) error {
			if err := replaceAttribute(c, annsDN, "uid", "former"); err != nil {
				return err
			}
			return replaceAttribute(c, "cn=Bob,ou=people,dc=example,dc=com", "uid", "ann")
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s, ann, directory := startWithAnn(t, "")
			s.Do("PUT /v1/users/ann", object{"admin": true}).Want(200)
			cookie := s.SignIn("ann", "ann-secret").Cookie()
			if err := leave(directory); err != nil {
				t.Fatal(err)
			}
			confirmedAgo(t, s, 6*time.Minute)
			ann.Do("GET /v1/identity", nil).Want(401, "removed, renamed or disabled", "once they sign in")
			s.Anonymous().Do("GET /v1/identity", nil, cookie...).Want(401, "removed, renamed or disabled")
			s.Do("GET /v1/users/ann", nil).Want(200, `"groups":[]`)
		})
	}
}

func TestARenamedLDAPUserGoesOnAfterASignIn(t *testing.T) {
	t.Parallel()
	s, ann, directory := startWithAnn(t, "")
	if err := replaceAttribute(directory, annsDN, "uid", "anna"); err != nil {
		t.Fatal(err)
	}
	confirmedAgo(t, s, 6*time.Minute)
	ann.Do("GET /v1/identity", nil).Want(401, "renamed")
	s.SignIn("anna", "ann-secret").Want(200, `"user":"ann"`)
	confirmedAgo(t, s, 6*time.Minute)
	ann.Do("GET /v1/identity", nil).Want(200, `"shop":["operator"]`)
}

func TestRightsOutlastAnOutageOfTheDirectoryOnlyForTheirLifetime(t *testing.T) {
	t.Parallel()
	s, ann, _ := startWithAnn(t, "")
	broken := *s.Options.LDAP
	broken.BindPassword = "an old password"
	s.Options.LDAP, s.Options.RightsLifetime = &broken, time.Hour
	s = s.Restart()
	ann.URL = s.URL
	confirmedAgo(t, s, 50*time.Minute)
	ann.Do("GET /v1/identity", nil).Want(200, `"shop":["operator"]`)
	confirmedAgo(t, s, 70*time.Minute)
	ann.Do("GET /v1/identity", nil).Want(503, "have lapsed", "LDAP directory", "log says why")
	if log := s.Log(); strings.Count(log, "Invalid Credentials") != 1 {
		t.Errorf("the directory should have been asked once:\n%s", log)
	}
}
