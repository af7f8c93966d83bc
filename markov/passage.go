package markov

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/stochastic/stochastic/internal/fault"
	"github.com/stochastic/stochastic/internal/matrix"
)

// PassageTimes returns the mean number of steps from each state to each other: column j
// is [Chain.HittingTimes] for j, with the same accuracy. So the diagonal is 0, and an entry
// is +Inf where arrival is not certain. It takes time proportional to states³, on up to 8192.
func (c *Chain) PassageTimes() (*mat.Dense, error) {
	if err := c.checkDense("PassageTimes"); err != nil {
		return nil, err
	}
	n, f := c.p.N, c.fates()
	times := mat.NewDense(n, n, matrix.Constant(n*n, math.Inf(1)))
	for _, class := range c.Classes() {
		if class.Closed && len(class.States) > 1 && f.passageInto(times, class.States) {
			continue
		}
		for _, j := range class.States {
			target, _ := c.mark("", []int{j})
			column, err := f.times(target)
			if err != nil {
				return nil, err
			}
			times.SetCol(j, column)
		}
	}
	return times, nil
}

// passageInto fills the columns of a closed class, and reports whether the range of a float64 was enough.
func (f fates) passageInto(times *mat.Dense, class []int) bool {
	target, _ := f.mark("", class)
	_, canFail := f.of(target, nil)
	states := append(where(f.p.N, func(i int) bool { return !canFail[i] && !target[i] }), class...)
	place, rates := make([]int, f.p.N), matrix.NewDense(len(states), len(states))
	for at, i := range states {
		place[i] = at
	}
	for at, i := range states {
		cols, vals := f.p.Row(i)
		row := rates.Row(at)
		for k, j := range cols {
			row[place[j]] += vals[k]
		}
	}
	found := matrix.PassageTimes(rates, len(states)-len(class))
	if !(floats.Sum(found.Data) < 1e290) {
		return false
	}
	for at, i := range states {
		row := times.RawRowView(i)
		for k, time := range found.Row(at) {
			row[class[k]] = time
		}
	}
	return true
}

// Kemeny returns Kemeny's constant: the mean number of steps to a target drawn from the
// stationary law, which is the same from every recurrent state. A target that is the start
// takes 0 steps; texts that count its return time get 1 more. The limit is 8192 states.
func (c *Chain) Kemeny() (float64, error) {
	if err := c.checkDense("Kemeny"); err != nil {
		return 0, err
	}
	_, p, law, err := c.recurrent()
	if err != nil {
		return 0, err
	}
	// With N the visits before the likeliest state, it is trace N − πN1, which cancels little.
	root := floats.MaxIdx(law)
	others := where(p.N, func(i int) bool { return i != root })
	inner, exit := p.Restrict(others, nil)
	visits, terms := inner.Dense(), make([]float64, len(others))
	matrix.Fundamental(visits, exit)
	for k, i := range others {
		terms[k] = visits.Row(k)[k] - law[i]*matrix.Sum(visits.Row(k))
	}
	return inRange("Kemeny's constant", matrix.Sum(terms))
}

func inRange(name string, x float64) (float64, error) {
	if !fault.IsFinite(x) {
		return 0, fail.TooLarge("%s passes the range of a float64", name)
	}
	return x, nil
}

// AsymptoticVariance returns σ², such that the average of f over t steps has a variance
// that tends to σ²/t. Dividing it by the stationary variance of f gives the number of
// steps that are worth one independent sample.
func (c *Chain) AsymptoticVariance(f []float64) (float64, error) {
	if err := cmp.Or(c.check(), checkValues("f", f, c.States())); err != nil {
		return 0, err
	}
	states, p, law, err := c.recurrent()
	if err != nil {
		return 0, err
	}
	f, root := gather(f, states), floats.MaxIdx(law)
	_, exponent := math.Frexp(floats.Norm(f, math.Inf(1)))
	for i := range f {
		f[i] = math.Ldexp(f[i], -exponent)
	}
	floats.AddConst(-f[root], f)
	floats.AddConst(-matrix.Dot(law, f), f)

	// The excess is the sum of f until the chain is at the root. It is solved for each sign of f.
	system, excess := matrix.Without(p, root), make([]float64, p.N)
	for _, sign := range [...]float64{1, -1} {
		part := slices.Clone(f)
		for k := range part {
			part[k] = max(0, sign*part[k])
		}
		x, err := system.Solve(matrix.Right, part)
		if err != nil {
			return 0, fail.Wrap(err)
		}
		floats.AddScaled(excess, sign, x)
	}

	// The sum of f differs little from a martingale, with these increments.
	terms := make([]float64, p.N)
	p.Each(func(i, j int, prob float64) {
		increment := excess[j] - excess[i] + f[i]
		terms[i] += law[i] * prob * increment * increment
	})
	return inRange("the variance", math.Ldexp(matrix.Sum(terms), 2*exponent))
}
