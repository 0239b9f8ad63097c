package snapshot

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/shardsmith/shardsmith/internal/release"
	"github.com/shardsmith/shardsmith/snapshot/repository"
	"github.com/shardsmith/shardsmith/snapshot/store"
)

// A build's identity is a hash of the program's version and the options, a dash, and a hash of the
// records. It is taken from their content, since neither a file's size nor its time proves it unchanged.

type digest = [16]byte

func chain(d, next digest) digest { return xxh3.Hash128(append(d[:], next[:]...)).Bytes() }

// hash sums up all that a block's records give to a build. It returns buffer for the next call.
func (blk *block) hash(buffer []byte) []byte {
	sources := xxh3.Hash128(blk.sources).Bytes()
	buffer = append(append(buffer[:0], sources[:]...), blk.records[0].Place.Input...)
	for i := range blk.records {
		r := &blk.records[i]
		buffer = binary.LittleEndian.AppendUint64(buffer, uint64(len(r.Source)))
		buffer = binary.LittleEndian.AppendUint64(buffer, uint64(r.Place.Offset))
		if r.ID != "" || r.Index != "" || r.Routing != "" || r.Type != "" {
			for _, text := range [...]string{r.ID, r.Index, r.Routing, r.Type} {
				buffer = append(binary.AppendUvarint(append(buffer, 't'), uint64(len(text))), text...)
			}
		}
		if r.Version != nil {
			buffer = binary.AppendVarint(append(buffer, 'v'), *r.Version)
		}
		if r.Err != nil {
			buffer = append(buffer, 'e')
		}
		buffer = append(buffer, '\n')
	}
	blk.digest = xxh3.Hash128(buffer).Bytes()
	return buffer
}

func (o *Options) identityPrefix() string {
	options, _ := json.Marshal(o) // which have been checked
	return fmt.Sprintf("%x-", xxh3.Hash128(append(options, release.Version()...)).Bytes())
}

func (o *Options) identity(records digest) string {
	return fmt.Sprintf("%s%x", o.identityPrefix(), records)
}

// mayRepeat reports whether err only says that a build with these options has taken the snapshot's name.
// Then it is up to the records whether this is the same build.
func (o *Options) mayRepeat(ctx context.Context, st store.Store, err error) bool {
	if !o.Resume || !errors.Is(err, repository.ErrNameTaken) {
		return false
	}
	m, err := repository.Find(ctx, st, o.Snapshot, "")
	return err == nil && strings.HasPrefix(m.Build, o.identityPrefix())
}

// finished returns the snapshot that the same build has made before, if it is whole, or nil. One without a name of
// the user's counts only while it is the newest of each of its indices: the user expects that it will be served.
func (b *build) finished(ctx context.Context, st store.Store, indices []*index) *Manifest {
	if !b.Resume {
		return nil
	}
	var m *Manifest
	other := func(x *index) bool {
		var err error
		m, err = repository.Find(ctx, st, b.Snapshot, x.name)
		return err != nil || m.Build != b.identity(b.digest)
	}
	if slices.ContainsFunc(indices, other) {
		return nil
	}
	if _, err := repository.Verify(ctx, st, m.Snapshot, nil); err != nil {
		b.notef("The snapshot %s was built from the same records and options, but cannot stand for this build: %v", m.Snapshot, err)
		return nil
	}
	b.notef("Nothing has changed: the snapshot %s was built from the same records and options.", m.Snapshot)
	return m
}

// repeat ends a build that was done already, once it has reported the same rejections.
func (b *build) repeat(ctx context.Context, done *Manifest, indices []*index) (*Manifest, error) {
	if b.rejected < done.Rejected {
		if err := b.mergeShards(ctx, shardsOf(indices), func(context.Context, *shardSource) error { return nil }); err != nil {
			return nil, err
		}
	}
	return done, nil
}
