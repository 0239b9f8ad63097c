package s3

import (
	"fmt"
	"testing"
)

func Example() {
	fmt.Println(New("backups", "search/nightly", Options{}))
	// Output: s3://backups/search/nightly
}

func TestThePartsHoldTheLargestBlob(t *testing.T) {
	const mostParts, largestPart, largestBlob = 10_000, 5 << 30, 5 << 40
	total := 0
	for part := range mostParts {
		total += partSize(part)
	}
	if total < largestBlob || partSize(mostParts-1) > largestPart {
		t.Errorf("all parts hold %d bytes, and the last %d", total, partSize(mostParts-1))
	}
}
