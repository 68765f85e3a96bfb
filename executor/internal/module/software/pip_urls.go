package software

import (
	"maps"
	"slices"
	"strings"

	"github.com/playhook/playhook/executor/internal/host"
	"github.com/playhook/playhook/executor/internal/host/script"
	"github.com/playhook/playhook/executor/internal/module"
	"github.com/playhook/playhook/executor/internal/module/hostscript"
)

// pipVariables stand for the options that have one value. In a requirements file, an index would drop the extra ones.
var pipVariables = map[string]string{
	"-i": "PIP_INDEX_URL", "--index-url": "PIP_INDEX_URL", "--pypi-url": "PIP_INDEX_URL", "--proxy": "PIP_PROXY",
}

// pipFileOptions add to a list. As variables, they would replace what pip.conf has.
var pipFileOptions = []string{"--extra-index-url", "-f", "--find-links", "-e", "--editable", "-r", "--requirement", "-c", "--constraint"}

// pipCall is pip's arguments, with the URLs moved to where other users of the host cannot read them.
type pipCall struct {
	// command is install or uninstall.
	command string
	words   hostscript.Flags
	// variables are NAME=value, and lines are those of a requirements file.
	variables, lines []string
	// requirements is the path of the task's own file.
	requirements string
	// isolated means that pip ignores its variables, but for the one that names a file of settings.
	isolated bool
}

// hideURLs takes pip's arguments, the names of packages among them, and the task's requirements.
func hideURLs(words, names []string, requirements string) (pipCall, error) {
	call := pipCall{command: words[0], requirements: requirements, isolated: slices.Contains(words, "--isolated")}
	if isURL(requirements) {
		words, call.requirements = append(slices.Clip(words), "-r", requirements), ""
	}
	for rest := words[1:]; len(rest) > 0; {
		option, content, count := nextPipOption(rest)
		switch {
		case (isURL(content) || pipVariables[option] != "") && strings.ContainsFunc(content, func(r rune) bool { return r < ' ' }):
			return call, module.Failf("a URL for pip must not contain a line break or another control character")
		case pipVariables[option] != "" && content != "":
			call.variables = append(call.variables, pipVariables[option]+"="+content)
		case isURL(content) && slices.Contains(pipFileOptions, option):
			call.lines = append(call.lines, option+" "+host.Quote(content))
		case isURL(content) && option == "" && slices.Contains(names, content):
			call.lines = append(call.lines, content)
		default:
			call.words = append(call.words, rest[:count]...)
		}
		rest = rest[count:]
	}
	return call, nil
}

// nextPipOption reads one of the options above from count words. Any other word is content without an option.
func nextPipOption(words []string) (option, content string, count int) {
	known := func(option string) bool { return pipVariables[option] != "" || slices.Contains(pipFileOptions, option) }
	word := words[0]
	if known(word) && len(words) > 1 {
		return word, words[1], 2
	}
	if len(word) > 2 && known(word[:2]) {
		return word[:2], word[2:], 1
	}
	if option, content, found := strings.Cut(word, "="); found && known(option) {
		return option, content, 1
	}
	return "", word, 1
}

// addTo adds the step that runs pip, and returns what that needs.
func (c pipCall) addTo(sh *script.Script) []host.Attachment {
	step := []any{"run_pip", c.command}
	var attachments []host.Attachment
	if c.isolated && len(c.variables) > 0 {
		step[0], attachments = "run_pip_with_settings", []host.Attachment{c.settingsFile()}
	} else {
		for _, variable := range c.variables {
			sh.Step("export", variable)
		}
	}
	if len(c.lines) > 0 {
		// It comes first, as options come before any requirements file.
		step = append(step, "-r", script.Word(`"$playhook_tmp/urls.txt"`))
		attachments = append(attachments, host.Attachment{Name: "urls.txt", Data: []byte("# coding: utf-8\n" + strings.Join(c.lines, "\n") + "\n")})
	}
	step = append(step, c.words)
	if c.requirements != "" {
		step = append(step, "-r", script.Path(c.requirements))
	}
	sh.Step(step...)
	return attachments
}

// settingsFile has the variables as settings. Of an option that is given twice the last counts, and a file may have only one.
func (c pipCall) settingsFile() host.Attachment {
	lines := map[string]string{}
	for _, variable := range c.variables {
		name, _, _ := strings.Cut(variable, "=")
		lines[name] = strings.TrimPrefix(variable, "PIP_") + "\n"
	}
	return host.Attachment{Name: "pip.conf", Data: []byte("[" + c.command + "]\n" + strings.Join(slices.Sorted(maps.Values(lines)), ""))}
}
