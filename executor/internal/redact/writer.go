package redact

import (
	"io"
	"strings"
)

// Writer masks a stream on its way to w. Close writes what was held back in case a secret was beginning.
func (r *Redactor) Writer(w io.Writer) io.WriteCloser { return &writer{redactor: r, out: w} }

type writer struct {
	redactor *Redactor
	out      io.Writer
	held     string
}

func (w *writer) Write(p []byte) (int, error) {
	text := w.redactor.Text(w.held + string(p))
	safe := len(text) - w.redactor.longestOpening(text)
	w.held = text[safe:]
	_, err := io.WriteString(w.out, text[:safe])
	return len(p), err
}

func (w *writer) Close() error {
	_, err := io.WriteString(w.out, w.held)
	return err
}

// longestOpening is the length of the longest end of text that some secret starts with.
func (r *Redactor) longestOpening(text string) int {
	r.mu.Lock()
	defer r.mu.Unlock()
	longest := 0
	for _, secret := range r.secrets {
		for n := min(len(secret)-1, len(text)); n > longest; n-- {
			if strings.HasSuffix(text, secret[:n]) {
				longest = n
			}
		}
	}
	return longest
}
