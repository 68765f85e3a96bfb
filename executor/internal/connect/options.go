package connect

import (
	"cmp"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/playhook/playhook/executor/internal/process"
	"github.com/playhook/playhook/executor/internal/rights"
)

const (
	maxPort    = 65535
	maxSeconds = 24 * 60 * 60
	// configFileOption stands for ssh's -F, which has no keyword.
	configFileOption = "-f"
)

// optionKind is what becomes of an option of ssh_config.
type optionKind int

const (
	// unknown is an error in arguments. In a file, which also serves other programs, it is passed over.
	unknown optionKind = iota
	honoured
	// privileged is honoured if the run has its neededRights.
	privileged
	// moot concerns only the ssh program, or something that the pool does anyway.
	moot
	// unsupported would change where or how a login is made, and is an error unless it is turned off.
	unsupported
)

var neededRights = map[string]rights.Set{
	"forwardagent": rights.SSHIdentity, "identityagent": rights.SSHIdentity, "hostkeyalias": rights.SSHIdentity,
	"globalknownhostsfile": rights.SSHIdentity | rights.Files, "userknownhostsfile": rights.SSHIdentity | rights.Files,
	"proxycommand": rights.Programs, "sendenv": rights.Environment,
	// A file can set any of the others.
	configFileOption: rights.All,
}

var optionKinds = func() map[string]optionKind {
	kinds := map[string]optionKind{}
	for kind, keywords := range map[optionKind]string{
		honoured: `addressfamily certificatefile challengeresponseauthentication ciphers connectionattempts connecttimeout
			hashknownhosts hostkeyalgorithms hostname pubkeyacceptedalgorithms pubkeyacceptedkeytypes
			identitiesonly identityfile kbdinteractiveauthentication kexalgorithms macs passwordauthentication port
			preferredauthentications proxyjump pubkeyauthentication serveralivecountmax serveraliveinterval setenv
			stricthostkeychecking user`,
		moot: `addkeystoagent batchmode checkhostip clearallforwardings compression controlmaster controlpath
			controlpersist escapechar exitonforwardfailure fingerprinthash forwardx11 forwardx11trusted gssapiauthentication
			gssapidelegatecredentials gssapikeyexchange gssapitrustdns hostbasedauthentication ignoreunknown ipqos loglevel numberofpasswordprompts
			protocol rekeylimit requesttty tcpkeepalive updatehostkeys usekeychain
			useroaming visualhostkey`,
		unsupported: `bindaddress bindinterface canonicalizehostname knownhostscommand pkcs11provider proxyusefdpass revokedhostkeys`,
	} {
		for keyword := range strings.FieldsSeq(keywords) {
			kinds[keyword] = kind
		}
	}
	for keyword := range neededRights {
		kinds[keyword] = privileged
	}
	return kinds
}()

func isOff(text string) bool {
	return slices.Contains([]string{"no", "false", "off", "none", os.DevNull}, strings.ToLower(unquote(text)))
}

// splitOption reads `Keyword value` and `Keyword=value`.
func splitOption(line string) (keyword, text string) {
	line = strings.TrimSpace(line)
	end := strings.IndexAny(line, " \t=")
	if end < 0 {
		return line, ""
	}
	return line[:end], strings.TrimSpace(strings.TrimPrefix(strings.TrimSpace(line[end:]), "="))
}

func unquote(text string) string {
	if len(text) > 1 && (text[0] == '"' || text[0] == '\'') && text[len(text)-1] == text[0] {
		return text[1 : len(text)-1]
	}
	return text
}

// options are the settings of one hop, in the order that they were given. It keeps the first error in reading them.
type options struct {
	// alias is the host's name before HostName.
	alias  string
	dir    string
	values map[string][]string
	err    error
	// launcher prepares the commands of Match exec, and has whom to tell of the variables that options read.
	launcher process.Launcher
}

func newOptions(alias, user string, port int, dir string) *options {
	o := &options{alias: alias, dir: dir, values: map[string][]string{}}
	if user != "" {
		o.add("user", user)
	}
	if port != 0 {
		o.add("port", strconv.Itoa(port))
	}
	return o
}

// options are those of the target's own hop, before any file is read.
func (t Target) options() *options {
	o := newOptions(t.Host, t.User, t.Port, t.Dir)
	for line := range strings.Lines(t.Options) {
		if keyword, text := splitOption(line); keyword == "proxycommand" || keyword == "proxyjump" {
			o.addProxy(keyword, text)
		} else {
			o.add(keyword, text)
		}
	}
	return o
}

func (o *options) add(keyword, text string) { o.values[keyword] = append(o.values[keyword], text) }

func (o *options) has(keyword string) bool { return len(o.values[keyword]) > 0 }

func (o *options) raw(keyword string) string {
	if !o.has(keyword) {
		return ""
	}
	return o.values[keyword][0]
}

func (o *options) text(keyword string) string { return unquote(o.raw(keyword)) }

func (o *options) on(keyword string) bool { return o.has(keyword) && !isOff(o.raw(keyword)) }

// ifOn is the option's value, or "" if it is turned off.
func (o *options) ifOn(keyword string) string {
	if !o.on(keyword) {
		return ""
	}
	return o.raw(keyword)
}

func (o *options) off(keyword string) bool { return isOff(o.raw(keyword)) }

func (o *options) fail(format string, args ...any) {
	if o.err == nil {
		o.err = fmt.Errorf(format, args...)
	}
}

// number reads a number, of which 0 means the fallback.
func (o *options) number(keyword string, fallback, limit int) int {
	n, err := strconv.Atoi(cmp.Or(o.text(keyword), "0"))
	if err != nil || n < 0 || n > limit {
		o.fail("the SSH option %s must be a number up to %d, not %q", keyword, limit, o.text(keyword))
		return fallback
	}
	return cmp.Or(n, fallback)
}

func (o *options) duration(keyword string, fallback time.Duration) time.Duration {
	if length, err := time.ParseDuration(o.text(keyword)); err == nil && length > 0 {
		return length
	}
	return cmp.Or(time.Duration(o.number(keyword, 0, maxSeconds))*time.Second, fallback)
}

func (o *options) host() string {
	return strings.ReplaceAll(cmp.Or(o.text("hostname"), o.alias), "%h", o.alias)
}

func (o *options) port() int { return o.number("port", 22, maxPort) }

func (o *options) user() string { return cmp.Or(o.text("user"), ownUser()) }

// expand replaces the % tokens of ssh_config.
func (o *options) expand(text string) string {
	if !strings.Contains(text, "%") {
		return text
	}
	var home string
	if strings.Contains(text, "%d") {
		home = o.getenv("HOME")
	}
	return strings.NewReplacer("%%", "%", "%h", o.host(), "%n", o.alias, "%p", strconv.Itoa(o.port()), "%r", o.user(),
		"%d", home, "%u", ownUser(), "%i", strconv.Itoa(os.Getuid())).Replace(text)
}

// command expands text for a shell, which must take a host's or user's name for nothing but a name.
func (o *options) command(text string) string {
	for _, name := range []string{o.host(), o.alias, o.user()} {
		if strings.ContainsAny(name, "'`\"$\\;&<>|(){}*?# \t\n") || strings.HasPrefix(name, "-") {
			o.fail("the name %q is not safe to put in a command", name)
			return ""
		}
	}
	return o.expand(text)
}

// path expands the name of a file on the engine's machine.
func (o *options) path(text string) string {
	text = os.Expand(o.expand(text), o.getenv)
	if inHome, found := strings.CutPrefix(text, "~/"); found {
		if home := o.getenv("HOME"); home != "" {
			return filepath.Join(home, inHome)
		}
	}
	if filepath.IsAbs(text) {
		return text
	}
	return filepath.Join(o.dir, text)
}

func (o *options) getenv(name string) string {
	// Each login has another agent's socket, which changes nothing that a run does.
	if name != "SSH_AUTH_SOCK" {
		o.noteEnvRead(name)
	}
	return os.Getenv(name)
}

func (o *options) noteEnvRead(nameOrPattern string) {
	if o.launcher.OnEnvRead != nil {
		o.launcher.OnEnvRead(nameOrPattern)
	}
}

// algorithms applies a list, which may start with +, - or ^, to the defaults. It gives nil if there is none.
func (o *options) algorithms(keyword string, defaults, available []string) []string {
	list := o.text(keyword)
	if list == "" {
		return nil
	}
	var named []string
	for pattern := range strings.SplitSeq(strings.TrimLeft(list, "+-^"), ",") {
		for _, name := range available {
			if matched, _ := path.Match(pattern, name); matched {
				named = append(named, name)
			}
		}
	}
	switch list[0] {
	case '+':
		named = slices.Concat(defaults, named)
	case '^':
		named = slices.Concat(named, defaults)
	case '-':
		named = slices.DeleteFunc(defaults, func(name string) bool { return slices.Contains(named, name) })
	}
	if len(named) == 0 {
		o.fail("the SSH option %s leaves none of the supported algorithms: %s", keyword, strings.Join(available, ", "))
	}
	return named
}
