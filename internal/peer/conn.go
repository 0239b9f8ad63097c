package peer

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"sync"
)

const (
	// protocol is the version of all that nodes send each other.
	protocol = 1
	// maxFrame is above the largest request that a node takes, and maxHello is for a stranger.
	maxFrame, maxHello = 1<<31 - 1, 4 << 10
	// A larger buffer than keptBytes is not used again.
	keptBytes = 16 << 20
)

// Packed is a request or an answer with an encoding of its own, for the hot paths.
type Packed interface {
	AppendBinary(dst []byte) ([]byte, error)
	// ReadBinary may keep data in a request, until its handler returns, but not in an answer.
	ReadBinary(data []byte) error
}

// hello opens a connection, as JSON.
type hello struct {
	Protocol      int
	Cluster, Node string
}

func (h hello) suits(own *Options) error {
	switch {
	case h.Protocol != protocol:
		return fmt.Errorf("it speaks the protocol %d, and this node %d", h.Protocol, protocol)
	case h.Cluster != own.Cluster:
		return fmt.Errorf("it is of the cluster [%s], and this node of [%s]", h.Cluster, own.Cluster)
	}
	return nil
}

// conn is one connection. It serves one goroutine at a time.
type conn struct {
	net.Conn
	raw     net.Conn // under TLS
	reader  *bufio.Reader
	frame   *[]byte // that is being written or read
	source  bytes.Reader
	encoder *gob.Encoder
	decoder *gob.Decoder
}

var frames = sync.Pool{New: func() any { return new([]byte) }}

func newConn(secured, raw net.Conn) *conn {
	c := &conn{Conn: secured, raw: raw, reader: bufio.NewReaderSize(secured, 8<<10)}
	c.encoder, c.decoder = gob.NewEncoder(frameWriter{c}), gob.NewDecoder(&c.source)
	return c
}

type frameWriter struct{ *conn }

func (w frameWriter) Write(p []byte) (int, error) {
	*w.frame = append(*w.frame, p...)
	return len(p), nil
}

// cut may be called from any goroutine, and does not wait.
func (c *conn) cut() { _ = c.raw.Close() }

// rest gives up the memory of the last frame.
func (c *conn) rest() {
	if c.source.Reset(nil); c.frame != nil && cap(*c.frame) <= keptBytes {
		frames.Put(c.frame)
	}
	c.frame = nil
}

// compose makes a frame of a label and a value.
func (c *conn) compose(label string, value any) (err error) {
	last := c.frame // to which the value may refer
	c.frame = frames.Get().(*[]byte)
	*c.frame = append(append((*c.frame)[:0], 0, 0, 0, 0, byte(len(label))), label...)
	if packed, ok := value.(Packed); ok {
		*c.frame, err = packed.AppendBinary(*c.frame)
	} else {
		err = c.encoder.Encode(value)
	}
	if last != nil && cap(*last) <= keptBytes {
		frames.Put(last)
	}
	if size := len(*c.frame) - 4; err == nil && size > maxFrame {
		return fmt.Errorf("a message has %d bytes, and the limit is %d", size, maxFrame)
	}
	return err
}

func (c *conn) flush() error {
	defer c.rest()
	binary.LittleEndian.PutUint32(*c.frame, uint32(len(*c.frame)-4))
	_, err := c.Write(*c.frame)
	return err
}

// receive reads a frame, which is valid until the next call of rest or compose.
func (c *conn) receive(limit int) (label, content []byte, err error) {
	head, err := c.reader.Peek(4)
	if err != nil {
		return nil, nil, err
	}
	size := int64(binary.LittleEndian.Uint32(head))
	if size == 0 || size > int64(limit) {
		return nil, nil, errStranger
	}
	_, _ = c.reader.Discard(4) // they are there
	c.frame = frames.Get().(*[]byte)
	frame := slices.Grow((*c.frame)[:0], int(size))[:size]
	*c.frame = frame
	if _, err := io.ReadFull(c.reader, frame); err != nil {
		return nil, nil, err
	}
	if end := 1 + int(frame[0]); end <= len(frame) {
		return frame[1:end], frame[end:], nil
	}
	return nil, nil, errStranger
}

var errStranger = errors.New("it is no node of shardsmith, or only one of the two has the cluster's secret")

func (c *conn) decode(content []byte, into any) error {
	if packed, ok := into.(Packed); ok {
		return packed.ReadBinary(content)
	}
	c.source.Reset(content)
	return c.decoder.Decode(into)
}

func (h *hello) AppendBinary(dst []byte) ([]byte, error) {
	text, err := json.Marshal(h)
	return append(dst, text...), err
}

func (h *hello) ReadBinary(data []byte) error { return json.Unmarshal(data, h) }

// greet exchanges hellos.
func (c *conn) greet(own *Options) (other hello, err error) {
	if err := errors.Join(c.compose("shardsmith", &hello{protocol, own.Cluster, own.Node}), c.flush()); err != nil {
		return other, err
	}
	defer c.rest()
	_, content, err := c.receive(maxHello)
	if err != nil {
		return other, err
	}
	if other.ReadBinary(content) != nil {
		return other, errStranger
	}
	return other, other.suits(own)
}
