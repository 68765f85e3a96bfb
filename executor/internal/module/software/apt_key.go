package software

import (
	"cmp"
	"context"
	"encoding/base64"
	"net"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/playhook/playhook/executor/internal/host"
	"github.com/playhook/playhook/executor/internal/host/script"
	"github.com/playhook/playhook/executor/internal/module"
	"github.com/playhook/playhook/executor/internal/module/hostscript"
	"github.com/playhook/playhook/executor/internal/module/remotefile"
	"github.com/playhook/playhook/executor/internal/module/web"
	"github.com/playhook/playhook/internal/lang/value"
)

var aptKeyModule = &module.Module{
	Name:    "apt_key",
	Summary: "Adds and removes a signing key that apt trusts.",
	Params: []module.Param{
		{Name: "id"},
		{Name: "data"},
		{Name: "file", Type: module.Path},
		{Name: "url"},
		{Name: "keyserver"},
		{Name: "keyring", Type: module.Path},
		{Name: "validate_certs", Type: module.Bool, Default: true},
		presence,
	},
	Dialect: host.POSIX, CheckMode: true, Async: true,
	Edits:  func(module.Args) string { return "apt's keyrings" },
	Plan:   module.Repeatably(planAptKey),
	Finish: remotefile.Finish,
}

const (
	shortIDLength = 8
	longIDLength  = 16
)

var validKeyID = regexp.MustCompile(`^([0-9A-F]{8}|[0-9A-F]{16,40})$`)

// keyrings maps paths to their keys.
type keyrings map[string]keyring

// readKeyrings decodes files in place, and parses them.
func readKeyrings(files fileSet) (keyrings, error) {
	rings := keyrings{}
	for path, encoded := range files {
		content, err := base64.StdEncoding.DecodeString(encoded)
		if err == nil {
			files[path] = string(content)
			rings[path], err = parseKeyring(files[path])
		}
		if err != nil {
			return nil, module.NeedsAnsible("the format of the keyring " + path)
		}
	}
	return rings, nil
}

// ids lists the keys by IDs of the given length.
func (rings keyrings) ids(length int) []string {
	var ids []string
	for _, ring := range rings {
		for _, key := range ring {
			for _, fingerprint := range key.fingerprints {
				ids = append(ids, fingerprint[len(fingerprint)-length:])
			}
		}
	}
	slices.Sort(ids)
	return ids
}

func (rings keyrings) has(id string) bool { return slices.Contains(rings.ids(len(id)), id) }

func planAptKey(ctx context.Context, call *module.Call) (module.Plan, error) {
	args := call.Args
	id := strings.TrimPrefix(strings.ToUpper(strings.ReplaceAll(args.String("id"), " ", "")), "0X")
	switch err := args.Exclusive("data", "file", "keyserver", "url"); {
	case err != nil:
		return module.Plan{}, err
	case id == "" && args.Given("keyserver"):
		return module.Plan{}, module.Failf("Missing key_id, required with keyserver.")
	case id != "" && !validKeyID.MatchString(id):
		return module.Plan{}, module.Fail("Invalid key_id", "id", args.At("id"))
	}
	report, err := hostscript.Ask(ctx, call.Host, hostscript.New(sourcesFunctions).Step("report_keyrings", script.Path(args.String("keyring"))))
	if err != nil {
		return module.Plan{}, err
	}
	stored := filesIn(report)
	rings, err := readKeyrings(stored)
	if err != nil {
		return module.Plan{}, err
	}
	present := args.String("state") == "present"
	var offered keyring
	if id == "" || present && !rings.has(id) {
		if offered, err = offeredKeys(ctx, call, id); err != nil {
			return module.Plan{}, err
		}
		id = cmp.Or(id, offered[0].fingerprints[0][40-longIDLength:])
	}
	length := min(len(id), longIDLength)
	result := value.NewDict("changed", present != rings.has(id), "id", id, "key_id", id, "fp", id[len(id)-length:],
		"short_id", id[len(id)-shortIDLength:], "before", value.Strings(rings.ids(length)))
	if present == rings.has(id) {
		return module.Done(result)
	}
	files, err := rings.edit(id, offered, present, cmp.Or(report["default"], report["folder"]+id+".gpg"))
	if err != nil {
		return module.Plan{}, err
	}
	var change remotefile.Change
	_, err = files.save(ctx, call, &change, stored, remotefile.ExactMode(0o644))
	return module.Plan{Result: result.With("after", value.Strings(rings.ids(length))), Command: change.Command("")}, err
}

// edit adds the offered keys to the keyring at target, or removes id from all. It returns the files that change.
func (rings keyrings) edit(id string, offered keyring, present bool, target string) (fileSet, error) {
	changed := keyrings{}
	if present {
		ring := rings[target]
		for _, key := range offered {
			ring = append(ring.without(key.fingerprints[0]), key)
		}
		changed[target] = ring
	}
	for path, ring := range rings {
		if !present && ring.has(id) {
			changed[path] = ring.without(id)
		}
	}
	files := fileSet{}
	for path, ring := range changed {
		content, err := ring.format(path)
		if err != nil {
			return nil, err
		}
		rings[path], files[path] = ring, content
	}
	return files, nil
}

// offeredKeys reads the task's source of keys, which has at least one, and id among them unless that is empty.
func offeredKeys(ctx context.Context, call *module.Call, id string) (keyring, error) {
	content, err := keyText(ctx, call, id)
	if err != nil {
		return nil, err
	}
	ring, err := parseKeyring(content)
	switch {
	case err != nil || len(ring) == 0:
		return nil, module.Failf("Unable to extract key from the given source: %v", errNotKeys)
	case !ring.has(id):
		return nil, module.Fail("The given source has no key with the id "+id, "id", id)
	case call.Args.Given("keyserver"):
		// Whatever else a key server sends is not trusted.
		return slices.DeleteFunc(ring, func(k pgpKey) bool { return !k.has(id) }), nil
	}
	return ring, nil
}

func keyText(ctx context.Context, call *module.Call, id string) (string, error) {
	args := call.Args
	switch {
	case args.Given("data"):
		return args.String("data"), nil
	case args.Given("url"):
		return web.Fetch(ctx, call, args.String("url"), args.Bool("validate_certs"))
	case args.Given("keyserver"):
		return web.Fetch(ctx, call, lookupURL(args.String("keyserver"), id), args.Bool("validate_certs"))
	case args.Given("file"):
		report, err := hostscript.Ask(ctx, call.Host, hostscript.New().Step("field", script.Rest).Step("cat", "--", script.Path(args.String("file"))))
		return report[script.Rest], err
	}
	return "", module.Failf("needed a URL but was not specified")
}

// lookupURL is where a key server has a key, by the HKP protocol.
func lookupURL(server, id string) string {
	scheme, address, found := strings.Cut(server, "://")
	if !found {
		scheme, address = "hkp", server
	}
	address = strings.TrimSuffix(address, "/")
	if _, _, err := net.SplitHostPort(address); scheme == "hkp" && err != nil {
		address += ":11371"
	}
	lookup := url.URL{Scheme: strings.Replace(scheme, "hkp", "http", 1), Host: address, Path: "/pks/lookup", RawQuery: "op=get&options=mr&search=0x" + id}
	return lookup.String()
}
