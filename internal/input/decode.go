package input

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"sync"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	// maxZstdWindow is what `zstd --long` uses, and the most that zstd itself reads unasked.
	maxZstdWindow = 128 << 20
	magicBytes    = 512
	byteOrderMark = "\xef\xbb\xbf"
)

// decoder turns stored bytes into text. Files share one, as zstd's window is too large to make anew.
type decoder struct {
	running  sync.WaitGroup // its goroutines
	zstd     *zstd.Decoder
	zstdFits bool
}

// decoded is the text of an input.
type decoded struct {
	io.Reader
	plain bool  // it is the stored bytes, after the mark
	mark  int64 // the length of a UTF-8 byte-order mark
}

// decode returns UTF-8 without a byte-order mark. The context of the last call must have ended.
func (d *decoder) decode(ctx context.Context, stored io.Reader, enc encoding.Encoding) (decoded, error) {
	d.running.Wait()
	text, magic, err := peekMagic(stored)
	if err != nil {
		return decoded{}, err
	}
	inflated, err := d.decompress(text, magic)
	if err != nil {
		return decoded{}, err
	}
	if inflated != nil {
		if text, magic, err = peekMagic(readAhead(ctx, &d.running, inflated)); err != nil {
			return decoded{}, err
		}
	}
	if parquetMagic.MatchString(magic) {
		return decoded{plain: inflated == nil}, errParquet
	}
	if err := refuseForeign(magic); err != nil {
		return decoded{}, err
	}
	switch {
	case strings.HasPrefix(magic, byteOrderMark):
		_, err := text.Discard(len(byteOrderMark))
		return decoded{text, inflated == nil, int64(len(byteOrderMark))}, err
	case enc == nil && !strings.HasPrefix(magic, "\xff\xfe") && !strings.HasPrefix(magic, "\xfe\xff"):
		return decoded{text, inflated == nil, 0}, nil
	case enc == nil:
		enc = encoding.Nop
	}
	return decoded{Reader: readAhead(ctx, &d.running, transform.NewReader(text, unicode.BOMOverride(enc.NewDecoder())))}, nil
}

// peekMagic returns the first bytes of r, and a reader that still has them.
func peekMagic(r io.Reader) (*bufio.Reader, string, error) {
	buffered := bufio.NewReaderSize(r, 32<<10)
	magic, err := buffered.Peek(magicBytes)
	if errors.Is(err, io.EOF) {
		// Peek has used up the end, and a terminal would not repeat it.
		return bufio.NewReader(strings.NewReader(string(magic))), string(magic), nil
	}
	return buffered, string(magic), err
}

// decompress returns nil if magic is not that of a compression that we read.
func (d *decoder) decompress(r io.Reader, magic string) (io.Reader, error) {
	skippableFrame := len(magic) >= 4 && magic[0]&0xf0 == 0x50 && magic[1:4] == "\x2a\x4d\x18"
	switch {
	case strings.HasPrefix(magic, "\x1f\x8b"):
		inflated, err := gzip.NewReader(r)
		return decompressor{inflated, "gzip"}, explain("gzip", err)
	case strings.HasPrefix(magic, "\x28\xb5\x2f\xfd") || skippableFrame:
		return d.unzstd(r, magic)
	}
	return nil, nil
}

func (d *decoder) unzstd(r io.Reader, magic string) (_ io.Reader, err error) {
	// A buffer of twice the window saves moving it, but a frame that fits its window never moves.
	var header zstd.Header
	fits := header.Decode([]byte(magic)) == nil && header.SingleSegment
	if d.zstd == nil || d.zstdFits != fits {
		// With a concurrency of one, it has no goroutines and needs no closing.
		d.zstd, err = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1),
			zstd.WithDecoderMaxWindow(maxZstdWindow), zstd.WithDecoderLowmem(fits))
		if d.zstdFits = fits; err != nil {
			return nil, err
		}
	}
	return decompressor{d.zstd, "zstd"}, d.zstd.Reset(r)
}

// decompressor puts a decompressor's errors in plain words.
type decompressor struct {
	io.Reader
	name string
}

func (d decompressor) Read(p []byte) (int, error) {
	n, err := d.Reader.Read(p)
	return n, explain(d.name, err)
}

func explain(compression string, err error) error {
	switch {
	case err == nil || errors.Is(err, io.EOF):
		return err
	case errors.Is(err, io.ErrUnexpectedEOF):
		return fmt.Errorf("the %s data is truncated: %w", compression, err)
	case errors.Is(err, zstd.ErrWindowSizeExceeded) || errors.Is(err, zstd.ErrDecoderSizeExceeded):
		return fmt.Errorf("the zstd data is damaged, or needs a window of more than %d MiB: %w", maxZstdWindow>>20, err)
	}
	return fmt.Errorf("reading %s data: %w", compression, err)
}

const (
	unpackIt = "unpack it first; gzip and zstd are read as they are"
	exportIt = "export it as CSV, NDJSON or Parquet"
)

var parquetMagic = regexp.MustCompile(`^PAR[1E][\x00-\x08\x15]`)

// foreignFormats are known by their first bytes, each taken as the rune of the same number.
var foreignFormats = []struct {
	magic        *regexp.Regexp
	name, advice string
}{
	{regexp.MustCompile(`(?s)^PK\x03\x04.*(\[Content_Types\]|_rels/|xl/|docProps/)`), "an Excel (xlsx) or other Office file", "save it as CSV"},
	{regexp.MustCompile(`(?s)^PK\x03\x04.*opendocument`), "an OpenDocument (ods) file", "save it as CSV"},
	{regexp.MustCompile(`^\xd0\xcf\x11\xe0`), "an Excel (xls) or other Office file", "save it as CSV"},
	{regexp.MustCompile(`^PK(\x03\x04|\x05\x06)`), "a zip archive", unpackIt},
	{regexp.MustCompile(`(?s)^.{257}ustar(\x00|  \x00)`), "a tar archive", unpackIt},
	{regexp.MustCompile(`^7z\xbc\xaf`), "a 7z archive", unpackIt},
	{regexp.MustCompile(`^Rar!\x1a`), "a RAR archive", unpackIt},
	{regexp.MustCompile(`^BZh[1-9](1AY&SY|\x17)`), "bzip2 data", unpackIt},
	{regexp.MustCompile(`^\xfd7zXZ`), "xz data", unpackIt},
	{regexp.MustCompile(`^\x04\x22\x4d\x18`), "LZ4 data", unpackIt},
	{regexp.MustCompile(`^\xff\x06\x00\x00sNaPpY`), "Snappy data", unpackIt},
	{regexp.MustCompile(`^(\x1f\x8b|\x28\xb5\x2f\xfd)`), "data that is compressed twice", "unpack it once"},
	{regexp.MustCompile(`^ORC[\x00-\x08\x0a\x11]\S*[\x00-\x08]`), "an ORC file", exportIt},
	{regexp.MustCompile(`^SEQ[\x04-\x06]`), "a Hadoop sequence file", exportIt},
	{regexp.MustCompile(`^Obj\x01`), "an Avro file", exportIt},
	{regexp.MustCompile(`^ARROW1\x00`), "an Arrow file", exportIt},
	{regexp.MustCompile(`^SQLite format 3\x00`), "an SQLite database", exportIt},
	{regexp.MustCompile(`^%PDF-`), "a PDF file", exportIt},
	{regexp.MustCompile(`^(\xef\xbb\xbf)?<\?xml`), "XML", exportIt},
	{regexp.MustCompile(`^(\xff\xfe\x00\x00|\x00\x00\xfe\xff)`), "UTF-32 text", "save it as UTF-8"},
}

func refuseForeign(magic string) error {
	runes := make([]rune, len(magic))
	for i := range runes {
		runes[i] = rune(magic[i])
	}
	magic = string(runes)
	for _, f := range foreignFormats {
		if f.magic.MatchString(magic) {
			return fmt.Errorf("%s is not supported: %s", f.name, f.advice)
		}
	}
	return nil
}
