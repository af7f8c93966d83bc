package special

import "math"

const quickBits = 7

var quickTables = func() (t struct {
	powers [1 << quickBits]uint64
	logs   [1 << quickBits]struct{ inverse, log float64 }
}) {
	for i := range t.powers {
		t.powers[i] = math.Float64bits(math.Exp2(float64(i)/(1<<quickBits))) - uint64(i)<<(52-quickBits)
		t.logs[i].inverse = 1 / (1 + (float64(i)+0.5)/(1<<quickBits))
		t.logs[i].log = -math.Log(t.logs[i].inverse)
	}
	return t
}()

// QuickLog is the logarithm of a positive x that is finite and not subnormal. Its error is below
// 4e-16 plus a rounding of the result. With a table and no division, it is several times as fast as math.Log.
func QuickLog(x float64) float64 {
	bits := math.Float64bits(x)
	entry := &quickTables.logs[bits>>(52-quickBits)%(1<<quickBits)]
	r := math.Float64frombits(bits&(1<<52-1)|1023<<52)*entry.inverse - 1
	s := r * r
	return float64(int(bits>>52)-1023)*math.Ln2 + entry.log + (r + s*((-1./2+r*(1./3))+s*(-1./4+r*(1./5)-s*(1./6))))
}

// QuickExp is the exponential of an x within ±700, with a relative error of about 2e-16·(1 + |x|).
func QuickExp(x float64) float64 {
	const round = 0x1.8p52
	y := float64(x * (math.Log2E * (1 << quickBits)))
	shifted := y + round
	k, r := math.Float64bits(shifted), (y-(shifted-round))*(math.Ln2/(1<<quickBits))
	scale, s := math.Float64frombits(quickTables.powers[k%(1<<quickBits)]+k<<(52-quickBits)), r*r
	return scale + scale*(r+s*((1./2+r*(1./6))+s*(1./24+r*(1./120))))
}
