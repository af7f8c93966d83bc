package distributions

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/stochastic/stochastic/internal/fault"
)

// Family is a parametric family of distributions for [Fit] to choose from. It is immutable.
//
// Each family of this package has the parameters of its constructor, under the same names.
type Family struct{ *definition }

type definition struct {
	name string
	err  error // of the arguments that made the family
	domain
	parameters []parameter
	build      func(params []float64) (Law, error)

	components []Family // of a mixture

	// The rest see only exact points.
	guess func(d *observed) [][]float64       // starts for a search
	solve func(d *observed) (solution, error) // the maximum itself; nil if it takes a search
	// sufficient is set if the likelihood depends only on the mean and the variance of a statistic.
	sufficient *sufficiency
}

type sufficiency struct {
	statistic statistic
	params    func(mean, deviation float64) []float64
}

type parameter struct {
	name  string
	kind  kind
	value float64 // the value of a fixed one, or the scale of an unbounded one if that is not 1
}

func free(name string, k kind) parameter { return parameter{name: name, kind: k} }

// define starts a family. Its parameters are those of the constructor.
func define(name string, within domain, build func([]float64) (Law, error), parameters ...parameter) Family {
	return Family{&definition{name: name, domain: within, parameters: parameters, build: build}}
}

func ofOne[L Law](construct func(a float64) (L, error)) func([]float64) (Law, error) {
	return func(p []float64) (Law, error) { return asLaw(construct(p[0])) }
}

func ofTwo[L Law](construct func(a, b float64) (L, error)) func([]float64) (Law, error) {
	return func(p []float64) (Law, error) { return asLaw(construct(p[0], p[1])) }
}

func ofThree[L Law](construct func(a, b, c float64) (L, error)) func([]float64) (Law, error) {
	return func(p []float64) (Law, error) { return asLaw(construct(p[0], p[1], p[2])) }
}

// guessed completes a family whose maximum takes a search.
func (f Family) guessed(guess func(d *observed) [][]float64) Family {
	f.guess = guess
	return f
}

// solvedBy completes a family that has its own way to the maximum, which is also where a search starts.
func (f Family) solvedBy(solve func(d *observed) (solution, error)) Family {
	f.solve = solve
	return f.guessed(func(d *observed) [][]float64 {
		median, spread := d.middle()
		spread = cmp.Or(spread, math.Abs(median), 1)
		// A search cannot start from the edge of a range, so the second guess has two more points.
		wider := d.weighted(append(slices.Clone(d.x), f.beside(median, -spread), f.beside(median, spread)),
			append(d.allWeights(), d.total/8, d.total/8))
		var guesses [][]float64
		for _, points := range []*observed{d, wider} {
			if s, err := solve(points); err == nil && f.isInterior(s.params) {
				guesses = append(guesses, s.params)
			}
		}
		return guesses
	})
}

// beside returns a value of the domain near x + offset, or else x.
func (m domain) beside(x, offset float64) float64 {
	if m.whole {
		offset = math.Copysign(math.Ceil(math.Abs(offset)), offset)
		x = math.Floor(x)
	}
	if m.holds(x + offset) {
		return x + offset
	}
	return x
}

func (f Family) isInterior(params []float64) bool {
	for i, p := range f.parameters {
		if !fault.IsFinite(p.kind.unbound(params[i])) {
			return false
		}
	}
	return true
}

// byMoments completes a family whose likeliest parameters follow from the moments of the values.
func (f Family) byMoments(params func(mean, deviation float64) []float64) Family {
	f.sufficient = &sufficiency{asIs, params}
	return f.solvedBy(func(d *observed) (solution, error) {
		return solved(params(max(f.lo, min(d.mean, f.hi)), d.deviation)...)
	})
}

// freedom returns the number of parameters that a fit chooses.
func (f Family) freedom() (n int) {
	for _, p := range f.parameters {
		if p.kind != fixed {
			n++
		}
	}
	if slices.ContainsFunc(f.parameters, func(p parameter) bool { return p.kind == share }) {
		n--
	}
	return n
}

// String returns the name of the family, with any parameters that [Family.Fix] has set.
func (f Family) String() string {
	if f.definition == nil {
		return "no family"
	}
	return f.name
}

// MarshalJSON returns an error, since a family holds functions. Store the [Fitted] instead.
func (f Family) MarshalJSON() ([]byte, error) {
	return nil, fail.Invalid("the %v family holds functions, so it cannot be stored", f)
}

// ParamNames returns the names of the parameters, in the order of [Fitted.Params].
func (f Family) ParamNames() (names []string) {
	for i := 0; f.definition != nil && i < len(f.parameters); i++ {
		names = append(names, f.parameters[i].name)
	}
	return names
}

// Fix returns the family of those members whose named parameter has the given value, as in
// GeneralizedParetoFamily.Fix("location", threshold). If there is no such parameter, a fit returns the error.
func (f Family) Fix(name string, value float64) Family {
	if f.definition == nil || f.err != nil {
		return f
	}
	narrower := *f.definition
	narrower.solve, narrower.sufficient = nil, nil
	narrower.name = fmt.Sprintf("%s (%s=%v)", f.name, name, value)
	if f.components != nil {
		narrower.err = fail.Invalid("to fix %q in a mixture, fix it in the family of a component", name)
		return Family{&narrower}
	}
	i := slices.Index(f.ParamNames(), name)
	if i < 0 || f.parameters[i].kind == share || f.parameters[i].kind == fixed {
		narrower.err = fail.Invalid("the %s family has no parameter %q to fix; its parameters are %s",
			f.name, name, strings.Join(f.ParamNames(), ", "))
		return Family{&narrower}
	}
	narrower.err = fail.Number(name, value)
	switch f.parameters[i].kind {
	case lowerEnd:
		narrower.lo, narrower.open = value, false
	case upperEnd:
		narrower.hi = value
	default:
	}
	narrower.parameters = slices.Clone(f.parameters)
	narrower.parameters[i] = parameter{name, fixed, value}
	return Family{&narrower}
}

// SingleFamily returns the family whose only member is the given distribution, which has a density or is
// discrete. [Fit] then gives its log-likelihood, and [GoodnessOfFit] tests it as it stands.
func SingleFamily(law Law) Family {
	f := define(fmt.Sprintf("%T", law), anyNumber, func([]float64) (Law, error) { return law, nil })
	f.err = checkLaw(law)
	if f.err == nil {
		f.domain, f.err = domainOf(law)
	}
	if named, ok := law.(fmt.Stringer); ok && f.err == nil {
		f.name = named.String()
	}
	return f.guessed(func(*observed) [][]float64 { return nil })
}

func domainOf(law Law) (domain, error) {
	if takesEachCount(law) {
		return wholeNumbers(law.Quantile(0), law.Quantile(1)), nil
	}
	p, err := partsOf(runOf(law), law)
	switch {
	case err != nil || p.atoms == nil:
		return anyNumber, err
	case len(p.densities) > 0:
		return anyNumber, fail.Invalid("the distribution has both point masses and a density")
	}
	within := domain{lo: p.atoms.lo, hi: p.atoms.hi}
	within.whole = !slices.ContainsFunc(p.atoms.values, func(x float64) bool { return x != math.Floor(x) })
	if _, isList := law.(*Finite); isList || !within.whole {
		within.levels = p.atoms.values
	}
	return within, nil
}

// isCounting reports whether the member of a family with the given parameters takes only whole numbers.
func isCounting(build func([]float64) (Law, error), params []float64) bool {
	law, err := build(params)
	if err != nil || checkLaw(law) != nil {
		return false
	}
	within, err := domainOf(law)
	return err == nil && within.whole
}

// NewFamily returns a family of your own, of distributions with a density or of counts. Build makes the member with
// the given parameters, or returns an error if they are out of range. The likelihood must be smooth in them.
//
// A fit starts from the given parameters, and measures each on the scale of its start, or of 1 if that is 0, until
// it outgrows that. It may call build from several goroutines at once.
func NewFamily(name string, start []float64, build func(params []float64) (Law, error)) Family {
	start = slices.Clone(start)
	f := define(name, anyNumber, func(params []float64) (Law, error) {
		law, err := build(slices.Clone(params))
		if err == nil && fault.IsNil(law) {
			err = fail.Invalid("the %s family's build returns nil", name)
		}
		return law, err
	})
	for i, value := range start {
		f.parameters = append(f.parameters, parameter{fmt.Sprint(i), unbounded, math.Abs(value)})
	}
	f.err = fail.Finite("start", start)
	if build == nil {
		f.err = fail.Invalid("build is nil")
	}
	if len(start) == 0 {
		f.err = fail.Invalid("the %s family has no start; for one with no parameters, use SingleFamily", name)
	}
	if f.err == nil && isCounting(f.build, start) {
		f.domain = wholeNumbers(-inf, inf)
	}
	return f.guessed(func(*observed) [][]float64 { return [][]float64{slices.Clone(start)} })
}
