package posix

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/playhook/playhook/executor/internal/host"
	"github.com/playhook/playhook/executor/internal/host/transport"
)

const (
	// checkInterval is how often a listener looks for the ends that no guard has told it of.
	checkInterval = 2 * time.Second
	// A guard fails to tell only if it is killed or its record is deleted, so many guarded jobs take turns at
	// being checked: minChecks each time, or as many as give each its turn within maxCheckRounds.
	minChecks, maxCheckRounds = 5, 15
)

// watcher has two shells: one answers questions, and the other speaks only when a job has ended.
type watcher struct {
	asker *Host
	// listener is nil until it is needed.
	listener *listener
}

// Watcher makes a watcher of the account's jobs, which has shells of its own.
func (h *Host) Watcher() host.Watcher { return &watcher{asker: New(h.config)} }

func (w *watcher) Collect(ctx context.Context, ref host.JobRef) (host.JobStatus, error) {
	return w.asker.jobStatus(ctx, ref, true)
}

func (w *watcher) Remove(ctx context.Context, ref host.JobRef) error {
	_, err := w.asker.RemoveJob(ctx, ref)
	return err
}

func (w *watcher) Disown(ctx context.Context, ref host.JobRef) error {
	_, err := w.asker.succeed(ctx, "disowning the job", jobCommand(ref, controlScript+"ph_disown"))
	return err
}

func (w *watcher) Notify(ctx context.Context, ref host.JobRef) (<-chan struct{}, error) {
	if w.listener != nil {
		if ended := w.listener.add(ref); ended != nil {
			return ended, nil
		}
	}
	s, _, err := w.asker.startShell(ctx, "", nil)
	if err != nil {
		return nil, err
	}
	s.write("{ " + watchScript + "}\n")
	w.listener = &listener{shell: s, waiting: map[int]*awaited{}}
	ended := w.listener.add(ref)
	go w.listener.listen()
	go w.listener.check()
	return ended, nil
}

func (w *watcher) Close() error {
	if w.listener != nil {
		w.listener.shell.Close()
	}
	return w.asker.Close()
}

// listener is a shell that runs job_watch.sh.
type listener struct {
	shell *shell
	// writing keeps two requests apart.
	writing sync.Mutex

	mu   sync.Mutex
	last int
	// checks counts the checks of guarded jobs.
	checks int
	// waiting is nil once the shell has gone.
	waiting map[int]*awaited
}

// awaited is a job whose end a listener waits for.
type awaited struct {
	ref   host.JobRef
	ended chan struct{}
	// guarded means that its guard will tell of its end.
	guarded bool
	// checked is the listener's count of checks at its latest one.
	checked int
}

// add gives nil if the shell has gone.
func (l *listener) add(ref host.JobRef) <-chan struct{} {
	l.mu.Lock()
	if l.waiting == nil {
		l.mu.Unlock()
		return nil
	}
	l.last++
	number, ended := l.last, make(chan struct{})
	l.waiting[number] = &awaited{ref: ref, ended: ended, checked: l.checks}
	l.mu.Unlock()
	l.send(fmt.Sprintf("%sph_watch %d\n", locate(ref), number))
	return ended
}

func (l *listener) send(text string) {
	l.writing.Lock()
	defer l.writing.Unlock()
	l.shell.write(request{text: text}.compound())
}

func (l *listener) check() {
	// A run starts the listeners of all its hosts together. Their checks would then come in bursts.
	ticker := time.NewTicker(checkInterval - rand.N(checkInterval/2))
	defer ticker.Stop()
	for {
		select {
		case <-l.shell.closed:
			return
		case <-ticker.C:
			ticker.Reset(checkInterval)
		}
		var text strings.Builder
		for number, ref := range l.nextToCheck() {
			fmt.Fprintf(&text, "%sph_check %d\n", locate(ref), number)
		}
		if text.Len() > 0 {
			l.send(text.String())
		}
	}
}

// nextToCheck returns the jobs that no guard will tell of, and those of the others that have waited longest.
func (l *listener) nextToCheck() map[int]host.JobRef {
	l.mu.Lock()
	defer l.mu.Unlock()
	due := map[int]host.JobRef{}
	var guarded []int
	for number, job := range l.waiting {
		if job.guarded {
			guarded = append(guarded, number)
		} else {
			due[number] = job.ref
		}
	}
	slices.SortFunc(guarded, func(a, b int) int { return cmp.Compare(l.waiting[a].checked, l.waiting[b].checked) })
	share := max(minChecks, (len(guarded)+maxCheckRounds-1)/maxCheckRounds)
	for _, number := range guarded[:min(share, len(guarded))] {
		l.checks++
		due[number], l.waiting[number].checked = l.waiting[number].ref, l.checks
	}
	return due
}

func (l *listener) listen() {
	pending := ""
	for chunk := range l.shell.chunks {
		if chunk.Stream != transport.Stdout {
			continue
		}
		lines := strings.Split(pending+string(chunk.Data), "\n")
		if pending = lines[len(lines)-1]; len(pending) > maxTrailer {
			break
		}
		for _, line := range lines[:len(lines)-1] {
			l.hear(line)
		}
	}
	l.shell.Close()
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, job := range l.waiting {
		close(job.ended)
	}
	l.waiting = nil
}

// hear takes a line that job_watch.sh has printed.
func (l *listener) hear(line string) {
	digits, guarded := strings.CutSuffix(line, " guarded")
	number, _ := strconv.Atoi(digits)
	l.mu.Lock()
	defer l.mu.Unlock()
	switch job := l.waiting[number]; {
	case job == nil:
	case guarded:
		job.guarded = true
	default:
		close(job.ended)
		delete(l.waiting, number)
	}
}
