package suggest

import "github.com/shardsmith/shardsmith/internal/java"

// distances has the measures of how alike two words are, up to 1 for the same. Those that are missing
// give the score that the search for terms has already found. All of these count UTF-16 code units.
var distances = map[string]func(word, term string) float32{
	"levenshtein":  inUnits(levenshtein),
	"jaro_winkler": inUnits(jaroWinkler),
	"ngram":        inUnits(bigrams),
}

func inUnits(measure func(a, b []uint16) float32) func(word, term string) float32 {
	return func(word, term string) float32 {
		if word == "" || term == "" {
			return 0
		}
		return measure(java.AppendUnits(nil, word), java.AppendUnits(nil, term))
	}
}

// alignment scores the cheapest way to turn a into b, where replacing a[i] by b[j] costs replace(i, j),
// and inserting or deleting costs 1.
func alignment(a, b []uint16, replace func(i, j int) float32) float32 {
	row := make([]float32, len(a)+1)
	for i := range row {
		row[i] = float32(i)
	}
	for j := range b {
		diagonal := row[0]
		row[0]++
		for i := range a {
			diagonal, row[i+1] = row[i+1], min(row[i]+1, row[i+1]+1, diagonal+replace(i, j))
		}
	}
	return 1 - row[len(a)]/float32(max(len(a), len(b)))
}

func differ(a, b uint16) float32 {
	if a == b {
		return 0
	}
	return 1
}

func levenshtein(a, b []uint16) float32 {
	return alignment(a, b, func(i, j int) float32 { return differ(a[i], b[j]) })
}

// bigrams aligns pairs of neighbours. A word's first unit stands alone.
func bigrams(a, b []uint16) float32 {
	if min(len(a), len(b)) == 1 {
		return (1 - differ(a[0], b[0])) / float32(max(len(a), len(b)))
	}
	return alignment(a, b, func(i, j int) float32 {
		switch last := differ(a[i], b[j]); {
		case i == 0 && j == 0:
			return last
		case i == 0 || j == 0:
			return (1 + last) / 2
		default:
			return (differ(a[i-1], b[j-1]) + last) / 2
		}
	})
}

func jaroWinkler(a, b []uint16) float32 {
	short, long := a, b
	if len(a) > len(b) {
		short, long = b, a
	}
	var shared []uint16 // in the order of short
	taken, reach := make([]bool, len(long)), max(len(long)/2-1, 0)
	for i, unit := range short {
		for j := max(i-reach, 0); j < min(i+reach+1, len(long)); j++ {
			if !taken[j] && long[j] == unit {
				taken[j], shared = true, append(shared, unit)
				break
			}
		}
	}
	if shared == nil {
		return 0
	}
	count, misplaced, prefix := float32(len(shared)), 0, 0
	for j, unit := range long {
		if taken[j] {
			misplaced, shared = misplaced+int(differ(unit, shared[0])), shared[1:]
		}
	}
	for prefix < len(short) && a[prefix] == b[prefix] {
		prefix++
	}
	jaro := (count/float32(len(a)) + count/float32(len(b)) + (count-float32(misplaced/2))/count) / 3
	if jaro < 0.7 {
		return jaro
	}
	return jaro + float32(min(0.1, 1/float32(len(long)))*float32(prefix)*(1-jaro))
}
