package task

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/playhook/playhook/executor/internal/playbook"
	"github.com/playhook/playhook/executor/internal/render"
	"github.com/playhook/playhook/internal/lang/jinja"
	"github.com/playhook/playhook/internal/lang/value"
)

// loopControl is a task's loop_control, but for what is evaluated for each item.
type loopControl struct {
	variable, indexVariable string
	pause                   time.Duration
	extended, allItems      bool
	written                 *value.Dict
}

func (x *execution) loopControl(ctx context.Context) (loopControl, error) {
	written, _ := x.step.Task.Own("loop_control").(*value.Dict)
	k := x.eval.Options(ctx, written)
	control := loopControl{
		variable: k.Text("loop_var", "item"), indexVariable: k.Text("index_var", ""), pause: seconds(k.Float("pause", 0)),
		extended: k.Bool("extended", false), allItems: k.Bool("extended_allitems", true), written: written,
	}
	if k.Err == nil && !playbook.IsVariableName(control.variable) {
		return control, fmt.Errorf("'%s' is not a valid variable name for 'loop_var'", control.variable)
	}
	return control, k.Err
}

// sharesLooks is false if each item must look at the host for itself.
func (c loopControl) sharesLooks() bool { return c.pause <= 0 && !c.written.Has("break_when") }

func seconds(n float64) time.Duration { return time.Duration(n * float64(time.Second)) }

func (c loopControl) vars(items []value.Value, i int) *value.Dict {
	vars := value.NewDict(c.variable, items[i], "ansible_loop_var", c.variable)
	if c.indexVariable != "" {
		vars.With(c.indexVariable, i, "ansible_index_var", c.indexVariable)
	}
	if !c.extended {
		return vars
	}
	n := len(items)
	details := value.NewDict("index", i+1, "index0", i, "first", i == 0, "last", i == n-1,
		"length", n, "revindex", n-i, "revindex0", n-i-1)
	if c.allItems {
		details.Set("allitems", value.NewList(items...))
	}
	if i+1 < n {
		details.Set("nextitem", items[i+1])
	}
	if i > 0 {
		details.Set("previtem", items[i-1])
	}
	return vars.With("ansible_loop", details)
}

// loop is a loop in progress.
type loop struct {
	control loopControl
	items   []value.Value
	// authored has the templates of the items that are text which an author wrote.
	authored *value.Dict
	// earlier has what the items so far have set. As in Ansible, the next ones see it, also if it is for another host.
	earlier *value.Dict
	results *loopResults
	// omitsAllItems means that the list is too long for each item's event and record to repeat it.
	omitsAllItems bool
}

func (x *execution) loop(ctx context.Context) (*Outcome, error) {
	control, err := x.loopControl(ctx)
	if err != nil {
		return x.withoutItems(ctx, err)
	}
	defer x.run.allowance.note(x.run.Memory, x.loopSlot("items"), charge{})
	defer x.run.allowance.note(x.run.Memory, x.loopSlot("results"), charge{})
	items, authored, err := x.recordedItems(ctx)
	if err != nil {
		return x.withoutItems(ctx, err)
	}
	end, err := x.run.allowance.startLoop(len(items))
	if err != nil {
		return x.withoutItems(ctx, err)
	}
	defer end()
	l := &loop{control: control, items: items, authored: authored, earlier: value.NewDict(), results: &loopResults{}}
	l.omitsAllItems = control.extended && control.allItems && value.Size(value.NewList(items...)) > maxRepeated
	if !control.sharesLooks() {
		x.ahead = nil
	} else if x.ahead != nil {
		x.ahead.loop = l
	}
	for i := range items {
		it := x.itemOf(l, i)
		outcome, err := x.run.recallItem(x.step, i, items)
		if outcome == nil && err == nil {
			outcome, err = x.loopItem(ctx, it, l)
		}
		if err != nil {
			return nil, err
		}
		l.results.add(x.run.Renderer.Vars, outcome, itemCharge(outcome, x.madeUp))
		if outcome.EndsLoop || outcome.Interrupted {
			break
		}
		l.earlier.Update(x.varsAfter(it.eval, outcome, true))
	}
	return l.results.summary(), nil
}

func (x *execution) itemOf(l *loop, index int) *item {
	it := x.newItem()
	it.part, it.index, it.loopVars = itemPart(index), index, l.control.vars(l.items, index)
	it.scopeVars = it.loopVars
	if text, ok := l.items[index].(string); ok && l.authored.Has(text) {
		it.scopeVars = it.loopVars.Copy().With(l.control.variable, l.authored.At(text))
	}
	it.eval = x.eval.With(l.earlier).With(it.scopeVars)
	return it
}

func (x *execution) loopSlot(name string) slot { return slot{x.step.Host, "loop", name} }

func itemPart(index int) string { return "/i" + strconv.Itoa(index) }

func (x *execution) loopItem(ctx context.Context, it *item, l *loop) (*Outcome, error) {
	control := l.control
	if err := x.run.Stopped(ctx); err != nil {
		return nil, err
	}
	if it.index > 0 {
		if err := x.run.sleep(ctx, x.step.key(it.part+"/pause"), control.pause); err != nil {
			return nil, err
		}
	}
	it.label = it.loopVars.At(control.variable)
	if control.written.Has("label") {
		label, err := it.eval.Resolve(ctx, control.written.At("label"))
		if it.label = label; err != nil {
			x.Warn("the loop's label cannot be evaluated: " + err.Error())
		}
	}
	outcome, err := x.runItem(ctx, it)
	if err != nil {
		return nil, err
	}
	outcome.Result.Update(it.loopVars)
	if conditions := playbook.Items(control.written.At("break_when")); conditions != nil && outcome.Status != Skipped {
		unmet, err := x.after(it.eval, outcome).FirstFalse(ctx, conditions)
		if outcome.EndsLoop = outcome.EndsLoop || unmet == nil || err != nil; err != nil {
			outcome.Status = Failed
			outcome.Result.Update(failure(err))
		}
	}
	charges := effectCharges(x.step, outcome, x.madeUp)
	if x.step.Task.Register != "" || x.step.Rescuable && soleSet(outcome) == nil {
		charges[x.loopSlot("results")] = l.results.charge.plus(itemCharge(outcome, x.madeUp))
	}
	outcome = it.within(ctx, outcome, charges)
	outcome.Result.Update(it.loopVars)
	x.addWarnings(outcome.Result.Dict)
	x.recordItem(it, l, outcome)
	return outcome, nil
}

// recordItem stores an item's outcome, and leaves in it only as much of the result as will be read.
func (x *execution) recordItem(it *item, l *loop, outcome *Outcome) {
	deltas, last := x.run.lastSet.deltas(x.step.Host, outcome), it.index == len(l.items)-1
	if outcome.abridged = outcome.Result.Dict; !last {
		outcome.abridged = withNovelties(outcome.abridged, deltas)
	}
	if l.omitsAllItems {
		outcome.abridged = withAllItems(outcome.abridged, gap)
	}
	shown := *outcome
	if shown.Status == Unreachable {
		shown.Status = Failed
	}
	event := x.outcomeEvent("item.", &shown)
	record := recordOf(outcome, deltas)
	switch {
	case x.step.Task.Register != "":
		if record.OmitsAllItems = l.omitsAllItems; l.omitsAllItems {
			record.Result.Dict = withAllItems(record.Result.Dict, nil)
		}
	case x.step.Rescuable:
		// A rescue section may read the results in ansible_failed_result.
		outcome.Result.Dict = outcome.abridged
		record.Result, record.SetIsResult = outcome.Result, false
	default:
		if record.Result.Dict, record.SetIsResult = outcome.abridged, false; value.Size(outcome.abridged) > maxRepeated {
			record.Result.Dict = brief(outcome.abridged)
		}
		outcome.Result.Dict, outcome.abridged = l.results.unreadResult(outcome, outcome.abridged, event, last), nil
	}
	x.record(it.part, record, event)
}

// after returns an evaluator that sees what outcome registers and sets, before the play has applied it.
func (x *execution) after(eval *render.Evaluator, outcome *Outcome) *render.Evaluator {
	return eval.With(x.varsAfter(eval, outcome, false))
}

func (x *execution) varsAfter(eval *render.Evaluator, outcome *Outcome, withDelegated bool) *value.Dict {
	vars := value.NewDict()
	for _, effect := range outcome.Effects {
		if effect.Host != "" && !withDelegated {
			continue
		}
		if effect.Facts.Dict != nil {
			vars.Update(eval.Scope.With(vars).FactVars(effect.Facts.Dict))
		}
		vars.Update(effect.Included.Dict).Update(effect.Set.Dict)
	}
	if x.step.Task.Register != "" {
		vars.Set(x.step.Task.Register, outcome.Result.Dict)
	}
	return vars
}

// withoutItems ends a task whose loop cannot be evaluated. That is no failure if its condition would skip it anyway.
func (x *execution) withoutItems(ctx context.Context, cause error) (*Outcome, error) {
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	result := failure(cause)
	if jinja.IsUndefined(cause) {
		if unmet, err := x.eval.FirstFalse(ctx, x.step.Task.Level.Gathered("when")); unmet != nil && err == nil {
			result = skippedBy(unmet)
		}
	}
	return x.newItem().conclude(ctx, result), nil
}
