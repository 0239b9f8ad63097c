package replication

import (
	"errors"
	"slices"

	"github.com/shardsmith/shardsmith/index"
	"github.com/shardsmith/shardsmith/replication/internal/protocol"
)

// errRefused ends a job whose replica has not accepted a message.
var errRefused = errors.New("refused")

// job is a task that is being carried out.
type job struct {
	protocol.Task
	from  *Copy
	reign *reign
	reply Reply // the last
}

// start carries out a task in the background. It needs mu.
func (c *Copy) start(r *reign, task protocol.Task) {
	j := &job{Task: task, from: c, reign: r}
	c.work.Go(func() {
		err := j.run()
		failed := err != nil && !errors.Is(err, errRefused)
		if failed && j.Message.Kind != protocol.Greeting && r.ctx.Err() == nil {
			c.opts.Log.Warn("a replica does not follow", "replica", j.To, "error", err)
		}
		c.mu.Lock()
		defer c.mu.Unlock()
		r.Done(&j.Task, j.reply, failed)
		c.proceed()
	})
}

func (j *job) run() error {
	switch j.Job {
	case protocol.Replay:
		return j.replay()
	case protocol.Copy:
		return j.sendFiles()
	default:
		return j.send()
	}
}

func (j *job) send() (err error) {
	if j.reply, err = j.from.opts.Transport.Send(j.reign.ctx, j.To, &j.Message); err == nil && j.reply.Verdict != protocol.Accepted {
		return errRefused
	}
	return err
}

func (j *job) replay() error {
	m, missing, bytes := &j.Message, j.Until-j.From+1, 0
	for ops, err := range j.reign.shard.History(j.From) {
		if errors.Is(err, index.ErrHistoryGone) {
			break
		} else if err != nil {
			return err
		}
		ops = slices.DeleteFunc(protocol.Clone(ops), func(op index.Operation) bool { return op.SeqNo > j.Until })
		m.Operations, bytes, missing = append(m.Operations, ops...), bytes+protocol.SizeOf(ops), missing-int64(len(ops))
		if bytes >= 4*protocol.MessageBytes || missing <= 0 {
			if err := j.send(); err != nil || missing <= 0 {
				return err
			}
			m.Operations, bytes = nil, 0
		}
	}
	j.reply = Reply{Verdict: protocol.NeedsFiles}
	return errRefused
}

func (j *job) sendFiles() error {
	var reader *index.Reader
	err := j.from.Read(j.reign.ctx, func(s *index.Shard) (err error) {
		reader, err = s.Latest(j.reign.ctx)
		return err
	})
	if reader != nil {
		defer reader.Close()
	}
	if err != nil {
		return err
	}
	if j.reign.ctx.Err() != nil { // the reader may be of a later reign
		return ErrNotPrimary
	}
	return SendFiles(reader, &j.Message, 1<<20, j.send)
}

// SendFiles makes of a message each piece of a reader's files in turn, and then the order to install them. After each it calls send.
func SendFiles(reader *index.Reader, m *Message, pieceBytes int, send func() error) error {
	files, err := reader.Copy()
	if err != nil {
		return err
	}
	m.Kind, m.Bytes = protocol.Piece, 0
	for _, f := range files {
		m.Bytes += f.Size
	}
	for _, f := range files {
		m.File, m.Offset = f.Name, 0
		if _, err := f.WriteTo(cutter{m, pieceBytes, send}); err != nil {
			return err
		}
	}
	m.Kind, m.File, m.Data, m.Checkpoint = protocol.Install, "", nil, reader.MaxSeqNo()
	return send()
}

// cutter sends the bytes of a file in pieces.
type cutter struct {
	*Message
	pieceBytes int
	send       func() error
}

func (c cutter) Write(p []byte) (int, error) {
	for piece := range slices.Chunk(p, c.pieceBytes) {
		c.Data = piece
		if err := c.send(); err != nil {
			return 0, err
		}
		c.Offset += int64(len(piece))
	}
	return len(p), nil
}
