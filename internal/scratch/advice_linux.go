package scratch

import (
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// PreferHugePages spares most page faults and address translations. It is only advice.
func PreferHugePages(b []byte) { _ = unix.Madvise(b, unix.MADV_HUGEPAGE) }

// ReadAhead starts to bring an array back from disk, if it has been paged out. It is only advice.
func ReadAhead[T Plain](s []T) {
	start := uintptr(unsafe.Pointer(unsafe.SliceData(s)))
	inPage := start % uintptr(os.Getpagesize())
	_, _, _ = unix.Syscall(unix.SYS_MADVISE, start-inPage, uintptr(len(s))*unsafe.Sizeof(s[0])+inPage, unix.MADV_WILLNEED)
}
