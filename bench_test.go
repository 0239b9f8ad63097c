package shardsmith_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/shardsmith/shardsmith"
	"github.com/shardsmith/shardsmith/query"
	"github.com/shardsmith/shardsmith/query/hits"
)

const (
	benchConfig = `{"mappings":{"properties":{
		"body":{"type":"text"},"tag":{"type":"keyword"},"views":{"type":"long"},
		"queue":{"type":"keyword"},"status":{"type":"keyword"},"priority":{"type":"long"}}}}`
	benchDocuments = 50_000
	benchBatch     = 1000
)

// benchSources have about 300 bytes each, and words with the frequencies of a language.
var benchSources = sync.OnceValue(func() [][]byte {
	rng := rand.New(rand.NewPCG(1, 2))
	words, sources := rand.NewZipf(rng, 1.1, 2, 100_000), make([][]byte, 10_007)
	for i := range sources {
		source := fmt.Appendf(nil, `{"tag":"t%d","views":%d,"body":"`, rng.IntN(100), rng.IntN(1e6))
		for range 50 {
			source = append(strconv.AppendUint(source, 50_000+words.Uint64(), 36), ' ')
		}
		sources[i] = append(source, `"}`...)
	}
	return sources
})

func benchSource(i int) []byte { return benchSources()[i%len(benchSources())] }

// benchID scatters a counter over the ids of a loaded index.
func benchID(i int) string { return strconv.Itoa(int(int64(i) * 7919 % benchDocuments)) }

// benchIndex is an index whose helpers fail the benchmark at any error.
type benchIndex struct {
	*shardsmith.Index
	b     *testing.B
	dir   string
	batch shardsmith.Batch
}

// openBench returns an index of so many committed documents.
func openBench(b *testing.B, opts shardsmith.Options, documents int) *benchIndex {
	b.ReportAllocs()
	benchSources()
	x := &benchIndex{b: b, dir: b.TempDir()}
	opts.Config = benchConfig
	var err error
	x.Index, err = shardsmith.Open(x.dir, &opts)
	x.check(err)
	b.Cleanup(func() { x.check(x.Close()) })
	x.fill(0, documents)
	x.settle()
	return x
}

func (x *benchIndex) check(err error) {
	if err != nil {
		x.b.Fatal(err)
	}
}

func (x *benchIndex) wrote(r shardsmith.Result, err error) shardsmith.Result {
	x.check(err)
	return r
}

// bulk writes what add puts in the batch for each number of a range.
func (x *benchIndex) bulk(from, to int, add func(i int)) {
	for i := from; i < to; i++ {
		if add(i); x.batch.Len() >= benchBatch || i == to-1 {
			_, err := x.Bulk(x.b.Context(), &x.batch)
			x.check(err)
			x.batch.Reset()
		}
	}
}

func (x *benchIndex) fill(from, to int) {
	x.bulk(from, to, func(i int) { x.batch.Put(strconv.Itoa(i), benchSource(i)) })
}

// settle leaves no work for the background.
func (x *benchIndex) settle() {
	x.check(x.Refresh(x.b.Context()))
	x.check(x.Commit(x.b.Context()))
	for x.Stats().Merging > 0 {
		time.Sleep(time.Millisecond)
	}
}

func (x *benchIndex) untimed(work func()) {
	x.b.StopTimer()
	work()
	x.b.StartTimer()
}

var (
	benchAsync = shardsmith.Options{Async: true}
	// benchManual refreshes and commits only when it is told to.
	benchManual = shardsmith.Options{Async: true, RefreshInterval: -1, CommitInterval: time.Hour}
)

func eachDurability(b *testing.B, run func(b *testing.B, opts shardsmith.Options)) {
	b.Run("durable", func(b *testing.B) { run(b, shardsmith.Options{}) })
	b.Run("async", func(b *testing.B) { run(b, benchAsync) })
}

func BenchmarkPut(b *testing.B) {
	eachDurability(b, func(b *testing.B, opts shardsmith.Options) {
		x := openBench(b, opts, benchDocuments)
		for i := 0; b.Loop(); i++ {
			x.wrote(x.Put(b.Context(), benchID(i), benchSource(i)))
		}
	})
}

func BenchmarkPutByEightClients(b *testing.B) {
	const clients = 8
	eachDurability(b, func(b *testing.B, opts shardsmith.Options) {
		x := openBench(b, opts, benchDocuments)
		var group sync.WaitGroup
		b.ResetTimer()
		for client := range clients {
			group.Go(func() {
				for i := client; i < b.N; i += clients {
					if _, err := x.Put(b.Context(), benchID(i), benchSource(i)); err != nil {
						b.Error(err)
						return
					}
				}
			})
		}
		group.Wait()
	})
}

func BenchmarkBulk(b *testing.B) {
	eachDurability(b, func(b *testing.B, opts shardsmith.Options) {
		x := openBench(b, opts, 0)
		for i := 0; b.Loop(); i += benchBatch {
			x.fill(i, i+benchBatch)
		}
		b.ReportMetric(float64(b.N*benchBatch)/b.Elapsed().Seconds(), "docs/s")
	})
}

func BenchmarkCreate(b *testing.B) {
	x := openBench(b, benchAsync, benchDocuments)
	for i := benchDocuments; b.Loop(); i++ {
		x.wrote(x.Create(b.Context(), strconv.Itoa(i), benchSource(i)))
	}
}

func BenchmarkDelete(b *testing.B) {
	x := openBench(b, benchAsync, benchDocuments)
	for i := 0; b.Loop(); i++ {
		if i > 0 && i%benchDocuments == 0 {
			x.untimed(func() { x.fill(0, benchDocuments); x.settle() })
		}
		if r := x.wrote(x.Delete(b.Context(), benchID(i))); r.Outcome != shardsmith.Deleted {
			b.Fatal(r.Outcome)
		}
	}
}

func BenchmarkUpdate(b *testing.B) {
	run := func(name string, change func(i int) any) {
		b.Run(name, func(b *testing.B) {
			x := openBench(b, benchAsync, benchDocuments)
			for i := 0; b.Loop(); i++ {
				if r := x.wrote(x.Update(b.Context(), benchID(i), change(i))); r.Outcome != shardsmith.Updated {
					b.Fatal(r.Outcome)
				}
			}
		})
	}
	run("document", func(i int) any { return `{"views":` + strconv.Itoa(-1-i) + `}` })
	script := shardsmith.Script{Source: "ctx._source.views += params.n", Params: map[string]any{"n": 1}}
	run("script", func(int) any { return script })
}

func BenchmarkGet(b *testing.B) {
	run := func(b *testing.B, x *benchIndex) {
		ids := make([]string, benchDocuments)
		for i := range ids {
			ids[i] = benchID(i)
		}
		for i := 0; b.Loop(); i++ {
			_, err := x.Get(b.Context(), ids[i%len(ids)])
			x.check(err)
		}
	}
	b.Run("buffered", func(b *testing.B) {
		x := openBench(b, benchManual, 0)
		x.fill(0, benchDocuments)
		run(b, x)
	})
	b.Run("segment", func(b *testing.B) { run(b, openBench(b, benchManual, benchDocuments)) })
}

// benchAfterWrites times a step after each of several numbers of overwrites.
func benchAfterWrites(b *testing.B, opts shardsmith.Options, step func(*benchIndex) error) {
	for _, writes := range []int{100, 10_000} {
		b.Run(fmt.Sprint(writes, "-writes"), func(b *testing.B) {
			x := openBench(b, opts, benchDocuments)
			for i := 0; b.Loop(); i += writes {
				x.untimed(func() { x.bulk(i, i+writes, func(i int) { x.batch.Put(benchID(i), benchSource(i)) }) })
				x.check(step(x))
			}
		})
	}
}

func BenchmarkRefresh(b *testing.B) {
	opts := shardsmith.Options{Async: true, RefreshInterval: -1}
	benchAfterWrites(b, opts, func(x *benchIndex) error { return x.Refresh(x.b.Context()) })
}

func BenchmarkCommit(b *testing.B) {
	benchAfterWrites(b, benchManual, func(x *benchIndex) error { return x.Commit(x.b.Context()) })
}

func BenchmarkUpdateRefreshSearch(b *testing.B) {
	x := openBench(b, benchAsync, benchDocuments)
	for i := 0; b.Loop(); i++ {
		id, tag := benchID(i), "round"+strconv.Itoa(i)
		x.wrote(x.Update(b.Context(), id, `{"tag":"`+tag+`"}`, shardsmith.Refresh()))
		found, err := x.Search(b.Context(), &query.Term{Field: "tag", Value: tag})
		if err != nil || len(found.Hits.Hits) != 1 || found.Hits.Hits[0].ID != id {
			b.Fatalf("round %d: %v, %v", i, found, err)
		}
	}
}

// BenchmarkForceMerge merges an index whose documents have been written in five steps.
func BenchmarkForceMerge(b *testing.B) {
	const step = benchDocuments / 5
	x := openBench(b, benchManual, 0)
	for b.Loop() {
		x.untimed(func() {
			for from := 0; from < benchDocuments; from += step {
				x.fill(from, from+step)
				x.settle()
			}
		})
		x.check(x.ForceMerge(b.Context(), 1))
	}
}

func (x *benchIndex) reopen(dir string) {
	var err error
	x.Index, err = shardsmith.Open(dir, &benchManual)
	x.check(err)
}

func BenchmarkOpenAndClose(b *testing.B) {
	x := openBench(b, benchManual, benchDocuments)
	for b.Loop() {
		x.check(x.Close())
		x.reopen(x.dir)
	}
}

// BenchmarkRecovery opens a copy of a folder in which all documents are only in the translog.
func BenchmarkRecovery(b *testing.B) {
	opts := benchManual
	opts.Async = false
	x, crashed := openBench(b, opts, 0), b.TempDir()
	x.fill(0, benchDocuments)
	x.check(os.CopyFS(crashed, os.DirFS(x.dir)))
	for b.Loop() {
		x.untimed(func() {
			x.check(x.Close())
			x.check(os.RemoveAll(x.dir))
			x.check(os.CopyFS(x.dir, os.DirFS(crashed)))
		})
		x.reopen(x.dir)
		if n, err := x.Count(b.Context(), nil); n != benchDocuments {
			b.Fatalf("%d documents: %v", n, err)
		}
	}
}

const (
	benchMessages = 200_000
	benchQueues   = 4
)

type benchMessage struct {
	Queue    string `json:"queue"`
	Priority int    `json:"priority"`
	Status   string `json:"status,omitempty"`
}

// benchQueue has numbered messages, of which the earlier are the more urgent.
type benchQueue struct {
	*benchIndex
	head, tail int // of the messages that wait
}

func (q *benchQueue) put(i int, status string) {
	q.batch.Put(strconv.Itoa(i), benchMessage{fmt.Sprint("queue", i%benchQueues, "/", i%50), -i, status})
}

func (q *benchQueue) send(n int) {
	q.bulk(q.tail, q.tail+n, func(i int) { q.put(i, "") })
	q.tail += n
	q.check(q.Refresh(q.b.Context()))
}

// skip finishes the most urgent messages in bulk.
func (q *benchQueue) skip(n int) {
	q.bulk(q.head, q.head+n, func(i int) { q.put(i, "done") })
	q.head += n
	q.check(q.Refresh(q.b.Context()))
}

// cycle finds the most urgent message of the next queue, claims it and acknowledges it.
func (q *benchQueue) cycle() {
	ctx := q.b.Context()
	found, err := shardsmith.Search[benchMessage](ctx, q.Index, &shardsmith.Request{
		Query: &query.Bool{
			Filter:  []query.Query{&query.Prefix{Field: "queue", Value: "queue" + strconv.Itoa(q.head%benchQueues)}},
			MustNot: []query.Query{&query.Exists{Field: "status"}},
		},
		Options: hits.Options{Size: new(1), Sort: []hits.Sort{{Field: "priority", Order: hits.Descending}}},
	})
	if err != nil || len(found.Hits) != 1 || found.Hits[0].Doc.Priority != -q.head {
		q.b.Fatalf("message %d: %v, %v", q.head, found, err)
	}
	hit := found.Hits[0]
	for _, hit.Doc.Status = range []string{"claimed", "done"} {
		hit.Revision = q.wrote(q.Put(ctx, hit.ID, hit.Doc, shardsmith.IfRevision(hit.Revision), shardsmith.Refresh())).Revision
	}
	q.head++
}

// BenchmarkQueue should take as long in each state. Its metric late/early compares the second half
// of the cycles with the first: -benchtime 200000x drains a fresh queue.
func BenchmarkQueue(b *testing.B) {
	const step = benchMessages / 20
	run := func(name string, opts shardsmith.Options, age func(*benchQueue)) {
		b.Run(name, func(b *testing.B) {
			q := &benchQueue{benchIndex: openBench(b, opts, 0)}
			q.send(benchMessages)
			age(q)
			q.settle()
			var elapsed []time.Duration
			for b.Loop() {
				if q.head == q.tail {
					q.untimed(func() { q.send(step) })
				}
				q.cycle()
				elapsed = append(elapsed, b.Elapsed())
			}
			if half := len(elapsed) / 2; half > 0 {
				b.ReportMetric(float64(elapsed[2*half-1])/float64(elapsed[half-1])-1, "late/early")
			}
		})
	}
	run("fresh-durable", shardsmith.Options{}, func(*benchQueue) {})
	run("fresh", benchAsync, func(*benchQueue) {})
	run("drained", benchAsync, func(q *benchQueue) {
		for q.tail-q.head > step {
			q.skip(step)
		}
	})
	run("turned-over", benchAsync, func(q *benchQueue) {
		for q.head < 3*benchMessages {
			q.skip(step)
			q.send(step)
		}
	})
}
