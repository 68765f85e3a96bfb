package webhooks

import (
	"context"
	"sync"
)

// namedLocks is a lock for each name. Its zero value is ready to use.
type namedLocks struct {
	// held maps the name of each lock that is held to a channel that its release closes.
	held sync.Map
}

func (l *namedLocks) lock(ctx context.Context, name string) (release func(), err error) {
	released := make(chan struct{})
	for {
		other, taken := l.held.LoadOrStore(name, released)
		if !taken {
			return func() {
				l.held.Delete(name)
				close(released)
			}, nil
		}
		select {
		case <-other.(chan struct{}):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}
