package posix

import (
	"bytes"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/playhook/playhook/executor/internal/host"
)

func FuzzSplitter(f *testing.F) {
	const mark = "\x1eNONCE"
	f.Add([]byte("out\x1eNO\n\x1e"), []byte("late"+mark), uint8(0))
	f.Add([]byte(mark+strings.Repeat("x", 99)), []byte{}, uint8(4))
	f.Fuzz(func(t *testing.T, before, after []byte, step uint8) {
		var out bytes.Buffer
		s := splitter{mark: []byte(mark), out: &out}
		var err error
		for piece := range slices.Chunk(slices.Concat(before, []byte(mark+"7 stays\n"), after), int(step)+1) {
			if err = s.feed(piece); err != nil {
				break
			}
			if len(s.held) > len(mark)+maxTrailer {
				t.Fatalf("holds %d bytes", len(s.held))
			}
		}
		if bytes.Contains(before, []byte(mark)) {
			_, _, _ = parseTrailer(s.trailer)
			return
		}
		if err != nil || !s.done || s.trailer != "7 stays" || !bytes.Equal(out.Bytes(), slices.Concat(before, after)) {
			t.Errorf("got %q and the trailer %q, %v", &out, s.trailer, err)
		}
	})
}

func FuzzJobStatus(f *testing.F) {
	f.Add([]byte("/a\nb\x00exited 3 17.5\n1 22 30 16.N bWVtbw==\nout\n"))
	f.Add([]byte("/a\x00unknown\n\n"))
	f.Fuzz(func(t *testing.T, report []byte) {
		status, err := parseJobStatus(report)
		if err == nil && (status.State == "" || !bytes.HasSuffix(report, status.Output.Stdout)) {
			t.Errorf("got %+v", status)
		}
	})
}

func TestARequestCutShortDoesNothing(t *testing.T) {
	t.Parallel()
	req, err := newRequest(host.Command{Script: "true >first\ntrue >second", Env: []string{"A=}\n}"}}, nil)
	if err != nil {
		t.Fatal(err)
	}
	whole := strings.TrimSpace(req.compound())
	for length := range len(whole) + 1 {
		sh := exec.Command("/bin/sh")
		sh.Dir, sh.Stdin = t.TempDir(), strings.NewReader("{ "+shellScript+"}\n"+whole[:length])
		_ = sh.Run()
		if made, _ := os.ReadDir(sh.Dir); (len(made) > 0) != (length == len(whole)) {
			t.Errorf("%q made %v", whole[:length], made)
		}
	}
}
