package rest

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/shardsmith/shardsmith/internal/expect"
)

// stalling returns a route whose requests end once release is closed.
func stalling(q Queue, release chan struct{}) Route {
	return Route{Paths: []string{"POST /_stall"}, Params: "yield", Body: OptionalBody, Queue: q, Handle: func(r *Request) (any, error) {
		if r.Has("yield") {
			r.Yield()
		}
		<-release
		return Acknowledged, nil
	}}
}

func TestAFullQueueAnswers429AndRecovers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		release := make(chan struct{})
		h := newHandler(t, nil, stalling(Searches, release))
		var calls sync.WaitGroup
		for _, query := range []string{"?yield", "?yield", "", "", ""} {
			calls.Go(func() { check(t, call(h, "POST /_stall"+query, ""), 200) })
			synctest.Wait()
		}
		if got := h.Load(Searches); got != (QueueSize{Running: 1, Waiting: 2}) {
			t.Errorf("got %+v", got)
		}
		check(t, call(h, "GET /_search", ""), 429, "search queue is full", "Retry-After: 1")
		check(t, call(h, "PUT /a/_doc/1", "{}"), 200)
		close(release)
		calls.Wait()
		check(t, call(h, "GET /_search", ""), 200)
		if got := h.Load(Searches); got != (QueueSize{}) {
			t.Errorf("got %+v", got)
		}
	})
}

func TestBodiesInFlightAreBounded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		release, large := make(chan struct{}), strings.Repeat("x", 1<<20)
		h := newHandler(t, nil, stalling(Writes, release))
		var calls sync.WaitGroup
		for range 4 {
			calls.Go(func() { check(t, call(h, "POST /_stall?yield", large), 200) })
		}
		synctest.Wait()
		check(t, call(h, "PUT /a/_doc/1", large), 429, "circuit_breaking_exception")
		check(t, call(h, "PUT /a/_doc/1", deflate(large), "Content-Encoding: gzip"), 429, "circuit_breaking_exception")
		check(t, call(h, "POST /_search", "{}"), 200)
		close(release)
		calls.Wait()
		check(t, call(h, "PUT /a/_doc/1", large), 200)
	})
	alone := newHandler(t, func(c *Config) { c.InFlightBytes = 1 })
	check(t, call(alone, "PUT /a/_doc/1", strings.Repeat("x", 1<<20)), 200)
}

// pipeListener accepts the connections that it is sent.
type pipeListener chan net.Conn

func (l pipeListener) Accept() (net.Conn, error) {
	if conn, open := <-l; open {
		return conn, nil
	}
	return nil, net.ErrClosed
}

func (l pipeListener) Close() error { close(l); return nil }
func (pipeListener) Addr() net.Addr { return new(net.TCPAddr) }

// dial serves a handler, and returns a connection to it. That has no buffer, and its deadlines follow the clock of a bubble.
func dial(t *testing.T, h *Handler) net.Conn {
	s, listener := &http.Server{Handler: h, ReadTimeout: h.ClientTimeout}, make(pipeListener)
	go func() { _ = s.Serve(listener) }()
	conn, served := net.Pipe()
	listener <- served
	t.Cleanup(func() { expect.Success(t, errors.Join(conn.Close(), s.Shutdown(context.Background()))) })
	expect.Success(t, conn.SetDeadline(time.Now().Add(time.Minute)))
	return conn
}

// exchangeOn sends a body, of which it promises size bytes, before it reads the status.
func exchangeOn(t *testing.T, conn net.Conn, line string, size int, body string) int {
	_, err := fmt.Fprintf(conn, "%s HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%s", line, size, body)
	expect.Success(t, err)
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	expect.Success(t, err)
	_, _ = io.Copy(io.Discard, response.Body)
	_ = response.Body.Close()
	return response.StatusCode
}

func TestAClientThatSendsAllBeforeItReadsLearnsWhyItIsRefused(t *testing.T) {
	conn, body := dial(t, newHandler(t, nil)), strings.Repeat("x", 16<<20)
	for line, want := range map[string]int{"PUT /a/_doc/1": 413, "PUT /a/_doc/1?wrong": 400} {
		if got := exchangeOn(t, conn, line, len(body), body); got != want {
			t.Errorf("%s: got %d", line, got)
		}
	}
}

func TestASlowSenderTimesOutButASlowHandlerDoesNot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const timeout = 300 * time.Millisecond
		h := newHandler(t, func(c *Config) { c.ClientTimeout = timeout }, Route{
			Paths: []string{"POST /_slow"}, Body: RequiredBody,
			Handle: func(r *Request) (any, error) { time.Sleep(timeout * 3 / 2); return nil, r.Context.Err() },
		})
		conn := dial(t, h)
		if got := exchangeOn(t, conn, "POST /_slow", 2*pieceBytes, strings.Repeat("x", 2*pieceBytes)); got != 200 {
			t.Errorf("got %d", got)
		}
		if got := exchangeOn(t, conn, "PUT /a/_doc/1", 100_000, "{"); got != 408 {
			t.Errorf("got %d", got)
		}
	})
}

func TestASlowReaderHoldsSearchesOffOnlyUntilItTimesOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		answered := make(chan string, 3)
		h := newHandler(t, func(c *Config) {
			c.ClientTimeout, c.Observe = time.Second, func(o Outcome) { answered <- o.API }
		}, Route{
			Name: "huge", Paths: []string{"GET /_huge"}, Queue: Searches,
			Handle: func(*Request) (any, error) { return Text(strings.Repeat("x", 32<<20)), nil },
		})
		conn := dial(t, h)
		_, err := io.WriteString(conn, "GET /_huge HTTP/1.1\r\nHost: localhost\r\n\r\n")
		expect.Success(t, err)
		_, err = conn.Read(make([]byte, 1))
		expect.Success(t, err)
		check(t, call(h, "GET /_search", ""), 429, "in_flight_requests")
		for <-answered != "huge" {
		}
		check(t, call(h, "GET /_search", ""), 200)
	})
}

func TestRequestsWaitForTheMemoryThatTheyWorkIn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var working atomic.Int64
		finish := make(chan struct{})
		h := newHandler(t, nil, Route{Name: "large", Paths: []string{"GET /_large"}, Handle: func(r *Request) (any, error) {
			err := r.Reserve(1 << 30)
			working.Add(1)
			<-finish
			return nil, err
		}})
		for range 4 {
			go func() { check(t, call(h, "GET /_large", ""), 200) }()
		}
		if synctest.Wait(); working.Load() != 1 {
			t.Errorf("%d requests work at once", working.Load())
		}
		close(finish)
		synctest.Wait()
	})
}
