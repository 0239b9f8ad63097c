package translog

import (
	"cmp"
	"slices"
)

// Roll makes all so far durable, and returns a new generation, which takes what is appended from then on.
func (l *Log) Roll() (generation int64, err error) {
	l.filesMu.Lock()
	defer l.filesMu.Unlock()
	return l.roll(noVoid)
}

// Void durably strikes out the operations so far that are above a sequence number. It starts a generation.
func (l *Log) Void(above int64) error {
	l.filesMu.Lock()
	defer l.filesMu.Unlock()
	_, err := l.roll(above)
	return err
}

// roll seals the tail and starts another. The caller holds filesMu.
func (l *Log) roll(voidAbove int64) (int64, error) {
	l.mu.Lock()
	number, err := l.newest().number+1, l.err
	l.mu.Unlock()
	if err != nil {
		return 0, err
	}
	next, err := createTail(l.dir, number)
	if err != nil {
		return 0, l.fail(err)
	}
	return number, l.takeNextTurn(func() error {
		l.writeMu.Lock()
		_, err := l.writePending(func(frames []byte) []byte {
			l.newest().voidAbove = voidAbove
			frames = appendSeal(frames, l.newest().summary)
			l.generations = append(l.generations, &generation{number: number, summary: emptySummary})
			return frames
		})
		sealed, position := l.tail, l.written
		l.tail = next
		l.writeMu.Unlock()

		if err == nil {
			err = sealed.cut()
		}
		if err == nil {
			err = sealed.file.Sync()
		}
		if err = cmp.Or(err, sealed.file.Close()); err != nil {
			return err
		}
		return l.noteSynced(position, fileHeaderSize, 0, -1)
	})
}

// Trim removes the oldest generations, as long as they are below generation and hold only operations below seqNo.
// One that is being read stays until the next call.
func (l *Log) Trim(generation, seqNo int64) error {
	l.filesMu.Lock()
	defer l.filesMu.Unlock()
	numbers, checkpointIsDurable, err := l.forget(generation, seqNo)
	if err != nil || len(numbers) == 0 {
		return err
	}
	if !checkpointIsDurable {
		if err := l.takeNextTurn(l.syncTail); err != nil {
			return err
		}
	}
	for _, number := range numbers {
		if err := l.dir.Remove(fileName(number)); err != nil {
			return l.fail(err)
		}
		if err := l.dir.Sync(); err != nil { // each time, so that a crash leaves no gap
			return l.fail(err)
		}
	}
	return nil
}

// Within returns the sequence number at which [Log.Trim] leaves no more than the newest generations that fit some bytes.
func (l *Log) Within(bytes int64) (seqNo int64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, g := range slices.Backward(l.generations) {
		if bytes -= g.size; bytes < 0 && g.size > 0 {
			seqNo = max(seqNo, g.maxSeqNo+1)
		}
	}
	return seqNo
}

// forget drops the generations that Trim is to remove.
func (l *Log) forget(generation, seqNo int64) (numbers []int64, checkpointIsDurable bool, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.err != nil {
		return nil, false, l.err
	}
	for i, limit := range limits(l.generations[:len(l.generations)-1]) {
		g := l.generations[i]
		if g.number >= generation || g.readers > 0 || g.size > 0 && min(g.maxSeqNo, limit) >= seqNo {
			break
		}
		numbers = append(numbers, g.number)
	}
	l.generations = l.generations[len(numbers):]
	return numbers, l.durableCheckpoint == l.checkpoint, nil
}

// limits returns, for each of the newest generations, the highest sequence number that is not void there.
func limits(generations []*generation) []int64 {
	limits, limit := make([]int64, len(generations)), int64(noVoid)
	for i := len(generations) - 1; i >= 0; i-- {
		limit = min(limit, generations[i].voidAbove)
		limits[i] = limit
	}
	return limits
}

// Close makes all durable, and seals the log. If the log has failed, it only closes the file, and returns that failure.
func (l *Log) Close() error {
	l.filesMu.Lock()
	defer l.filesMu.Unlock()
	if l.tail == nil {
		return nil
	}
	l.mu.Lock()
	hasOperations := l.newest().size > 0
	l.mu.Unlock()
	// Only a later file can show that this one has lost its end. Errors stick, so the last step returns them.
	if hasOperations {
		_, _ = l.roll(noVoid)
	}
	return l.takeNextTurn(func() error {
		l.mu.Lock()
		unsaved := l.durable < l.appended || l.tail.checkpoint < l.checkpoint
		l.mu.Unlock()
		if unsaved {
			_ = l.fail(l.syncTail())
		}
		l.writeMu.Lock()
		defer l.writeMu.Unlock()
		last, err := l.tail, l.failure()
		l.tail = nil
		_ = l.fail(errClosed)
		if err == nil {
			err = cmp.Or(last.cut(), last.file.Sync())
		}
		return cmp.Or(err, last.file.Close())
	})
}
