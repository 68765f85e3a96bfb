//go:build soak

package loadtest

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/jmoiron/sqlx"
	"golang.org/x/sync/errgroup"

	"github.com/playhook/playhook/internal/testkit/sshtest"
)

var (
	soakLaunches = flag.Int("runs", 10000, "launches in TestSoak, of which each tenth is a workflow of two runs")
	soakNodes    = flag.Int("nodes", 0, "nodes on PostgreSQL in TestSoak; 0 means one on SQLite")
	soakSeed     = flag.Uint64("seed", 1, "seed of the faults in TestSoak")
)

const (
	soakHosts = 4
	// submitters each keep one launch going.
	submitters = 32
	// soakRetention outlasts the time for which a submitter may be kept from reading its run.
	soakRetention = 90 * time.Second
)

type soak struct {
	*testing.T
	nodes     []*node
	hosts     []*sshtest.Server
	inventory string
	hooks     *receiver
	// disk holds the store: SQLite's files, or PostgreSQL's tables.
	disk   string
	store  *sqlx.DB
	random *rand.Rand
	faults map[string]int
}

// TestSoak works through runs amid faults. The nodes are killed during the first 70% of them; the rest
// run on the same processes, whose size is compared after the first tenth and after the last.
// The store's size is compared after 30% and at the end.
func TestSoak(t *testing.T) {
	s := &soak{T: t, random: rand.New(rand.NewPCG(*soakSeed, 0)), faults: map[string]int{}}
	s.hosts, s.inventory = startHosts(t, soakHosts)
	kept := soakRetention.String()
	flags := []string{"--retention", kept, "--audit-retention", kept, "--keep-job-files", kept}
	if s.disk = mountDisk(t); *soakNodes == 0 {
		s.nodes = startNodes(t, 0, append(flags, "--data", s.disk)...)
		s.store = sqlx.MustOpen("sqlite3", "file:"+filepath.Join(s.disk, "playhook.db")+"?mode=ro")
	} else {
		address := postgresOn(t, s.disk)
		s.nodes = startNodesOn(t, *soakNodes, append(flags, "--database", address)...)
		s.store = sqlx.MustOpen("pgx", address)
	}
	defer s.store.Close()
	s.hooks = s.nodes[0].subscribe("*")
	s.storeWorkflow()

	unused := s.size()
	began, total := time.Now(), *soakLaunches
	s.phase(0, total*3/10, true)
	earlyStore := s.storeSize()
	s.phase(total*3/10, total*7/10, true)
	s.phase(total*7/10, total*8/10, false)
	early := s.size()
	s.phase(total*8/10, total, false)
	late, lateStore := s.size(), s.storeSize()
	t.Logf("%d runs and %d workflows in %s; faults: %v; %d resumes; %d events delivered, and %d refused",
		runsIn(total), workflowsIn(total), time.Since(began).Round(time.Second), s.faults,
		s.hooks.count("run.resumed"), s.hooks.total(), s.hooks.refusals.Load())
	s.checkMarks(total)
	s.checkEvents(total)
	s.checkSize(early, late)
	s.checkStore(earlyStore, lateStore)
	s.checkReturnToRest(unused)
}

func isWorkflow(number int) bool   { return number%10 == 0 }
func workflowsIn(launches int) int { return (launches + 9) / 10 }
func runsIn(launches int) int      { return launches + workflowsIn(launches) }

// hasJobs is true of the workflows, and of as many plain runs.
func hasJobs(number int) bool { return number%5 == 0 }
func jobsIn(launches int) int { return 2 * ((launches + 4) / 5) }

// stepsOf names a launch's steps. Each appends "NUMBER-STEP" to a file on its host.
func stepsOf(number int) []string {
	if hasJobs(number) {
		return []string{"before", "polled", "detached", "after"}
	}
	return []string{"before", "after"}
}

// requestFor has the steps, for the launch in the variable "number".
func (s *soak) requestFor(steps ...string) object {
	var tasks []object
	for _, step := range steps {
		switch mark := "echo {{ number }}-" + step + " >> $HOME/marks"; step {
		case "polled":
			tasks = append(tasks, object{"shell": mark + "; sleep 0.1", "async": 600, "poll": 1})
		case "detached":
			tasks = append(tasks, object{"shell": mark + "; sleep 0.3", "async": 600, "poll": 0})
		default:
			tasks = append(tasks, object{"shell": mark})
		}
	}
	hosts := fmt.Sprintf("h{{ number %% %d }}", soakHosts)
	playbook := toJSON([]object{{"hosts": hosts, "gather_facts": false, "tasks": tasks}})
	return object{"inventory": s.inventory, "credentials": []string{"hosts"}, "playbook": playbook}
}

func (s *soak) storeWorkflow() {
	parameters := object{"properties": object{"number": object{"type": "integer", "default": 0}}}
	passedOn, n := object{"number": "parameters.number"}, s.nodes[0]
	n.must("PUT", "/v1/templates/first", object{"parameters": parameters, "run": s.requestFor("before", "polled", "detached")}, nil)
	n.must("PUT", "/v1/templates/second", object{"parameters": parameters, "run": s.requestFor("after")}, nil)
	n.must("PUT", "/v1/workflows/both", object{"parameters": parameters, "steps": object{
		"first":  object{"template": "first", "parameters": passedOn},
		"second": object{"template": "second", "parameters": passedOn, "after": object{"first": "success"}},
	}}, nil)
}

// phase does the launches from first up to limit, and waits until the receiver has had all of their events.
func (s *soak) phase(first, limit int, kills bool) {
	ctx, done := context.WithCancel(s.Context())
	var failure error
	go func() {
		defer done()
		group, ctx := errgroup.WithContext(ctx)
		group.SetLimit(submitters)
		for number := first; number < limit && ctx.Err() == nil; number++ {
			if number%5000 == 0 {
				s.Logf("%s: launch %d", time.Now().Format(time.TimeOnly), number)
			}
			group.Go(func() error { return s.carryThrough(ctx, number) })
		}
		failure = group.Wait()
	}()
	s.causeFaults(ctx, kills)
	check(s, failure)
	eventually(s, "every run has settled and been delivered", patience, func() bool {
		return s.hooks.count("run.settled") >= runsIn(limit) && s.hooks.count("workflow.succeeded") >= workflowsIn(limit)
	})
}

// carryThrough launches as a careful client does, again and again under one key, and waits for the end.
func (s *soak) carryThrough(ctx context.Context, number int) error {
	path, body := "/v1/workflows/both/launch", object{"parameters": object{"number": number}}
	if !isWorkflow(number) {
		path, body = "/v1/runs", s.requestFor(stepsOf(number)...)
		body["extra_vars"] = object{"number": number}
	}
	if number%50 == 1 {
		body["lock"] = "shared"
	}
	var run struct{ ID, Status, Reason string }
	var err error
	ctx, stop := context.WithTimeout(ctx, 5*time.Minute)
	defer stop()
	for try := number; ctx.Err() == nil; try++ {
		accepted, n := run.ID, s.nodes[try%len(s.nodes)]
		err = n.call(http.MethodPost, path+"?wait=30", body, &run, "Idempotency-Key", strconv.Itoa(number))
		switch {
		case err != nil:
			time.Sleep(100 * time.Millisecond)
		case accepted != "" && accepted != run.ID:
			return fmt.Errorf("launch %d was accepted as %s, and lost", number, accepted)
		case run.Status == "succeeded":
			return nil
		case run.Status == "failed" || run.Status == "canceled":
			return fmt.Errorf("launch %d: %+v\n%s", number, run, s.failures())
		}
	}
	return fmt.Errorf("launch %d did not end: %+v, last error: %w", number, run, err)
}

// failures is the output of the runs that have failed, as soon as a node tells it.
func (s *soak) failures() (text string) {
	var failed struct{ Items []struct{ ID, Reason string } }
	for try := 0; try < 100 && s.nodes[0].call("GET", "/v1/runs?status=failed", nil, &failed) != nil; try++ {
		time.Sleep(100 * time.Millisecond)
	}
	for _, run := range failed.Items {
		var output []byte
		err := s.nodes[0].call("GET", "/v1/runs/"+run.ID+"/output", nil, &output)
		text += fmt.Sprintf("%+v %v\n%s", run, err, output)
	}
	return text
}
