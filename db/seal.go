package db

import (
	"crypto/cipher"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"

	"golang.org/x/crypto/chacha20poly1305"
)

// KeySize is the length of a sealing key, in bytes.
const KeySize = chacha20poly1305.KeySize

// A sealed value is this byte, a random nonce, and the XChaCha20-Poly1305 ciphertext, bound to its column.
const sealVersion = 1

// sealedColumn is a BLOB column whose values are sealed or NULL.
type sealedColumn struct {
	table, column string
	// key is the table's primary key.
	key []string
}

var (
	sealedSnapshot    = sealedColumn{table: "run_inputs", column: "snapshot", key: []string{"run_id"}}
	sealedRequestHash = sealedColumn{table: "run_inputs", column: "request_hash", key: []string{"run_id"}}
	sealedRecords     = sealedColumn{table: "records", column: "body", key: []string{"run_id", "batch"}}
	sealedJobHandle   = sealedColumn{table: "jobs", column: "handle", key: []string{"number"}}
	sealedJobAnswer   = sealedColumn{table: "jobs", column: "answer", key: []string{"number"}}
)

// sealedColumns must list every sealed column, or RotateKey would leave it unreadable.
var sealedColumns = []sealedColumn{
	sealedSnapshot,
	sealedRequestHash,
	sealedRecords,
	sealedJobHandle,
	sealedJobAnswer,
	sealedWebhook,
	sealedThingBody,
	sealedThingBulk,
}

func (c sealedColumn) name() string { return c.table + "." + c.column }

func (d *DB) seal(column sealedColumn, plain []byte) []byte { return d.sealer.seal(column, plain) }

func (d *DB) unseal(column sealedColumn, sealed []byte) ([]byte, error) {
	return d.sealer.unseal(column, sealed)
}

type sealer struct {
	aead cipher.AEAD
	// fingerprint tells keys apart, and gives nothing of them away.
	fingerprint string
}

func newSealer(key []byte) (*sealer, error) {
	aead, err := chacha20poly1305.NewX(key)
	if err != nil {
		return nil, fmt.Errorf("a sealing key has %d bytes, not %d", KeySize, len(key))
	}
	sum := sha256.Sum256(append([]byte("playhook key fingerprint\x00"), key...))
	return &sealer{aead: aead, fingerprint: hex.EncodeToString(sum[:8])}, nil
}

func (s *sealer) seal(column sealedColumn, plain []byte) []byte {
	header := 1 + s.aead.NonceSize()
	sealed := make([]byte, header, header+len(plain)+s.aead.Overhead())
	sealed[0] = sealVersion
	_, _ = rand.Read(sealed[1:]) // never fails
	return s.aead.Seal(sealed, sealed[1:], plain, []byte(column.name()))
}

func (s *sealer) unseal(column sealedColumn, sealed []byte) ([]byte, error) {
	header := 1 + s.aead.NonceSize()
	if len(sealed) < header || sealed[0] != sealVersion {
		return nil, fmt.Errorf("a value of %s is not sealed in a form that this release knows", column.name())
	}
	plain, err := s.aead.Open(nil, sealed[1:header], sealed[header:], []byte(column.name()))
	if err != nil {
		return nil, fmt.Errorf("a value of %s is damaged, or sealed with another key", column.name())
	}
	return plain, nil
}
