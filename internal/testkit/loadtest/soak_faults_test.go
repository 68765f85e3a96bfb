//go:build soak

package loadtest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/playhook/playhook/internal/testkit/dbtest"
)

const diskSize = "512m"

// mountDisk returns a folder on a file system of its own, which the test may fill.
func mountDisk(t *testing.T) string {
	// PostgreSQL's account could not reach a folder of t.TempDir.
	folder, err := os.MkdirTemp("", "playhook-soak-")
	check(t, err)
	t.Cleanup(func() { check(t, os.Remove(folder)) })
	if err := syscall.Mount("tmpfs", folder, "tmpfs", 0, "mode=0700,size="+diskSize); err != nil {
		t.Fatalf("mounting a disk to fill: %v. Start the test with `sudo unshare --mount`", err)
	}
	t.Cleanup(func() { check(t, syscall.Unmount(folder, syscall.MNT_DETACH)) })
	return folder
}

// postgresOn returns the URL of a new database whose tables are on the disk.
func postgresOn(t *testing.T, disk string) string {
	address := dbtest.Postgres(t)
	config, err := pgx.ParseConfig(address)
	check(t, err)
	database := config.Database
	config.Database = "postgres"
	server, err := pgx.ConnectConfig(t.Context(), config)
	check(t, err)
	defer func() { check(t, server.Close(t.Context())) }()
	var dataFolder string
	check(t, server.QueryRow(t.Context(), "SHOW data_directory").Scan(&dataFolder))
	var data syscall.Stat_t
	check(t, syscall.Stat(dataFolder, &data))
	check(t, os.Chown(disk, int(data.Uid), int(data.Gid)))
	for _, statement := range []string{
		fmt.Sprintf("CREATE TABLESPACE %s LOCATION '%s'", database, disk),
		fmt.Sprintf("ALTER DATABASE %s SET TABLESPACE %[1]s", database),
	} {
		_, err := server.Exec(t.Context(), statement)
		check(t, err)
	}
	return address
}

func (s *soak) within(longest time.Duration) time.Duration {
	return time.Duration(s.random.Int64N(int64(longest)))
}

func (s *soak) causeFaults(ctx context.Context, kills bool) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(s.within(6 * time.Second)):
		}
		switch choice := s.random.IntN(10); {
		case choice < 3 && kills:
			s.killNode(func() {})
		case choice < 3:
		case choice < 6:
			s.faults["cut connections"]++
			s.hosts[s.random.IntN(soakHosts)].Cut()
		case choice < 9:
			s.faults["receiver outages"]++
			s.hooks.failing.Store(true)
			time.Sleep(300 * time.Millisecond)
			s.hooks.failing.Store(false)
		default:
			free := s.fillDisk()
			time.Sleep(s.within(2 * time.Second))
			if kills && s.random.IntN(2) == 0 {
				s.killNode(free)
			} else {
				free()
			}
		}
	}
}

func (s *soak) killNode(meanwhile func()) {
	s.faults["kill -9"]++
	victim := s.nodes[s.random.IntN(len(s.nodes))]
	victim.kill()
	meanwhile()
	victim.start()
	if *soakNodes > 0 {
		// Taking over needs a node that has been up for some seconds.
		time.Sleep(s.within(15 * time.Second))
	}
}

func (s *soak) fillDisk() (free func()) {
	s.faults["full disks"]++
	filler, err := os.Create(filepath.Join(s.disk, "filler"))
	check(s, err)
	for block := make([]byte, 1<<20); err == nil; {
		_, err = filler.Write(block)
	}
	if !errors.Is(err, syscall.ENOSPC) {
		s.Fatal(err)
	}
	return func() { check(s, errors.Join(filler.Close(), os.Remove(filler.Name()))) }
}
