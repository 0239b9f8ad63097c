package hdfs

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"os/user"
	"strconv"
	"strings"
	"sync"

	"github.com/colinmarc/hdfs/v2"
	"github.com/colinmarc/hdfs/v2/hadoopconf"

	"github.com/shardsmith/shardsmith/internal/remote"
)

const defaultPort = "8020"

// ErrKerberos matches the error about a cluster that asks for Kerberos.
var ErrKerberos = errors.New("the cluster asks for Kerberos, which is not supported: only simple authentication is")

// connection is a client of one file system, with what its new files get.
type connection struct {
	*hdfs.Client
	replication int
	blockSize   int64
	umask       fs.FileMode
}

// connections last as long as the process, and are shared by the stores that would set up the same.
var connections sync.Map // of func() (*connection, error), by host and variables

func connect(host string) (*connection, error) {
	key := [...]string{host, os.Getenv("HADOOP_USER_NAME"), os.Getenv("HADOOP_CONF_DIR"), os.Getenv("HADOOP_HOME")}
	dial, _ := connections.LoadOrStore(key, sync.OnceValues(func() (*connection, error) {
		c, err := newConnection(host)
		if err != nil {
			connections.Delete(key)
		}
		return c, err
	}))
	return dial.(func() (*connection, error))()
}

func newConnection(host string) (*connection, error) {
	conf, err := hadoopconf.LoadFromEnvironment()
	if err != nil {
		return nil, fmt.Errorf("the Hadoop configuration: %w", err)
	}
	opts := hdfs.ClientOptionsFromConf(conf)
	if opts.KerberosClient != nil {
		return nil, fmt.Errorf("%w (hadoop.security.authentication)", ErrKerberos)
	}
	opts.NamenodeDialFunc, opts.DatanodeDialFunc = remote.Dial, remote.Dial
	if opts.Addresses, err = nameNodes(conf, host); err != nil {
		return nil, err
	}
	if opts.User, err = userName(); err != nil {
		return nil, err
	}
	umask, err := strconv.ParseUint(cmp.Or(strings.TrimSpace(conf["fs.permissions.umask-mode"]), "022"), 8, 9)
	if err != nil {
		return nil, fmt.Errorf("fs.permissions.umask-mode must be octal: %w", err)
	}
	client, err := hdfs.NewClient(opts)
	if err != nil {
		return nil, err
	}
	defaults, err := client.ServerDefaults()
	if err != nil {
		_ = client.Close()
		if refusal, ok := errors.AsType[remoteError](err); ok && strings.Contains(refusal.Message(), "SIMPLE authentication is not enabled") {
			return nil, ErrKerberos
		}
		return nil, fmt.Errorf("no name node answers at %s (is that its RPC port, and is Kerberos off?): %w", strings.Join(opts.Addresses, " or "), err)
	}
	c := &connection{Client: client, replication: defaults.Replication, blockSize: defaults.BlockSize, umask: fs.FileMode(umask)}
	if replication, err := strconv.Atoi(conf["dfs.replication"]); err == nil {
		c.replication = replication
	}
	return c, nil
}

// nameNodes returns the addresses that the host in a URL stands for.
func nameNodes(conf hadoopconf.HadoopConf, host string) ([]string, error) {
	if host == "" {
		rest, ok := strings.CutPrefix(strings.TrimSpace(cmp.Or(conf["fs.defaultFS"], conf["fs.default.name"])), "hdfs://")
		if host, _, _ = strings.Cut(rest, "/"); !ok || host == "" {
			return nil, errors.New("the URL names no host, and HADOOP_CONF_DIR has no fs.defaultFS that starts with hdfs://")
		}
	}
	if addresses := conf.NamenodesForNameservice(host); addresses != nil {
		return addresses, nil
	}
	if _, _, err := net.SplitHostPort(host); err != nil {
		host += ":" + defaultPort
	}
	return []string{host}, nil
}

func userName() (string, error) {
	if name := os.Getenv("HADOOP_USER_NAME"); name != "" {
		return name, nil
	}
	current, err := user.Current()
	if err != nil {
		return "", fmt.Errorf("set HADOOP_USER_NAME: %w", err)
	}
	return current.Username, nil
}
