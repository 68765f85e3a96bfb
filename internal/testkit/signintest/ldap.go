package signintest

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/go-ldap/ldap/v3"

	"github.com/playhook/playhook/service"
)

const slapd = "/usr/sbin/slapd"

// slapdConfig takes a DN with an empty password for an anonymous bind, as Active Directory does.
const slapdConfig = `include /etc/ldap/schema/core.schema
include /etc/ldap/schema/cosine.schema
include /etc/ldap/schema/inetorgperson.schema
modulepath /usr/lib/ldap
moduleload back_mdb
moduleload memberof
moduleload ppolicy
allow bind_anon_dn
TLSCertificateFile %[1]s/certificate.pem
TLSCertificateKeyFile %[1]s/key.pem
database mdb
suffix "dc=example,dc=com"
rootdn "cn=root,dc=example,dc=com"
rootpw root-secret
directory %[1]s
dbnosync
security tls=1
access to attrs=userPassword by anonymous auth
access to * by dn.exact="cn=reader,dc=example,dc=com" read by anonymous auth
overlay ppolicy
`

// entries has ann, who is in the group Ops, and bob, who is in none. Each one's password is their name and "-secret".
const entries = `dn: dc=example,dc=com
objectClass: domain
dc: example

dn: cn=reader,dc=example,dc=com
objectClass: person
cn: reader
sn: reader
userPassword: reader-secret

dn: ou=people,dc=example,dc=com
objectClass: organizationalUnit
ou: people

dn: ou=groups,dc=example,dc=com
objectClass: organizationalUnit
ou: groups

dn: cn=Ann (Ops),ou=people,dc=example,dc=com
objectClass: inetOrgPerson
cn: Ann (Ops)
sn: Ann
uid: ann
mail: ann@example.com
memberOf: cn=Ops,ou=groups,dc=example,dc=com
userPassword: ann-secret

dn: cn=Bob,ou=people,dc=example,dc=com
objectClass: inetOrgPerson
cn: Bob
sn: Bob
uid: bob
userPassword: bob-secret

dn: cn=Ops,ou=groups,dc=example,dc=com
objectClass: groupOfNames
cn: Ops
member: cn=Ann (Ops),ou=people,dc=example,dc=com
`

// StartLDAP starts Debian's slapd with the entries above. The options use StartTLS, and ldapsURL is its other address.
func StartLDAP(t *testing.T) (options service.LDAPOptions, ldapsURL string) {
	t.Helper()
	if _, err := os.Stat(slapd); err != nil {
		t.Skip("slapd is not installed")
	}
	dir := t.TempDir()
	config := filepath.Join(dir, "slapd.conf")
	certificate, key := loopbackCertificate(t)
	for name, content := range map[string][]byte{
		"slapd.conf": fmt.Appendf(nil, slapdConfig, dir), "entries.ldif": []byte(entries),
		"certificate.pem": certificate, "key.pem": key,
	} {
		check(t, os.WriteFile(filepath.Join(dir, name), content, 0o600))
	}
	if out, err := exec.Command(slapd, "-T", "add", "-f", config, "-l", filepath.Join(dir, "entries.ldif")).CombinedOutput(); err != nil {
		t.Fatalf("slapadd: %v\n%s", err, out)
	}
	plain, secure := freeAddresses(t)
	server := exec.CommandContext(t.Context(), slapd, "-d", "0", "-f", config, "-h", "ldap://"+plain+" ldaps://"+secure)
	check(t, server.Start())
	t.Cleanup(func() { _ = server.Wait() }) // the end of the test has killed it
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(20 * time.Millisecond) {
		conn, err := net.Dial("tcp", secure)
		if err == nil {
			check(t, conn.Close())
			break
		} else if time.Now().After(deadline) {
			t.Fatalf("slapd never listened: %v", err)
		}
	}
	return service.LDAPOptions{
		URL: "ldap://" + plain, CAFile: filepath.Join(dir, "certificate.pem"),
		BindDN: "cn=reader,dc=example,dc=com", BindPassword: "reader-secret", UserBase: "ou=people,dc=example,dc=com",
	}, "ldaps://" + secure
}

// ManageLDAP returns a connection that may change any entry of a directory from StartLDAP.
func ManageLDAP(t *testing.T, options service.LDAPOptions) *ldap.Conn {
	t.Helper()
	certificate, err := os.ReadFile(options.CAFile)
	check(t, err)
	trusted := x509.NewCertPool()
	trusted.AppendCertsFromPEM(certificate)
	conn, err := ldap.DialURL(options.URL)
	check(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	check(t, conn.StartTLS(&tls.Config{ServerName: "127.0.0.1", RootCAs: trusted}))
	check(t, conn.Bind("cn=root,dc=example,dc=com", "root-secret"))
	return conn
}

// loopbackCertificate borrows the one that package httptest has for 127.0.0.1.
func loopbackCertificate(t *testing.T) (certificate, key []byte) {
	server := httptest.NewTLSServer(nil)
	defer server.Close()
	key, err := x509.MarshalPKCS8PrivateKey(server.TLS.Certificates[0].PrivateKey)
	check(t, err)
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}),
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})
}

func freeAddresses(t *testing.T) (first, second string) {
	one, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	defer one.Close()
	other, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	defer other.Close()
	return one.Addr().String(), other.Addr().String()
}
