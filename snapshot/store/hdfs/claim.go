package hdfs

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"path"
	"time"

	"github.com/shardsmith/shardsmith/internal/parallel"
	"github.com/shardsmith/shardsmith/snapshot/store"
)

// The client's only rename replaces a file that is in its way, but never a folder that holds something. So a blob
// gets a name that nobody has taken in three steps:
//
//  1. Its file ID, alone in the folder pending-ID, claims the name: the folder is renamed to pending-claim-NAME.
//  2. The writer checks that NAME does not exist.
//  3. It renames pending-claim-NAME/ID to NAME.
//
// Only the file in the claim can become NAME, so the check holds for as long as step 3 can succeed. Whoever tires of
// waiting for a claim deletes the file in it, and a holder that was only slow starts again. Safety needs no clock.
const (
	claimPrefix = store.TempPrefix + "claim-"
	claimPause  = 20 * time.Millisecond
	// claimPatience is how many pauses a writer waits for one holder.
	claimPatience = 150
	claimAttempts = 10
)

var errClaimLost = errors.New("other writers keep taking over its claim")

// PutIfAbsent implements [store.Store].
func (s *Store) PutIfAbsent(ctx context.Context, name string, data []byte) error {
	c, file, err := s.locate(ctx, name)
	if err != nil {
		return notWritten(name, err)
	}
	for range claimAttempts {
		if err = s.putByClaim(ctx, c, file, data); !errors.Is(err, errClaimLost) {
			break
		}
	}
	return err
}

func (s *Store) putByClaim(ctx context.Context, c *connection, file string, data []byte) error {
	dir, name := path.Split(file)
	id := rand.Text()
	own, claim := dir+store.TempPrefix+id, dir+claimPrefix+name
	defer func() {
		for _, leftover := range []string{own + "/" + id, own, claim + "/" + id, claim} {
			_ = c.Remove(leftover) // which spares another's claim, as that is not empty
		}
	}()
	if err := s.writeFile(ctx, c, own+"/"+id, data); err != nil {
		return notWritten(name, err)
	}
	written, err := persist(ctx, c.Stat, own+"/"+id)
	if err == nil {
		err = c.takeClaim(ctx, own, claim, id)
	}
	if err != nil {
		return notWritten(name, s.describe("claim", file, err))
	}
	if _, err := persist(ctx, c.Stat, file); err == nil {
		return s.describe("put", file, fs.ErrExist)
	} else if !errors.Is(err, fs.ErrNotExist) {
		return notWritten(name, s.describe("put", file, err))
	}
	if err = c.Rename(claim+"/"+id, file); err == nil {
		return nil
	}
	// The reply may have been lost, or the call repeated on another name node.
	switch winner, statErr := persist(ctx, c.Stat, file); {
	case statErr == nil && inode(winner) == inode(written):
		return nil
	case errors.Is(err, fs.ErrNotExist) && (statErr == nil || errors.Is(statErr, fs.ErrNotExist)):
		return notWritten(name, errClaimLost)
	}
	return s.describe("put", file, err)
}

// takeClaim renames the folder own, which holds the file id, to claim.
func (c *connection) takeClaim(ctx context.Context, own, claim, id string) error {
	for holder, waited := "", 0; ; waited++ {
		refusal := c.Rename(own, claim)
		if refusal == nil {
			return nil
		}
		files, err := persist(ctx, c.ReadDir, claim)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		current := ""
		if len(files) > 0 {
			current = files[0].Name()
		}
		switch {
		case current == id:
			return nil // only the reply was lost
		case current != holder:
			holder, waited = current, 0
		case waited < claimPatience:
		case holder == "":
			return refusal
		default:
			if err := c.Remove(claim + "/" + holder); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
		if err := parallel.Sleep(ctx, claimPause); err != nil {
			return err
		}
	}
}
