package trigger

import (
	"strings"
	"time"
	_ "time/tzdata" // a static binary may run where no zones are installed

	"github.com/robfig/cron/v3"

	"github.com/playhook/playhook/internal/rest"
	"github.com/playhook/playhook/service/internal/fault"
)

// timetable says when a schedule is due.
type timetable struct {
	cron cron.Schedule
	zone *time.Location
	// byWallClock is set if it names its hours. Such a time happens once a day, whatever the clocks do.
	byWallClock bool
}

// CheckSchedule refuses a schedule that cannot be read, or that would never fire.
func CheckSchedule(schedule rest.Schedule) error {
	_, err := newTimetable(schedule)
	return err
}

func newTimetable(schedule rest.Schedule) (timetable, error) {
	zone, err := time.LoadLocation(schedule.Timezone)
	if err != nil || schedule.Timezone == "Local" {
		return timetable{}, fault.Invalidf("schedule.timezone: %q is not a time zone such as Europe/Berlin", schedule.Timezone)
	}
	if strings.Contains(schedule.Cron, "TZ=") {
		return timetable{}, fault.Invalidf("schedule.cron: give the time zone as schedule.timezone")
	}
	// The parser would quietly take a second for anything shorter.
	if interval, ok := strings.CutPrefix(schedule.Cron, "@every "); ok {
		if every, err := time.ParseDuration(interval); err == nil && every < time.Second {
			return timetable{}, fault.Invalidf("schedule.cron: an interval must be at least a second")
		}
	}
	parsed, err := cron.ParseStandard(schedule.Cron)
	if err != nil {
		return timetable{}, fault.Invalidf("schedule.cron: %v", err)
	}
	t := timetable{cron: parsed, zone: zone}
	if spec, ok := parsed.(*cron.SpecSchedule); ok {
		const everyHour = 1<<24 - 1
		if spec.Location, t.byWallClock = zone, spec.Hour&everyHour != everyHour; t.byWallClock {
			spec.Location = time.UTC
		}
	}
	if t.next(time.Now()).IsZero() {
		return timetable{}, fault.Invalidf("schedule.cron: %q names a day that never comes", schedule.Cron)
	}
	return t, nil
}

// next returns the first time that is due after a moment, or zero if there is none.
func (t timetable) next(after time.Time) time.Time {
	if !t.byWallClock {
		return t.cron.Next(after)
	}
	for wall := after.UTC().Add(t.offset(after)); ; {
		if wall = t.cron.Next(wall); wall.IsZero() {
			return wall
		}
		if due := t.whenClocksReach(wall); due.After(after) {
			return due
		}
	}
}

func (t timetable) offset(at time.Time) time.Duration {
	_, seconds := at.In(t.zone).Zone()
	return time.Duration(seconds) * time.Second
}

// whenClocksReach returns the first moment at which the zone's clocks show wall, or jump past it.
func (t timetable) whenClocksReach(wall time.Time) time.Time {
	before, after := t.offset(wall.Add(-24*time.Hour)), t.offset(wall.Add(24*time.Hour))
	for _, offset := range []time.Duration{before, after} {
		if moment := wall.Add(-offset); t.offset(moment) == offset {
			return moment
		}
	}
	jump, _ := wall.Add(-before).In(t.zone).ZoneBounds()
	return jump
}

// around returns the last time that fell due after doneTill and at most maxLateness before now, or zero,
// and when to look again.
func (t timetable) around(doneTill, now time.Time) (due, next time.Time) {
	if earliest := now.Add(-maxLateness); doneTill.Before(earliest) {
		// An interval counts from its last time, and must not lose its beat.
		if every, ok := t.cron.(cron.ConstantDelaySchedule); ok {
			earliest = doneTill.Add(earliest.Sub(doneTill).Truncate(every.Delay))
		}
		doneTill = earliest
	}
	for next = t.next(doneTill); !next.After(now); next = t.next(next) {
		if next.IsZero() {
			// Cron looks only five years ahead, and 29 February can be eight away.
			return due, now.Add(maxLateness)
		}
		due = next
	}
	return due, next
}
