package vec

import "math"

// The functions in this file are within 2 units in the last place for every argument, and treat ±0, ±Inf and NaN
// as package math does. They give the same bits on every processor, with or without assembly, but for the payload
// of a NaN: each product is either fused by math.FMA or kept apart by float64().
//
// Each writes len(x) entries of dst, which is x itself or does not overlap it.

// Exp sets dst to the exponentials of x.
func Exp(dst, x []float64) { apply(exp, dst, x) }

// Expm1 sets dst to the exponentials of x, less 1.
func Expm1(dst, x []float64) { apply(expm1, dst, x) }

// Log sets dst to the natural logarithms of x.
func Log(dst, x []float64) { apply(log, dst, x) }

// Log1p sets dst to the natural logarithms of 1 + x.
func Log1p(dst, x []float64) { apply(log1p, dst, x) }

// Erfc sets dst to the complementary error function of x.
func Erfc(dst, x []float64) { apply(erfc, dst, x) }

type function int

const (
	exp function = iota
	expm1
	log
	log1p
	erfc
)

func applyGo(f function, dst, x []float64) {
	each := [...]func(float64) float64{exp: expGo, expm1: expm1Go, log: logGo, log1p: log1pGo, erfc: erfcGo}[f]
	dst = dst[:len(x)]
	for i, value := range x {
		dst[i] = each(value)
	}
}

const (
	// ln2High has enough trailing zero bits for its product with an exponent to be exact.
	ln2High = 0x1.62e42feep-1
	ln2Low  = math.Ln2 - ln2High
	// Adding rounder rounds to an integer k, and leaves k plus twice the exponent's bias in the low bits.
	rounder = 0x1.8p52 + 2*1023
)

func horner(terms []float64, x float64) float64 {
	sum := terms[0]
	for _, c := range terms[1:] {
		sum = math.FMA(sum, x, c)
	}
	return sum
}

// scaledExp returns 2ᵏ·eʳ for t = k + rounder. The power comes in halves, since it may itself be out of range.
func scaledExp(r, t float64) float64 {
	bits := math.Float64bits(t)
	half := bits >> 1
	return float64(horner(expTerms[:], r) * math.Float64frombits(half<<52) * math.Float64frombits((bits-half)<<52))
}

func expGo(x float64) float64 {
	if x < -746 {
		return 0
	}
	x = min(x, 710)
	t := math.FMA(x, math.Log2E, rounder)
	k := t - rounder
	return scaledExp(math.FMA(-k, ln2Low, math.FMA(-k, ln2High, x)), t)
}

// expm1Go takes 2ᵏ·(eʳ − 1) + (2ᵏ − 1) at half its size, since 2ᵏ may be out of range. The result has the sign of x.
func expm1Go(x float64) float64 {
	kept := max(-40, min(x, 710)) // The result is −1 below that.
	t := math.FMA(kept, math.Log2E, rounder)
	k := t - rounder
	high, low := math.FMA(-k, ln2High, kept), float64(k*-ln2Low)
	r, half := high+low, math.Float64frombits((math.Float64bits(t)-1024)<<52)
	y := math.FMA(math.FMA(horner(expTerms[:10], r), r*r, low)+high, half, half-0.5)
	return math.Copysign(y+y, x)
}

// logPlus returns ln x plus a small term. For x = 2ᵏ(1+f) with √½ ≤ 1+f < √2, and s = f/(2+f), the logarithm
// of 1+f is 2·atanh s = 2s + s·R(s²) = f + s·(R − f). So the rounding of s touches only the lesser term.
func logPlus(x, small float64) float64 {
	if !(x > 0 && x <= math.MaxFloat64) {
		return math.Log(x)
	}
	const rootHalf = 0x3fe6a09e667f3bcd
	k := 0.0
	if x < 0x1p-1022 {
		x, k = x*0x1p54, -54
	}
	bits := int64(math.Float64bits(x)) - rootHalf
	k += float64(bits >> 52)
	m := math.Float64frombits(uint64(bits&(1<<52-1) + rootHalf))
	f := m - 1
	s := f / (m + 1)
	square := s * s
	rest := math.FMA(horner(logTerms[:], square), square, -f)
	return math.FMA(k, ln2High, f) + math.FMA(rest, s, math.FMA(k, ln2Low, small))
}

func logGo(x float64) float64 { return logPlus(x, 0) }

// log1pGo adds to ln(1+x) the effect of what rounding 1+x loses.
func log1pGo(x float64) float64 {
	u := 1 + x
	return math.Copysign(logPlus(u, (x-(u-1))/u), x)
}

// erfcGo takes the exponential of h(|x|) − x², where h is smooth and of modest size. The large parts
// of the exponent cancel exactly against k·ln 2, so it is right to far below a rounding of 1.
func erfcGo(x float64) float64 {
	if math.IsNaN(x) {
		return x
	}
	const pieceShift = 49
	a := min(math.Abs(x), 27.5) // The result is 0 from there on.
	piece := math.Float64bits(a+1) >> pieceShift
	centre := math.Float64frombits((2*piece+1)<<(pieceShift-1)) - 1
	terms := &erfcPieces[piece-1023<<(52-pieceShift)]
	high, square := terms[11], float64(a*a)
	rest := horner(terms[:11], a-centre) - math.FMA(a, a, -square)
	t := math.FMA(high-square+rest, math.Log2E, rounder)
	k := t - rounder
	y := scaledExp(math.FMA(-k, ln2High, high)-square+math.FMA(-k, ln2Low, rest), t)
	if math.Signbit(x) {
		return 2 - y
	}
	return y
}
