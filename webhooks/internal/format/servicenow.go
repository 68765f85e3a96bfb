package format

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"
)

// serviceNow is one table of the Table API. A ticket is a record's sys_id.
type serviceNow struct {
	serviceNowOptions
	table string
}

type serviceNowOptions struct {
	trackerOptions
	Table string `json:"table"`
	// Fields are more fields of a new record; CloseFields are set when it is resolved.
	Fields      object `json:"fields"`
	CloseFields object `json:"close_fields"`
	CloseState  string `json:"close_state"`
	CloseCode   string `json:"close_code"`
}

// maxServiceNowBody is the length of a description.
const maxServiceNowBody = 4000

var (
	serviceNowName    = regexp.MustCompile(`^\w+$`)
	serviceNowNumber  = regexp.MustCompile(`^[A-Z]{2,10}[0-9]{4,20}$`)
	serviceNowAPIPath = regexp.MustCompile(`(/api/now/table/(\w+))?/?$`)
)

func newServiceNow(config Config) (Format, error) {
	options := serviceNowOptions{Table: "incident", CloseState: "6", CloseCode: "Solution provided"}
	if table := serviceNowAPIPath.FindStringSubmatch(config.URL)[2]; table != "" {
		options.Table = table
	}
	if err := config.decodeOptions(&options); err != nil {
		return nil, err
	}
	if !serviceNowName.MatchString(options.Table) {
		return nil, errors.New("options.table must be the name of a table, such as incident")
	}
	if options.Fields["correlation_id"] != nil {
		return nil, errors.New("options.fields cannot hold correlation_id, which is how a record is found again")
	}
	api := serviceNow{serviceNowOptions: options,
		table: serviceNowAPIPath.ReplaceAllString(config.URL, "") + "/api/now/table/" + options.Table}
	return tracker{trackerOptions: options.trackerOptions, api: api, pace: 500 * time.Millisecond}, nil
}

type serviceNowRecord struct {
	SysID         string `json:"sys_id"`
	Number        string `json:"number"`
	State         string `json:"state"`
	Active        string `json:"active"`
	CorrelationID string `json:"correlation_id"`
	// Updates counts the record's changes.
	Updates string `json:"sys_mod_count"`
	// WorkNotes is nil if the account may not read them.
	WorkNotes *string `json:"work_notes"`
}

// first returns the sys_id of a record that matches. ServiceNow drops a query term that it does not
// understand and then returns every record, so what comes back is checked.
func (s serviceNow) first(ctx context.Context, d *Delivery, term string, matches func(serviceNowRecord) bool) (string, error) {
	var found struct {
		Result []serviceNowRecord `json:"result"`
	}
	query := url.Values{"sysparm_query": {term}, "sysparm_limit": {"10"}, "sysparm_fields": {"sys_id,number,correlation_id"}}
	_, err := d.call(ctx, http.MethodGet, below(s.table, "", query), nil, &found)
	if i := slices.IndexFunc(found.Result, matches); i >= 0 {
		return found.Result[i].SysID, nil
	}
	return "", err
}

// record makes a request about one record, or without a ticket about the table.
func (s serviceNow) record(
	ctx context.Context, d *Delivery, method, ticket string, query url.Values, body any,
) (serviceNowRecord, int, error) {
	var reply struct {
		Result serviceNowRecord `json:"result"`
	}
	if ticket != "" {
		ticket = "/" + url.PathEscape(ticket)
	}
	status, err := d.call(ctx, method, below(s.table, ticket, query), body, &reply)
	return reply.Result, status, err
}

func (s serviceNow) check(ctx context.Context, d *Delivery) error {
	_, err := s.find(ctx, d, write{Marker: "playhook-test"})
	return err
}

func (s serviceNow) named(ctx context.Context, d *Delivery, label string) (string, error) {
	if !serviceNowNumber.MatchString(label) {
		return "", nil
	}
	return s.first(ctx, d, "number="+label, func(r serviceNowRecord) bool {
		return r.Number == label && !anyMarker.MatchString(r.CorrelationID)
	})
}

// serviceNowBody breaks up [code], which would let HTML into a journal, and @[…], which is a mention.
func serviceNowBody(r report) string {
	inert := func(text string) string { return breakUp(text, "[") }
	return r.text(markup{inline: inert, block: inert}, maxServiceNowBody, r.marker)
}

func (s serviceNow) open(ctx context.Context, d *Delivery, r report) (string, error) {
	fields := object{"short_description": oneLine(r.summary, 160), "description": serviceNowBody(r), "correlation_id": r.marker}
	fields = merged(fields, s.Fields)
	var reply struct {
		Result object `json:"result"`
	}
	_, err := d.call(ctx, http.MethodPost, below(s.table, "", nil), fields, &reply)
	ticket, _ := reply.Result["sys_id"].(string)
	if dropped := droppedFields(fields, reply.Result); err == nil && ticket != "" && len(dropped) > 0 {
		err = &Failure{Reason: "ServiceNow made the record, but left out " + strings.Join(dropped, ", ") +
			"; its account may lack the right to write that"}
	}
	return ticket, err
}

// droppedFields names those that were sent and came back empty. ServiceNow reports success even if it has dropped one.
// A field that the account may not read is missing from the answer, and a journal always reads as empty.
func droppedFields(sent, stored object) (dropped []string) {
	for _, name := range slices.Sorted(maps.Keys(sent)) {
		if stored[name] == "" && sent[name] != "" && sent[name] != nil && name != "work_notes" && name != "comments" {
			dropped = append(dropped, name)
		}
	}
	return dropped
}

func (s serviceNow) find(ctx context.Context, d *Delivery, w write) (string, error) {
	return s.first(ctx, d, "correlation_id="+w.Marker, func(r serviceNowRecord) bool { return r.CorrelationID == w.Marker })
}

func (s serviceNow) isOpen(ctx context.Context, d *Delivery, ticket string) (bool, error) {
	record, status, err := s.record(ctx, d, http.MethodGet, ticket, url.Values{"sysparm_fields": {"state,active"}}, nil)
	if isGone(status) {
		return false, s.check(ctx, d)
	}
	return !s.isClosed(record), err
}

// isClosed knows that a resolved incident (6) is still active. 7 is closed and 8 canceled.
func (s serviceNow) isClosed(record serviceNowRecord) bool {
	return record.Active == "false" || slices.Contains([]string{s.CloseState, "6", "7", "8"}, record.State)
}

func (s serviceNow) comment(ctx context.Context, d *Delivery, ticket string, r report) error {
	_, _, err := s.record(ctx, d, http.MethodPatch, ticket, nil, object{"work_notes": serviceNowBody(r)})
	return err
}

func (s serviceNow) hasComment(ctx context.Context, d *Delivery, ticket string, w write) (bool, error) {
	notes, err := s.journal(ctx, d, ticket)
	return strings.Contains(notes, w.Marker), err
}

// journal reads the record, since few accounts may read the table sys_journal_field.
func (s serviceNow) journal(ctx context.Context, d *Delivery, ticket string) (string, error) {
	// Only a journal field's display value holds its entries.
	query := url.Values{"sysparm_fields": {"sys_id,work_notes"}, "sysparm_display_value": {"true"}}
	record, _, err := s.record(ctx, d, http.MethodGet, ticket, query, nil)
	if err != nil {
		return "", err
	}
	if record.WorkNotes == nil {
		return "", &Failure{Reason: "ServiceNow hides work_notes, so the work note may have been dropped; " +
			"its account needs the right to read that field"}
	}
	return *record.WorkNotes, nil
}

func (s serviceNow) revision(ctx context.Context, d *Delivery, ticket string) (string, error) {
	record, _, err := s.record(ctx, d, http.MethodGet, ticket, url.Values{"sysparm_fields": {"sys_id,sys_mod_count"}}, nil)
	return record.Updates, err
}

func (serviceNow) droppedComment() error {
	return &Failure{Reason: "the work note was sent to ServiceNow, but the record does not show it; " +
		"its account needs the rights to write and to read work_notes, " +
		"and a replay sends it again only once the record shows another work note"}
}

func (s serviceNow) close(ctx context.Context, d *Delivery, ticket string, r report) error {
	fields := object{"state": s.CloseState, "close_code": s.CloseCode, "close_notes": r.title.line(noMarkup) + ". " + r.link}
	fields = merged(fields, s.CloseFields)
	record, _, err := s.record(ctx, d, http.MethodPatch, ticket, nil, fields)
	// ServiceNow answers 200 even if it has dropped a field that the account may not write.
	if err == nil && !s.isClosed(record) && record.State != asText(fields["state"]) {
		return &Failure{Reason: "ServiceNow did not change the record's state; its account may lack the right to"}
	}
	return err
}
