package protocol

import (
	"reflect"
	"testing"

	"github.com/shardsmith/shardsmith/index"
	"github.com/shardsmith/shardsmith/internal/expect"
)

var everyMember = Message{
	Kind: Install, Term: 1 << 40, Previous: 2, Shared: -1, InSync: true, Checkpoint: 5, KeepFrom: 6, Transfer: 7, Bytes: 8, File: "f", Offset: 9, Data: []byte{0},
	Operations: []index.Operation{{Kind: index.DeleteOperation, ID: "é", Routing: "r", Source: []byte("{}"), SeqNo: 1, PrimaryTerm: 2, Version: 3}, {}},
}

func TestAMessageArrivesWholeOrIsRefused(t *testing.T) {
	data, _ := everyMember.AppendBinary(nil)
	var got Message
	if expect.Success(t, got.ReadBinary(data)); !reflect.DeepEqual(got, everyMember) {
		t.Fatalf("got %+v", got)
	}
	for n := range data {
		expect.Error(t, got.ReadBinary(data[:n]), "malformed")
	}
}

func FuzzReadBinary(f *testing.F) {
	data, _ := everyMember.AppendBinary(nil)
	f.Add(data)
	f.Fuzz(func(t *testing.T, data []byte) {
		var first, second Message
		if first.ReadBinary(data) != nil {
			return
		}
		again, _ := first.AppendBinary(nil)
		if expect.Success(t, second.ReadBinary(again)); !reflect.DeepEqual(first, second) {
			t.Fatalf("%+v became %+v", first, second)
		}
	})
}
