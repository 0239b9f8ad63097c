package consensus

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/shardsmith/shardsmith/internal/parallel"
	"github.com/shardsmith/shardsmith/internal/peer"
)

// A cluster is founded by one node, to which most of the listed ones have promised that they know of no other.
// A node that has ever been in a cluster promises nothing, so a node that has lost its disk cannot start a second.
var ask peer.Method[question, finding] = "etcd/ask"

type question struct {
	// Founder, unless empty, asks for a promise, or with Release gives it back.
	Founder string
	Release bool
}

type finding struct {
	Node      string
	Endpoints []string
	// Joined says that it has been in a cluster, and Promised names the founder that it backs.
	Joined   bool
	Promised string
}

func (e *embedded) answer(_ context.Context, q *question, f *finding) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	if q.Release && e.promised == q.Founder {
		e.promised = ""
	} else if !q.Release && e.promised == "" && e.endpoints == nil && !e.Joined {
		e.promised = q.Founder
	}
	*f = finding{e.Node, e.endpoints, e.Joined, e.promised}
	return nil
}

// poll asks the other nodes, and returns the answers that come, and the last error.
func (e *embedded) poll(ctx context.Context, addresses []string, q question) (found []finding, err error) {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	found = make([]finding, len(addresses))
	err = parallel.SideBySide(len(addresses), func(i int) error {
		return ask.Call(ctx, e.Network, peer.Address{HostPort: addresses[i]}, &q, &found[i])
	})
	return slices.DeleteFunc(found, func(f finding) bool { return f.Node == "" || f.Node == e.Node }), err
}

// discover returns the endpoints of the voters, or nil if this node is to found the cluster.
func (e *embedded) discover(ctx context.Context) (endpoints []string, err error) {
	found, silence := e.poll(ctx, append(e.Known(), e.Seeds...), question{})
	for _, f := range found {
		endpoints = append(endpoints, f.Endpoints...)
	}
	if slices.Sort(endpoints); endpoints != nil {
		return slices.Compact(endpoints), nil
	}
	if e.Joined || slices.ContainsFunc(found, func(f finding) bool { return f.Joined || f.Node < e.Node && f.Promised != e.Node }) {
		return nil, fmt.Errorf("no voter of the cluster answers yet: %v", silence) //nolint:errorlint // it may be nil
	}
	request, backers, own := question{Founder: e.Node}, map[string]bool{}, finding{}
	if most := len(e.Seeds) + 1; 2*(len(found)+1) > most {
		_ = e.answer(ctx, &request, &own) // it does not fail
		found, _ = e.poll(ctx, e.Seeds, request)
		for _, f := range append(found, own) {
			if f.Promised == e.Node && f.Endpoints == nil {
				backers[f.Node] = true
			}
		}
		if backers[e.Node] && 2*len(backers) > most {
			return nil, nil
		}
		request.Release = true
		_ = e.answer(ctx, &request, &own)
		_, _ = e.poll(ctx, e.Seeds, request)
	}
	return nil, fmt.Errorf("too few of the listed nodes answer to found the cluster: %v", silence) //nolint:errorlint // it may be nil
}
