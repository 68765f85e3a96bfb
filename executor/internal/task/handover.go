package task

import (
	"sync"
	"time"

	"github.com/playhook/playhook/executor/internal/playbook"
)

// maxAnswerAge bounds how long before its task a host is observed.
const maxAnswerAge = time.Second

// handovers passes each host's outlook from one task to the next.
type handovers struct {
	mu sync.Mutex
	// acts counts the finished steps, of any host, that did more than look. Hosts may share what those changed.
	acts   int
	byHost map[string]handover
}

type handover struct {
	outlook
	to *playbook.Task
}

// moment is a point in a run.
type moment struct {
	acts int
	at   time.Time
}

func (h *handovers) now() moment {
	h.mu.Lock()
	defer h.mu.Unlock()
	return moment{h.acts, time.Now()}
}

// take returns what the host's earlier tasks have left, without the answers that may no longer hold.
func (h *handovers) take(step *Step) (_ outlook, found bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	last, found := h.byHost[step.Host]
	switch {
	case !found:
		return outlook{streak: maxLookahead}, false
	case last.left > 0 && (last.to != step.Task || last.began.acts != h.acts || time.Since(last.began.at) > maxAnswerAge):
		last.outlook = outlook{}
	}
	h.byHost[step.Host] = handover{}
	return last.outlook, true
}

// leave ends a step. ahead is nil if the step had none, and goesOn is false if the host does not get to the next task.
func (h *handovers) leave(step *Step, ahead *lookahead, goesOn bool) {
	var next handover
	acted := true
	if ahead != nil {
		ahead.mu.Lock()
		next.outlook, acted = ahead.outlook, ahead.acted
		ahead.mu.Unlock()
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if acted {
		h.acts++
	}
	if _, known := h.byHost[step.Host]; ahead == nil || !known && len(step.Later) == 0 {
		return
	}
	if goesOn && next.left > 0 && len(step.Later) > 0 {
		next.to = step.Later[0]
	} else {
		next.outlook = outlook{streak: next.streak}
	}
	if h.byHost == nil {
		h.byHost = map[string]handover{}
	}
	h.byHost[step.Host] = next
}
