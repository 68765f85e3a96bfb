package loadtest

import (
	"bufio"
	"fmt"
	"io"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/playhook/playhook/internal/testkit/sshtest"
)

// startScriptedHosts returns the inventory of SSH servers that need no process, and one open file each.
// Each has a loopback address of its own, since a port for each would leave the service few to connect from.
func startScriptedHosts(tb testing.TB, count int, requests *atomic.Int64) string {
	var inventory strings.Builder
	port := 0
	for i := range count {
		name := fmt.Sprint("h", i)
		host := sshtest.Start(tb, sshtest.Options{
			Address: fmt.Sprintf("127.200.%d.%d:%d", i/250, 1+i%250, port), OneConnection: true,
			Program: func(stdin io.Reader, stdout, stderr io.Writer) { scriptedShell(name, requests, stdin, stdout, stderr) },
		})
		port = host.Port
		fmt.Fprintf(&inventory, "%s %s\n", name, host.Variables())
	}
	return inventory.String()
}

var endOfCommand = regexp.MustCompile(`^ph_end (\d+);`)

// scriptedShell answers the engine as a kept shell does in which every command prints the host's name.
func scriptedShell(name string, requests *atomic.Int64, stdin io.Reader, stdout, stderr io.Writer) {
	nonce := ""
	mark := func(serial, trailer string) {
		fmt.Fprintf(stderr, "\x1e%s%s\n", nonce, serial)
		fmt.Fprintf(stdout, "\x1e%s%s%s\n", nonce, serial, trailer)
	}
	for lines := bufio.NewScanner(stdin); lines.Scan(); {
		line := lines.Text()
		switch command := endOfCommand.FindStringSubmatch(line); {
		case strings.HasPrefix(line, "{ ph_nonce="):
			nonce = strings.TrimPrefix(line, "{ ph_nonce=")
			continue
		case line == "ph_ready; }":
			mark("", "1000")
			fmt.Fprintf(stdout, "\x00settings\x00\x00folder\x00/var/tmp/.playhook-%s\x00boot\x00first", nonce)
			mark("", "0 stays")
		case command != nil:
			fmt.Fprintln(stdout, name)
			mark(command[1]+".", "0 stays")
		case line == "ph_status=0; ph_reply":
			mark("", "0 stays")
		default:
			continue
		}
		requests.Add(1)
	}
}

// The benchmark means something only while the engine takes a scripted shell for a real one.
func TestAScriptedHostServesARun(t *testing.T) {
	var requests atomic.Int64
	n := startNodes(t, 0)[0]
	hooks := n.subscribe("run.succeeded", "run.settled")
	echo := object{"command": "/bin/echo {{ inventory_hostname }}", "register": "said", "failed_when": "said.stdout != inventory_hostname"}
	n.must("POST", "/v1/runs", request(startScriptedHosts(t, 2, &requests), echo, echo), nil)
	eventually(t, "the run settles", time.Minute, func() bool { return hooks.count("run.settled") == 1 })
	if hooks.count("run.succeeded") != 1 {
		t.Error("the run failed")
	}
}
