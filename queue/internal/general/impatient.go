package general

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/stochastic/stochastic/internal/numeric"
	"github.com/stochastic/stochastic/internal/rng"
	"github.com/stochastic/stochastic/internal/special"
)

// Impatient is the steady state of the M/M/c+G queue, as in Zeltyn and Mandelbaum (2005), "Call centers with
// impatient customers: many-server asymptotics of the M/M/n+G queue".
//
// The offered wait v is what a customer of endless patience would wait. Above 0 its density is proportional to
// exp(λH(v) − cμv), where H is the area under the survival function of the patience. Every figure is an integral
// over that density.
type Impatient struct {
	patience                *Curve
	arrival, service, drain float64 // λ, μ and cμ
	mode, logFactor         float64 // of the density
	prompt                  float64

	// These are the shares of the arrivals that wait, that abandon and that are served, and the mean wait.
	PWait, PAbandon, PServed, Wait float64
}

// NewImpatient takes the logarithm of Erlang's B for one server fewer.
func NewImpatient(arrival, service float64, servers int, patience *Curve, logB float64) *Impatient {
	q := &Impatient{patience: patience, arrival: arrival, service: service, drain: service * float64(servers)}
	spare := func(v float64) float64 { return q.drain - arrival*patience.Survival(v) }
	q.mode = numeric.Root(spare, 0, patience.end(), 0)
	all, top := math.Inf(1), q.exponent(q.mode)
	q.logFactor = -top
	logMass := q.logOver(0, all, all, func(float64) float64 { return 1 })
	logOdds := logB + special.Log(arrival) + top + logMass
	logDelayed := -special.LogAdd(0, -logOdds)
	q.prompt, q.logFactor = math.Exp(-special.LogAdd(0, logOdds)), logDelayed-top-logMass
	q.PWait, q.PAbandon = math.Exp(logDelayed), min(1, math.Exp(q.logOver(0, all, all, patience.CDF)))
	q.PServed = min(1, q.prompt+math.Exp(q.logOver(0, all, all, patience.Survival)))
	mean := patience.Mean()
	q.Wait = mean * math.Exp(q.logOver(0, all, all, func(v float64) float64 { return patience.upTo(v) / mean }))
	return q
}

func (q *Impatient) exponent(v float64) float64 { return q.exponentOf(v, q.patience.upTo(v)) }

func (q *Impatient) exponentOf(v, area float64) float64 { return q.arrival*area - q.drain*v }

// logOver returns the logarithm of the integral, from lo to hi, of the density times a weight from 0 to 1.
// It walks both ways from the peak, by steps of at most longest, until the rest is negligible.
func (q *Impatient) logOver(lo, hi, longest float64, weight func(v float64) float64) float64 {
	const steepest = 6 // The rule integrates an exponential that falls so far to within rounding.
	peak := min(max(q.mode, lo), hi)
	top, sum := q.exponent(peak), 0.0
	add := func(v, w, area float64) { sum += w * weight(v) * math.Exp(q.exponentOf(v, area)-top) }
	for _, end := range []float64{hi, lo} {
		at, fall, step := peak, 0.0, min(longest, 1/max(q.drain, q.arrival))
		for at != end && fall < 750 {
			to := min(at+step, end)
			if end < at {
				to = max(at-step, end)
			}
			more := top - q.exponent(to) - fall
			if more > steepest && step > 0x1p-50*at {
				step /= 2
				continue
			}
			q.patience.eachWithArea(min(at, to), max(at, to), add)
			fall += more
			if more > 0 && math.Exp(-fall)*step/more < 1e-17*sum { // The exponent is concave.
				break
			}
			at, step = to, max(min(2*step, longest), 0x1p-50*to)
		}
	}
	return q.logFactor + top + special.Log(sum)
}

// Delay returns the distribution of the wait, or of the sojourn. One who abandons counts with the time until then.
func (q *Impatient) Delay(includingService bool) *ImpatientDelay {
	return &ImpatientDelay{q, includingService}
}

// ImpatientDelay is the distribution of a time in the M/M/c+G queue.
type ImpatientDelay struct {
	*Impatient
	includingService bool
}

// logUnserved returns the logarithm of the probability that the offered wait is over t.
func (d *ImpatientDelay) logUnserved(t float64) float64 {
	if d.logFactor+d.exponent(max(t, d.mode)) < -1e12 { // Its own rounding now swamps the integral.
		return d.logFactor + d.exponent(max(t, d.mode))
	}
	return min(0, d.logOver(t, math.Inf(1), math.Inf(1), func(float64) float64 { return 1 }))
}

// inService returns the probability that a sojourn is past its wait, but not over, at t.
func (d *ImpatientDelay) inService(t float64) float64 {
	if !d.includingService {
		return 0
	}
	still := func(v float64) float64 { return d.patience.Survival(v) * math.Exp(-d.service*(t-v)) }
	return d.prompt*math.Exp(-d.service*t) + math.Exp(d.logOver(max(0, t-750/d.service), t, 6/d.service, still))
}

// Split returns the probabilities of a time of at most t, and of a longer one.
func (d *ImpatientDelay) Split(t float64) special.Split {
	if split, ok := outside(t); ok {
		return split
	}
	logUnserved := d.logUnserved(t)
	above := special.LogAdd(special.Log(d.patience.Survival(t))+logUnserved, special.Log(d.inService(t)))
	if above < math.Log(0.9) {
		return special.Split{Scaled: special.Scaled{Factor: 1, Exponent: above}, IsUpper: true}
	}
	done, longest := func(float64) float64 { return 1 }, math.Inf(1)
	prompt := d.prompt
	if d.includingService {
		done = func(v float64) float64 {
			return d.patience.CDF(v) - d.patience.Survival(v)*math.Expm1(-d.service*(t-v))
		}
		prompt, longest = -d.prompt*math.Expm1(-d.service*t), 6/d.service
	}
	below := prompt + d.patience.CDF(t)*math.Exp(logUnserved) + math.Exp(d.logOver(0, t, longest, done))
	return special.Split{Scaled: special.Scaled{Factor: below}}
}

// Late returns the probability of a time over t ≥ 0, or of giving up.
func (d *ImpatientDelay) Late(t float64) float64 {
	gaveUp := math.Exp(d.logOver(0, t, math.Inf(1), d.patience.CDF))
	return min(1, math.Exp(d.logUnserved(t))+gaveUp+d.inService(t))
}

// LogProb returns the logarithm of the density at t, leaving out the point masses.
func (d *ImpatientDelay) LogProb(t float64) float64 {
	if split, ok := outside(t); ok {
		return special.Log(split.Factor)
	}
	log := special.Log(d.patience.Survival(t)) + d.logFactor + d.exponent(t)
	if d.includingService {
		log = special.Log(d.service * d.inService(t))
	}
	if steps, _ := atoms(d.patience.Law); slices.Contains(steps, t) {
		return log
	}
	return special.LogAdd(log, special.Log(d.patience.Prob(t))+d.logUnserved(t))
}

// Atoms returns the times above 0 at which a share of the customers give up, and those shares.
func (d *ImpatientDelay) Atoms() (values, probs []float64) {
	steps, shares := atoms(d.patience.Law)
	for i, t := range steps {
		if share := shares[i] * math.Exp(d.logUnserved(t)); t > 0 && share > 0 {
			values, probs = append(values, t), append(probs, share)
		}
	}
	return values, probs
}

// Mean returns the mean.
func (d *ImpatientDelay) Mean() float64 {
	if d.includingService {
		return d.Wait + d.PServed/d.service
	}
	return d.Wait
}

// Variance returns the variance.
func (d *ImpatientDelay) Variance() float64 {
	if d.Mean() == 0 {
		return 0
	}
	cdf := func(t float64) float64 { return d.Split(t).Side(special.Lower) }
	survival := func(t float64) float64 { return d.Split(t).Side(special.Upper) }
	return numeric.Variance(d.Mean(), min(1/d.drain, d.patience.Mean()), cdf, survival)
}

// Invert returns the least t whose lower side is at least p, or whose upper side is at most p.
func (d *ImpatientDelay) Invert(p float64, upper bool) float64 {
	v := inverse{split: d.Split, typical: d.Mean(), longest: math.Inf(1)}
	if !d.includingService {
		v.typical, v.longest = max(d.Wait/max(d.PWait, 1e-300), 1e-300), d.patience.Quantile(1)
	}
	return v.at(p, upper)
}

// Fill sets dst to independent draws.
func (d *ImpatientDelay) Fill(dst []float64, src rand.Source) {
	s := rng.Open(src, 8*len(dst))
	defer s.Close()
	unit := func() float64 { return rng.Unit(s.Uint64()) }
	for i := range dst {
		offered, patience := 0.0, math.Inf(1)
		if unit() < d.PWait {
			offered, patience = d.offered(unit), d.patience.Quantile(unit())
		}
		dst[i] = min(offered, patience)
		if d.includingService && offered <= patience {
			dst[i] -= math.Log(unit()) / d.service
		}
	}
}

// offered draws an offered wait above 0, by rejection. Its density is log-concave, and so is at most min(1, e^(1−|y|))
// times its peak, where y is the distance from the mode times that peak.
func (q *Impatient) offered(unit func() float64) float64 {
	top := q.exponent(q.mode)
	peak := math.Exp(q.logFactor+top) / q.PWait
	for {
		y, logRoof := 4*unit()-2, 0.0
		if math.Abs(y) > 1 {
			logRoof = math.Log(unit())
			y = math.Copysign(1-logRoof, y)
		}
		if v := q.mode + y/peak; v > 0 && !(logRoof+math.Log(unit()) > q.exponent(v)-top) {
			return v
		}
	}
}
