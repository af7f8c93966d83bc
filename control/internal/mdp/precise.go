package mdp

import (
	"math"
	"math/big"
	"slices"

	"github.com/stochastic/stochastic/internal/vec"
)

// Where a policy can circle for 10³⁰ moves, the choices on its way turn on the thirtieth digit of the values.
// This file holds policy iteration in as many digits as that takes.

// The limits on the bits of a number, the work in products of two words, and the bytes of an elimination.
const maxBits, maxWork, maxBytes = 1 << 14, 1e10, 1 << 29

// precise is policy iteration in numbers of some precision.
type precise struct {
	*solver
	bits uint
	work float64
	tilt float64 // the share of its magnitude that is added to each cost
}

// extendPrecision returns a better answer than a if it can. It doubles the precision until that is enough.
func (s *solver) extendPrecision(a answer) (answer, error) {
	stored := s.storedError()
	if s.Tolerance > 0 && s.Tolerance*s.scale < stored*vec.Largest(a.value) {
		return a, nil
	}
	horizon := 2 * stored / boundPerStep
	if s.sign == 0 { // Cancellation magnifies the stored error, but no horizon excuses the loss of most digits.
		horizon = max(horizon, min(a.horizon, relativeBound/boundPerStep))
	}
	p := precise{solver: s.fork()}
	for p.bits = 256; p.bits <= maxBits && p.goesOn(0) && !p.spent(); p.bits *= 2 {
		b, found := p.enclose(stored)
		b.horizon = horizon
		if found && s.judge(b, s.sign) == nil {
			return b, s.live()
		}
	}
	return a, s.live()
}

// storedError bounds the relative error of the expected visits to a state that comes from the three roundings of each
// stored probability. By the Markov chain tree theorem, they are a ratio of sums of products of n probabilities.
// See O'Cinneide (1993), "Entrywise perturbation theory and error analysis for Markov chains".
func (m *Process) storedError() float64 { return 8 * float64(m.States()+1) * roundoff }

// margin returns a cost that takes half of the digits.
func (p *precise) margin() *big.Float {
	return p.number(0).SetMantExp(p.number(p.costs.largest()), -int(p.bits/2))
}

// goesOn counts some products, each with the overhead of a big.Float, and reports whether more may follow.
func (p *precise) goesOn(products int) bool {
	p.work += float64(products) * float64(100+p.bits*p.bits/4096)
	return p.work < maxWork && !p.float64Only && p.run.Live()
}

func (p *precise) number(x float64) *big.Float { return new(big.Float).SetPrec(p.bits).SetFloat64(x) }

// price returns the tilted cost of an action.
func (p *precise) price(row int32) *big.Float {
	cost := p.number(math.Abs(p.cost[row]))
	cost.Mul(cost, big.NewFloat(p.tilt))
	return cost.Add(cost, big.NewFloat(p.cost[row]))
}

// enclose makes every step cheaper by a margin, and by the stored error of its cost's visits. The optimum is then
// a subsolution for the true process. The total of its policy, with every step dearer instead, is a supersolution.
func (p *precise) enclose(stored float64) (a answer, found bool) {
	margin := p.margin()
	p.tilt = -stored
	lower := p.optimize(p.number(0).Neg(margin))
	if lower == nil {
		return a, false
	}
	p.tilt = 0
	value := p.evaluate(p.number(0))
	p.tilt = stored
	upper := p.evaluate(margin)
	if value == nil || upper == nil || !p.certify(lower, -stored, margin) || !p.certify(upper, stored, margin) {
		return a, false
	}
	a = answer{value: make([]float64, len(value)), bounds: make([]float64, len(value)), policy: slices.Clone(p.policy)}
	for s, x := range value {
		below, _ := p.number(0).Sub(x, lower[s]).Float64()
		above, _ := p.number(0).Sub(upper[s], x).Float64()
		a.value[s], _ = x.Float64()
		off := max(math.Abs(below), math.Abs(above))
		a.bounds[s] = off*(1+4*roundoff) + 2*roundoff*math.Abs(a.value[s]) + negligible
	}
	return a, vec.AllFinite(a.value)
}

// certify checks that v is a subsolution for costs that are tilted down, or else a supersolution for the policy.
// Each advantage must clear a quarter of the margin, which exceeds its rounding.
func (p *precise) certify(v []*big.Float, tilt float64, margin *big.Float) bool {
	clearance := p.number(0).SetMantExp(margin, -2)
	size := p.number(0).SetMantExp(margin, int(p.bits)-40) // A row has fewer than 2³¹ terms.
	p.tilt = tilt
	for state, row := range p.actions {
		if state == p.end || tilt > 0 && row != p.policy[state] {
			continue
		}
		excess := p.advantage(state, row, v)
		if tilt > 0 {
			excess.Neg(excess)
		}
		if p.number(0).Abs(v[state]).Cmp(size) > 0 || excess.Cmp(clearance) < 0 {
			return false
		}
	}
	return p.run.Live()
}

// advantage is [bellman.advantage].
func (p *precise) advantage(state, row int32, v []*big.Float) *big.Float {
	next, prob := p.row(row)
	sum, term, factor := p.number(0), p.number(0), p.number(0)
	for k, j := range next {
		sum.Add(sum, term.Mul(term.Sub(v[j], v[state]), factor.SetFloat64(prob[k])))
	}
	sum.Mul(sum, factor.SetFloat64(p.discount))
	sum.Sub(sum, term.Mul(v[state], factor.SetFloat64(p.leak)))
	p.goesOn(len(next) + 2)
	return sum.Add(sum, p.price(row))
}

// optimize improves the policy with a negative extra added to each cost, and returns its values. It returns nil, and
// leaves a policy that ends, if the precision or the work runs out or if circling comes to pay.
func (p *precise) optimize(extra *big.Float) []*big.Float {
	bar := p.number(0).SetMantExp(extra, -1)
	bar.Neg(bar) // Without the extra, the advantage of the policy's own actions is twice this.
	for v := p.evaluate(extra); v != nil; {
		held, least := slices.Clone(p.policy), bar
		for state, row := range p.actions {
			if row == p.first[state] {
				least = bar
			}
			excess := p.advantage(state, row, v)
			if state == p.end || excess.Cmp(least) >= 0 {
				continue
			}
			if row == held[state] { // It fails its own equation.
				copy(p.policy, held)
				return nil
			}
			least, p.policy[state] = excess, row
		}
		if slices.Equal(held, p.policy) {
			return v
		}
		p.iterations++
		v = p.evaluate(extra)
		if v == nil || p.spent() {
			copy(p.policy, held)
			break
		}
	}
	return nil
}

// extendAverage is [solver.extendPrecision] for a gain that is common to all states. Its relative values are the
// totals under a chance of ending that takes a quarter of the digits, and their advantages enclose the gain.
func (s *solver) extendAverage(a answer, lasting []bool) (answer, error) {
	p := precise{solver: s.fork()}
	p.end = none
	for p.bits = 512; p.bits <= 4096 && p.goesOn(0) && !p.spent() && s.judge(a, s.sign) != nil; p.bits *= 2 {
		p.leak = math.Ldexp(1, -int(p.bits/4))
		margin := p.margin()
		v := p.optimize(p.number(0).Neg(margin))
		if v == nil {
			continue
		}
		p.leak = 0
		lo, hi, bias := math.Inf(1), math.Inf(-1), make([]float64, len(v))
		for state, row := range p.actions {
			excess, _ := p.advantage(state, row, v).Float64()
			if lasting == nil || lasting[row] {
				lo = min(lo, excess)
			}
			if row == p.policy[state] {
				hi = max(hi, excess)
				bias[state], _ = p.number(0).Sub(v[state], v[0]).Float64()
			}
		}
		size := max(-lo, hi)
		if s.sign == 0 {
			size = s.costs.largest()
		}
		rounding, _ := margin.Float64()
		doubt := s.storedError()*size + rounding + negligible
		if b := p.averageAnswer((lo+hi)/2, lo-doubt, hi+doubt, bias); b.bounds[0] < a.bounds[0] {
			a = b
			a.policy = slices.Clone(p.policy)
		}
		if hi-lo+rounding < s.storedError()*size+negligible { // More digits would not help.
			break
		}
	}
	return a, s.live()
}
