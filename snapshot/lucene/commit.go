package lucene

import (
	"encoding/base64"
	"encoding/binary"
	"maps"
	"math"
	"slices"
	"strconv"
)

// writeSegmentInfo writes the .si file, which must be the segment's last:
//
//	version (3 int32), 1, oldest version (3 int32), documents int32, compound?, has blocks?,
//	diagnostics map, set of files, attributes map, the index sort
func (w *writer) writeSegmentInfo() error {
	const yes, no = 1, 0xff
	o := w.create("", "si", "Lucene90SegmentInfo", 0)
	putVersion := func() {
		for _, part := range w.Format.names().release {
			o.putInt32(int(part))
		}
	}
	putVersion()
	o.putByte(yes)
	putVersion()
	o.putInt32(w.src.Docs())
	o.putByte(no)
	if w.Nested {
		o.putByte(yes)
	} else {
		o.putByte(no)
	}
	o.buf = appendMap(o.buf, "source", "shardsmith")
	o.buf = appendStrings(o.buf, slices.Sorted(maps.Keys(w.files))...)
	o.buf = appendMap(o.buf, "Lucene90StoredFieldsFormat.mode", w.storedMode().name)
	o.putOrder(w.Order)
	return o.close()
}

// writeCommit writes segments_1, whose fixed-width numbers are big-endian:
//
//	version (3 vints), major version that created the index vint, count of changes int64,
//	number of the next segment vint, segments int32,
//	if there are any, the oldest version among them (3 vints) and each segment,
//	user data map
func (w *writer) writeCommit() error {
	segments, release := min(w.src.Docs(), 1), w.Format.names().release
	b := appendHeader(nil, "segments", 10, newID(), "1")
	b = append(append(b, release[:]...), release[0])
	b = append(binary.BigEndian.AppendUint64(b, 1), byte(segments))
	b = binary.BigEndian.AppendUint32(b, uint32(segments))
	if segments > 0 {
		b = w.appendSegment(append(b, release[:]...))
	}
	maxSeqNo := strconv.FormatInt(w.MaxSeqNo, 10)
	b = appendMap(b,
		"history_uuid", newUUID(),
		"local_checkpoint", maxSeqNo,
		"max_seq_no", maxSeqNo,
		"max_unsafe_auto_id_timestamp", "-1",
		"min_retained_seq_no", strconv.FormatInt(w.MaxSeqNo+1, 10),
		"translog_uuid", newUUID(),
	)
	return w.createFile("segments_1", b).close()
}

// noGeneration is the generation, -1, of something that has never been updated.
const noGeneration = math.MaxUint64

// appendSegment appends a commit's entry for a segment without deletions or updates.
func (w *writer) appendSegment(b []byte) []byte {
	b = appendString(append(appendString(b, "_0"), w.id[:]...), w.Format.names().codec)
	b = binary.BigEndian.AppendUint64(b, noGeneration) // of deletions
	b = binary.BigEndian.AppendUint32(b, 0)            // deleted documents
	b = binary.BigEndian.AppendUint64(b, noGeneration) // of field infos
	b = binary.BigEndian.AppendUint64(b, noGeneration) // of doc values
	b = binary.BigEndian.AppendUint32(b, 0)            // softly deleted documents
	entryID := newID()
	b = append(append(b, 1), entryID[:]...)
	b = appendStrings(b)                       // files of updated field infos
	return binary.BigEndian.AppendUint32(b, 0) // fields with updated doc values
}

func newUUID() string {
	id := newID()
	return base64.RawURLEncoding.EncodeToString(id[:])
}
