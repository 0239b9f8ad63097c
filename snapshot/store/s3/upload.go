package s3

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awss3 "github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"github.com/shardsmith/shardsmith/snapshot/store"
)

// An open blob holds one part in memory, and all blobs of a store hold concurrentParts more.
const (
	firstPartSize   = 8 << 20
	concurrentParts = 8
	// The size doubles after each partsOfOneSize, so that S3's 10,000 parts hold its largest blob.
	partsOfOneSize = 1000
	// A blob up to smallBlob does not take a whole part's buffer.
	smallBlob = 256 << 10
	// abortTime bounds an abort, which outlives the context of its upload.
	abortTime = 30 * time.Second
)

func partSize(earlierParts int) int { return firstPartSize << (earlierParts / partsOfOneSize) }

var partBuffers = sync.Pool{New: func() any { return new([firstPartSize]byte) }}

func newBuffer(size int) []byte {
	if size == firstPartSize {
		return partBuffers.Get().(*[firstPartSize]byte)[:0]
	}
	return make([]byte, 0, size)
}

// freeBuffer is only for one that a request has sent whole: after a failure, the transport may still be reading it.
func freeBuffer(buffer []byte) {
	if cap(buffer) == firstPartSize {
		partBuffers.Put((*[firstPartSize]byte)(buffer[:firstPartSize]))
	}
}

// upload is a blob on its way: one request if it fits in a part, and else parts that are sent while the next is written.
type upload struct {
	store  *Store
	client *awss3.Client
	key    string
	ctx    context.Context // its cause is the first failure
	fail   context.CancelCauseFunc

	mu      sync.Mutex
	buffer  []byte
	size    int64
	id      *string // of the multipart upload, while there is one
	parts   []*types.CompletedPart
	sending sync.WaitGroup
}

// Create implements [store.Store]. The blob appears, whole and durable, when it is closed. A failure aborts the upload.
func (s *Store) Create(ctx context.Context, name string) (io.WriteCloser, error) {
	client, key, err := s.locate(ctx, name)
	if err != nil {
		return nil, err
	}
	u := &upload{store: s, client: client, key: key}
	u.ctx, u.fail = context.WithCancelCause(ctx)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.uploads[key] = u
	return u, nil
}

// Sync implements [store.Store].
func (s *Store) Sync(ctx context.Context, names []string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, name := range names {
		if s.uploads[s.prefix+name] != nil {
			return s.describe("sync", s.prefix+name, errors.New("it is still being written"))
		}
	}
	return context.Cause(ctx)
}

func (u *upload) Write(p []byte) (n int, err error) {
	u.mu.Lock()
	defer u.mu.Unlock()
	for n < len(p) && u.ctx.Err() == nil {
		limit := partSize(len(u.parts))
		if len(u.buffer) == limit {
			u.sendPart()
			continue
		}
		piece := p[n:min(len(p), n+limit-len(u.buffer))]
		if u.size += int64(len(piece)); u.size > smallBlob && cap(u.buffer) < limit {
			u.buffer = append(newBuffer(limit), u.buffer...)
		}
		u.buffer, n = append(u.buffer, piece...), n+len(piece)
	}
	if u.ctx.Err() != nil {
		u.end()
	}
	return n, context.Cause(u.ctx)
}

// check notes the first failure.
func (u *upload) check(err error) bool {
	if err != nil {
		u.fail(u.store.describe("write", u.key, err))
	}
	return err == nil
}

// sendPart starts to send the buffer, as soon as the store has a slot.
func (u *upload) sendPart() {
	if u.id == nil {
		// An interrupt must not cost the id, without which there is no abort.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(u.ctx), abortTime)
		defer cancel()
		reply, err := u.client.CreateMultipartUpload(ctx, &awss3.CreateMultipartUploadInput{Bucket: &u.store.bucket, Key: &u.key})
		if !u.check(err) {
			return
		}
		u.id = reply.UploadId
	}
	select {
	case u.store.partSlots <- struct{}{}:
	case <-u.ctx.Done():
		return
	}
	data, part := u.buffer, &types.CompletedPart{PartNumber: aws.Int32(int32(len(u.parts) + 1))}
	u.buffer, u.parts = nil, append(u.parts, part)
	u.sending.Go(func() {
		defer func() { <-u.store.partSlots }()
		reply, err := u.client.UploadPart(u.ctx, &awss3.UploadPartInput{
			Bucket: &u.store.bucket, Key: &u.key, UploadId: u.id, PartNumber: part.PartNumber, Body: bytes.NewReader(data), ContentMD5: digest(data),
		})
		if u.check(err) {
			part.ETag = reply.ETag
			freeBuffer(data)
		}
	})
}

func (u *upload) Close() error {
	u.mu.Lock()
	defer u.mu.Unlock()
	defer u.end()
	switch {
	case u.ctx.Err() != nil:
	case u.id != nil:
		u.sendPart()
		if u.sending.Wait(); u.ctx.Err() == nil && u.check(u.complete()) {
			u.id = nil
		}
	default:
		if _, err := u.client.PutObject(u.ctx, u.store.putRequest(u.key, u.buffer)); u.check(err) {
			freeBuffer(u.buffer)
		}
	}
	return context.Cause(u.ctx)
}

func (u *upload) complete() error {
	var all types.CompletedMultipartUpload
	for _, part := range u.parts {
		all.Parts = append(all.Parts, *part)
	}
	_, err := u.client.CompleteMultipartUpload(u.ctx, &awss3.CompleteMultipartUploadInput{
		Bucket: &u.store.bucket, Key: &u.key, UploadId: u.id, MultipartUpload: &all,
	})
	if statusOf(err) == http.StatusNotFound { // perhaps completed by an attempt whose reply was lost
		if blob, headErr := u.store.head(u.ctx, u.client, u.key); headErr == nil && aws.ToInt64(blob.ContentLength) == u.size {
			return nil
		}
	}
	return err
}

// stop ends the upload from another goroutine.
func (u *upload) stop() {
	u.check(errors.New("it was deleted"))
	u.mu.Lock()
	defer u.mu.Unlock()
	u.end()
}

// end releases all that the upload holds, here and in the bucket.
func (u *upload) end() {
	u.fail(fs.ErrClosed)
	if u.sending.Wait(); u.id != nil {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(u.ctx), abortTime)
		defer cancel()
		_ = u.store.abort(ctx, u.client, u.key, u.id) // else it stays among the Unfinished
	}
	u.buffer, u.id = nil, nil
	u.store.mu.Lock()
	defer u.store.mu.Unlock()
	if u.store.uploads[u.key] == u {
		delete(u.store.uploads, u.key)
	}
}

func (s *Store) abort(ctx context.Context, client *awss3.Client, key string, id *string) error {
	_, err := client.AbortMultipartUpload(ctx, &awss3.AbortMultipartUploadInput{Bucket: &s.bucket, Key: &key, UploadId: id})
	if statusOf(err) == http.StatusNotFound {
		return nil
	}
	return s.describe("abort the upload of", key, err)
}

// Unfinished implements [store.Staged].
func (s *Store) Unfinished(ctx context.Context) (uploads []store.Upload, err error) {
	client, err := s.client()
	if err != nil {
		return nil, err
	}
	pages := awss3.NewListMultipartUploadsPaginator(client, &awss3.ListMultipartUploadsInput{Bucket: &s.bucket, Prefix: &s.prefix})
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, s.describe("list the unfinished uploads in", s.prefix, err)
		}
		for _, u := range page.Uploads {
			if name, inside := strings.CutPrefix(aws.ToString(u.Key), s.prefix); inside {
				uploads = append(uploads, store.Upload{Name: name, Began: aws.ToTime(u.Initiated), Abort: func(ctx context.Context) error {
					return s.abort(ctx, client, s.prefix+name, u.UploadId)
				}})
			}
		}
	}
	return uploads, nil
}
