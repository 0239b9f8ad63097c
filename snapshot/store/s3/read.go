package s3

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"path"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	awss3 "github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/shardsmith/shardsmith/internal/remote"
	"github.com/shardsmith/shardsmith/snapshot/store"
)

// Open implements [store.Store].
func (s *Store) Open(ctx context.Context, name string) (io.ReadCloser, error) {
	return s.OpenRange(ctx, name, 0, -1)
}

// OpenRange implements [store.Ranged]. A read that breaks resumes, provided that the blob is still the same.
func (s *Store) OpenRange(ctx context.Context, name string, offset, length int64) (io.ReadCloser, error) {
	client, key, err := s.locate(ctx, name)
	if err != nil {
		return nil, err
	}
	if length == 0 { // which no range can say
		_, err := s.head(ctx, client, key)
		return http.NoBody, err
	}
	get := func(from int64) (*awss3.GetObjectOutput, error) {
		request := &awss3.GetObjectInput{Bucket: &s.bucket, Key: &key}
		if last := offset + length - 1; length > 0 && last >= offset {
			request.Range = aws.String(fmt.Sprintf("bytes=%d-%d", from, last))
		} else if from != 0 {
			request.Range = aws.String(fmt.Sprintf("bytes=%d-", from))
		}
		reply, err := client.GetObject(ctx, request)
		if err != nil {
			return nil, s.describe("open", key, err)
		}
		if reply.ContentLength == nil || from != 0 && !strings.HasPrefix(aws.ToString(reply.ContentRange), fmt.Sprintf("bytes %d-", from)) {
			_ = reply.Body.Close()
			return nil, s.describe("open", key, errors.New("the store states no length, or ignores the range that it is asked for"))
		}
		return reply, nil
	}
	first, err := get(offset)
	if statusOf(err) == http.StatusRequestedRangeNotSatisfiable {
		return http.NoBody, nil
	}
	if err != nil {
		return nil, err
	}
	size := *first.ContentLength
	if length > 0 {
		size = min(size, length)
	}
	return remote.Resuming(ctx, s.url(key), first.Body, size, func(read int64) (io.ReadCloser, error) {
		rest, err := get(offset + read)
		if err != nil {
			return nil, err
		}
		if aws.ToString(rest.ETag) != aws.ToString(first.ETag) {
			_ = rest.Body.Close()
			return nil, remote.ErrChanged
		}
		return rest.Body, nil
	}), nil
}

func (s *Store) head(ctx context.Context, client *awss3.Client, key string) (*awss3.HeadObjectOutput, error) {
	reply, err := client.HeadObject(ctx, &awss3.HeadObjectInput{Bucket: &s.bucket, Key: &key})
	return reply, s.describe("stat", key, err)
}

// Stat implements [store.Ranged]. If an empty blob has a folder's name, as some tools leave it, that is the folder.
func (s *Store) Stat(ctx context.Context, name string) (store.Entry, error) {
	client, key, err := s.locate(ctx, name)
	if err != nil {
		return store.Entry{}, err
	}
	entry := store.Entry{Name: path.Base(name)}
	blob, headErr := s.head(ctx, client, key)
	if headErr == nil {
		if entry.Size, entry.Modified = aws.ToInt64(blob.ContentLength), aws.ToTime(blob.LastModified); entry.Size > 0 {
			return entry, nil
		}
	} else if !errors.Is(headErr, fs.ErrNotExist) && !errors.Is(headErr, fs.ErrPermission) {
		return entry, headErr
	}
	page, err := client.ListObjectsV2(ctx, &awss3.ListObjectsV2Input{
		Bucket: &s.bucket, Prefix: aws.String(key + "/"), Delimiter: aws.String("/"), MaxKeys: aws.Int32(1),
	})
	if err != nil && headErr != nil {
		return entry, s.describe("stat", key, err) // unlike that of a HEAD, it has a cause
	}
	if entry.Dir = err == nil && (len(page.Contents)+len(page.CommonPrefixes) > 0 || aws.ToBool(page.IsTruncated)); entry.Dir {
		return entry, nil
	}
	return entry, headErr
}

// List implements [store.Store]. It leaves out the empty blobs with which some tools mark folders.
func (s *Store) List(ctx context.Context, dir string) ([]store.Entry, error) {
	client, _, err := s.locate(ctx, cmp.Or(dir, "top"))
	if err != nil {
		return nil, err
	}
	prefix := s.prefix
	if dir != "" {
		prefix += dir + "/"
	}
	entries, exists := []store.Entry{}, prefix == ""
	pages := awss3.NewListObjectsV2Paginator(client, &awss3.ListObjectsV2Input{Bucket: &s.bucket, Prefix: &prefix, Delimiter: aws.String("/")})
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, s.describe("list", prefix, err)
		}
		exists = exists || len(page.Contents)+len(page.CommonPrefixes) > 0
		for _, blob := range page.Contents {
			if name := strings.TrimPrefix(aws.ToString(blob.Key), prefix); name != "" && !strings.HasSuffix(name, "_$folder$") {
				entries = append(entries, store.Entry{Name: name, Size: aws.ToInt64(blob.Size), Modified: aws.ToTime(blob.LastModified)})
			}
		}
		for _, folder := range page.CommonPrefixes {
			entries = append(entries, store.Entry{Name: strings.TrimSuffix(strings.TrimPrefix(aws.ToString(folder.Prefix), prefix), "/"), Dir: true})
		}
	}
	if !exists {
		return nil, s.describe("list", prefix, fs.ErrNotExist)
	}
	for _, entry := range entries {
		if err := store.CheckName(entry.Name); err != nil {
			return nil, s.describe("list", prefix, fmt.Errorf("a key there cannot be read as a path: %w", err))
		}
	}
	slices.SortFunc(entries, func(a, b store.Entry) int { return strings.Compare(a.Name, b.Name) })
	return entries, nil
}
