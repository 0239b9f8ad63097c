//go:build pipeline

package location

import (
	"testing"

	"github.com/shardsmith/shardsmith/internal/storetest"
)

func TestS3(t *testing.T) { checkContract(t, storetest.S3(t)) }

func TestHDFS(t *testing.T) { checkContract(t, storetest.HDFS(t)) }
