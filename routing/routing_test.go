package routing

import (
	"encoding/binary"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode/utf16"

	"pgregory.net/rapid"

	"github.com/shardsmith/shardsmith/internal/murmur"
	"github.com/shardsmith/shardsmith/internal/oracle"
)

func mustTable(t testing.TB, shards, routingShards, partitionSize int) Table {
	t.Helper()
	table, err := NewTable(shards, routingShards, partitionSize)
	if err != nil {
		t.Fatal(err)
	}
	return table
}

func TestHashVectors(t *testing.T) {
	for text, want := range map[string]uint32{"": 0, "hello": 0xd7c31989, "é": 0x41e915ff, "😀": 0x56065e39} {
		if got := uint32(hash([]byte(text))); got != want {
			t.Errorf("hash(%q) = %#x, want %#x", text, got, want)
		}
	}
}

// plainHash transcodes first and hashes afterwards.
func plainHash(text string) int32 {
	var bytes []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		bytes = binary.LittleEndian.AppendUint16(bytes, unit)
	}
	return int32(murmur.Sum(bytes, 0))
}

func TestHashTranscodes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringMatching(`[ -~]*`).Draw(t, "ascii") + rapid.String().Draw(t, "unicode") +
			string(rapid.SliceOf(rapid.Byte()).Draw(t, "bytes"))
		if got, want := hash([]byte(text)), plainHash(text); got != want {
			t.Fatalf("hash(%q) = %d, want %d", text, got, want)
		}
	})
}

func TestShardsThatServersChose(t *testing.T) {
	data, err := os.ReadFile(oracle.Shared(t, "conformance/routing.tsv"))
	if err != nil {
		t.Fatal(err)
	}
	rows := strings.Split(strings.TrimSuffix(string(data), "\n"), "\n")[1:]
	for _, row := range rows {
		cells := strings.Split(row, "\t")
		number := func(i int) int {
			n, err := strconv.Atoi(cells[i])
			if err != nil {
				t.Fatalf("%q: %v", row, err)
			}
			return n
		}
		routingShards := mustTable(t, number(0), 0, 1).RoutingShards() // the server's default ignores partitions
		if cells[1] != "default" {
			routingShards = number(1)
		}
		got := mustTable(t, number(0), routingShards, number(2)).Shard([]byte(cells[3]), []byte(cells[4]))
		if got != number(5) {
			t.Errorf("%q: got shard %d", row, got)
		}
	}
	t.Logf("%d rows", len(rows))
}

func TestDefaultRoutingShards(t *testing.T) {
	for shards, want := range map[int]int{0: 1024, 1: 1024, 2: 1024, 3: 768, 5: 640, 512: 1024, 513: 1026, 1024: 2048} {
		if got := mustTable(t, shards, 0, 0).RoutingShards(); got != want {
			t.Errorf("%d shards: %d routing shards, want %d", shards, got, want)
		}
	}
}

func TestBadSettings(t *testing.T) {
	for setting, cases := range map[string][][3]int{
		"number_of_shards":         {{-1, 0, 0}, {1025, 0, 0}},
		"number_of_routing_shards": {{4, 2, 0}, {4, 6, 0}, {4, -4, 0}},
		"routing_partition_size":   {{4, 0, -1}, {4, 0, 4}, {1, 0, 2}, {4, 8, 8}},
	} {
		for _, c := range cases {
			if _, err := NewTable(c[0], c[1], c[2]); err == nil || !strings.HasPrefix(err.Error(), setting) {
				t.Errorf("NewTable%v: %v, want an error about %s", c, err, setting)
			}
		}
	}
	for _, c := range []struct {
		name                 string
		partitionSize, width int
	}{{"other", 1, 0}, {"default", 1, 2}, {"spread", 1, 0}, {"spread", 1, 9}, {"spread", 2, 2}} {
		if _, err := NewStrategy(c.name, mustTable(t, 8, 0, c.partitionSize), c.width); err == nil {
			t.Errorf("%+v was accepted", c)
		}
	}
}

// reached returns the shards that a thousand documents of one key land on.
func reached(table Table, s Strategy, key string) []int {
	shards := map[int]bool{}
	for i := range 1000 {
		id := strconv.AppendInt([]byte("doc-"), int64(i), 10)
		shards[table.Shard(id, s.Routing(id, []byte(key)))] = true
	}
	return slices.Sorted(maps.Keys(shards))
}

func TestSpreadReachesExactlyTheSearchedShards(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		n := rapid.IntRange(1, MaxShards).Draw(rt, "shards")
		k := rapid.IntRange(1, min(n, 32)).Draw(rt, "shards per key")
		key := rapid.StringN(1, 20, -1).Draw(rt, "key")
		table := mustTable(t, n, n*rapid.IntRange(0, 5).Draw(rt, "factor"), 0)
		s, err := NewStrategy("spread", table, k)
		if err != nil {
			rt.Fatal(err)
		}
		var searched []int
		for _, value := range s.SearchRouting(key) {
			searched = append(searched, table.Shard(nil, []byte(value)))
		}
		slices.Sort(searched)
		if got := reached(table, s, key); len(got) != k || !slices.Equal(got, searched) {
			rt.Fatalf("documents are on %v, searches go to %v", got, searched)
		}
	})
}

func TestPartitionsReachTheirSize(t *testing.T) {
	for _, c := range [][2]int{{3, 2}, {8, 3}, {20, 19}, {200, 10}} {
		if got := reached(mustTable(t, c[0], 0, c[1]), byKey{}, "acme"); len(got) != c[1] {
			t.Errorf("%d shards with partitions of %d: documents are on %v", c[0], c[1], got)
		}
	}
}

func TestNoKeyMeansNoRouting(t *testing.T) {
	for _, name := range []string{"default", "spread"} {
		s, err := NewStrategy(name, mustTable(t, 4, 0, 0), 1)
		if err != nil || s.Name() != name || len(s.Routing([]byte("id"), nil)) != 0 || s.SearchRouting("") != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestShardDoesNotAllocate(t *testing.T) {
	table, id, key := mustTable(t, 8, 0, 3), []byte("doc-12345"), []byte("café 😀")
	if n := testing.AllocsPerRun(10, func() { table.Shard(id, key) }); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

func BenchmarkShard(b *testing.B) {
	table := mustTable(b, 20, 0, 0)
	for _, id := range [][]byte{[]byte("12345678"), []byte("0b7e3c52-8f1d-4a96-b2e0-5d4c7a91f638"), []byte("Zürich-東京")} {
		b.Run(fmt.Sprint(len(id), "B"), func(b *testing.B) {
			for b.Loop() {
				table.Shard(id, nil)
			}
		})
	}
}
