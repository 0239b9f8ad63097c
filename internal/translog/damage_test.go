package translog

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/shardsmith/shardsmith/internal/expect"
	"github.com/shardsmith/shardsmith/internal/vfs"
	"github.com/shardsmith/shardsmith/internal/vfs/crash"
)

const sampleOperations = 6

// sample returns a log of three generations with operations, all synced, that was closed or else killed.
func sample(t testing.TB, closed bool) (disk *crash.Disk, files [][]byte) {
	disk = crash.New(1)
	l := create(t, disk.Dir())
	for seqNo := range int64(sampleOperations) {
		if seqNo > 0 && seqNo%2 == 0 {
			_, err := l.Roll()
			expect.Success(t, err)
		}
		expect.Success(t, l.Sync(l.Append([]Operation{operation(seqNo, 10)})))
	}
	if closed {
		expect.Success(t, l.Close())
	}
	for _, g := range l.generations {
		data, err := vfs.ReadFile(disk.Dir(), fileName(g.number))
		expect.Success(t, err)
		files = append(files, data)
	}
	return disk, files
}

// framesEnd returns the offset of the zeros that may end a file.
func framesEnd(file []byte) int {
	return bytes.LastIndex(file, file[floorOffset-16:floorOffset-8]) + frameHeaderSize
}

// recoverWith opens and reads a log, of which one file has other content, or is missing if that is nil.
func recoverWith(t testing.TB, disk *crash.Disk, generation int, content []byte) ([]Operation, error) {
	dir, name := disk.Clone(1).Dir(), fileName(int64(generation))
	if expect.Success(t, dir.Remove(name)); content != nil {
		expect.Success(t, vfs.WriteFile(dir, name, vfs.Bytes(content)))
	}
	l, err := Open(dir, 1)
	if err != nil {
		return nil, err
	}
	return readAll(l, 1, 0)
}

func expectDamage(t *testing.T, disk *crash.Disk, generation int, content []byte, cause string) {
	t.Helper()
	_, err := recoverWith(t, disk, generation, content)
	if expect.Error(t, err, "/disk/"+fileName(int64(generation)), cause); !errors.Is(err, vfs.ErrCorrupt) {
		t.Fatal(err)
	}
}

func TestDamageIsAnErrorThatNamesItsPlace(t *testing.T) {
	for _, closed := range []bool{false, true} {
		disk, files := sample(t, closed)
		for i, data := range files {
			expectDamage(t, disk, i+1, nil, "missing")
			expectDamage(t, disk, i+1, files[(i+1)%len(files)], "another generation")
			last, frame, next := i == len(files)-1, 0, fileHeaderSize
			end := len(data)
			if last {
				end = framesEnd(data)
			}
			for at := range end {
				if at == next {
					frame, next = at, at+frameHeaderSize+int(le.Uint64(data[at+8:]))
				}
				flipped := slices.Clone(data)
				flipped[at] ^= 1 << (at % 8)
				if inFloor := floorOffset <= at && at < fileHeaderSize; !inFloor && (!last || next < end) {
					expectDamage(t, disk, i+1, flipped, fmt.Sprintf("at offset %d,", frame))
				} else if ops, err := recoverWith(t, disk, i+1, flipped); len(ops) != sampleOperations {
					t.Fatalf("a flip in a floor or the last mark, which hold nothing, left %d operations: %v", len(ops), err)
				}
				if !last || !closed || at < fileHeaderSize {
					expectDamage(t, disk, i+1, data[:at], "at offset")
				}
			}
		}
	}
}

func TestALastFileThatIsCutOffIsNoTornTail(t *testing.T) {
	for _, size := range []int{10, leastAhead, largeWrite} {
		for _, recovered := range []bool{false, true} {
			disk := crash.New(1)
			l := create(t, disk.Dir())
			for seqNo := range int64(5) {
				expect.Success(t, l.Sync(l.Append([]Operation{operation(seqNo, size)})))
			}
			if disk.Strike(crash.Kill); recovered {
				_, err := Open(disk.Dir(), 1)
				expect.Success(t, err)
			}
			data, err := vfs.ReadFile(disk.Dir(), fileName(1))
			expect.Success(t, err)
			for lastMark, at := framesEnd(data)-frameHeaderSize, fileHeaderSize; at < lastMark; at += 1 + (lastMark-at)/8 {
				expectDamage(t, disk, 1, data[:at], "at offset")
			}
		}
	}
}

// A document may hold the frames of another log, or even of its own.
func TestNoDocumentPassesForAFrame(t *testing.T) {
	disk := crash.New(1)
	l := create(t, disk.Dir())
	start, forged := l.tail.end, make([]byte, 3*frameHeaderSize)
	at := start + int64(len(appendOperations(nil, []Operation{{Source: forged}}))-len(forged))
	salt{1}.stamp(forged[:frameHeaderSize], at, at, 0)
	l.tail.salt.stamp(forged[frameHeaderSize:], at, at, 0)
	expect.Success(t, l.Flush(l.Append([]Operation{{Source: forged}})))
	torn, err := vfs.ReadFile(disk.Dir(), fileName(1))
	expect.Success(t, err)
	clear(torn[start:at])
	if ops, err := recoverWith(t, disk, 1, torn); err != nil || len(ops) > 0 {
		t.Errorf("got %v, %v", ops, err)
	}
}

// FuzzRecovery overwrites part of a file, with bytes as they are or as the payload of a valid frame.
func FuzzRecovery(f *testing.F) {
	disk, files := sample(f, false)
	f.Add(uint8(0), uint16(50), []byte("damage"), false)
	f.Add(uint8(2), uint16(fileHeaderSize), appendSeal(nil, emptySummary)[frameHeaderSize:], true)
	f.Add(uint8(2), uint16(framesEnd(files[2])), appendOperations(nil, []Operation{operation(6, 3)})[frameHeaderSize:], true)
	f.Fuzz(func(t *testing.T, file uint8, offset uint16, patch []byte, framed bool) {
		i := int(file) % len(files)
		data, at := slices.Clone(files[i]), int(offset)%(len(files[i])+1)
		if framed {
			patch = appendFrame(nil, patch)
			salt(data[fileHeaderSize:]).stamp(patch, int64(at), int64(at), 0)
		}
		data = append(data, patch[copy(data[at:], patch):]...)
		ops, err := recoverWith(t, disk, i+1, data)
		if err != nil && !errors.Is(err, vfs.ErrCorrupt) {
			t.Fatal(err)
		}
		if markIsIntact := i < 2 || at+len(patch) <= framesEnd(files[i])-frameHeaderSize; err == nil && !framed && markIsIntact && len(ops) != sampleOperations {
			t.Fatalf("%d operations are left", len(ops))
		}
	})
}
