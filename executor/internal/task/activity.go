package task

import (
	"context"
	"sync"

	"github.com/playhook/playhook/executor/internal/journal"
)

// activity gives up the run's worker whenever all of its tasks in flight are only waiting.
type activity struct {
	mu            sync.Mutex
	busy, waiting int
	resting       bool
}

// shift changes the counts, and rests or wakes to match. It holds the lock while it wakes, which stops all other work too.
func (a *activity) shift(ctx context.Context, sink journal.Sink, busy, waiting int) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.busy += busy
	a.waiting += waiting
	switch {
	case a.busy == 0 && a.waiting > 0 && !a.resting:
		a.resting = true
		sink.Rest()
	case busy > 0 && a.resting:
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if err := sink.Wake(ctx); err != nil {
			if ctx.Err() != nil {
				return context.Cause(ctx)
			}
			return err
		}
		a.resting = false
	}
	return nil
}

func (a *activity) during(ctx context.Context, sink journal.Sink, work func() error) error {
	err := a.shift(ctx, sink, 1, 0)
	if err == nil {
		err = work()
	}
	_ = a.shift(ctx, sink, -1, 0)
	return err
}

func (a *activity) pause(ctx context.Context, sink journal.Sink, wait func(context.Context) error) error {
	_ = a.shift(ctx, sink, -1, 1)
	err := wait(ctx)
	if woken := a.shift(ctx, sink, 1, -1); err == nil {
		err = woken
	}
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}
