package cli

import (
	"cmp"
	"errors"
	"fmt"
	"math"

	"github.com/dustin/go-humanize"

	"github.com/shardsmith/shardsmith/snapshot"
)

// resourceFlags are the flags of every command that indexes documents.
type resourceFlags struct {
	Memory  byteSize `placeholder:"SIZE" help:"The memory budget, such as 256MiB (default: 128MiB a core, at least 1GiB)."`
	TempDir string   `placeholder:"DIR" help:"Takes what exceeds the budget (default: the system's temporary folder)."`
	Workers int      `placeholder:"N" help:"How many cores to use (default: all)."`
}

func (f *resourceFlags) Validate() error {
	if f.Workers < 0 {
		return errors.New("--workers must be at least 1")
	}
	return nil
}

func (f *resourceFlags) memory() int64 { return cmp.Or(int64(f.Memory), snapshot.DefaultMemory()) }

// byteSize is a flag such as 256MiB.
type byteSize int64

func (s *byteSize) UnmarshalText(text []byte) error {
	n, err := humanize.ParseBytes(string(text))
	if err != nil || n < snapshot.MinMemory || n > math.MaxInt {
		return fmt.Errorf("%q is not a size of at least %s", text, humanize.IBytes(snapshot.MinMemory))
	}
	*s = byteSize(n)
	return nil
}
