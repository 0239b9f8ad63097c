// Package sketch answers: how are distinct values counted, and quantiles found, in bounded memory?
//
// Both sketches merge, and are plain data.
package sketch

import (
	"math"
	"math/bits"
	"slices"
)

// Distinct counts distinct hashes: exactly up to a threshold, and beyond it by HyperLogLog, with a
// standard error of at most 0.82%. All calls on sketches that meet must give the same threshold, of
// at least [LeastThreshold]. Its zero value is empty.
type Distinct struct {
	// Table holds N hashes by open addressing. 0 marks a free slot.
	Table []uint64
	N     int
	// Registers replace the table. A hash's top bits choose one, which keeps the most leading
	// zeroes that it has seen in the other bits, plus one.
	Registers []uint8
}

// LeastThreshold is about where a table outgrows the registers.
const LeastThreshold = 3000

// AddAll adds hashes.
func (d *Distinct) AddAll(hashes []int64, threshold int) {
	for ; d.Registers == nil && len(hashes) > 0; hashes = hashes[1:] {
		if hash := uint64(hashes[0]); hash == 0 || len(d.Table) == 0 || d.Table[hash&uint64(len(d.Table)-1)] != hash {
			d.insert(hash, threshold)
		}
	}
	registers := d.Registers
	precision := bits.TrailingZeros(uint(len(registers)))
	for _, signed := range hashes {
		hash := uint64(signed)
		at, zeroes := hash>>((64-precision)&63), uint8(bits.LeadingZeros64((hash<<1|1)<<((precision-1)&63))+1)
		if zeroes > registers[at] {
			registers[at] = zeroes
		}
	}
}

// Add adds a hash.
func (d *Distinct) Add(hash uint64, threshold int) { d.AddAll([]int64{int64(hash)}, threshold) }

func (d *Distinct) insert(hash uint64, threshold int) {
	if 2*d.N >= len(d.Table) {
		d.refill(Distinct{Table: make([]uint64, max(4, 2*len(d.Table)))}, threshold)
	}
	hash = max(hash, 1)
	mask := uint64(len(d.Table) - 1)
	slot := hash & mask
	for ; d.Table[slot] != 0; slot = (slot + 1) & mask {
		if d.Table[slot] == hash {
			return
		}
	}
	d.Table[slot] = hash
	if d.N++; d.N > threshold {
		d.refill(Distinct{Registers: make([]uint8, 1<<min(bits.Len(uint(5*threshold)), 18))}, threshold)
	}
}

func (d *Distinct) refill(empty Distinct, threshold int) {
	empty.Merge(d, threshold)
	*d = empty
}

// Merge adds all that another sketch has seen.
func (d *Distinct) Merge(other *Distinct, threshold int) {
	if other.Registers != nil && d.Registers == nil {
		d.refill(Distinct{Registers: slices.Clone(other.Registers)}, threshold)
		return
	}
	for i, zeroes := range other.Registers {
		d.Registers[i] = max(d.Registers[i], zeroes)
	}
	for _, hash := range other.Table {
		if hash != 0 {
			d.Add(hash, threshold)
		}
	}
}

// Count returns the number of distinct hashes.
func (d *Distinct) Count() int64 {
	if d.Registers == nil {
		return int64(d.N)
	}
	// This is Ertl's estimator (2017), which needs no table of biases, without its term for counts near 2^64.
	var tally [64]int
	for _, zeroes := range d.Registers {
		tally[zeroes&63]++
	}
	m, sum := float64(len(d.Registers)), 0.0
	for zeroes := len(tally) - 1; zeroes > 0; zeroes-- {
		sum = (sum + float64(tally[zeroes])) / 2
	}
	unset := float64(tally[0]) / m
	sum += m * unset
	for weight := m; unset > 1e-20 && unset < 1; weight *= 2 {
		unset *= unset
		sum += weight * unset
	}
	return int64(math.Round(m * m / (2 * math.Ln2 * sum)))
}
