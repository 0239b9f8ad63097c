package peer

import (
	"crypto/ed25519"
	"crypto/hkdf"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"math/big"
	"time"
)

// MinSecret is the least length of a secret. Whoever can connect sees the public key, and may try secrets at leisure.
const MinSecret = 32

// ServerName is the name in every node's certificate.
const ServerName = "node.shardsmith.invalid"

// Identity is the one key and certificate that all nodes of a cluster derive from its secret. Each trusts only that.
type Identity struct {
	CertPEM, KeyPEM []byte
	// TLS serves both ends of a connection.
	TLS *tls.Config
}

// NewIdentity derives an identity.
func NewIdentity(cluster, secret string) (*Identity, error) {
	if len(secret) < MinSecret {
		return nil, fmt.Errorf("the cluster's secret has %d characters, and needs at least %d random ones", len(secret), MinSecret)
	}
	seed, err := hkdf.Key(sha256.New, []byte(secret), []byte(cluster), "shardsmith peer key", ed25519.SeedSize)
	if err != nil {
		return nil, err
	}
	key := ed25519.NewKeyFromSeed(seed)
	public, _ := key.Public().(ed25519.PublicKey)
	template := &x509.Certificate{
		SerialNumber: big.NewInt(1), Subject: pkix.Name{CommonName: ServerName}, DNSNames: []string{ServerName},
		NotBefore: time.Unix(0, 0), NotAfter: time.Date(9999, 12, 31, 23, 59, 59, 0, time.UTC),
		KeyUsage:    x509.KeyUsageDigitalSignature | x509.KeyUsageCertSign,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
		IsCA:        true, BasicConstraintsValid: true,
	}
	certDER, err := x509.CreateCertificate(nil, template, template, public, key)
	if err != nil {
		return nil, err
	}
	keyDER, err := x509.MarshalPKCS8PrivateKey(key)
	if err != nil {
		return nil, err
	}
	id := &Identity{
		CertPEM: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certDER}),
		KeyPEM:  pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: keyDER}),
	}
	id.TLS = &tls.Config{
		Certificates: []tls.Certificate{{Certificate: [][]byte{certDER}, PrivateKey: key}},
		MinVersion:   tls.VersionTLS13, DynamicRecordSizingDisabled: true, SessionTicketsDisabled: true,
		// The key is all that counts, and not a name, which gRPC would replace by the address.
		ClientAuth: tls.RequireAnyClientCert, InsecureSkipVerify: true,
		VerifyConnection: func(c tls.ConnectionState) error {
			if len(c.PeerCertificates) == 0 || !public.Equal(c.PeerCertificates[0].PublicKey) {
				return errors.New("its certificate is not of this cluster's name and secret")
			}
			return nil
		},
	}
	return id, nil
}
