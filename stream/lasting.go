package stream

import (
	"errors"
	"fmt"
	"net/http"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/shardsmith/shardsmith/internal/cluster"
	"github.com/shardsmith/shardsmith/internal/feed"
)

// lasting marks an error that another attempt would meet again.
type lasting struct{ error }

func (l lasting) Unwrap() error { return l.error }

func lastingf(format string, args ...any) error { return lasting{fmt.Errorf(format, args...)} }

func isLasting(err error) bool {
	return errors.As(err, new(lasting)) || errors.Is(err, feed.ErrSeveral) ||
		cluster.HasStatus(err, http.StatusUnauthorized) || cluster.HasType(err, "security_exception")
}

// kafkaError marks the brokers' refusals that will last.
func kafkaError(err error) error {
	for _, refusal := range []error{
		kerr.TopicAuthorizationFailed, kerr.GroupAuthorizationFailed, kerr.SaslAuthenticationFailed,
		kerr.InvalidSessionTimeout, kerr.InvalidGroupID, kerr.InconsistentGroupProtocol,
	} {
		if errors.Is(err, refusal) {
			return lasting{err}
		}
	}
	return err
}
