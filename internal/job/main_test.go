package job

import (
	"testing"

	"github.com/shardsmith/shardsmith/internal/storetest"
)

func TestMain(m *testing.M) { storetest.Main(m) }
