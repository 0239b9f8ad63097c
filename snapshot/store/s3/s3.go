// Package s3 answers: how do blobs live in S3, or in a store that speaks its protocol?
package s3

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"path"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	awss3 "github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/shardsmith/shardsmith/internal/cloud"
	"github.com/shardsmith/shardsmith/snapshot/store"
)

// Options say how a [Store] reaches its bucket. All may be left out.
type Options struct {
	// Client is by default set up as AWS's own tools are, from the AWS_* variables and the shared files.
	Client *awss3.Client
	// VirtualHosts has the default client put the bucket in the host's name also at an endpoint that is not AWS's.
	VirtualHosts bool
	// SingleWriter allows writing to a store that lacks conditional puts. The caller vouches that no
	// two writers ever run at once.
	SingleWriter bool
}

// Store is a [store.Ranged] under a prefix of a bucket. A folder exists as long as it holds something.
type Store struct {
	bucket, prefix string // the prefix is empty, or ends in a slash
	opts           Options
	client         func() (*awss3.Client, error)
	partSlots      chan struct{} // has one element for each part that is being sent

	probing sync.Mutex
	honours *bool // whether conditional puts work; nil until that is known

	mu      sync.Mutex
	uploads map[string]*upload // the open ones, by key
}

// New returns the store at a folder of a bucket, or at its top. It sends nothing.
func New(bucket, folder string, opts Options) *Store {
	s := &Store{bucket: bucket, opts: opts, partSlots: make(chan struct{}, concurrentParts), uploads: map[string]*upload{}}
	if folder != "" {
		s.prefix = folder + "/"
	}
	s.client = sync.OnceValues(opts.connect)
	return s
}

const (
	// defaultRegion is what stores that have no regions expect.
	defaultRegion = "us-east-1"
	// defaultAttempts of each request outlast some seconds of throttling. AWS_MAX_ATTEMPTS changes it.
	defaultAttempts = 5
)

func (o Options) connect() (*awss3.Client, error) {
	if o.Client != nil {
		return o.Client, nil
	}
	cfg, err := cloud.Config(context.Background())
	if err != nil {
		return nil, err
	}
	cfg.Region, cfg.RetryMaxAttempts = cmp.Or(cfg.Region, defaultRegion), cmp.Or(cfg.RetryMaxAttempts, defaultAttempts)
	return awss3.NewFromConfig(cfg, func(c *awss3.Options) {
		c.UsePathStyle = c.BaseEndpoint != nil && !o.VirtualHosts
		// Many compatible stores refuse the SDK's own checksums. All know Content-MD5, which each upload has.
		c.RequestChecksumCalculation = aws.RequestChecksumCalculationWhenRequired
		c.ResponseChecksumValidation = aws.ResponseChecksumValidationWhenRequired
	}), nil
}

// retryRaces repeats a conditional put that met another one still under way.
func retryRaces(c *awss3.Options) {
	c.Retryer = retry.AddWithErrorCodes(c.Retryer, "ConditionalRequestConflict")
}

// Under implements [store.Based].
func (s *Store) Under(folder string) store.Store {
	under := New(s.bucket, path.Join(folder, s.prefix), s.opts)
	under.client = s.client
	return under
}

// String returns the store's URL.
func (s *Store) String() string {
	url := s.url(s.prefix)
	return url[:len(url)-1]
}

func (s *Store) url(key string) string { return "s3://" + s.bucket + "/" + key }

// locate returns the client and a blob's key, unless ctx has ended.
func (s *Store) locate(ctx context.Context, name string) (*awss3.Client, string, error) {
	client, err := s.client()
	return client, s.prefix + name, cmp.Or(store.CheckName(name), context.Cause(ctx), err)
}

func statusOf(err error) int {
	if reply, ok := errors.AsType[*smithyhttp.ResponseError](err); ok {
		return reply.HTTPStatusCode()
	}
	return 0
}

// describe words the SDK's error, if any, as that of a file system.
func (s *Store) describe(op, key string, err error) error {
	if err == nil {
		return nil
	}
	if refusal, ok := errors.AsType[smithy.APIError](err); ok {
		switch code, status := refusal.ErrorCode(), statusOf(err); {
		case code == "NoSuchBucket":
			err = fmt.Errorf("the bucket %s does not exist", s.bucket)
		case status == http.StatusNotFound && code != "NoSuchUpload":
			err = fs.ErrNotExist
		case status == http.StatusForbidden:
			err = fmt.Errorf("%w (%s: %s)", fs.ErrPermission, code, refusal.ErrorMessage())
		case status == http.StatusMovedPermanently:
			err = errors.New("the bucket is in another region: name that in AWS_REGION")
		}
	}
	return &fs.PathError{Op: op, Path: s.url(key), Err: err}
}

// Delete implements [store.Store]. It also aborts the blob's upload, if this Store has that open.
func (s *Store) Delete(ctx context.Context, name string) error {
	client, key, err := s.locate(ctx, name)
	if err != nil {
		return err
	}
	s.mu.Lock()
	open := s.uploads[key]
	s.mu.Unlock()
	if open != nil {
		open.stop()
	}
	_, err = client.DeleteObject(ctx, &awss3.DeleteObjectInput{Bucket: &s.bucket, Key: &key})
	if err = s.describe("delete", key, err); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
