//go:build soak

package loadtest

import (
	"syscall"
	"time"

	_ "github.com/jackc/pgx/v5/stdlib"
	_ "github.com/mattn/go-sqlite3"
)

// Slack is for pools that fill up, on each node.
var measures = []struct {
	name  string
	slack float64
}{{"go_goroutines", 60}, {"process_open_fds", 30}, {"process_resident_memory_bytes", 30e6}}

// size sums the measures of all nodes, at rest.
func (s *soak) size() map[string]float64 {
	client.CloseIdleConnections()
	time.Sleep(5 * time.Second)
	size := map[string]float64{}
	for _, n := range s.nodes {
		for _, measure := range measures {
			size[measure.name] += n.metric(measure.name)
		}
	}
	return size
}

func (s *soak) checkSize(early, late map[string]float64) {
	for _, measure := range measures {
		s.Logf("%s: %.0f, then %.0f", measure.name, early[measure.name], late[measure.name])
		if late[measure.name] > early[measure.name]+measure.slack*float64(len(s.nodes)) {
			s.Errorf("%s grows", measure.name)
		}
	}
}

// checkReturnToRest finds a leak that is small enough to hide in the pools' slack. It waits for the idle connections to close.
func (s *soak) checkReturnToRest(unused map[string]float64) {
	const restTime, slack = 7 * time.Minute, 10
	var rested map[string]float64
	exceeds := func(name string) bool { return rested[name] > unused[name]+slack*float64(len(s.nodes)) }
	hasLeak := func() bool { return exceeds("go_goroutines") || exceeds("process_open_fds") }
	deadline := time.Now().Add(restTime)
	for rested = s.size(); hasLeak() && time.Now().Before(deadline); {
		rested = s.size()
	}
	s.Logf("before the first launch: %v\nat rest after the last: %v", unused, rested)
	if hasLeak() {
		s.Error("goroutines or open files are left")
	}
}

func (s *soak) storeSize() (bytes float64) {
	var disk syscall.Statfs_t
	check(s, syscall.Statfs(s.disk, &disk))
	return float64(disk.Blocks-disk.Bfree) * float64(disk.Bsize)
}

// checkStore counts rows too, since the size follows the pace of the last launches, and PostgreSQL's vacuum.
func (s *soak) checkStore(early, late float64) {
	const slack = 30e6
	s.Logf("bytes in the store: %.0f, then %.0f", early, late)
	if late > 2*early+slack {
		s.Error("the store grows")
	}
	left := s.fullTables()
	for deadline := time.Now().Add(3 * soakRetention); len(left) > 0 && time.Now().Before(deadline); left = s.fullTables() {
		time.Sleep(time.Second)
	}
	if len(left) > 0 {
		s.Errorf("retention has left these rows: %v", left)
	}
}

// fullTables counts the rows of the tables that have more than a store with no runs would.
func (s *soak) fullTables() map[string]int {
	const fewRows = 100
	listing := `SELECT name FROM sqlite_schema WHERE type = 'table'`
	if *soakNodes > 0 {
		listing = `SELECT tablename FROM pg_tables WHERE schemaname = current_schema()`
	}
	var tables []string
	check(s, s.store.Select(&tables, listing))
	full := map[string]int{}
	for _, table := range tables {
		var rows int
		if check(s, s.store.Get(&rows, `SELECT count(*) FROM "`+table+`"`)); rows > fewRows {
			full[table] = rows
		}
	}
	return full
}
