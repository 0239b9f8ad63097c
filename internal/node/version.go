package node

import "fmt"

// VersionID returns the number by which the claimed product knows the claimed version.
func (i *Info) VersionID() int {
	const release, openSearchMark = 99, 1 << 27
	var major, minor, patch int
	_, _ = fmt.Sscanf(i.Version, "%d.%d.%d", &major, &minor, &patch) // a part that is missing counts as 0
	id := ((major*100+minor)*100+patch)*100 + release
	if i.OpenSearch {
		id |= openSearchMark
	}
	return id
}
