package distributions

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/stochastic/stochastic/internal/stored"
)

// This file gives their text and their JSON to the finite distributions, the sums, the processes and the results.

type listedParams struct {
	Values  []float64       `json:"values"`
	Weights []float64       `json:"weights"`
	Ends    *[2]float64     `json:"ends,omitempty"` // if negligible tails were left out
	Tiny    map[int]float64 `json:"tiny,omitempty"` // the logarithm of each probability that is too small to compute
}

func (d *listed) params() listedParams {
	s := listedParams{Values: d.values, Weights: d.allWeights(), Tiny: d.logTiny}
	if n := len(d.values); n > 0 && (d.lo != d.values[0] || d.hi != d.values[n-1]) {
		s.Ends = &[2]float64{d.lo, d.hi}
	}
	return s
}

func (s listedParams) finite() (*Finite, error) {
	n := len(s.Values)
	if len(s.Weights) != n {
		return nil, fail.Invalid("there are %d values and %d weights", n, len(s.Weights))
	}
	if err := cmp.Or(fail.Finite("values", s.Values), fail.Weights("weights", s.Weights)); err != nil {
		return nil, err
	}
	d := &Finite{listed{values: s.Values, weights: s.Weights, logTiny: map[int]float64{}}}
	if err := fail.Number("the sum of the weights", d.normalize()); err != nil {
		return nil, err
	}
	for i, log := range s.Tiny {
		if i < 0 || i >= n || !(math.Abs(math.Exp(log)-d.p[i]) <= 1e-9*d.p[i]+1e-307) || log == -inf {
			return nil, fail.Invalid("%v is not the logarithm of the probability of value %d", log, i)
		}
		d.logTiny[i] = log
	}
	for i, x := range s.Values {
		if i > 0 && x <= s.Values[i-1] {
			return nil, fail.Invalid("the stored values must increase, but %v follows %v", x, s.Values[i-1])
		}
		if _, known := d.logTiny[i]; d.p[i] == 0 && !known {
			return nil, fail.Invalid("the stored value %v has probability 0", x)
		}
	}
	if s.Ends != nil {
		if !(s.Ends[0] <= d.lo && s.Ends[1] >= d.hi) {
			return nil, fail.Invalid("the ends %v do not enclose the values", *s.Ends)
		}
		d.lo, d.hi = s.Ends[0], s.Ends[1]
	}
	return d, nil
}

func (s listedParams) categorical() (*Categorical, error) {
	if i := slices.IndexFunc(s.Values, func(x float64) bool { return x < 0 || x != math.Floor(x) }); i >= 0 {
		return nil, fail.Invalid("values[%d] is %v; need a whole number ≥ 0", i, s.Values[i])
	}
	d, err := s.finite()
	return (*Categorical)(d), err
}

var finiteForm = newForm("Finite", func(d Finite) listedParams { return d.params() }, listedParams.finite)

// String returns "Finite(values=[…], weights=[…])", with long lists cut short.
func (d Finite) String() string { return finiteForm.text(d) }

// MarshalJSON stores the values and their weights in a versioned form.
func (d Finite) MarshalJSON() ([]byte, error) { return finiteForm.marshal(d) }

// UnmarshalJSON checks them, and gives back the same distribution to the last bit.
func (d *Finite) UnmarshalJSON(data []byte) error { return finiteForm.unmarshal(data, d) }

var categoricalForm = newForm("Categorical",
	func(d Categorical) listedParams { return d.params() }, listedParams.categorical)

// String returns "Categorical(values=[…], weights=[…])", for the indices that are possible.
func (d Categorical) String() string { return categoricalForm.text(d) }

// MarshalJSON stores the possible indices and their weights in a versioned form.
func (d Categorical) MarshalJSON() ([]byte, error) { return categoricalForm.marshal(d) }

// UnmarshalJSON checks them, and gives back the same distribution to the last bit.
func (d *Categorical) UnmarshalJSON(data []byte) error { return categoricalForm.unmarshal(data, d) }

type sumParams struct {
	X Law `json:"x"`
	Y Law `json:"y"`
}

func (s sumParams) build() (*sum, error) {
	law, err := Sum(s.X, s.Y)
	d, ok := law.(*sum)
	if err == nil && !ok {
		err = fail.Invalid("this sum is stored as %v", law)
	}
	return d, err
}

var sumForm = newForm("Sum", func(d sum) sumParams { return sumParams{d.x, d.y} }, sumParams.build)

func (d *sum) String() string                  { return sumForm.text(*d) }
func (d *sum) MarshalJSON() ([]byte, error)    { return sumForm.marshal(*d) }
func (d *sum) UnmarshalJSON(data []byte) error { return sumForm.unmarshal(data, d) }

type repeatedParams struct {
	Law Law `json:"law"`
	N   int `json:"n"`
}

func (s repeatedParams) build() (*repeated, error) {
	law, err := SumOf(s.Law, s.N)
	d, ok := law.(*repeated)
	if err == nil && !ok {
		err = fail.Invalid("this sum is stored as %v", law)
	}
	return d, err
}

var repeatedForm = newForm("SumOf",
	func(d repeated) repeatedParams { return repeatedParams{d.law, d.n} }, repeatedParams.build)

func (d *repeated) String() string                  { return repeatedForm.text(*d) }
func (d *repeated) MarshalJSON() ([]byte, error)    { return repeatedForm.marshal(*d) }
func (d *repeated) UnmarshalJSON(data []byte) error { return repeatedForm.unmarshal(data, d) }

type negatedParams struct {
	Law Law `json:"law"`
}

func (s negatedParams) build() (*negated, error) {
	if _, isDiscrete := s.Law.(discrete); isDiscrete {
		return nil, fail.Invalid("a stored negation holds %v; need a distribution with a density", s.Law)
	}
	return &negated{s.Law}, checkLaw(s.Law)
}

var negatedForm = newForm("Negated",
	func(d negated) negatedParams { return negatedParams{d.Law} }, negatedParams.build)

func (d *negated) String() string                  { return fmt.Sprint("−", d.Law) }
func (d *negated) MarshalJSON() ([]byte, error)    { return negatedForm.marshal(*d) }
func (d *negated) UnmarshalJSON(data []byte) error { return negatedForm.unmarshal(data, d) }

func pointerTo[T any](value T, err error) (*T, error) { return &value, err }

var poissonProcessForm = newForm("PoissonProcess",
	func(a PoissonProcess) exponentialParams { return exponentialParams{a.rate} },
	func(s exponentialParams) (*PoissonProcess, error) { return pointerTo(NewPoissonProcess(s.Rate)) })

// String returns "PoissonProcess(rate=…)".
func (a PoissonProcess) String() string { return poissonProcessForm.text(a) }

// MarshalJSON stores the rate in a versioned form.
func (a PoissonProcess) MarshalJSON() ([]byte, error) { return poissonProcessForm.marshal(a) }

// UnmarshalJSON checks it as [NewPoissonProcess] does.
func (a *PoissonProcess) UnmarshalJSON(data []byte) error {
	return poissonProcessForm.unmarshal(data, a)
}

var bernoulliProcessForm = newForm("BernoulliProcess",
	func(a BernoulliProcess) bernoulliParams { return bernoulliParams{a.p} },
	func(s bernoulliParams) (*BernoulliProcess, error) { return pointerTo(NewBernoulliProcess(s.P)) })

// String returns "BernoulliProcess(p=…)".
func (a BernoulliProcess) String() string { return bernoulliProcessForm.text(a) }

// MarshalJSON stores the probability in a versioned form.
func (a BernoulliProcess) MarshalJSON() ([]byte, error) { return bernoulliProcessForm.marshal(a) }

// UnmarshalJSON checks it as [NewBernoulliProcess] does.
func (a *BernoulliProcess) UnmarshalJSON(data []byte) error {
	return bernoulliProcessForm.unmarshal(data, a)
}

// UnmarshalJSON reads the fields as encoding/json would. A distribution that was stored as {} becomes nil.
func (l *Limit) UnmarshalJSON(data []byte) error { return stored.Unmarshal(fail, data, l) }

// MarshalJSON writes a number that is not finite as a string, as [stochastic.Estimate.MarshalJSON] does.
func (s Sample) MarshalJSON() ([]byte, error) { return stored.Marshal(fail, s) }

// UnmarshalJSON reads what [Sample.MarshalJSON] writes.
func (s *Sample) UnmarshalJSON(data []byte) error { return stored.Unmarshal(fail, data, s) }

// MarshalJSON writes a number that is not finite as a string, as [stochastic.Estimate.MarshalJSON] does.
func (f Fitted) MarshalJSON() ([]byte, error) { return stored.Marshal(fail, f) }

// UnmarshalJSON reads what [Fitted.MarshalJSON] writes.
func (f *Fitted) UnmarshalJSON(data []byte) error { return stored.Unmarshal(fail, data, f) }

// MarshalJSON writes a number that is not finite as a string, as [stochastic.Estimate.MarshalJSON] does.
func (t Test) MarshalJSON() ([]byte, error) { return stored.Marshal(fail, t) }

// UnmarshalJSON reads what [Test.MarshalJSON] writes.
func (t *Test) UnmarshalJSON(data []byte) error { return stored.Unmarshal(fail, data, t) }
