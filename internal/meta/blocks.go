package meta

import (
	"net/http"
	"strings"

	"github.com/shardsmith/shardsmith/internal/failure"
)

// Access is what a request does with an index.
type Access uint8

// The kinds of access.
const (
	Read Access = iota
	Write
	ReadMetadata
	WriteMetadata
	// deletion is of the whole index.
	deletion
)

// blockPrefix starts the settings that are blocks.
const blockPrefix = "index.blocks."

// Block is a setting that forbids some kinds of access.
type Block struct {
	// ID and Description are the server's.
	ID, Description string
	setting         string
	forbids         uint8 // a bit for each Access
}

var blocks = [...]Block{
	{"5", "index read-only (api)", blockPrefix + "read_only", 1<<Write | 1<<WriteMetadata | 1<<deletion},
	{"7", "index read (api)", blockPrefix + "read", 1 << Read},
	{"8", "index write (api)", blockPrefix + "write", 1 << Write},
	{"9", "index metadata (api)", blockPrefix + "metadata", 1<<ReadMetadata | 1<<WriteMetadata | 1<<deletion},
	{passingBlock, "disk usage exceeded flood-stage watermark, index has read-only-allow-delete block",
		blockPrefix + "read_only_allow_delete", 1<<Write | 1<<WriteMetadata},
}

// passingBlock is the ID of the block that clients are to wait out.
const passingBlock = "12"

// Forbids reports whether the block is one against an access.
func (b *Block) Forbids(a Access) bool { return b.forbids&(1<<a) != 0 }

// Blocks returns those that the index's settings turn on.
func (x *Index) Blocks() (on []Block) {
	for _, b := range blocks {
		if x.Config.Settings[b.setting] == "true" {
			on = append(on, b)
		}
	}
	return on
}

// Allows returns the error of the index's block against an access, if it has one.
func (x *Index) Allows(a Access) error {
	var found []string
	status := http.StatusTooManyRequests
	for i := range blocks {
		switch b := &blocks[i]; {
		case !b.Forbids(a) || x.Config.Settings[b.setting] != "true":
		case b.ID == passingBlock:
			found = append(found, "TOO_MANY_REQUESTS/"+b.ID+"/"+b.Description)
		default:
			found, status = append(found, "FORBIDDEN/"+b.ID+"/"+b.Description), http.StatusForbidden
		}
	}
	if found == nil {
		return nil
	}
	return failure.New(status, "cluster_block_exception", "index [%s] blocked by: [%s];", x.Name, strings.Join(found, ", "))
}

func allow(a Access, indices []*Index) error {
	for _, x := range indices {
		if err := x.Allows(a); err != nil {
			return err
		}
	}
	return nil
}
