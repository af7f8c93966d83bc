// Package stochastic holds what the library's stochastic models have in common: the [Estimate], or value with a
// standard error, that a Monte Carlo simulation returns; the errors; and a seeded random number generator, [Source].
// The models are in the packages below it:
//
//   - [github.com/stochastic/stochastic/distributions]: probability distributions (PDF, CDF, quantiles), and fits
//   - [github.com/stochastic/stochastic/markov]: Markov chains (DTMC, CTMC), hidden Markov models and MCMC
//   - [github.com/stochastic/stochastic/ising]: the Ising model, spin glasses, max-cut and QUBO
//   - [github.com/stochastic/stochastic/queue]: queueing theory, discrete-event simulation and capacity planning
//   - [github.com/stochastic/stochastic/brownian]: stochastic differential (SDE) and Fokker-Planck equations
//   - [github.com/stochastic/stochastic/firstpassage]: first-passage times and drift-diffusion models (DDM)
//   - [github.com/stochastic/stochastic/infotheory]: entropy, mutual information and channel capacity
//   - [github.com/stochastic/stochastic/control]: Markov decision processes (MDP), LQR and Kalman filters
//   - [github.com/stochastic/stochastic/treemodel]: graphical models on trees: belief propagation and Chow-Liu
//
// A simulation looks like this:
//
//	model, _ := ising.NewLattice([]int{32, 32}, 1, 0)
//	sampler, _ := ising.NewSampler(model, 0.3, ising.Metropolis, stochastic.NewSource(1))
//	result, err := sampler.Measure(ctx, 10_000, nil)
//	lo, hi := result.EnergyPerSpin.Interval(0.95)
//
// # Errors
//
// Every error about a model or its data wraps [ErrInvalid], [ErrNoSolution],
// [ErrNoConvergence] or [ErrTooLarge], and names the value at fault. Test for
// them with [errors.Is]. The zero value of a type is safe to use. As elsewhere in Go, a method may panic on a nil
// pointer.
//
// # Probabilities
//
// Probabilities that should add up to 1 may miss it by 1e-6, or by what rounding would explain, but
// never by over 5%. They are then rescaled. Rounding means float32 numbers, three or more decimals, or
// four or more significant digits. An entry that is just below 0, as 1 − 0.9 − 0.1 is, counts as 0.
// A transition matrix has a row for each present state.
//
// # Randomness
//
// A random function takes any [math/rand/v2.Source]; nil means randomly seeded.
// For all but a few draws, it takes a short key from the source and runs on the library's
// own generator, so the choice of source does not affect speed. The same seed gives the same
// result for any number of workers, with or without assembly.
//
// # Long runs
//
// A simulation takes a context first and a settings pointer last, where nil
// means the defaults. It uses every core when the work is large enough to gain.
// Where a method takes no context and can last over a second, its type has a
// WithContext method, which returns a copy that stops when the context is done.
// A callback that panics does so on the goroutine that started the run.
// Models are immutable and safe to share between goroutines; samplers and
// sources are not.
//
// # JSON
//
// Results and models go through [encoding/json]. A number that is not finite is the string "+Inf", "-Inf" or
// "NaN", and private state is stored whole in a versioned form. What cannot be stored, such as a function,
// makes Marshal fail. As with [time.Time], a struct that embeds such a type stores only that: name the field.
//
// # Assembly
//
// On amd64 the vector kernels are chosen at run time. The build tag purego turns
// them off, which changes the speed, and the last bits of sums in linear algebra.
package stochastic

//go:generate go run -C internal/_asm .
