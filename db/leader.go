package db

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/riverqueue/river"
)

const leaderPoll = 500 * time.Millisecond

// Lead calls work each time this node becomes the leader, with a context that ends when it no longer is.
// On SQLite that is once, at once. On PostgreSQL another node leads within about 20 seconds of the leader's death;
// a leader that was frozen may act for a moment after it wakes. Lead returns when ctx has ended and work has returned.
func (d *DB) Lead(ctx context.Context, work func(context.Context)) {
	if d.cluster == nil {
		work(ctx)
		<-ctx.Done()
		return
	}
	for ctx.Err() == nil {
		if term, _ := d.termLeft(ctx); term > 0 {
			d.leadForTerm(ctx, term, work)
		}
		pause(ctx, leaderPoll)
	}
}

func (d *DB) leadForTerm(ctx context.Context, term time.Duration, work func(context.Context)) {
	var working sync.WaitGroup
	defer working.Wait()
	ctx, resign := context.WithCancel(ctx)
	defer resign()
	// While the database is away nobody else is elected, so the term is served out.
	expiry := time.AfterFunc(term, resign)
	defer expiry.Stop()
	working.Go(func() { work(ctx) })
	for pause(ctx, leaderPoll) {
		if left, err := d.termLeft(ctx); err == nil {
			expiry.Reset(left)
		}
	}
}

// termLeft is how long River's election of this node lasts; zero if it is not the leader.
func (d *DB) termLeft(ctx context.Context) (time.Duration, error) {
	asked := time.Now()
	var seconds float64
	err := d.read(ctx).get(&seconds, `SELECT extract(epoch FROM expires_at - now())::float8 FROM river_leader WHERE leader_id = ?`, d.node)
	if err != nil && !errors.Is(err, ErrNotFound) {
		return 0, err
	}
	return max(0, time.Duration(seconds*float64(time.Second))-time.Since(asked)), nil
}

type periodicArgs struct {
	Name string `json:"name"`
}

func (periodicArgs) Kind() string { return "playhook_periodic" }

// Every calls work at the start and then at each interval, on one node of those that called Every with this name,
// and logs its errors. Calls overlap only on different nodes, when one outlasts the interval.
// Every returns when ctx has ended and work has returned.
func (d *DB) Every(ctx context.Context, name string, interval time.Duration, work func(context.Context) error) {
	due := make(chan struct{}, 1)
	var ticks <-chan time.Time
	if c := d.cluster; c != nil {
		c.periodic.Store(name, due)
		defer c.periodic.Delete(name)
		schedule := c.river.PeriodicJobs().Add(river.NewPeriodicJob(river.PeriodicInterval(interval), func() (river.JobArgs, *river.InsertOpts) {
			return periodicArgs{Name: name}, &river.InsertOpts{Queue: periodicQueue}
		}, &river.PeriodicJobOpts{RunOnStart: true}))
		defer c.river.PeriodicJobs().Remove(schedule)
	} else {
		ticker := time.NewTicker(interval)
		defer ticker.Stop()
		ticks = ticker.C
		signal(due)
	}
	for {
		select {
		case <-ctx.Done():
			return
		case <-due:
		case <-ticks:
		}
		if err := work(ctx); err != nil && ctx.Err() == nil {
			d.log.Warn("periodic work failed", "name", name, "error", err)
		}
	}
}

func (c *cluster) workPeriodic(_ context.Context, job *river.Job[periodicArgs]) error {
	if due, ok := c.periodic.Load(job.Args.Name); ok {
		signal(due.(chan struct{}))
	}
	return nil
}
