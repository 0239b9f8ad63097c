//go:build pipeline

package hdfs

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"net"
	"strings"
	"testing"

	"github.com/colinmarc/hdfs/v2"

	"github.com/shardsmith/shardsmith/internal/expect"
	"github.com/shardsmith/shardsmith/internal/storetest"
	"github.com/shardsmith/shardsmith/snapshot/store"
)

func newStore(t *testing.T) *Store {
	host, folder, _ := strings.Cut(strings.TrimPrefix(storetest.HDFS(t), "hdfs://"), "/")
	return New(host, folder)
}

func TestTheConfigurationCounts(t *testing.T) {
	direct := newStore(t)
	expect.Success(t, direct.Replace(t.Context(), "first", nil))
	c, err := connect(direct.host)
	expect.Success(t, errors.Join(err, c.Chmod(direct.root, 0o777)))

	dead, err := net.Listen("tcp", "127.0.0.1:0")
	expect.Success(t, errors.Join(err, dead.Close()))
	// The client tries the addresses in order, and so the dead one first.
	conf := nameService(dead.Addr().String(), strings.Replace(direct.host, "127.0.0.1", "localhost", 1))
	conf["fs.permissions.umask-mode"] = "027"
	configure(t, conf)
	t.Setenv("HADOOP_USER_NAME", "nightly")
	expect.Success(t, New("pair", direct.root).PutIfAbsent(t.Context(), "blob", []byte("x")))
	info, err := c.Stat(direct.root + "/blob")
	if expect.Success(t, err); info.(*hdfs.FileInfo).Owner() != "nightly" || info.Mode().Perm() != 0o640 {
		t.Errorf("the file is %v", info.Sys())
	}
}

func TestAKilledWritersClaimIsTakenOver(t *testing.T) {
	st := newStore(t)
	expect.Success(t, st.Replace(t.Context(), claimPrefix+"root/killed", []byte("never published")))
	expect.Success(t, st.PutIfAbsent(t.Context(), "root", []byte("second")))
	data, err := store.ReadAll(t.Context(), st, "root")
	if left, _ := st.List(t.Context(), ""); err != nil || string(data) != "second" || len(left) != 1 {
		t.Errorf("the root is %q, %v, in %v", data, err, left)
	}
}

func TestAReadOfADeletedBlobIsNoEnd(t *testing.T) {
	st := newStore(t)
	expect.Success(t, st.Replace(t.Context(), "blob", []byte("abc")))
	blob, err := st.Open(t.Context(), "blob")
	expect.Success(t, errors.Join(err, st.Delete(t.Context(), "blob")))
	if _, err := io.ReadAll(blob); !errors.Is(err, fs.ErrNotExist) {
		t.Error(err)
	}
}

func TestABlobOfManyBlocks(t *testing.T) {
	st, data := newStore(t), bytes.Repeat([]byte("0123456"), 2000)
	shared, err := connect(st.host)
	expect.Success(t, err)
	small := *shared
	small.blockSize = 4096
	expect.Success(t, st.writeFile(t.Context(), &small, st.root+"/blob", data))
	part, err := st.OpenRange(t.Context(), "blob", 4000, 9000)
	expect.Success(t, err)
	if got, err := io.ReadAll(part); errors.Join(err, part.Close()) != nil || !bytes.Equal(got, data[4000:13000]) {
		t.Errorf("read %d bytes, %v", len(got), err)
	}
}
