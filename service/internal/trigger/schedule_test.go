package trigger

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/playhook/playhook/db"
	"github.com/playhook/playhook/internal/rest"
)

func at(text string) time.Time { return must(time.Parse("2006-01-02 15:04", text)) }

func TestSchedulesAcrossClockChanges(t *testing.T) {
	for _, c := range []struct{ name, cron, zone, after, want string }{
		{"a skipped time fires as the clocks jump", "30 2 * * *", "Europe/Berlin", "2027-03-27 00:00", "03-27 01:30, 03-28 01:00, 03-29 00:30"},
		{"two skipped times fire once", "15,45 2 * * *", "Europe/Berlin", "2027-03-28 00:00", "03-28 01:00, 03-29 00:15, 03-29 00:45"},
		{"a repeated time fires once", "30 2 * * *", "Europe/Berlin", "2027-10-30 00:00", "10-30 00:30, 10-31 00:30, 11-01 01:30"},
		{"nor after a restart in the repeated hour", "30 2 * * *", "Europe/Berlin", "2027-10-31 01:10", "11-01 01:30, 11-02 01:30, 11-03 01:30"},
		{"every hour goes by real time", "0 * * * *", "Europe/Berlin", "2027-10-30 23:30", "10-31 00:00, 10-31 01:00, 10-31 02:00"},
		{"west of Greenwich", "30 1 * * *", "America/New_York", "2027-11-06 00:00", "11-06 05:30, 11-07 05:30, 11-08 06:30"},
		{"a skipped midnight", "@daily", "America/Santiago", "2026-09-05 00:00", "09-05 04:00, 09-06 04:00, 09-07 03:00"},
		{"UTC by default", "0 9 * * MON", "", "2027-01-01 00:00", "01-04 09:00, 01-11 09:00, 01-18 09:00"},
	} {
		table, due := must(newTimetable(rest.Schedule{Cron: c.cron, Timezone: c.zone})), at(c.after)
		var got []string
		for range 3 {
			due = table.next(due)
			got = append(got, due.UTC().Format("01-02 15:04"))
		}
		if strings.Join(got, ", ") != c.want {
			t.Errorf("%s: got %s", c.name, got)
		}
	}
}

func TestWhatIsDueAfterAnAbsence(t *testing.T) {
	for _, c := range []struct{ name, cron, doneTill, now, due, next string }{
		{"only the last is made up for", "*/5 * * * *", "2027-01-01 00:00", "2027-01-01 00:32", "01 00:30", "01 00:35"},
		{"a little late", "0 3 * * *", "2027-01-01 03:00", "2027-01-02 03:40", "02 03:00", "03 03:00"},
		{"too late", "0 3 * * *", "2027-01-01 03:00", "2027-01-02 12:00", "", "03 03:00"},
		{"the clock was set back", "0 3 * * *", "2027-01-02 03:00", "2027-01-02 02:59", "", "03 03:00"},
		{"an interval keeps its beat", "@every 6h", "2027-01-01 00:00", "2027-01-01 06:00", "01 06:00", "01 12:00"},
		{"an interval that is too late", "@every 6h", "2027-01-01 00:00", "2027-01-01 15:00", "", "01 18:00"},
	} {
		due, next := must(newTimetable(rest.Schedule{Cron: c.cron})).around(at(c.doneTill), at(c.now))
		if due.IsZero() != (c.due == "") || c.due != "" && due.Format("02 15:04") != c.due || next.Format("02 15:04") != c.next {
			t.Errorf("%s: got %s and %s", c.name, due, next)
		}
	}
}

func TestBadSchedules(t *testing.T) {
	for _, c := range [][3]string{
		{"61 * * * *", "", "schedule.cron"}, {"", "", "schedule.cron"}, {"0 0 30 2 *", "", "never"}, {"TZ=UTC", "", "schedule.timezone"},
		{"@daily", "Mars/Olympus", "schedule.timezone"}, {"@daily", "Local", "schedule.timezone"}, {"@every -5m", "", "second"},
	} {
		if err := CheckSchedule(rest.Schedule{Cron: c[0], Timezone: c[1]}); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%q: got %v", c, err)
		}
	}
}

func TestAMissedTimeFiresOnceWhoeverTries(t *testing.T) {
	r := newRig(t)
	due := time.Now().UTC().Add(-10 * time.Minute)
	line := fmt.Sprintf("%d %d * * *", due.Minute(), due.Hour())
	r.putTemplate("deploy", fmt.Sprintf(`, "schedule": {"cron": %q, "parameters": {"version": "nightly"}}`, line))
	stale := db.ScheduleState{Template: "deploy", Timing: line + " ", DoneTill: due.Add(-48 * time.Hour)}
	// Each round is as if the last had crashed before it stored its state, and had a second leader beside it.
	for range 2 {
		check(t, r.store.PutScheduleState(t.Context(), stale))
		var both sync.WaitGroup
		both.Go(func() {
			schedule := must(r.launcher.Template(t.Context(), "deploy")).Schedule
			if err := r.fire(t.Context(), *schedule, new(stale), due.Truncate(time.Minute)); err != nil {
				t.Error(err)
			}
		})
		r.start()
		both.Wait()
		r.stop()
	}
	r.wantLaunches(`{"version":"nightly"}`)
}

func TestAScheduleStartsAndStopsWithItsTemplate(t *testing.T) {
	r := newRig(t)
	r.start()
	r.putTemplate("deploy", `, "schedule": {"cron": "@every 1s"}`)
	eventually(t, "it fired twice", func() bool { return len(r.runs()) >= 2 })
	if by := r.runs()[0].LaunchedBy; by != "schedule:deploy" {
		t.Errorf("launched by %s", by)
	}
	r.putTemplate("deploy", "")
	eventually(t, "its state was forgotten", func() bool { return len(must(r.store.ScheduleStates(t.Context()))) == 0 })
}
