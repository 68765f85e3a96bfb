package dump

import (
	"cmp"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/playhook/playhook/internal/jinja/py"
	"github.com/playhook/playhook/internal/value"
)

const prettyWidth = 80

// Pretty is pprint.pformat. It counts its work on rt, since each level is measured before it is written.
func Pretty(rt *py.Runtime, v py.Value) (string, error) {
	p := printer{rt: rt}
	err := p.write(withSortedKeys(v), 0, 0)
	return p.String(), err
}

func withSortedKeys(v py.Value) py.Value {
	sortAll := func(items []py.Value) []py.Value {
		sorted, _ := py.Map(items, func(item py.Value) (py.Value, error) { return withSortedKeys(item), nil })
		return sorted
	}
	switch v := v.(type) {
	case *py.List:
		return value.NewList(sortAll(v.Items)...)
	case *py.Tuple:
		return py.NewTuple(sortAll(v.Items)...)
	case *py.Dict:
		keys, _ := keysOf(v, true)
		sorted := &py.Dict{}
		for _, key := range keys {
			sorted.Set(key, withSortedKeys(v.At(key)))
		}
		return sorted
	}
	return v
}

type printer struct {
	rt *py.Runtime
	strings.Builder
}

func widthOf(text string) int { return utf8.RuneCountInString(text) }

// write puts v at the column indent, leaving room for allowance closing characters after it.
func (p *printer) write(v py.Value, indent, allowance int) error {
	flat := value.Repr(v)
	if err := cmp.Or(p.rt.Spend(len(flat)), py.FitsText(1, p.Len()+indent)); err != nil {
		return err
	}
	if text, ok := v.(string); ok && widthOf(flat) > prettyWidth-indent-allowance {
		return p.longText(text, indent, allowance)
	}
	if length, _ := p.rt.Len(v); length == 0 || widthOf(flat) <= prettyWidth-indent-allowance {
		p.WriteString(flat)
		return nil
	}
	items, _ := py.Sequence(v)
	labels, closing := make([]string, len(items)), flat[len(flat)-1:]
	if d, ok := v.(*py.Dict); ok {
		for key, item := range d.All() {
			labels, items = append(labels, value.Repr(key)+": "), append(items, item)
		}
	} else if closing == ")" && len(items) == 1 {
		closing = ",)"
	}
	p.WriteString(flat[:1])
	for i, item := range items {
		room, after := 1, ",\n"+strings.Repeat(" ", indent+1)
		if i == len(items)-1 {
			room, after = allowance+len(closing), closing
		}
		p.WriteString(labels[i])
		if err := p.write(item, indent+1+widthOf(labels[i]), room); err != nil {
			return err
		}
		p.WriteString(after)
	}
	return nil
}

var wordWithSpace = regexp.MustCompile(`\S*\s*`)

// longText writes a string as several literals, split at line ends and between words.
func (p *printer) longText(text string, indent, allowance int) error {
	atTop := p.Len() == 0
	if atTop {
		indent, allowance = 1, 1
	}
	lines, err := py.SplitLines(text, true)
	var chunks []string
	for i, line := range lines {
		words, current := wordWithSpace.FindAllString(line, py.MaxItems), ""
		for j, word := range words {
			room := prettyWidth - indent
			if i == len(lines)-1 && j == len(words)-1 {
				room -= allowance
			}
			if current != "" && widthOf(value.Repr(current+word)) > room {
				chunks, current = append(chunks, value.Repr(current)), ""
			}
			current += word
		}
		chunks = append(chunks, value.Repr(current))
	}
	joined, joinErr := py.Join(chunks, "\n"+strings.Repeat(" ", indent))
	if atTop && len(chunks) > 1 {
		joined = "(" + joined + ")"
	}
	p.WriteString(cmp.Or(joined, "''"))
	return cmp.Or(err, joinErr)
}
