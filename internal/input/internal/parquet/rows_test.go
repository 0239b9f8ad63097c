package parquet

import (
	"bytes"
	"fmt"
	"io"
	"testing"

	pq "github.com/parquet-go/parquet-go"
)

type row struct {
	N    int64    `parquet:"n"`
	Text string   `parquet:"text,plain"`
	Tags []string `parquet:"tags,list"`
}

func openRows(t testing.TB, rows int) (*File, *longestRead) {
	all := make([]row, rows)
	for i := range all {
		all[i] = row{int64(i), fmt.Sprint("the text of row ", i), []string{"a", "b"}}
	}
	var file bytes.Buffer
	if err := pq.Write(&file, all, pq.MaxRowsPerRowGroup(int64(rows/3)), pq.PageBufferSize(4<<10)); err != nil {
		t.Fatal(err)
	}
	stored := &longestRead{ReaderAt: bytes.NewReader(file.Bytes())}
	f, err := Open(stored, int64(file.Len()), Options{MaxRowBytes: 1 << 20})
	if err != nil {
		t.Fatal(err)
	}
	return f, stored
}

// longestRead refuses reads beyond a limit, once that is set.
type longestRead struct {
	io.ReaderAt
	limit int
}

func (l *longestRead) ReadAt(p []byte, offset int64) (int, error) {
	if l.limit > 0 && len(p) > l.limit {
		return 0, fmt.Errorf("a read of %d bytes", len(p))
	}
	return l.ReaderAt.ReadAt(p, offset)
}

func TestLargeGroupsAreReadInPiecesAndInOrder(t *testing.T) {
	const rows = 30000
	f, stored := openRows(t, rows)
	f.ahead, stored.limit = 32<<10, 32<<10
	var n int64
	err := f.Read(t.Context(), f.Groups, func(b *Batch) error {
		defer b.Release()
		for i, row := range b.Rows {
			if want := fmt.Sprintf(`{"n":%d,"text":"the text of row %[1]d","tags":["a","b"]}`, n); string(row.JSON) != want || b.First+int64(i) != n {
				return fmt.Errorf("row %d is %s", n, row.JSON)
			}
			n++
		}
		return nil
	})
	if err != nil || n != rows {
		t.Errorf("%d rows, and %v", n, err)
	}
}

func BenchmarkRead(b *testing.B) {
	f, _ := openRows(b, 300000)
	b.ReportAllocs()
	for b.Loop() {
		var size int
		err := f.Read(b.Context(), f.Groups, func(batch *Batch) error {
			size += len(batch.text)
			batch.Release()
			return nil
		})
		if b.SetBytes(int64(size)); err != nil {
			b.Fatal(err)
		}
	}
}
