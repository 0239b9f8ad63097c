package searchtest

import (
	"sync"
	"testing"

	"github.com/shardsmith/shardsmith/internal/oracle"
)

// Shared returns the first limit documents of a shared corpus, or all of them if limit is negative.
// It skips the test if SHARED_DATA is not set.
func Shared(t testing.TB, name string, limit int) Corpus {
	t.Helper()
	return Corpus{oracle.CorpusConfig(t, name), oracle.Corpus(t, name, limit)}
}

// Whole returns a whole shared corpus in one segment, which is built once in a process.
// It skips the test if SHARED_DATA is not set.
func Whole(t testing.TB, name string) *Index {
	t.Helper()
	return Once(name, func() *Index { return Build(t, Shared(t, name, -1), Options{}) })
}

var (
	builtLock sync.Mutex
	built     = map[any]*Index{}
)

// Once returns the index that build made when the process first asked for key. build must not call Once.
func Once(key any, build func() *Index) *Index {
	builtLock.Lock()
	defer builtLock.Unlock()
	if built[key] == nil {
		built[key] = build()
	}
	return built[key]
}
