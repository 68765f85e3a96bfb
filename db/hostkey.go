package db

import (
	"context"
	"time"
)

// HostKey is the one SSH host key that is trusted for an address.
type HostKey struct {
	// Address is host:port.
	Address string `db:"address"`
	// Key is in the format of authorized_keys.
	Key       string    `db:"public_key"`
	UpdatedAt time.Time `db:"updated_at"`
}

const (
	selectHostKeys = `SELECT address, public_key, updated_at FROM host_keys`
	insertHostKey  = `INSERT INTO host_keys (address, public_key, updated_at) VALUES (?, ?, ?) ON CONFLICT (address) DO `
)

// HostKey returns the key that is pinned for an address.
func (d *DB) HostKey(ctx context.Context, address string) (*HostKey, error) {
	return d.read(ctx).hostKey(address)
}

func (q querier) hostKey(address string) (*HostKey, error) {
	var key HostKey
	if err := q.get(&key, selectHostKeys+` WHERE address = ?`, address); err != nil {
		return nil, missing(err, "host key", address)
	}
	return &key, nil
}

// HostKeys lists the pinned keys by address.
func (d *DB) HostKeys(ctx context.Context, page Page) (List[*HostKey], error) {
	return listByName(d.read(ctx), page, "address", func(key *HostKey) string { return key.Address }, selectHostKeys+` WHERE TRUE`)
}

// LearnHostKey pins key unless address has one, and returns the one that is pinned now.
func (d *DB) LearnHostKey(ctx context.Context, address, key string) (pinned *HostKey, err error) {
	err = d.write(ctx, func(tx *txn) (err error) {
		if err := tx.exec(insertHostKey+`NOTHING`, address, key, tx.now); err != nil {
			return err
		}
		pinned, err = tx.hostKey(address)
		return err
	})
	return pinned, err
}

// PutHostKey pins key in place of any other.
func (d *DB) PutHostKey(ctx context.Context, by Actor, address, key string) (pinned *HostKey, err error) {
	err = d.write(ctx, func(tx *txn) (err error) {
		err = tx.exec(insertHostKey+`UPDATE SET public_key = excluded.public_key, updated_at = excluded.updated_at`, address, key, tx.now)
		if err != nil {
			return err
		}
		if pinned, err = tx.hostKey(address); err != nil {
			return err
		}
		return tx.audit(by, "host_key.put", address)
	})
	return pinned, err
}

// DeleteHostKey forgets an address's key, so that the next one is learnt.
func (d *DB) DeleteHostKey(ctx context.Context, by Actor, address string) error {
	return d.write(ctx, func(tx *txn) error {
		return tx.deleteAudited(by, "host_key", "delete", address, `DELETE FROM host_keys WHERE address = ?`, address)
	})
}
