package infotheory

import "math"

// codes is a sample with its symbols numbered below size. Some numbers may not occur.
type codes struct {
	of   []int32
	size int
}

func (c codes) counts() []int32 {
	counts := make([]int32, c.size)
	for _, code := range c.of {
		counts[code]++
	}
	return counts
}

func (c codes) slice(from, to int) codes { return codes{c.of[from:to], c.size} }

type integer interface {
	int | int8 | int16 | int32 | int64 | uint | uint8 | uint16 | uint32 | uint64
}

// numbers is a sample of integers, which need no hashing if they lie close together.
type numbers interface {
	// bytes copies some of them, and reports whether they fit.
	bytes(dst []byte, from int) bool
	shifted() (codes, bool)
}

type integers[T integer] []T

func (x integers[T]) bytes(dst []byte, from int) bool {
	var all uint64
	for i, value := range x[from:][:len(dst)] {
		dst[i], all = byte(value), all|uint64(value)
	}
	return all <= math.MaxUint8
}

func (x integers[T]) shifted() (codes, bool) {
	lo, hi := x[0], x[0]
	for _, value := range x {
		lo, hi = min(lo, value), max(hi, value)
	}
	span := uint64(hi) - uint64(lo)
	if span > uint64(len(x))+256 {
		return codes{}, false
	}
	c := codes{make([]int32, len(x)), int(span) + 1}
	for i, value := range x {
		c.of[i] = int32(uint64(value) - uint64(lo))
	}
	return c, true
}

// asNumbers returns nil unless x is of a built-in integer type.
func asNumbers[T comparable](x []T) numbers {
	switch x := any(x).(type) {
	case []int:
		return integers[int](x)
	case []int8:
		return integers[int8](x)
	case []int16:
		return integers[int16](x)
	case []int32:
		return integers[int32](x)
	case []int64:
		return integers[int64](x)
	case []uint:
		return integers[uint](x)
	case []uint8:
		return integers[uint8](x)
	case []uint16:
		return integers[uint16](x)
	case []uint32:
		return integers[uint32](x)
	case []uint64:
		return integers[uint64](x)
	}
	return nil
}

// encode numbers the symbols of a sample that is not empty.
func encode[T comparable](name string, x []T) (c codes, err error) {
	if whole := asNumbers(x); whole != nil {
		if c, near := whole.shifted(); near {
			return c, nil
		}
	}
	defer func() {
		if cause := recover(); cause != nil { // An interface may hold a slice.
			err = fail.Invalid("%s holds a value that cannot be compared: %v", name, cause)
		}
	}()
	known := map[T]int32{}
	c.of = make([]int32, len(x))
	for i, symbol := range x {
		code, found := known[symbol]
		if !found {
			if symbol != x[i] {
				return codes{}, fail.Invalid("%s[%d] is %v, which does not equal itself", name, i, symbol)
			}
			code = int32(len(known))
			known[symbol] = code
		}
		c.of[i] = code
	}
	c.size = len(known)
	return c, nil
}

func encodeBoth[X, Y comparable](x []X, y []Y) (a, b codes, err error) {
	if a, err = encode("x", x); err == nil {
		b, err = encode("y", y)
	}
	return a, b, err
}

// join numbers the pairs of two samples, in time and memory proportional to their length.
func join(a, b codes) codes {
	pairs := codes{of: make([]int32, len(a.of))}
	if a.size <= len(a.of)/b.size {
		for i, code := range a.of {
			pairs.of[i] = code*int32(b.size) + b.of[i]
		}
		pairs.size = a.size * b.size
		return pairs
	}
	// Sort by a. Within each of its groups, a symbol of b is new if its latest number is from an earlier group.
	next, order, start := a.counts(), make([]int32, len(a.of)), int32(0)
	for code, count := range next {
		next[code], start = start, start+count
	}
	for i, code := range a.of {
		order[next[code]] = int32(i)
		next[code]++
	}
	latest := make([]int32, b.size) // 1 + the number
	start = 0
	for _, end := range next {
		first := int32(pairs.size)
		for _, i := range order[start:end] {
			if latest[b.of[i]] <= first {
				pairs.size++
				latest[b.of[i]] = int32(pairs.size)
			}
			pairs.of[i] = latest[b.of[i]] - 1
		}
		start = end
	}
	return pairs
}
