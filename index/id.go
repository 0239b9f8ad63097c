package index

import (
	"crypto/rand"
	"encoding/base64"
)

// AppendNewID appends an id for a document that has none: 120 random bits, written as a server writes its own ids.
func AppendNewID(dst []byte) []byte {
	var bits [15]byte
	_, _ = rand.Read(bits[:]) // which never fails
	return base64.RawURLEncoding.AppendEncode(dst, bits[:])
}
