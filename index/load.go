package index

import (
	"errors"
	"io/fs"
)

// load opens a commit. It shares what it can with an earlier reader, unless that is nil.
func (s *Shard) load(c *commit, earlier *Reader) (*Reader, error) {
	m := moment{cut: c.number, sequence: c.Sequence, term: c.PrimaryTerm}
	for _, name := range c.Tombstones {
		g, err := s.loadGraveyard(name, earlier)
		if err != nil {
			return nil, err
		}
		defer g.release()
		m.graveyards = append(m.graveyards, g)
	}
	known := map[string]*part{}
	for i := 0; earlier != nil && i < len(earlier.parts); i++ {
		known[earlier.parts[i].name] = earlier.parts[i]
	}
	parts := make([]*part, len(c.Segments))
	for i, want := range c.Segments {
		p := known[want.Name]
		if p == nil {
			seg, err := s.openSegment(want.Name)
			if err != nil {
				return nil, err
			}
			defer seg.release()
			p = wholePart(seg)
		}
		if len(p.data) != want.Bytes || p.Docs() == 0 {
			return nil, s.files.corrupt(want.Name, "it is not the segment that the commit names")
		}
		var err error
		if parts[i], err = s.loadDeletes(p, want.Deletes); err != nil {
			return nil, err
		}
	}
	return newReader(m, parts), nil
}

func (s *Shard) loadGraveyard(name string, earlier *Reader) (*graveyard, error) {
	for i := 0; earlier != nil && i < len(earlier.graveyards); i++ {
		if g := earlier.graveyards[i]; g.name == name {
			g.refs.Add(1)
			return g, nil
		}
	}
	return s.openGraveyard(name)
}

func (s *Shard) loadDeletes(p *part, name string) (*part, error) {
	if p.deletesFile == name {
		return p, nil
	}
	if p = wholePart(p.sealed); name == "" {
		return p, nil
	}
	content, err := deletesFormat.Read(s.files, name)
	if err != nil {
		return nil, err
	}
	p, ok := p.withDeletes(content)
	if !ok {
		return nil, s.files.corrupt(name, "it names a document that its segment lacks")
	}
	p.deletesFile = name
	return p, nil
}

// loadLast opens the last commit of a folder that another process may be writing, or returns nil if earlier is that.
func (s *Shard) loadLast(earlier *Reader) (r *Reader, err error) {
	// The writer may remove a commit while it is listed or read, but only after it has added the next.
	for tried, repeats := int64(-1), 0; repeats < 2; {
		var number int64
		if number, _, err = s.files.lastCommit(); err == nil {
			if earlier != nil && earlier.cut == number {
				return nil, nil
			}
			var c *commit
			if c, err = s.files.readCommit(number); err == nil {
				r, err = s.load(c, earlier)
			}
		}
		if !errors.Is(err, fs.ErrNotExist) {
			break
		}
		if number == tried {
			repeats++
		}
		tried = number
	}
	return r, err
}

// follow is the refresh of a read-only shard. Its error stands until one succeeds.
func (s *Shard) follow() error {
	s.sealing.Lock()
	defer s.sealing.Unlock()
	if !s.follows {
		return nil
	}
	defer s.alarms.refresh.set(s.settings.Load().RefreshInterval)
	r, err := s.loadLast(s.latest)
	if err != nil {
		s.failure.Store(&err)
		return err
	}
	if s.failure.Store(nil); r != nil {
		s.mu.Lock()
		old := s.latest
		s.latest, s.sequence, s.term = r, r.sequence, r.term
		shown := s.show()
		s.mu.Unlock()
		old.Close()
		shown.Close()
	}
	return nil
}
