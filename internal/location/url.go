package location

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"strconv"
	"strings"

	"github.com/shardsmith/shardsmith/snapshot/store"
	"github.com/shardsmith/shardsmith/snapshot/store/hdfs"
	"github.com/shardsmith/shardsmith/snapshot/store/s3"
)

// The schemes of a [URL].
const (
	S3   = "s3"
	HDFS = "hdfs"
)

// URL is a location in S3 or HDFS.
type URL struct {
	Scheme string
	// Host is a bucket; or a name node, a name service, or empty for Hadoop's default.
	Host string
	// Path has no slash at either end, and no part that is empty, "." or "..".
	Path string
}

var hosts = map[string]*regexp.Regexp{
	S3:   regexp.MustCompile(`^[A-Za-z0-9][\w.-]*$`),
	HDFS: regexp.MustCompile(`^(([\w.-]+|\[[0-9A-Fa-f:.]+\])(:\d{1,5})?)?$`),
}

// Parse reads a URL. Hadoop's s3a:// stands for s3://. No error quotes the host, where users put credentials.
func Parse(location string) (URL, error) {
	scheme, rest, _ := strings.Cut(location, ":/")
	rest, hasHost := strings.CutPrefix(rest, "/")
	host, path, _ := strings.Cut(rest, "/")
	u := URL{schemeNamed(scheme), host, strings.TrimRight(path, "/")}
	switch {
	case hosts[u.Scheme] == nil:
		return URL{}, fmt.Errorf("%s:// is not supported: give a path, s3://BUCKET/PATH or hdfs://HOST:PORT/PATH", scheme)
	case !hasHost:
		return URL{}, fmt.Errorf("%s:/ lacks a slash: give s3://BUCKET/PATH, hdfs://HOST:PORT/PATH or hdfs:///PATH", scheme)
	case !hosts[u.Scheme].MatchString(host) && u.Scheme == S3:
		return URL{}, errors.New("s3:// must be followed by a bucket's name; the endpoint goes in AWS_ENDPOINT_URL_S3, and credentials in AWS's variables or files")
	case !hosts[u.Scheme].MatchString(host):
		return URL{}, errors.New("hdfs:// must be followed by HOST:PORT, a name service or a slash; the user goes in HADOOP_USER_NAME")
	case u.Path == "." || !fs.ValidPath(cmp.Or(u.Path, ".")):
		return URL{}, fmt.Errorf(`the path %q is not UTF-8, or has a part that is empty, "." or ".."`, u.Path)
	}
	return u, nil
}

func schemeNamed(name string) string {
	if name = strings.ToLower(name); name == "s3a" {
		return S3
	}
	return name
}

func (u URL) String() string { return u.Scheme + "://" + u.Host + "/" + u.Path }

// Holds reports whether other is u, or lies under it.
func (u URL) Holds(other URL) bool {
	return u.Scheme == other.Scheme && u.Host == other.Host && (u.Path == "" || strings.HasPrefix(other.Path+"/", u.Path+"/"))
}

// Open is as the function [Open].
func (u URL) Open() (store.Ranged, error) {
	if u.Scheme == HDFS {
		return hdfs.New(u.Host, "/"+u.Path), nil
	}
	virtualHosts, hostsErr := isSet("SHARDSMITH_S3_VIRTUAL_HOSTS")
	singleWriter, writerErr := isSet("SHARDSMITH_S3_SINGLE_WRITER")
	if err := cmp.Or(hostsErr, writerErr); err != nil {
		return nil, err
	}
	return s3.New(u.Host, u.Path, s3.Options{VirtualHosts: virtualHosts, SingleWriter: singleWriter}), nil
}

func isSet(variable string) (bool, error) {
	set, err := strconv.ParseBool(cmp.Or(os.Getenv(variable), "false"))
	if err != nil {
		return false, fmt.Errorf("%s must be true or false, not %q", variable, os.Getenv(variable))
	}
	return set, nil
}
