package posix

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/playhook/playhook/executor/internal/host"
	"github.com/playhook/playhook/executor/internal/host/script"
	"github.com/playhook/playhook/executor/internal/host/transport"
	"github.com/playhook/playhook/executor/internal/trace"
)

const (
	// maxFlushTime is how long the relays may take to store the last output of a command that has ended.
	maxFlushTime = 10 * time.Second
	flushPause   = 100 * time.Millisecond
)

var errOutputMissing = &host.LostError{Why: "it has ended, but its host could not store all of its output"}

// whyLost explains the states of recover.sh that give no result.
var whyLost = map[string]string{
	"begun":    "its shell has gone without a result, as after a reboot",
	"erased":   "its record on the host has been removed",
	"rebooted": "its host has rebooted, and cannot tell whether it had started",
	"unfenced": "its host has no room to note that it must not start any more",
}

func recoveryCommand(handle host.Handle, function string) host.Command {
	return script.New(recoverLibrary).Set("ph_record", handle.Dir, "ph_serial", handle.Serial,
		"ph_reserved_boot", handle.Boot, "ph_tmp_name", handle.TmpName()).Add(function).Probe()
}

// Recover implements host.Recoverer.
func (h *Host) Recover(ctx context.Context, handle host.Handle) (host.Output, error) {
	if err := handle.Check(); err != nil {
		return host.Output{}, err
	}
	if err := h.keeper.Leave(ctx, handle); err != nil {
		return host.Output{}, err
	}
	trace.Log(ctx, slog.LevelDebug, "recovering a command", "record", handle.Dir, "serial", handle.Serial)
	out, err := h.readRecord(ctx, handle)
	for deadline := time.Now().Add(maxFlushTime); errors.Is(err, errOutputMissing) && time.Now().Before(deadline); {
		time.Sleep(flushPause)
		out, err = h.readRecord(ctx, handle)
	}
	return out, err
}

func (h *Host) readRecord(ctx context.Context, handle host.Handle) (host.Output, error) {
	var stdout, stderr transport.Capture
	last := recordedReply(nonceOf(handle), handle.Serial, &stdout, &stderr)
	first := last.after("\x1d")
	req, err := newRequest(recoveryCommand(handle, "ph_recover"), nil)
	if err != nil {
		return host.Output{}, err
	}
	req.stdout, req.stderr = writerFunc(first[transport.Stdout].feed), writerFunc(first[transport.Stderr].feed)
	ran, err := h.run(ctx, req)
	if _, err := checked("recovering the command", ran, err); err != nil {
		return host.Output{}, err
	}
	words := fields([]byte(first[transport.Stdout].trailer), 4)
	state, status := words[0], words[1]
	switch {
	case state == "unstarted" || status == "refused":
		return host.Output{}, host.ErrNotStarted
	case whyLost[state] != "":
		return host.Output{}, &host.LostError{Why: whyLost[state]}
	}
	ended, err := parseStatus(status)
	if err != nil || state != "ended" {
		return host.Output{}, fmt.Errorf("%w: a command's state is %q", errGarbled, state+" "+status)
	}
	if !last[transport.Stdout].done && !stdout.Truncated || !last[transport.Stderr].done && !stderr.Truncated {
		return host.Output{}, errOutputMissing
	}
	out := ended.output(&stdout, &stderr)
	// The start is by the engine's clock, as for a command that was heard to its end.
	out.Start, out.End = handle.Reserved, handle.Reserved.Add(max(parseTime(words[3]).Sub(parseTime(words[2])), 0))
	return out, nil
}

// Cancel implements host.Recoverer.
func (h *Host) Cancel(ctx context.Context, handle host.Handle) error {
	if handle.Dir == "" {
		return nil
	}
	if err := handle.Check(); err != nil {
		return err
	}
	if err := h.keeper.Leave(ctx, handle); err != nil {
		return err
	}
	_, err := h.succeed(ctx, "canceling the command", recoveryCommand(handle, "ph_cancel"))
	return err
}
