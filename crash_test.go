package shardsmith

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/shardsmith/shardsmith/index"
	"github.com/shardsmith/shardsmith/internal/translog"
	"github.com/shardsmith/shardsmith/internal/vfs"
	"github.com/shardsmith/shardsmith/internal/vfs/crash"
)

// crashRun is a disk with an index on it, and the ledger of that. It lives in a synctest bubble.
type crashRun struct {
	t      *testing.T
	disk   *crash.Disk
	ledger *ledger
	tick   int
	story  string // the faults so far
	faulty bool   // one is scheduled
	ix     *Index
	random *rand.Rand
}

func (r crashRun) fork(seed uint64) *crashRun {
	r.disk, r.ledger = r.disk.Clone(seed), r.ledger.clone()
	return &r
}

// succeeded lets background work end, and allows no error but that of a scheduled fault.
func (r *crashRun) succeeded(err error) bool {
	synctest.Wait()
	if err != nil && (!r.faulty || !crash.Caused(err)) {
		r.t.Helper()
		r.t.Fatalf("after%s%s: %v", r.story, r.disk.Repair(), err)
	}
	return err == nil
}

// session opens the index and checks it, does some work whatever fails in that, and closes it.
func (r *crashRun) session(work func(*crashRun)) {
	ix, err := openDir(r.t.Context(), r.disk.Dir(), ledgerOptions(r.ledger.async))
	if r.succeeded(err) {
		r.ix, r.random = ix, rand.New(rand.NewPCG(uint64(r.tick), 0))
		defer func() { _ = ix.Close() }()
		if r.succeeded(r.ledger.check(ix)) {
			work(r)
		}
		if r.ix == nil {
			return
		}
		r.sync(ix.Close())
	}
	if handles := r.disk.Handles(); handles != 0 {
		r.t.Fatalf("after%s%s: %d files are still open", r.story, r.disk.Repair(), handles)
	}
}

// end ends the process within a session.
func (r *crashRun) end(fault crash.Fault) {
	r.disk.Strike(fault)
	r.ix, r.ledger.powerCut = nil, r.ledger.powerCut || fault == crash.PowerCut
}

// sync takes the result of a call that makes all durable.
func (r *crashRun) sync(err error) {
	if r.succeeded(err) {
		r.ledger.synced()
	}
}

func (r *crashRun) perform(writes ...ledgerWrite) {
	answers, err := performLedgerWrites(r.ix, writes)
	r.succeeded(err)
	for i, w := range writes {
		r.succeeded(r.ledger.record(w, answers[i]))
	}
}

func (r *crashRun) put(id string, large bool) {
	r.tick++
	r.perform(ledgerWrite{Verb: index.Put, ID: id, Doc: ledgerDoc{Tick: r.tick, Large: large}})
}

// write makes a call for each size, with so many arbitrary writes.
func (r *crashRun) write(sizes ...int) {
	for _, size := range sizes {
		writes := make([]ledgerWrite, size)
		for i := range writes {
			r.tick++
			writes[i] = randomLedgerWrite(r.random, fmt.Sprint("doc", r.random.IntN(12)), r.tick)
		}
		r.perform(writes...)
	}
}

func (r *crashRun) refresh() { r.succeeded(r.ix.Refresh(r.t.Context())) }
func (r *crashRun) commit()  { r.sync(r.ix.Commit(r.t.Context())) }

// idle has the timers refresh, sync and commit.
func (r *crashRun) idle() {
	time.Sleep(6 * time.Second)
	if synctest.Wait(); !r.faulty {
		r.ledger.synced()
	}
}

// crashWorkload is the life of an index, as one function for each time that it is opened.
var crashWorkload = []func(*crashRun){
	func(r *crashRun) {
		r.write(1, 1, 1, 8, 1)
		r.commit()
		r.write(1, 4)
	},
	func(r *crashRun) {
		for range 3 { // which starts merges
			r.write(1, 5)
			r.refresh()
		}
		r.idle()
		r.write(6, 1)
		r.end(crash.Kill)
	},
	func(r *crashRun) {
		r.write(3)
		r.sync(r.ix.ForceMerge(r.t.Context(), 1))
		r.write(1, 1)
		r.end(crash.PowerCut)
	},
	func(r *crashRun) {
		r.put("large", true)
		r.refresh()
		r.commit()
		r.write(4)
		r.sync(r.ix.ForceMerge(r.t.Context(), 1))
		r.perform(ledgerWrite{Verb: index.Delete, ID: "large"})
	},
}

// crashPlaces divides the calls, so that those of each place come in much the same order each time.
var crashPlaces = []string{shardFolder(0), shardFolder(1), "the index's folder"}

// suffer runs a session with a fault, and reports whether that has struck.
func (r *crashRun) suffer(work func(*crashRun), fault crash.Fault, place, call int) bool {
	r.disk.ScheduleAmong(func(path string) bool {
		inShard := slices.IndexFunc(crashPlaces, func(name string) bool { return strings.Contains(path, name) })
		return inShard == place || inShard < 0 && place == ledgerShards
	}, fault, call)
	r.story += fmt.Sprintf(" %v at call %d in %s: ", fault, call, crashPlaces[place])
	r.faulty = true
	r.session(work)
	struck := r.disk.Repair()
	r.story, r.faulty = r.story+struck+";", false
	r.ledger.powerCut = r.ledger.powerCut || struck != "" && fault == crash.PowerCut
	return struck != ""
}

// everyCall has each kind of fault strike at each call of some work, or at one in so many, and hands on what is left.
func (r *crashRun) everyCall(work func(*crashRun), stride int, next func(*crashRun)) {
	random := rand.New(rand.NewPCG(uint64(len(r.story)), uint64(r.tick)))
	for _, fault := range crash.Faults {
		for place := range crashPlaces {
			for call := 1 + random.IntN(stride); ; call += stride {
				left := r.fork(random.Uint64())
				if !left.suffer(work, fault, place, call) {
					break
				}
				next(left)
			}
		}
	}
}

func (r *crashRun) putOne() { r.put(fmt.Sprint("doc", r.tick%12), false) }

// recovers checks that the index opens with all that it should have, takes writes, keeps those through a power cut, and is tidy.
func (r *crashRun) recovers() {
	r.session(func(r *crashRun) {
		names, err := r.disk.Dir().List()
		if r.succeeded(err); !slices.Equal(names, []string{lockFile, metadataFile, shardFolder(0), shardFolder(1)}) {
			r.t.Fatalf("after%s the folder has %q", r.story, names)
		}
		r.putOne()
		r.end(crash.PowerCut)
	})
	r.session(func(*crashRun) {})
	r.expectTidyShards()
}

func (r *crashRun) expectTidyShards() {
	for shard := range ledgerShards {
		dir := r.disk.Dir().Sub(shardFolder(shard))
		names, err := dir.List()
		r.succeeded(err)
		at := slices.IndexFunc(names, func(name string) bool { return strings.HasPrefix(name, "commit-") })
		commit, err := vfs.ReadFile(dir, names[at])
		r.succeeded(err)
		others := slices.DeleteFunc(slices.Delete(names, at, at+1), func(name string) bool { return bytes.Contains(commit, []byte(name)) })
		// A commit that was cut short may have started a generation, and so may a Close that could not commit.
		generation := regexp.MustCompile(`"generation":(\d+)`).FindSubmatch(commit)[1]
		if others[0] != fmt.Sprintf("translog-%08s.log", generation) || slices.ContainsFunc(others, func(name string) bool { return !translog.IsFile(name) }) {
			r.t.Fatalf("after%s shard %d has a commit, its files, and %q", r.story, shard, others)
		}
	}
}

// sampled returns the distance from one call that meets a fault to the next.
func sampled(usual int) int {
	if os.Getenv("TEST_FULL") != "" {
		return 1
	}
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		return 6*usual + 1
	}
	return usual
}

func TestFaultsAtEveryCall(t *testing.T) {
	// Every first fault is followed by a second, at a random call of the recovery. A few are followed by all there can be.
	stride := sampled(23)
	for _, async := range []bool{false, true} {
		for part, work := range crashWorkload {
			t.Run(fmt.Sprintf("async=%v/part=%d", async, part), func(t *testing.T) {
				t.Parallel()
				synctest.Test(t, func(t *testing.T) {
					start := &crashRun{t: t, disk: crash.New(1), ledger: newLedger(async)}
					for _, earlier := range crashWorkload[:part] {
						start.session(earlier)
					}
					random, firsts, seconds := rand.New(rand.NewPCG(1, uint64(part))), 0, 0
					start.everyCall(work, stride, func(r *crashRun) {
						if firsts++; random.IntN(400) == 0 {
							r.everyCall((*crashRun).putOne, stride, func(r *crashRun) {
								seconds++
								r.recovers()
							})
						}
						again := r.fork(random.Uint64())
						r.recovers()
						if again.suffer((*crashRun).putOne, crash.Faults[random.IntN(len(crash.Faults))], random.IntN(len(crashPlaces)), 1+random.IntN(16<<random.IntN(4))) {
							seconds++
							again.recovers()
						}
					})
					if t.Logf("%d first faults and %d second ones", firsts, seconds); firsts == 0 {
						t.Fail()
					}
				})
			})
		}
	}
}

func TestAnAsyncWriteIsDurableWithinTheSyncInterval(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for seed := range uint64(10) {
			r, opts := &crashRun{t: t, disk: crash.New(seed), ledger: newLedger(true)}, ledgerOptions(true)
			opts.CommitInterval = time.Hour
			ix, err := openDir(t.Context(), r.disk.Dir(), opts)
			r.succeeded(err)
			r.ix, r.random = ix, rand.New(rand.NewPCG(seed, 0))
			r.write(1, 8)
			r.idle()
			r.write(1, 1, 1)
			r.end(crash.PowerCut)
			_ = ix.Close()
			r.recovers()
		}
	})
}

// A process that is killed just before it syncs a folder leaves names on which the next must not yet rely.
func TestAPowerCutWhileRecoveringFromAKill(t *testing.T) {
	t.Parallel()
	stride := sampled(7)
	synctest.Test(t, func(t *testing.T) {
		start, random := &crashRun{t: t, disk: crash.New(1), ledger: newLedger(false)}, rand.New(rand.NewPCG(2, 2))
		for _, place := range []int{0, ledgerShards} {
			for first := 1; ; first++ {
				killed := start.fork(1)
				if !killed.suffer(crashWorkload[0], crash.Kill, place, first) {
					break
				}
				if !strings.HasSuffix(killed.story, "sync /disk;") && !strings.HasSuffix(killed.story, "sync /disk/shard-0;") {
					continue
				}
				for second := 1 + random.IntN(stride); ; second += stride {
					r := killed.fork(random.Uint64())
					if !r.suffer((*crashRun).putOne, crash.PowerCut, place, second) {
						break
					}
					r.recovers()
				}
			}
		}
	})
}
