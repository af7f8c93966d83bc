// Package huge allocates large arrays on huge pages, where the system offers them on request.
// That spares most of the page faults of filling an array, and of the address translations of
// reading it at random. Together these take half the time of a large sparse solution.
package huge

import (
	"runtime"
	"unsafe"
)

// Make returns n zeros.
func Make[T any](n int) []T {
	size := uintptr(n) * unsafe.Sizeof(*new(T))
	if size >= 256<<20 {
		runtime.GC() // The arrays of the last stage make room. Left alone, they would double the peak.
	}
	s := make([]T, n)
	if size >= 4<<20 {
		advise(unsafe.Slice((*byte)(unsafe.Pointer(&s[0])), size))
	}
	return s
}
