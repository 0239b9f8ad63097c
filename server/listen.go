package server

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
)

// ErrExposed matches the error of [Start] for a node that other machines could reach without credentials.
var ErrExposed = errors.New("it is not a loopback address, and the node has no credentials")

// address returns the one to listen at, if that is safe.
func (o *Options) address() (*net.TCPAddr, error) {
	if _, _, err := net.SplitHostPort(o.Listen); err != nil || strings.Contains(o.Listen, "/") {
		return nil, fmt.Errorf("listen at %s: the address must be a host and a port, such as 127.0.0.1:9200", o.Listen)
	}
	address, err := net.ResolveTCPAddr("tcp", o.Listen)
	if err == nil && !address.IP.IsLoopback() && o.anonymous() && !o.AllowAnonymous {
		err = ErrExposed
	}
	if err != nil {
		return nil, fmt.Errorf("listen at %s: %w", o.Listen, err)
	}
	if _, _, err := net.SplitHostPort(o.Publish); err != nil && o.Publish != "" {
		return nil, fmt.Errorf("publish %s: %w", o.Publish, err)
	}
	return address, nil
}

func (o *Options) anonymous() bool { return len(o.Users)+len(o.APIKeys) == 0 }

// hosts returns the names by which the node may be called.
func (o *Options) hosts() []string {
	hosts := slices.Clone(o.AllowHosts)
	for _, address := range []string{o.Listen, o.Publish} {
		if host, _, _ := net.SplitHostPort(address); host != "" {
			hosts = append(hosts, host)
		}
	}
	return hosts
}

// reachable returns an address that clients can dial, in place of the wildcard.
func reachable(listening net.TCPAddr) string {
	if len(listening.IP) == 0 || listening.IP.IsUnspecified() {
		listening.IP = net.IPv4(127, 0, 0, 1)
		addresses, _ := net.InterfaceAddrs()
		for _, address := range addresses {
			if own, ok := address.(*net.IPNet); ok && own.IP.IsGlobalUnicast() && own.IP.To4() != nil {
				listening.IP = own.IP
				break
			}
		}
	}
	return listening.String()
}

// connections counts and limits those of an HTTP server.
type connections struct {
	limit         int64
	open, refused atomic.Int64
	serving       sync.WaitGroup
	unused        sync.Map // those that have sent nothing yet
}

func (c *connections) track(conn net.Conn, state http.ConnState) {
	switch state {
	case http.StateNew:
		c.serving.Add(1)
		c.unused.Store(conn, nil)
		if c.open.Add(1) > c.limit {
			c.refused.Add(1)
			_ = conn.Close()
		}
	case http.StateActive:
		c.unused.Delete(conn)
	case http.StateClosed, http.StateHijacked:
		c.unused.Delete(conn)
		c.open.Add(-1)
		c.serving.Done()
	}
}

// closeUnused closes the spare connections of clients, for which a shutdown would wait for seconds.
func (c *connections) closeUnused() {
	for conn := range c.unused.Range {
		_ = conn.(net.Conn).Close()
	}
}
