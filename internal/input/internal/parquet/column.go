package parquet

import (
	"errors"
	"io"

	pq "github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/shardsmith/shardsmith/internal/fault"
)

var errRagged = errors.New("the Parquet data is damaged: the column's values do not match the rows")

// column walks over the entries of one column of a row group, a page at a time. An entry has two
// levels, and a value if it is fully defined.
type column struct {
	*node
	pages pq.Pages
	page  pq.Page

	at, entries     int
	defined, repeat []byte // empty if all are 0
	taken           int    // of the page's values
	values          values
	indexed         bool // values is the dictionary, and the page has indices
	indices         []int32

	// Each value of the dictionary is written as JSON once.
	written []byte
	spans   []span
}

type span struct{ start, end int }

// values are those of a page or a dictionary, as they are stored.
type values struct {
	data    []byte
	offsets []uint32
}

var bitValues = []byte{0, 1}

func (c *column) stored(i int) []byte {
	switch v := &c.values; {
	case c.width > 0:
		return v.data[i*c.width : (i+1)*c.width]
	case c.physical == format.Boolean:
		return bitValues[v.data[i/8]>>(i%8)&1:]
	default:
		return v.data[v.offsets[i]:v.offsets[i+1]]
	}
}

// more reports whether there is an entry, and turns the page if it must.
func (c *column) more() bool { return c.at < c.entries || c.turnPage() }

func (c *column) turnPage() bool {
	for c.at == c.entries {
		c.release()
		page, err := c.pages.ReadPage()
		if errors.Is(err, io.EOF) {
			return false
		} else if err != nil {
			fault.Raise(c.blame(err))
		}
		c.page, c.at, c.taken, c.entries = page, 0, 0, int(page.NumValues())
		c.defined, c.repeat = page.DefinitionLevels(), page.RepetitionLevels()
		data, dictionary := page.Data(), page.Dictionary()
		if c.indexed = dictionary != nil; c.indexed {
			c.indices, data = data.Int32(), dictionary.Page().Data()
			if c.spans == nil {
				c.spans = make([]span, dictionary.Len())
			}
		}
		c.values.data, c.values.offsets = data.Data()
	}
	return true
}

func (c *column) release() {
	if c.page != nil {
		pq.Release(c.page)
		c.page = nil
	}
}

// definition returns the next entry's definition level.
func (c *column) definition() byte {
	if !c.more() {
		fault.Raise(c.blame(errRagged))
	}
	if len(c.defined) == 0 {
		return 0
	}
	return c.defined[c.at]
}

// repetition returns the next entry's repetition level, or 0 at the end.
func (c *column) repetition() byte {
	if !c.more() || len(c.repeat) == 0 {
		return 0
	}
	return c.repeat[c.at]
}

// take passes an entry that has a value, and appends that.
func (c *column) take(out []byte) ([]byte, error) {
	i := c.taken
	c.at, c.taken = c.at+1, i+1
	if c.write == nil {
		return append(out, "null"...), nil
	}
	if !c.indexed {
		return c.write(out, c.stored(i))
	}
	i = int(c.indices[i])
	if s := c.spans[i]; s.end > 0 {
		return append(out, c.written[s.start:s.end]...), nil
	}
	start := len(out)
	out, err := c.write(out, c.stored(i))
	if err == nil {
		c.spans[i] = span{len(c.written), len(c.written) + len(out) - start}
		c.written = append(c.written, out[start:]...)
	}
	return out, err
}
