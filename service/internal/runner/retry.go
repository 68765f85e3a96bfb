package runner

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"sync"
	"time"

	"github.com/playhook/playhook/db"
)

const (
	firstBackoff = 25 * time.Millisecond
	maxBackoff   = time.Second
	// oddTries is how often an error of no known kind is tried, in case it is an outage in disguise.
	oddTries = 6
)

// retry repeats an operation on the store for as long as that is unavailable.
func (r *Runner) retry(ctx context.Context, what string, operation func(context.Context) error) error {
	odd := 0
	for backoff := firstBackoff; ; backoff = min(2*backoff, maxBackoff) {
		err := operation(ctx)
		switch {
		case err == nil, errors.Is(err, db.ErrLeaseLost), errors.Is(err, db.ErrConflict), errors.Is(err, db.ErrNotFound):
			return err
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case !errors.Is(err, db.ErrUnavailable):
			if odd++; odd == oddTries {
				return err
			}
		case backoff == firstBackoff:
			r.log.Warn("waiting for the store", "doing", what, "error", err)
		}
		if !pause(ctx, backoff) {
			return context.Cause(ctx)
		}
	}
}

// insist is retry for an operation that nobody waits for.
func (r *Runner) insist(ctx context.Context, what string, operation func(context.Context) error) {
	if err := r.retry(ctx, what, operation); err != nil && ctx.Err() == nil {
		r.log.Error("the store refused", "doing", what, "error", err)
	}
}

// fetch is retry for an operation that returns a value.
func fetch[T any](ctx context.Context, r *Runner, what string, operation func(context.Context) (T, error)) (value T, err error) {
	err = r.retry(ctx, what, func(ctx context.Context) (err error) {
		value, err = operation(ctx)
		return err
	})
	return value, err
}

// contain turns a panic into an error, so that one run's fault spares the others.
// The error leaves out the panic's value, which is not redacted.
func contain(log *slog.Logger, operation func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			log.Error("contained a panic", "cause", fmt.Sprint(cause), "stack", string(debug.Stack()))
			err = errors.New("internal error; the service's log has the details")
		}
	}()
	return operation()
}

// pause waits, and reports whether ctx is still alive.
func pause(ctx context.Context, duration time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(duration):
		return true
	}
}

func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// activity counts work in progress. Unlike a WaitGroup it may rise from zero while it is waited for.
type activity struct {
	mu      sync.Mutex
	count   int
	waiters []chan struct{}
}

func (a *activity) begin() (end func()) {
	a.add(1)
	return func() { a.add(-1) }
}

func (a *activity) idle() <-chan struct{} {
	defer a.begin()()
	a.mu.Lock()
	defer a.mu.Unlock()
	waiter := make(chan struct{})
	a.waiters = append(a.waiters, waiter)
	return waiter
}

func (a *activity) add(delta int) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.count += delta; a.count == 0 {
		for _, waiter := range a.waiters {
			close(waiter)
		}
		a.waiters = nil
	}
}
