package repository

import (
	"fmt"
	"strings"
)

// Report is what [Verify] or [Check] found.
type Report struct {
	Snapshots []string  `json:"snapshots"`
	Documents int64     `json:"documents"`
	Blobs     int       `json:"blobs"`
	Bytes     int64     `json:"bytes"`
	Problems  []Problem `json:"problems"`
}

// Problem is a blob that is missing or damaged, or that contradicts another.
type Problem struct {
	Snapshot string `json:"snapshot"`
	Blob     string `json:"blob"`  // its name in the repository
	Role     string `json:"role"`  // what it should hold
	Cause    string `json:"cause"` // completes "the blob is"
}

func (p Problem) String() string {
	return fmt.Sprintf("snapshot %q: %s (%s) is %s", p.Snapshot, p.Blob, p.Role, p.Cause)
}

// DamageError names every problem of a repository.
type DamageError struct {
	Repository string
	Problems   []Problem
}

func (e *DamageError) Error() string {
	var text strings.Builder
	fmt.Fprintf(&text, "the repository %s is damaged:", e.Repository)
	for _, problem := range e.Problems {
		fmt.Fprintf(&text, "\n  %s", problem)
	}
	return text.String()
}
