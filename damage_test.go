package shardsmith

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"path"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/shardsmith/shardsmith/internal/translog"
	"github.com/shardsmith/shardsmith/internal/vfs"
	"github.com/shardsmith/shardsmith/internal/vfs/crash"
)

// useDamaged opens and checks a copy of an index, in which one file has other content, or is missing if that is nil.
func (r *crashRun) useDamaged(folder, name string, content []byte) error {
	r = r.fork(1)
	dir := r.disk.Dir()
	if folder != "" {
		dir = dir.Sub(folder)
	}
	if r.succeeded(dir.Remove(name)); content != nil {
		r.succeeded(vfs.WriteFile(dir, name, vfs.Bytes(content)))
	}
	ix, err := openDir(r.t.Context(), r.disk.Dir(), ledgerOptions(false))
	if err != nil {
		return err
	}
	defer func() { _ = ix.Close() }()
	// A merge must not pass the damage on under a new checksum.
	return cmp.Or(r.ledger.check(ix), ix.ForceMerge(r.t.Context(), 1), r.ledger.check(ix))
}

func TestDamageIsAnErrorThatNamesTheFile(t *testing.T) {
	samples := 4
	if os.Getenv("TEST_FULL") != "" {
		samples = 100
	}
	synctest.Test(t, func(t *testing.T) {
		r := &crashRun{t: t, disk: crash.New(1), ledger: newLedger(false)}
		r.session(func(r *crashRun) {
			for n := range 40 {
				r.put(fmt.Sprint("doc", n), false)
			}
			r.commit()
			r.write(6)
		})
		random, kinds := rand.New(rand.NewPCG(1, 1)), map[string]bool{}
		for _, folder := range []string{"", shardFolder(0), shardFolder(1)} {
			dir, names := r.disk.Dir(), []string{metadataFile}
			if folder != "" {
				dir = dir.Sub(folder)
				names, _ = dir.List()
			}
			for _, name := range names {
				data, err := vfs.ReadFile(dir, name)
				r.succeeded(err)
				kind, _, _ := strings.Cut(cmp.Or(path.Ext(name), name), "-")
				kinds[kind] = true
				expect := func(damage string, at int, content []byte, mayPass bool) {
					named := dir.Path(name)
					if content == nil && kind == "commit" {
						named = dir.Path("commit-") // nothing else knows its number
					}
					if err := r.useDamaged(folder, name, content); err == nil && !mayPass || err != nil && !strings.Contains(err.Error(), named) {
						t.Errorf("%s, %s at %d of %d: got the error %v", dir.Path(name), damage, at, len(data), err)
					}
				}
				expect("removed", 0, nil, false)
				expect("cut", 0, data[:0], false)
				for range samples {
					at := random.IntN(len(data))
					flipped := slices.Clone(data)
					flipped[at] ^= 1 << random.IntN(8)
					// A segment's bytes are checked only when they are used. A translog's floor and the mark that ends it hold nothing.
					inMark := translog.IsFile(name) && at >= len(data)-40
					inFloor := translog.IsFile(name) && 36 <= at && at < 48
					expect("flipped", at, flipped, inMark || inFloor || kind == ".segment")
					expect("cut", at, data[:at], inMark)
				}
			}
		}
		if len(kinds) != 6 {
			t.Errorf("the index has only the files %v", kinds)
		}
	})
}
