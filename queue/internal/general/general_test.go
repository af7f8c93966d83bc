package general

import (
	"math"
	"testing"

	"github.com/stochastic/stochastic/internal/check"
)

// steps is a mixture of an exponential time of mean 1 and a fixed one, which does not list its point mass.
type steps struct{ share, at float64 }

func (s steps) Prob(x float64) float64 { return (1 - s.share) * math.Exp(-x) }
func (s steps) CDF(x float64) float64  { return 1 - s.Survival(x) }
func (s steps) Mean() float64          { return 1 - s.share + s.share*s.at }
func (steps) Quantile(float64) float64 { return 0 }

func (s steps) Survival(x float64) float64 {
	if x < s.at {
		return s.Prob(x) + s.share
	}
	return s.Prob(x)
}

func TestACurveFindsAStepThatIsNotListed(t *testing.T) {
	law := steps{0.25, math.Pi}
	c := check.Must(NewCurve(nil, law))
	for _, x := range []float64{0.1, 3.14, 3.15, 300} {
		want := 0.75*math.Exp(-x) + 0.25*max(0, math.Pi-x)
		check.Close(t, "from", c.from(x), want, 1e-11)
		check.Close(t, "upTo", c.upTo(x), law.Mean()-want, 1e-11)
	}
}

// With exponential times the formulas are those of M/M/1, whose wait is over t with probability ρ·exp(−(μ−λ)t).
func TestExponentialTimesGiveTheMarkovQueue(t *testing.T) {
	c := check.Must(NewCurve(nil, steps{}))
	for _, load := range []float64{1e-3, 0.5, 0.99} {
		q := Single{Streams: []Stream{{1, c}}, Arrival: load, Load: load, Wait: load / (1 - load)}
		for _, fall := range []float64{0.01, 5, 40} {
			at := fall / (1 - load)
			check.Close(t, "survival", q.Late(at), load*math.Exp(-fall), 1e-4)
			check.Close(t, "density", math.Exp(q.LogProb(at)), load*(1-load)*math.Exp(-fall), 1e-4)
		}
		check.Close(t, "variance", q.Variance(), load*(2-load)/(1-load)/(1-load), 1e-10)
		pWait, rate := Renewal(nil, c, 1/load, 1)
		check.AllClose(t, "G/M/1", []float64{pWait, rate}, []float64{load, 1/load - 1}, 1e-10)
	}
}
