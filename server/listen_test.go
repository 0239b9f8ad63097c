package server

import (
	"errors"
	"net"
	"net/netip"
	"testing"
)

func TestOnlyLoopbackNeedsNoCredentials(t *testing.T) {
	for listen, exposed := range map[string]bool{
		"127.0.0.1:0": false, "127.0.0.2:0": false, "[::1]:0": false, ":0": true, "0.0.0.0:0": true, "[::]:0": true, "192.0.2.1:0": true,
	} {
		if _, err := (&Options{Listen: listen}).address(); errors.Is(err, ErrExposed) != exposed || !exposed && err != nil {
			t.Errorf("%s: got %v", listen, err)
		}
		for _, opts := range []Options{{AllowAnonymous: true}, {Users: []User{{Name: "a", Password: "b"}}}, {APIKeys: []APIKey{{Key: "a:b"}}}} {
			opts.Listen = listen
			if _, err := opts.address(); err != nil {
				t.Errorf("%+v: %v", opts, err)
			}
		}
	}
}

func TestTheWildcardAddressIsNeverPublished(t *testing.T) {
	for _, ip := range []net.IP{net.IPv4zero, net.IPv6zero} {
		if got := netip.MustParseAddrPort(reachable(net.TCPAddr{IP: ip, Port: 1})); got.Addr().IsUnspecified() || got.Port() != 1 {
			t.Errorf("got %v", got)
		}
	}
}
