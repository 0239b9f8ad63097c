package rest

import (
	"crypto/sha256"
	"net/netip"
	"slices"
	"sync"
	"time"
)

// An address may try freeGuesses wrong secrets at once, and then one in each guessInterval.
const (
	freeGuesses   = 10
	guessInterval = time.Second
	maxGuessers   = 16_384 // the addresses that are remembered
)

// attempts slows the guessing of secrets.
type attempts struct {
	mu       sync.Mutex
	guessers map[netip.Addr]*guesser
}

type guesser struct {
	forgiven time.Time // when its guesses so far no longer count
	// recent are its latest wrong secrets. Repeating one is no guess, so a client with an old password shuts nobody out.
	recent [4][sha256.Size]byte
}

// allow notes an attempt, and reports whether its sender may learn the outcome. That must not depend on whether it is right.
func (a *attempts) allow(remote string, secret [sha256.Size]byte, right bool, now time.Time) bool {
	from := network(remote)
	a.mu.Lock()
	defer a.mu.Unlock()
	g := a.guessers[from]
	switch {
	case g != nil && g.forgiven.Sub(now) > (freeGuesses-1)*guessInterval:
		return false
	case right || g != nil && slices.Contains(g.recent[:], secret):
		return true
	case g == nil:
		g = a.add(from)
	}
	copy(g.recent[1:], g.recent[:])
	g.recent[0], g.forgiven = secret, now.Add(max(g.forgiven.Sub(now), 0)+guessInterval)
	return true
}

func (a *attempts) add(from netip.Addr) *guesser {
	if a.guessers == nil {
		a.guessers = map[netip.Addr]*guesser{}
	}
	for other := range a.guessers { // in random order
		if len(a.guessers) < maxGuessers {
			break
		}
		delete(a.guessers, other)
	}
	a.guessers[from] = new(guesser)
	return a.guessers[from]
}

// network returns a client's address, or with IPv6 the first of the 2⁶⁴ that one machine may have.
func network(remote string) netip.Addr {
	client, _ := netip.ParseAddrPort(remote)
	address := client.Addr().Unmap()
	if prefix, err := address.Prefix(64); err == nil {
		return prefix.Addr()
	}
	return address
}
