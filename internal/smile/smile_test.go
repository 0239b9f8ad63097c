package smile

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"math/big"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestKnownEncodings(t *testing.T) {
	for text, want := range map[string]string{
		`null`:                 "21",
		`[false,true,""]`:      "f8222320f9",
		`{"b":"é","":0,"a":1}`: "fa3462fce4c3a9fc2024803461fc2482fb",
		`-1`:                   "2481",
		`32`:                   "240180",
		`2147483647`:           "241f7f7f7fbe",
		`2147483648`:           "252000000080",
		`-9223372036854775808`: "25037f7f7f7f7f7f7f7fbf",
		`18446744073709551615`: "2689003f7f7f7f7f7f7f7f7f03",
		`1.0`:                  "29003f7800000000000000",
	} {
		got, err := FromJSON([]byte(text))
		if err != nil || hex.EncodeToString(got) != "3a290a04"+want {
			t.Errorf("%s: got %x, %v; want the header and %s", text, got, err, want)
		}
	}
}

func TestTheFormsOfServersAreRead(t *testing.T) {
	const shared = ":)\n\x05"
	for body, want := range map[string]string{
		"\xfa\x80a\xc3\xc0é\xfa\x40\x41hi\x30\x01\x80é\xfb\xfb":   `{"a":-2,"é":{"a":"hi","é":"é"}}`,
		"\xf8\xe0long\xfc\xfd\x83abc\x28\x03\x7e\x00\x00\x00\xf9": `["long","YWJj",1.5e+00]`,
		"\x2a\x82\x81\x07\x01": `15e-1`,
	} {
		if got, err := ToJSON([]byte(shared + body)); err != nil || string(got) != want {
			t.Errorf("%q: got %s, %v; want %s", body, got, err, want)
		}
	}
	// The key after a full list is the first of the next.
	body := "\xfa" + strings.Repeat("\x80a\x21", maxSharedKeys) + "\x80b\x21\x40\x23\xfb"
	if got, err := ToJSON([]byte(shared + body)); err != nil || !strings.HasSuffix(string(got), `"b":true}`) {
		t.Errorf("got %d bytes, %v", len(got), err)
	}
	if _, err := ToJSON([]byte(shared + "\xfa\x40\x21\xfb")); err == nil {
		t.Error("a reference to no key is accepted")
	}
}

func TestBadInputIsRefused(t *testing.T) {
	for _, text := range []string{``, `{"a":}`, `1 2`} {
		if _, err := FromJSON([]byte(text)); err == nil {
			t.Errorf("FromJSON accepts %q", text)
		}
	}
	tooDeep := strings.Repeat("\xf8", maxDepth+1) + strings.Repeat("\xf9", maxDepth+1)
	for _, body := range []string{"", "\xf8", "\xfa\x21", "\xe4a", "\x21\x21", "\x24\x01", "\x26\x7f\xbf", tooDeep} {
		if _, err := ToJSON([]byte(header + body)); err == nil {
			t.Errorf("ToJSON accepts %.20q", body)
		}
	}
}

// drawJSON returns JSON in the form that ToJSON writes.
func drawJSON(t *rapid.T, depth int) string {
	text := func() string {
		quoted, _ := json.Marshal(rapid.String().Draw(t, "text"))
		return string(quoted)
	}
	kind := rapid.IntRange(0, 4+min(depth, 2)).Draw(t, "kind")
	switch kind {
	case 0:
		return rapid.SampledFrom([]string{"null", "true", "false", "1e999", "-1e999"}).Draw(t, "word")
	case 1:
		return text()
	case 2:
		return strconv.FormatInt(rapid.Int64().Draw(t, "integer"), 10)
	case 3:
		n := big.NewInt(rapid.Int64().Draw(t, "factor"))
		return n.Lsh(n, rapid.UintRange(0, 100).Draw(t, "shift")).String()
	case 4:
		return strconv.FormatFloat(rapid.Float64().Draw(t, "double"), 'e', -1, 64)
	}
	items := make([]string, rapid.IntRange(0, 4).Draw(t, "items"))
	for i := range items {
		if items[i] = drawJSON(t, depth-1); kind == 6 {
			items[i] = text() + ":" + items[i]
		}
	}
	if kind == 6 {
		return "{" + strings.Join(items, ",") + "}"
	}
	return "[" + strings.Join(items, ",") + "]"
}

func TestRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := drawJSON(t, 4)
		data, err := FromJSON([]byte(want))
		if err != nil {
			t.Fatal(err)
		}
		if got, err := ToJSON(data); err != nil || string(got) != want {
			t.Fatalf("got %s, %v; want %s", got, err, want)
		}
	})
}

func FuzzToJSON(f *testing.F) {
	seed, _ := FromJSON([]byte(`{"a":[1,-5000000000,1.5,"x",null,true,18446744073709551615],"":{}}`))
	f.Add(seed)
	f.Add([]byte(":)\n\x05\xfa\x80a\xc3\x40\xfd\x81x\x34b\xfc\x2a\x82\x81\x07\x01\xfb"))
	f.Fuzz(func(t *testing.T, data []byte) {
		text, err := ToJSON(data)
		if err != nil {
			return
		}
		first, err := FromJSON(text)
		if err != nil {
			t.Fatalf("%s: %v", text, err)
		}
		text, _ = ToJSON(first)
		if second, err := FromJSON(text); err != nil || !bytes.Equal(first, second) {
			t.Fatalf("%x became %x, %v", first, second, err)
		}
	})
}
