package redact

import (
	"fmt"
	"math"
	"math/big"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/playhook/playhook/executor/internal/journal"
	"github.com/playhook/playhook/internal/lang/value"
)

const (
	// maxEventData leaves room under 256 KiB for the envelope and the run's labels.
	maxEventData = 200 << 10
	// Data that is larger than that keeps this much of each text, and of each list or dict.
	maxCutText  = 32 << 10
	maxCutItems = 1000
	maxItems    = 20_000
	censored    = "the output has been hidden due to the fact that 'no_log: true' was specified for this result"
)

// Censor is all that may be shown of a no_log result.
func Censor(result *value.Dict) *value.Dict {
	shown := value.NewDict("censored", censored)
	for _, key := range []string{"changed", "attempts", "retries", "interrupted"} {
		switch v := result.At(key).(type) {
		case bool, int:
			shown.Set(key, v)
		}
	}
	return shown
}

// identifiers are the fields of an event that programs match on, which are never masked.
var identifiers = []string{"host", "task_id", "play_id", "jid", "job_id", "action", "file", "line", "host_count", "reason"}

// Event makes an event from data. If data has no_log, its result and item are hidden.
func (r *Redactor) Event(kind string, data *value.Dict) *journal.Event {
	abridged, _ := value.AbridgeLines(data, "[…]")
	data = abridged.(*value.Dict).Copy()
	if result, ok := data.At("result").(*value.Dict); ok {
		r.learnPasswords(result)
	}
	if data.At("no_log") == true {
		data.Delete("item")
		if result, ok := data.At("result").(*value.Dict); ok {
			data.Set("result", Censor(result))
		}
	}
	data = (&cutter{redactor: r, text: math.MaxInt, items: math.MaxInt}).fields(data)
	whole := value.ToJSON(data)
	if len(whole) <= maxEventData {
		return &journal.Event{Type: kind, Data: whole}
	}
	return &journal.Event{Type: kind, Data: cutToFit(data), WholeData: whole}
}

// fields copies an event's data, and leaves its identifiers as they are.
func (c *cutter) fields(data *value.Dict) *value.Dict {
	shown := data.Copy()
	for key, v := range data.All() {
		if !slices.Contains(identifiers, value.Str(key)) {
			shown.Set(key, c.value(v))
		}
	}
	return shown
}

// cutToFit takes data that is masked already. It cuts further than maxCutText only if there are many long texts.
func cutToFit(data *value.Dict) []byte {
	for text, items := maxCutText, maxCutItems; text >= minCut; text, items = text/2, max(items/2, minItems) {
		data = (&cutter{redactor: noSecrets, text: text, items: items}).fields(data)
		result, ok := data.At("result").(*value.Dict)
		if ok {
			result.Set("truncated", true)
		}
		encoded := value.ToJSON(data)
		if ok && len(encoded) > maxEventData && shortenLines(result) {
			encoded = value.ToJSON(data)
		}
		if len(encoded) <= maxEventData {
			return encoded
		}
	}
	return value.ToJSON(essentials(data))
}

// shortenLines makes stdout_lines and its kin those of the cut texts, so that they never cost the texts their room.
func shortenLines(result *value.Dict) (changed bool) {
	for _, stream := range []string{"stdout", "stderr"} {
		if text, ok := result.At(stream).(string); ok && result.Has(stream+"_lines") {
			lines := value.Strings(value.SplitLines(text, false))
			result.Set(stream+"_lines", (&cutter{redactor: noSecrets, text: math.MaxInt, items: maxCutItems}).value(lines))
			changed = true
		}
	}
	return changed
}

// essentials is for data so deep or wide that cutting its texts and lists was not enough.
func essentials(data *value.Dict) *value.Dict {
	result, _ := data.At("result").(*value.Dict)
	kept := value.NewDict("truncated", true)
	for _, key := range []string{"changed", "failed", "skipped", "unreachable", "interrupted", "rc", "msg"} {
		switch v := result.At(key).(type) {
		case bool, int, string:
			kept.Set(key, v)
		}
	}
	for key, v := range data.Copy().All() {
		if text, ok := v.(string); ok {
			data.Set(key, (&cutter{redactor: noSecrets, text: minCut}).string(text))
		}
	}
	data.Delete("item")
	return data.With("result", kept)
}

const (
	minCut   = 200
	minItems = 32
)

var noSecrets = New()

// cutter copies a value with secrets masked, and without the middle of long texts, lists and dicts.
type cutter struct {
	redactor    *Redactor
	text, items int
}

func (c *cutter) value(v value.Value) value.Value {
	switch v := v.(type) {
	case string:
		return c.string(v)
	case *value.Template:
		return c.string(v.Source)
	case *value.List:
		items := v.Items
		if len(items) > c.items {
			items = slices.Concat(items[:c.items/2], []value.Value{"[…]"}, items[len(items)-c.items/2:])
		}
		copied := make([]value.Value, len(items))
		for i, item := range items {
			copied[i] = c.value(item)
		}
		return value.NewList(copied...)
	case *value.Dict:
		copied := value.NewDict()
		for key, item := range v.All() {
			if copied.Len() == c.items {
				break
			}
			copied.Set(c.value(key), c.entry(key, item))
		}
		return copied
	case int, float64, *big.Int:
		// A secret of digits alone may have been read as a number.
		if digits := value.Str(v); c.redactor.Text(digits) == mask {
			return mask
		}
	}
	return v
}

// entry is value for an item of a dict, whose key may tell more.
func (c *cutter) entry(key, item value.Value) value.Value {
	name, _ := key.(string)
	if _, isText := passwordText(item); isText && IsPasswordVariable(name) {
		return mask
	}
	if words, ok := item.(*value.List); ok && name == "cmd" {
		return c.value(c.redactor.command(words))
	}
	return c.value(item)
}

// command masks the secrets that had spaces in them, and so were split over several of a command's words.
func (r *Redactor) command(words *value.List) *value.List {
	plain, masked := make([]string, len(words.Items)), make([]string, len(words.Items))
	for i, word := range words.Items {
		plain[i], _ = word.(string)
		masked[i] = r.Text(plain[i])
	}
	if whole := r.Text(strings.Join(plain, " ")); whole != strings.Join(masked, " ") {
		return value.Strings(strings.Fields(whole))
	}
	return words
}

func (c *cutter) string(text string) string {
	// Masking comes first, or a cut could leave half of a secret.
	text = c.redactor.Text(text)
	if len(text) <= c.text {
		return text
	}
	head, tail := c.text/2, len(text)-c.text/2
	for head > 0 && !utf8.RuneStart(text[head]) {
		head--
	}
	for tail < len(text) && !utf8.RuneStart(text[tail]) {
		tail++
	}
	return fmt.Sprintf("%s\n[…]\n%s", text[:head], text[tail:])
}

// Value masks the secrets in v, and bounds its texts and lists.
func (r *Redactor) Value(v value.Value) value.Value {
	return (&cutter{redactor: r, text: maxEventData, items: maxItems}).value(v)
}
