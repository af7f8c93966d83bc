// Package stochastic holds what the library's models have in common: the
// [Estimate] that a simulation returns, the errors, and a random [Source].
// The models are in the packages below it:
//
//   - [github.com/stochastic/stochastic/distributions]: laws, sums, bounds and arrival processes
//   - [github.com/stochastic/stochastic/markov]: Markov chains and Monte Carlo
//   - [github.com/stochastic/stochastic/ising]: spins on lattices and graphs
//   - [github.com/stochastic/stochastic/queue]: queues, their networks and their sizing
//   - [github.com/stochastic/stochastic/brownian]: Langevin and Fokker-Planck equations
//   - [github.com/stochastic/stochastic/firstpassage]: times to reach a wall or cross a barrier
//   - [github.com/stochastic/stochastic/infotheory]: entropy, mutual information and channels
//   - [github.com/stochastic/stochastic/control]: decision processes and optimal control
//   - [github.com/stochastic/stochastic/treemodel]: inference and learning on trees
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
// them with [errors.Is]. The zero value of a type is safe to use, but a nil pointer is not a receiver.
//
// # Probabilities
//
// Probabilities that should add up to 1 are accepted if their sum is within 1e-9 of it, or
// if they could be a valid law rounded to three or more decimals, such as 0.333, 0.333 and
// 0.333. They are then rescaled. A transition matrix has a row for each present state.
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
// A callback that panics does so on the goroutine that started the run.
// Models are immutable and safe to share between goroutines; samplers and
// sources are not.
//
// # Assembly
//
// On amd64 the vector kernels are chosen at run time. The build tag purego turns
// them off, which changes the speed, and the last bits of sums in linear algebra.
package stochastic

//go:generate go run -C internal/_asm .
