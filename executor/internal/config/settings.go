package config

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/playhook/playhook/internal/lang/diag"
	"github.com/playhook/playhook/internal/lang/ini"
	"github.com/playhook/playhook/internal/lang/kv"
	"github.com/playhook/playhook/internal/lang/value"
)

// setting ties a field to the name that ansible-config shows, to its keys in the file ([defaults] unless
// written section.key), and to its variables less ANSIBLE_. Of several spellings, the first that is set wins.
type setting struct {
	name, keys, variables string
	field                 any
}

// Fields that need more than their Go type says.
type (
	path       string
	searchPath []string
	pathList   []string
	identities []string
	choice     struct {
		field   *string
		allowed []string
	}
)

func (c *Config) settings() []setting {
	return []setting{
		{"DEFAULT_HOST_LIST", "inventory", "INVENTORY", (*pathList)(&c.Inventory)},
		{"DEFAULT_ROLES_PATH", "roles_path", "ROLES_PATH", (*searchPath)(&c.RolesPath)},
		{"COLLECTIONS_PATHS", "collections_path collections_paths", "COLLECTIONS_PATH COLLECTIONS_PATHS", (*searchPath)(&c.CollectionsPath)},
		{"DEFAULT_MODULE_PATH", "library", "LIBRARY", (*searchPath)(&c.Library)},
		{"DEFAULT_FILTER_PLUGIN_PATH", "filter_plugins", "FILTER_PLUGINS", (*searchPath)(&c.FilterPlugins)},
		{"DEFAULT_TEST_PLUGIN_PATH", "test_plugins", "TEST_PLUGINS", (*searchPath)(&c.TestPlugins)},
		{"DEFAULT_LOOKUP_PLUGIN_PATH", "lookup_plugins", "LOOKUP_PLUGINS", (*searchPath)(&c.LookupPlugins)},
		{"DEFAULT_CALLBACK_PLUGIN_PATH", "callback_plugins", "CALLBACK_PLUGINS", (*searchPath)(&c.CallbackPlugins)},
		{"DEFAULT_VARS_PLUGIN_PATH", "vars_plugins", "VARS_PLUGINS", (*searchPath)(&c.VarsPlugins)},
		{"VARIABLE_PLUGINS_ENABLED", "vars_plugins_enabled", "VARS_ENABLED", &c.VarsPluginsEnabled},
		{"CACHE_PLUGIN", "fact_caching", "CACHE_PLUGIN", &c.FactCaching},
		{"CACHE_PLUGIN_CONNECTION", "fact_caching_connection", "CACHE_PLUGIN_CONNECTION", (*path)(&c.FactCacheDir)},
		{"CACHE_PLUGIN_PREFIX", "fact_caching_prefix", "CACHE_PLUGIN_PREFIX", &c.FactCachePrefix},
		{"CACHE_PLUGIN_TIMEOUT", "fact_caching_timeout", "CACHE_PLUGIN_TIMEOUT", &c.FactCacheTimeout},
		{"INVENTORY_IGNORE_EXTS", "inventory.ignore_extensions inventory_ignore_extensions", "INVENTORY_IGNORE", &c.IgnoredEndings},
		{"INVENTORY_IGNORE_PATTERNS", "inventory.ignore_patterns inventory_ignore_patterns", "INVENTORY_IGNORE_REGEX", &c.IgnoredPatterns},
		{"INTERPRETER_PYTHON", "interpreter_python", "PYTHON_INTERPRETER", &c.Python},
		{"DEFAULT_TRANSPORT", "transport", "TRANSPORT", &c.Transport},
		{"DEFAULT_FORKS", "forks", "FORKS", &c.Forks},
		{"DEFAULT_REMOTE_USER", "remote_user", "REMOTE_USER", &c.RemoteUser},
		{"DEFAULT_REMOTE_PORT", "remote_port", "REMOTE_PORT", &c.RemotePort},
		{"DEFAULT_PRIVATE_KEY_FILE", "private_key_file", "PRIVATE_KEY_FILE", (*path)(&c.PrivateKeyFile)},
		{"DEFAULT_TIMEOUT", "ssh_connection.timeout timeout", "SSH_TIMEOUT TIMEOUT", &c.Timeout},
		{"HOST_KEY_CHECKING", "ssh_connection.host_key_checking host_key_checking", "SSH_HOST_KEY_CHECKING HOST_KEY_CHECKING", &c.HostKeyChecking},
		{"reconnection_retries", "ssh_connection.retries connection.retries", "SSH_RETRIES", &c.SSHRetries},
		{"ssh_args", "ssh_connection.ssh_args", "SSH_ARGS", &c.SSHArgs},
		{"ssh_common_args", "ssh_connection.ssh_common_args", "SSH_COMMON_ARGS", &c.SSHCommonArgs},
		{"ssh_extra_args", "ssh_connection.ssh_extra_args", "SSH_EXTRA_ARGS", &c.SSHExtraArgs},
		{"DEFAULT_BECOME", "privilege_escalation.become", "BECOME", &c.Become},
		{"DEFAULT_BECOME_USER", "privilege_escalation.become_user", "BECOME_USER", &c.BecomeUser},
		{"DEFAULT_BECOME_METHOD", "privilege_escalation.become_method", "BECOME_METHOD", &c.BecomeMethod},
		{"DEFAULT_BECOME_FLAGS", "privilege_escalation.become_flags", "BECOME_FLAGS", &c.BecomeFlags},
		{"DEFAULT_BECOME_EXE", "privilege_escalation.become_exe", "BECOME_EXE", &c.BecomeExe},
		{"DEFAULT_GATHERING", "gathering", "GATHERING", choice{&c.Gathering, []string{"implicit", "explicit", "smart"}}},
		{"DEFAULT_HASH_BEHAVIOUR", "hash_behaviour", "HASH_BEHAVIOUR", choice{&c.HashBehaviour, []string{"replace", "merge"}}},
		{"DEFAULT_FORCE_HANDLERS", "force_handlers", "FORCE_HANDLERS", &c.ForceHandlers},
		{"ANY_ERRORS_FATAL", "any_errors_fatal", "ANY_ERRORS_FATAL", &c.AnyErrorsFatal},
		{"ERROR_ON_MISSING_HANDLER", "error_on_missing_handler", "ERROR_ON_MISSING_HANDLER", &c.ErrorOnMissingHandler},
		{"INJECT_FACTS_AS_VARS", "inject_facts_as_vars", "INJECT_FACT_VARS", &c.InjectFactsAsVars},
		{"DEFAULT_PRIVATE_ROLE_VARS", "private_role_vars", "PRIVATE_ROLE_VARS", &c.PrivateRoleVars},
		{"DEFAULT_MANAGED_STR", "ansible_managed", "", &c.AnsibleManaged},
		{"DEFAULT_KEEP_REMOTE_FILES", "keep_remote_files", "KEEP_REMOTE_FILES", &c.KeepRemoteFiles},
		{"DEFAULT_POLL_INTERVAL", "poll_interval", "POLL_INTERVAL", &c.PollInterval},
		{"TASK_TIMEOUT", "task_timeout", "TASK_TIMEOUT", &c.TaskTimeout},
		{"DEFAULT_STRATEGY", "strategy", "STRATEGY", &c.Strategy},
		{"DEFAULT_NO_LOG", "no_log", "NO_LOG", &c.NoLog},
		{"DIFF_ALWAYS", "diff.always", "DIFF_ALWAYS", &c.DiffAlways},
		{"TAGS_RUN", "tags.run", "RUN_TAGS", &c.TagsRun},
		{"TAGS_SKIP", "tags.skip", "SKIP_TAGS", &c.TagsSkip},
		{"DEFAULT_VAULT_PASSWORD_FILE", "vault_password_file", "VAULT_PASSWORD_FILE", (*path)(&c.VaultPasswordFile)},
		{"DEFAULT_VAULT_IDENTITY_LIST", "vault_identity_list", "VAULT_IDENTITY_LIST", (*identities)(&c.VaultIdentityList)},
		{"FACTS_MODULES", "facts_modules", "FACTS_MODULES", &c.FactsModules},
		{"async_dir", "async_dir", "ASYNC_DIR", &c.AsyncDir},
		{"DEFAULT_EXECUTABLE", "executable", "EXECUTABLE", &c.Executable},
	}
}

// given is a setting as the user wrote it.
type given struct {
	name, text string
	pos        diag.Pos
	origin     string
	// dir is where its relative paths start.
	dir string
}

func (l *loader) find(keys, variables string) (given, bool) {
	for name := range strings.FieldsSeq(variables) {
		name = "ANSIBLE_" + name
		if text := l.environ[name]; text != "" {
			return given{name: name, text: text, origin: "env: " + name, dir: l.gate.Dir()}, true
		}
	}
	for key := range strings.FieldsSeq(keys) {
		section, bare, found := strings.Cut(key, ".")
		if !found {
			section, bare = "defaults", key
		}
		for _, section := range []string{section, ini.DefaultSection} {
			if entry := l.entries[section+"."+bare]; entry.Value != "" {
				return given{bare, kv.Unquote(entry.Value), entry.Pos, l.config.File, filepath.Dir(l.config.File)}, true
			}
		}
	}
	return given{}, false
}

func (l *loader) assign(field any, g given) error {
	switch field := field.(type) {
	case *string:
		*field = g.text
	case *bool:
		// Guessing would turn a slip into "false", which for host_key_checking is not safe.
		b, ok := value.Bool(firstWord(g.text))
		if !ok {
			return fmt.Errorf("must be true or false, not %q", g.text)
		}
		*field = b
	case *int:
		n, err := strconv.Atoi(firstWord(g.text))
		if err != nil || n < 0 {
			return fmt.Errorf("must be a whole number, not %q", g.text)
		}
		*field = n
	case choice:
		if *field.field = firstWord(g.text); !slices.Contains(field.allowed, *field.field) {
			return fmt.Errorf("must be one of %s, not %q", strings.Join(field.allowed, ", "), g.text)
		}
	case *[]string:
		*field = splitList(g.text, ",", kv.Unquote)
	case *path:
		*field = path(l.absolute(g)(g.text))
	case *searchPath:
		*field = splitList(g.text, ":", l.absolute(g))
	case *pathList:
		*field = splitList(g.text, ",", l.absolute(g))
	case *identities:
		*field = splitList(g.text, ",", func(identity string) string {
			split := strings.IndexByte(identity, '@') + 1
			if strings.HasPrefix(identity[split:], "prompt") {
				return identity
			}
			return identity[:split] + l.absolute(g)(identity[split:])
		})
	}
	return nil
}

// firstWord drops a # comment from a value that cannot hold one.
func firstWord(text string) string {
	text, _, _ = strings.Cut(text, "#")
	return strings.TrimSpace(text)
}

func splitList(text, separator string, convert func(string) string) (items []string) {
	for item := range strings.SplitSeq(text, separator) {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, convert(item))
		}
	}
	return items
}

var variableReference = regexp.MustCompile(`\$(\w+|\{\w+\})`)

func (l *loader) absolute(g given) func(string) string {
	return func(name string) string {
		name = variableReference.ReplaceAllStringFunc(name, func(reference string) string {
			variable := strings.Trim(reference, "${}")
			l.gate.NoteEnvRead(variable)
			if text, ok := l.environ[variable]; ok {
				return text
			}
			if dir, ok := map[string]string{"HOME": "~", "PWD": l.gate.Dir()}[variable]; ok {
				return dir
			}
			return reference
		})
		name = strings.ReplaceAll(name, "{{CWD}}", l.gate.Dir())
		if filepath.IsAbs(name) || strings.HasPrefix(name, "~") {
			return l.gate.Abs(name)
		}
		return filepath.Join(g.dir, name)
	}
}

// Setting returns a setting by the name that ansible-config shows, and where it was set. Unset text is nil.
func (c *Config) Setting(name string) (v value.Value, origin string, found bool) {
	if name == "CONFIG_FILE" {
		return plain(&c.File), "default", true
	}
	for _, s := range c.settings() {
		if s.name == name {
			if origin = c.origins[name]; origin == "" {
				origin = "default"
			}
			return plain(s.field), origin, true
		}
	}
	return nil, "", false
}

func plain(field any) value.Value {
	switch field := field.(type) {
	case *string:
		if *field != "" {
			return *field
		}
	case *bool:
		return *field
	case *int:
		return *field
	case choice:
		return *field.field
	case *path:
		return plain((*string)(field))
	case *[]string:
		return value.Strings(*field)
	case *searchPath:
		return value.Strings(*field)
	case *pathList:
		return value.Strings(*field)
	case *identities:
		return value.Strings(*field)
	}
	return nil
}
