package check

// Must returns a value that comes with no error, and otherwise panics.
func Must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// Err returns the error that comes with a value.
func Err[T any](_ T, err error) error { return err }

// Uniforms returns the first n outputs of SplitMix64 as numbers in [0, 1).
// Benchmarks build their inputs from it, so that a program in any language can do the same work.
func Uniforms(seed uint64, n int) []float64 {
	u := make([]float64, n)
	for k := range u {
		z := seed + uint64(k+1)*0x9E3779B97F4A7C15
		z = (z ^ z>>30) * 0xBF58476D1CE4E5B9
		z = (z ^ z>>27) * 0x94D049BB133111EB
		u[k] = float64((z^z>>31)>>11) / (1 << 53)
	}
	return u
}
