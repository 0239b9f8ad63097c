//go:build servers

package conformance

import (
	"encoding/base64"
	"fmt"
	"math"
	"math/rand/v2"
	"net/netip"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/shardsmith/shardsmith/internal/oracle"
)

// eachSeed runs a trial for each of a few seeds, or of many in a full run.
func eachSeed(t *testing.T, few, many int, test func(trial, *rand.Rand)) {
	t.Parallel()
	first, _ := strconv.Atoi(os.Getenv("TEST_SEED"))
	if oracle.Full() {
		few = many
	}
	for seed := first; seed < first+few; seed++ {
		t.Run(fmt.Sprint("seed-", seed), func(t *testing.T) {
			run(t, func(t trial) { test(t, newRand(seed)) })
		})
	}
}

func newRand(seed int) *rand.Rand { return rand.New(rand.NewPCG(uint64(seed), 0)) }

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

func oneIn(r *rand.Rand, n int) bool { return r.IntN(n) == 0 }

func repeat(n int, item func() string) []string {
	items := make([]string, n)
	for i := range items {
		items[i] = item()
	}
	return items
}

func array(items []string) string { return "[" + strings.Join(items, ",") + "]" }

// someID returns the nth of a series of distinct ids that takes every encoding of _id in turn.
func someID(n int) string {
	return fmt.Sprintf([]string{"%d", "0%d", "doc-%d", "id%06d", "_-%06d", "é %d/😀"}[n%6], n)
}

// skewed returns a number below limit, of any magnitude with equal chance.
func skewed(r *rand.Rand, limit int) int { return int(math.Pow(float64(limit), r.Float64())) - 1 }

// prose returns made-up words, a few of them frequent and most of them rare.
func prose(r *rand.Rand, words int) string {
	return strings.Join(repeat(words, func() string { return strconv.FormatInt(int64(370+skewed(r, 30_000)), 36) }), " ")
}

func randomBytes(r *rand.Rand, n int) []byte {
	bytes := make([]byte, n)
	for i := range bytes {
		bytes[i] = byte(r.Uint32())
	}
	return bytes
}

// trickyWords give tokenizers and filters something to decide.
var trickyWords = strings.Fields(`the The of AND it's John's JOHN’S dogs' running Generalizations ponies relational agreed
	café CAFÉ Straße İstanbul ǅ ΣΊΣΥΦΟΣ ﬁne Ａｂｃ ½ Œuvre naïve é 東京都 ひらがな カタカナ 한국어 ภาษาไทย שלום مرحبا
	3.14 1,000 a.b.c. U.S.A. wi-fi foo_bar a@b.example x:y 😀 👩‍👩‍👧 🇫🇷 #️⃣ 𝒜𝐁 ... -- (a) "q" <b> a\b ` +
	strings.Repeat("long", 70) + " " + strings.Repeat("é𝐁", 100))

func randomText(r *rand.Rand) string {
	return strings.Join(repeat(skewed(r, 80), func() string {
		if oneIn(r, 3) {
			return pick(r, trickyWords...)
		}
		return prose(r, 1)
	}), pick(r, " ", " ", " ", ", ", "\n", "\t", "\u00a0", "-"))
}

func randomKeyword(r *rand.Rand) string {
	return pick(r, prose(r, 1), prose(r, 2), pick(r, trickyWords...), " "+pick(r, trickyWords...)+" ")
}

// randomInteger returns a signed integer of at most the given width.
func randomInteger(r *rand.Rand, bits int) string {
	return fmt.Sprint(int64(r.Uint64()) >> (64 - bits + r.IntN(bits)))
}

// randomFloat returns a number whose magnitude is within the given powers of ten.
func randomFloat(r *rand.Rand, powers int) string {
	value := (2*r.Float64() - 1) * math.Pow10(r.IntN(2*powers+1)-powers)
	return strconv.FormatFloat(value, pick[byte](r, 'f', 'e'), pick(r, -1, 1, 3, 25), 64)
}

func randomIP(r *rand.Rand) string {
	bytes := randomBytes(r, pick(r, 4, 16))
	clear(bytes[1:][:r.IntN(len(bytes)-1)])
	address, _ := netip.AddrFromSlice(bytes)
	return encode(pick(r, address.String(), address.StringExpanded(), netip.AddrFrom16(address.As16()).String()))
}

func randomPoint(r *rand.Rand) string {
	lat, lon := 180*r.Float64()-90, 360*r.Float64()-180
	geohash := strings.Join(repeat(1+r.IntN(12), func() string { return pick(r, strings.Split("0123456789bcdefghjkmnpqrstuvwxyz", "")...) }), "")
	return pick(r, encode(geohash), fmt.Sprintf(pick(r, `{"lat":%f,"lon":%f}`, `{"lon":"%[2]f","lat":"%[1]f"}`, `"%f, %f"`,
		`[%[2]f,%[1]f]`, `"POINT (%[2]f %[1]f)"`, `{"type":"Point","coordinates":[%[2]f,%[1]f]}`), lat, lon))
}

func randomBase64(r *rand.Rand, bytes int) string {
	return encode(base64.StdEncoding.EncodeToString(randomBytes(r, bytes)))
}

// dateFormats lists, for each format, Go's layouts of text that it reads. "s" and "ms" are epochs.
var dateFormats = map[string][]string{
	"":                                 {time.RFC3339Nano, time.RFC3339, time.DateOnly, "2006-01", "2006-01-02T15:04:05", "ms"},
	"epoch_second":                     {"s"},
	"epoch_millis":                     {"ms"},
	"strict_date_optional_time_nanos":  {time.RFC3339Nano, time.DateOnly},
	"basic_date||date_time_no_millis":  {"20060102", time.RFC3339},
	"yyyy-MM-dd HH:mm:ss.SSS||yyyy/MM": {"2006-01-02 15:04:05.000", "2006/01"},
	"dd/MMM/yyyy:HH:mm:ss Z":           {"02/Jan/2006:15:04:05 -0700"},
}

func randomDate(r *rand.Rand, format string) string {
	at := time.Unix(40e6+r.Int64N(4e9), r.Int64N(1e9)).In(time.FixedZone("", 1800*(r.IntN(40)-20)))
	switch layout := pick(r, dateFormats[format]...); layout {
	case "s":
		return fmt.Sprint(at.Unix())
	case "ms":
		return fmt.Sprint(at.UnixMilli())
	default:
		return encode(at.Format(layout))
	}
}

// randomValue returns JSON that a field with this mapping accepts.
func randomValue(r *rand.Rand, mapping object) string {
	var number string
	switch kind := mapping["type"].(string); kind {
	case "text":
		return encode(randomText(r))
	case "keyword":
		return encode(randomKeyword(r))
	case "boolean":
		return pick(r, `true`, `false`, `"true"`, `"false"`)
	case "date", "date_nanos":
		format, _ := mapping["format"].(string)
		return randomDate(r, format)
	case "ip":
		return randomIP(r)
	case "geo_point":
		return randomPoint(r)
	case "binary":
		return randomBase64(r, skewed(r, 100))
	case "unsigned_long":
		number = fmt.Sprint(r.Uint64() >> r.IntN(64))
	case "byte", "short", "integer", "long":
		number = randomInteger(r, map[string]int{"byte": 8, "short": 16, "integer": 32, "long": 64}[kind])
	default:
		number = randomFloat(r, map[string]int{"half_float": 4, "float": 38, "double": 300, "scaled_float": 9}[kind])
	}
	if mapping["coerce"] == true && oneIn(r, 4) {
		return encode(number)
	}
	return number
}
