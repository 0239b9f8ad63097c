package oracle

import (
	"bufio"
	"bytes"
	"flag"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/klauspost/compress/zstd"
)

// Full reports whether TEST_FULL asks for whole corpora and many seeds instead of samples.
func Full() bool { return os.Getenv("TEST_FULL") != "" }

// SampleProperties has each property test of the package run so many checks, unless [Full] or
// RAPID_CHECKS asks for others. It is called before the flags are parsed, so -rapid.checks wins too.
func SampleProperties(checks int) {
	if !Full() && os.Getenv("RAPID_CHECKS") == "" {
		_ = flag.Set("rapid.checks", strconv.Itoa(checks)) // which fails only where there is no such test
	}
}

// Shared returns a path under the folder that SHARED_DATA names, and skips the test if it is unset.
func Shared(t testing.TB, path string) string {
	t.Helper()
	root := os.Getenv("SHARED_DATA")
	if root == "" {
		t.Skip("SHARED_DATA is not set")
	}
	return filepath.Join(root, path)
}

// Corpus returns the first limit documents of a shared corpus, or all of them if limit is negative.
func Corpus(t testing.TB, name string, limit int) [][]byte {
	t.Helper()
	files, _ := filepath.Glob(Shared(t, "corpora/"+name+"*.ndjson.zst"))
	if len(files) == 0 {
		t.Fatalf("SHARED_DATA has no corpus %q", name)
	}
	var docs [][]byte
	for _, file := range files {
		if len(docs) == limit {
			break
		}
		compressed, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		text, err := zstd.NewReader(bytes.NewReader(compressed), zstd.WithDecoderConcurrency(1))
		if err != nil {
			t.Fatal(err)
		}
		lines := bufio.NewScanner(text)
		lines.Buffer(nil, 1<<26)
		for len(docs) != limit && lines.Scan() {
			docs = append(docs, bytes.Clone(lines.Bytes()))
		}
		text.Close()
		if err := lines.Err(); err != nil {
			t.Fatal(err)
		}
	}
	return docs
}

// CorpusConfig returns the create-index body of a shared corpus.
func CorpusConfig(t testing.TB, name string) []byte {
	t.Helper()
	config, err := os.ReadFile(Shared(t, "corpora/"+name+".index.json"))
	if err != nil {
		t.Fatal(err)
	}
	return config
}
