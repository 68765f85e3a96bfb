// Package schema checks JSON against JSON Schemas. Its messages name the field and the rule, never the value,
// which may be a secret.
package schema

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/playhook/playhook/service/internal/fault"
)

const (
	documentURL  = "playhook:///schema"
	mostMessages = 10
)

// Document is a JSON document that is a schema, or holds some.
type Document struct{ compiler *jsonschema.Compiler }

// Schema is a compiled schema. It is safe for concurrent use.
type Schema struct{ compiled *jsonschema.Schema }

// noLoader keeps a $ref from reading a file or an address.
type noLoader struct{}

func (noLoader) Load(string) (any, error) {
	return nil, errors.New("a schema may refer only to its own parts")
}

// Parse reads JSON in the form that Check takes, with numbers kept exact.
func Parse(data []byte) (any, error) { return jsonschema.UnmarshalJSON(bytes.NewReader(data)) }

// NewDocument takes a parsed document. Its schemas follow draft 2020-12, unless they name another.
func NewDocument(root any) (*Document, error) {
	compiler := jsonschema.NewCompiler()
	compiler.DefaultDraft(jsonschema.Draft2020)
	compiler.AssertFormat()
	compiler.UseLoader(noLoader{})
	return &Document{compiler}, compiler.AddResource(documentURL, root)
}

// Compile compiles the schema at a JSON pointer. The empty pointer is the document itself.
func (d *Document) Compile(pointer string) (*Schema, error) {
	compiled, err := d.compiler.Compile(documentURL + "#" + pointer)
	if invalid, ok := errors.AsType[*jsonschema.SchemaValidationError](err); ok {
		if failure, ok := errors.AsType[*jsonschema.ValidationError](invalid.Err); ok {
			return nil, errors.New(summarize(describer{root: "the schema"}.all(failure)))
		}
	}
	if err != nil {
		return nil, errors.New(strings.ReplaceAll(err.Error(), documentURL, ""))
	}
	return &Schema{compiled}, nil
}

// Check returns a fault.Invalid that lists what is wrong with v, or nil. Messages call v itself root.
func (s *Schema) Check(root string, v any) error {
	err := s.compiled.Validate(v)
	if failure, ok := errors.AsType[*jsonschema.ValidationError](err); ok {
		return fault.Invalidf("%s", summarize(describer{root, s.compiled}.all(failure)))
	}
	return err
}

func summarize(messages []string) string {
	messages = slices.Compact(slices.Sorted(slices.Values(messages)))
	if more := len(messages) - mostMessages; more > 0 {
		messages = append(messages[:mostMessages], fmt.Sprintf("and %d more", more))
	}
	return strings.Join(messages, "; ")
}

// Types returns the types that the schema's own `type`, or that of the schemas it refers to or chooses among, allows.
func (s *Schema) Types() []string {
	var types []string
	s.walk(func(part *jsonschema.Schema) {
		if part.Types != nil {
			types = append(types, part.Types.ToStrings()...)
		}
	})
	return types
}

// Choices returns the values that the schema's `enum` or `const` allows.
func (s *Schema) Choices() []any {
	var choices []any
	s.walk(func(part *jsonschema.Schema) {
		if part.Enum != nil {
			choices = append(choices, part.Enum.Values...)
		}
		if part.Const != nil {
			choices = append(choices, *part.Const)
		}
	})
	return choices
}

// HasWriteOnly reports whether the schema marks its value, or a part of it, as one that is never shown.
func (s *Schema) HasWriteOnly() bool {
	seen := map[*jsonschema.Schema]bool{}
	var marked func(*jsonschema.Schema) bool
	marked = func(at *jsonschema.Schema) (found bool) {
		if at == nil || seen[at] {
			return false
		}
		seen[at] = true
		(&Schema{at}).walk(func(part *jsonschema.Schema) {
			found = found || part.WriteOnly || marked(part.Items2020) || slices.ContainsFunc(slices.Collect(maps.Values(part.Properties)), marked)
		})
		return found
	}
	return marked(s.compiled)
}

// Items returns the schema of a list's items, or nil.
func (s *Schema) Items() *Schema {
	var items *Schema
	s.walk(func(part *jsonschema.Schema) {
		if older, ok := part.Items.(*jsonschema.Schema); ok {
			items = &Schema{older}
		} else if part.Items2020 != nil {
			items = &Schema{part.Items2020}
		}
	})
	return items
}

// Property returns the schema of one of an object's properties, or nil.
func (s *Schema) Property(name string) *Schema {
	if property := s.properties()[name]; property != nil {
		return &Schema{property}
	}
	return nil
}

func (s *Schema) properties() map[string]*jsonschema.Schema {
	properties := map[string]*jsonschema.Schema{}
	s.walk(func(part *jsonschema.Schema) { maps.Copy(properties, part.Properties) })
	return properties
}

// walk visits the schema and the others that describe the same value.
func (s *Schema) walk(visit func(*jsonschema.Schema)) {
	seen := map[*jsonschema.Schema]bool{nil: true}
	for queue := []*jsonschema.Schema{s.compiled}; len(queue) > 0; queue = queue[1:] {
		if part := queue[0]; !seen[part] {
			seen[part] = true
			visit(part)
			queue = slices.Concat(queue, []*jsonschema.Schema{part.Ref}, part.AllOf, part.AnyOf, part.OneOf)
		}
	}
}
