package remotefile

import (
	"regexp"
	"strings"
)

var globPart = regexp.MustCompile(`(?s)\[!?\]?[^\]]*\]|.`)

// Glob compiles a pattern of Python's fnmatch, in which * also matches slashes and a leading dot.
func Glob(pattern string) func(name string) bool {
	var expr strings.Builder
	for _, part := range globPart.FindAllString(pattern, -1) {
		switch {
		case part == "*":
			expr.WriteString(".*")
		case part == "?":
			expr.WriteString(".")
		case part[0] == '[' && part != "[" && part != "[]" && part != "[!]":
			members, negated := strings.CutPrefix(part[1:len(part)-1], "!")
			expr.WriteString("[")
			if negated {
				expr.WriteString("^")
			}
			expr.WriteString(regexp.QuoteMeta(members) + "]")
		default:
			expr.WriteString(regexp.QuoteMeta(part))
		}
	}
	re, err := regexp.Compile("(?s)^" + expr.String() + "$")
	if err != nil {
		// A range runs backwards, or the pattern is not UTF-8.
		return func(name string) bool { return name == pattern }
	}
	return re.MatchString
}
