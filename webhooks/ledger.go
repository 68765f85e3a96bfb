package webhooks

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/playhook/playhook/db"
)

const (
	// maxUnrecorded stops deliveries while the store cannot keep up, since a crash would repeat them all.
	maxUnrecorded = 20000
	// recordTimeout bounds the wait for the store's writer, which a shutdown does not cut short.
	recordTimeout = 5 * time.Second
)

// trackEnd says that a track is finished.
type trackEnd struct {
	webhookID string
	track     trackID
	// mayRecur means that the store may hold the same backlog again by now.
	mayRecur bool
}

type deliveryKey struct {
	webhookID, runID string
	seq              int64
}

// entries is progress that is not yet stored.
type entries struct {
	progress map[string]*db.OutboxProgress
	// places says where each delivery is in its webhook's list.
	places map[deliveryKey]int
	ends   []trackEnd
}

// ledger gathers the receivers' progress and stores it in the background, so that no delivery waits for the disk.
type ledger struct {
	outbox  *Outbox
	changed chan struct{}
	// stored holds a value when takeEnds has something to give.
	stored chan struct{}
	quit   context.CancelFunc
	done   chan struct{}

	mu         sync.Mutex
	open       entries
	storedEnds []trackEnd
}

func startLedger(o *Outbox) *ledger {
	ctx, quit := context.WithCancel(context.Background())
	l := &ledger{outbox: o, changed: make(chan struct{}, 1), stored: make(chan struct{}, 1), quit: quit, done: make(chan struct{})}
	l.take()
	go func() {
		defer close(l.done)
		for ctx.Err() == nil {
			select {
			case <-l.changed:
				sleep(ctx, o.timing.record)
				l.store(ctx, l.take())
			case <-ctx.Done():
			}
		}
		l.store(ctx, l.take())
	}()
	return l
}

// stop stores what is left.
func (l *ledger) stop() {
	l.quit()
	<-l.done
}

func (l *ledger) take() entries {
	l.mu.Lock()
	defer l.mu.Unlock()
	taken := l.open
	l.open = entries{progress: map[string]*db.OutboxProgress{}, places: map[deliveryKey]int{}}
	return taken
}

// store keeps trying while the store is away and ctx lasts.
func (l *ledger) store(ctx context.Context, taken entries) {
	var progress []db.OutboxProgress
	for _, one := range taken.progress {
		progress = append(progress, *one)
	}
	for len(progress) > 0 {
		writing, cancel := context.WithTimeout(context.WithoutCancel(ctx), recordTimeout)
		err := l.outbox.store.RecordProgress(writing, progress)
		cancel()
		if err == nil {
			break
		}
		l.outbox.log.Warn("deliveries cannot be recorded, and may be repeated", "error", err)
		if passing := errors.Is(err, db.ErrUnavailable) || errors.Is(err, context.DeadlineExceeded); !passing || !sleep(ctx, l.outbox.timing.firstRetry) {
			// The tracks are not forgotten, or their stale cursors would start them again and again.
			return
		}
	}
	if len(taken.ends) > 0 {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.storedEnds = append(l.storedEnds, taken.ends...)
		signal(l.stored)
	}
}

func (l *ledger) takeEnds() []trackEnd {
	l.mu.Lock()
	defer l.mu.Unlock()
	ends := l.storedEnds
	l.storedEnds = nil
	return ends
}

func (l *ledger) awaitRoom(ctx context.Context) error {
	for {
		l.mu.Lock()
		unrecorded := len(l.open.places)
		l.mu.Unlock()
		if unrecorded < maxUnrecorded {
			return nil
		}
		if !sleep(ctx, l.outbox.timing.record) {
			return ctx.Err()
		}
	}
}

func (l *ledger) edit(webhookID string, change func(*db.OutboxProgress)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.open.progress[webhookID] == nil {
		l.open.progress[webhookID] = &db.OutboxProgress{WebhookID: webhookID, Cursors: map[string]int64{}}
	}
	change(l.open.progress[webhookID])
	signal(l.changed)
}

func (l *ledger) log(webhookID string, delivery db.Delivery) {
	l.edit(webhookID, func(p *db.OutboxProgress) {
		key := deliveryKey{webhookID, delivery.RunID, delivery.Seq}
		if place, ok := l.open.places[key]; ok {
			delivery.Attempts += p.Deliveries[place].Attempts
			p.Deliveries[place] = delivery
			return
		}
		l.open.places[key], p.Deliveries = len(p.Deliveries), append(p.Deliveries, delivery)
	})
}

func (l *ledger) advance(webhookID, runID string, seq int64) {
	l.edit(webhookID, func(p *db.OutboxProgress) { p.Cursors[runID] = seq })
}

func (l *ledger) finish(end trackEnd) {
	l.edit(end.webhookID, func(p *db.OutboxProgress) {
		if end.track.replay == 0 {
			delete(p.Cursors, end.track.run)
			p.Finished = append(p.Finished, end.track.run)
		}
		l.open.ends = append(l.open.ends, end)
	})
}

func (l *ledger) setHealth(webhook *db.Webhook, health db.WebhookHealth) {
	l.edit(webhook.ID, func(p *db.OutboxProgress) { p.Health, p.Revision = &health, webhook.Revision })
}

func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// sleep returns false if ctx ends first.
func sleep(ctx context.Context, duration time.Duration) bool {
	select {
	case <-time.After(duration):
		return true
	case <-ctx.Done():
		return false
	}
}
