package oracle

import (
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

// CheckIndex fails the test unless the Lucene index in each of dirs passes the server's CheckIndex,
// at its deepest level and with assertions on. It also checks what CheckIndex only samples: that
// every way to jump (to a term, a posting, a value or a stored document) agrees with reading in
// order, and that impacts bound every posting.
func CheckIndex(t testing.TB, s Server, dirs ...string) {
	t.Helper()
	for _, dir := range dirs {
		s.inspect(t, "check", dir)
	}
}

// Dump returns what the server's Lucene reads in the index in dir, a fact a line. If kinds are
// given, it returns only the lines that start with one of those words.
//
//	docs COUNT
//
// Then, for each field in order of name:
//
//	field NAME postings=none|docs|freqs|positions|offsets norms=BOOL docvalues=TYPE points=DIMSxBYTES
//	terms NAME TERMS DOC_COUNT SUM_DOC_FREQ SUM_TOTAL_TERM_FREQ     if it has terms
//	term NAME BYTES POSTING...      POSTING is DOC, DOC:FREQ or DOC:FREQ:POSITION,POSITION...
//	norm NAME DOC NORM              NORM is from 0 to 255
//	value NAME DOC VALUE...         doc values: integers, or BYTES
//	point NAME DOC HEX...           packed values, in byte order
//
// With offsets, a POSITION is followed by @START-END.
//
// Then, for each stored value in order of document:
//
//	stored NAME DOC bytes|string BYTES
//	stored NAME DOC int32|int64|float32|float64 INTEGER             a float as its bits, signed
//
// NAME and BYTES are as [Quote] writes them. TYPE is none, numeric, binary, sorted, sorted_numeric
// or sorted_set. A field without points has points=0x0. Without frequencies, SUM_TOTAL_TERM_FREQ
// equals SUM_DOC_FREQ. Documents that lack a norm, a value or a point have no such line.
func Dump(t testing.TB, s Server, dir string, kinds ...string) []string {
	t.Helper()
	return s.inspect(t, "dump", append([]string{dir}, kinds...)...)
}

// Quote writes bytes as a [Dump] does: in double quotes, with %XX for the space, the quote, the
// percent sign and all that is not printable ASCII.
func Quote[Bytes ~string | ~[]byte](b Bytes) string {
	out := []byte{'"'}
	for _, c := range []byte(b) {
		if c > ' ' && c < 0x7F && c != '"' && c != '%' {
			out = append(out, c)
		} else {
			out = fmt.Appendf(out, "%%%02X", c)
		}
	}
	return string(append(out, '"'))
}

// Diff describes the first difference between two lists of lines, and is empty if there is none.
func Diff(got, want []string) string {
	line := func(lines []string, i int) string {
		if i < len(lines) {
			return lines[i]
		}
		return "(the end)"
	}
	for i := range max(len(got), len(want)) {
		g, w := line(got, i), line(want, i)
		if g == w {
			continue
		}
		at := 0
		for at < len(g) && at < len(w) && g[at] == w[at] {
			at++
		}
		return fmt.Sprintf("line %d, byte %d:\n got %s\nwant %s", i+1, at, excerpt(g, at), excerpt(w, at))
	}
	return ""
}

// excerpt shortens a line to its start and the surroundings of one byte.
func excerpt(line string, at int) string {
	const reach = 120
	if at+reach < len(line) {
		line = line[:at+reach] + "..."
	}
	if at > 2*reach {
		line = line[:reach] + "..." + line[at-reach:]
	}
	return line
}

// DiffShards describes how the dumps of two shards differ, and is empty if they do not. It names
// each document by its _id and its place in its nested block, so that order, segments and deleted
// documents do not count. Sequence numbers need only be distinct and covered by the commit.
// Lines whose kind and name are among except, such as `norm "title"`, are left out.
func DiffShards(t testing.TB, s Server, gotDir, wantDir string, except ...string) string {
	t.Helper()
	// The reply has a pair of lines for each kind and field whose digests differ.
	pairs := s.inspect(t, "compare", append([]string{gotDir, wantDir}, except...)...)
	var report strings.Builder
	for i := 0; i+1 < len(pairs); i += 2 {
		_, lines, _ := strings.Cut(Diff(pairs[i:i+1], pairs[i+1:i+2]), "\n")
		report.WriteString(lines + "\n")
	}
	return report.String()
}

// ShardDirs flushes an index, and returns the folder of each shard's Lucene files on the server.
func (s Server) ShardDirs(t testing.TB, index string) []string {
	t.Helper()
	s.Do(t, "POST", "/"+index+"/_flush", nil, nil)
	var stats struct {
		Indices map[string]struct {
			UUID   string
			Shards map[int][]struct {
				Path struct {
					Data string `json:"data_path"`
				} `json:"shard_path"`
			}
		}
	}
	s.Do(t, "GET", "/"+index+"/_stats/docs?level=shards", nil, &stats)
	found := stats.Indices[index]
	dirs := make([]string, len(found.Shards))
	for shard := range dirs {
		if len(found.Shards[shard]) == 0 {
			t.Fatalf("shard %d of %s is not started", shard, index)
		}
		dirs[shard] = filepath.Join(found.Shards[shard][0].Path.Data, "indices", found.UUID, strconv.Itoa(shard), "index")
	}
	return dirs
}
