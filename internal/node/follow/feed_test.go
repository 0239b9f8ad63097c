package follow

import (
	"reflect"
	"testing"

	"github.com/shardsmith/shardsmith/index"
	"github.com/shardsmith/shardsmith/internal/expect"
)

func FuzzFeed(f *testing.F) {
	sound := &feed{checkpoint: 1 << 60, max: -1, history: "/", definition: []byte("{}")}
	sound.Operations = []index.Operation{{ID: "a", Routing: "r", Source: []byte("{}"), SeqNo: 3, PrimaryTerm: 2, Version: 1}}
	data, err := sound.encode()
	expect.Success(f, err)
	if read, err := decodeFeed(data); err != nil || !reflect.DeepEqual(read, sound) {
		f.Fatalf("got %+v and %v", read, err)
	}
	content, err := feedFormat.Decode("", data)
	expect.Success(f, err)
	f.Add(content)
	f.Fuzz(func(t *testing.T, content []byte) {
		first, err := decodeFeed(feedFormat.Encode(content))
		if err != nil {
			return
		}
		data, err := first.encode()
		expect.Success(t, err)
		if second, err := decodeFeed(data); err != nil || !reflect.DeepEqual(first, second) {
			t.Fatalf("%+v has become %+v: %v", first, second, err)
		}
	})
}
