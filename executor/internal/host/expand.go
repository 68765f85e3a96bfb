package host

import (
	"regexp"
	"strings"
)

var (
	homePrefix = regexp.MustCompile(`^~([A-Za-z_][\w.-]*)?(/|$)`)
	reference  = regexp.MustCompile(`\$(\w+|\{\w+\})`)
	// shellVariable matches names that a shell sets for itself, whether or not they are in the environment.
	shellVariable = regexp.MustCompile(`^(IFS|PS\d|PPID|OPT(IND|ERR|ARG)|LINENO|S?RANDOM|SECONDS|E?UID|GROUPS|HOST(NAME|TYPE)|` +
		`(OS|MACH)TYPE|SHELLOPTS|PIPESTATUS|FUNCNAME|TERM|(BASH|EPOCH|ph_|playhook_)\w*)$`)
)

// QuoteExpanding is Quote, except that the host replaces a leading ~ or ~user, and each $NAME or ${NAME}
// that is in its environment. That is what Ansible does to paths and to the words of a command.
func QuoteExpanding(text string) string { return expanding(text, Quote) }

// QuotePattern is QuoteExpanding for a glob: *, ? and [ ] keep their meaning.
func QuotePattern(text string) string {
	return expanding(text, func(literal string) string {
		var word strings.Builder
		for {
			i := strings.IndexAny(literal, "*?[]!-")
			if i < 0 {
				return word.String() + Quote(literal)
			}
			if i > 0 {
				word.WriteString(Quote(literal[:i]))
			}
			word.WriteByte(literal[i])
			literal = literal[i+1:]
		}
	})
}

func expanding(text string, quote func(string) string) string {
	if !strings.ContainsAny(text, "~$") {
		return quote(text)
	}
	word := homePrefix.FindString(text)
	if account := strings.TrimSuffix(word, "/"); len(account) > 1 {
		// Where there is no such account, BusyBox would drop the rest of the word.
		word, text = `"$(printf %s `+account+`)"`, text[len(account):]
	} else {
		text = text[len(word):]
	}
	for text != "" {
		at := reference.FindStringIndex(text)
		if at == nil {
			return word + quote(text)
		}
		if at[0] > 0 {
			word += quote(text[:at[0]])
		}
		word, text = word+expandReference(text[at[0]:at[1]]), text[at[1]:]
	}
	return word
}

func expandReference(spelling string) string {
	name := strings.Trim(spelling, "${}")
	switch {
	case name == "_" || name[0] <= '9':
		return Quote(spelling)
	case shellVariable.MatchString(name):
		return `"$(printenv ` + name + ` || echo ` + Quote(spelling) + `)"`
	case spelling[1] == '{':
		return `"${` + name + `-\${` + name + `\}}"`
	}
	return `"${` + name + `-\` + spelling + `}"`
}
