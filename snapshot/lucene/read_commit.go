package lucene

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/shardsmith/shardsmith/internal/fault"
)

// Opener returns a shard's file by name. The readers check no checksums, so an Opener should.
type Opener func(name string) (*io.SectionReader, error)

func (open Opener) file(name string) file {
	section, err := open(name)
	fault.Check(err)
	return file{name, section}
}

func (open Opener) whole(name string) *input {
	f := open.file(name)
	return f.read(nil, 0, f.Size())
}

// Commit is a shard at one point in time.
type Commit struct {
	Segments []Segment
	// MaxSeqNo is the highest sequence number so far, or -1.
	MaxSeqNo int64
}

// Segment is what a commit and a .si file say of a segment.
type Segment struct {
	Name string
	// Docs counts all documents, nested and deleted ones too.
	Docs int
	// Deleted counts those that a .liv file leaves out, and SoftDeleted the others that are
	// kept only as history: old versions, and the tombstones of deletes.
	Deleted, SoftDeleted int

	codec, storedMode           string
	compound                    bool
	deletionsGen, fieldInfosGen int64
}

// Live counts the documents that are not deleted, nested ones too.
func (s *Segment) Live() int { return s.Docs - s.Deleted - s.SoftDeleted }

// fileName names a file that belongs to a generation of the segment, or to its first if that is -1.
func (s *Segment) fileName(generation int64, suffix string) string {
	if generation < 0 {
		return s.Name + suffix
	}
	return s.Name + "_" + strconv.FormatInt(generation, 36) + suffix
}

// ReadCommit reads the commit among a shard's files, as Lucene 9 and 10 write it. It opens only small files.
func ReadCommit(names []string, open Opener) (c *Commit, err error) {
	defer fault.Catch(&err)
	at := slices.IndexFunc(names, func(name string) bool { return strings.HasPrefix(name, "segments_") })
	if at < 0 {
		return nil, fmt.Errorf("none of the shard's %d files is a commit", len(names))
	}
	in := open.whole(names[at]).header("segments", 10)
	major, minor, _ := in.vint(), in.vint(), in.vint()
	in.support(major >= 9, "it was written by Lucene %d.%d", major, minor)
	in.vint()
	in.take(8)
	in.vlong()
	c = new(Commit)
	for i := range in.bigInt32() {
		if i == 0 {
			major, minor, _ = in.vint(), in.vint(), in.vint()
			in.support(major >= 9, "it has a segment of Lucene %d.%d", major, minor)
		}
		s := in.segment()
		s.readInfo(open.whole(s.Name + ".si"))
		in.require(s.Deleted >= 0 && s.SoftDeleted >= 0 && s.Live() >= 0)
		c.Segments = append(c.Segments, s)
	}
	c.MaxSeqNo, err = strconv.ParseInt(in.stringMap()["max_seq_no"], 10, 64)
	in.support(err == nil, "it is a commit without max_seq_no")
	return c, nil
}

// segment reads an entry such as appendSegment writes.
func (in *input) segment() (s Segment) {
	s.Name = in.string()
	in.take(idBytes)
	s.codec = in.string()
	s.deletionsGen, s.Deleted, s.fieldInfosGen = in.bigInt64(), in.bigInt32(), in.bigInt64()
	in.bigInt64() // the newest generation of doc values; each field names its own
	s.SoftDeleted = in.bigInt32()
	in.take(idBytes * in.byte())
	in.skipStrings()
	for range in.bigInt32() {
		in.bigInt32()
		in.skipStrings()
	}
	return s
}

func (s *Segment) readInfo(in *input) {
	const versionBytes = 12
	in.header("Lucene90SegmentInfo", 0)
	major, minor, _ := in.int32(), in.int32(), in.int32()
	in.take(versionBytes * in.byte())
	s.Docs, s.compound = in.int32(), in.byte() == 1
	in.require(s.Docs > 0)
	if major > 9 || minor >= 9 {
		in.byte() // has blocks?
	}
	in.stringMap()
	in.skipStrings()
	attributes := in.stringMap()
	if s.storedMode = attributes["Lucene90StoredFieldsFormat.mode"]; attributes["Zstd814StoredFieldsFormat.mode"] != "" {
		s.storedMode = zstandard.name
	}
}

// openCompound returns an Opener of the files in a segment's .cfs. Its .cfe lists them: their
// number vint, and for each its name without the segment's, its offset int64 and its length int64.
func (s *Segment) openCompound(open Opener) Opener {
	in, data := open.whole(s.Name+".cfe").header("Lucene90CompoundEntries", 0), open.file(s.Name+".cfs")
	files := map[string]*io.SectionReader{}
	for range in.vint() {
		name, offset, size := in.string(), in.int64(), in.int64()
		in.require(offset >= 0 && size >= 0 && size <= data.Size()-offset)
		files[s.Name+name] = io.NewSectionReader(data, offset, size)
	}
	return func(name string) (*io.SectionReader, error) {
		if files[name] == nil {
			return nil, fmt.Errorf("%s is damaged: it lacks %.60q", in.name, name)
		}
		return files[name], nil
	}
}
