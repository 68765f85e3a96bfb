package fileedit

import (
	"slices"
	"strings"
)

// setting is a line that sets an option, or did before it was commented out.
type setting struct {
	value     string
	commented bool
	// bare means that the line has no equals sign.
	bare bool
}

func parseSetting(line, option string) (setting, bool) {
	const blanks = " \t"
	rest := strings.TrimLeft(strings.TrimSuffix(line, "\n"), blanks)
	commented := !strings.HasPrefix(rest, option) && (strings.HasPrefix(rest, "#") || strings.HasPrefix(rest, ";"))
	if commented {
		rest = strings.TrimLeft(rest[1:], blanks)
	}
	rest, named := strings.CutPrefix(rest, option)
	rest, assigned := strings.CutPrefix(strings.TrimLeft(rest, blanks), "=")
	return setting{value: strings.TrimLeft(rest, blanks), commented: commented, bare: !assigned}, named && (assigned || rest == "")
}

func (e iniEdit) assignment(option, v string) string {
	if e.args.Bool("no_extra_spaces") {
		return option + "=" + v + "\n"
	}
	return option + " = " + v + "\n"
}

func (e iniEdit) unwanted(line string) bool {
	s, ok := parseSetting(line, e.option)
	return ok && !s.commented && (e.args.Bool("exclusive") || slices.Contains(e.values, s.value))
}

// setOption keeps the lines that have a wanted value, reuses or drops the option's other lines if the task is
// exclusive, and adds what is still missing. The message is empty if nothing changes.
func (e iniEdit) setOption(lines []string) (edited []string, message string) {
	missing, bare := slices.Clone(e.values), len(e.values) == 0
	if bare {
		missing = []string{""}
	}
	render := func(v string) string {
		if v == "" && bare {
			return e.option + "\n"
		}
		return e.assignment(e.option, v)
	}
	var others []int
	for i, line := range lines {
		s, ok := parseSetting(line, e.option)
		// A comment that only names the option is prose, unless the option takes no value.
		if !ok || s.commented && (!e.args.Bool("modify_inactive_option") || s.bare && !bare) {
			continue
		}
		at := slices.IndexFunc(missing, func(v string) bool { return bare || v == s.value })
		if at < 0 {
			others = append(others, i)
			continue
		}
		sameButForSpaces := e.args.Bool("ignore_spaces") && !s.commented && s.value == missing[at]
		rightlyBare := s.bare && !s.commented && e.args.Bool("allow_no_value")
		if wanted := render(missing[at]); line != wanted && !sameButForSpaces && !rightlyBare {
			lines[i], message = wanted, "option changed"
		}
		missing = slices.Delete(missing, at, at+1)
	}
	if e.args.Bool("exclusive") && !e.args.Bool("allow_no_value") {
		for _, i := range others {
			if lines[i], message = "", "option changed"; len(missing) > 0 {
				lines[i], missing = render(missing[0]), missing[1:]
			}
		}
	}
	end := len(lines)
	for end > 0 && strings.IndexAny(strings.TrimLeft(lines[end-1], " \t")+"\n", "#;\n") == 0 {
		end--
	}
	for i, v := range missing {
		lines, message = slices.Insert(lines, end+i, render(v)), "option added"
	}
	return lines, message
}
