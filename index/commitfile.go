package index

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/shardsmith/shardsmith/internal/vfs"
)

// The content of a commit's file is a [commit] as JSON.
var commitFormat = vfs.Format{Magic: "SCOM", Version: 1}

// commit is a reader on the disk, and the place in the translog from which a recovery goes on.
type commit struct {
	Segments []committedSegment `json:"segments"`
	// Tombstones names their files, oldest first.
	Tombstones  []string `json:"tombstones,omitempty"`
	Sequence    sequence `json:"sequence"`
	PrimaryTerm int64    `json:"primary_term"`
	// Generation is the translog's first that may have other operations. It is 0 if there is no translog yet.
	Generation int64 `json:"generation"`
	// HistoryFrom is the sequence number from which on the translog has every operation.
	HistoryFrom int64 `json:"history_from"`
	// Older numbers the commits that a replica keeps to roll back to, oldest first.
	Older []int64 `json:"older,omitempty"`

	number int64
}

type committedSegment struct {
	Name    string `json:"name"`
	Bytes   int    `json:"bytes"`
	Deletes string `json:"deletes,omitempty"`
}

// describe returns the reader's commit, without its deletes, tombstones and translog.
func (r *Reader) describe(number int64) *commit {
	c := &commit{Sequence: r.sequence, PrimaryTerm: r.term, HistoryFrom: r.MaxSeqNo() + 1, number: number}
	for _, p := range r.parts {
		c.Segments = append(c.Segments, committedSegment{Name: p.name, Bytes: len(p.data)})
	}
	return c
}

func (c *commit) name() string { return commitName(c.number) }

func (c *commit) segmentBytes() (bytes int64) {
	for _, seg := range c.Segments {
		bytes += int64(seg.Bytes)
	}
	return bytes
}

// files returns the commit's own name, and then those that it refers to.
func (c *commit) files() []string {
	names := append([]string{c.name()}, c.Tombstones...)
	for _, seg := range c.Segments {
		if names = append(names, seg.Name); seg.Deletes != "" {
			names = append(names, seg.Deletes)
		}
	}
	return names
}

func (c *commit) encode() ([]byte, error) {
	content, err := json.Marshal(c)
	return commitFormat.Encode(content), err
}

func (c *commit) write(dir Dir) error {
	data, err := c.encode()
	if err != nil {
		return err
	}
	return vfs.Replace(dir, c.name(), data)
}

func (f *files) readCommit(number int64) (*commit, error) {
	c := &commit{number: number}
	content, err := commitFormat.Read(f.Dir, c.name())
	if err != nil {
		return nil, err
	}
	if err := json.Unmarshal(content, c); err != nil {
		return nil, f.corrupt(c.name(), err.Error())
	}
	if slices.ContainsFunc(c.files(), func(name string) bool { return !fs.ValidPath(name) || strings.ContainsAny(name, `/\:`) }) {
		return nil, f.corrupt(c.name(), "it names a file outside its folder")
	}
	return c, nil
}

// lastCommit returns the number of the commit that counts, and all names in the folder.
func (f *files) lastCommit() (number int64, names []string, err error) {
	if names, err = f.List(); err != nil {
		return 0, nil, err
	}
	for _, name := range names {
		number = max(number, commitNumber(name))
	}
	if number == 0 {
		return 0, nil, fmt.Errorf("%s: the shard has no commit: %w", f.Path(commitPrefix+"*"), fs.ErrNotExist)
	}
	return number, names, nil
}

// keptCommits returns the commit that counts, after those that it keeps, and all names in the folder.
func (f *files) keptCommits() (kept []*commit, names []string, err error) {
	number, names, err := f.lastCommit()
	if err != nil {
		return nil, nil, err
	}
	last, err := f.readCommit(number)
	if err != nil {
		return nil, nil, err
	}
	for _, number := range last.Older {
		older, err := f.readCommit(number)
		if err != nil {
			return nil, nil, err
		}
		kept = append(kept, older)
	}
	return append(kept, last), names, nil
}
