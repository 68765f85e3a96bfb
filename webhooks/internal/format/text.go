package format

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

// zeroWidthSpace breaks up what a receiver would otherwise act on, and does not show.
const zeroWidthSpace = "\u200b"

var terminalEscape = regexp.MustCompile(`\x1b\[[0-9;?]*[ -/]*[@-~]`)

// plain drops colours, control characters and the marks that reorder text.
func plain(text string) string {
	return strings.TrimSpace(strings.Map(func(r rune) rune {
		if r != '\n' && r != '\t' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)) {
			return -1
		}
		return r
	}, terminalEscape.ReplaceAllString(text, "")))
}

// oneLine is text without line breaks, in at most limit characters.
func oneLine(text string, limit int) string {
	return head(strings.Join(strings.Fields(plain(text)), " "), limit)
}

func head(text string, limit int) string {
	if utf8.RuneCountInString(text) <= limit {
		return text
	}
	return string([]rune(text)[:limit-1]) + "…"
}

func tail(text string, limit int) string {
	runes := []rune(text)
	if len(runes) <= limit {
		return text
	}
	return "…" + string(runes[len(runes)-limit+1:])
}

func lastLines(text string, count int) string {
	lines := strings.Split(text, "\n")
	if len(lines) <= count {
		return text
	}
	return "…\n" + strings.Join(lines[len(lines)-count:], "\n")
}

// noMentions breaks up every @ that could start a mention, and leaves user@host as it is.
func noMentions(text string) string {
	var out strings.Builder
	inWord := false
	for _, r := range text {
		out.WriteRune(r)
		if r == '@' && !inWord {
			out.WriteString(zeroWidthSpace)
		}
		inWord = r < utf8.RuneSelf && (unicode.IsLetter(r) || unicode.IsDigit(r))
	}
	return out.String()
}

// markup is how a receiver is given others' text so that it stays text.
type markup struct {
	inline func(string) string
	block  func(string) string
}

var noMarkup = markup{inline: noMentions, block: noMentions}

var backticks = regexp.MustCompile("``+")

var markdown = markup{
	inline: func(text string) string { return "`" + noMentions(strings.ReplaceAll(text, "`", "'")) + "`" },
	block: func(text string) string {
		text = backticks.ReplaceAllStringFunc(text, func(run string) string { return strings.Repeat("`"+zeroWidthSpace, len(run)) })
		return "```\n" + noMentions(text) + "\n```"
	},
}

// breakUp puts a zero-width space after each mark in text.
func breakUp(text, mark string) string {
	return strings.ReplaceAll(text, mark, mark+zeroWidthSpace)
}
