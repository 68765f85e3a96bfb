package db

import (
	"context"
	"time"
)

// ScheduleState is how far a template's schedule has got.
type ScheduleState struct {
	Template string `db:"template"`
	// Timing is the schedule for which DoneTill holds.
	Timing string `db:"timing"`
	// DoneTill is the time up to which nothing is due any more.
	DoneTill time.Time `db:"done_till"`
}

// ScheduleStates returns the state of every schedule.
func (d *DB) ScheduleStates(ctx context.Context) (states []ScheduleState, err error) {
	err = d.read(ctx).all(&states, `SELECT template, timing, done_till FROM schedules`)
	return states, err
}

// PutScheduleState stores the state of one schedule.
func (d *DB) PutScheduleState(ctx context.Context, state ScheduleState) error {
	return d.write(ctx, func(tx *txn) error {
		return tx.exec(`INSERT INTO schedules (template, timing, done_till) VALUES (?, ?, ?)
			ON CONFLICT (template) DO UPDATE SET timing = excluded.timing, done_till = excluded.done_till`, state.Template, state.Timing, state.DoneTill)
	})
}

// DeleteScheduleState forgets the schedule of a template.
func (d *DB) DeleteScheduleState(ctx context.Context, template string) error {
	return d.write(ctx, func(tx *txn) error { return tx.exec(`DELETE FROM schedules WHERE template = ?`, template) })
}
