package web

import (
	"cmp"
	"context"
	"fmt"
	"mime"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/playhook/playhook/executor/internal/host"
	"github.com/playhook/playhook/executor/internal/host/script"
	"github.com/playhook/playhook/executor/internal/module"
	"github.com/playhook/playhook/executor/internal/module/hostscript"
	"github.com/playhook/playhook/executor/internal/module/remotefile"
	"github.com/playhook/playhook/internal/lang/value"
)

var uriModule = &module.Module{
	Name:    "uri",
	Summary: "Makes an HTTP request from the host.",
	Params: requestParams(30, "user",
		module.Param{Name: "method", Default: http.MethodGet},
		module.Param{Name: "body", Type: module.Raw},
		module.Param{Name: "body_format", Default: "raw", Choices: []string{"form-urlencoded", "json", "raw", "form-multipart"}},
		module.Param{Name: "src", Type: module.Path},
		module.Param{Name: "remote_src", Type: module.Bool, Default: false},
		module.Param{Name: "dest", Type: module.Path},
		module.Param{Name: "return_content", Type: module.Bool, Default: false},
		module.Param{Name: "status_code", Type: module.List, Default: value.NewList(http.StatusOK)},
		module.Param{Name: "follow_redirects", Default: "safe", Choices: []string{"all", "no", "none", "safe", "urllib2", "yes"}},
		module.Param{Name: "creates", Type: module.Path},
		module.Param{Name: "removes", Type: module.Path},
		module.Param{Name: "ca_path", Type: module.Path},
		module.Param{Name: "unix_socket", Type: module.Path},
	),
	Dialect: host.POSIX, Async: true,
	Plan:   planURI,
	Finish: finishURI,
}

var methodName = regexp.MustCompile(`^[A-Z]+$`)

func planURI(ctx context.Context, call *module.Call) (module.Plan, error) {
	args := call.Args
	r, err := requestOf(call)
	if err = cmp.Or(err, args.Exclusive("body", "src")); err != nil {
		return module.Plan{}, err
	}
	if r.method = strings.ToUpper(args.String("method")); !methodName.MatchString(r.method) {
		return module.Plan{}, module.Failf("Parameter 'method' needs to be a single word in uppercase, like GET or POST.")
	}
	r.follow = cmp.Or(map[string]string{"yes": "all", "no": "none"}[args.String("follow_redirects")], args.String("follow_redirects"))
	accepted, err := acceptedCodes(args)
	if err != nil {
		return module.Plan{}, err
	}
	sh := hostscript.New(Functions, saveFunctions).Set("download", answerFile)
	skipIf(sh, args, "creates", "&&", "exists")
	skipIf(sh, args, "removes", "||", "does not exist")
	upload, err := prepareBody(call, &r, sh)
	if err != nil {
		return module.Plan{}, err
	}
	sh.Add(`http request "$download"; report_http`)
	if args.Given("dest") {
		if err := addDest(ctx, call, &r, sh, accepted); err != nil {
			return module.Plan{}, err
		}
	}
	sendBody := script.Line("field", script.Rest) + `; cat "$download"`
	if !args.Bool("return_content") {
		sendBody = `case $(header content-type) in *[Jj][Ss][Oo][Nn]* | *javascript*) ` + sendBody + ` ;; esac`
	}
	attachment, err := r.attachment("request")
	command := changing(sh.Add(sendBody), attachment)
	command.Stdin, command.StdinSize = upload.content, upload.size
	result := value.NewDict("changed", false, "_accepted", accepted, "_content", args.Bool("return_content"))
	return module.Plan{Result: result, Command: command}, err
}

func acceptedCodes(args module.Args) (*value.List, error) {
	codes := value.NewList()
	for _, text := range args.Strings("status_code") {
		code, ok := value.Int(strings.TrimSpace(text))
		if !ok {
			return nil, module.Failf("status_code must be a list of numbers, got: %s", text)
		}
		codes.Items = append(codes.Items, code)
	}
	return codes, nil
}

func skipIf(sh *script.Script, args module.Args, name, operator, reason string) {
	if args.Given(name) {
		sh.Add(fmt.Sprintf("[ -e %s ] %s { %s; exit 0; }", script.Path(args.String(name)), operator,
			script.Line("emit", "skipped", fmt.Sprintf("skipped, since '%s' %s", args.String(name), reason))))
	}
}

func addDest(ctx context.Context, call *module.Call, r *request, sh *script.Script, accepted *value.List) error {
	dest, err := observeDest(ctx, call, "")
	if err != nil {
		return err
	}
	if !call.Args.Bool("force") {
		r.unlessUnchanged(dest)
	}
	prepareSave(sh, call.Args, dest)
	if dest.Stat.Is(remotefile.Directory) {
		sh.Step("name_target")
	}
	sh.Add(`case $status in -1 | 304) ;;`)
	for _, code := range accepted.Items {
		sh.Add(fmt.Sprintf("%d) save %s; emit saved ;;", code, remotefile.TempName()))
	}
	sh.Add("esac").Step("report_target")
	return nil
}

// ownFields may not be set by a server's headers.
var ownFields = []string{"failed", "skipped", "unreachable", "warnings", "diff", "results", "rc", "json", "content", "invocation"}

func finishURI(planned module.Result, out host.Output) module.Result {
	report := script.Parse(out.Stdout)
	switch {
	case out.ExitCode != 0:
		return planned.With("failed", true, "msg", script.Complaint(out), "status", noAnswer)
	case report.Has("skipped"):
		return planned.With("stdout", report["skipped"])
	}
	answer, result := parseResponse(report), value.NewDict()
	for _, name := range answer.headers.Names() {
		field := strings.ReplaceAll(name, "-", "_")
		if !slices.Contains(ownFields, field) && !strings.HasPrefix(field, "ansible_") {
			result.Set(field, answer.headers.At(name))
		}
	}
	result.With("changed", report.Has("saved"), "status", answer.status, "url", answer.url, "msg", answer.message(),
		"redirected", answer.redirected, "elapsed", elapsed(out), "cookies", answer.cookies, "cookies_string", answer.cookieLine())
	if result.Has("location") {
		result.Set("location", answer.location())
	}
	if report.Has("dest") {
		withFile(result, report, out).Set("path", report["dest"])
	}
	wantsContent := planned.At("_content") == true
	if out.Truncated && (wantsContent || !report.Has("dest")) {
		return result.With("failed", true, "msg", fmt.Sprintf("The answer is longer than %d MiB: save it with dest", host.MaxOutput>>20))
	}
	addContent(result, answer.header("content-type"), report[script.Rest], wantsContent)
	accepted, _ := planned.At("_accepted").(*value.List)
	if accepted == nil || !slices.Contains(accepted.Items, value.Value(answer.status)) {
		result.With("failed", true, "msg", fmt.Sprintf("Status code was %d and not %s: %s", answer.status, value.Repr(planned.At("_accepted")), answer.message()))
	}
	return result
}

func addContent(result module.Result, contentType, body string, wanted bool) {
	// A repeated header has been joined with commas.
	contentType, _, _ = strings.Cut(contentType, ",")
	kind, parameters, _ := mime.ParseMediaType(contentType)
	if charset, err := remotefile.EncodingNamed(parameters["charset"]); err == nil {
		body = charset.DecodeLossy(body)
	}
	if strings.HasSuffix(kind, "json") || strings.HasSuffix(kind, "/javascript") {
		if parsed, err := value.FromJSON([]byte(body)); err == nil {
			result.Set("json", parsed)
		}
	}
	if wanted {
		result.Set("content", body)
	}
}
