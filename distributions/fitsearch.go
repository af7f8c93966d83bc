package distributions

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/stochastic/stochastic/internal/ascent"
	"github.com/stochastic/stochastic/internal/fault"
	"github.com/stochastic/stochastic/internal/vec"
)

// kind is the range of a parameter, and the way that the likelihood depends on it.
type kind int

const (
	fixed       kind = iota
	unbounded        // a number with no unit
	location         // a number whose unit is the next parameter
	perLocation      // a number in 1 over the unit of the data
	magnitude        // above 0
	chance           // from 0 to 1
	share            // one of some chances that add up to 1

	// The likelihood is not smooth in the rest.
	lowerEnd
	upperEnd
	kink
	wholeNumber
)

func (k kind) isSmooth() bool { return k != fixed && k < lowerEnd }

// optimizer maximises the likelihood of any family: by Newton's method in the smooth parameters, on a scale where they
// have no bounds, and by a golden-section search of the profile likelihood in the others.
type optimizer struct {
	Family
	data   *observed
	params []float64 // the best so far
	smooth []int     // the indices of Newton's parameters
	spread float64   // of the data
}

func (f Family) newOptimizer(d *observed, params []float64) *optimizer {
	s := &optimizer{Family: f, data: d, params: slices.Clone(params), spread: 1}
	if points := d.standIns(f.domain); len(points.x) > 0 {
		median, spread := points.middle()
		s.spread = cmp.Or(spread, math.Abs(median), 1)
	}
	pivot := -1 // The greatest share follows from the others.
	for i, p := range f.parameters {
		if p.kind == share && (pivot < 0 || params[i] > params[pivot]) {
			pivot = i
		}
	}
	for i, p := range f.parameters {
		if p.kind.isSmooth() && i != pivot && fault.IsFinite(p.kind.unbound(params[i])) {
			s.smooth = append(s.smooth, i)
		}
	}
	return s
}

// scalesAt returns a change that matters in each of Newton's parameters.
func (s *optimizer) scalesAt(params []float64) []float64 {
	scales := vec.Constant(len(s.smooth), 1)
	for k, i := range s.smooth {
		switch p := s.parameters[i]; p.kind {
		case location:
			scales[k] = params[i+1]
		case perLocation:
			scales[k] = 1 / s.spread
		case unbounded:
			scales[k] = max(cmp.Or(p.value, 1), math.Abs(params[i]))
		default:
		}
	}
	return scales
}

// unbound returns a parameter on the unconstrained scale of Newton's method: its logarithm or its logit.
func (k kind) unbound(value float64) float64 {
	switch k {
	case magnitude, share:
		return math.Log(value)
	case chance:
		return math.Log(value) - math.Log1p(-value)
	default:
		return value
	}
}

// with returns the parameters at a point on Newton's scale.
func (s *optimizer) with(point []float64) []float64 {
	params, shares := slices.Clone(s.params), 0.0
	for k, i := range s.smooth {
		switch s.parameters[i].kind {
		case magnitude, share:
			params[i] = math.Exp(point[k])
		case chance:
			params[i] = 1 / (1 + math.Exp(-point[k]))
		default:
			params[i] = point[k]
		}
	}
	for i, p := range s.parameters {
		if p.kind == share {
			shares += params[i]
		}
	}
	for i, p := range s.parameters {
		if p.kind == share {
			params[i] /= shares
		}
	}
	return params
}

// newton returns the maximum over the smooth parameters.
func (s *optimizer) newton() (ascent.Summit, error) {
	start := make([]float64, len(s.smooth))
	for k, i := range s.smooth {
		start[k] = s.parameters[i].kind.unbound(s.params[i])
	}
	const slack = 1e-3 // of the whole log-likelihood: a twentieth of a standard error
	f := func(point []float64) float64 {
		if !s.data.run.Live() {
			return nan
		}
		return s.logLikelihood(s.data, s.with(point))
	}
	// Newton's method takes for flat what changes little over many scales, so it goes on if it has outgrown them.
	summit, scales := ascent.Summit{At: start}, s.scalesAt(s.params)
	var err error
	for outgrown := true; outgrown; {
		summit, err = ascent.Newton(f, summit.At, scales, ascent.Rounding, slack/s.data.size())
		reached := s.scalesAt(s.with(summit.At))
		outgrown = !slices.EqualFunc(reached, scales, func(now, before float64) bool { return !(now > 2*before) })
		scales = reached
	}
	if err != nil {
		err = fmt.Errorf("%w of the %s family; it ended at %.4g", fail.Wrap(err), s.name, s.with(summit.At))
	}
	return summit, cmp.Or(s.data.run.Err(), err)
}

// profile returns the greatest log-likelihood over the smooth parameters, and over the rough ones that are listed.
// It leaves the parameters there.
func (s *optimizer) profile(rough []int) (float64, error) {
	if len(rough) == 0 {
		summit, err := s.newton()
		if err != nil {
			return -inf, err
		}
		s.params = s.with(summit.At)
		return summit.Value, nil
	}
	i, kind := rough[0], s.parameters[rough[0]].kind
	along := s.along(i, rough[1:])
	if len(s.data.x) > 0 && (kind == lowerEnd || kind == upperEnd) {
		// The maximum is mostly at the last value, so starting there saves time.
		last := slices.Min(s.data.x)
		if kind == upperEnd {
			last = slices.Max(s.data.x)
		}
		if along(last) >= along(s.params[i]) {
			s.params[i] = last
		}
	}
	s.params[i] = ascent.Golden(along, s.params[i], s.spread, kind == wholeNumber)
	return s.profile(rough[1:])
}

// along returns the profile as a function of one parameter. That leaves the search as it is.
func (s *optimizer) along(i int, rough []int) func(float64) float64 {
	return func(value float64) float64 {
		trial := *s
		trial.params = slices.Clone(s.params)
		trial.params[i] = value
		height, _ := trial.profile(rough) // It is −Inf where there is no maximum.
		return height
	}
}

func (s *optimizer) rough() (indices []int) {
	for i, p := range s.parameters {
		if p.kind >= lowerEnd {
			indices = append(indices, i)
		}
	}
	return indices
}

// climb returns the likeliest parameters.
func (s *optimizer) climb() (solution, error) {
	_, err := s.profile(s.rough())
	return solution{params: s.params}, err
}

// assess returns the parameters, which are at or near the maximum, with their errors.
func (s *optimizer) assess() (solution, error) {
	summit, err := s.newton()
	if err != nil {
		return solution{}, err
	}
	result := solution{s.params, summit.Errors(s.with, s.scalesAt(s.with(summit.At))), summit.Value, nil}
	if s.solve == nil || len(s.data.lo) > 0 {
		result.params = s.with(summit.At)
	}
	for i, p := range s.parameters {
		switch {
		case p.kind >= lowerEnd:
			// At two standard errors a regular log-likelihood has fallen by 2. That of an end falls at the true
			// value by an exponential amount, which is as seldom above this.
			drop := 2.0
			if p.kind == lowerEnd || p.kind == upperEnd {
				drop = -math.Log(math.Erfc(math.Sqrt2))
			}
			width := ascent.Width(s.along(i, nil), s.params[i], s.spread, drop/s.data.total, p.kind == wholeNumber)
			result.errors[i] = width / 2 * math.Sqrt(s.data.total)
		case p.kind.isSmooth() && !fault.IsFinite(p.kind.unbound(s.params[i])):
			result.errors[i] = inf
		}
	}
	return result, s.data.run.Err()
}

// typical returns parameters that need no data.
func (f Family) typical() []float64 {
	params := vec.Constant(len(f.parameters), 1)
	for i, p := range f.parameters {
		switch p.kind {
		case unbounded, location, perLocation, lowerEnd, kink:
			params[i] = 0
		case chance, share:
			params[i] = 0.5
		default:
		}
	}
	return params
}

// widen doubles a parameter named scale and moves the ends of the support out by a step. It reports whether
// there were any to fit.
func (f Family) widen(params []float64, step float64) (changed bool) {
	for i, p := range f.parameters {
		switch {
		case p.kind == lowerEnd:
			params[i] -= min(step, (params[i]-f.lo)/2)
		case p.kind == upperEnd:
			params[i] += step
		case p.kind != fixed && p.name == "scale":
			params[i] *= 2
		default:
			continue
		}
		changed = true
	}
	return changed
}
