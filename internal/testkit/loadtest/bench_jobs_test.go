package loadtest

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/playhook/playhook/internal/testkit/sshtest"
)

var (
	openJobs    = flag.Int("open-jobs", 10000, "jobs that stay open in the larger half of BenchmarkOpenJobs")
	jobEnds     = flag.Int("job-ends", 1000, "ends that each half of BenchmarkOpenJobs times")
	roundSize   = flag.Int("round", 1, "jobs of each host that end in one round of BenchmarkOpenJobs")
	betweenEnds = flag.Duration("between-ends", 20*time.Millisecond, "time from one job's end to the next")
	parkJobs    = flag.Bool("park-jobs", true, "end the processes of the jobs that stay open in BenchmarkOpenJobs")
)

const (
	jobHosts = 100
	// processesPerJob counts the command, its supervisor and its guard.
	processesPerJob = 3
	// calmTime lets the service begin to watch new jobs, and their guards reach their slowest pace.
	calmTime = 6 * time.Second
)

// BenchmarkOpenJobs times the way from a detached job's end to its webhook, with few jobs open and with many.
// Each job reads a FIFO, which the benchmark closes. Run it with -benchtime 1x.
//
// Both halves end their jobs in the same rounds, on top of those that stay open. So the hosts, which share the
// service's machine, have as many processes in one half as in the other.
func BenchmarkOpenJobs(b *testing.B) {
	var many time.Duration
	// This half goes first, so that its long launch does not lie between the two measurements.
	b.Run(fmt.Sprint("open=", *openJobs), func(b *testing.B) {
		const idleTime = 10 * time.Second
		f, staying := startFleet(b), *openJobs/jobHosts
		// The first round is of the run that has all the jobs, to show any cost that grows with a run's size.
		delays := f.timeEnds(f.launch(jobHosts, staying+*roundSize, staying))
		many = f.report(f.timeRounds(delays), *openJobs)
		before := f.node.metric("process_cpu_seconds_total")
		time.Sleep(idleTime)
		b.ReportMetric(100*(f.node.metric("process_cpu_seconds_total")-before)/idleTime.Seconds(), "idle-cpu-%")
	})
	// A round takes this half from 150 open jobs to 50.
	b.Run("open=100", func(b *testing.B) {
		const staying = 50
		f := startFleet(b)
		f.launch(staying, 1, 1)
		if few := f.report(f.timeRounds(nil), staying); many > 0 {
			b.ReportMetric(many.Seconds()/few.Seconds(), "p99-ratio")
		}
	})
}

// fleet is a node with hosts that run jobs.
type fleet struct {
	b         *testing.B
	node      *node
	hooks     *receiver
	hosts     []*sshtest.Server
	inventory []string
	lot       *parkingLot
	// items counts the items of all launches, so that each job of a host has a gate of its own.
	items int
	// cpuSeconds is what the node has spent while jobs were ending.
	cpuSeconds float64
}

func startFleet(b *testing.B) *fleet {
	// Each launch asks logind a question, for a sixth of its cost. These hosts have no logind.
	programs := b.TempDir()
	check(b, os.Symlink("/bin/false", filepath.Join(programs, "busctl")))
	b.Setenv("PATH", programs+":"+os.Getenv("PATH"))
	hosts, inventory := startHosts(b, jobHosts)
	n := startNodes(b, 0)[0]
	hooks := n.subscribe("async.ok", "async.failed", "run.succeeded", "run.failed")
	return &fleet{b: b, node: n, hooks: hooks, hosts: hosts, lot: newParkingLot(b), inventory: strings.SplitAfter(inventory, "\n")}
}

// gatedJob runs until its gate is opened.
type gatedJob struct {
	runID      string
	host, item int
}

func (f *fleet) gate(host, item int) string {
	return filepath.Join(f.hosts[host].Home, fmt.Sprint("gate", item))
}

// launch makes a run with perHost jobs on each of the first hosts. The first staying of each host are to stay open,
// and it returns the others.
func (f *fleet) launch(hosts, perHost, staying int) (ending []gatedJob) {
	first, parked := f.items, 0
	f.items += perHost
	if *parkJobs {
		parked = staying
	}
	// The jobs of the hosts at work are parked a moment after their launch.
	const unparked = 1000
	needProcesses(f.b, processesPerJob*(hosts*(perHost-parked)+unparked))
	for host := range hosts {
		for item := first; item < f.items; item++ {
			check(f.b, syscall.Mkfifo(f.gate(host, item), 0o600))
			f.b.Cleanup(func() { _ = openGate(f.gate(host, item)) })
		}
	}
	var run struct{ ID string }
	f.node.must("POST", "/v1/runs", request(strings.Join(f.inventory[:hosts], ""), object{
		"shell": fmt.Sprintf("{%% if item < %d %%}%s; {%% endif %%}exec cat gate{{ item }}", first+parked, f.lot.command()),
		"async": 7200, "poll": 0, "loop": fmt.Sprintf("{{ range(%d, %d) | list }}", first, f.items),
	}), &run)
	for left := hosts * parked; left > 0 || len(f.hooks.of(run.ID)) == 0; time.Sleep(200 * time.Millisecond) {
		left -= f.lot.park()
		if f.hooks.count("run.failed")+f.hooks.count("async.failed") > 0 {
			f.b.Fatal("a job has failed")
		}
	}
	time.Sleep(calmTime)
	for item := first + staying; item < f.items; item++ {
		for host := range hosts {
			ending = append(ending, gatedJob{run.ID, host, item})
		}
	}
	return ending
}

// timeRounds adds to delays until there are enough. Launching a job for each that ends would be more work than the ends.
func (f *fleet) timeRounds(delays []time.Duration) []time.Duration {
	for len(delays) < *jobEnds {
		delays = append(delays, f.timeEnds(f.launch(jobHosts, *roundSize, 0))...)
	}
	return delays
}

// timeEnds ends jobs of one run at a steady pace, whether or not the service keeps up, and returns each one's delay.
func (f *fleet) timeEnds(jobs []gatedJob) (delays []time.Duration) {
	type place struct{ host, item string }
	ended, want := map[place]time.Time{}, f.hooks.count("async.ok")+len(jobs)
	before, start := f.node.metric("process_cpu_seconds_total"), time.Now()
	for i, job := range jobs {
		time.Sleep(time.Until(start.Add(time.Duration(i) * *betweenEnds)))
		ended[place{fmt.Sprint("h", job.host), strconv.Itoa(job.item)}] = time.Now()
		check(f.b, openGate(f.gate(job.host, job.item)))
	}
	eventually(f.b, "the jobs report", patience, func() bool { return f.hooks.count("async.ok") == want })
	f.cpuSeconds += f.node.metric("process_cpu_seconds_total") - before
	for _, got := range f.hooks.of(jobs[0].runID) {
		if got.eventType == "async.ok" {
			delays = append(delays, got.at.Sub(ended[place{got.host, got.item}]))
		}
	}
	return delays
}

// report checks that the service still watches the jobs that were to stay, and returns the 99th percentile.
func (f *fleet) report(delays []time.Duration, staying int) time.Duration {
	if open := int(f.node.metric("playhook_jobs_open")); open != staying {
		f.b.Fatalf("%d of %d jobs are open", open, staying)
	}
	slices.Sort(delays)
	p99 := delays[len(delays)*99/100]
	f.b.ReportMetric(delays[len(delays)/2].Seconds()*1000, "p50-ms")
	f.b.ReportMetric(p99.Seconds()*1000, "p99-ms")
	f.b.ReportMetric(f.cpuSeconds*1000/float64(len(delays)), "cpu-ms/end")
	f.b.ReportMetric(f.node.peakMegabytes(), "peak-MB")
	f.b.ReportMetric(0, "ns/op")
	reportLoad(f.b)
	return p99
}

// openGate ends the job that reads the FIFO, and fails if none does.
func openGate(path string) error {
	fifo, err := os.OpenFile(path, os.O_WRONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return err
	}
	return fifo.Close()
}
