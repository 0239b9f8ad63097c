package rest

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/klauspost/compress/gzip"

	"github.com/shardsmith/shardsmith/internal/failure"
)

// pieceBytes is how much a client must send, or take, within each timeout.
const pieceBytes = 256 << 10

// pacedBody gives a client more time for each piece that it has sent. The time for the first is the HTTP server's ReadTimeout.
type pacedBody struct {
	x          *exchange
	read, paid int64
	ended      bool
}

func (b *pacedBody) Read(p []byte) (n int, err error) {
	if b.read-b.paid >= pieceBytes && !b.ended {
		b.paid = b.read
		_ = http.NewResponseController(b.x.w).SetReadDeadline(time.Now().Add(b.x.ClientTimeout))
	}
	n, err = b.x.r.Body.Read(p)
	b.read, b.ended = b.read+int64(n), err != nil
	return n, err
}

// drain reads what is left of a refused request, since many clients read no answer until they have sent it all.
func (b *pacedBody) drain() {
	if !b.ended && b.x.r.ContentLength != 0 && (b.read > 0 || first(b.x.r.Header, "Expect") == "") {
		_, _ = io.CopyN(io.Discard, b, max(2*b.x.BodyBytes, 64<<20))
	}
}

// readBody sets the request's body, as the API's rule allows.
func (x *exchange) readBody() error {
	if x.r.ContentLength != 0 {
		if err := x.receive(); err != nil {
			return err
		}
	}
	header, contentType := "Content-Type", first(x.r.Header, "Content-Type")
	if source, given := x.lookup("source"); given && x.endpoint.takes["source_content_type"] {
		if len(x.Body) > 0 {
			return failure.Invalid("a request has either a body or the parameter [source]")
		}
		x.Body, header, contentType = []byte(source), "source_content_type", x.Text("source_content_type")
		if contentType == "" {
			return failure.Invalid("source and source_content_type parameters are required")
		}
	}
	rule := x.endpoint.Body
	if len(bytes.TrimLeft(x.Body, " \t\r\n")) == 0 {
		if x.Body = nil; rule >= RequiredBody {
			return failure.New(http.StatusBadRequest, "parse_exception", "request body is required")
		}
		return nil
	}
	if err := checkContentType(header, contentType); err != nil {
		return err
	}
	if rule == NoBody {
		// Some clients send an empty object with every request.
		if string(bytes.TrimSpace(x.Body)) != "{}" {
			return failure.Invalid("request [%s %s] does not support having a body", x.Method, x.path)
		}
		x.Body = nil
	}
	return nil
}

var inflaters = sync.Pool{New: func() any { return new(gzip.Reader) }}

// receive reads the body from the client.
func (x *exchange) receive() (err error) {
	size := x.r.ContentLength
	if size > x.BodyBytes {
		return x.tooLarge()
	}
	switch encoding := strings.ToLower(first(x.r.Header, "Content-Encoding")); encoding {
	case "", "identity":
		if size < 0 {
			err = x.fill(&x.source, smallBytes)
		} else if err = x.grow(int(size)); err == nil {
			x.in.bytes = x.in.bytes[:size]
			_, err = io.ReadFull(&x.source, x.in.bytes)
		}
	case "gzip", "x-gzip":
		inflater := inflaters.Get().(*gzip.Reader)
		defer inflaters.Put(inflater)
		// Empty blocks inflate to nothing, so what is sent has a limit too.
		if err = inflater.Reset(http.MaxBytesReader(nil, io.NopCloser(&x.source), x.BodyBytes)); err == nil {
			err = x.fill(inflater, max(smallBytes, 4*size))
		}
	default:
		return failure.New(http.StatusUnsupportedMediaType, "illegal_argument_exception", "the Content-Encoding [%s] is not supported; only gzip is", encoding)
	}
	if err != nil {
		return x.unreadable(err)
	}
	x.Body = x.in.bytes[:len(x.in.bytes):len(x.in.bytes)]
	return nil
}

// fill reads a body of unknown size.
func (x *exchange) fill(from io.Reader, guess int64) error {
	for size := guess; ; size = 2 * int64(cap(x.in.bytes)) {
		if err := x.grow(int(min(size, x.BodyBytes+1))); err != nil {
			return err
		}
		for b := x.in; len(b.bytes) < cap(b.bytes); {
			n, err := from.Read(b.bytes[len(b.bytes):cap(b.bytes)])
			switch b.bytes = b.bytes[:len(b.bytes)+n]; {
			case int64(len(b.bytes)) > x.BodyBytes:
				return x.tooLarge()
			case errors.Is(err, io.EOF):
				return nil
			case err != nil:
				return err
			}
		}
	}
}

// grow makes room for a body of n bytes, within the budget.
func (x *exchange) grow(n int) error {
	if err := x.claim.ask(bodyCapacity(n)); err != nil {
		return err
	}
	larger := newBody(n)
	if x.in != nil {
		larger.bytes = append(larger.bytes, x.in.bytes...)
		freeBody(x.in)
	}
	x.in = larger
	return nil
}

func (x *exchange) tooLarge() error {
	return failure.New(http.StatusRequestEntityTooLarge, "content_too_long_exception",
		"the body has more than %d bytes, as it is sent or when it is inflated", x.BodyBytes)
}

func (x *exchange) unreadable(err error) error {
	switch {
	case errors.As(err, new(*failure.Error)):
		return err
	case errors.As(err, new(*http.MaxBytesError)):
		return x.tooLarge()
	case errors.Is(err, os.ErrDeadlineExceeded):
		return failure.New(http.StatusRequestTimeout, "timeout_exception", "the body came at less than %d KiB in %v", pieceBytes>>10, x.ClientTimeout)
	}
	return failure.New(http.StatusBadRequest, "parse_exception", "the body cannot be read: %v", err)
}
