package rest

import (
	"encoding/json"
	"errors"
)

// File is one of a run's files. In JSON it is a text, or an object with the content in base64.
type File struct {
	Content    []byte `json:"base64"`
	Executable bool   `json:"executable,omitempty"`
}

// ErrNotBase64 is the fault of a file whose content cannot be decoded.
var ErrNotBase64 = errors.New("files: a base64 value is not valid base64")

func (f File) MarshalJSON() ([]byte, error) {
	type object File
	// An empty file would be null.
	f.Content = Listed(f.Content)
	return json.Marshal(object(f))
}

func (f *File) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		var text string
		err := json.Unmarshal(data, &text)
		*f = File{Content: []byte(text)}
		return err
	}
	type object File
	if json.Unmarshal(data, (*object)(f)) != nil {
		return ErrNotBase64
	}
	return nil
}
