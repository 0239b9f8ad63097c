package wire

import (
	"errors"
	"math"
	"reflect"
	"testing"

	"pgregory.net/rapid"
)

type sample struct {
	Truth   bool
	Small   int8
	Large   uint64
	Text    string
	Bytes   []byte
	Pointer *int
	Lists   [][]int32
	ByName  map[string][]string
}

type tree struct {
	Value    float32
	Branches []*tree
}

func TestPlainDataArrivesAsItLeft(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		sent, arrived := rapid.Make[sample]().Draw(t, "sample"), sample{}
		if err := ReadPlain(AppendPlain(nil, &sent), &arrived); err != nil || !reflect.DeepEqual(sent, arrived) {
			t.Fatalf("%#v, %v", arrived, err)
		}
	})
	sent, arrived := tree{float32(math.Copysign(0, -1)), []*tree{nil, {}, {Branches: []*tree{}}}}, tree{}
	message := AppendPlain(nil, &sent)
	if err := ReadPlain(message, &arrived); err != nil || !reflect.DeepEqual(sent, arrived) || !math.Signbit(float64(arrived.Value)) {
		t.Errorf("%#v, %v", arrived, err)
	}
	if err := ReadPlain(message, new(sample)); !errors.Is(err, ErrLayout) {
		t.Errorf("another type has been read: %v", err)
	}
	if err := ReadPlain(message[:len(message)-1], new(tree)); !errors.Is(err, ErrMalformed) {
		t.Errorf("a short message has been read: %v", err)
	}
}

func FuzzReadPlain(f *testing.F) {
	f.Add(AppendPlain(nil, &sample{Text: "a", Bytes: []byte("b"), Lists: [][]int32{{1}}, ByName: map[string][]string{"c": {"d"}}}))
	f.Fuzz(func(t *testing.T, data []byte) {
		var first, second sample
		if ReadPlain(data, &first) == nil && (ReadPlain(AppendPlain(nil, &first), &second) != nil || !reflect.DeepEqual(first, second)) {
			t.Errorf("%#v has become %#v", first, second)
		}
	})
}

func TestListsCannotEachClaimTheRestOfAMessage(t *testing.T) {
	message := Append(nil, layoutOf(reflect.TypeFor[tree]()))
	for range 1000 {
		message = Append(message, 0, 100_000, 1)
	}
	var arrived tree
	err := ReadPlain(append(message, make([]byte, 100_000)...), &arrived)
	depth := 0
	for at := &arrived; at != nil && len(at.Branches) > 0; at = at.Branches[0] {
		depth++
	}
	if !errors.Is(err, ErrMalformed) || depth > mostGrowth {
		t.Errorf("%d lists have been made: %v", depth, err)
	}
}
