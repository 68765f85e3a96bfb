package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/playhook/playhook/executor"
	"github.com/playhook/playhook/service"
	"github.com/playhook/playhook/service/client"
)

// These secrets have no flags, because any user can see a process's arguments.
const (
	oidcSecretVariable   = "PLAYHOOK_OIDC_CLIENT_SECRET"
	ldapPasswordVariable = "PLAYHOOK_LDAP_BIND_PASSWORD"
)

// signInFlags say how people sign in.
type signInFlags struct {
	SessionLifetime time.Duration `env:"PLAYHOOK_SESSION_LIFETIME" default:"12h" help:"How long a sign-in lasts."`
	RightsLifetime  time.Duration `env:"PLAYHOOK_RIGHTS_LIFETIME" default:"24h" help:"How long OIDC or LDAP rights outlast a sign-in."`

	OIDC struct {
		Issuer      string   `env:"ISSUER" placeholder:"URL" help:"Let people sign in through this OpenID Connect provider."`
		ClientID    string   `env:"CLIENT_ID" placeholder:"ID" help:"The service's ID there. Its secret is $PLAYHOOK_OIDC_CLIENT_SECRET."`
		Scopes      []string `env:"SCOPES" placeholder:"SCOPE" help:"What to ask for besides openid, profile and email."`
		NameClaim   string   `env:"NAME_CLAIM" placeholder:"CLAIM" help:"The claim with a person's name (default: preferred_username)."`
		GroupsClaim string   `env:"GROUPS_CLAIM" placeholder:"CLAIM" help:"The claim with a person's groups (default: groups)."`
	} `embed:"" prefix:"oidc-" envprefix:"PLAYHOOK_OIDC_"`

	LDAP struct {
		URL           string `env:"URL" placeholder:"URL" help:"Let people sign in with this directory: ldaps://HOST, or ldap://HOST for StartTLS."`
		CAFile        string `env:"CA_FILE" placeholder:"FILE" help:"The PEM certificates to trust in place of the system's."`
		BindDN        string `env:"BIND_DN" placeholder:"DN" help:"The account that searches. Its password is $PLAYHOOK_LDAP_BIND_PASSWORD."`
		UserBase      string `env:"USER_BASE" placeholder:"DN" help:"Where people are."`
		NameAttribute string `env:"NAME_ATTRIBUTE" placeholder:"NAME" help:"The attribute with a person's name (default: uid)."`
		UserFilter    string `env:"USER_FILTER" placeholder:"FILTER" help:"Finds a person by {name} (default: by the name attribute)."`
		GroupBase     string `env:"GROUP_BASE" placeholder:"DN" help:"Where groups are (default: read each person's memberOf)."`
		GroupFilter   string `env:"GROUP_FILTER" placeholder:"FILTER" help:"Finds a person's groups by {dn} or {name}."`
	} `embed:"" prefix:"ldap-" envprefix:"PLAYHOOK_LDAP_"`
}

// apply passes on a provider or a directory that has any setting at all, so that the service names what it lacks.
func (f signInFlags) apply(options *service.Options) error {
	if f.SessionLifetime < time.Minute {
		return errors.New("--session-lifetime must be at least 1m")
	}
	if f.RightsLifetime < time.Minute {
		return errors.New("--rights-lifetime must be at least 1m")
	}
	options.SessionLifetime, options.RightsLifetime = f.SessionLifetime, f.RightsLifetime
	if o := f.OIDC; !isZero(o) {
		options.OIDC = &service.OIDCOptions{
			Issuer: o.Issuer, ClientID: o.ClientID, ClientSecret: strings.TrimSpace(os.Getenv(oidcSecretVariable)),
			Scopes: o.Scopes, NameClaim: o.NameClaim, GroupsClaim: o.GroupsClaim,
		}
	}
	if l := f.LDAP; !isZero(l) {
		options.LDAP = &service.LDAPOptions{
			URL: l.URL, CAFile: l.CAFile, BindDN: l.BindDN, BindPassword: os.Getenv(ldapPasswordVariable),
			UserBase: l.UserBase, NameAttribute: l.NameAttribute, UserFilter: l.UserFilter,
			GroupBase: l.GroupBase, GroupFilter: l.GroupFilter,
		}
	}
	return nil
}

type addAdminCmd struct {
	Name   string `arg:"" help:"The user's name."`
	Server string `env:"PLAYHOOK_SERVER" placeholder:"URL" help:"The running service (default: the one that serves --data)."`
	Data   string `env:"PLAYHOOK_DATA" default:"${data}" placeholder:"DIR" help:"That service's data folder (default: ${default})."`
}

func (addAdminCmd) Help() string {
	return "It asks for the password, or reads one line of its input. The admin token is $" + adminTokenVariable +
		", else the one in DIR/" + service.AdminTokenFile + ". A local user who exists gets the password, and is enabled."
}

func (c *addAdminCmd) Run(ctx context.Context, std streams) error {
	token := os.Getenv(adminTokenVariable)
	if token == "" {
		content, err := os.ReadFile(filepath.Join(c.Data, service.AdminTokenFile))
		if err != nil {
			return fmt.Errorf("start playhook serve first, and give its --data or $%s: %w", adminTokenVariable, err)
		}
		token = string(content)
	}
	password, err := askNewPassword(ctx, newPrompter(std))
	if err != nil {
		return err
	}
	address := serviceURL(c.Server, c.Data)
	running, err := client.New(address, token)
	if err != nil {
		return err
	}
	change := client.UserRequest{Password: &password, Admin: new(true), Disabled: new(false)}
	user, err := client.Decode[client.User](running.PutUser(ctx, c.Name, nil, change))
	if err == nil {
		fmt.Fprintf(std.out, "%s is an admin, and can sign in at %s/ui/\n", user.Name, address)
	}
	return err
}

func askNewPassword(ctx context.Context, person *prompter) (string, error) {
	if !person.atTerminal() {
		line, err := person.readLine()
		return strings.TrimPrefix(line, "\ufeff"), err
	}
	password, err := person.ask(ctx, executor.Question{Text: "Password", Secret: true})
	if err != nil {
		return "", err
	}
	again, err := person.ask(ctx, executor.Question{Text: "Password again", Secret: true})
	if again != password {
		err = cmp.Or(err, errors.New("the two passwords differ"))
	}
	return password, err
}
