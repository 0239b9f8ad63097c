package documents

import (
	"bytes"
	"testing"

	"github.com/shardsmith/shardsmith/index"
	"github.com/shardsmith/shardsmith/index/update"
	"github.com/shardsmith/shardsmith/internal/failure"
	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/node/writing"
)

func readPlainUpdate(_ []byte, it *writing.Item, _ *conditions) {
	it.Change = &update.Request{Doc: emptyObject}
}

// FuzzBulk checks that a body is refused with 400, or else gives actions that a shard takes.
func FuzzBulk(f *testing.F) {
	f.Add([]byte(`{"index":{"_id":1,"version":2,"version_type":"external"}}` + "\r\n{}\r\n\n" + `{"delete":{"_id":"a","routing":"r"}}` + "\n"))
	f.Add([]byte(`{"update":{"_id":"a","if_seq_no":1,"if_primary_term":1,"_source":["a"]}}` + "\n{}\n"))
	f.Add([]byte(`{"create":{"_index":"b","retry_on_conflict":2,"require_alias":false}}` + "\n\n"))
	f.Fuzz(func(t *testing.T, body []byte) {
		var b bulkReader
		if err := fault.Try(func() { b.read(body, &writing.Item{Name: "a"}, readPlainUpdate) }); err != nil {
			if e := failure.Of(err); e.Status != 400 {
				t.Fatalf("status %d: %v", e.Status, e)
			}
			return
		}
		for _, it := range b.items {
			if it.ID == "" && it.Verb <= index.Create {
				it.ID = "generated"
			}
			if err := it.Validate(); err != nil || bytes.Contains(it.Source, []byte("\n")) {
				t.Fatalf("%+v: %v", it, err)
			}
		}
	})
}

func TestBulkLinesTakeNoAllocationEach(t *testing.T) {
	body := bytes.Repeat([]byte(`{"index":{"_index":"a","_id":"12345","version":3,"version_type":"external"}}`+"\n{}\n"), 1000)
	var b bulkReader
	allocations := testing.AllocsPerRun(5, func() {
		b.items = b.items[:0]
		b.read(body, new(writing.Item), readPlainUpdate)
	})
	if allocations > 10 {
		t.Errorf("1000 actions take %v allocations", allocations)
	}
}

func TestABulkCountsEachActionAndItsLongestDocument(t *testing.T) {
	source := `{"i":"` + string(bytes.Repeat([]byte("x"), 100)) + "\"}\n"
	body := `{"delete":{"_id":1}}` + "\n\n" + `{ "index":{}}` + "\n" + source + `{"delete":{"_id":2}}` + "\n"
	if got, want := workingBytes([]byte(body)), 3*bytesPerAction+len(source)*bytesPerSourceByte; got != want {
		t.Errorf("got %d, want %d", got, want)
	}
}
