package software

import (
	"bytes"
	"crypto/sha1"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/ProtonMail/go-crypto/openpgp/armor"
	"github.com/ProtonMail/go-crypto/openpgp/packet"
)

const armorStart = "-----BEGIN PGP PUBLIC KEY BLOCK-----"

// pgpKey is a public key with its subkeys and signatures.
type pgpKey struct {
	// fingerprints has the primary key's first.
	fingerprints []string
	packets      []byte
}

// keyring is keys one after another, which is all that apt's files are.
type keyring []pgpKey

var errNotKeys = errors.New("it holds no version 4 OpenPGP public keys")

func parseKeyring(content string) (keyring, error) {
	blocks := strings.Split(content, armorStart)
	if len(blocks) == 1 {
		return readPackets(strings.NewReader(content))
	}
	var ring keyring
	for _, text := range blocks[1:] {
		block, err := armor.Decode(strings.NewReader(armorStart + text))
		if err != nil {
			return nil, errNotKeys
		}
		keys, err := readPackets(block.Body)
		if err != nil {
			return nil, err
		}
		ring = append(ring, keys...)
	}
	return ring, nil
}

func readPackets(from io.Reader) (keyring, error) {
	const publicKey, publicSubkey, version = 6, 14, 4
	var ring keyring
	for reader := packet.NewOpaqueReader(from); ; {
		p, err := reader.Next()
		if errors.Is(err, io.EOF) {
			return ring, nil
		}
		if err != nil || p.Tag != publicKey && ring == nil {
			return nil, errNotKeys
		}
		if p.Tag == publicKey {
			ring = append(ring, pgpKey{})
		}
		key := &ring[len(ring)-1]
		if p.Tag == publicKey || p.Tag == publicSubkey {
			size := len(p.Contents)
			if size == 0 || p.Contents[0] != version {
				return nil, errNotKeys
			}
			// RFC 4880, section 12.2.
			sum := sha1.Sum(append([]byte{0x99, byte(size >> 8), byte(size)}, p.Contents...))
			key.fingerprints = append(key.fingerprints, fmt.Sprintf("%X", sum))
		}
		packets := bytes.NewBuffer(key.packets)
		if err := p.Serialize(packets); err != nil {
			return nil, err
		}
		key.packets = packets.Bytes()
	}
}

// has reports whether id, a fingerprint or the end of one, is the key's or a subkey's.
func (k pgpKey) has(id string) bool {
	return slices.ContainsFunc(k.fingerprints, func(fingerprint string) bool { return strings.HasSuffix(fingerprint, id) })
}

func (r keyring) has(id string) bool {
	return slices.ContainsFunc(r, func(k pgpKey) bool { return k.has(id) })
}

func (r keyring) without(id string) keyring {
	return slices.DeleteFunc(slices.Clone(r), func(k pgpKey) bool { return k.has(id) })
}

// format writes the keys as apt expects them in a file of that name.
func (r keyring) format(path string) (string, error) {
	var packets []byte
	for _, key := range r {
		packets = append(packets, key.packets...)
	}
	if len(r) == 0 || !strings.HasSuffix(path, ".asc") {
		return string(packets), nil
	}
	var text strings.Builder
	armored, err := armor.Encode(&text, "PGP PUBLIC KEY BLOCK", nil)
	if err != nil {
		return "", err
	}
	_, err = armored.Write(packets)
	err = errors.Join(err, armored.Close())
	return text.String() + "\n", err
}
