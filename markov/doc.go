// Package markov analyses and simulates finite Markov chains, from three states to ten
// million, in discrete or continuous time.
//
//	chain, _ := markov.New(mat.NewDense(2, 2, []float64{
//		0.9, 0.1, // from sunny
//		0.5, 0.5, // from rainy
//	}))
//	pi, _ := chain.Stationary()      // 5/6 of the days are sunny
//	days, _ := chain.HittingTimes(1) // and rain is then 10 days away
//
// # Conventions
//
// States are numbered from 0. Row i of a transition matrix is the distribution of a step from state i,
// so distributions are row vectors and a step takes π to πP. Dense and sparse input give the same chain.
// Times are counted in steps, and information in bits. Errors wrap those of package [stochastic].
//
// # Which call
//
//   - Chains: [New], [NewSparse], [NewWalk], [NewCycle], [NewHypercube], [NewBirthDeath],
//     [NewIndependent], [NewMetropolis], and [Fit] from data.
//   - Structure: [Chain.Classes], [Chain.Period], [Chain.Ergodic], [Chain.WriteDOT].
//   - The long run: [Chain.Stationary], [Chain.ClassLaws], [Chain.Flux], [Chain.Reversible],
//     [Chain.Reverse], [Chain.EntropyRate], [Chain.AsymptoticVariance].
//   - Getting there: [Chain.Evolve], [Chain.Reward], [Chain.Power], [Chain.SpectralGap], [Chain.MixingTime].
//   - The spectrum: [Chain.Eigenvalues], [Chain.Eigenvectors], [Chain.Modes].
//   - Markov state models: [FitMSM], [ImpliedTimescales], [Chain.Metastable] (PCCA+), [Chain.Lump],
//     [Chain.TransitionPaths]; and in continuous time, [FitContinuous].
//   - Ranking: [PageRank] and [Chain.PageRank].
//   - Getting there sooner: [Chain.AddCycleFlux], [Chain.Accelerate], [Chain.Lift].
//   - First passage: [Chain.HittingTimes], [Chain.HittingProbabilities], [Chain.Committor],
//     [Chain.Absorption], [Chain.ExpectedVisits], [Chain.PassageTimes], [Chain.Kemeny].
//   - Paths: [Chain.Simulate] and [Chain.Path].
//   - Continuous time (CTMC): [NewContinuous], whose methods are those of a chain.
//   - MCMC on states of your own type: [NewSampler], then [Mean] and [SplitRHat].
//   - MCMC on real vectors, from a log density alone: [SampleDensity].
//   - Hidden Markov models: [NewHidden], [NewHiddenGaussian], [NewHiddenFrom], and from data [FitHidden] and
//     [FitHiddenGaussian].
//   - Reaction networks and other population models: [NewReactions].
//   - Error bars for correlated observables of your own, and for ratios of them: [Series].
//   - Random spanning trees: [NewSpanningTrees].
//
// # Accuracy and cost
//
// Stationary distributions, hitting probabilities and hitting times have a relative error below
// max(1e-12, states × 1e-15) in every entry above 1e-290, even if some transitions have a
// probability of 1e-18. They come from elimination that never subtracts, which takes time
// proportional to states³ for a dense chain, states^1.5 for a flat grid, and states for a path.
//
// A large sparse chain is iterated if that is quicker, and the iteration checks its own error. If
// it cannot meet the tolerance and elimination would take more than 4 GB, the error wraps
// [stochastic.ErrNoConvergence]; the last iterate may come with it, and may be far off. A sparse chain
// is made dense only by the methods that say so, which return [stochastic.ErrTooLarge] past 8192 states.
//
// # Long horizons
//
// Evolve and Reward, in discrete and in continuous time, go step by step (by uniformisation) only until something
// quicker applies: the stationary distribution, once every entry is within a relative 4e-12 or states × 4e-15 of
// it; squaring, on up to 8192 states; or implicit steps, which lengthen as the fast modes die out.
// The cost then grows no faster than the logarithm of the horizon.
// Entries above 1e-250 keep about nine digits or more. Only if implicit steps have taken several seconds are those
// below 1e-20 left with an absolute error of about 1e-29.
//
// A horizon that is provably longer than the mixing time goes straight to the stationary distribution.
//
// That leaves a chain of over 8192 states that has not settled, and that either keeps oscillating, or both mixes
// slowly and fills in too much to eliminate. If its steps would take more than a few minutes, the error wraps
// [stochastic.ErrTooLarge]. It comes after some seconds, as soon as the length of the steps and the approach to the
// stationary distribution show it.
//
// # In a service
//
// [Chain.WithContext] makes a long call stop when a context is done. Large dense products use every core.
// A [Chain], a [Continuous], a [Fitted] and a [SpanningTrees] go into JSON whole, and come back bit for bit.
package markov
