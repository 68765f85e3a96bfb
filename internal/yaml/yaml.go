// Package yaml reads YAML 1.1 and JSON as Ansible does, keeping the place of everything.
package yaml

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"

	goyaml "go.yaml.in/yaml/v4"

	"github.com/playhook/playhook/internal/diag"
	"github.com/playhook/playhook/internal/value"
)

// Options says how a file is read.
type Options struct {
	// Trusted marks text that a playbook's author wrote: its string values become templates.
	Trusted bool
	// Warn, if set, hears of duplicate keys.
	Warn func(*diag.Problem)
}

// Load reads the one document of the file called name; an empty file gives nil. Its error is a *diag.Problem.
func Load(name string, data []byte, o Options) (value.Value, error) {
	documents, err := parse(name, data)
	if err != nil {
		return nil, err
	}
	for len(documents) > 0 && isBlank(documents[len(documents)-1]) {
		documents = documents[:len(documents)-1]
	}
	if len(documents) == 0 {
		return nil, nil
	}
	b := newBuilder(name, o)
	if len(documents) > 1 {
		return nil, b.errorf(documents[1], "a second YAML document starts here, but the file may hold only one: remove the '---' before it")
	}
	return b.build(documents[0], o.Trusted)
}

// LoadAll reads every document of a stream.
func LoadAll(name string, data []byte, o Options) ([]value.Value, error) {
	documents, err := parse(name, data)
	if err != nil {
		return nil, err
	}
	return newBuilder(name, o).buildAll(documents, o.Trusted)
}

func isBlank(n *goyaml.Node) bool {
	return n.Kind == goyaml.ScalarNode && n.Style == 0 && n.Value == ""
}

// parse returns the top node of each document.
func parse(name string, data []byte) ([]*goyaml.Node, error) {
	data, err := DecodeText(name, data)
	if err != nil {
		return nil, err
	}
	if text := bytes.TrimSpace(data); len(text) > 0 && (text[0] == '{' || text[0] == '[') && json.Valid(data) {
		return []*goyaml.Node{(&jsonReader{data: data, line: 1}).node()}, nil
	}
	if err := checkUTF8(name, data); err != nil {
		return nil, err
	}
	loader, err := goyaml.NewLoader(bytes.NewReader(data))
	if err != nil {
		return nil, syntaxProblem(name, data, err)
	}
	var documents []*goyaml.Node
	for {
		node := new(goyaml.Node)
		err := loader.Load(node)
		if errors.Is(err, io.EOF) {
			return documents, nil
		}
		if err != nil {
			return nil, syntaxProblem(name, data, err)
		}
		if node.Kind == goyaml.DocumentNode && len(node.Content) == 1 {
			node = node.Content[0]
		}
		documents = append(documents, node)
	}
}
