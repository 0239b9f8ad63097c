package stored

import (
	"encoding/binary"
	"sync"

	"github.com/shardsmith/shardsmith/internal/simd"
)

// lanes is how many parts of a slice are decoded in turn, from both ends. Each code has to wait for the
// length of the one before it, and so their waits overlap.
const lanes = 3

// tables decode a stretch's streams. See [fillTable].
type tables struct {
	literals  [1 << maxCodeBits]uint16
	sequences [lanes][1 << sequenceBits]uint16
}

// expander is the memory that decompressing takes. It is too large for each new [Buffer] to allocate.
type expander struct {
	// The bits of a slice's bytes that lie before what is left of each lane, and after it.
	front, back [lanes]uint

	literals  [lanes * laneRoom]byte
	sequences [lanes][laneRoom]byte
	room      [sliceBytes + 2*256 + maxLength]byte // for one more sequence, whatever that says
}

const laneRoom = 1<<headBits + 64

var expanders = sync.Pool{New: func() any { return new(expander) }}

// expand decompresses the slice at the start of src, which ends with padding, into room. The dictionary is followed
// by maxLength more bytes. It returns the sizes of the slice after and before, or else a negative number.
func (e *expander) expand(src, dict []byte, t *tables) (size, read int) {
	const mask = 1<<headBits - 1
	head := binary.LittleEndian.Uint64(src)
	share, count := int(head&mask), int(head>>headBits&mask)
	read = sliceHeadSize
	for i := range lanes {
		e.front[i] = 8 * uint(read)
		read += int(head >> ((2 + i) * headBits) & mask)
		e.back[i] = 8 * uint(len(src)-read)
	}
	if read > len(src)-paddingBytes || count == 0 {
		return -1, 0
	}
	var lowsRead int
	if simd.Compiled && simd.Enabled {
		decodeBMI2(e, t, src, share, count)
		size, lowsRead = copyAVX2(e, count, src[read:], dict)
	} else {
		e.decode(t, src, share, count)
		size, lowsRead = e.copy(count, src[read:], dict)
	}
	return size, read + lowsRead
}

// decode fills the literals and the sequences. It reads whole words of codes, and so some nonsense after their ends.
func (e *expander) decode(t *tables, src []byte, share, count int) {
	last := uint(len(src) - 8)
	for done := 0; done < max(share, count); done += perWord {
		for i := range lanes {
			if bit := e.front[i]; done < share {
				word := binary.LittleEndian.Uint64(src[min(bit/8, last):])
				e.front[i] += decodeWord(e.literals[i*share+done:], word>>(bit%8), t.literals[:])
			}
			if bit := e.back[i]; done < count {
				word := binary.BigEndian.Uint64(src[last-min(bit/8, last):])
				e.back[i] += decodeWord(e.sequences[i][done:], word>>(bit%8), t.sequences[i][:])
			}
		}
	}
}

// copy carries out the sequences. Nonsense can only copy the wrong bytes, or make the size negative.
func (e *expander) copy(count int, lows, dict []byte) (size, read int) {
	literal := 0
	for i := range count {
		if size > sliceBytes || read >= len(lows) {
			return -1, 0
		}
		run, length, position := int(e.sequences[0][i]), int(e.sequences[1][i]), int(e.sequences[2][i])<<8
		*(*[maxRun]byte)(e.room[size:]) = [maxRun]byte(e.literals[literal:])
		if size, literal = size+run, literal+run; length > 0 {
			position, read = position|int(lows[read]), read+1
		}
		source, repeats := dict, false
		if position >= maxDictionary {
			source, position = e.room[:], position-maxDictionary
			repeats = position+length > size
		}
		if position > len(source)-maxLength {
			return -1, 0
		}
		from, to := (*[maxLength]byte)(source[position:]), (*[maxLength]byte)(e.room[size:])
		if size += length; !repeats {
			*to = *from
			continue
		}
		for j := range min(length, maxLength) {
			to[j] = from[j]
		}
	}
	return size, read
}
