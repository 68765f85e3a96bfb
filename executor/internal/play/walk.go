package play

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strconv"

	"github.com/playhook/playhook/executor/internal/playbook"
)

// walker takes some of a batch's members through the play's tree together.
type walker struct {
	*batch
	runSteps strategy
	// alone means that each host has a walker of its own.
	alone bool
	// startAt is the task before which this walker runs none.
	startAt *playbook.Task

	warnedOfFatal, warnedOfFailLimit bool
}

// frame is where in the play a walker is.
type frame struct {
	place string
	// rescuable means that a rescue section follows a failure here, and guarded that a rescue or always section does.
	rescuable, guarded bool
	handler            bool
	// sequel is that of a task's steps.
	sequel sequel
}

// maxPlaceLength keeps keys short enough to index, however deep includes go.
const maxPlaceLength = 160

func (f frame) at(part string) frame {
	if f.place += "/" + part; len(f.place) > maxPlaceLength {
		f.place = digest(f.place)
	}
	return f
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:10])
}

func those(members []*member, wanted func(*member) bool) []*member {
	return slices.DeleteFunc(slices.Clone(members), func(m *member) bool { return !wanted(m) })
}

func (m *member) goesOn() bool { return !m.left && !m.failing && m.leftRole == nil }

func (w *walker) wholePlay(ctx context.Context, members []*member) error {
	top := frame{place: w.place}
	if err := w.task(ctx, top.at("facts"), w.play.Setup, those(members, w.needsFacts)); err != nil {
		return err
	}
	if err := w.nodes(ctx, top.at("checks"), w.play.Checks, members); err != nil {
		return err
	}
	for i, nodes := range [][]playbook.Node{w.play.PreTasks, w.play.Tasks, w.play.PostTasks} {
		name := []string{"pre", "tasks", "post"}[i]
		if err := w.section(ctx, top.at(name), nodes, members, name == "post"); err != nil {
			return err
		}
	}
	w.unwind(top, members)
	for _, m := range members {
		if !m.Out() {
			w.progress.finish(m.Name)
		}
	}
	return nil
}

// section runs nodes, and then the handlers that they notified.
func (w *walker) section(ctx context.Context, f frame, nodes []playbook.Node, members []*member, last bool) error {
	flush := func(members []*member) error { return w.flush(ctx, f.at("flush"), members) }
	inner := f
	inner.guarded = w.plan.ForceHandlers
	if err := w.nodes(ctx, inner, nodes, members); err != nil {
		return err
	}
	for _, m := range those(members, (*member).goesOn) {
		// A retry may not have come by the task that notified in the earlier run.
		if err := w.notifyInherited(m, func(notification) bool { return last && !w.ended }); err != nil {
			return err
		}
	}
	if w.plan.ForceHandlers {
		return w.regardless(f, members, flush)
	}
	return flush(members)
}

func (w *walker) nodes(ctx context.Context, f frame, nodes []playbook.Node, members []*member) error {
	for i, node := range nodes {
		// A host that walks alone may have records past the point where another ended the play.
		if members = those(members, (*member).goesOn); len(members) == 0 || w.ended && !w.alone {
			break
		}
		var err error
		switch at := f.at(strconv.Itoa(i)); node := node.(type) {
		case *playbook.Task:
			at.sequel = w.sequelOf(ctx, node, nodes[i+1:])
			err = w.task(ctx, at, node, members)
		case *playbook.Block:
			err = w.block(ctx, at, node, members)
		case *playbook.RoleUse:
			err = w.role(ctx, at, node, members)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (w *walker) block(ctx context.Context, f frame, block *playbook.Block, members []*member) error {
	after := f
	after.guarded = f.guarded || len(block.Always) > 0
	inner := after
	if len(block.Rescue) > 0 {
		inner.rescuable, inner.guarded = true, true
	}
	if err := w.nodes(ctx, inner, block.Tasks, members); err != nil {
		return err
	}
	if len(block.Rescue) > 0 {
		failing := those(members, func(m *member) bool { return m.failing })
		for _, m := range failing {
			m.failing = false
		}
		if err := w.nodes(ctx, after.at("rescue"), block.Rescue, failing); err != nil {
			return err
		}
	}
	return w.regardless(f, members, func(members []*member) error { return w.nodes(ctx, f.at("always"), block.Always, members) })
}

// regardless runs section also for the members that are failing, which go on failing afterwards.
func (w *walker) regardless(f frame, members []*member, section func([]*member) error) error {
	failing := those(members, func(m *member) bool { return m.failing })
	for _, m := range failing {
		m.failing, m.cleared = false, false
	}
	err := section(members)
	for _, m := range failing {
		m.failing = m.failing || !m.cleared
	}
	w.unwind(f, members)
	return err
}

// unwind removes the failing members, unless something around f has more for them to do.
func (w *walker) unwind(f frame, members []*member) {
	for _, m := range members {
		if m.failing && !f.guarded {
			m.failing = false
			w.remove(m)
		}
	}
	if w.changed {
		w.enforceFailLimit()
		w.describeMembers()
	}
}

func (w *walker) role(ctx context.Context, f frame, use *playbook.RoleUse, members []*member) error {
	if err := w.nodes(ctx, f.at("needs"), use.Dependencies, members); err != nil {
		return err
	}
	role := use.Role
	members = those(members, func(m *member) bool { return role.AllowDuplicates || !m.finished[role.Identity] })
	err := w.nodes(ctx, f, use.Tasks, members)
	for _, m := range members {
		if m.leftRole == role {
			m.leftRole = nil
		}
		m.finished[role.Identity] = m.worked[role.Identity] && !m.failing
	}
	return err
}
