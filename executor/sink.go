package executor

import (
	"context"

	"github.com/playhook/playhook/executor/internal/journal"
)

// sink gives the engine's inner packages, which cannot import this one, a Journal in their own types.
type sink struct{ Journal }

func (s sink) Append(entries ...journal.Entry) { s.Journal.Append(exported(entries)...) }

func (s sink) Commit(ctx context.Context, entries ...journal.Entry) error {
	return s.Journal.Commit(ctx, exported(entries)...)
}

func exported(entries []journal.Entry) []Entry {
	converted := make([]Entry, len(entries))
	for i, e := range entries {
		converted[i] = Entry{
			Event: (*Event)(e.Event), Record: (*Record)(e.Record), Job: (*Job)(e.Job),
			JobStarted: e.JobStarted, JobDropped: e.JobDropped, JobPolled: e.JobPolled, JobRead: e.JobRead,
		}
	}
	return converted
}

func openLog(ctx context.Context, j Journal) (*journal.Log, error) {
	records, err := j.Records(ctx)
	if err != nil {
		return nil, err
	}
	past := make(map[string][]byte, len(records))
	for _, record := range records {
		past[record.Key] = record.Data
	}
	return journal.New(sink{j}, past), nil
}
