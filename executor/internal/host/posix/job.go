package posix

import (
	"context"
	"errors"
	"io"

	"github.com/playhook/playhook/executor/internal/host"
)

func (h *Host) Launch(context.Context, host.Job) (host.Launched, error) {
	return host.Launched{}, errors.ErrUnsupported
}
func (h *Host) JobStatus(context.Context, host.JobRef) (host.JobStatus, error) {
	return host.JobStatus{}, errors.ErrUnsupported
}
func (h *Host) CancelJob(context.Context, host.JobRef) error { return errors.ErrUnsupported }
func (h *Host) RemoveJob(context.Context, host.JobRef) (string, error) {
	return "", errors.ErrUnsupported
}
func (h *Host) JobOutput(context.Context, host.JobRef, bool, io.Writer) error {
	return errors.ErrUnsupported
}
