package webhooks

import (
	"math/rand/v2"
	"time"
)

// timing holds every delay of the outbox.
type timing struct {
	// request bounds one HTTP exchange, and shutdown the time that those in flight get to finish.
	request, shutdown time.Duration
	// An outage is retried after firstRetry, then at doubling delays up to longestRetry, until an event is giveUp old.
	firstRetry, longestRetry, giveUp time.Duration
	// refusals are the delays after which a refused delivery is tried again.
	refusals []time.Duration
	// record is how long progress is gathered before it is stored. What was sent in that time is sent again after a crash.
	record time.Duration
	// paced is unset only by tests, to ignore the receivers' rate limits.
	paced bool
}

var usualTiming = timing{
	request: 30 * time.Second, shutdown: time.Second,
	firstRetry: time.Second, longestRetry: 5 * time.Minute, giveUp: 72 * time.Hour,
	refusals: []time.Duration{time.Second, 5 * time.Second, 15 * time.Second, 40 * time.Second},
	record:   100 * time.Millisecond,
	paced:    true,
}

// fewestAttempts is what an old event gets before it is given up, as when the service itself was away for days.
const fewestAttempts = 10

// backOff is the delay after so many failures in a row, with jitter.
func (t timing) backOff(failures int) time.Duration {
	delay := min(t.firstRetry<<min(failures-1, 20), t.longestRetry)
	return delay - rand.N(delay/5+1)
}
