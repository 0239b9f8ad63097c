package stored

import (
	"encoding/binary"
	"sync"

	"github.com/shardsmith/shardsmith/internal/simd"
)

// expander is the memory that decompressing takes. It is too large for each new [Buffer] to allocate.
type expander struct {
	literals  [lanes<<headBits + maxRun]byte
	sequences [lanes][laneRoom]byte
	room      [sliceBytes + 2*256 + maxLength]byte // for one more sequence, whatever that says
}

const laneRoom = 1<<headBits + 64

var expanders = sync.Pool{New: func() any { return new(expander) }}

// expand decompresses the slice at the start of src, which ends with padding, into room. The dictionary is followed
// by maxLength more bytes. It returns the sizes of the slice after and before, or else a negative number.
func (e *expander) expand(src, dict []byte, codes *[codedStreams]decoding) (size, read int) {
	const mask = 1<<headBits - 1
	head := binary.LittleEndian.Uint64(src)
	third, count := int(head&mask), int(head>>headBits&mask)
	var at [lanes]lane
	read = sliceHeadSize
	for i := range at {
		at[i].code, at[i].out, at[i].bit = codes[literals], e.literals[i*third:], 8*uint(read)
		read += int(head >> ((2 + i) * headBits) & mask)
	}
	if read > len(src)-paddingBytes || count == 0 {
		return -1, 0
	}
	decode(&at, src, third)
	for i := range at {
		at[i].code, at[i].out = codes[runs+i], e.sequences[i][:]
	}
	decode(&at, src, (count+perWord-1)/perWord*perWord) // which is faster than stopping in time

	var lowsRead int
	if simd.Compiled && simd.Enabled {
		size, lowsRead = copyAVX2(e, count, src[read:], dict)
	} else {
		size, lowsRead = e.copy(count, src[read:], dict)
	}
	return size, read + lowsRead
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
		for j := range from {
			to[j] = from[j]
		}
	}
	return size, read
}
