package peer

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/shardsmith/shardsmith/internal/expect"
	"github.com/shardsmith/shardsmith/internal/failure"
)

var (
	echo  Method[string, string] = "echo"
	stall Method[None, None]     = "stall"
)

type testNode struct {
	*Network
	Address
	unfit          atomic.Bool
	stalled, ended chan struct{}
}

func start(t testing.TB, id, cluster, secret string) *testNode {
	n := &testNode{stalled: make(chan struct{}, 1), ended: make(chan struct{}, 1)}
	opts := Options{Cluster: cluster, Node: id, Fit: func() bool { return !n.unfit.Load() }, Log: slog.New(slog.DiscardHandler)}
	if secret != "" {
		identity, err := NewIdentity(cluster, strings.Repeat(secret, MinSecret))
		expect.Success(t, err)
		opts.TLS = identity.TLS
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	expect.Success(t, err)
	n.Network, n.Address = New(opts), Address{Node: id, HostPort: listener.Addr().String()}
	echo.Serve(n.Network, func(_ context.Context, request, answer *string) error {
		if *answer = *request; *request == "refuse" {
			return failure.IndexNotFound("x")
		} else if *request == "slowly" {
			time.Sleep(30 * time.Millisecond)
		}
		return nil
	})
	stall.Serve(n.Network, func(ctx context.Context, _, _ *None) error {
		n.stalled <- struct{}{}
		<-ctx.Done()
		n.ended <- struct{}{}
		return nil
	})
	n.Listen(listener)
	t.Cleanup(n.Close)
	return n
}

func await(t *testing.T, holds func() bool) {
	t.Helper()
	for start := time.Now(); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Since(start) > 30*time.Second {
			t.Fatal("it never came to that")
		}
	}
}

func TestCalls(t *testing.T) {
	for _, secret := range []string{"", "s"} {
		a, b := start(t, "a", "c", secret), start(t, "b", "c", secret)
		a.Watch([]Address{b.Address})
		var all sync.WaitGroup
		for range 8 {
			all.Go(func() {
				for _, text := range []string{"one", "refuse", "slowly", strings.Repeat("x", 1<<20), "slowly", "two"} {
					var answer string
					err := echo.Call(t.Context(), a.Network, b.Address, &text, &answer)
					if text == "refuse" && string(failure.Of(err).AppendResponse(nil)) != string(failure.IndexNotFound("x").AppendResponse(nil)) ||
						text != "refuse" && (err != nil || answer != text) {
						t.Errorf("%.10s: got %.10s, %v", text, answer, err)
					}
				}
			})
		}
		all.Wait()
		ctx, cancel := context.WithCancel(t.Context())
		go func() { <-b.stalled; cancel() }()
		if err := stall.Call(ctx, a.Network, b.Address, &None{}, &None{}); !errors.Is(err, ErrBroken) || !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
		<-b.ended
		expect.Error(t, Method[None, None]("other").Call(t.Context(), a.Network, b.Address, &None{}, &None{}), "does not know the call [other]")
	}
}

func TestStrangersAreRefused(t *testing.T) {
	secured, plain := start(t, "a", "c", "s"), start(t, "p", "c", "")
	for _, c := range []struct {
		from *testNode
		to   Address
		want string
	}{
		{start(t, "b", "c", "t"), secured.Address, "certificate"},
		{plain, secured.Address, ""},
		{secured, plain.Address, ""},
		{start(t, "b", "d", ""), plain.Address, "of the cluster [c]"},
		{start(t, "b", "c", ""), Address{Node: "q", HostPort: plain.HostPort}, "the node there is p"},
	} {
		expect.Error(t, echo.Call(t.Context(), c.from.Network, c.to, new("x"), new("")), ErrUnreachable.Error(), c.want)
	}
	_, err := NewIdentity("c", "short")
	expect.Error(t, err, "at least 32")
}

func TestANodeIsGoneOnlyIfNobodyHearsIt(t *testing.T) {
	a, b, c := start(t, "a", "c", ""), start(t, "b", "c", ""), start(t, "c", "c", "")
	misled := Address{Node: "c", HostPort: b.HostPort}
	a.Watch([]Address{b.Address, misled})
	b.Watch([]Address{a.Address, c.Address})
	await(t, func() bool { return a.IsHeard() && len(a.Gone()) == 0 })
	c.unfit.Store(true)
	await(t, func() bool { return slices.Equal(a.Gone(), []Address{misled}) })
	c.unfit.Store(false)
	await(t, func() bool { return len(b.Gone()) == 0 })
	c.Close()
	await(t, func() bool { return slices.Equal(b.Gone(), []Address{c.Address}) })
}

func TestANodeKnowsThatItIsTheDeafOne(t *testing.T) {
	a, b := start(t, "a", "c", ""), start(t, "b", "c", "")
	a.Watch([]Address{{Node: "b", HostPort: a.HostPort}})
	await(t, func() bool { return len(a.Gone()) == 1 })
	if a.IsDeaf() {
		t.Error("nobody has called it")
	}
	b.Watch([]Address{a.Address})
	await(t, a.IsDeaf)
}

func TestANodeThatHasComeBackIsCalledAtOnce(t *testing.T) {
	a, b := start(t, "a", "c", ""), start(t, "b", "c", "")
	a.link(b.Address).silence = errors.New("a missed heartbeat")
	expect.Error(t, echo.Call(t.Context(), a.Network, b.Address, new("x"), new("")), "a missed heartbeat")
	b.Entered++
	expect.Success(t, echo.Call(t.Context(), a.Network, b.Address, new("x"), new("")))
}

func BenchmarkCall(b *testing.B) {
	from, to := start(b, "a", "c", "s"), start(b, "b", "c", "s")
	from.Watch([]Address{to.Address})
	for b.Loop() {
		expect.Success(b, echo.Call(b.Context(), from.Network, to.Address, new("hello"), new("")))
	}
}
