package main

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http/httputil"
	"strconv"

	"golang.org/x/sync/errgroup"
)

// client is one kept-alive HTTP/1.1 connection. It shares the cores with the server that it loads, so it
// does without the goroutines and header maps of net/http.
type client struct {
	conn    net.Conn
	replies *bufio.Reader
	request []byte
	reply   bytes.Buffer
}

// withClients runs work on n connections at once, which go to the addresses in turn.
func withClients(ctx context.Context, addresses []string, n int, work func(i int, c *client) error) error {
	group, ctx := errgroup.WithContext(ctx)
	for i := range n {
		group.Go(func() error {
			conn, err := new(net.Dialer).DialContext(ctx, "tcp", addresses[i%len(addresses)])
			if err != nil {
				return err
			}
			hangUp := func() { _ = conn.Close() }
			defer hangUp()
			defer context.AfterFunc(ctx, hangUp)()
			return work(i, &client{conn: conn, replies: bufio.NewReaderSize(conn, 64<<10)})
		})
	}
	return group.Wait()
}

// errConflict matches the error for the status 409.
var errConflict = errors.New("conflict")

// do sends a request, which must succeed. The reply is valid until the next.
func (c *client) do(method, path string, body []byte) ([]byte, error) {
	c.request = fmt.Appendf(c.request[:0], "%s %s HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n", method, path, len(body))
	if _, err := (&net.Buffers{c.request, body}).WriteTo(c.conn); err != nil {
		return nil, err
	}
	switch status, err := c.read(); {
	case err != nil:
		return nil, fmt.Errorf("%s %s: %w", method, path, err)
	case status == 409:
		return nil, fmt.Errorf("%s %s: %w", method, path, errConflict)
	case status >= 300:
		return nil, fmt.Errorf("%s %s: %d: %.1000s", method, path, status, &c.reply)
	}
	return c.reply.Bytes(), nil
}

func (c *client) read() (status int, err error) {
	line, err := c.replies.ReadSlice('\n')
	if err != nil {
		return 0, err
	}
	_, line, _ = bytes.Cut(line, []byte(" "))
	status, err = strconv.Atoi(string(line[:min(len(line), 3)]))
	length := -1 // without one, the body is in chunks
	for err == nil && string(line) != "\r\n" {
		line, err = c.replies.ReadSlice('\n')
		if name, value, _ := bytes.Cut(line, []byte(":")); err == nil && bytes.EqualFold(name, []byte("content-length")) {
			length, err = strconv.Atoi(string(bytes.TrimSpace(value)))
		}
	}
	if err != nil {
		return 0, err
	}
	if c.reply.Reset(); length >= 0 {
		_, err = io.CopyN(&c.reply, c.replies, int64(length))
	} else if _, err = c.reply.ReadFrom(httputil.NewChunkedReader(c.replies)); err == nil {
		_, err = c.replies.Discard(len("\r\n"))
	}
	return status, err
}
