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

// passTime changes the store as if time had passed for its one user of OIDC or LDAP.
func passTime(t *testing.T, s *servicetest.Service, passed time.Duration) {
	t.Helper()
	store := openStoreOf(t, s)
	var confirmed, checked time.Time
	err := store.QueryRowContext(t.Context(), `SELECT confirmed_at, checked_at FROM users WHERE source <> 'local'`).
		Scan(&confirmed, &checked)
	if err == nil {
		_, err = store.ExecContext(t.Context(), `UPDATE users SET confirmed_at = $1, checked_at = $2 WHERE source <> 'local'`,
			confirmed.Add(-passed).UTC(), checked.Add(-passed).UTC())
	}
	if err != nil {
		t.Fatal(err)
	}
}

func openStoreOf(t *testing.T, s *servicetest.Service) *sql.DB {
	t.Helper()
	driver, source := "pgx", s.Options.DatabaseURL
	if source == "" {
		driver, source = "sqlite3", filepath.Join(s.Options.DataDir, "playhook.db")
	}
	store, err := sql.Open(driver, source)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = store.Close() })
	return store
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
	passTime(t, l.Service, 23*time.Hour)
	ann.Do("GET /v1/identity", nil).Want(200, `"shop":["operator"]`)

	passTime(t, l.Service, 2*time.Hour)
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
		passTime(t, s, 6*time.Minute)
		ann.Do("GET /v1/identity", nil).Want(200, `"shop":["operator"]`)

		err := replaceAttribute(directory, "cn=Ops,ou=groups,dc=example,dc=com", "member", "cn=Bob,ou=people,dc=example,dc=com")
		if err != nil {
			t.Fatal(err)
		}
		// The directory is not asked at every request.
		ann.Do("GET /v1/identity", nil).Want(200, `"shop":["operator"]`)
		passTime(t, s, 6*time.Minute)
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
			passTime(t, s, 6*time.Minute)
			ann.Do("GET /v1/identity", nil).Want(401, "removed, renamed or disabled", "once they sign in")
			s.Anonymous().Do("GET /v1/identity", nil, cookie...).Want(401, "removed, renamed or disabled")
			s.Do("GET /v1/users/ann", nil).Want(200, `"groups":[]`)
		})
	}
}

func TestOnlyASignInRenewsAnLDAPUsersRights(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, url string) {
		s, ann, directory := startWithAnn(t, url)
		setPassword := func(values ...string) {
			t.Helper()
			if err := replaceAttribute(directory, annsDN, "userPassword", values...); err != nil {
				t.Fatal(err)
			}
		}
		for _, shut := range [][]string{nil, {"scrambled"}} {
			setPassword(shut...)
			// The bind account still finds her entry at each of these.
			for range 2 {
				passTime(t, s, 10*time.Hour)
				ann.Do("GET /v1/identity", nil).Want(200)
			}
			passTime(t, s, 10*time.Hour)
			s.SignIn("ann", "ann-secret").Want(401)
			ann.Do("GET /v1/identity", nil).Want(401, "have lapsed", "through ldap", "once they sign in")

			setPassword("ann-secret")
			s.SignIn("ann", "ann-secret").Want(200)
			ann.Do("GET /v1/identity", nil).Want(200, `"shop":["operator"]`)
		}
	})
}

func TestARenamedLDAPUserGoesOnAfterASignIn(t *testing.T) {
	t.Parallel()
	s, ann, directory := startWithAnn(t, "")
	if err := replaceAttribute(directory, annsDN, "uid", "anna"); err != nil {
		t.Fatal(err)
	}
	passTime(t, s, 6*time.Minute)
	ann.Do("GET /v1/identity", nil).Want(401, "renamed")
	s.SignIn("anna", "ann-secret").Want(200, `"user":"ann"`)
	passTime(t, s, 6*time.Minute)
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
	passTime(t, s, 50*time.Minute)
	ann.Do("GET /v1/identity", nil).Want(200, `"shop":["operator"]`)
	passTime(t, s, 20*time.Minute)
	ann.Do("GET /v1/identity", nil).Want(401, "have lapsed", "through ldap")
	if log := s.Log(); strings.Count(log, "Invalid Credentials") != 1 {
		t.Errorf("the directory should have been asked once:\n%s", log)
	}
}
