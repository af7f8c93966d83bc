package series

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/stochastic/stochastic"
)

// Ratio estimates Σx/Σweights from independent batches, each with its sum x and its weight, such
// as a count. With fewer than two batches of any weight the error is +Inf. It leaves the ESS at 0.
func Ratio(x, weights []float64) stochastic.Estimate {
	total := floats.Sum(weights)
	if !(total > 0) {
		return stochastic.Estimate{StdErr: math.Inf(1)}
	}
	value := floats.Sum(x) / total
	var deviations []float64
	for i, w := range weights {
		if w >= total {
			return stochastic.Estimate{Value: value, StdErr: math.Inf(1)}
		}
		if w > 0 || x[i] != 0 {
			deviations = append(deviations, (x[i]-value*w)/total/math.Sqrt(1-w/total))
		}
	}
	return stochastic.Estimate{Value: value, StdErr: floats.Norm(deviations, 2), DoF: freedom(deviations)}
}
