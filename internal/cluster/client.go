// Package cluster answers: how does a command talk to a running OpenSearch or Elasticsearch?
//
// No error or string of this package holds a password or a key.
package cluster

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/shardsmith/shardsmith/internal/parallel"
)

const (
	// maxReply is the largest reply that a client reads.
	maxReply = 256 << 20
	// A GET that meets a passing fault is sent again, after pauses that start at firstPause and double.
	retries    = 4
	firstPause = 100 * time.Millisecond
)

// Client sends JSON requests to one cluster. It is safe for concurrent use.
type Client struct {
	base, index   string
	authorization string
	secrets       []string
	signer        *signer // nil without SigV4
	http          *http.Client
}

// New checks the options and returns a client. It sends nothing.
func New(opts Options) (*Client, error) {
	u, err := parseURL(opts.URL)
	if err != nil {
		return nil, err
	}
	c, path := new(Client), u.EscapedPath()
	last := max(0, strings.LastIndex(path, "/"))
	c.base = u.Scheme + "://" + u.Host + path[:last]
	if c.index, err = url.PathUnescape(strings.TrimPrefix(path[last:], "/")); err != nil {
		return nil, err
	}
	if c.authorization, c.secrets, err = opts.credentials(u.User).Header(); err != nil {
		return nil, err
	}
	if c.signer, err = opts.signer(u.Hostname(), c.authorization != ""); err != nil {
		return nil, err
	}
	if c.http, err = opts.httpClient(u.Scheme); err != nil {
		return nil, err
	}
	return c, nil
}

// String returns the cluster's URL, without credentials or index.
func (c *Client) String() string { return c.base }

// Named returns the index or alias that the user has named, in the URL or apart from it.
func (c *Client) Named(apart string) (string, error) {
	if c.index != "" && apart != "" && c.index != apart {
		return "", fmt.Errorf("the URL ends in %q, but %q is named too: give one, or end a proxy's prefix with a slash", c.index, apart)
	}
	return cmp.Or(apart, c.index), nil
}

// Close releases idle connections.
func (c *Client) Close() { c.http.CloseIdleConnections() }

// Path joins segments into a request path, escaped so that each stays one segment.
func Path(segments ...string) string {
	var path strings.Builder
	for _, segment := range segments {
		path.WriteString("/" + strings.ReplaceAll(url.PathEscape(segment), "+", "%2B"))
	}
	return path.String()
}

// Get is Do for a GET without a body.
func (c *Client) Get(ctx context.Context, path string, reply any) error {
	return c.Do(ctx, http.MethodGet, path, nil, reply)
}

// Do sends body as JSON and decodes the answer into reply; either may be nil. The path is already
// escaped, and may have a query. An answer outside 2xx is an [*Error].
func (c *Client) Do(ctx context.Context, method, path string, body, reply any) (err error) {
	var request []byte
	if body != nil {
		if request, err = json.Marshal(body); err != nil {
			return err
		}
	}
	answer, err := c.send(ctx, method, path, JSON, request, nil)
	for retry := 0; retry < retries && method == http.MethodGet && IsPassing(err); retry++ {
		if err = parallel.Sleep(ctx, firstPause<<retry); err == nil {
			answer, err = c.send(ctx, method, path, JSON, request, nil)
		}
	}
	if err == nil && reply != nil {
		if err = json.Unmarshal(answer, reply); err != nil {
			err = fmt.Errorf("the answer is not what OpenSearch or Elasticsearch would send: %w", err)
		}
	}
	return c.blame(method, path, err)
}

// The content types of request bodies.
const (
	JSON   = "application/json"
	NDJSON = "application/x-ndjson"
)

// Raw sends body as it is, once, and returns the answer, for which it reuses buffer. After an error,
// the transport may still be reading body.
func (c *Client) Raw(ctx context.Context, method, path, contentType string, body, buffer []byte) ([]byte, error) {
	answer, err := c.send(ctx, method, path, contentType, body, buffer)
	return answer, c.blame(method, path, err)
}

// ErrUntrusted matches the error for a certificate that cannot be verified.
var ErrUntrusted = errors.New("if the cluster has its own certificate authority, give its CA file")

// blame names the request in its error, if there is one.
func (c *Client) blame(method, path string, err error) error {
	if err == nil {
		return nil
	}
	path, _, _ = strings.Cut(path, "?")
	return fmt.Errorf("%s %s%s: %w", method, c.base, path, err)
}

func (c *Client) send(ctx context.Context, method, path, contentType string, body, buffer []byte) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, method, c.base+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Accept", "application/json")
	if body != nil {
		request.Header.Set("Content-Type", contentType)
	}
	if c.authorization != "" {
		request.Header.Set("Authorization", c.authorization)
	}
	if c.signer != nil {
		if err := c.signer.sign(request, body); err != nil {
			return nil, err
		}
	}
	response, err := c.http.Do(request)
	if err != nil {
		if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
			return nil, fmt.Errorf("%w (%w)", errors.Unwrap(err), ErrUntrusted)
		}
		return nil, errors.Unwrap(err) // the url.Error around it repeats the request
	}
	defer func() { _ = response.Body.Close() }()
	received := bytes.NewBuffer(buffer[:0])
	received.Grow(int(min(max(response.ContentLength, 0), maxReply)) + bytes.MinRead)
	_, err = received.ReadFrom(io.LimitReader(response.Body, maxReply+1))
	answer := received.Bytes()
	switch {
	case err != nil:
		return nil, err
	case len(answer) > maxReply:
		return nil, fmt.Errorf("the answer is longer than %d bytes", maxReply)
	case response.StatusCode/100 != 2:
		if token := request.Header.Get(tokenHeader); token != "" { // AWS quotes the request whose signature it refuses
			answer = bytes.ReplaceAll(answer, []byte(token), []byte("***"))
		}
		return nil, c.NewError(response.StatusCode, answer)
	}
	return answer, nil
}
