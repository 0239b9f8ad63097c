package consensus

import (
	"crypto/tls"
	"testing"

	"github.com/shardsmith/shardsmith/internal/expect"
	"github.com/shardsmith/shardsmith/internal/member"
)

func TestAnExternalEtcdIsNeverLessSecureThanItSeems(t *testing.T) {
	certified := &tls.Config{Certificates: make([]tls.Certificate, 1)}
	for _, c := range []struct {
		External
		refusal string
	}{
		{External{}, "needs a URL"},
		{External{URLs: []string{"127.0.0.1:2379"}}, "not like"},
		{External{URLs: []string{"https://me:hush@127.0.0.1:2379"}}, "URL number 1"},
		{External{URLs: []string{"http://etcd.invalid:2379"}, Username: "me", Password: "hush"}, "beyond loopback"},
		{External{URLs: []string{"https://etcd.invalid:2379"}, TLS: new(tls.Config)}, "beyond loopback"},
		{External{URLs: []string{"https://etcd.invalid:2379"}, Password: "hush"}, "go together"},
		{External{URLs: []string{"http://127.0.0.1:2379"}, Username: "me"}, "go together"},
		{External{URLs: []string{"http://127.0.0.1:2379"}, TLS: certified}, "https"},
		{External{URLs: []string{"http://localhost:2379"}}, ""},
		{External{URLs: []string{"https://etcd.invalid:2379"}, TLS: certified}, ""},
	} {
		if _, err := c.Seat(member.Seat{}); c.refusal == "" { // which connects to nothing
			expect.Success(t, err)
		} else {
			expect.Error(t, err, c.refusal)
		}
	}
}
