package crash

import (
	"errors"
	"io"
	"io/fs"
	"maps"
	"path"
	"slices"

	"github.com/shardsmith/shardsmith/internal/vfs"
)

type dir struct {
	p     *process
	steps []string // from the root
}

func (d dir) Path(name string) string { return path.Join("/disk", path.Join(d.steps...), name) }

func (d dir) Sub(name string) vfs.Dir { return dir{d.p, append(slices.Clip(d.steps), name)} }

// in is a call that works on the folder.
func (d dir) in(op, name string, work func(folder *node) error) error {
	return d.p.call(op, d.Path(name), func() error {
		folder := d.p.root
		for _, step := range d.steps {
			if folder = folder.entries[step]; folder == nil || folder.entries == nil {
				return fs.ErrNotExist
			}
		}
		return work(folder)
	}, nil)
}

// on is a call that works on an entry which must exist.
func (d dir) on(op, name string, work func(folder, entry *node) error) error {
	return d.in(op, name, func(folder *node) error {
		if folder.entries[name] == nil {
			return fs.ErrNotExist
		}
		return work(folder, folder.entries[name])
	})
}

// add gives a name to a new node, unless it is taken.
func (d dir) add(folder *node, name string, n *node) error {
	if folder.entries[name] != nil {
		return nil
	}
	if d.p.full && d.p.room == 0 {
		return ErrFull
	}
	folder.link(link{to: name, node: n})
	return nil
}

func (d dir) handle(name string, n *node) *file {
	d.p.handles++
	return &file{p: d.p, node: n, path: d.Path(name), size: len(n.data)}
}

func (d dir) Create(name string) (f vfs.File, err error) {
	err = d.in("create", name, func(folder *node) error {
		if folder.entries[name] != nil {
			return fs.ErrExist
		}
		if err := d.add(folder, name, new(node)); err != nil {
			return err
		}
		f = d.handle(name, folder.entries[name])
		return nil
	})
	return f, err
}

func (d dir) Edit(name string) (f vfs.File, err error) {
	err = d.on("edit", name, func(_, n *node) error {
		f = d.handle(name, n)
		return nil
	})
	return f, err
}

func (d dir) Open(name string) (r vfs.Reader, err error) {
	err = d.on("open", name, func(_, n *node) error {
		r = d.handle(name, n)
		return nil
	})
	return r, err
}

func (d dir) Map(name string) (m vfs.Mapped, err error) {
	err = d.on("map", name, func(_, n *node) error {
		bytes := append(vfs.Aligned(len(n.data))[:0], n.data...)
		m = d.hold(bytes, func() {
			for i := range bytes {
				bytes[i] = 0xDB // so that a later use shows
			}
		})
		return nil
	})
	return m, err
}

func (d dir) Lock(name string) (lock io.Closer, err error) {
	err = d.in("lock", name, func(folder *node) error {
		if err := d.add(folder, name, new(node)); err != nil {
			return err
		}
		n := folder.entries[name]
		if d.p.locks[n] {
			return vfs.ErrLocked
		}
		d.p.locks[n] = true
		lock = d.hold(nil, func() { delete(d.p.locks, n) })
		return nil
	})
	return lock, err
}

// holding is a mapping or a lock, whose release is no call, and so meets no fault.
type holding struct {
	p       *process
	bytes   []byte
	release func()
}

func (d dir) hold(bytes []byte, release func()) *holding {
	d.p.handles++
	return &holding{d.p, bytes, release}
}

func (h *holding) Bytes() []byte { return h.bytes }

func (h *holding) Close() error {
	h.p.mu.Lock()
	defer h.p.mu.Unlock()
	if h.release == nil {
		return fs.ErrClosed
	}
	h.release()
	h.release = nil
	h.p.handles--
	return nil
}

func (d dir) Rename(from, to string) error {
	return d.on("rename", from, func(folder, n *node) error {
		folder.link(link{from, to, n})
		return nil
	})
}

func (d dir) Remove(name string) error {
	return d.on("remove", name, func(folder, n *node) error {
		if len(n.entries) > 0 {
			return errors.New("directory not empty")
		}
		folder.link(link{from: name, node: n})
		d.p.room += len(n.data)
		return nil
	})
}

func (d dir) List() (names []string, err error) {
	err = d.in("list", ".", func(folder *node) error {
		names = slices.Sorted(maps.Keys(folder.entries))
		return nil
	})
	return names, err
}

func (d dir) Mkdir(name string) error {
	return d.in("mkdir", name, func(folder *node) error { return d.add(folder, name, newFolder()) })
}

func (d dir) Sync() error {
	return d.in("sync", ".", func(folder *node) error {
		folder.durableEntries, folder.links = maps.Clone(folder.entries), nil
		return nil
	})
}
