package consensus

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"github.com/shardsmith/shardsmith/internal/member"
	"github.com/shardsmith/shardsmith/internal/parallel"
	"github.com/shardsmith/shardsmith/internal/peer"
	"github.com/shardsmith/shardsmith/internal/vfs"
)

// A cluster is founded by one node, to which most of the listed ones have promised that they know of no other.
// A node that has ever been in a cluster promises nothing, so a node that has lost its disk cannot start a second.
// A node that brings indices goes first, lest clients find them missing, or create others of their names.
var ask peer.Method[question, finding] = "etcd/ask"

// A promise outlasts the process, in a file that has the founder's id. Or else a node that restarts could back a second founder.
const promiseFile = "promise"

var promiseFormat = vfs.Format{Magic: "shardsmith promise", Version: 1}

func (e *embedded) recallPromise() error {
	founder, err := promiseFormat.Read(vfs.Folder(e.Dir), promiseFile)
	if e.promised = string(founder); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// promise needs mu.
func (e *embedded) promise(founder string) error {
	err := vfs.Replace(vfs.Folder(e.Dir), promiseFile, promiseFormat.Encode([]byte(founder)))
	if err == nil {
		e.promised = founder
	}
	return err
}

// gathering is how long a node waits for all the listed ones, before most will do.
const gathering = 5 * time.Second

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
	HasData  bool
}

// precedes reports whether a node is a better founder than another.
func (f finding) precedes(other finding) bool {
	if f.HasData != other.HasData {
		return f.HasData
	}
	return f.Node < other.Node
}

func (e *embedded) answer(_ context.Context, q *question, f *finding) (err error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	switch {
	case q.Founder == "":
	case q.Release && e.promised == q.Founder:
		err = e.promise("")
	case !q.Release && e.promised == "" && e.endpoints == nil && !e.Joined:
		err = e.promise(q.Founder)
	}
	*f = finding{Node: e.Node, Joined: e.Joined, Promised: e.promised, HasData: e.HasData}
	if e.endpoints != nil && (e.Joined || len(e.Known()) > 0) { // a founder lets nobody in before itself
		f.Endpoints = e.endpoints
	}
	return err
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
	var own finding
	_ = e.answer(ctx, &question{}, &own) // which stores nothing
	most := len(e.Seeds) + 1
	switch {
	case e.Joined || slices.ContainsFunc(found, func(f finding) bool { return f.Joined || f.precedes(own) && f.Promised != e.Node }):
		err = errors.New("no voter of the cluster answers yet")
	case 2*(len(found)+1) <= most, len(found)+1 < most && time.Since(e.seated) < gathering:
		err = errors.New("too few of the listed nodes answer to found the cluster")
	default:
		request, backers := question{Founder: e.Node}, map[string]bool{}
		if err := e.answer(ctx, &request, &own); err != nil {
			return nil, err
		}
		found, silence = e.poll(ctx, e.Seeds, request)
		for _, f := range append(found, own) {
			if f.Promised == e.Node && f.Endpoints == nil {
				backers[f.Node] = true
			}
		}
		if backers[e.Node] && 2*len(backers) > most {
			return nil, nil
		}
		err = fmt.Errorf("the listed nodes wait for another to found the cluster; if that is gone for good, stop them and remove %s on each", e.path(promiseFile))
	}
	if slices.ContainsFunc(append(found, own), func(f finding) bool { return f.Promised == e.Node }) {
		release := question{Founder: e.Node, Release: true}
		_ = e.answer(ctx, &release, &own) // or else the next try does
		_, _ = e.poll(ctx, e.Seeds, release)
	}
	return nil, errors.Join(err, silence)
}

// checkPorts refuses another node on the same host whose three ports overlap this one's.
func checkPorts(s member.Seat) error {
	for _, seed := range s.Seeds {
		for offset := -raftPort; offset <= raftPort; offset++ {
			if urlOf(seed, offset).Host == s.Address {
				return fmt.Errorf("the nodes at %s and %s are too close: each also takes the two ports above its own", s.Address, seed)
			}
		}
	}
	return nil
}
