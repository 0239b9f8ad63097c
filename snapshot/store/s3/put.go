package s3

import (
	"bytes"
	"context"
	"crypto/md5"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"net/http"

	"github.com/aws/aws-sdk-go-v2/aws"
	awss3 "github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/shardsmith/shardsmith/snapshot/store"
)

// ErrUnconditional matches the error about a store that lacks conditional puts. See [Options.SingleWriter].
var ErrUnconditional = errors.New("the store ignores or refuses If-None-Match, so two writers at once could lose a snapshot")

// putID is the key, in a blob's metadata, of a random text by which a repeated put knows its own work.
const putID = "shardsmith-put"

func digest(data []byte) *string {
	sum := md5.Sum(data)
	return aws.String(base64.StdEncoding.EncodeToString(sum[:]))
}

func (s *Store) putRequest(key string, data []byte) *awss3.PutObjectInput {
	return &awss3.PutObjectInput{Bucket: &s.bucket, Key: &key, Body: bytes.NewReader(data), ContentMD5: digest(data)}
}

// Replace implements [store.Store].
func (s *Store) Replace(ctx context.Context, name string, data []byte) error {
	client, key, err := s.locate(ctx, name)
	if err != nil {
		return fmt.Errorf("%s %w: %w", name, store.ErrNotWritten, err)
	}
	_, err = client.PutObject(ctx, s.putRequest(key, data))
	return s.describe("put", key, err)
}

// PutIfAbsent implements [store.Store]. The first call tries whether the store honours the condition.
func (s *Store) PutIfAbsent(ctx context.Context, name string, data []byte) error {
	client, key, err := s.locate(ctx, name)
	var honours bool
	if err == nil {
		honours, err = s.honoursCondition(ctx, client)
	}
	switch {
	case err != nil:
	case honours:
		return s.putOnCondition(ctx, client, key, data)
	case !s.opts.SingleWriter:
		err = fmt.Errorf("%w; if only one ever runs, set SHARDSMITH_S3_SINGLE_WRITER=true", ErrUnconditional)
	default:
		if _, err = s.head(ctx, client, key); err == nil {
			return s.describe("put", key, fs.ErrExist)
		} else if errors.Is(err, fs.ErrNotExist) {
			return s.Replace(ctx, name, data)
		}
	}
	return fmt.Errorf("%s %w: %w", name, store.ErrNotWritten, err)
}

func (s *Store) putOnCondition(ctx context.Context, client *awss3.Client, key string, data []byte) error {
	request, id := s.putRequest(key, data), rand.Text()
	request.IfNoneMatch, request.Metadata = aws.String("*"), map[string]string{putID: id}
	_, err := client.PutObject(ctx, request, retryRaces)
	if statusOf(err) != http.StatusPreconditionFailed {
		return s.describe("put", key, err)
	}
	winner, err := s.head(ctx, client, key)
	if errors.Is(err, fs.ErrNotExist) || err == nil && winner.Metadata[putID] != id {
		return s.describe("put", key, fs.ErrExist)
	}
	return err // none if an attempt whose reply was lost has won
}

// honoursCondition puts one temporary blob twice.
func (s *Store) honoursCondition(ctx context.Context, client *awss3.Client) (bool, error) {
	s.probing.Lock()
	defer s.probing.Unlock()
	if s.honours != nil {
		return *s.honours, nil
	}
	probe := store.TempPrefix + rand.Text()
	err := s.putOnCondition(ctx, client, s.prefix+probe, nil)
	if err == nil || ctx.Err() != nil {
		defer func() { _ = s.Delete(context.WithoutCancel(ctx), probe) }() // harmless if it stays
	}
	if err == nil {
		err = s.putOnCondition(ctx, client, s.prefix+probe, nil)
	}
	honours := errors.Is(err, fs.ErrExist)
	if err != nil && !honours && statusOf(err) != http.StatusNotImplemented {
		return false, err
	}
	s.honours = &honours
	return honours, nil
}
