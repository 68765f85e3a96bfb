package trigger

import (
	"context"
	"strconv"
	"time"

	"github.com/playhook/playhook/db"
	"github.com/playhook/playhook/internal/rest"
	"github.com/playhook/playhook/service/internal/access"
	"github.com/playhook/playhook/service/internal/launch"
)

const (
	// maxLateness is how long after its time a missed run is still made up for. Work that was meant
	// for the night must not start at noon because the service was away.
	maxLateness = time.Hour
	// longestNap bounds a wait, since timers do not follow a clock that is set, or a machine that sleeps.
	longestNap = 30 * time.Second
)

// schedules wants a loop for each template that has a schedule, and forgets the state of the others.
func (s *Service) schedules(ctx context.Context) (duties, error) {
	templates, err := s.launcher.Templates(ctx)
	if err != nil {
		return nil, err
	}
	stored, err := s.store.ScheduleStates(ctx)
	if err != nil {
		return nil, err
	}
	states := map[string]db.ScheduleState{}
	for _, state := range stored {
		states[state.Template] = state
	}
	wanted := duties{}
	for _, template := range templates {
		if template.Schedule == nil {
			continue
		}
		state, schedule := states[template.Name], *template.Schedule
		delete(states, template.Name)
		if timing := schedule.Cron + " " + schedule.Timezone; state.Timing != timing {
			state = db.ScheduleState{Template: template.Name, Timing: timing, DoneTill: template.UpdatedAt}
			if err := s.store.PutScheduleState(ctx, state); err != nil {
				return nil, err
			}
		}
		wanted[onceKey(template.Name, state.Timing, string(schedule.Parameters))] = func(ctx context.Context) { s.keepSchedule(ctx, schedule, state) }
	}
	for name := range states {
		if err := s.store.DeleteScheduleState(ctx, name); err != nil {
			return nil, err
		}
	}
	return wanted, nil
}

func (s *Service) keepSchedule(ctx context.Context, schedule rest.Schedule, state db.ScheduleState) {
	table, err := newTimetable(schedule)
	if err != nil {
		s.log.Error("a schedule cannot be used", "template", state.Template, "error", err)
		return
	}
	for nap := time.Duration(0); sleep(ctx, nap); {
		due, next := table.around(state.DoneTill, time.Now())
		if due.IsZero() {
			nap = min(time.Until(next), longestNap)
		} else if err := s.fire(ctx, schedule, &state, due); err != nil && ctx.Err() == nil {
			s.log.Warn("a scheduled run is held up", "template", state.Template, "error", err)
			nap = retryDelay
		} else {
			nap = 0
		}
	}
}

// fire launches the run for a time that is due. Its idempotency key makes that happen once, whichever
// node tries, and even if the state is not stored afterwards.
func (s *Service) fire(ctx context.Context, schedule rest.Schedule, state *db.ScheduleState, due time.Time) error {
	ctx, cancel := context.WithTimeout(ctx, launchTimeout)
	defer cancel()
	name := state.Template
	who := access.Identity{ID: "schedule:" + name, Name: "schedule of " + name, Scopes: []access.Scope{access.Launch}, Templates: []string{name}}
	_, _, err := s.launcher.LaunchTemplate(ctx, who, launch.TemplateLaunch{
		Name: name, Parameters: schedule.Parameters, IdempotencyKey: strconv.FormatInt(due.Unix(), 10),
	})
	if why := refusal(err); why != "" && !isRepeat(err) {
		s.log.Error("a scheduled run was refused", "template", name, "due", due, "error", why)
	} else if why == "" && err != nil {
		return err
	}
	state.DoneTill = due
	return s.store.PutScheduleState(ctx, *state)
}
