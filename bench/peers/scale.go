package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"log"
	"path/filepath"
)

const (
	copies      = 10
	scaleMemory = "256MiB"
)

// compareScales builds a corpus and ten times that corpus within one memory budget. Its peer is
// linear growth: ten times the time of the corpus itself.
func compareScales(b *bench, c *corpus, ours *shardsmith) error {
	large := filepath.Join(b.work, "tenfold.ndjson")
	var distinct int64
	if err := writeSynced(large, func(w *bufio.Writer) (err error) {
		distinct, err = writeTenfold(w, c)
		return err
	}); err != nil {
		return err
	}
	inputs := []struct {
		path      string
		documents int64
	}{{c.path, c.records}, {large, distinct}}

	for _, shards := range []int{1, 200} {
		var costs [2][]cost
		for range b.Runs {
			for i, input := range inputs {
				result, err := ours.build(c.config, input.path, shards, "--memory", scaleMemory)
				if err != nil {
					return err
				}
				if result.documents != input.documents {
					return fmt.Errorf("%s gave %d documents, not %d", input.path, result.documents, input.documents)
				}
				costs[i] = append(costs[i], result.cost)
			}
		}
		name := fmt.Sprintf("%s/tenfold/shards-%d", c.name, shards)
		once, tenfold := medianCost(costs[0]), medianCost(costs[1])
		log.Printf("%s with --memory %s: %.2f times the time\n  once:    %v\n  tenfold: %v",
			name, scaleMemory, tenfold.wall.Seconds()/once.wall.Seconds(), once, tenfold)
		if err := b.print(buildRow(name, "linear", tenfold.wall, copies*once.wall)); err != nil {
			return err
		}
	}
	return nil
}

// writeTenfold writes ten copies of a corpus, and returns how many distinct ids they have. Each copy
// has its own ids and some words of its own in the top-level text fields. In the last five, every
// fifth record repeats an id from five copies before, which makes a tenth of all records.
func writeTenfold(w *bufio.Writer, c *corpus) (distinct int64, err error) {
	var config struct {
		Mappings struct {
			Properties map[string]struct{ Type string }
		}
	}
	if err := json.Unmarshal(c.settled, &config); err != nil {
		return 0, err
	}
	type record struct {
		line    []byte
		members []member
	}
	var records []record
	for line := range c.lines {
		all, _, err := members(line)
		if err != nil {
			return 0, err
		}
		records = append(records, record{line, all})
	}

	var out []byte
	for n := range byte(copies) {
		for i, r := range records {
			idCopy := n
			if n >= copies/2 && i%5 == int(n)%5 {
				idCopy -= copies / 2
			} else {
				distinct++
			}
			out = out[:0]
			done := 0
			for _, m := range r.members {
				switch {
				case m.key == "_id":
					out = append(append(out, r.line[done:m.end-1]...), '-', '0'+idCopy, '"')
				case n > 0 && config.Mappings.Properties[m.key].Type == "text":
					out = appendVaried(append(out, r.line[done:m.value]...), r.line[m.value:m.end], n)
				default:
					continue
				}
				done = m.end
			}
			out = append(append(out, r.line[done:]...), '\n')
			if _, err := w.Write(out); err != nil {
				return 0, err
			}
		}
	}
	return distinct, nil
}

// appendVaried gives a third of the long words in a JSON value an ending that belongs to copy n.
// Six letters in a row cannot end within an escape or be a literal, so the JSON stays valid.
func appendVaried(out, value []byte, n byte) []byte {
	start := 0
	for i, c := range value {
		if lower := c | 0x20; lower < 'a' || lower > 'z' {
			if i-start >= 6 && crc32.ChecksumIEEE(value[start:i])%3 == uint32(n%3) {
				out = append(out, 'q', 'a'+n)
			}
			start = i + 1
		}
		out = append(out, c)
	}
	return out
}
