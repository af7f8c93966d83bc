package stochastic

import "errors"

var (
	// ErrInvalid reports a bad parameter or bad data.
	ErrInvalid = errors.New("invalid input")

	// ErrNoSolution reports a valid question that has no answer, or no single one.
	ErrNoSolution = errors.New("no solution")

	// ErrNoConvergence reports a tolerance that was not met, or a run too short
	// for its error bar. The partial result comes with it.
	ErrNoConvergence = errors.New("no convergence")

	// ErrTooLarge reports a request past a documented limit.
	ErrTooLarge = errors.New("too large")
)
