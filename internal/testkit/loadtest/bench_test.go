package loadtest

import (
	"flag"
	"fmt"
	"slices"
	"strconv"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
)

const patience = 20 * time.Minute

// submitAll posts the same request many times, spread over the nodes, and waits until every run has succeeded.
func submitAll(b *testing.B, nodes []*node, hooks *receiver, runs int, body object) {
	want := hooks.count("run.settled") + runs
	var posts errgroup.Group
	posts.SetLimit(8)
	for i := range runs {
		posts.Go(func() error { return nodes[i%len(nodes)].call("POST", "/v1/runs", body, nil) })
	}
	check(b, posts.Wait())
	eventually(b, "every run settles", patience, func() bool { return hooks.count("run.settled") == want })
	if failed := want - hooks.count("run.succeeded"); failed > 0 {
		b.Fatalf("%d runs did not succeed", failed)
	}
}

// BenchmarkEvents times events from the engine, through the store, to a receiver. The tasks need no host.
func BenchmarkEvents(b *testing.B) {
	const runs, hosts, tasks = 32, 50, 20
	nodes := startNodes(b, 0)
	hooks := nodes[0].subscribe("*")
	body := request(fmt.Sprintf("h[1:%d]", hosts), slices.Repeat([]object{{"debug": object{"msg": "{{ inventory_hostname }} is fine"}}}, tasks)...)
	for b.Loop() {
		submitAll(b, nodes, hooks, runs, body)
	}
	b.ReportMetric(float64(hooks.total())/b.Elapsed().Seconds(), "events/s")
	b.ReportMetric(nodes[0].metric("process_cpu_seconds_total")*1e6/float64(hooks.total()), "cpu-µs/event")
}

var nodeWorkers = flag.Int("workers", 4, "workers of each node in BenchmarkNodes")

// BenchmarkNodes times runs that wait a second on a host, so that each worker allows one a second.
func BenchmarkNodes(b *testing.B) {
	const rounds = 15
	workers := *nodeWorkers
	for count := 1; count <= 3; count++ {
		b.Run(fmt.Sprint("nodes=", count), func(b *testing.B) {
			_, inventory := startHosts(b, 1)
			nodes := startNodes(b, count, "--workers", strconv.Itoa(workers))
			hooks := nodes[0].subscribe("run.succeeded", "run.settled")
			body, runs := request(inventory, object{"command": "sleep 1"}), count*workers*rounds
			submitAll(b, nodes, hooks, count*workers, body)
			for b.Loop() {
				submitAll(b, nodes, hooks, runs, body)
			}
			b.ReportMetric(float64(b.N*runs)/b.Elapsed().Seconds(), "runs/s")
		})
	}
}
