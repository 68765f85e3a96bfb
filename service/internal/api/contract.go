package api

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v4"

	"github.com/playhook/playhook/internal/rest"
	"github.com/playhook/playhook/service/internal/access"
	"github.com/playhook/playhook/service/internal/schema"
)

// operation is what openapi.yaml demands of one kind of request.
type operation struct {
	id   string
	open bool
	// scopes are alternatives. With none, any token will do.
	scopes     []access.Scope
	parameters []parameter
	// body is nil if the operation takes none.
	body         *schema.Schema
	bodyRequired bool
	maxBodyMiB   int64
}

type parameter struct {
	name, in string
	schema   *schema.Schema
}

// The parts of openapi.yaml that are enforced.
type (
	contract struct {
		Paths      map[string]pathItem
		Components struct{ Parameters map[string]parameterItem }
		schemas    *schema.Document
	}
	pathItem struct {
		Parameters                    []parameterItem
		Get, Put, Post, Patch, Delete *operationItem
	}
	operationItem struct {
		OperationID string
		Security    []struct{ Token []access.Scope }
		Parameters  []parameterItem
		RequestBody *struct{ Required bool }
		MaxBodyMiB  int64 `json:"x-max-body-mib"`
	}
	parameterItem struct {
		Ref      string `json:"$ref"`
		Name, In string
	}
)

// publishedOperations is read at the first use, so that `playhook run` does not pay for it.
var publishedOperations = sync.OnceValues(func() ([]operation, error) { return readContract(rest.Document) })

func readContract(document []byte) ([]operation, error) {
	c, err := parseContract(document)
	if err != nil {
		return nil, fmt.Errorf("openapi.yaml: %w", err)
	}
	var operations []operation
	for _, route := range slices.Sorted(maps.Keys(c.Paths)) {
		item := c.Paths[route]
		pointer := "/paths/" + strings.NewReplacer("/", "~1", "{", "%7B", "}", "%7D").Replace(route)
		for method, described := range map[string]*operationItem{"get": item.Get, "put": item.Put, "post": item.Post, "patch": item.Patch, "delete": item.Delete} {
			if described == nil {
				continue
			}
			op, err := c.operation(pointer, method, item, described)
			if err != nil {
				return nil, fmt.Errorf("openapi.yaml: %s %s: %w", method, route, err)
			}
			operations = append(operations, op)
		}
	}
	return operations, nil
}

func parseContract(document []byte) (*contract, error) {
	var root any
	if err := yaml.Unmarshal(document, &root); err != nil {
		return nil, err
	}
	asJSON, err := json.Marshal(root)
	if err != nil {
		return nil, err
	}
	c := &contract{}
	if err := json.Unmarshal(asJSON, c); err != nil {
		return nil, err
	}
	c.schemas, err = schema.NewDocument(root)
	return c, err
}

func (c *contract) operation(pathPointer, method string, item pathItem, described *operationItem) (operation, error) {
	pointer := pathPointer + "/" + method
	// Only an explicit `security: []` opens an operation.
	op := operation{id: described.OperationID, open: described.Security != nil && len(described.Security) == 0, maxBodyMiB: cmp.Or(described.MaxBodyMiB, 1)}
	for _, alternative := range described.Security {
		op.scopes = append(op.scopes, alternative.Token...)
	}
	shared, err := c.parameters(pathPointer, item.Parameters)
	if err != nil {
		return op, err
	}
	own, err := c.parameters(pointer, described.Parameters)
	if op.parameters = append(shared, own...); err != nil || described.RequestBody == nil {
		return op, err
	}
	op.bodyRequired = described.RequestBody.Required
	op.body, err = c.schemas.Compile(pointer + "/requestBody/content/application~1json/schema")
	return op, err
}

func (c *contract) parameters(owner string, items []parameterItem) ([]parameter, error) {
	parameters := make([]parameter, len(items))
	for i, item := range items {
		pointer := fmt.Sprintf("%s/parameters/%d", owner, i)
		if item.Ref != "" {
			pointer, item = strings.TrimPrefix(item.Ref, "#"), c.Components.Parameters[path.Base(item.Ref)]
		}
		compiled, err := c.schemas.Compile(pointer + "/schema")
		if err != nil {
			return nil, err
		}
		parameters[i] = parameter{item.Name, item.In, compiled}
	}
	return parameters, nil
}
