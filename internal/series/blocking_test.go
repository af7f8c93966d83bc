package series

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stochastic/stochastic/internal/check"
)

const runLength = 1024

// decay is an autoregression with a decay time, in blocks, that adds some variance to the sum of a run.
type decay struct{ time, variance float64 }

// contrast returns the variance of the difference of two successive sums of m blocks, from the autocovariances.
func contrast(m int, modes []decay) (variance float64) {
	for _, d := range modes {
		rho := math.Exp(-1 / d.time)
		ofSum := func(m int) float64 {
			sum := float64(m)
			for k := 1; k < m; k++ {
				sum += 2 * float64(m-k) * math.Pow(rho, float64(k))
			}
			return sum
		}
		variance += d.variance / runLength * (1 - rho) / (1 + rho) * (4*ofSum(m) - ofSum(2*m))
	}
	return variance
}

// typical returns a run of some modes in which every contrast has just its expected size, so that nothing is luck.
func typical(modes ...decay) []float64 {
	x, random := make([]float64, runLength), rand.New(rand.NewPCG(1, 0))
	for m := 1; m < runLength; m *= 2 {
		step := math.Sqrt(contrast(m, modes)) / float64(2*m)
		for from := 0; from < runLength; from += 2 * m {
			step *= float64(1 - 2*random.IntN(2))
			for i := from; i < from+m; i++ {
				x[i], x[i+m] = x[i]+step, x[i+m]-step
			}
		}
	}
	return x
}

// A batch of b decay times misses 3/(2b) of the variance, so to miss a tenth it needs 15.
func TestBatchesAreAsManyAsTheDecayAllows(t *testing.T) {
	for _, tc := range []struct {
		time    float64
		batches int
		short   float64
	}{{0, 32, 0}, {2, 32, 0}, {4, 16, 0}, {8, 8, 0}, {16, 4, 0}, {32, 4, 0}, {128, 4, 0}, {256, 4, 25. / 4}} {
		s := Correlated(typical(decay{tc.time, 1}))
		if s.batches != tc.batches || !(s.DoF < float64(tc.batches)) {
			t.Errorf("a decay time of %v gives %+v, want %d batches", tc.time, s, tc.batches)
		}
		// The model is continuous in time, which the shortest of these decays feels by a part in 2·2².
		check.Close(t, fmt.Sprint("the error at ", tc.time), s.StdErr, 1, 1./8)
		check.Close(t, fmt.Sprint("the shortfall at ", tc.time), s.Short, tc.short, 1e-12)
	}
}

// chanceOf returns that of white noise looking as much like these modes as their typical run does, in
// 255 contrasts. It is by Wilks' theorem, for two parameters.
func chanceOf(modes []decay) float64 {
	var count, sum, logs float64
	for m := 4; m < runLength; m *= 2 {
		pairs, power := float64(runLength/2/m), contrast(m, modes)/float64(m)
		count, sum, logs = count+pairs, sum+pairs*power, logs+pairs*math.Log(power)
	}
	return math.Exp((logs - count*math.Log(sum/count)) / 2)
}

// Evidence of a slow mode widens the error bar from a chance of 5% on, and refuses the run from 10⁻⁶ on.
func TestSlowModesCountByTheirEvidence(t *testing.T) {
	for _, tc := range []struct{ white, least, most float64 }{
		{1. / 8, 0.05, 1}, {1. / 32, 1e-6, 0.05}, {1. / 256, 0, 1e-6},
	} {
		modes := []decay{{0, tc.white}, {runLength / 4, 1 - tc.white}}
		chance := chanceOf(modes)
		if !(tc.least < chance && chance < tc.most) {
			t.Fatalf("%+v has a chance of %g", tc, chance)
		}
		s := Correlated(typical(modes...))
		if (s.batches == 4) != (chance < 0.05) || (s.Short > 0) != (chance < 1e-6) {
			t.Errorf("a chance of %g gives %+v", chance, s)
		}
	}
}

func TestAFastModeDoesNotHideASlowOne(t *testing.T) {
	if s := Correlated(typical(decay{6, 0.01}, decay{256, 0.99})); s.batches != 4 || !(s.Short > 1) {
		t.Errorf("%+v", s)
	}
}

// The slow mode is too weak to refuse the run by, but the error bar must still hold it.
func TestAWeakerSlowModeStillWidensTheError(t *testing.T) {
	s := Correlated(typical(decay{6, 0.1}, decay{128, 0.9}))
	check.Close(t, "the error", s.StdErr, 1, 0.1) // The model has one mode, and the other is a tenth of the variance.
	check.Close(t, "the shortfall", s.Short, 0, 0)
}

// The autocorrelation time can refuse a run, so it follows a mode only from a chance of 0.1% on.
func TestTheFittedErrorNeedsFirmEvidence(t *testing.T) {
	for white, firm := range map[float64]bool{1. / 7: false, 1. / 16: true} {
		modes := []decay{{0, white}, {runLength / 16, 1 - white}}
		s, chance := Correlated(typical(modes...)), chanceOf(modes)
		if !(chance < 0.05) || (chance < 0.001) != firm || (s.Fitted > 0.9) != firm {
			t.Errorf("a chance of %g gives %+v", chance, s)
		}
	}
}

// The fit is a test at 5%. Without that, noise would often pass for a mode and cost its run degrees of freedom.
func TestWhiteNoiseSeldomLosesBatches(t *testing.T) {
	const runs, length = 2000, 256
	random, fewer := rand.New(rand.NewPCG(1, 2)), 0
	for range runs {
		noise := make([]float64, length)
		for i := range noise {
			noise[i] = random.NormFloat64()
		}
		if Correlated(noise).batches < 1<<mostHalvings {
			fewer++
		}
	}
	check.AtLeast(t, "runs with all their batches", runs-fewer, runs, 0.95)
}
