package shards

import (
	"sync"
	"time"

	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/vfs"
	"github.com/shardsmith/shardsmith/replication"
)

// tendUnnamed makes the folders of the indices that a cluster is restoring, and removes those that neither an index nor a restore has.
// What fails is tried again with the next state.
func (h *Host) tendUnnamed(cluster *meta.State) {
	for x := range cluster.Restoring() {
		if !h.unnamed[x.UUID] && isUUID(x.UUID) && makeFolder(h.indices, x.UUID) == nil {
			h.unnamed[x.UUID] = true
		}
	}
	for uuid := range h.unnamed {
		if h.Described(uuid) != nil || cluster.Placements[uuid] == nil && vfs.RemoveAll(h.indices, uuid) == nil {
			delete(h.unnamed, uuid)
		}
	}
}

// Intake is what a cluster's copy has been sent, since it was opened, to come into sync.
type Intake struct {
	// Last is when the last message came, or zero.
	Opened, Last time.Time
	// Files counts those that have begun, and Bytes is the size of all.
	Files, Bytes, CopiedBytes, Operations int64
}

type intakeGauge struct {
	mu sync.Mutex
	Intake
	term, transfer int64 // of the files
}

func (g *intakeGauge) count(m *replication.Message) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.Last, g.Operations = time.Now(), g.Operations+int64(len(m.Operations))
	if m.File == "" {
		return
	}
	if m.Term != g.term || m.Transfer != g.transfer {
		g.term, g.transfer, g.Files, g.CopiedBytes = m.Term, m.Transfer, 0, 0
	}
	if g.Bytes, g.CopiedBytes = m.Bytes, g.CopiedBytes+int64(len(m.Data)); m.Offset == 0 {
		g.Files++
	}
}

// Intake returns that of a copy, which is zero unless that is open.
func (h *Host) Intake(id ID) Intake {
	x, err := h.find(id)
	if err != nil {
		return Intake{}
	}
	held := x.shards[id.Shard].open.Load()
	if held == nil || held.copy == nil {
		return Intake{}
	}
	g := &held.copy.intake
	g.mu.Lock()
	defer g.mu.Unlock()
	intake := g.Intake
	intake.Opened = held.since
	return intake
}
