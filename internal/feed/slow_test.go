package feed

import (
	"context"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/shardsmith/shardsmith/internal/cluster"
	"github.com/shardsmith/shardsmith/internal/expect"
	"github.com/shardsmith/shardsmith/internal/oracle"
	"github.com/shardsmith/shardsmith/internal/proxytest"
	"github.com/shardsmith/shardsmith/server/servertest"
)

func TestASlowRefreshGetsALongerHold(t *testing.T) {
	if !oracle.Full() {
		t.Skip("it outwaits a hold")
	}
	node := servertest.New(t)
	target, err := url.Parse(node.URL())
	expect.Success(t, err)
	var refreshes atomic.Int32
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/_refresh") && refreshes.Add(1) == 2 { // the first under a hold
			<-r.Context().Done()
			return
		}
		proxytest.To(target).ServeHTTP(w, r)
	}))
	defer proxy.Close()
	client, err := cluster.New(cluster.Options{URL: proxy.URL})
	expect.Success(t, err)
	s, fed := New(client), Feed{Stream: &Stream{Partitions: 1}}
	for name, config := range map[string]string{"old": `{"aliases":{"a":{}}}`, "new": `{}`} {
		node.Must("PUT", "/"+name, config)
		index, err := s.Resolve(t.Context(), name)
		expect.Success(t, err)
		fed.Targets = append(fed.Targets, Target{Index: name, UUID: index.UUID, Track: name})
		expect.Success(t, s.Save(t.Context(), &Cursor{Track: name, Placed: true}))
	}
	expect.Success(t, s.Update(t.Context(), "a", func(f *Feed) error { *f = fed; return nil }))
	expect.Success(t, s.Swap(t.Context(), []Move{{"a", "new"}}, Wait{}, func(ctx context.Context) error {
		f, err := s.Read(ctx, "a")
		if err == nil && f.Hold.Extension != levelLimit {
			t.Errorf("the second hold is %+v", f.Hold)
		}
		return err
	}))
}
