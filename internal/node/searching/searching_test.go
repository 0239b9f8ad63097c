package searching

import (
	"log/slog"
	"testing"

	"github.com/shardsmith/shardsmith/internal/expect"
	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/node"
	"github.com/shardsmith/shardsmith/internal/shards"
	"github.com/shardsmith/shardsmith/internal/vfs"
)

func TestWhatMayReadTheClockIsFound(t *testing.T) {
	for text, want := range map[string]bool{
		`{"gte":"now-1d"}`: true, `q"at:>now"`: true, `"at:[x TO\tnow]"`: true, `"\u006eow"`: true, `"at:\u003enow"`: true,
		`{"function_score":{}}`: true, `{"missing":"unknown"}`: false, `"caf\u00e9"`: false, `\u00`: false,
	} {
		if varies([]byte(text)) != want {
			t.Errorf("%s: want %v", text, want)
		}
	}
}

func TestTheCacheForgetsWhatWasUsedLongestAgo(t *testing.T) {
	c := cache{limit: 10_000}
	for i := range byte(30) {
		c.put(cacheKey{i}, make([]byte, 1000))
		if c.get(cacheKey{0}) == nil || c.get(cacheKey{i}) == nil || c.bytes > c.limit {
			t.Fatalf("after %d it has %d bytes", i, c.bytes)
		}
	}
	if c.put(cacheKey{99}, make([]byte, 5000)); c.get(cacheKey{1}) != nil || c.get(cacheKey{99}) != nil {
		t.Error("an old or a huge result is kept")
	}
}

func FuzzRequest(f *testing.F) {
	f.Add(`{"pit":{"id":"x","keep_alive":"1m"},"slice":{"id":0,"max":2},"indices_boost":[{"a":2}]}`, "_shards:1,2|_local")
	f.Add(`{"script":{"lang":"painless","source":"1"}}`, "score")
	host, err := shards.OpenHost(vfs.Memory(), shards.Options{Log: slog.New(slog.DiscardHandler)})
	expect.Success(f, err)
	f.Cleanup(func() { expect.Success(f, host.Close()) })
	n := &node.Node{Meta: host.Meta()}
	f.Fuzz(func(t *testing.T, body, word string) {
		var r Request
		if fault.Try(func() { r.ReadBody([]byte(body)) }) == nil && r.check() == nil && r.slice != nil && r.slice.ID >= r.slice.Max {
			t.Error("the slice is", r.slice)
		}
		if change, err := PutScript("id", word, []byte(body)); (change == nil) == (err == nil) {
			t.Error("a script is neither stored nor refused")
		}
		if p, err := ReadPreference(word, n); err != nil && p.Shards != nil {
			t.Error(p.Shards, err)
		}
	})
}
