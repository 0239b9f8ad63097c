// Package native answers: how is a segment laid out, so that searches skip work?
//
// [Write] stores any [segment.Source], and [Open] reads it in place. Bytes are verified when they are
// first touched. The methods that searches use raise an error that names the file when they meet
// damage, so they run under [Segment.Guard].
package native

import (
	"encoding/binary"
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"strings"
	"sync"

	"golang.org/x/sys/cpu"

	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/vfs"
	"github.com/shardsmith/shardsmith/segment"
	"github.com/shardsmith/shardsmith/segment/native/internal/stored"
)

// ErrCorrupt is the cause of every error about a damaged segment.
var ErrCorrupt = vfs.ErrCorrupt

var errBigEndian = errors.New("native segments need a little-endian processor, and " + runtime.GOARCH + " is big-endian")

// Segment is an open segment. It is safe for concurrent use.
type Segment struct {
	file   *file
	mapped vfs.Mapped
	docs   int
	fields []*Field
	byName map[string]*Field
	byID   map[int]*Field
	stored *stored.Reader

	hasKeyed bool
	keys     sync.Map // see [Segment.keyField]
}

// Open returns the segment whose file holds data, which must not change while it is in use.
// It reads only the metadata. Errors mention name.
func Open(name string, data []byte) (*Segment, error) {
	if cpu.IsBigEndian {
		return nil, errBigEndian
	}
	s := &Segment{file: newFile(name, data)}
	if err := s.Try(func() { s.read(openDirectory(s.file)) }); err != nil {
		return nil, err
	}
	return s, nil
}

func openDirectory(f *file) *directory {
	body := section{f, 0, len(f.body)}
	if body.size < headerSize+footerSize || string(f.body[:len(magic)]) != magic {
		fault.Raise(f.corrupt("it does not start as a segment does"))
	}
	if found := binary.LittleEndian.Uint32(body.bytes(len(magic), headerSize)); found != version {
		fault.Raise(fmt.Errorf("%s: this release reads segment format %d, not %d", f.name, version, found))
	}
	start := int(binary.LittleEndian.Uint64(body.bytes(body.size-8, body.size)))
	f.require(start >= headerSize, "the footer")
	return &directory{f, body.bytes(start, body.size-footerSize), headerSize, start}
}

// read reads the directory: the numbers of documents and of fields, each field, and the stored values.
func (s *Segment) read(d *directory) {
	s.docs = d.upTo(segment.MaxDocs)
	fields := make([]Field, d.upTo(len(d.rest)))
	s.fields, s.byName, s.byID = make([]*Field, len(fields)), make(map[string]*Field, len(fields)), make(map[int]*Field, len(fields))
	for i := range fields {
		f := &fields[i]
		f.read(d, s.docs)
		s.fields[i], s.byName[f.Name], s.byID[f.ID] = f, f, f
		s.hasKeyed = s.hasKeyed || strings.HasSuffix(f.Name, segment.KeyedName(""))
	}
	s.stored = openStored(d, s.docs)
	d.check(len(d.rest) == 0 && d.next == d.last)
}

// OpenFile maps a file and opens it.
func OpenFile(path string) (*Segment, error) {
	mapped, err := vfs.Folder(filepath.Dir(path)).Map(filepath.Base(path))
	if err != nil {
		return nil, err
	}
	s, err := Open(path, mapped.Bytes())
	if err != nil {
		return nil, errors.Join(err, mapped.Close())
	}
	s.mapped = mapped
	return s, nil
}

// Close unmaps the file, if there is one. Nothing that the segment has returned may be used afterwards.
func (s *Segment) Close() error {
	if s.mapped == nil {
		return nil
	}
	return s.mapped.Close()
}

// Name returns the file's name.
func (s *Segment) Name() string { return s.file.name }

// Docs returns the number of documents, nested ones included.
func (s *Segment) Docs() int { return s.docs }

// Field returns a field, or nil if no document gave it a value. That of a key may raise an error: see [segment.KeyedName].
func (s *Segment) Field(name string) *Field {
	if f := s.byName[name]; f != nil || !s.hasKeyed {
		return f
	}
	return s.keyField(name)
}

// OwnField is like [Segment.Field], but finds no key, and so reads nothing.
func (s *Segment) OwnField(name string) *Field { return s.byName[name] }

// Fields returns all fields, ordered by name.
func (s *Segment) Fields() []*Field { return s.fields }

// FieldByID returns the field that a stored value names.
func (s *Segment) FieldByID(id int) *Field { return s.byID[id] }

// Verify checks every byte of the file, also those that have been checked before.
func (s *Segment) Verify() error {
	return s.Try(func() {
		for page := range ceilDiv(len(s.file.body), pageSize) {
			s.file.verifyPage(uint(page))
		}
	})
}

// Guard runs work, which reads the segment. If that indexes out of range or touches memory that the
// disk cannot supply, Guard raises an error that names the file.
func (s *Segment) Guard(work func()) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer fault.Blame(s.blame)
	work()
}

// Try is [Segment.Guard] for callers that want the error.
func (s *Segment) Try(work func()) (err error) {
	defer fault.Catch(&err)
	s.Guard(work)
	return nil
}

func (s *Segment) blame(cause runtime.Error) error {
	return s.file.corrupt("%v in %s", cause, panicking())
}

// panicking names the place at which the present panic began.
func panicking() string {
	var callers [32]uintptr
	frames := runtime.CallersFrames(callers[:runtime.Callers(1, callers[:])])
	for pastRuntime, more := false, true; more; {
		var frame runtime.Frame
		frame, more = frames.Next()
		inRuntime := strings.HasPrefix(frame.Function, "runtime.")
		if pastRuntime && !inRuntime {
			return fmt.Sprintf("%s:%d", frame.Function[strings.LastIndexByte(frame.Function, '/')+1:], frame.Line)
		}
		pastRuntime = pastRuntime || inRuntime
	}
	return "an unknown place"
}
