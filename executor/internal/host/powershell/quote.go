package powershell

import (
	"regexp"
	"strings"
)

// PowerShell takes typographic single quotes for plain ones.
var singleQuote = regexp.MustCompile("['\u2018-\u201b]")

// Quote makes text a string literal of a PowerShell script.
func Quote(text string) string { return "'" + singleQuote.ReplaceAllString(text, "$0$0") + "'" }

var (
	beforeQuote = regexp.MustCompile(`(\\*)"`)
	atEnd       = regexp.MustCompile(`\\+$`)
)

// CommandLine joins words so that a Windows program, which gets them as one text, splits them again.
func CommandLine(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		if word == "" || strings.ContainsAny(word, " \t\n\v\"") {
			word = `"` + atEnd.ReplaceAllString(beforeQuote.ReplaceAllString(word, `$1$1\"`), "$0$0") + `"`
		}
		quoted[i] = word
	}
	return strings.Join(quoted, " ")
}
