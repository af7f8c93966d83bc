package huge

import "syscall"

// advise asks for huge pages. Go puts so large an array at the start of a page.
func advise(memory []byte) {
	_ = syscall.Madvise(memory, syscall.MADV_HUGEPAGE) // A refusal costs only speed.
}
