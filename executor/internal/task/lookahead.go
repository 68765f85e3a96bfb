package task

import (
	"context"
	"sync"

	"github.com/playhook/playhook/executor/internal/host"
	"github.com/playhook/playhook/executor/internal/host/script"
)

const (
	// maxLookahead is how many later items and tasks one round trip observes.
	maxLookahead = 31
	// lookaheadGrowth is how many are observed for each in a row that has only observed.
	// So a run that keeps changing its host wastes little.
	lookaheadGrowth = 4
)

// lookahead lets a step observe its host for later items and tasks too, in one round trip.
//
// It rehearses them, to learn what they will ask. Each is still evaluated and decided in its turn, and gets an early
// answer only to the very question that it then asks. The answers are dropped as soon as the step does anything else
// on a host or in a lookup, so the run acts as if the items and tasks that only observed had taken no time.
type lookahead struct {
	// loop is nil for a task that has none.
	loop *loop
	// mu guards what follows, since a plugin's lookups may come from another goroutine.
	mu sync.Mutex
	outlook
	// asked is the latest item that has asked. Its further questions go to the host.
	asked int
	// acted means that the step has done more than take first looks.
	acted bool
	// misled means that the step has found early answers that were for another host or environment.
	misled bool
}

// outlook is what a host has told ahead of time.
type outlook struct {
	// batch, unless nil, has the answers that on gave for the next left questions.
	batch *script.Batch
	on    taskHost
	left  int
	// began is when the batch was sent.
	began moment
	// streak counts the items and tasks in a row that have only observed.
	streak int
}

// lookAhead gives the step a lookahead, if it has anything to share a look with.
func (x *execution) lookAhead() {
	if !x.mayBeRehearsed() {
		return
	}
	if from, found := x.run.handovers.take(x.step); found || x.step.Task.Loop != nil || len(x.step.Later) > 0 {
		x.ahead = &lookahead{outlook: from, asked: -1}
	}
}

// forget drops the answers, since the host may be about to change. A nil lookahead has none.
func (l *lookahead) forget() {
	if l != nil {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.outlook, l.acted = outlook{}, true
	}
}

// ask answers a probe of the attempt's module.
func (l *lookahead) ask(ctx context.Context, a *attempt, use *use, question *script.Script) (host.Output, error) {
	batch, reach, isFirst := l.take(a.item.index, use.host)
	// An item's timeout must not count the time of others.
	if !isFirst || a.item.timeout > 0 {
		return use.host.run(ctx, question.Probe())
	}
	if batch == nil {
		batch = script.NewBatch(question)
		later := a.rehearseWhatFollows(ctx, l.loop, use.host, reach)
		for _, question := range later {
			batch.Add(question)
		}
		began := a.run.handovers.now()
		out, err := use.host.runShowing(ctx, batch.Probe(), question.Probe())
		if err != nil {
			l.forget()
			return out, err
		}
		batch.Read(out)
		l.keep(batch, use.host, len(later), began)
	}
	if out, found := batch.Answer(question); found {
		return out, nil
	}
	return use.host.run(ctx, question.Probe())
}

// reach is how many items of the step's own loop a batch may cover, and how many items and tasks in all.
type reach struct{ own, all int }

// take returns the batch that has observed for an item, or else how far a new one should reach.
func (l *lookahead) take(index int, on taskHost) (batch *script.Batch, far reach, isFirst bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if index == l.asked {
		return nil, reach{}, false
	}
	if l.left > 0 && on.isLike(l.on) {
		batch = l.batch
		l.left--
	} else if l.left > 0 {
		l.outlook, l.misled = outlook{}, true
	}
	earned := min(lookaheadGrowth*l.streak, maxLookahead)
	far = reach{own: maxLookahead, all: earned}
	if l.acted || l.misled {
		far = reach{own: earned}
	}
	l.asked = index
	l.streak++
	return batch, far, true
}

func (l *lookahead) keep(batch *script.Batch, on taskHost, left int, began moment) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.batch, l.on, l.left, l.began = batch, on, left, began
}
