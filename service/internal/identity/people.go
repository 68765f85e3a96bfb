package identity

import (
	"cmp"
	"context"
	"errors"

	"github.com/playhook/playhook/db"
	"github.com/playhook/playhook/internal/model"
	"github.com/playhook/playhook/service/internal/authz"
)

// viaSession is the Via of an identity that came with a session's cookie.
const viaSession = "session"

// OfChatUser is the identity of somebody whom a chat trigger lists. If a user has that chat ID, it is that person,
// with no more than both the trigger and their roles allow.
func (r *Rights) OfChatUser(ctx context.Context, triggerName string, trigger model.Trigger, id, name string) (
	authz.Identity, error,
) {
	// The ID leaves out the workspace, which differs between the two sides of a shared channel.
	// Otherwise one person would have two identities, and could approve their own run.
	who := authz.ChatUser(string(trigger.Kind)+":"+id, cmp.Or(name, id), trigger.Users[id], trigger.Templates)
	who.Via = "trigger:" + triggerName
	user, err := r.store.UserByChatID(ctx, trigger.Kind, id)
	if err == nil {
		who, err = r.actAs(ctx, who, user)
	}
	if err != nil && !errors.Is(err, db.ErrNotFound) {
		return authz.Identity{}, err
	}
	return who.Within(trigger.Owner), nil
}

// People keeps the users and the teams. The routes' rules have already kept all but admins from changing them.
type People struct {
	store *db.DB
	guard *authz.Guard
}

// NewPeople makes a People.
func NewPeople(store *db.DB, guard *authz.Guard) *People { return &People{store: store, guard: guard} }

// User returns one user, to an admin or to that user.
func (p *People) User(ctx context.Context, who authz.Identity, name string) (db.UserDetails, error) {
	user, err := p.store.UserByName(ctx, name)
	if err == nil {
		err = p.guard.Require(ctx, who, authz.Read, authz.Unowned(authz.KindUser, user.Name))
	}
	if errors.Is(err, db.ErrNotFound) {
		return db.UserDetails{}, db.NotFound("user", name)
	} else if err != nil {
		return db.UserDetails{}, err
	}
	return p.store.DetailsOfUser(ctx, user)
}

// Users lists the users that User would return.
func (p *People) Users(ctx context.Context, who authz.Identity, page db.Page) (db.List[db.UserDetails], error) {
	users, err := p.store.Users(ctx, authz.VisibleUser(who), page)
	list := db.List[db.UserDetails]{Items: make([]db.UserDetails, len(users.Items)), Next: users.Next}
	for i := 0; err == nil && i < len(users.Items); i++ {
		list.Items[i], err = p.store.DetailsOfUser(ctx, users.Items[i])
	}
	return list, err
}

// PutUser makes a local user, or changes any user.
func (p *People) PutUser(ctx context.Context, who authz.Identity, name string, change model.UserChange, only db.Precondition) (
	db.UserDetails, error,
) {
	change, err := Storable(ctx, change, "")
	if err != nil {
		return db.UserDetails{}, err
	}
	return p.store.PutUser(ctx, who.Actor(), name, change, only)
}

// Team returns one team, to an admin or to a member.
func (p *People) Team(ctx context.Context, who authz.Identity, name string) (*db.Team, error) {
	if err := p.guard.Require(ctx, who, authz.Read, authz.Team(name)); err != nil {
		return nil, err
	}
	return p.store.Team(ctx, name)
}

// Teams lists the teams that Team would return.
func (p *People) Teams(ctx context.Context, who authz.Identity, page db.Page) (db.List[*db.Team], error) {
	visible := authz.VisibleObjects(who, model.KindTeam)
	visible.All = true // a token's list of templates hides no team
	return p.store.Teams(ctx, visible, page)
}
