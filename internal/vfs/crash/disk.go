// Package crash answers: what might a disk hold after a fault at any call?
//
// It is a file system for tests, which keeps no more than [vfs.Dir] promises.
package crash

import (
	"errors"
	"io/fs"
	"math/rand/v2"
	"sync"

	"github.com/shardsmith/shardsmith/internal/vfs"
)

// Fault is what can go wrong at a call.
type Fault uint8

const (
	// PowerCut ends the process, and leaves what was synced with an arbitrary part of the rest.
	PowerCut Fault = iota
	// Kill ends the process. What it has not synced is still there, until a power cut.
	Kill
	// Failure fails one call. A write may be partial. After a sync, what the disk has missed can
	// still be read, but no later sync makes it durable.
	Failure
	// Full lets files grow only by what is removed, until [Disk.Repair].
	Full
)

// Faults lists them all.
var Faults = []Fault{PowerCut, Kill, Failure, Full}

func (f Fault) String() string { return [...]string{"power cut", "kill", "failure", "full disk"}[f] }

// The causes of errors.
var (
	ErrDead = errors.New("the process has ended")
	ErrIO   = errors.New("input/output error")
	ErrFull = errors.New("no space left on device")
)

// Caused reports whether an error comes from a fault.
func Caused(err error) bool {
	return errors.Is(err, ErrDead) || errors.Is(err, ErrIO) || errors.Is(err, ErrFull)
}

// Disk is a file system, and the faults that are in store for it. It is safe for concurrent use.
type Disk struct {
	// DuringSync, if it is set before use, runs in the middle of each sync of a file, beside other calls.
	DuringSync func()

	mu      sync.Mutex
	random  *rand.Rand
	root    *node
	process *process
	calls   int
	fault   Fault
	due     int // counts down to the fault
	counts  func(path string) bool
	struck  string
	full    bool
	room    int // on a full disk
}

// process is a user of the disk, all of whose calls fail once it is no longer the disk's own.
type process struct {
	*Disk
	handles int
	locks   map[*node]bool
}

// New returns an empty disk, all of whose choices follow from a seed.
func New(seed uint64) *Disk { return newDisk(seed, newFolder()) }

func newDisk(seed uint64, root *node) *Disk {
	d := &Disk{random: rand.New(rand.NewPCG(seed, 0)), root: root}
	d.strike(Kill)
	return d
}

// Clone returns a disk in the same state, synced or not, with a new process and no fault in store.
func (d *Disk) Clone(seed uint64) *Disk {
	d.mu.Lock()
	defer d.mu.Unlock()
	return newDisk(seed, d.root.clone(map[*node]*node{}))
}

// Dir returns the root folder, as the present process sees it.
func (d *Disk) Dir() vfs.Dir {
	d.mu.Lock()
	defer d.mu.Unlock()
	return dir{d.process, nil}
}

// Schedule has a fault strike at a later call, of which the next is number 1.
func (d *Disk) Schedule(fault Fault, call int) {
	d.ScheduleAmong(func(string) bool { return true }, fault, call)
}

// ScheduleAmong is Schedule, but counts only the calls on some paths. So each of them can be hit in
// turn, in whichever way other goroutines' calls come between.
func (d *Disk) ScheduleAmong(counts func(path string) bool, fault Fault, call int) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.counts, d.fault, d.due, d.struck = counts, fault, call, ""
}

// Repair calls off the scheduled fault, and frees the disk's space. It describes the call that the
// fault has struck, or returns "" if there was none.
func (d *Disk) Repair() (struck string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.due, d.full = 0, false
	return d.struck
}

// Strike has a fault other than [Failure] happen now.
func (d *Disk) Strike(fault Fault) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.strike(fault)
}

func (d *Disk) strike(fault Fault) {
	switch fault {
	case PowerCut:
		d.root.losePower(d.random)
		fallthrough
	case Kill:
		d.process = &process{Disk: d, locks: map[*node]bool{}}
	case Full:
		d.full, d.room = true, 0
	}
}

// Calls counts the calls so far.
func (d *Disk) Calls() int {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.calls
}

// Handles counts the files, mappings and locks that the present process has not closed.
func (d *Disk) Handles() int {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.process.handles
}

// call runs work, unless a fault strikes. Then it runs partly, if there is such a function.
func (p *process) call(op, path string, work func() error, partly func()) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	err := p.admit(op, path, partly)
	if err == nil {
		err = work()
	}
	if err != nil {
		return &fs.PathError{Op: op, Path: path, Err: err}
	}
	return nil
}

func (p *process) admit(op, path string, partly func()) error {
	if p != p.process {
		return ErrDead
	}
	if p.calls++; p.due == 0 || !p.counts(path) {
		return nil
	}
	if p.due--; p.due > 0 {
		return nil
	}
	p.struck = op + " " + path
	if p.fault == Full {
		p.strike(Full)
		return nil
	}
	if partly != nil {
		partly()
	}
	if p.fault == Failure {
		return ErrIO
	}
	p.strike(p.fault)
	return ErrDead
}
