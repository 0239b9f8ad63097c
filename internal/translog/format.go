package translog

// A log is the files translog-00000001.log and so on, one for each generation, without a gap.
// Numbers are little-endian. A file starts with a header, laid out as a [vfs.Format]:
//
//	magic       "SSMITHTL"
//	version     uint32
//	generation  int64
//	salt        8 random bytes
//	checksum    uint64
//
// Next is the floor, the only part that is overwritten. It counts as 0 if a crash has torn it:
//
//	length      int64: the file was durably this long, so one that is shorter has been cut off
//	CRC         uint32, CRC-32C of the length
//
// Frames follow, and after them perhaps zeros:
//
//	salt        the file's, which no document's author can guess, so frames can be found past damage
//	length      uint64, of the payload
//	synced      int64: the file was durable up to here when the frame was written. It is 0 as long
//	            as the generation before was not yet durable.
//	checkpoint  int64, the global one
//	payload CRC uint32, CRC-32C
//	header CRC  uint32, CRC-32C of the fields above, seeded by the frame's offset
//	payload
//
// A payload is one of these:
//
//   - The operations of one append. Each is its kind as a byte; its sequence number, primary term and
//     version, and the lengths of its id, routing and source, as uvarints; and then those three.
//   - Nothing: a mark, which is written for what its header says.
//   - A seal, which ends every file but the last: the byte 0xFF, and a [summary] as three int64s. It
//     is written only once the next file's header is durable, and so shows that there must be one.

import (
	"crypto/rand"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"math"
	"strconv"
	"strings"

	"github.com/shardsmith/shardsmith/internal/vfs"
)

const (
	floorOffset     = 36
	fileHeaderSize  = floorOffset + 12
	frameHeaderSize = 40
	sealTag         = 0xFF
	sealSize        = frameHeaderSize + 1 + 3*8
)

var (
	fileHeader = vfs.Format{Magic: "SSMITHTL", Version: 1}
	castagnoli = crc32.MakeTable(crc32.Castagnoli)
	le         = binary.LittleEndian
)

func fileName(generation int64) string { return fmt.Sprintf("translog-%08d.log", generation) }

func generationOf(name string) (int64, bool) {
	generation, err := strconv.ParseInt(strings.TrimSuffix(strings.TrimPrefix(name, "translog-"), ".log"), 10, 64)
	return generation, err == nil && generation > 0 && name == fileName(generation)
}

// IsFile reports whether a name belongs to a log.
func IsFile(name string) bool {
	_, ok := generationOf(name)
	return ok
}

type salt [8]byte

func newFileHeader(generation int64) (header []byte, s salt) {
	_, _ = rand.Read(s[:]) // it never fails
	return appendFloor(fileHeader.Encode(append(le.AppendUint64(nil, uint64(generation)), s[:]...)), 0), s
}

func appendFloor(buf []byte, length int64) []byte {
	buf = le.AppendUint64(buf, uint64(length))
	return le.AppendUint32(buf, crc32.Checksum(buf[len(buf)-8:], castagnoli))
}

func parseFloor(p []byte) (length int64) {
	if crc32.Checksum(p[:8], castagnoli) != le.Uint32(p[8:]) {
		return 0
	}
	return int64(le.Uint64(p))
}

// frameHeader is what a frame says besides its payload.
type frameHeader struct {
	length, synced, checkpoint int64
	payloadCRC                 uint32
}

func setLength(frame []byte) { le.PutUint64(frame[8:], uint64(len(frame)-frameHeaderSize)) }

func appendFrame(buf, payload []byte) []byte {
	start := len(buf)
	buf = append(append(buf, make([]byte, frameHeaderSize)...), payload...)
	setLength(buf[start:])
	return buf
}

// stamp completes the headers of frames that are about to be written at an offset.
func (s salt) stamp(frames []byte, offset, synced, checkpoint int64) {
	for len(frames) > 0 {
		end := frameHeaderSize + int64(le.Uint64(frames[8:]))
		copy(frames, s[:])
		le.PutUint64(frames[16:], uint64(synced))
		le.PutUint64(frames[24:], uint64(checkpoint))
		le.PutUint32(frames[32:], crc32.Checksum(frames[frameHeaderSize:end], castagnoli))
		le.PutUint32(frames[36:], headerCRC(frames, offset))
		frames, offset = frames[end:], offset+end
	}
}

func headerCRC(frame []byte, offset int64) uint32 {
	return crc32.Update(uint32(offset^offset>>32), castagnoli, frame[:36])
}

// parse reads the header of a frame, if p starts with one that was written at this offset of this file.
func (s salt) parse(p []byte, offset int64) (h frameHeader, ok bool) {
	if len(p) < frameHeaderSize || salt(p) != s || le.Uint32(p[36:]) != headerCRC(p, offset) {
		return h, false
	}
	h = frameHeader{int64(le.Uint64(p[8:])), int64(le.Uint64(p[16:])), int64(le.Uint64(p[24:])), le.Uint32(p[32:])}
	return h, h.length >= 0 && 0 <= h.synced && h.synced <= offset
}

// summary is all that a log needs to know of a generation without reading it.
type summary struct {
	maxSeqNo int64
	size     int64 // of the frames that hold operations
	// voidAbove strikes out the operations with higher sequence numbers, in this generation and all before.
	voidAbove int64
}

const noVoid = math.MaxInt64

var emptySummary = summary{maxSeqNo: math.MinInt64, voidAbove: noVoid}

func (s *summary) count(ops []Operation, size int) {
	s.size += int64(size)
	for i := range ops {
		s.maxSeqNo = max(s.maxSeqNo, ops[i].SeqNo)
	}
}

func appendSeal(buf []byte, s summary) []byte {
	payload := []byte{sealTag}
	for _, n := range []int64{s.maxSeqNo, s.size, s.voidAbove} {
		payload = le.AppendUint64(payload, uint64(n))
	}
	return appendFrame(buf, payload)
}

func parseSeal(payload []byte) (s summary, ok bool) {
	if len(payload) != sealSize-frameHeaderSize || payload[0] != sealTag {
		return s, false
	}
	return summary{int64(le.Uint64(payload[1:])), int64(le.Uint64(payload[9:])), int64(le.Uint64(payload[17:]))}, true
}
