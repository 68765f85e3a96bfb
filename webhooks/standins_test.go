package webhooks

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// ticket is what every tracker's stand-in keeps.
type ticket struct {
	title, body, key string
	comments         []string
	closed           bool
	// unindexed counts the searches that still miss it.
	unindexed int
}

// desk is the state of a stand-in. Tickets are numbered from 1.
type desk struct {
	tickets []*ticket
}

func (d *desk) add(t *ticket) int {
	d.tickets = append(d.tickets, t)
	return len(d.tickets)
}

var ticketPath = regexp.MustCompile(`/(?:issues/|issue/OPS-|incident/sys)(\d+)(/\w+)?$`)

// addressed returns the ticket that a path names, and what follows it.
func (d *desk) addressed(r received) (*ticket, string) {
	match := ticketPath.FindStringSubmatch(r.URL.Path)
	if match == nil {
		return nil, ""
	}
	if number, _ := strconv.Atoi(match[1]); number <= len(d.tickets) {
		return d.tickets[number-1], match[2]
	}
	return nil, ""
}

func tooLong(text string, limit int) bool { return utf8.RuneCountInString(text) > limit }

func (d *desk) gitHub(r received) reply {
	body := r.json()
	list := []object{}
	switch t, rest := d.addressed(r); {
	case tooLong(digText(body, "title"), 256) || tooLong(digText(body, "body"), 65536):
		return reply{status: 422}
	case r.Method == "POST" && r.URL.Path == "/repos/ops/fleet/issues":
		return reply{status: 201, body: object{"number": d.add(&ticket{title: digText(body, "title"),
			body: digText(body, "body")})}}
	case r.URL.Path == "/repos/ops/fleet/issues":
		for i, t := range d.tickets {
			// The list has pull requests too, and one may quote an issue.
			list = append(list, object{"number": 900 + i, "body": t.body, "pull_request": object{}},
				object{"number": i + 1, "body": t.body})
		}
	case t == nil:
		return reply{status: 404}
	case r.Method == "POST":
		t.comments = append(t.comments, digText(body, "body"))
		return reply{status: 201}
	case rest == "/comments":
		for _, comment := range t.comments {
			list = append(list, object{"body": comment})
		}
	default:
		t.closed = t.closed || body["state"] == "closed"
		return reply{body: object{"body": t.body, "state": map[bool]string{true: "closed", false: "open"}[t.closed]}}
	}
	if page := r.URL.Query().Get("page"); page != "" && page != "1" {
		list = list[:0]
	}
	return reply{body: list}
}

// jira has the one search path of Cloud or of Data Center, and its search lags.
func (d *desk) jira(searchPath string) func(received) reply {
	status := func(done bool) object {
		return object{"statusCategory": object{"key": map[bool]string{true: "done", false: "new"}[done]}}
	}
	return func(r received) reply {
		body := r.json()
		switch t, rest := d.addressed(r); {
		case r.URL.Path == "/rest/api/2/project/OPS":
			return reply{body: object{"key": "OPS"}}
		case r.URL.Path == "/rest/api/2/issue":
			t := &ticket{title: digText(body, "fields", "summary"), body: digText(body, "fields", "description"),
				key: digText(body, "fields", "labels", 0), unindexed: 2}
			if tooLong(t.title, 255) || strings.Contains(t.title, "\n") || tooLong(t.body, 32767) ||
				strings.Contains(t.key, " ") || dig(body, "fields", "issuetype", "name") == nil {
				return reply{status: 400}
			}
			return reply{status: 201, body: object{"key": fmt.Sprint("OPS-", d.add(t))}}
		case r.URL.Path == "/rest/api/2"+searchPath:
			found := []object{}
			for i, t := range d.tickets {
				if t.unindexed--; t.unindexed < 0 && strings.Contains(digText(body, "jql"), `labels="`+t.key+`"`) {
					found = append(found, object{"key": fmt.Sprint("OPS-", i+1)})
				}
			}
			return reply{body: object{"issues": found}}
		case t == nil:
			return reply{status: 404}
		case rest == "/comment" && r.Method == "POST":
			t.comments = append(t.comments, digText(body, "body"))
			return reply{status: 201}
		case rest == "/comment":
			var comments []object
			for _, comment := range t.comments {
				comments = append(comments, object{"body": comment})
			}
			return reply{body: object{"comments": comments}}
		case rest == "/transitions" && r.Method == "POST":
			t.closed = dig(body, "transition", "id") == "31"
			return reply{status: 204}
		case rest == "/transitions":
			// The account's language is German.
			done := map[bool]string{true: "Done", false: "Erledigt"}[r.Header.Get("X-Force-Accept-Language") == "true"]
			return reply{body: object{"transitions": []object{
				{"id": "11", "name": "Start", "to": status(false)}, {"id": "21", "name": "Won't Do", "to": status(true)},
				{"id": "31", "name": done, "to": status(true)},
			}}}
		default:
			return reply{body: object{"fields": object{"status": status(t.closed), "labels": []string{t.key}}}}
		}
	}
}

// serviceNow drops every query, as the real one does with a term that it does not understand.
func (d *desk) serviceNow(r received) reply {
	body := r.json()
	record := func(t *ticket) object {
		number := slices.Index(d.tickets, t) + 1
		notes := ""
		if r.URL.Query().Get("sysparm_display_value") == "true" {
			notes = strings.Join(t.comments, "\n")
		}
		return object{"sys_id": fmt.Sprint("sys", number), "number": fmt.Sprintf("INC%07d", number), "correlation_id": t.key,
			"state": map[bool]string{true: "6",
				false: "1"}[t.closed], "active": "true", "work_notes": notes, "sys_mod_count": fmt.Sprint(len(t.comments))}
	}
	switch t, _ := d.addressed(r); {
	case r.URL.Path == "/api/now/table/incident" && r.Method == "POST":
		t := &ticket{title: digText(body, "short_description"), body: digText(body, "description"),
			key: digText(body, "correlation_id")}
		if tooLong(t.title, 160) || tooLong(t.body, 4000) || tooLong(t.key, 100) {
			return reply{status: 400}
		}
		d.add(t)
		return reply{status: 201, body: object{"result": record(t)}}
	case r.URL.Path == "/api/now/table/incident":
		all := []object{}
		for _, t := range d.tickets {
			all = append(all, record(t))
		}
		return reply{body: object{"result": all}}
	case t == nil:
		return reply{status: 404}
	case body["state"] == "6" && (body["close_code"] == nil || body["close_notes"] == nil):
		return reply{status: 403}
	default:
		if t.closed = t.closed || body["state"] == "6"; body["work_notes"] != nil {
			t.comments = append(t.comments, digText(body, "work_notes"))
		}
		return reply{body: object{"result": record(t)}}
	}
}

// pagerDuty keeps each distinct trigger of an open alert as a comment.
func (d *desk) pagerDuty(r received) reply {
	body := r.json()
	key, summary, report := digText(body, "dedup_key"), digText(body, "payload", "summary"), digText(body, "payload",
		"custom_details", "report")
	i := slices.IndexFunc(d.tickets, func(t *ticket) bool { return t.key == key && !t.closed })
	switch {
	case body["routing_key"] != "routing-1" || key == "" || tooLong(key, 255) || len(r.body) > 512<<10:
		return reply{status: 400}
	case body["event_action"] == "resolve":
		if i >= 0 {
			d.tickets[i].closed = true
		}
	case summary == "" || tooLong(summary, 1024) || dig(body, "payload", "severity") != "error" ||
		digText(body, "payload", "source") == "":
		return reply{status: 400}
	case i < 0:
		d.add(&ticket{title: summary, body: report, key: key})
	case d.tickets[i].body != report && !slices.Contains(d.tickets[i].comments, report):
		d.tickets[i].comments = append(d.tickets[i].comments, report)
	}
	return reply{status: http.StatusAccepted}
}
