package posix

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"strconv"
	"strings"
	"time"

	"github.com/playhook/playhook/executor/internal/host"
	"github.com/playhook/playhook/executor/internal/host/keeper"
	"github.com/playhook/playhook/executor/internal/host/script"
	"github.com/playhook/playhook/executor/internal/host/transport"
)

// record is where a shell records its commands. Its folder is empty if the account can write nowhere.
type record struct {
	dir, boot string
	// relayed counts the bytes that each stream's relay has copied, and so tells where in its file the next reply starts.
	relayed [2]int
	// printed names the files that have output of the last command. The others have only its marks, and need no emptying.
	printed []string
	// repliedAt is when the last command ended. It is zero if the shell has had another request since.
	repliedAt time.Time
}

// newestPIDLifetime is how long the PID that a shell has read after one command serves for the next. An older one
// is as safe, but the shell would have to look at all processes that a busy host has made since.
const newestPIDLifetime = 100 * time.Millisecond

// noteRecord takes what record.sh has reported. The line that ended that report has come through the relays.
func (s *shell) noteRecord(report script.Report) {
	s.record = &record{dir: report["folder"], boot: report.Text("boot")}
	s.record.relayed = [2]int{transport.Stdout: len(s.mark() + "0 stays\n"), transport.Stderr: len(s.mark() + "\n")}
}

// noteReply takes the reply of a recorded command.
func (r *record) noteReply(last *reply) {
	r.printed, r.repliedAt = nil, time.Now()
	for stream, file := range [...]string{transport.Stdout: "out", transport.Stderr: "err"} {
		r.relayed[stream] += last[stream].fed
		if last[stream].hasPassed {
			r.printed = append(r.printed, file)
		}
	}
}

// RecordDir implements keeper.Shell.
func (s *shell) RecordDir() string {
	if s.record == nil {
		return ""
	}
	return s.record.dir
}

func isRecorded(cmd host.Command) bool { return cmd.Handle != nil && cmd.Handle.Dir != "" }

// nonceOf is that of the shell for which a handle was reserved.
func nonceOf(handle host.Handle) string {
	return strings.TrimPrefix(path.Base(handle.Dir), ".playhook-")
}

// tagOf follows the nonce in the marks of a recorded command.
func tagOf(serial int) string { return strconv.Itoa(serial) + "." }

// recordedReply reads a recorded command's reply, live or from its files.
func recordedReply(nonce string, serial int, stdout, stderr io.Writer) *reply {
	return newReply("\x1e"+nonce+tagOf(serial), stdout, stderr)
}

// Reserve implements host.Recoverer.
func (h *Host) Reserve(ctx context.Context) (handle host.Handle, err error) {
	// A shell that has yet to start opens its record in the same round trip.
	h.wantsRecord.Store(true)
	defer h.wantsRecord.Store(false)
	reserve := func(s *shell) error {
		if s.record == nil {
			ctx, done := keeper.Lingering(ctx)
			defer done()
			if err := h.openRecord(ctx, s); err != nil {
				return err
			}
		}
		handle = h.keeper.Reserve(s, s.record.boot)
		return nil
	}
	err = h.keeper.Use(ctx, reserve)
	if cut, ok := errors.AsType[*host.UnreachableError](err); ok && cut.MayHaveRun {
		// The kept shell had died unnoticed.
		err = h.keeper.Use(ctx, reserve)
	}
	return handle, err
}

var openRecordRequest = request{text: openRecordScript + "ph_ready\n"}

func (h *Host) openRecord(ctx context.Context, s *shell) error {
	out, err := h.runIn(ctx, s, openRecordRequest)
	if err == nil {
		s.noteRecord(script.Parse(out.Stdout))
	}
	return err
}

// runAndOpenRecord does both in one round trip.
func (h *Host) runAndOpenRecord(ctx context.Context, s *shell, req request) (host.Output, error) {
	lingering, done := keeper.Lingering(ctx)
	defer done()
	req.next = openRecordRequest.compound()
	out, err := h.runInKept(lingering, s, h.checkSettings(""), req)
	// After a failure to open it, Reserve tries again in a new shell.
	if err == nil && h.openRecord(lingering, s) == nil {
		h.keeper.Adopt(s)
	}
	return out, cmp.Or(context.Cause(ctx), err)
}

// Release implements host.Recoverer.
func (h *Host) Release(handle host.Handle) { h.keeper.Release(handle) }

func erasureScript(due []keeper.Erasure) string {
	var text strings.Builder
	for _, erasure := range due {
		text.WriteString(script.Line("ph_erase", erasure.Dir, erasure.Serial, erasure.Whole) + "\n")
	}
	return text.String()
}

func eraseRecords(ctx context.Context, s *shell, due []keeper.Erasure) error {
	_, err := s.run(ctx, request{text: erasureScript(due) + "ph_status=0; ph_reply\n"}, io.Discard, io.Discard)
	if err != nil {
		s.Close()
	}
	return err
}

// discard ends a shell that has run no command, and removes its folder.
func (s *shell) discard(ctx context.Context) {
	if dir := s.RecordDir(); dir != "" {
		// A folder that stays is empty, and is swept later.
		_ = eraseRecords(ctx, s, []keeper.Erasure{{Dir: dir, Whole: true}})
	}
	s.Close()
}

// runRecorded runs a command in the shell for which its handle was reserved, or not at all.
func (h *Host) runRecorded(ctx context.Context, cmd host.Command) (host.Output, error) {
	if cmd.Stdout != nil {
		return host.Output{}, errors.New("the output of a command with a handle cannot be streamed")
	}
	handle, check := *cmd.Handle, h.checkSettings(tagOf(cmd.Handle.Serial))
	if _, rewinds := cmd.Stdin.(io.Seeker); isLarge(cmd) || cmd.Stdin != nil && !rewinds {
		// A refusal must come before the input is used up.
		text := `[ -e "$ph_folder/started" ] || ph_refuse` + "\nph_status=0; ph_reply\n"
		_, err := h.runReserved(ctx, handle, h.checkSettings(""), request{text: text})
		if cut, ok := errors.AsType[*host.UnreachableError](err); errors.Is(err, errRefused) || ok && cut.MayHaveRun {
			return host.Output{}, host.ErrNotStarted
		} else if err != nil {
			return host.Output{}, err
		}
		check = ""
	}
	req, err := h.recordedRequest(ctx, cmd)
	if err != nil {
		return host.Output{}, err
	}
	out, err := h.runReserved(ctx, handle, check, req)
	if errors.Is(err, errRefused) {
		if req.tmp != nil && req.tmp.exists {
			// The next try reports what keeps this from working.
			_, _ = h.Run(ctx, host.Command{Script: tmpScript + "ph_remove_tmp " + req.tmp.name, Probe: true})
		}
		return host.Output{}, host.NotStarted(cmd)
	}
	return out, err
}

func (h *Host) runReserved(ctx context.Context, handle host.Handle, check string, req request) (out host.Output, err error) {
	err = h.keeper.Use(ctx, func(s *shell) (err error) {
		if s.RecordDir() != handle.Dir {
			return errRefused
		}
		if req.serial > 0 {
			req.text = s.recording(req, check)
		} else {
			req.text = check + req.text
		}
		out, err = h.runInKept(ctx, s, "", req)
		if max(s.record.relayed[transport.Stdout], s.record.relayed[transport.Stderr]) > maxRelayed {
			// The relay's file has no room for another whole reply.
			s.Close()
		}
		return err
	})
	return out, err
}

// recordedRequest sends ahead what is large, so that no cut connection can leave the command with half of its input.
func (h *Host) recordedRequest(ctx context.Context, cmd host.Command) (request, error) {
	tmp, err := h.stage(ctx, cmd)
	if err != nil {
		return request{}, err
	}
	prelude := ""
	if isLarge(cmd) {
		input := host.Quote(cmd.Handle.Dir + "/input")
		store := fmt.Sprintf("cat >%[1]s && [ $(wc -c <%[1]s) = %[2]d ] || { rm -f %[1]s; exit 1; }", input, cmd.StdinSize)
		if err := h.sendAhead(ctx, "the command's input", store, cmd.Stdin, cmd.StdinSize); err != nil {
			return request{}, err
		}
		prelude = "exec <" + input + "; rm -f " + input + "\n"
	}
	body, err := subshell(cmd, tmp, prelude)
	body += "; ph_note_status $?"
	if len(cmd.Program) > 0 && tmp == nil && cmd.Stdin == nil && cmd.Dir == "" && len(cmd.Env) == 0 {
		body = fmt.Sprintf("if ph_can_spawn %s; then ph_spawn %s; else %s; fi", host.Quote(cmd.Program[0]), host.QuoteAll(cmd.Program...), body)
	}
	return request{text: body, serial: cmd.Handle.Serial, tmp: tmp}, err
}

// recording is the text that claims and runs a recorded request, whose own text only runs its command and notes the status.
func (s *shell) recording(req request, check string) string {
	r := s.record
	claim := script.Line("ph_claim", req.serial, r.relayed[transport.Stdout], r.relayed[transport.Stderr], r.printed)
	if time.Since(r.repliedAt) > newestPIDLifetime {
		req.text = readNewestPID + req.text
	}
	return fmt.Sprintf("{ %s%s || ph_refuse %s\n%s\nph_end %d; } >&8 4>&9 || ph_leave\n",
		check, claim, tagOf(req.serial), req.text, req.serial)
}
