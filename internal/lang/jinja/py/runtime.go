package py

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"math/big"
	"slices"
	"unicode/utf8"

	"github.com/playhook/playhook/internal/lang/value"
)

// Host is the template engine, as values and filters see it.
type Host interface {
	// Evaluate gives the value of a template, a vaulted or a scoped value. Anything else comes back as it is.
	Evaluate(v Value) (Value, error)
	Filter(name string, in Value, args []Value, options *Dict) (Value, error)
	Test(name string, in Value, args []Value, options *Dict) (Value, error)
	Files() (Files, error)
	Warn(message string)
	// Decrypted reports text that a filter has taken out of a vault.
	Decrypted(text string)
}

// Files is the gate to the disk of the machine that the engine runs on.
type Files interface {
	Abs(path string) string
	Stat(path string) (fs.FileInfo, error)
	Lstat(path string) (fs.FileInfo, error)
	ReadDir(path string) ([]fs.DirEntry, error)
	Readlink(path string) (string, error)
	ReadFile(path string) ([]byte, error)
	// RequireEnvironment refuses what, unless the run may see the whole machine and its environment.
	RequireEnvironment(what string) error
	LookupEnv(name string) (text string, isSet bool)
}

// Runtime is the state of one render.
type Runtime struct {
	Context context.Context
	Host    Host
	meter   *Meter
	// copies leads from each list or dict that was changed to the private copy that took the change.
	copies map[Value]Value
}

// NewRuntime makes the runtime of one render, which counts its work on meter.
func NewRuntime(ctx context.Context, host Host, meter *Meter) Runtime {
	return Runtime{Context: ctx, Host: host, meter: meter}
}

// Force evaluates the top of v. The result may be an Undefined, and its items may still need forcing.
func (rt *Runtime) Force(v Value) (Value, error) {
	switch v.(type) {
	case nil, string, int, bool, float64:
		return v, nil
	case *List, *Dict:
		return rt.current(v), nil
	}
	v, err := rt.Host.Evaluate(v)
	return rt.current(v), err
}

// Need is Force, with an Undefined as its error.
func (rt *Runtime) Need(v Value) (Value, error) {
	v, err := rt.Force(v)
	if err != nil {
		return nil, err
	}
	return v, Defined(v)
}

func (rt *Runtime) current(v Value) Value {
	if rt.copies != nil {
		switch v.(type) {
		case *List, *Dict:
			if private, ok := rt.copies[v]; ok {
				return private
			}
		}
	}
	return v
}

// writable returns the copy of container that this render may change. From then on Force leads to it.
func writable[T *List | *Dict](rt *Runtime, container T, clone func(T) T) (T, error) {
	if private, ok := rt.copies[container]; ok {
		return private.(T), nil
	}
	if rt.copies == nil {
		rt.copies = map[Value]Value{}
	}
	private := clone(container)
	rt.copies[container], rt.copies[private] = private, private
	_, err := rt.Built(private)
	return private, err
}

func cloneList(l *List) *List { return &List{Items: slices.Clone(l.Items)} }

// Iterate returns what a for loop sees in v. The items are not forced, and must not be changed.
func (rt *Runtime) Iterate(v Value) ([]Value, error) {
	var items []Value
	switch v := v.(type) {
	case *List:
		return v.Items, rt.Spend(len(v.Items))
	case *Tuple:
		return v.Items, rt.Spend(len(v.Items))
	case *Undefined:
		return nil, Defined(v)
	case *Dict:
		items = make([]Value, 0, v.Len())
		for key := range v.All() {
			items = append(items, plainKey(key))
		}
	case value.Mapping:
		items = value.Strings(v.Keys()).Items
	case string:
		if err := FitsItems(1, len(v)); err != nil {
			return nil, err
		}
		if err := rt.allocateItems(3 * len(v)); err != nil {
			return nil, err
		}
		for _, r := range v {
			items = append(items, string(r))
		}
	default:
		return nil, fmt.Errorf("'%s' object is not iterable", TypeName(v))
	}
	return items, rt.allocateItems(len(items))
}

// Items is Iterate with every item forced, in a slice that the caller owns. An item may be an Undefined.
func (rt *Runtime) Items(v Value) ([]Value, error) {
	items, err := rt.Iterate(v)
	if err = cmp.Or(err, rt.allocateItems(len(items))); err != nil {
		return nil, err
	}
	return Map(items, rt.Force)
}

// Map applies f to each item, and stops at the first error.
func Map[T any](items []T, f func(T) (Value, error)) ([]Value, error) {
	results := make([]Value, len(items))
	for i, item := range items {
		var err error
		if results[i], err = f(item); err != nil {
			return nil, err
		}
	}
	return results, nil
}

// plainKey is there because keys are never evaluated.
func plainKey(key Value) Value {
	if t, ok := key.(*value.Template); ok {
		return t.Source
	}
	return key
}

// AsDict returns a dict of either kind as a Dict. Its values are not forced, and it must not be changed.
func (rt *Runtime) AsDict(v Value) (*Dict, error) {
	switch v := v.(type) {
	case *Dict:
		return v, rt.Spend(v.Len())
	case *Undefined:
		return nil, v
	case value.Mapping:
		d := &Dict{}
		for _, key := range v.Keys() {
			item, found, err := v.Lookup(key)
			if err != nil {
				return nil, err
			}
			if found {
				d.Set(key, item)
			}
		}
		return d, rt.Spend(32 * d.Len())
	}
	return nil, fmt.Errorf("a dictionary is needed, not %s", TypeName(v))
}

// Pairs returns the items() of a dict of either kind.
func (rt *Runtime) Pairs(v Value) ([]Value, error) {
	d, err := rt.AsDict(v)
	if err != nil {
		return nil, err
	}
	pairs := make([]Value, 0, d.Len())
	for key, item := range d.All() {
		pairs = append(pairs, NewTuple(plainKey(key), item))
	}
	return pairs, rt.Allocate(len(pairs) * 3 * itemBytes)
}

// Len is Python's len(v).
func (rt *Runtime) Len(v Value) (int, error) {
	switch v := v.(type) {
	case string:
		return utf8.RuneCountInString(v), rt.Spend(len(v) / 16)
	case *List:
		return len(v.Items), nil
	case *Tuple:
		return len(v.Items), nil
	case *Dict:
		return v.Len(), nil
	case value.Mapping:
		n := len(v.Keys())
		return n, rt.Spend(n)
	case *Undefined:
		return 0, Defined(v)
	}
	return 0, fmt.Errorf("object of type '%s' has no len()", TypeName(v))
}

// Key makes v fit to be the key of a dict.
func (rt *Runtime) Key(v Value) (Value, error) {
	switch scalar := v.(type) {
	case nil, int, bool, float64, *big.Int:
		return v, nil
	case string:
		return v, rt.Spend(len(scalar) / 16)
	}
	v, err := rt.Deep(v)
	if err != nil {
		return nil, err
	}
	if t, ok := v.(*Tuple); ok && len(t.String()) > maxTupleKey {
		return nil, Limitf("a tuple that is a key is longer than %d bytes", maxTupleKey)
	}
	return v, hashable(v)
}

// maxTupleKey is there because a Dict prints such a key each time that it compares it.
const maxTupleKey = 1024

func hashable(v Value) error {
	switch v := v.(type) {
	case *List, *Dict:
		return fmt.Errorf("unhashable type: '%s'", TypeName(v))
	case *Tuple:
		for _, item := range v.Items {
			if err := hashable(item); err != nil {
				return err
			}
		}
	}
	return nil
}

// Str is Python's str(v).
func (rt *Runtime) Str(v Value) (string, error) {
	if text, ok := v.(string); ok {
		return text, nil
	}
	v, err := rt.Deep(v)
	if err != nil {
		return "", err
	}
	return Str(v), nil
}

// Str is Python's str of a value that is evaluated throughout.
func Str(v Value) string {
	if _, ok := v.(value.Omitted); ok {
		return "<<Omit>>"
	}
	return value.Str(v)
}
