package backward

import (
	"math"

	"github.com/stochastic/stochastic/internal/wide"
)

// jet is a shot at a real s ≥ 0 whose quantities are power series in the change of s.
// The series of the logarithm of the transform holds the cumulants, so a small variance is no difference of moments.
type jet struct {
	*Profile
	order
	side, edge int
	s          float64
	slope      series
}

// beginJet starts a jet on a side, whose excursions must have finite moments up to its order.
func (p *Profile) beginJet(side int, s float64, n order) jet {
	e := &p.ends[side]
	j := jet{Profile: p, order: n, side: side, s: s, edge: p.edgeOf(side, e.settled)}
	if s > 0 {
		h := p.begin(side, complex(s, 0), false)
		j.edge, j.slope[0] = h.edge, wide.New(real(h.slope))
	}
	outermost := j.edge == p.edgeOf(side, p.depth(side))
	switch {
	case s > 0 && !outermost: // The boundary condition is forgotten.
	case e.exact:
		j.slope[0] = wide.New(p.exactSlope(side, j.edge))
	case e.period > 0:
		j.floquet()
	default:
		y, order0, margin, time := p.euler(side, j.edge)
		if s > 0 {
			margin += 2 * (j.slope[0].Float()*y - order0)
		} else {
			j.slope[0] = wide.New(order0 / y)
		}
		for k := order(1); k <= n; k++ {
			if k == 1 {
				j.slope[k] = wide.New(time / y)
			}
			for i := order(1); i < k; i++ {
				j.slope[k] = j.slope[k].Add(j.slope[i].Mul(j.slope[k-i]).Times(-y))
			}
			if s > 0 {
				j.slope[k] = j.slope[k].Times(1 / (margin + e.Haste))
			} else {
				j.slope[k] = j.slope[k].Times(1 / (margin + float64(k)*e.Haste))
			}
		}
	}
	return j
}

// floquet sets the slope to the fixed point of the map of one period, term by term.
func (j *jet) floquet() {
	e := &j.ends[j.side]
	across := func(n order, slope series) (logGrowth float64, after series) {
		trial := *j
		trial.order, trial.slope = n, slope
		var growth series
		trial.advanceTo(j.edgeOf(j.side, j.depth(j.side)-e.period), &growth)
		return growth[0].Float(), trial.slope
	}
	logContraction := -math.Abs(e.tilt)
	if j.s > 0 {
		logGrowth, _ := across(0, j.slope)
		logContraction = e.tilt - 2*logGrowth
	} else if e.takes {
		_, sheer := across(0, series{wide.New(1e60 / j.inner(j.side, j.edge).width)})
		j.slope[0] = sheer[0].Times(-math.Expm1(-e.tilt))
	}
	for k := order(1); k <= j.order; k++ {
		_, after := across(k, j.slope)
		j.slope[k] = after[k].Times(-1 / math.Expm1(logContraction))
	}
}

// advanceTo moves to an edge, and adds the logarithm of the growth of u to logGrowth, unless that is nil.
func (j *jet) advanceTo(edge int, logGrowth *series) {
	for ; j.edge != edge && j.run.Live(); j.edge += 1 - 2*j.side {
		j.cross(&j.inner(j.side, j.edge).cell, logGrowth)
	}
}

func (j *jet) cross(c *cell, logGrowth *series) {
	if c.gentle(j.s) {
		j.crossGentle(c, logGrowth)
	} else if !j.crossStiff(c, logGrowth) {
		j.cross(c.half(j.side, 0), logGrowth)
		j.cross(c.half(j.side, 1), logGrowth)
	}
}

func (j *jet) crossGentle(c *cell, logGrowth *series) {
	terms := int(j.order) + 1
	if j.s > 0 {
		terms += seriesTerms
	}
	c.expand(terms)
	var buffer [MaxOrder + 1 + seriesTerms]transfer
	m := buffer[:terms]
	for k := range m {
		m[k] = c.term(j.side, k)
	}
	m[0].uu = 0                                                  // Its 1 is added last.
	for k, z := 0, j.s*c.slow; k <= int(j.order) && z > 0; k++ { // Horner's shift of a polynomial
		for i := terms - 2; i >= k; i-- {
			m[i] = transfer{m[i].uu + z*m[i+1].uu, m[i].uv + z*m[i+1].uv, m[i].vu + z*m[i+1].vu, m[i].vv + z*m[i+1].vv}
		}
	}
	var value, slope, uv, vv series
	for k, power := order(0), one; k <= j.order; k, power = k+1, power.Times(c.slow) {
		value[k], uv[k] = power.Times(m[k].uu), power.Times(m[k].uv*c.width)
		slope[k], vv[k] = power.Times(m[k].vu/c.width), power.Times(m[k].vv)
	}
	j.mulAdd(&value, &uv, &j.slope)
	j.mulAdd(&slope, &vv, &j.slope)
	if logGrowth != nil {
		j.addLog1p(logGrowth, &value)
	} else {
		value[0] = value[0].Add(one)
	}
	j.divide(&slope, &value)
	j.slope = slope
}

// branchSeries holds the series of a cell's branches at its two ends, in the cell's units.
type branchSeries struct {
	slope, inverseGap [2]series
	logGrowth         series
}

// expandBranches solves the equations of [cell.split] order by order, in units of a typical gap.
func (j *jet) expandBranches(c *cell, b *branches) (out branchSeries) {
	a, weight := c.along(j.side)
	unit := 1 / math.Abs(real(b.inverseGap[last/2]))
	var slope, inverseGap [MaxOrder + 1]curve
	var rate, inverse, negativeRate, negativeInverse curve
	for i := range rate {
		slope[0][i], inverseGap[0][i] = scaled(b.slope[i], 1/unit), scaled(b.inverseGap[i], unit)
		rate[i] = complex(a[i], 0) + 2*b.slope[i]
		inverse[i] = 1 / rate[i]
		negativeRate[i], negativeInverse[i] = -rate[i], -inverse[i]
	}
	power := one
	for k := order(0); k <= j.order; k++ {
		if k > 0 {
			var source curve
			for i := range source {
				if k == 1 {
					source[i] = complex(unit*weight[i]/c.slow, 0)
				}
				for l := order(1); l < k; l++ {
					source[i] -= scaled(slope[l][i]*slope[k-l][i], unit)
				}
			}
			slope[k].relax(&rate, &source, &inverse, 0, resolution)
			for i := range source {
				source[i] = 0
				for l := order(1); l <= k; l++ {
					source[i] += scaled(slope[l][i]*inverseGap[k-l][i], 2*unit)
				}
			}
			inverseGap[k].relax(&negativeRate, &source, &negativeInverse, 0, resolution)
			power = power.Times(c.slow).Times(1 / (unit * unit))
		}
		for end := range 2 {
			out.slope[end][k] = power.Times(real(slope[k][end*last]) * unit)
			out.inverseGap[end][k] = power.Times(real(inverseGap[k][end*last]) / unit)
		}
		out.logGrowth[k] = power.Times(real(slope[k].total()) * unit)
	}
	return out
}

// crossStiff is the second half of [shot.cross], on series. It reports whether the cell is stiff.
func (j *jet) crossStiff(c *cell, logGrowth *series) bool {
	var found branches
	if !c.split(j.side, complex(j.s, 0), &found) {
		return false
	}
	b := j.expandBranches(c, &found)
	var second, lead, growth series
	j.addScaled(&b.slope[0], -c.width, &j.slope)
	j.mulAdd(&second, &b.slope[0], &b.inverseGap[0])
	var first series
	j.addScaled(&first, -1, &second)
	excess := first
	first[0] = first[0].Add(one)

	lead[0] = wide.New(outward(j.side) * c.tilt)
	j.addScaled(&lead, -2, &b.logGrowth)
	narrowing := b.inverseGap[1]
	j.divide(&narrowing, &b.inverseGap[0])
	lead[0] = lead[0].Add(wide.New(narrowing[0].Log()))
	j.addLog(&lead, &narrowing)

	gap := series{one}
	j.divide(&gap, &b.inverseGap[1])
	slope, sign := b.slope[1], -1.0
	if second[0].Log()+lead[0].Float() > first[0].Log() {
		first, second, sign = second, first, 1
		j.addScaled(&slope, -1, &gap)
		j.addScaled(&growth, 1, &lead)
		j.addScaled(&lead, -2, &growth)
		growth[0] = growth[0].Add(wide.New(first[0].Log()))
		j.addLog(&growth, &first)
	} else {
		j.addLog1p(&growth, &excess)
	}
	var ratio, pull series
	factor := j.exp(&lead)
	j.mulAdd(&ratio, &second, &factor)
	j.divide(&ratio, &first)
	j.mulAdd(&pull, &gap, &ratio)
	j.addLog1p(&growth, &ratio)
	j.divide(&pull, &ratio)
	j.addScaled(&slope, sign, &pull)
	j.slope = series{}
	j.addScaled(&j.slope, 1/c.width, &slope)
	if logGrowth != nil {
		j.addScaled(logGrowth, 1, &growth)
		j.addScaled(logGrowth, 1, &b.logGrowth)
	}
	return true
}

// logTransformSeries returns the series about s of the logarithm of the transform at the end of a side,
// which must take particles. If they never arrive there, only the order 0 at s = 0 has a meaning.
func (p *Profile) logTransformSeries(wall int, s float64, n order) (k series) {
	j := p.beginJet(1-wall, s, n)
	j.advanceTo(p.start, nil)
	var logGrowth series
	j.advanceTo(p.edgeOf(wall, p.ends[wall].settled), &logGrowth)
	if !p.ends[wall].exact && p.run.Live() {
		beyond := p.beginJet(wall, 0, 0)
		n.divide(&j.slope, &beyond.slope)
		n.addLog1p(&logGrowth, &j.slope)
	}
	n.addScaled(&k, -1, &logGrowth)
	return k
}
