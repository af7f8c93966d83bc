package backward

import (
	"math"

	"github.com/stochastic/stochastic/internal/numeric"
	"github.com/stochastic/stochastic/internal/special"
	"github.com/stochastic/stochastic/internal/wide"
)

// Outcome describes the ends at one wall.
type Outcome struct {
	LogShare       float64 // the logarithm of their probability
	Mean, Variance float64 // of their time
	k              series
}

// Outcome returns the ends at a wall under a rate of decay. Moments above the n-th are left at +Inf.
func (p *Profile) Outcome(wall int, decay float64, n int) Outcome {
	o := Outcome{LogShare: math.Inf(-1), Mean: math.Inf(1), Variance: math.Inf(1)}
	if !p.Reached(wall) {
		return o
	}
	if decay == 0 {
		n = p.finiteOrder(1-wall, n)
	}
	o.k = p.logTransformSeries(wall, decay, order(n))
	o.LogShare = min(0, o.k[0].Float())
	if n > 0 {
		o.Mean = -o.k[1].Float()
	}
	if n > 1 {
		o.Variance = 2 * o.k[2].Float()
	}
	return o
}

// LogNever returns the logarithm of the probability that no wall is ever reached, without decay.
func (p *Profile) LogNever() float64 {
	if !p.Reached(0) && !p.Reached(1) {
		return 0
	}
	for side := range p.ends {
		if p.Escapes(side) {
			return min(0, p.logTransformSeries(side, 0, 0)[0].Float())
		}
	}
	return math.Inf(-1)
}

// finite reports whether the n-th moment of the time is finite without decay.
func (p *Profile) finite(n int) bool {
	return (p.Reached(0) || p.Reached(1)) && !p.Escapes(0) && !p.Escapes(1) &&
		p.finiteOrder(0, n) == n && p.finiteOrder(1, n) == n
}

// atWalls returns the mean of τⁿ·exp(−s·τ) over the ends at the walls.
func (p *Profile) atWalls(s float64, n int) (sum wide.Number) {
	for wall := range p.ends {
		if p.Reached(wall) {
			k := p.logTransformSeries(wall, s, order(n))
			sum = sum.Add(order(n).exp(&k)[n].Times(math.Gamma(float64(n+1)) * float64(1-2*(n%2))))
		}
	}
	return sum
}

// Moment returns the n-th moment of the time until the end, at a wall or by decay, for n from 1 to [MaxOrder].
func (p *Profile) Moment(n int, decay float64) float64 {
	if decay == 0 {
		if !p.finite(n) {
			return math.Inf(1)
		}
		return p.atWalls(0, n).Float()
	}
	// The moments obey mₖ = k·(mₖ₋₁ − what ends at the walls)/decay, which serves while it cancels few digits.
	moment, loss := 1.0, 1.0
	for k := range n {
		rest := moment - p.atWalls(decay, k).Float()
		moment, loss = rest*float64(k+1)/decay, loss*math.Abs(moment/rest)
	}
	if loss < 1e3 {
		return moment
	}
	// Otherwise, a path that would end at τ adds n·τⁿ·∫ θⁿ⁻¹·exp(−θ·decay·τ) dθ from 0 to 1, which is positive.
	term := func(logTheta float64) float64 {
		return special.Exp(p.atWalls(decay*math.Exp(logTheta), n).Log() + float64(n)*logTheta)
	}
	sum, gentle := 0.0, 0.0 // Below the rate gentle, the integrand is close to a power of θ.
	if p.finite(n) && n < MaxOrder && p.finite(n+1) {
		gentle = 0.1 * p.atWalls(0, n).Div(p.atWalls(0, n+1)).Float()
	}
	for from := 0.0; decay*math.Exp(from) > 1e-290 && p.run.Live(); from = 2*from - 4 {
		s := decay * math.Exp(from)
		if s < gentle {
			inTheta := func(theta float64) float64 { return term(math.Log(theta)) / theta }
			sum += numeric.Integrate(p.run, inTheta, []float64{0, math.Exp(from)}, 1e-11, 40).Value
			break
		}
		// The paths that the lower rates leave out would add no more than they do with no decay, or with no wall.
		if p.finite(n) && special.Exp(p.atWalls(0, n).Log()+float64(n)*from) < 1e-12*sum ||
			special.Exp(p.logLater(s)-float64(n)*math.Log(decay))*math.Gamma(float64(n+1)) < 1e-12*sum {
			break
		}
		sum += numeric.Integrate(p.run, term, []float64{max(2*from-4, math.Log(1e-295/decay)), from}, 1e-11, 40).Value
	}
	return float64(n)*sum + special.Exp(p.LogNever()+special.LogFactorial(float64(n))-float64(n)*math.Log(decay))
}

// logLater returns the logarithm of the probability of reaching a wall, but only after a decay at the rate s.
func (p *Profile) logLater(s float64) float64 {
	log := math.Inf(-1)
	for wall := range p.ends {
		if p.Reached(wall) {
			whole, sooner := p.Outcome(wall, 0, 0).LogShare, p.Outcome(wall, s, 0).LogShare
			log = special.LogAdd(log, whole+special.Log(max(0, -math.Expm1(sooner-whole))))
		}
	}
	return log
}

// Summary returns the mean and the variance of the time until the end, given both outcomes to the second order.
func (p *Profile) Summary(outcomes [2]Outcome, decay float64) (mean, variance float64) {
	if decay > 0 {
		mean = p.Moment(1, decay)
		return mean, max(0, p.Moment(2, decay)-mean*mean)
	}
	if !p.finite(1) {
		return math.Inf(1), math.Inf(1)
	}
	var shares [2]wide.Number
	var first, second wide.Number
	for wall, o := range outcomes {
		if p.Reached(wall) {
			shares[wall] = wide.Exp(o.LogShare)
			first, second = first.Add(shares[wall].Mul(o.k[1])), second.Add(shares[wall].Mul(o.k[2]).Times(2))
		}
	}
	if !p.finite(2) {
		return -first.Float(), math.Inf(1)
	}
	apart := outcomes[0].k[1].Add(outcomes[1].k[1].Neg())
	return -first.Float(), second.Add(apart.Mul(apart).Mul(shares[0]).Mul(shares[1])).Float()
}
