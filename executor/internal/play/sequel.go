package play

import (
	"context"
	"slices"

	"github.com/playhook/playhook/executor/internal/playbook"
)

// maxSequel bounds the nodes that are looked at for one task.
const maxSequel = 32

// sequel is what a task's steps are told of the tasks after it. See task.Step.
type sequel struct {
	later         []*playbook.Task
	beforeCommand bool
}

func (w *walker) sequelOf(ctx context.Context, t *playbook.Task, rest []playbook.Node) (s sequel) {
	// With more hosts than forks, their early answers would pile up, and be old before their turn.
	if len(w.members) <= w.Forks && w.sharesLooks(t) {
		for range min(len(rest), maxSequel) {
			next, isTask := rest[0].(*playbook.Task)
			// What a task registers may decide whether it is safe for the next to look.
			if !isTask || t.Register != "" || w.Modules.Traits(t.Action).Unmounts || !w.sharesLooks(next) {
				break
			}
			tags := tagsOf(next)
			if !playbook.IsConstant(tags) {
				break
			}
			selected, err := w.selects(ctx, w.Constants(), tags)
			if err != nil {
				break
			}
			if rest = rest[1:]; selected {
				t, s.later = next, append(s.later, next)
			}
		}
	}
	s.beforeCommand = startsWithCommand(rest)
	return s
}

func (w *walker) sharesLooks(t *playbook.Task) bool {
	return w.Modules.Traits(t.Action).Rehearsable && t.Level.Nearest("run_once") == nil && t.Level.Nearest("throttle") == nil
}

// startsWithCommand reports whether a command comes first, but for a few tasks that a condition may skip.
func startsWithCommand(nodes []playbook.Node) bool {
	const maxSkipped = 3
	for _, node := range nodes[:min(len(nodes), maxSkipped+1)] {
		t, isTask := node.(*playbook.Task)
		if !isTask {
			break
		}
		if t.Own("when") == nil {
			return slices.Contains([]string{"command", "shell", "raw", "script"}, playbook.Builtin(t.Action))
		}
	}
	return false
}
