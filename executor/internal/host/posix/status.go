package posix

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/playhook/playhook/executor/internal/host"
	"github.com/playhook/playhook/executor/internal/host/transport"
)

// signalRemark is what dash says of a program that a signal has killed: the name that glibc or musl gives the signal.
var signalRemark = regexp.MustCompile(`(Hangup|Quit|Illegal instruction|Trace/breakpoint trap|Aborted|Bus error|Killed|` +
	`Floating point exception|Arithmetic exception|Segmentation fault|Alarm clock|Terminated|Stack fault|EMT trap|` +
	`(CPU time|File size) limit exceeded|(Virtual|Profiling) timer expired|I/O possible|Power failure|Bad system call|` +
	`(User defined|Real-time|Unknown) signal \d+|RT\d+)( \(core dumped\))?\n`)

// status is how a command ended, as its shell tells it.
type status struct {
	exitCode int
	// remarked means that the shell has added a signalRemark to the command's stderr. See spawn.sh.
	remarked bool
}

func parseStatus(text string) (status, error) {
	number, remarked := strings.CutSuffix(text, ",remarked")
	exitCode, err := strconv.Atoi(number)
	return status{exitCode, remarked}, err
}

// output is that of a command with this status, whose streams were written to stdout and stderr.
func (s status) output(stdout, stderr *transport.Capture) host.Output {
	out := transport.Captured(stdout, stderr)
	out.ExitCode = s.exitCode
	if s.remarked && !stderr.Truncated {
		// The program's children may have printed after the remark.
		if found := signalRemark.FindAllIndex(out.Stderr, -1); found != nil {
			last := found[len(found)-1]
			out.Stderr = slices.Delete(out.Stderr, last[0], last[1])
		}
	}
	return out
}
