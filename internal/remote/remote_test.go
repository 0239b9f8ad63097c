package remote

import (
	"bytes"
	"errors"
	"io"
	"testing"
	"testing/iotest"
	"testing/synctest"

	"pgregory.net/rapid"

	"github.com/shardsmith/shardsmith/internal/expect"
)

func TestAReadResumesWhereItBroke(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		data := rapid.SliceOfN(rapid.Byte(), 0, 200).Draw(t, "data")
		open := func(read int64) (io.ReadCloser, error) {
			part := io.LimitReader(bytes.NewReader(data[read:]), rapid.Int64Range(1, 50).Draw(t, "length"))
			end := rapid.SampledFrom([]error{io.EOF, io.ErrUnexpectedEOF, io.ErrClosedPipe}).Draw(t, "end")
			return io.NopCloser(iotest.DataErrReader(io.MultiReader(part, iotest.ErrReader(end)))), nil
		}
		if got, err := io.ReadAll(Resuming(t.Context(), "blob", nil, int64(len(data)), open)); err != nil || !bytes.Equal(got, data) {
			t.Fatalf("read %v, %v", got, err)
		}
	})
}

func TestAReadThatCannotResumeIsNoEnd(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for cause, want := range map[error]int{io.ErrUnexpectedEOF: resumptions, ErrChanged: 1} {
			calls := 0
			_, err := io.ReadAll(Resuming(t.Context(), "s3://b/k", io.NopCloser(bytes.NewBufferString("abc")), 5, func(int64) (io.ReadCloser, error) {
				calls++
				return nil, cause
			}))
			if expect.Error(t, err, "s3://b/k, after 3 of 5 bytes"); calls != want || errors.Is(err, io.ErrUnexpectedEOF) {
				t.Errorf("%v, after %d calls", err, calls)
			}
		}
	})
}
