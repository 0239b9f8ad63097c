package main

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/klauspost/compress/zstd"
)

// corpusFiles is a corpus as the user keeps it.
type corpusFiles struct {
	name, config string
	parts        []string
}

// corpus is ready for every side to read.
type corpus struct {
	name, config string
	path         string // plain NDJSON
	text         []byte // what path holds
	records      int64
	settled      []byte // the config with the inferred fields added, which peers get for free
	chain        *chain // nil except in the analysis table
}

// corpora returns what the flags name, or else the default ones from SHARED_DATA.
func (b *bench) corpora(defaults ...string) ([]corpusFiles, error) {
	if b.Config != "" {
		if len(b.Corpus) == 0 {
			return nil, errors.New("--config needs --corpus")
		}
		files := corpusFiles{config: b.locate(b.Config)}
		files.name, _, _ = strings.Cut(filepath.Base(b.Corpus[0]), ".")
		for _, part := range b.Corpus {
			files.parts = append(files.parts, b.locate(part))
		}
		return []corpusFiles{files}, nil
	}
	shared := os.Getenv("SHARED_DATA")
	if shared == "" {
		return nil, errors.New("give --corpus and --config, or set SHARED_DATA to the folder that holds corpora/")
	}
	if len(b.Corpus) > 0 {
		defaults = b.Corpus
	}
	var all []corpusFiles
	for _, name := range defaults {
		stem := filepath.Join(b.locate(shared), "corpora", name)
		parts, err := filepath.Glob(stem + "*.ndjson.zst")
		if err != nil || len(parts) == 0 {
			return nil, fmt.Errorf("SHARED_DATA has no corpus %q, and a file needs --config", name)
		}
		all = append(all, corpusFiles{name, stem + ".index.json", parts})
	}
	return all, nil
}

// locate resolves a relative path here or else in the checkout, since `go run -C` has left that.
func (b *bench) locate(path string) string {
	if _, err := os.Stat(path); err == nil || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(b.root, path)
}

// prepare joins and decompresses a corpus's files, and settles its mapping.
func (b *bench) prepare(files corpusFiles, ours *shardsmith) (*corpus, error) {
	var text bytes.Buffer
	for _, part := range files.parts {
		if err := appendPlain(&text, part); err != nil {
			return nil, fmt.Errorf("%s: %w", part, err)
		}
	}
	c := &corpus{name: files.name, config: files.config, path: filepath.Join(b.work, "corpus.ndjson"), text: text.Bytes()}
	for range c.lines {
		c.records++
	}
	if c.records == 0 {
		return nil, errors.New("the corpus is empty")
	}
	err := writeSynced(c.path, func(w *bufio.Writer) error {
		_, err := w.Write(c.text)
		return err
	})
	if err == nil {
		c.settled, err = ours.settle(c)
	}
	return c, err
}

func appendPlain(text *bytes.Buffer, path string) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	var plain io.Reader = bytes.NewReader(data)
	if strings.HasSuffix(path, ".zst") {
		decoder, err := zstd.NewReader(plain)
		if err != nil {
			return err
		}
		defer decoder.Close()
		plain = decoder
	}
	if _, err = text.ReadFrom(plain); !bytes.HasSuffix(text.Bytes(), []byte("\n")) {
		text.WriteByte('\n')
	}
	return err
}

// writeSynced leaves no dirty pages for a timed run to pay for.
func writeSynced(path string, write func(*bufio.Writer) error) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	w := bufio.NewWriterSize(file, 1<<20)
	return errors.Join(write(w), w.Flush(), file.Sync(), file.Close())
}

// lines yields each record.
func (c *corpus) lines(yield func([]byte) bool) {
	for line := range bytes.Lines(c.text) {
		if line = bytes.TrimSpace(line); len(line) > 0 && !yield(line) {
			return
		}
	}
}

// cuts returns the bounds of up to n ranges of whole lines and of about equal size.
func (c *corpus) cuts(n int) []int {
	cuts := []int{0}
	for i := 1; i < n; i++ {
		at := len(c.text) / n * i
		cuts = append(cuts, at+bytes.IndexByte(c.text[at:], '\n')+1)
	}
	return slices.Compact(append(cuts, len(c.text)))
}

// eachCut prepares each corpus in turn, cut to so many megabytes unless that is 0.
func (b *bench) eachCut(defaults []string, megabytes float64, ours *shardsmith, work func(*corpus) error) error {
	corpora, err := b.corpora(defaults...)
	if err != nil {
		return err
	}
	for _, files := range corpora {
		c, err := b.prepare(files, ours)
		if err == nil {
			err = c.cut(int(megabytes * 1e6))
		}
		if err == nil {
			err = work(c)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", files.name, err)
		}
	}
	return nil
}
