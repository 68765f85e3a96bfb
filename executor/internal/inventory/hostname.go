package inventory

import (
	"errors"
	"fmt"
	"net/netip"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	maxNameLength = 255
	letters       = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
)

var (
	withPort  = regexp.MustCompile(`^(?:\[(.*:.*:.*)\]|((?:[^:\[\]]|\[[^\]]*\])+)):([0-9]{1,5})$`)
	hostRange = regexp.MustCompile(`\[([^\[\]]*)\]`)
)

func isAddress(text string) bool {
	_, err := netip.ParseAddr(text)
	return err == nil
}

// SplitPort takes the port from host:22 or [2001:db8::1]:22. The port is 0 if there is none.
func SplitPort(address string) (host string, port int) {
	found := withPort.FindStringSubmatch(address)
	if found == nil {
		return address, 0
	}
	port, _ = strconv.Atoi(found[3]) // five digits at most
	if found[1] == "" {
		return found[2], port
	}
	if isAddress(hostRange.ReplaceAllString(found[1], "0")) {
		return found[1], port
	}
	return strings.TrimSuffix(address, ":"+found[3]), port
}

// expand lists the names of a pattern with ranges, such as db-[a:c][01:10:2].
func expand(pattern string) ([]string, error) {
	if err := checkName(pattern); err != nil {
		return nil, err
	}
	if bare := strings.Trim(pattern, "[]"); isAddress(bare) {
		return []string{bare}, nil
	}
	names, done := []string{""}, 0
	for _, at := range hostRange.FindAllStringSubmatchIndex(pattern, -1) {
		items, err := rangeItems(pattern[at[2]:at[3]], maxHosts/len(names))
		if err != nil {
			return nil, fmt.Errorf("the host range in %q %w", pattern, err)
		}
		longer := make([]string, 0, len(names)*len(items))
		for _, name := range names {
			for _, item := range items {
				longer = append(longer, name+pattern[done:at[0]]+item)
			}
		}
		names, done = longer, at[1]
	}
	for i := range names {
		names[i] += pattern[done:]
	}
	if strings.ContainsAny(names[0], "[]") {
		return nil, fmt.Errorf("the brackets in %q do not pair up", pattern)
	}
	return names, nil
}

func checkName(name string) error {
	switch {
	case name == "":
		return errors.New("a host needs a name")
	case len(name) > maxNameLength:
		return fmt.Errorf("a host's name is longer than %d bytes", maxNameLength)
	case !utf8.ValidString(name):
		return errors.New("a host's name is not UTF-8: save the file as UTF-8")
	case strings.ContainsFunc(name, unicode.IsControl):
		return fmt.Errorf("the host name %q holds a control character", name)
	case strings.HasSuffix(name, ":") && !isAddress(name):
		return fmt.Errorf("the host name %q ends in a colon, with no port after it", name)
	}
	return nil
}

// rangeItems spells out begin:end or begin:end:step, unless that gives more than limit items.
func rangeItems(spec string, limit int) ([]string, error) {
	bounds := strings.Split(spec, ":")
	if len(bounds) < 2 || len(bounds) > 3 {
		return nil, errors.New("must be [begin:end] or [begin:end:step]")
	}
	step := uint64(1)
	if len(bounds) == 3 {
		if step, _ = strconv.ParseUint(bounds[2], 10, 62); step == 0 {
			return nil, errors.New("needs a step of 1 or more")
		}
	}
	first, last, spell, err := rangeBounds(bounds[0], bounds[1])
	switch {
	case err != nil:
		return nil, err
	case first > last:
		return nil, errors.New("begins after its end")
	case (last-first)/step >= uint64(limit):
		return nil, fmt.Errorf("gives more than %d hosts", maxHosts)
	}
	var items []string
	for n := first; n <= last; n += step {
		items = append(items, spell(n))
	}
	return items, nil
}

func rangeBounds(begin, end string) (first, last uint64, spell func(uint64) string, err error) {
	if from, to := strings.Index(letters, begin), strings.Index(letters, end); len(begin) == 1 && len(end) == 1 && from >= 0 && to >= 0 {
		return uint64(from), uint64(to), func(n uint64) string { return letters[n : n+1] }, nil
	}
	width := 0
	if len(begin) > 1 && begin[0] == '0' {
		if width = len(begin); len(end) != width {
			return 0, 0, nil, errors.New("begins with a zero, so its end must have as many digits")
		}
	}
	first, firstErr := strconv.ParseUint("0"+begin, 10, 62)
	last, lastErr := strconv.ParseUint(end, 10, 62)
	if firstErr != nil || lastErr != nil {
		return 0, 0, nil, errors.New("must run between two numbers or two letters")
	}
	return first, last, func(n uint64) string { return fmt.Sprintf("%0*d", width, n) }, nil
}
