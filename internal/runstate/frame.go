package runstate

import (
	"bufio"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"time"

	"golang.org/x/crypto/chacha20poly1305"

	"github.com/playhook/playhook/internal/memjournal"
)

// A file is magic, a salt, and frames. A frame is its length, a nonce, and its JSON under XChaCha20-Poly1305.
const (
	magic      = "playhook run 1\n"
	saltSize   = 32
	lengthSize = 8
)

// frame is what one write adds. A crash keeps all of it or none.
type frame struct {
	Header *header `json:",omitempty"`
	// Digests are those of the files that the run has read since the last frame, by path.
	Digests map[string]string `json:",omitempty"`
	// Variables are the digests of the environment variables that it has read since then, by name.
	Variables map[string]string `json:",omitempty"`
	// Patterns match variables that it has read all of. One that matches and has no digest was unset.
	Patterns []string           `json:",omitempty"`
	Saved    []memjournal.Saved `json:",omitempty"`
}

// header comes with the first frame of each attempt.
type header struct {
	Started time.Time
	Boot    string
}

type sealer struct{ cipher.AEAD }

func newSealer(options Options, salt []byte) (*sealer, error) {
	secret := fmt.Appendf(nil, "%q %q", options.Command, options.Passwords)
	key, err := hkdf.Key(sha256.New, secret, salt, magic, chacha20poly1305.KeySize)
	if err != nil {
		return nil, err
	}
	aead, err := chacha20poly1305.NewX(key)
	return &sealer{aead}, err
}

func (s *sealer) seal(f frame) ([]byte, error) {
	plain, err := json.Marshal(f)
	if err != nil {
		return nil, err
	}
	size := s.NonceSize() + len(plain) + s.Overhead()
	sealed := make([]byte, lengthSize+s.NonceSize(), lengthSize+size)
	binary.BigEndian.PutUint64(sealed, uint64(size))
	_, _ = rand.Read(sealed[lengthSize:]) // never fails
	return s.Seal(sealed, sealed[lengthSize:], plain, nil), nil
}

// errNeverBegun is for a run that crashed in its first write, and so before it changed any host.
var errNeverBegun = errors.New("the run had not begun")

// load reads the frames, and cuts off one that the crash left half written.
func (s *State) load() error {
	info, err := s.file.Stat()
	if err != nil {
		return err
	}
	reader, start := bufio.NewReader(s.file), make([]byte, len(magic)+saltSize)
	if _, err := io.ReadFull(reader, start); err != nil {
		return errNeverBegun
	}
	if s.sealer, err = newSealer(s.options, start[len(magic):]); err != nil {
		return err
	}
	end := int64(len(start))
	for {
		sealed, err := nextFrame(reader, info.Size()-end)
		if err != nil {
			return err
		} else if sealed == nil {
			break
		}
		if err := s.apply(sealed); err != nil {
			return err
		}
		end += lengthSize + int64(len(sealed))
	}
	if s.header.Started.IsZero() {
		return errNeverBegun
	}
	s.pending.Header = &header{Started: s.header.Started, Boot: bootID()}
	return s.file.Truncate(end)
}

// nextFrame returns nil if no whole frame is left. After a power cut a file may end in zeros.
func nextFrame(reader io.Reader, left int64) ([]byte, error) {
	var size uint64
	if left < lengthSize {
		return nil, nil
	}
	if err := binary.Read(reader, binary.BigEndian, &size); err != nil || size == 0 || size > uint64(left-lengthSize) {
		return nil, err
	}
	sealed := make([]byte, size)
	_, err := io.ReadFull(reader, sealed)
	return sealed, err
}

func (s *State) apply(sealed []byte) error {
	if len(sealed) < s.sealer.NonceSize() {
		return ErrSealed
	}
	var f frame
	plain, err := s.sealer.Open(nil, sealed[:s.sealer.NonceSize()], sealed[s.sealer.NonceSize():], nil)
	if err != nil || json.Unmarshal(plain, &f) != nil {
		return ErrSealed
	}
	if f.Header != nil {
		s.header = *f.Header
	}
	maps.Copy(s.digests, f.Digests)
	maps.Copy(s.variables, f.Variables)
	s.patterns, s.past = append(s.patterns, f.Patterns...), append(s.past, f.Saved...)
	return nil
}
