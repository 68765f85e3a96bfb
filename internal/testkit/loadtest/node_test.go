package loadtest

import (
	"bytes"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/playhook/playhook/internal/testkit/dbtest"
	"github.com/playhook/playhook/internal/testkit/sshtest"
)

const adminToken = "load-test-admin-token-0123456789abcdef"

var client = &http.Client{Timeout: 2 * time.Minute, Transport: &http.Transport{MaxIdleConnsPerHost: 64}}

type object = map[string]any

// node is one `playhook serve`.
type node struct {
	tb      testing.TB
	url     string
	command []string
	key     string
	log     *os.File
	process *exec.Cmd
}

func program(tb testing.TB) string {
	if path := os.Getenv("PLAYHOOK_BIN"); path != "" {
		return path
	}
	path := filepath.Join(tb.TempDir(), "playhook")
	if output, err := exec.Command("go", "build", "-o", path, "../../../cmd/playhook").CombinedOutput(); err != nil {
		tb.Fatalf("%v: %s", err, output)
	}
	return path
}

// startNodes starts count nodes on PostgreSQL, or for zero one on SQLite, with the hosts' key as the credential "hosts".
func startNodes(tb testing.TB, count int, flags ...string) []*node {
	if count > 0 {
		flags = append(flags, "--database", dbtest.Postgres(tb))
	}
	return startNodesOn(tb, max(count, 1), flags...)
}

// startNodesOn starts nodes on the store that the flags name.
func startNodesOn(tb testing.TB, count int, flags ...string) []*node {
	path, key := program(tb), base64.StdEncoding.EncodeToString([]byte((rand.Text() + rand.Text())[:32]))
	nodes := make([]*node, count)
	for i := range nodes {
		port, err := dbtest.FreePort()
		check(tb, err)
		log, err := os.Create(filepath.Join(tb.TempDir(), "log"))
		check(tb, err)
		address := fmt.Sprint("127.0.0.1:", port)
		n := &node{tb: tb, url: "http://" + address, key: key, log: log}
		n.command = append([]string{path, "serve", "--listen", address, "--data", tb.TempDir()}, flags...)
		tb.Cleanup(n.close)
		n.start()
		nodes[i] = n
	}
	nodes[0].must("PUT", "/v1/credentials/hosts", object{"kind": "ssh", "private_key": sshtest.PrivateKey()}, nil)
	return nodes
}

func (n *node) start() {
	n.process = exec.Command(n.command[0], n.command[1:]...)
	n.process.Env = append(os.Environ(), "PLAYHOOK_ADMIN_TOKEN="+adminToken, "PLAYHOOK_SECRET_KEY="+n.key)
	n.process.Stdout, n.process.Stderr = n.log, n.log
	check(n.tb, n.process.Start())
	eventually(n.tb, "the node is ready", time.Minute, func() bool { return n.call("GET", "/readyz", nil, nil) == nil })
}

func (n *node) kill() {
	_ = n.process.Process.Kill()
	_ = n.process.Wait()
}

func (n *node) close() {
	n.kill()
	check(n.tb, n.log.Close())
	if log, err := os.ReadFile(n.log.Name()); err == nil && n.tb.Failed() {
		n.tb.Logf("the end of the node's log:\n%s", log[max(0, len(log)-4000):])
	}
}

// call decodes the reply into a *[]byte as it is, and into anything else as JSON. Headers are names and values in turn.
func (n *node) call(method, path string, body, reply any, headers ...string) error {
	var encoded []byte
	if body != nil {
		encoded = []byte(toJSON(body))
	}
	request, err := http.NewRequest(method, n.url+path, bytes.NewReader(encoded))
	if err != nil {
		return err
	}
	headers = append(headers, "Authorization", "Bearer "+adminToken, "Content-Type", "application/json")
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode >= 300 {
		err = fmt.Errorf("%s %s: %s: %s", method, path, response.Status, text)
	}
	if raw, ok := reply.(*[]byte); ok {
		*raw = text
	} else if err == nil && reply != nil {
		err = json.Unmarshal(text, reply)
	}
	return err
}

func (n *node) must(method, path string, body, reply any) {
	n.tb.Helper()
	check(n.tb, n.call(method, path, body, reply))
}

// metric reads a sample that has no labels.
func (n *node) metric(name string) float64 {
	var text []byte
	n.must("GET", "/metrics", nil, &text)
	sample := regexp.MustCompile(`(?m)^` + name + ` (\S+)$`).FindSubmatch(text)
	if sample == nil {
		n.tb.Fatalf("there is no metric %s", name)
	}
	value, err := strconv.ParseFloat(string(sample[1]), 64)
	check(n.tb, err)
	return value
}

// startHosts returns SSH servers named h0, h1 and so on, and their inventory.
func startHosts(tb testing.TB, count int) ([]*sshtest.Server, string) {
	hosts := make([]*sshtest.Server, count)
	var inventory strings.Builder
	for i := range hosts {
		hosts[i] = sshtest.Start(tb, sshtest.Options{})
		fmt.Fprintf(&inventory, "h%d %s\n", i, hosts[i].Variables())
	}
	return hosts, inventory.String()
}

// request is a run of one play on all hosts.
func request(inventory string, tasks ...object) object {
	playbook := toJSON([]object{{"hosts": "all", "gather_facts": false, "tasks": tasks}})
	return object{"inventory": inventory, "credentials": []string{"hosts"}, "playbook": playbook}
}

func toJSON(value any) string {
	text, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(text)
}

func check(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func eventually(tb testing.TB, what string, patience time.Duration, done func() bool) {
	tb.Helper()
	for deadline := time.Now().Add(patience); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			tb.Fatalf("not within %s: %s", patience, what)
		}
	}
}
