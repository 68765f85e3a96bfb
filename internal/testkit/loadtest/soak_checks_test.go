//go:build soak

package loadtest

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// checkMarks counts on the hosts themselves.
func (s *soak) checkMarks(launches int) {
	marks := map[string]int{}
	for _, host := range s.hosts {
		text, err := os.ReadFile(filepath.Join(host.Home, "marks"))
		check(s, err)
		for mark := range strings.FieldsSeq(string(text)) {
			marks[mark]++
		}
	}
	for number := range launches {
		for _, step := range stepsOf(number) {
			if times := marks[fmt.Sprint(number, "-", step)]; times != 1 {
				s.Errorf("the step %q of launch %d ran %d times", step, number, times)
			}
		}
	}
}

// checkEvents counts at the receiver.
func (s *soak) checkEvents(launches int) {
	for eventType, want := range map[string]int{
		"run.succeeded": runsIn(launches), "run.settled": runsIn(launches), "run.failed": 0,
		"workflow.succeeded": workflowsIn(launches), "step.ended": 2 * workflowsIn(launches),
		"async.started": jobsIn(launches), "async.ok": jobsIn(launches), "async.failed": 0,
	} {
		if got := s.hooks.count(eventType); got != want {
			s.Errorf("%s came %d times, not %d", eventType, got, want)
		}
	}
	s.hooks.mu.Lock()
	runIDs := slices.Collect(maps.Keys(s.hooks.byRun))
	s.hooks.mu.Unlock()
	for _, runID := range runIDs {
		s.checkEventsOf(runID)
	}
}

func (s *soak) checkEventsOf(runID string) {
	endings, reports := 0, map[string]int{}
	for i, event := range s.hooks.of(runID) {
		if event.seq != int64(i+1) {
			s.Errorf("%s: event %d arrived in place %d", runID, event.seq, i+1)
			return
		}
		switch event.eventType {
		case "run.succeeded", "workflow.succeeded":
			endings++
		case "async.started":
			reports[event.jobID] += 0
		case "async.ok", "async.failed":
			reports[event.jobID]++
		}
	}
	if endings != 1 {
		s.Errorf("%s succeeded %d times", runID, endings)
	}
	for job, times := range reports {
		if times != 1 {
			s.Errorf("%s: the job %s reported %d times", runID, job, times)
		}
	}
}
