package shared

import (
	"encoding/json"

	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/meta/disk"
)

// storedJob is the entry of a job.
type storedJob struct {
	*meta.Job
	// Indices take the place of the job's own.
	Indices []json.RawMessage `json:",omitempty"`
}

func encodeJob(j *meta.Job) ([]byte, error) {
	stored := storedJob{Job: j}
	for _, x := range j.Indices {
		encoded, err := disk.EncodeIndex(x)
		if err != nil {
			return nil, err
		}
		stored.Indices = append(stored.Indices, encoded)
	}
	return json.Marshal(stored)
}

func decodeJob(value []byte) (*meta.Job, error) {
	stored := storedJob{Job: new(meta.Job)}
	if err := json.Unmarshal(value, &stored); err != nil {
		return nil, err
	}
	for _, encoded := range stored.Indices {
		x, err := disk.DecodeIndex(encoded)
		if err != nil {
			return nil, err
		}
		stored.Job.Indices = append(stored.Job.Indices, x)
	}
	return stored.Job, nil
}
