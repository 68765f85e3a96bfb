package rest

import (
	"bytes"
	"os"
	"testing"
)

func TestTheEmbeddedDocumentIsThePublishedOne(t *testing.T) {
	published, err := os.ReadFile("../../openapi.yaml")
	if err != nil {
		t.Fatal(err)
	}
	if !bytes.Equal(published, Document) {
		t.Fatal("openapi.yaml has changed: run go generate ./internal/rest")
	}
}
