package special

import "math"

// Beta is the pair of shapes of a beta distribution, prepared for the incomplete beta function.
type Beta struct {
	a, b float64
	peak float64 // the logarithm of Term at the mean
}

// NewBeta prepares shapes a, b > 0.
func NewBeta(a, b float64) Beta {
	small, large := min(a, b), max(a, b)
	return Beta{a, b, Log(small/(1+small/large))/2 - LogSqrt2Pi + Stirling(a+b) - Stirling(a) - Stirling(b)}
}

// Share is a point x between 0 and 1, in forms that each keep their relative accuracy.
type Share struct {
	X, Y   float64 // x and 1 − x
	Excess float64 // (a+b)·x − a
	// LogSmall is the logarithm of the smaller of X and Y. It is read only if that is below TinyShare.
	LogSmall float64
}

// TinyShare is the size below which a share may have lost digits to underflow.
const TinyShare = 1e-290

func (p Share) flip() Share { return Share{p.Y, p.X, -p.Excess, p.LogSmall} }

func (s Beta) flip() Beta { return Beta{s.b, s.a, s.peak} }

// LogX returns ln x.
func (p Share) LogX() float64 {
	switch {
	case p.X < TinyShare:
		return p.LogSmall
	case p.X > 0.5:
		return math.Log1p(-p.Y)
	}
	return math.Log(p.X)
}

// LogY returns ln(1 − x).
func (p Share) LogY() float64 { return p.flip().LogX() }

// At returns the share for an exact x.
func (s Beta) At(x float64) Share {
	p := Share{X: x, Y: 1 - x}
	if x > 0.5 {
		p.Excess = -s.flip().At(1 - x).Excess
		return p
	}
	sum := s.a + s.b
	lost := min(s.a, s.b) - (sum - max(s.a, s.b))
	p.Excess = math.FMA(sum, x, -s.a) + lost*x
	if x < TinyShare {
		p.LogSmall = Log(x)
	}
	return p
}

// AtLogOdds returns the share x for which ln(x/(1−x)) is t.
func (s Beta) AtLogOdds(t float64) Share {
	if t > 0 {
		return s.flip().AtLogOdds(-t).flip()
	}
	odds := math.Exp(t)
	y := 1 / (1 + odds)
	return Share{odds * y, y, (s.b*odds - s.a) * y, t}
}

// deviance returns the part of the deviance that belongs to the first shape.
func (s Beta) deviance(p Share) float64 {
	if p.X < TinyShare {
		return p.Excess - s.a*(p.LogSmall+Log(s.a+s.b)-Log(s.a))
	}
	return Deviance(s.a, p.X, s.a+s.b, p.Excess)
}

// LogTerm returns the logarithm of xᵃ(1−x)ᵇ/B(a, b), which is the density of the log-odds.
func (s Beta) LogTerm(p Share) float64 { return s.peak - s.deviance(p) - s.flip().deviance(p.flip()) }

// Split returns the incomplete beta function I(x; a, b) as the lower side.
func (s Beta) Split(p Share) Split {
	a, b := s.a, s.b
	switch size := a * (b / (a + b)); {
	case a == b && p.Excess == 0:
		return Split{Scaled{0.5, 0}, Lower}
	case a < 1 && p.X <= 0.5 && b*p.X < 2:
		return s.series(p)
	case b < 1 && p.Y <= 0.5 && a*p.Y < 2:
		return s.flip().series(p.flip()).Flip()
	case size >= 600 && p.Excess*p.Excess <= 16*size:
		var f [14]float64
		expansion(f[:], a/(a+b))
		return uniform(f[:], size, s.deviance(p)+s.flip().deviance(p.flip()), p.Excess > 0)
	case p.Excess <= 0:
		return Split{Scaled{betaRatio(a, b*p.X, p.X, p.Y, -p.Excess) / a, s.LogTerm(p)}, Lower}
	}
	return Split{Scaled{betaRatio(b, a*p.Y, p.Y, p.X, p.Excess) / b, s.LogTerm(p)}, Upper}
}

// series sums the power series in x, which for a small a gives either side without cancellation.
func (s Beta) series(p Share) Split {
	sum := 0.0
	for n, power := 1.0, (1-s.b)*p.X; math.Abs(power) > 1e-17*math.Abs(sum); n++ {
		sum, power = sum+power/(s.a+n), power*((n+1-s.b)*p.X/(n+1))
	}
	return Decay(s.a*p.LogX() + LogRising(s.b, s.a) - LogFactorial(s.a) + math.Log1p(s.a*sum)).Flip()
}

// LogRising returns ln(Γ(b+a)/Γ(b)) for 0 < a ≤ 1 and b > 0, and keeps its relative accuracy for a tiny a.
func LogRising(b, a float64) float64 {
	first, gain := 0.0, 0.0 // Each step up to Stirling's range multiplies 1 + gain by 1 + a/b.
	if b < a {
		first, b = Log(a+b)-Log(b), b+1
	}
	for ; b < 12; b++ {
		gain += (1 + gain) * (a / b)
	}
	// Stirling's series at b + a less that at b, with the difference of each power formed exactly.
	u, v := 1/b, 1/(a+b)
	difference, power, rest := -a*u*v, u, 0.0
	for _, c := range [...]float64{1. / 12, -1. / 360, 1. / 1260, -1. / 1680, 1. / 1188, -691. / 360360} {
		rest += c * difference
		difference, power = difference*v*v-power*(a*u*v)*(u+v), power*u*u
	}
	return a*math.Log(a+b) - Deviance(b, a+b, 1, a) - math.Log1p(a*u)/2 + rest - math.Log1p(gain) - first
}

// LogOdds returns ln(x/(1−x)) at the x whose lower or upper side has probability 0 < p ≤ ½.
// It is infinite past ±3000, where neither x nor a root of it is in the range of a float64.
func (s Beta) LogOdds(p float64, upper bool) float64 {
	if upper {
		return -s.flip().LogOdds(p, Lower)
	}
	a, b, logP := s.a, s.b, Log(p)
	// The lower side is at most exp(a·t)/(a·B(a, b)), and for b ≤ 1 at most xᵃ.
	t := (logP + Log(a) - s.LogTerm(s.AtLogOdds(0)) - (a+b)*math.Ln2) / a
	if b <= 1 {
		t = max(t, logP/a-Log(-math.Expm1(logP/a)))
	} else if a > 1 {
		z, variance := NormalQuantile(p), 1/a+1/b
		skew := z * (1/b - 1/a) / math.Sqrt(variance) / 6
		t = max(t, math.Log(a/b)+z*math.Sqrt(variance)*(1+skew))
	}
	return Climb(logP, t, func(t float64) (logSide, logDensity, tilt float64) {
		at := s.AtLogOdds(t)
		return s.Split(at).LogSide(Lower), s.LogTerm(at), -at.Excess
	})
}
