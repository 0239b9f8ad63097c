package index_test

import (
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/shardsmith/shardsmith/index"
	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/index/merge"
	"github.com/shardsmith/shardsmith/internal/expect"
	"github.com/shardsmith/shardsmith/internal/vfs"
	"github.com/shardsmith/shardsmith/segment"
)

// meddlingDir runs some work once, before it creates the next file.
type meddlingDir struct {
	vfs.Dir
	work atomic.Pointer[func()]
}

func (d *meddlingDir) Create(name string) (vfs.File, error) {
	if work := d.work.Swap(nil); work != nil {
		(*work)()
	}
	return d.Dir.Create(name)
}

func TestASortedMergeRepeatsTheDeletesThatItMissed(t *testing.T) {
	dir, mappings := &meddlingDir{Dir: index.Folder(t.TempDir())}, newVolatileMapping(`{"settings":{"sort.field":"n"},
		"mappings":{"dynamic":false,"properties":{"n":{"type":"long"},"parts":{"type":"nested"}}}}`)
	never := policyFunc(func([]merge.Segment) []int { return nil }) // or else the deletes would start merges of their own
	s := openNew(t, dir, index.Options{Mappings: mappings, Settings: index.Settings{RefreshInterval: -1, Async: true, MergePolicy: never}})
	remove := func(id string) {
		write(t, s, index.Action{Verb: index.Delete, ID: id})
		expect.Success(t, s.Refresh(t.Context()))
	}
	for _, ranks := range [][]int{{7, 1, 5, 3}, {4, 8, 2, 6}} {
		for _, n := range ranks {
			padding := make([]byte, 64<<10) // which gives the merge a file
			_, _ = rand.Read(padding)
			write(t, s, index.Action{ID: fmt.Sprint(n), Source: fmt.Appendf(nil, `{"n":%d,"parts":[{}%s],"padding":"%x"}`, n, strings.Repeat(",{}", n), padding)})
		}
		expect.Success(t, s.Refresh(t.Context()))
	}
	remove("3")
	dir.work.Store(new(func() { remove("7"); remove("2") }))
	expect.Success(t, s.ForceMerge(t.Context(), policyFunc(func(segments []merge.Segment) []int { return []int{0, 1}[:len(segments)/2*2] })))

	r, err := s.Reader()
	expect.Success(t, err)
	defer r.Close()
	var ids []string
	src := r.Source(mappings.Current().Schema(), nil)
	expect.Success(t, src.Stored(0, src.Docs(), func(values []segment.StoredValue) error {
		if len(values) > 0 {
			ids = append(ids, mapping.DecodeID(values[0].Bytes))
		}
		return nil
	}))
	if want := []string{"1", "4", "5", "6", "8"}; !slices.Equal(ids, want) || len(r.Views()) != 1 || r.Views()[0].Deleted != 9+4 {
		t.Errorf("got %v in %d segments, want %v", ids, len(r.Views()), want)
	}
}
