package packed

// instructions is a set of kernels. All give the same bits.
type instructions int

const (
	plainGo instructions = iota
	avx2
	avx512
)

// isa is the set in use. Tests lower it to compare the kernels.
var isa = bestInstructions()
