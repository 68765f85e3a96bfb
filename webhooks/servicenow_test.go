package webhooks

import (
	"bytes"
	"net/http"
	"strings"
	"testing"

	"github.com/playhook/playhook/db"
)

func (tt *trackerTest) expectDead(count int, cause string) {
	tt.t.Helper()
	tt.drain()
	dead := tt.deliveries(tt.hookID, db.DeliveryDead)
	if len(dead) != count {
		tt.t.Fatalf("%d deliveries are dead, want %d", len(dead), count)
	}
	for _, delivery := range dead {
		if !strings.Contains(delivery.Detail, cause) {
			tt.t.Errorf("%q does not say %q", delivery.Detail, cause)
		}
	}
}

func (tt *trackerTest) replayDead() { must(tt.ReplayDead(tt.t.Context(), db.Actor{}, tt.hookID)) }

func (tt *trackerTest) expectNotes(count int) {
	tt.t.Helper()
	tt.sink.with(func() {
		if notes := tt.desk.tickets[0].comments; len(notes) != count {
			tt.t.Errorf("want %d notes, got %q", count, notes)
		}
	})
}

func TestAWorkNoteThatServiceNowDroppedFailsUntilItIsReplayed(t *testing.T) {
	tt := newTrackerTest(t, "servicenow", "")
	tt.sink.answerWith(func(r received) reply {
		r.body = bytes.Replace(r.body, []byte(`"work_notes"`), []byte(`"dropped"`), 1)
		return tt.serve(r)
	})
	tt.begin(orders).fail("locked", "h1")
	tt.begin(orders).fail("locked again", "h1")
	tt.begin(orders).succeed("h1")
	tt.expectDead(2, "does not show it; its account needs the rights to write")
	tt.sink.with(func() {
		if !tt.desk.tickets[0].closed {
			t.Error("the dropped note kept the record open")
		}
		tt.desk.tickets[0].comments = []string{"a person's note"}
	})

	tt.restart()
	tt.sink.answerWith(tt.serve)
	tt.replayDead()
	tt.expect("closed+1")
	tt.expectNotes(3)
}

func TestAWorkNoteThatServiceNowHidesIsNeverWrittenTwice(t *testing.T) {
	for cause, hide := range map[string]func(record object){
		"hides work_notes": func(record object) { delete(record, "work_notes") },
		"does not show it": func(record object) { record["work_notes"] = "" },
	} {
		tt := newTrackerTest(t, "servicenow", "")
		tt.sink.answerWith(hiding(tt.serve, hide))
		for range 3 {
			tt.begin(orders).fail("locked", "h1")
		}
		tt.expectDead(2, cause)
		tt.replayDead()
		tt.expectDead(2, cause)

		tt.sink.answerWith(tt.serve)
		tt.replayDead()
		tt.expect("open+2")
	}
}

func TestALostReplyToAHiddenWorkNoteMakesNoDuplicate(t *testing.T) {
	tt := newTrackerTest(t, "servicenow", "")
	serve := hiding(tt.serve, func(record object) { delete(record, "work_notes") })
	tt.sink.answerWith(func(r received) reply {
		if answer := serve(r); r.Method != http.MethodPatch {
			return answer
		}
		return reply{status: 502}
	})
	tt.begin(orders).fail("locked", "h1")
	tt.begin(orders).fail("locked", "h1")
	tt.expectDead(1, "hides work_notes")
	tt.expectNotes(1)
}

func TestARefusedReadOfAWorkNoteMakesNoDuplicate(t *testing.T) {
	tt := newTrackerTest(t, "servicenow", "")
	refused := false
	tt.sink.answerWith(func(r received) reply {
		if !refused && strings.Contains(r.URL.RawQuery, "work_notes") {
			refused = true
			return reply{status: 429}
		}
		return tt.serve(r)
	})
	tt.begin(orders).fail("locked", "h1")
	tt.begin(orders).fail("locked", "h1")
	tt.expect("open+1")
}

// hiding changes each record that the stand-in answers with.
func hiding(serve func(received) reply, hide func(record object)) func(received) reply {
	return func(r received) reply {
		answer := serve(r)
		if record, ok := dig(answer.body, "result").(object); ok {
			hide(record)
		}
		return answer
	}
}
