package rest

import (
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/klauspost/compress/gzip"
)

// response is what will be sent.
type response struct {
	status      int
	contentType []string
	out         *buffer
	filter      *pathFilter
	pretty      bool
}

// negotiate reads how the client wants its response, before anything is done for it.
func (x *exchange) negotiate() (err error) {
	if x.contentType, err = responseType(first(x.r.Header, "Accept")); err != nil || len(x.params) == len(x.endpoint.variables) {
		return err
	}
	x.pretty = x.Bool("pretty", false)
	x.checkCommonParams()
	if x.filter, err = parseFilter(x.Text("filter_path")); err != nil {
		return err
	}
	return checkFormat(x.Text("format"))
}

// encode makes a handler's result the response.
func (x *exchange) encode(result any) error {
	switch v := result.(type) {
	case nil:
		return nil
	case *Reply:
		return x.encode(*v)
	case Reply:
		maps.Copy(x.w.Header(), v.Header)
		if v.Status != 0 {
			x.status = v.Status
		}
		return x.encode(v.Body)
	case Text:
		x.out.bytes, x.contentType = append(x.out.bytes, v...), plainText
		return nil
	case Binary:
		x.out.bytes, x.contentType = append(x.out.bytes, v...), octets
		return nil
	case Appender:
		x.out.bytes = slices.Grow(x.out.bytes, int(x.claim.charged+x.claim.charged/8)) // as growing by steps leaves four times as much garbage
		x.out.bytes = v.AppendJSON(x.out.bytes)
	case json.RawMessage:
		x.out.bytes = append(x.out.bytes, v...)
	default:
		if err := x.encodeJSON(v); err != nil {
			return err
		}
	}
	x.reshape()
	return nil
}

func (x *exchange) encodeJSON(v any) error {
	encoder := json.NewEncoder(x.out)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(v); err != nil {
		return err
	}
	x.out.bytes = x.out.bytes[:len(x.out.bytes)-1] // the encoder's line feed
	return nil
}

// reshape applies filter_path and pretty.
func (x *exchange) reshape() {
	if x.filter != nil {
		x.rewrite(x.filter.apply)
	}
	if x.pretty {
		x.rewrite(appendPretty)
	}
}

func (x *exchange) rewrite(change func(dst, src []byte) []byte) {
	changed := newOut()
	changed.bytes = change(changed.bytes, x.out.bytes)
	freeOut(x.out)
	x.out = changed
}

// minGzipBytes is the size below which a response fits one packet anyway.
const minGzipBytes = 1400

var deflaters = sync.Pool{New: func() any {
	w, _ := gzip.NewWriterLevel(nil, gzip.BestSpeed)
	return w
}}

func (x *exchange) compress() {
	if len(x.out.bytes) < minGzipBytes || !acceptsGzip(first(x.r.Header, "Accept-Encoding")) {
		return
	}
	x.w.Header()["Content-Encoding"] = gzipped
	x.rewrite(func(dst, src []byte) []byte {
		out, deflater := &buffer{dst}, deflaters.Get().(*gzip.Writer)
		defer deflaters.Put(deflater)
		deflater.Reset(out)
		_, _ = deflater.Write(src) // a buffer takes everything
		_ = deflater.Close()
		return out.bytes
	})
}

var (
	gzipped = []string{"gzip"}
	product = []string{"Elasticsearch"}
	noSniff = []string{"nosniff"}
)

func (x *exchange) send() {
	header, body := x.w.Header(), x.out.bytes
	header["X-Elastic-Product"], header["X-Content-Type-Options"] = product, noSniff
	header["Content-Length"], header["Date"] = []string{strconv.Itoa(len(body))}, nil
	if header["Content-Type"] == nil {
		header["Content-Type"] = x.contentType
	}
	if x.warnings != nil {
		header["Warning"] = x.warnings
	}
	x.w.WriteHeader(x.status)
	for control := http.NewResponseController(x.w); ; body = body[pieceBytes:] {
		_ = control.SetWriteDeadline(time.Now().Add(x.ClientTimeout))
		if _, err := x.w.Write(body[:min(len(body), pieceBytes)]); err != nil || len(body) <= pieceBytes {
			return
		}
	}
}
