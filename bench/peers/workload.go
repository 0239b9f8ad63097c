package main

import (
	"bufio"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"

	"github.com/edsrzf/mmap-go"

	"github.com/shardsmith/shardsmith/analysis"
	"github.com/shardsmith/shardsmith/index/mapping"
)

const (
	// overwriteEvery fifth write goes to an earlier id.
	overwriteEvery = 5
	// sampleSize is far more documents than the processor's caches hold. A smaller index has each up to mostRepeats times.
	sampleSize, mostRepeats = 100_000, 5
	// markField is a keyword that only the updates of the case nrt have.
	markField = "bench_mark"
)

// write gives an id a source.
type write struct {
	id     string
	source []byte
}

// term is a query whose matches all sides count.
type term struct {
	Field string `json:"field"`
	Text  string `json:"text"`
	// analysed terms depend on the details of a tokenizer.
	analysed bool
}

// workload is what every side of the write suite does. Its sources are in mapped files, so that they
// do not make Go's collector run less often than it would for a user.
type workload struct {
	name   string
	config []byte
	// lanes has the writes of each thread. No id is in two, so the outcome does not depend on their pace.
	lanes []*writeFile
	// sample has random documents as the lanes leave them.
	sample            *writeFile
	terms             []term
	documents, writes int
	bytes             int64
}

// newWorkload takes records until they have size bytes. After the corpus's end, it starts again with fresh ids.
func newWorkload(c *corpus, dir string, threads int, size int64) (w *workload, err error) {
	w = &workload{name: c.name}
	records, err := readRecords(c, size)
	if err != nil {
		return nil, err
	}
	if w.config, err = withMarkField(c.settled); err != nil {
		return nil, err
	}
	rng := rand.New(rand.NewPCG(1, 2))
	lanes, latest := make([][]write, threads), make([][]write, threads)
	for i, record := range records {
		lane := i % threads
		lanes[lane], latest[lane] = append(lanes[lane], record), append(latest[lane], record)
		if len(latest[lane])%(overwriteEvery-1) == 0 {
			earlier := &latest[lane][rng.IntN(len(latest[lane]))]
			earlier.source = records[rng.IntN(len(records))].source
			lanes[lane] = append(lanes[lane], *earlier)
		}
	}
	w.documents = len(records)
	sample := slices.Repeat(slices.Concat(latest...), min(1+sampleSize/len(records), mostRepeats))
	rng.Shuffle(len(sample), func(i, j int) { sample[i], sample[j] = sample[j], sample[i] })
	sample = sample[:min(len(sample), sampleSize)]
	if w.terms, err = sampleTerms(w.config, sample); err != nil {
		return nil, err
	}
	if w.sample, err = newWriteFile(filepath.Join(dir, "sample"), sample); err != nil {
		return nil, err
	}
	for i, writes := range lanes {
		lane, err := newWriteFile(filepath.Join(dir, fmt.Sprint(size, "-", c.name, "-", i)), writes)
		if err != nil {
			return nil, errors.Join(err, w.close())
		}
		w.lanes, w.writes, w.bytes = append(w.lanes, lane), w.writes+len(writes), w.bytes+int64(len(lane.mapped))
	}
	return w, nil
}

func (w *workload) close() error {
	err := w.sample.mapped.Unmap()
	for _, lane := range w.lanes {
		err = errors.Join(err, lane.mapped.Unmap())
	}
	return err
}

func readRecords(c *corpus, size int64) (records []write, err error) {
	var lengths []int64 // of the lines
	for line := range c.lines {
		if size <= 0 {
			break
		}
		var record write
		id, before, after, err := cutID(line)
		if err == nil {
			err = json.Unmarshal(id, &record.id)
		}
		if err != nil {
			return nil, err
		}
		record.source = slices.Concat(before, after)
		records, lengths = append(records, record), append(lengths, int64(len(line)+1))
		size -= lengths[len(lengths)-1]
	}
	for n := len(records); size > 0; {
		i := len(records) % n
		records = append(records, write{fmt.Sprint(records[i].id, "~", len(records)/n), records[i].source})
		size -= lengths[i]
	}
	return records, nil
}

func withMarkField(config []byte) ([]byte, error) {
	var body map[string]map[string]any
	if err := json.Unmarshal(config, &body); err != nil {
		return nil, err
	}
	properties, ok := body["mappings"]["properties"].(map[string]any)
	if !ok {
		return nil, errors.New("the corpus has no fields")
	}
	properties[markField] = map[string]any{"type": "keyword", "doc_values": false}
	return json.Marshal(body)
}

// appendMarked appends a source with a value for markField.
func appendMarked(dst, source []byte, mark string) []byte {
	dst = append(append(dst, `{"`+markField+`":"`...), mark...)
	if dst = append(dst, '"'); len(source) > len("{}") {
		dst = append(dst, ',')
	}
	return append(dst, source[1:]...)
}

// sampleTerms takes a term from each top-level text and keyword of a few documents.
func sampleTerms(config []byte, sample []write) (terms []term, err error) {
	const documents = 20
	parsed, err := mapping.ParseConfig(config, mapping.Options{})
	fields, fieldsErr := peerFields(config)
	if err := errors.Join(err, fieldsErr); err != nil {
		return nil, err
	}
	var tokens analysis.Tokens
	for _, doc := range sample[:min(len(sample), documents)] {
		var values map[string]any
		if err := json.Unmarshal(doc.source, &values); err != nil {
			return nil, err
		}
		for _, f := range fields {
			switch text, ok := values[f.Name].(string); {
			case ok && f.Type == "keyword" && f.Index && len(text) <= f.IgnoreAbove:
				terms = append(terms, term{Field: f.Name, Text: text})
			case ok && f.Type == "text":
				if parsed.Mapping.Field(f.Name).Analyzer.Analyze(&tokens, []byte(text)); len(tokens.Terms) > 0 {
					terms = append(terms, term{f.Name, string(tokens.Term(len(tokens.Terms) / 2)), true})
				}
			}
		}
	}
	return terms, nil
}

// writeFile holds the number of its writes, and then each one's id and source, each after its length.
// Numbers have four bytes, big-endian.
type writeFile struct {
	path   string
	mapped mmap.MMap
	// ids and places leave the collector no pointers to trace.
	ids    string
	places []place
}

// place is where one write ends and the next starts, in ids and in the file.
type place struct{ id, source int }

func (f *writeFile) len() int { return len(f.places) - 1 }

func (f *writeFile) at(i int) write {
	from, to := f.places[i], f.places[i+1]
	return write{f.ids[from.id:to.id], f.mapped[from.source+4+to.id-from.id+4 : to.source : to.source]}
}

func newWriteFile(path string, writes []write) (*writeFile, error) {
	f := &writeFile{path: path, places: []place{{0, 4}}}
	err := writeSynced(path, func(w *bufio.Writer) error {
		_, err := w.Write(binary.BigEndian.AppendUint32(nil, uint32(len(writes))))
		for i := 0; i < len(writes) && err == nil; i++ {
			entry := append(binary.BigEndian.AppendUint32(w.AvailableBuffer(), uint32(len(writes[i].id))), writes[i].id...)
			_, err = w.Write(append(binary.BigEndian.AppendUint32(entry, uint32(len(writes[i].source))), writes[i].source...))
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	f.mapped, err = mmap.Map(file, mmap.RDONLY, 0)
	if err := errors.Join(err, file.Close()); err != nil {
		return nil, err
	}
	var ids []byte
	for i, w := range writes {
		ids = append(ids, w.id...)
		f.places = append(f.places, place{len(ids), f.places[i].source + 4 + len(w.id) + 4 + len(w.source)})
	}
	f.ids = string(ids)
	return f, nil
}
