package control

import (
	"cmp"
	"context"
	"errors"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/stochastic/stochastic/control/internal/costs"
	"github.com/stochastic/stochastic/control/internal/kalman"
	"github.com/stochastic/stochastic/control/internal/riccati"
	"github.com/stochastic/stochastic/internal/dense"
	"github.com/stochastic/stochastic/internal/watch"
)

// Kalman is the linear Gaussian state-space model of a Kalman filter:
//
//	x′ = Ax + Bu + N(0, Q)
//	y  = Cx + N(0, R)
//
// Q, R and the covariance of a prior must be symmetric and positive semidefinite. Any of them may be singular.
// There may be up to 4096 states and observed variables together, and as many inputs.
//
// Its methods hold each covariance in square-root form, as LDLᵀ, and never subtract one from another. So it stays
// positive semidefinite however ill-conditioned it is. For a diffuse prior, take variances of up to 10²⁰ times those
// of the noise. Rounding can cost the later variances a relative 10⁻³⁰ times that ratio.
type Kalman struct {
	A, C, Q, R mat.Matrix
	// B, if set, is the matrix by which control inputs move the state.
	B mat.Matrix `json:",omitempty"`
	// Inputs holds those of [Kalman.Filter] and [Kalman.Smooth], or is nil for inputs of 0. Row t is the u that acts
	// between observations t and t+1, so a row for the last observation has no effect and may be left out.
	Inputs mat.Matrix `json:",omitempty"`

	run *watch.Run
}

// WithContext returns a copy of k whose methods stop once ctx is done, with an error that wraps that of ctx.
// So do those of a [Tracker] that it starts.
func (k Kalman) WithContext(ctx context.Context) Kalman {
	k.run = watch.Bind(ctx, fail)
	return k
}

// Filter runs the Kalman filter: it returns the distribution of each state given the observations up to it, and
// their likelihood. The mean and covariance are the prior of the state at the first observation, which is the
// first row. An entry that is NaN is missing, so rows of NaN at the end give forecasts.
//
// For n states and observed variables, a step takes time proportional to n³. Once the covariance is steady within
// rounding, it takes only n² until other entries are missing. The result may hold 2²⁸ numbers, at about states²/2
// a row; a [Tracker] has no such limit. If an observation has no variance given those before it, the error
// wraps [stochastic.ErrNoSolution]. If an unstable mode has gone unobserved until its mean is over 10¹² times the next
// observation and its noise, rounding swamps the correction, and the error wraps [stochastic.ErrNoConvergence].
func (k Kalman) Filter(mean []float64, covariance, observations mat.Matrix) (Filtered, error) {
	return k.estimate((*kalman.Model).Filter, 1, mean, covariance, observations)
}

// Smooth runs the Kalman smoother: it is [Kalman.Filter], but each state is given all the observations.
// The results are those of the Rauch–Tung–Striebel (RTS) smoother. It takes half as many rows as the filter,
// and a few times as long for each.
func (k Kalman) Smooth(mean []float64, covariance, observations mat.Matrix) (Filtered, error) {
	return k.estimate((*kalman.Model).Smooth, 2, mean, covariance, observations)
}

// estimate runs a method that holds so many covariances for each time.
func (k Kalman) estimate(
	method func(*kalman.Model, []float64, dense.Matrix, kalman.Series) (kalman.Estimates, error),
	copies float64, mean []float64, covariance, observations mat.Matrix,
) (Filtered, error) {
	times, sensors := dense.Dims(observations)
	_, inputs := dense.Dims(k.Inputs)
	words := copies*kalman.Words(min(len(mean), maxOrder), times) + float64(times)*(float64(sensors)+float64(inputs))
	if words > costs.MaxNumbers {
		return Filtered{}, fail.TooLarge(
			"the estimates of %d states at %d times are too many to store; use a Tracker", len(mean), times)
	}
	model, prior, err := k.readPrior(mean, covariance)
	if err != nil {
		return Filtered{}, err
	}
	data, err := k.readSeries(model, observations)
	if err != nil {
		return Filtered{}, err
	}
	e, err := method(model, mean, prior, data)
	if err != nil {
		return Filtered{}, err
	}
	return Filtered{e.LogLikelihood, e.Means.Gonum(), e.Covariances}, nil
}

// Filtered is the result of a Kalman filter or smoother: a normal distribution of the state at each time.
type Filtered struct {
	// LogLikelihood is the natural logarithm of the joint density of the observations that are not missing.
	LogLikelihood float64
	// Means has a row for each time, and a column for each entry of the state.
	Means *mat.Dense

	covariances *kalman.History
}

// Covariance returns the covariance of the state at time t, in a new matrix, or nil if there is no such time.
func (f Filtered) Covariance(t int) *mat.SymDense {
	if f.covariances == nil {
		return nil
	}
	times, n := f.covariances.Dims()
	if t < 0 || t >= times {
		return nil
	}
	covariance := dense.New(n, n)
	f.covariances.Covariance(covariance, t)
	return mat.NewSymDense(n, covariance.Mirror(nil).Data)
}

// SteadyState is the steady-state Kalman filter, which the filter approaches when no observation is missing.
// An observation y changes the mean x to x + Gain·(y − Cx), and the covariance from Predicted to Filtered.
type SteadyState struct{ Gain, Predicted, Filtered *mat.Dense }

// Steady returns the steady-state Kalman gain, from the Riccati equation that is dual to that of [DiscreteLQR].
// With that regulator acting on the filtered mean, it makes a linear-quadratic-Gaussian (LQG) controller.
//
// The error wraps [stochastic.ErrNoSolution] if a mode that is not stable goes unobserved, or if one on the edge
// of stability has no noise, as when a constant is estimated: the gain then only dwindles.
func (k Kalman) Steady() (SteadyState, error) {
	model, dual, err := k.read()
	if err != nil {
		return SteadyState{}, err
	}
	g := dense.Algebra{Run: k.run}
	dual.A, dual.B = g.Transpose(dual.A), g.Transpose(dual.B)
	solution, err := riccati.New(k.run, dual).Solve()
	switch {
	case errors.Is(err, riccati.ErrUnstabilisable):
		err = fail.NoSolution("a mode that is not stable goes unobserved, so the error has no steady state")
	case errors.Is(err, riccati.ErrFreeMode):
		err = fail.NoSolution("a mode on the edge of stability has no noise, so its gain dwindles for ever")
	case errors.Is(err, riccati.ErrNotUnique):
		err = fail.NoSolution("an observation has a variance of 0 given the others, so the gain is not unique")
	}
	if err := cmp.Or(k.run.Err(), err); err != nil {
		return SteadyState{}, err
	}
	gain, filtered, err := model.Steady(dense.CopyOf(solution.CostToGo))
	if err != nil {
		return SteadyState{}, err
	}
	return SteadyState{gain.Gonum(), solution.CostToGo, filtered.Gonum()}, nil
}

// read checks and copies the model. It also returns A, C, Q and R, with C in the place of B.
func (k Kalman) read() (*kalman.Model, riccati.Problem, error) {
	a, b, err := readDynamics(k.run, k.A, k.B)
	sensors, _ := dense.Dims(k.C)
	if err == nil && sensors > maxOrder-a.Rows {
		err = fail.TooLarge("there are %d states and %d observed variables; the limit is %d together",
			a.Rows, sensors, maxOrder)
	}
	if err := cmp.Or(err, fail.AtLeast("the number of rows of C", sensors, 1)); err != nil {
		return nil, riccati.Problem{}, err
	}
	c, errC := readMatrix(k.run, "C", k.C, sensors, a.Rows)
	q, errQ := readSemidefinite(k.run, "Q", k.Q, a.Rows)
	r, errR := readSemidefinite(k.run, "R", k.R, sensors)
	if err := cmp.Or(errC, errQ, errR); err != nil {
		return nil, riccati.Problem{}, err
	}
	return kalman.New(k.run, a, b, c, q, r), riccati.Problem{A: a, B: c, Q: q, R: r}, k.run.Err()
}

func (k Kalman) readPrior(mean []float64, covariance mat.Matrix) (*kalman.Model, dense.Matrix, error) {
	model, _, err := k.read()
	if err != nil {
		return nil, dense.Matrix{}, err
	}
	if n, _, _ := model.Dims(); len(mean) != n {
		return nil, dense.Matrix{}, fail.Invalid("the mean has %d entries for %d states", len(mean), n)
	}
	prior, err := readSemidefinite(k.run, "the covariance", covariance, len(mean))
	return model, prior, cmp.Or(fail.Finite("mean", mean), err)
}

func (k Kalman) readSeries(model *kalman.Model, observations mat.Matrix) (data kalman.Series, err error) {
	_, sensors, inputs := model.Dims()
	times, cols := dense.Dims(observations)
	if times < 1 || cols != sensors {
		return data, fail.Invalid(
			"the observations are %d by %d; need a row for each time, and %d columns as C has rows",
			times, cols, sensors)
	}
	if own, ok := observations.(*mat.Dense); ok {
		raw := own.RawMatrix()
		data.Observations = dense.Matrix{Rows: times, Cols: cols, Stride: raw.Stride, Data: raw.Data}
	} else {
		data.Observations = dense.Read(k.run, observations)
	}
	for from, to := range k.run.Pieces(times) {
		for t := from + kalman.FirstUnusual(data.Observations.Slice(from, to, 0, cols)); t < to; t++ {
			if i := infiniteEntry(data.Observations.Row(t)); i >= 0 {
				return data, fail.Invalid("row %d, column %d of the observations is infinite; NaN is missing", t, i)
			}
		}
	}
	switch rows, _ := dense.Dims(k.Inputs); {
	case isAbsent(k.Inputs):
		data.Inputs = dense.Matrix{Rows: times, Cols: inputs, Data: make([]float64, inputs)} // one row, repeated
	case inputs == 0:
		err = fail.Invalid("there are Inputs but no B")
	case rows == times-1:
		data.Inputs, err = readMatrix(k.run, "Inputs", k.Inputs, rows, inputs)
	default:
		data.Inputs, err = readMatrix(k.run, "Inputs", k.Inputs, times, inputs)
	}
	return data, cmp.Or(k.run.Err(), err)
}

// infiniteEntry returns the place of the first, or −1.
func infiniteEntry(x []float64) int {
	for i, entry := range x {
		if entry > math.MaxFloat64 || entry < -math.MaxFloat64 {
			return i
		}
	}
	return -1
}
