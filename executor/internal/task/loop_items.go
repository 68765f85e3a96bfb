package task

import (
	"context"
	"fmt"
	"strings"

	"github.com/playhook/playhook/executor/internal/journal"
	"github.com/playhook/playhook/executor/internal/playbook"
	"github.com/playhook/playhook/internal/lang/diag"
	"github.com/playhook/playhook/internal/lang/jinja"
	"github.com/playhook/playhook/internal/lang/value"
)

// recordedItems returns the loop's items, and the texts among them that an author spelt out,
// so that `that: "{{ item }}"` may take those as expressions.
func (x *execution) recordedItems(ctx context.Context) (items []value.Value, authored *value.Dict, err error) {
	recorded, err := journal.Recall[value.Kept](x.run.Log, x.step.key("/items"))
	if recorded == nil && err == nil {
		recorded, err = x.recordItems(ctx)
	}
	if err != nil {
		return nil, nil, err
	}
	authored, _ = recorded.At("authored").(*value.Dict)
	return playbook.Items(recorded.At("items")), authored, nil
}

func (x *execution) recordItems(ctx context.Context) (*value.Kept, error) {
	list, authored, err := x.items(ctx)
	if err == nil {
		err = x.run.allowance.keep(ctx, x.run.Memory, x.loopSlot("items"), chargeOf(list, true))
	}
	if err != nil {
		return nil, err
	}
	recorded := &value.Kept{Dict: value.NewDict("items", list, "authored", authored)}
	x.record("/items", recorded, nil)
	return recorded, nil
}

func (x *execution) items(ctx context.Context) (list *value.List, authored *value.Dict, err error) {
	resolve := x.eval.Resolve
	if strings.HasSuffix(x.step.Task.LoopLookup, "first_found") {
		resolve = x.definedParts
	}
	written, err := x.eval.ResolveShallow(ctx, x.step.Task.Loop)
	var items value.Value
	if err == nil {
		items, err = resolve(ctx, written)
	}
	if jinja.IsUndefined(err) {
		return nil, nil, err
	} else if err != nil {
		return nil, nil, diag.Within("Error rendering template", err)
	}
	if x.step.Task.LoopLookup != "" {
		terms, isList := items.(*value.List)
		if !isList {
			terms = value.NewList(items)
		}
		found, err := x.eval.Lookup(ctx, x.step.Task.LoopLookup, terms.Items)
		if items = value.NewList(found...); err != nil {
			return nil, nil, err
		}
	}
	list, ok := items.(*value.List)
	if !ok {
		return nil, nil, fmt.Errorf("The `loop` value must resolve to a 'list', not '%s'. For a lookup, use query() or wantlist=true",
			value.TypeName(items))
	}
	if len(list.Items) > maxLoopItems {
		return nil, nil, fmt.Errorf("%w: a loop may have %d items, and this one has %d", errPastLimit, maxLoopItems, len(list.Items))
	}
	return list, authoredTexts(written), nil
}

func authoredTexts(written value.Value) *value.Dict {
	authored := value.NewDict()
	for _, item := range playbook.Items(written) {
		if scoped, ok := item.(jinja.Scoped); ok {
			item = scoped.Value
		}
		if template, ok := item.(*value.Template); ok && playbook.IsConstant(template) {
			authored.Set(template.Source, template)
		}
	}
	return authored
}

// definedParts resolves v without the list items that name something undefined, as first_found wants.
func (x *execution) definedParts(ctx context.Context, v value.Value) (value.Value, error) {
	v, err := x.eval.ResolveShallow(ctx, v)
	if err != nil {
		return nil, err
	}
	switch v := v.(type) {
	case *value.List:
		defined := value.NewList()
		for _, item := range v.Items {
			if item, err = x.definedParts(ctx, item); err == nil {
				defined.Items = append(defined.Items, item)
			} else if !jinja.IsUndefined(err) {
				return nil, err
			}
		}
		return defined, nil
	case *value.Dict:
		defined := value.NewDict()
		for key, item := range v.All() {
			if item, err = x.definedParts(ctx, item); err != nil {
				return nil, err
			}
			defined.Set(key, item)
		}
		return defined, nil
	}
	return x.eval.Resolve(ctx, v)
}
