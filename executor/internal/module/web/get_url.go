// Package web has the modules that make HTTP requests. The host makes them, with curl, GNU wget or BusyBox.
package web

import (
	"context"
	"fmt"
	"net/http"
	"path"
	"regexp"
	"strings"

	"github.com/playhook/playhook/executor/internal/host"
	"github.com/playhook/playhook/executor/internal/host/script"
	"github.com/playhook/playhook/executor/internal/module"
	"github.com/playhook/playhook/executor/internal/module/hostscript"
	"github.com/playhook/playhook/executor/internal/module/remotefile"
	"github.com/playhook/playhook/internal/lang/value"
)

// Modules lists the package's modules.
func Modules() []*module.Module { return []*module.Module{getURLModule, uriModule} }

var getURLModule = &module.Module{
	Name:    "get_url",
	Summary: "Downloads a file to the host.",
	Params: requestParams(10, "username",
		module.Param{Name: "dest", Type: module.Path, Required: true},
		module.Param{Name: "checksum"},
		module.Param{Name: "backup", Type: module.Bool, Default: false},
		module.Param{Name: "tmp_dest", Type: module.Path},
	),
	Dialect: host.POSIX, CheckMode: true, Async: true,
	Plan:   module.Repeatably(planGetURL),
	Finish: finishGetURL,
}

func planGetURL(ctx context.Context, call *module.Call) (module.Plan, error) {
	args := call.Args
	r, err := requestOf(call)
	if err != nil {
		return module.Plan{}, err
	}
	algorithm, sum, err := wantedChecksum(ctx, call, r)
	if err != nil {
		return module.Plan{}, err
	}
	dest, err := observeDest(ctx, call, algorithm)
	if err != nil {
		return module.Plan{}, err
	}
	result := value.NewDict("changed", false, "url", WithoutPassword(r.url), "dest", dest.Path,
		"checksum_dest", nil, "checksum_src", nil, "elapsed", 0)
	if sum != "" && dest.Checksum == sum && !args.Bool("force") {
		return keepDownload(dest, result)
	}
	if sum == "" && !args.Bool("force") {
		r.unlessUnchanged(dest)
	}
	sh := hostscript.New(Functions, saveFunctions).Set("download", answerFile)
	if call.Check {
		r.method = http.MethodHead
		sh.Step("http", "request", answerFile).Step("report_http")
		result.With("_predict", true, "changed", dest.Exists() && dest.Wanted.Against(dest.Stat).Any())
	} else {
		addDownload(sh, args, dest, algorithm, sum)
	}
	attachment, err := r.attachment("request")
	return module.Plan{Result: result, Command: changing(sh, attachment), Safety: module.ReadOnlyIf(call.Check)}, err
}

func keepDownload(dest *remotefile.File, result module.Result) (module.Plan, error) {
	var change remotefile.Change
	delta, err := change.Fix(dest)
	if err != nil {
		return module.Plan{}, err
	}
	result.Set("msg", "file already exists")
	if delta.Any() {
		result.Set("msg", "file already exists but file attributes changed")
	}
	return change.Plan(result, dest)
}

func addDownload(sh *script.Script, args module.Args, dest *remotefile.File, algorithm, sum string) {
	prepareSave(sh, args, dest)
	if args.Given("tmp_dest") {
		sh.Step("use_tmp_dest", script.Path(args.String("tmp_dest")))
	}
	sh.Add(`http request "$download"; report_http`).
		Add(`case $status in 200) ;; 304) fix_attributes; report_target; exit ;; *) exit 0 ;; esac`)
	if dest.Stat.Is(remotefile.Directory) {
		sh.Step("name_target")
	}
	if sum != "" {
		sh.Step("verify", algorithm, sum)
	}
	sh.Step("save", remotefile.TempName()).Step("report_target").
		Add(`(sum_of md5 "$download" && emit md5sum "$sum") 2>/dev/null; emit src "$download"`)
}

var (
	hexadecimal = regexp.MustCompile(`^[0-9a-f]+$`)
	notWord     = regexp.MustCompile(`\W+`)
	bsdSumLine  = regexp.MustCompile(`^[\w-]+ ?\((.+)\) ?= ?(\w+)$`)
)

func wantedChecksum(ctx context.Context, call *module.Call, r request) (algorithm, sum string, err error) {
	given := call.Args.String("checksum")
	if given == "" {
		return "", "", nil
	}
	algorithm, sum, ok := strings.Cut(given, ":")
	if !ok {
		return "", "", module.Failf("The checksum parameter has to be in format <algorithm>:<checksum>")
	}
	if algorithm = strings.ToLower(algorithm); remotefile.Algorithms[algorithm] == nil {
		return "", "", module.NeedsAnsible("the checksum algorithm " + algorithm)
	}
	if urlParts.MatchString(sum) {
		address, _, _ := strings.Cut(r.url, "?")
		name := path.Base(address)
		r.url = sum
		attachment, err := r.attachment("sums")
		if err != nil {
			return "", "", err
		}
		listing, err := fetch(ctx, call.Host, attachment)
		if err != nil {
			return "", "", err
		}
		if sum = findSum(listing, name); sum == "" {
			return "", "", module.Failf("Unable to find a checksum for file '%s' in '%s'", name, WithoutPassword(r.url))
		}
	}
	if sum = strings.ToLower(notWord.ReplaceAllString(sum, "")); !hexadecimal.MatchString(sum) {
		return "", "", module.Failf("The checksum format is invalid")
	}
	return algorithm, sum, nil
}

// findSum reads a lone checksum, or a list in the format of GNU's or BSD's tools.
func findSum(listing, name string) string {
	if words := strings.Fields(listing); len(words) == 1 {
		return words[0]
	}
	for line := range strings.Lines(listing) {
		line = strings.TrimSpace(line)
		sum, file, _ := strings.Cut(line, " ")
		if match := bsdSumLine.FindStringSubmatch(line); match != nil {
			sum, file = match[2], match[1]
		}
		if file = strings.TrimLeft(file, " *"); file == name || strings.TrimLeft(file, "./") == name {
			return sum
		}
	}
	return ""
}

func finishGetURL(planned module.Result, out host.Output) module.Result {
	report := script.Parse(out.Stdout)
	planned.Set("elapsed", elapsed(out))
	if out.ExitCode != 0 {
		return planned.With("changed", false, "failed", true, "msg", script.Complaint(out))
	}
	withFile(planned, report, out)
	if !report.Has("status") {
		return planned
	}
	answer := parseResponse(report)
	planned.With("status_code", answer.status, "msg", answer.message())
	switch answer.status {
	case http.StatusOK, http.StatusNotModified:
	case noAnswer:
		return planned.With("changed", false, "failed", true)
	default:
		return planned.With("changed", false, "failed", true, "msg", "Request failed", "response", fmt.Sprintf("HTTP Error %d: %s", answer.status, answer.reason))
	}
	if report.Has("changed") || planned.Has("_predict") && answer.status == http.StatusOK {
		planned.Set("changed", true)
	}
	for _, name := range []string{"dest", "src", "checksum_src", "checksum_dest", "md5sum"} {
		if report.Has(name) {
			planned.Set(name, report[name])
		}
	}
	return planned
}
