package member

import (
	"encoding/json"
	"errors"
	"math"
	"reflect"
	"testing"

	"pgregory.net/rapid"

	"github.com/shardsmith/shardsmith/index"
	"github.com/shardsmith/shardsmith/index/update"
	"github.com/shardsmith/shardsmith/internal/expect"
	"github.com/shardsmith/shardsmith/internal/failure"
	"github.com/shardsmith/shardsmith/internal/shards"
	"github.com/shardsmith/shardsmith/internal/wire"
	"github.com/shardsmith/shardsmith/query"
)

func everyParam() map[string]any {
	return map[string]any{
		"null": nil, "bool": true, "int": -1, "int32": int32(math.MinInt32), "int64": int64(math.MaxInt64), "uint64": uint64(math.MaxUint64),
		"float": 2.0, "number": json.Number("1.50"), "text": "", "nested": []any{[]any{}, map[string]any{}, map[string]any{"": "é"}},
	}
}

func scripted(params map[string]any) *writeRequest {
	return &writeRequest{Actions: []index.Action{{Verb: index.Update, ID: "1", Change: &update.Request{Script: &query.Script{Source: "ctx", Params: params}}}}}
}

// anyAction draws every field by reflection, so that one which is added and not sent fails the test.
func anyAction(t *rapid.T) index.Action {
	bytes := rapid.OneOf(rapid.Just([]byte(nil)), rapid.SliceOfN(rapid.Byte(), 1, 20))
	unsent := reflect.TypeOf(index.Action{}.Numbers)
	return rapid.MakeCustom[index.Action](rapid.MakeConfig{Types: map[reflect.Type]*rapid.Generator[any]{
		reflect.TypeFor[[]byte]():         bytes.AsAny(),
		reflect.TypeFor[map[string]any](): rapid.SampledFrom([]map[string]any{{}, everyParam()}).AsAny(),
		unsent:                            rapid.Just(reflect.Zero(unsent).Interface()),
	}}).Draw(t, "action")
}

func TestAWriteArrivesAsItWasSent(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		sent := writeRequest{
			ID: shards.ID{Index: rapid.String().Draw(r, "index"), Shard: rapid.Int().Draw(r, "shard")}, Refresh: shards.RefreshWait,
			Actions: rapid.SliceOfN(rapid.Custom(anyAction), 1, 5).Draw(r, "actions"),
		}
		data, err := sent.AppendBinary(nil)
		var got writeRequest
		if err = errors.Join(err, got.ReadBinary(data)); err != nil || !reflect.DeepEqual(got, sent) {
			r.Fatalf("got %+v, %v", got, err)
		}
		if got.ReadBinary(data[:rapid.IntRange(0, len(data)-1).Draw(r, "cut")]) == nil || got.ReadBinary(append(data, 0)) == nil {
			r.Fatal("a message of another length has been read")
		}
	})
}

func TestParametersThatAreCutShortAreRefused(t *testing.T) {
	data, err := scripted(map[string]any{"a": []any{"one", map[string]any{"b": "two", "c": "three"}, "four"}}).AppendBinary(nil)
	expect.Success(t, err)
	for cut := range data {
		if new(writeRequest).ReadBinary(data[:cut]) == nil {
			t.Errorf("%d of %d bytes have been read", cut, len(data))
		}
	}
}

func TestParametersThatCannotTravelAreRefused(t *testing.T) {
	_, err := scripted(map[string]any{"a": []any{struct{}{}, 1}}).AppendBinary(nil)
	expect.Error(t, err, "struct {}")
	for depth, want := range map[int]error{1500: nil, 5000: wire.ErrMalformed} {
		var nested any
		for range depth {
			nested = []any{nested}
		}
		data, err := scripted(map[string]any{"a": nested}).AppendBinary(nil)
		expect.Success(t, err)
		if err := new(writeRequest).ReadBinary(data); !errors.Is(err, want) {
			t.Errorf("depth %d: got %v", depth, err)
		}
	}
}

func someAnswer() *writeAnswer {
	return &writeAnswer{Err: shards.Elsewhere("moved"), Results: []index.Result{
		{Outcome: index.Updated, Version: math.MaxInt64, Revision: index.Revision{SeqNo: 7, PrimaryTerm: 2}, Source: []byte(`{}`)},
		{Err: index.ErrConflict},
		{Err: shards.InDoubt(errors.New("cut"))},
	}}
}

func TestAnAnswerKeepsWhatItsErrorsMean(t *testing.T) {
	sent, got := someAnswer(), writeAnswer{Results: make([]index.Result, 3)}
	data, err := sent.AppendBinary(nil)
	expect.Success(t, errors.Join(err, got.ReadBinary(data)))
	expect.Error(t, (&writeAnswer{Results: make([]index.Result, 2)}).ReadBinary(data), "malformed")
	if clear(data); !reflect.DeepEqual(got.Results[0], sent.Results[0]) { // which must not refer to the message
		t.Errorf("got %+v", got.Results[0])
	}
	if !shards.IsElsewhere(got.Err) || shards.IsElsewhere(got.Results[2].Err) {
		t.Errorf("only the first may be tried again: %v, %v", got.Err, got.Results[2].Err)
	}
	for i := 1; i < len(sent.Results); i++ {
		if got, want := failure.Of(got.Results[i].Err).AppendResponse(nil), failure.Of(sent.Results[i].Err).AppendResponse(nil); string(got) != string(want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func FuzzWriteRequest(f *testing.F) {
	seed, _ := scripted(everyParam()).AppendBinary(nil)
	f.Add(seed)
	f.Fuzz(func(t *testing.T, data []byte) {
		var first, second writeRequest
		if first.ReadBinary(data) != nil {
			return
		}
		once, err := first.AppendBinary(nil)
		expect.Success(t, errors.Join(err, second.ReadBinary(once)))
		if twice, _ := second.AppendBinary(nil); len(twice) != len(once) { // a map's order may differ
			t.Errorf("%+v has become %+v", first, second)
		}
	})
}

func FuzzWriteAnswer(f *testing.F) {
	seed, _ := someAnswer().AppendBinary(nil)
	f.Add(seed, uint8(3))
	f.Fuzz(func(t *testing.T, data []byte, results uint8) {
		answer := writeAnswer{Results: make([]index.Result, results)}
		if answer.ReadBinary(data) != nil {
			return
		}
		again, err := answer.AppendBinary(nil)
		expect.Success(t, errors.Join(err, answer.ReadBinary(again)))
	})
}
