//go:build faults && linux

package faults

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/shardsmith/shardsmith/internal/expect"
)

// network is a bridge, on which the test's own clients have the first address.
type network struct {
	t             *testing.T
	number, hosts int
}

var networks atomic.Int32

func newNetwork(t *testing.T) *network {
	n := &network{t: t, number: int(networks.Add(1))}
	n.run("", "ip link add %s type bridge", n.bridge())
	n.run("", "ip address add %s/24 dev %s", n.ip(1), n.bridge())
	n.run("", "ip link set %s up", n.bridge())
	t.Cleanup(func() { n.run("", "ip link delete %s", n.bridge()) })
	return n
}

func (n *network) bridge() string     { return fmt.Sprint("bridge", n.number) }
func (n *network) ip(last int) string { return fmt.Sprintf("10.0.%d.%d", n.number, last) }

func (n *network) run(input, format string, args ...any) {
	n.t.Helper()
	words := strings.Fields(fmt.Sprintf(format, args...))
	command := exec.Command(words[0], words[1:]...)
	command.Stdin = strings.NewReader(input)
	if out, err := command.CombinedOutput(); err != nil {
		n.t.Fatalf("%v: %v\n%s", words, err, out)
	}
}

// host is a network namespace on the bridge.
type host struct {
	network       *network
	namespace, ip string
}

func (n *network) newHost() *host {
	n.hosts++
	h := &host{n, fmt.Sprintf("host%d-%d", n.number, n.hosts), n.ip(1 + n.hosts)}
	n.run("", "ip netns add %s", h.namespace)
	n.t.Cleanup(func() { n.run("", "ip netns delete %s", h.namespace) })
	n.run("", "ip link add %[1]s type veth peer name eth0 netns %[1]s", h.namespace)
	n.run("", "ip link set %s master %s up", h.namespace, n.bridge())
	n.run("address add "+h.ip+"/24 dev eth0\nlink set eth0 up\nlink set lo up\n", "ip -n %s -batch -", h.namespace)
	h.filter("add table ip faults; add chain ip faults in { type filter hook input priority 0; }")
	return h
}

func (h *host) filter(commands string) {
	h.network.run(commands+"\n", "ip netns exec %s nft -f -", h.namespace)
}

// What a host may lose of another's traffic: all of it, or only the connections that the other opens.
const allPackets, itsCalls = "", "tcp dport 9300-9302"

// lose has packets vanish on their way in, so that their sender learns nothing.
func (h *host) lose(which string, from *host) {
	h.filter(fmt.Sprintf("add rule ip faults in ip saddr %s %s drop", from.ip, which))
}

func (h *host) loseNothing() { h.filter("flush chain ip faults in") }

// disk is a file system in memory. Half of it goes to what etcd sets aside for its log.
type disk struct {
	t    *testing.T
	path string
}

func newDisk(t *testing.T) disk {
	d := disk{t, t.TempDir()}
	expect.Success(t, syscall.Mount("tmpfs", d.path, "tmpfs", 0, "size=256m"))
	t.Cleanup(func() { expect.Success(t, syscall.Unmount(d.path, syscall.MNT_DETACH)) })
	return d
}

func (d disk) ballast() string { return filepath.Join(d.path, "ballast") }

// fill takes all the room that is left.
func (d disk) fill() {
	f, err := os.OpenFile(d.ballast(), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	expect.Success(d.t, err)
	for block := make([]byte, 1<<20); err == nil; {
		_, err = f.Write(block)
	}
	if expect.Success(d.t, f.Close()); !errors.Is(err, syscall.ENOSPC) {
		d.t.Fatal(err)
	}
}

func (d disk) free() { expect.Success(d.t, os.Remove(d.ballast())) }
