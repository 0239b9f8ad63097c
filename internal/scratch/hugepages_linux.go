package scratch

import "golang.org/x/sys/unix"

// preferHugePages spares most page faults and address translations. It is only advice.
func preferHugePages(b []byte) { _ = unix.Madvise(b, unix.MADV_HUGEPAGE) }
