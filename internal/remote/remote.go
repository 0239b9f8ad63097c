// Package remote answers: how does a transfer outlast a connection that breaks or stalls?
package remote

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"time"

	"github.com/shardsmith/shardsmith/internal/parallel"
)

const (
	dialTime = 10 * time.Second
	// stallTime is how long a peer may be silent before its connection counts as broken.
	stallTime = 2 * time.Minute
	// A read resumes so many times in a row without getting a byte, after pauses that start at firstPause and double.
	resumptions = 6
	firstPause  = 50 * time.Millisecond
)

// Dial returns a connection whose reads and writes fail once neither has begun for two minutes.
func Dial(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := (&net.Dialer{Timeout: dialTime}).DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	return watchedConn{conn}, nil
}

type watchedConn struct{ net.Conn }

func (c watchedConn) Read(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(stallTime)) // if it fails, so does the read
	return c.Conn.Read(p)
}

func (c watchedConn) Write(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(stallTime))
	return c.Conn.Write(p)
}

// ErrChanged is for a blob that was replaced between two parts of a read.
var ErrChanged = errors.New("it was replaced meanwhile")

// Resuming reads length bytes of the blob at a URL from body. If that fails or ends early, it goes on with what
// reopen returns, which is told how many bytes were read. It never takes a broken connection for the end.
func Resuming(ctx context.Context, url string, body io.ReadCloser, length int64, reopen func(read int64) (io.ReadCloser, error)) io.ReadCloser {
	return &resuming{ctx: ctx, url: url, body: body, length: length, reopen: reopen}
}

type resuming struct {
	ctx          context.Context
	url          string
	body         io.ReadCloser // nil after a break
	read, length int64
	reopen       func(read int64) (io.ReadCloser, error)
	closed       bool
}

func (r *resuming) Read(p []byte) (int, error) {
	if r.closed {
		return 0, fs.ErrClosed
	}
	if r.read == r.length {
		return 0, io.EOF
	}
	p = p[:min(int64(len(p)), r.length-r.read)]
	for attempt := 0; r.ctx.Err() == nil; attempt++ {
		n, err := r.readOnce(p)
		if r.read += int64(n); n > 0 || err == nil {
			return n, nil
		}
		if attempt == resumptions || errors.Is(err, ErrChanged) || errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) {
			if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
				err = errors.New("the connection broke") // parsers would take either for the end of their input
			}
			return 0, fmt.Errorf("reading %s, after %d of %d bytes: %w", r.url, r.read, r.length, err)
		}
		_ = parallel.Sleep(r.ctx, firstPause<<attempt)
	}
	return 0, context.Cause(r.ctx)
}

func (r *resuming) readOnce(p []byte) (int, error) {
	if r.body == nil {
		body, err := r.reopen(r.read)
		if err != nil {
			return 0, err
		}
		r.body = body
	}
	n, err := r.body.Read(p)
	if err != nil {
		r.drop()
	}
	return n, err
}

func (r *resuming) drop() {
	if r.body != nil {
		_ = r.body.Close() // nothing was written
		r.body = nil
	}
}

func (r *resuming) Close() error {
	r.closed = true
	r.drop()
	return nil
}
