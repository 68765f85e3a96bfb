package service_test

import (
	"strings"
	"testing"

	"github.com/playhook/playhook/internal/rest"
	"github.com/playhook/playhook/internal/testkit/dbtest"
	"github.com/playhook/playhook/internal/testkit/servicetest"
	"github.com/playhook/playhook/service"
)

// madeToken is a client with a token that another has made.
type madeToken struct {
	servicetest.Client
	id string
}

func makeToken(maker servicetest.Client, name, scope, user string, headers ...string) madeToken {
	request := object{"name": name, "scopes": []string{scope}}
	if user != "" {
		request["user"] = user
	}
	token := servicetest.As[rest.Token](maker.Do("POST /v1/tokens", request, headers...).Want(201))
	maker.Token = token.Token
	return madeToken{Client: maker, id: token.ID}
}

func startWithAdminAnn(t *testing.T, databaseURL string) (s *servicetest.Service, cookie []string) {
	s = servicetest.Start(t, service.Options{DatabaseURL: databaseURL})
	s.Do("PUT /v1/users/ann", object{"admin": true, "password": "a long password"}).Want(200)
	return s, s.SignIn("ann", "a long password").Want(200).Cookie()
}

func TestTheTokensThatAnAdminMadeStopWithThem(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, url string) {
		s, cookie := startWithAdminAnn(t, url)
		s.Do("PUT /v1/users/bob", object{"admin": true}).Want(200)
		laptop := makeToken(s.Anonymous(), "laptop", "admin", "ann", cookie...)
		link := makeToken(laptop.Client, "link", "admin", "")
		bobs := makeToken(laptop.Client, "for bob", "admin", "bob")
		seen := []madeToken{
			makeToken(s.Anonymous(), "bot", "read", "", cookie...), bobs,
			makeToken(link.Client, "through a revoked token", "read", ""), makeToken(bobs.Client, "as bob", "read", "bob"),
		}
		s.Do("DELETE /v1/tokens/"+link.id, nil).Want(204)
		bobsOwn := makeToken(s.Client, "bob's own", "admin", "bob")
		unseen := []madeToken{bobsOwn, makeToken(bobsOwn.Client, "bob's bot", "read", ""), makeToken(s.Client, "ci", "read", "")}

		for _, leave := range []object{{"disabled": true}, {"admin": false}} {
			answer := s.Do("PUT /v1/users/ann", leave).Want(200)
			if made := servicetest.As[rest.User](answer).MadeTokens; len(made) != len(seen) {
				t.Errorf("%v names the tokens %v", leave, made)
			}
			for _, token := range seen {
				answer.Want(200, token.id)
				token.Do("GET /v1/identity", nil).Want(401, "the admin who made it", "confirm")
				s.Do("GET /v1/audit?action=token.disable&target="+token.id, nil).Want(200, "ann made the token")
			}
			for _, token := range unseen {
				token.Do("GET /v1/identity", nil).Want(200)
			}
			if list := s.Do("GET /v1/tokens", nil).Text; strings.Count(list, `"maker_left":true`) != len(seen) ||
				strings.Count(list, `"disabled":true`) != len(seen) {
				t.Errorf("the list should mark %d tokens: %s", len(seen), list)
			}

			s.Do("PUT /v1/users/ann", object{"disabled": false, "admin": true}).Want(200)
			for _, token := range seen {
				token.Do("GET /v1/identity", nil).Want(200)
			}
		}
	})
}

func TestADeletedAdminsTokensStayStoppedUntilEachIsConfirmed(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, url string) {
		s, cookie := startWithAdminAnn(t, url)
		kept := makeToken(s.Anonymous(), "deploy bot", "read", "", cookie...)
		other := makeToken(s.Anonymous(), "other bot", "read", "", cookie...)
		s.Do("DELETE /v1/users/ann", nil).Want(409, "deploy bot", kept.id, other.id, "disable the user first")
		// A token that works has nothing to confirm, so it still depends on her.
		s.Do("POST /v1/tokens/"+other.id+"/confirm", nil).Want(200, `"ids":[]`)
		other.Do("GET /v1/identity", nil).Want(200)

		s.Do("PUT /v1/users/ann", object{"disabled": true}).Want(200)
		s.Do("DELETE /v1/users/ann", nil).Want(204)
		s.Do("PUT /v1/users/ann", object{"admin": true}).Want(200, `"made_tokens":[]`)
		s.Do("POST /v1/tokens/confirm", nil).Want(200, `"ids":[]`)
		kept.Do("GET /v1/identity", nil).Want(401, "the admin who made it")

		s.Do("POST /v1/tokens/"+kept.id+"/confirm", nil).Want(200, kept.id)
		kept.Do("GET /v1/identity", nil).Want(200)
		other.Do("GET /v1/identity", nil).Want(401, "the admin who made it")
	})
}

func TestAnAdminWhoseTokensWereReplacedCanBeDeleted(t *testing.T) {
	t.Parallel()
	s, cookie := startWithAdminAnn(t, "")
	makeToken(s.Anonymous(), "laptop", "admin", "ann", cookie...)
	bot := makeToken(s.Anonymous(), "bot", "read", "", cookie...)
	s.Do("DELETE /v1/tokens/"+bot.id, nil).Want(204)
	s.Do("DELETE /v1/users/ann", nil).Want(204)
}
