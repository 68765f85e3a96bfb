package webhooks

import (
	"bytes"
	"net/http"
	"strconv"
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

// losingOneReply answers the first work note with a 502, after the stand-in has stored it if it arrives.
func losingOneReply(serve func(received) reply, arrives bool) func(received) reply {
	lost := false
	return func(r received) reply {
		if lost || r.Method != http.MethodPatch {
			return serve(r)
		}
		if lost = true; arrives {
			serve(r)
		}
		return reply{status: 502}
	}
}

func TestALostReplyToAHiddenWorkNoteMakesNoDuplicate(t *testing.T) {
	for name, c := range map[string]struct {
		hide  func(record object)
		cause string
	}{
		"left out": {func(record object) { delete(record, "work_notes") }, "hides work_notes"},
		"blank":    {func(record object) { record["work_notes"] = "" }, "does not show it"},
		"blank, with no count of updates": {func(record object) {
			record["work_notes"] = ""
			delete(record, "sys_mod_count")
		}, "does not show it"},
	} {
		t.Run(name, func(t *testing.T) {
			tt := newTrackerTest(t, "servicenow", "")
			tt.sink.answerWith(losingOneReply(hiding(tt.serve, c.hide), true))
			tt.begin(orders).fail("locked", "h1")
			tt.begin(orders).fail("locked", "h1")
			tt.expectDead(1, c.cause)
			tt.expectNotes(1)

			// A later note must not make the first one look unsent.
			tt.begin(orders).fail("locked", "h1")
			tt.expectDead(2, c.cause)
			tt.restart()
			tt.replayDead()
			tt.expectDead(2, c.cause)
			tt.expectNotes(2)

			tt.sink.answerWith(tt.serve)
			tt.replayDead()
			tt.expect("open+2")
		})
	}
}

func TestAFirstWorkNoteThatNeverArrivedIsSentAgain(t *testing.T) {
	tt := newTrackerTest(t, "servicenow", "")
	tt.sink.answerWith(losingOneReply(tt.serve, false))
	tt.begin(orders).fail("locked", "h1")
	tt.begin(orders).succeed("h1")
	tt.expect("closed+0")
	tt.expectNotes(1)
	tt.expectDead(0, "")
}

func TestAWorkNoteOfUnknownFateWaitsUntilTheJournalShowsAnother(t *testing.T) {
	tt := newTrackerTest(t, "servicenow", "")
	updates := 0
	// Somebody keeps changing the record's other fields.
	tt.sink.answerWith(losingOneReply(hiding(tt.serve, func(record object) {
		updates++
		record["sys_mod_count"] = strconv.Itoa(updates)
	}), false))
	tt.begin(orders).fail("locked", "h1")
	tt.begin(orders).fail("locked", "h1")
	tt.expectDead(1, "once the record shows another work note")
	tt.expectNotes(0)

	tt.sink.with(func() { tt.desk.tickets[0].comments = []string{"a person's note"} })
	tt.replayDead()
	tt.expectDead(0, "")
	tt.expectNotes(2)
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
