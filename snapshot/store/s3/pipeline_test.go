//go:build pipeline

package s3

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	awss3 "github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/shardsmith/shardsmith/internal/expect"
	"github.com/shardsmith/shardsmith/internal/storetest"
	"github.com/shardsmith/shardsmith/snapshot/store"
)

// meddled returns a store that reaches the real server through meddle, which may change a request or its reply.
func meddled(t *testing.T, opts Options, meddle func(w http.ResponseWriter, r *http.Request, server http.Handler)) *Store {
	storetest.S3(t)
	target, err := url.Parse(os.Getenv("TEST_S3"))
	expect.Success(t, err)
	server := &httputil.ReverseProxy{ErrorLog: log.New(io.Discard, "", 0), Rewrite: func(r *httputil.ProxyRequest) {
		r.SetURL(target)
		credentials := aws.Credentials{AccessKeyID: storetest.AccessKey, SecretAccessKey: storetest.SecretKey}
		_ = v4.NewSigner().SignHTTP(r.In.Context(), credentials, r.Out, r.In.Header.Get("X-Amz-Content-Sha256"), "s3", "us-east-1", time.Now())
	}}
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { meddle(w, r, server) }))
	t.Cleanup(proxy.Close)
	storetest.UseEndpoint(t, proxy.URL)
	client, err := opts.connect()
	expect.Success(t, err)
	opts.Client = awss3.New(client.Options(), func(o *awss3.Options) { o.Retryer = retry.AddWithMaxBackoffDelay(o.Retryer, time.Millisecond) })
	return New(storetest.Bucket, rand.Text(), opts)
}

func refuse(w http.ResponseWriter, status int, code string) {
	w.WriteHeader(status)
	_, _ = fmt.Fprintf(w, "<Error><Code>%s</Code></Error>", code)
}

var threeParts = bytes.Repeat([]byte("0123456"), 2*firstPartSize/7+1)

func write(ctx context.Context, st *Store, name string, data []byte) error {
	blob, err := st.Create(ctx, name)
	if err != nil {
		return err
	}
	_, err = blob.Write(data)
	return cmp.Or(err, blob.Close())
}

func wantBlob(t *testing.T, st *Store, name string, want []byte) {
	t.Helper()
	if got, err := store.ReadAll(t.Context(), st, name); err != nil || !bytes.Equal(got, want) {
		t.Errorf("%s: read %d bytes, %v; want %d of others", name, len(got), err, len(want))
	}
}

func TestARetryMeetsItsOwnWrite(t *testing.T) {
	var completions atomic.Int32
	st := meddled(t, Options{}, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		completes := r.Method == http.MethodPost && r.URL.Query().Has("uploadId")
		switch attempt := r.Header.Get("Amz-Sdk-Request"); {
		case completes && completions.Add(1) > 1:
			refuse(w, http.StatusNotFound, "NoSuchUpload")
		case r.Method != http.MethodPut && !completes:
			server.ServeHTTP(w, r)
		case strings.Contains(attempt, "attempt=1"):
			server.ServeHTTP(httptest.NewRecorder(), r)
			refuse(w, http.StatusServiceUnavailable, "SlowDown")
		case strings.Contains(attempt, "attempt=2") && r.Header.Get("If-None-Match") != "":
			refuse(w, http.StatusConflict, "ConditionalRequestConflict")
		default:
			server.ServeHTTP(w, r)
		}
	})
	expect.Success(t, st.PutIfAbsent(t.Context(), "root", []byte("first")))
	if err := st.PutIfAbsent(t.Context(), "root", []byte("first")); !errors.Is(err, fs.ErrExist) {
		t.Errorf("another put of the same: %v", err)
	}
	expect.Success(t, write(t.Context(), st, "large", threeParts))
	wantBlob(t, st, "large", threeParts)
}

func TestAStoreWithoutConditionalPuts(t *testing.T) {
	for _, ignores := range []bool{true, false} {
		meddle := func(w http.ResponseWriter, r *http.Request, server http.Handler) {
			if r.Header.Get("If-None-Match") != "" && !ignores {
				refuse(w, http.StatusNotImplemented, "NotImplemented")
				return
			}
			r.Header.Del("If-None-Match")
			server.ServeHTTP(w, r)
		}
		st := meddled(t, Options{}, meddle)
		err := st.PutIfAbsent(t.Context(), "root", nil)
		if left, _ := st.List(t.Context(), ""); !errors.Is(err, ErrUnconditional) || !errors.Is(err, store.ErrNotWritten) || len(left) > 0 {
			t.Errorf("the put returned %v, and left %v", err, left)
		}
		st = meddled(t, Options{SingleWriter: true}, meddle)
		expect.Success(t, st.PutIfAbsent(t.Context(), "root", []byte("first")))
		if err := st.PutIfAbsent(t.Context(), "root", []byte("second")); !errors.Is(err, fs.ErrExist) {
			t.Errorf("a single writer's second put: %v", err)
		}
		wantBlob(t, st, "root", []byte("first"))
	}
}

func TestAnUploadThatEndsBadlyIsAborted(t *testing.T) {
	st := meddled(t, Options{}, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if strings.HasSuffix(r.URL.Path, "/refused") && r.URL.Query().Get("partNumber") == "2" {
			_, _ = io.Copy(io.Discard, r.Body)
			refuse(w, http.StatusForbidden, "QuotaExceeded")
			return
		}
		server.ServeHTTP(w, r)
	})
	expect.Error(t, write(t.Context(), st, "refused", threeParts), st.String()+"/refused: permission denied (QuotaExceeded")

	ctx, interrupt := context.WithCancel(t.Context())
	blobs := map[string]io.WriteCloser{}
	for _, name := range []string{"interrupted", "deleted", "a/killed"} {
		blob, err := st.Create(ctx, name)
		expect.Success(t, err)
		_, err = blob.Write(threeParts[:firstPartSize+1])
		expect.Success(t, err)
		blobs[name] = blob
	}
	expect.Success(t, st.Delete(ctx, "deleted"))
	interrupt()
	if err := blobs["interrupted"].Close(); !errors.Is(err, context.Canceled) {
		t.Errorf("closing after an interrupt: %v", err)
	}
	left, err := st.Unfinished(t.Context())
	if err != nil || len(left) != 1 || left[0].Name != "a/killed" {
		t.Fatalf("unfinished: %v, %v", left, err)
	}
	expect.Success(t, left[0].Abort(t.Context()))
	left, err = st.Unfinished(t.Context())
	if blobs, _ := st.List(t.Context(), ""); err != nil || len(left)+len(blobs) > 0 {
		t.Errorf("at the end: %v and %v, %v", left, blobs, err)
	}
}

func TestAReadResumesUnlessTheBlobHasChanged(t *testing.T) {
	st := meddled(t, Options{}, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		reply := httptest.NewRecorder()
		server.ServeHTTP(reply, r)
		maps.Copy(w.Header(), reply.Header())
		w.WriteHeader(reply.Code)
		_, _ = w.Write(reply.Body.Next(1000)) // less than the stated length
	})
	expect.Success(t, st.Replace(t.Context(), "blob", threeParts[:9000]))
	wantBlob(t, st, "blob", threeParts[:9000])
	part, err := st.OpenRange(t.Context(), "blob", 123, 4567)
	expect.Success(t, err)
	if got, err := io.ReadAll(part); err != nil || !bytes.Equal(got, threeParts[123:][:4567]) {
		t.Errorf("read %d bytes of a range, %v", len(got), err)
	}
	whole, err := st.Open(t.Context(), "blob")
	expect.Success(t, errors.Join(err, st.Replace(t.Context(), "blob", threeParts[1:9001])))
	_, err = io.ReadAll(whole)
	expect.Error(t, err, "replaced meanwhile")
}

func TestAListingHasAllPagesAndNoMarkers(t *testing.T) {
	st := meddled(t, Options{}, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if r.URL.Query().Has("list-type") {
			r.URL.RawQuery += "&max-keys=2"
		}
		server.ServeHTTP(w, r)
	})
	want := []string{"a", "b", "c", "d", "e"}
	for _, name := range append([]string{"d_$folder$"}, want...) {
		expect.Success(t, st.Replace(t.Context(), name, nil))
	}
	entries, err := st.List(t.Context(), "")
	if err != nil || !slices.EqualFunc(entries, want, func(e store.Entry, name string) bool { return e.Name == name }) {
		t.Errorf("listed %v, %v", entries, err)
	}
}

func TestAWrongBucketOrKeyIsNotAMissingBlob(t *testing.T) {
	storetest.S3(t)
	_, err := New("no-such-bucket", "a", Options{}).Open(t.Context(), "b")
	expect.Error(t, err, "the bucket no-such-bucket does not exist")
	t.Setenv("AWS_SECRET_ACCESS_KEY", "mistyped")
	_, err = New(storetest.Bucket, "a", Options{}).Stat(t.Context(), "b")
	expect.Error(t, err, "permission denied (SignatureDoesNotMatch")
}
