package software

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var (
	requirementParts = regexp.MustCompile(`^([\w.-]+)\s*(?:\[.*\])?([^;]*)`)
	versionClause    = regexp.MustCompile(`(===?|!=|~=|[<>]=?)\s*([^,\s]+)`)
	nameSeparators   = regexp.MustCompile(`[-_.]+`)
	releaseNumbers   = regexp.MustCompile(`^\d+(\.\d+)*`)
)

// isSatisfied looks for a requirement in the lines of `pip freeze`. It serves check mode alone, and so
// orders versions by their release numbers only.
func isSatisfied(requirement string, frozen []string) bool {
	wanted := requirementParts.FindStringSubmatch(requirement)
	if wanted == nil {
		return false
	}
	for _, line := range frozen {
		have := requirementParts.FindStringSubmatch(line)
		if have != nil && canonicalName(have[1]) == canonicalName(wanted[1]) {
			return !slices.ContainsFunc(versionClause.FindAllStringSubmatch(wanted[2], -1), func(clause []string) bool {
				return !allows(clause[1], clause[2], strings.TrimLeft(have[2], "="))
			})
		}
	}
	return false
}

func canonicalName(name string) string {
	return nameSeparators.ReplaceAllString(strings.ToLower(name), "-")
}

func allows(operator, bound, version string) bool {
	have, want := release(version), release(bound)
	// Missing numbers count as zeros.
	length := max(len(have), len(want))
	have = append(have, make([]int, length-len(have))...)
	order := slices.Compare(have, append(slices.Clone(want), make([]int, length-len(want))...))
	same := order == 0 && releaseNumbers.ReplaceAllString(version, "") == releaseNumbers.ReplaceAllString(bound, "") ||
		strings.HasSuffix(bound, ".*") && slices.Equal(have[:len(want)], want)
	switch operator {
	case "!=":
		return !same
	case "<":
		return order < 0
	case "<=":
		return order <= 0
	case ">":
		return order > 0
	case ">=":
		return order >= 0
	case "~=":
		return order >= 0 && slices.Equal(have[:len(want)-1], want[:len(want)-1])
	}
	return same
}

func release(version string) []int {
	var numbers []int
	for part := range strings.SplitSeq(releaseNumbers.FindString(version), ".") {
		n, _ := strconv.Atoi(part)
		numbers = append(numbers, n)
	}
	return numbers
}
