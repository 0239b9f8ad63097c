package consensus

import (
	"context"

	etcd "go.etcd.io/etcd/client/v3"

	"github.com/shardsmith/shardsmith/internal/member"
)

func ClientOf(s member.Session) *etcd.Client { return s.(*embedded).client.Load() }

func Learn(ctx context.Context, s member.Session, client *etcd.Client) error {
	return s.(*embedded).learn(ctx, client)
}
