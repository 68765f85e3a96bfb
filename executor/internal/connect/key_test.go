package connect

import (
	"crypto/ed25519"
	"encoding/pem"
	"slices"
	"testing"

	"golang.org/x/crypto/ssh"
)

func TestAKeyWhoseHalvesDifferIsRefused(t *testing.T) {
	own, private, _ := ed25519.GenerateKey(nil)
	other, _, _ := ed25519.GenerateKey(nil)
	for _, public := range []ed25519.PublicKey{own, other} {
		block, err := ssh.MarshalPrivateKey(ed25519.PrivateKey(slices.Concat(private.Seed(), public)), "")
		if err != nil {
			t.Fatal(err)
		}
		if _, err := parseKey(pem.EncodeToMemory(block), ""); (err == nil) != public.Equal(own) {
			t.Errorf("its own half %t: %v", public.Equal(own), err)
		}
	}
}
