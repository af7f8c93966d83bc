// Package infotheory measures information: in distributions, in joint tables, in samples, and through
// noisy channels, whose capacity comes with a proof.
//
//	bits, _ := infotheory.Entropy([]float64{0.5, 0.25, 0.25}) // 1.5
//	channel, _ := infotheory.NewBinarySymmetric(0.15)
//	capacity, _ := channel.Capacity(ctx, nil) // 0.390 bits, to within capacity.Gap
//
// # Conventions
//
// Information is in bits; multiply by [math.Ln2] for nats. Symbols are numbered from 0.
// A distribution is a slice of probabilities that add up to 1, by the rule in
// [github.com/stochastic/stochastic], whose errors all errors wrap. A joint table may hold counts instead.
// 0·log 0 is 0.
//
// # Which call
//
//   - One distribution: [SelfInformation], [Entropy], [BinaryEntropy], [Renyi].
//   - Two distributions: [KL], [CrossEntropy], [JensenShannon].
//   - Joint tables and counts: [MutualInformation] for two variables, [NewJoint] for any number.
//   - Channels: [NewChannel], [NewBinarySymmetric], [NewErasure], [NewZ], then [Channel.Capacity].
//   - Lossy compression: [RateDistortion].
//   - Samples of symbols: [SampleEntropy], [SampleMutualInformation], [TransferEntropy].
//   - Samples of real numbers, or of mixed kinds: [NeighborEntropy], [KSG], [NeighborInformation],
//     [NeighborTransferEntropy], [NeighborDivergence].
//   - Error bars: [SampleEntropyEstimate], [SampleMutualInformationEstimate], [TransferEntropyEstimate],
//     and the methods of [Neighbors].
//   - Tests of independence: [PermutationTest] for independent draws, [ShiftTest] for time series.
//   - Feature selection: [Neighbors.RankFeatures].
//
// # Limits
//
// A call may take up to 10 GB, or 1 GB in a 32-bit program, and otherwise returns an error that wraps
// stochastic.ErrTooLarge. A pair of symbols takes 20 to 100 bytes, the more the rarer its value, and
// built-in integers from 0 to 255 take none in [SampleEntropy] and [SampleMutualInformation].
// [Channel.WithContext], [Joint.WithContext] and [Neighbors.WithContext] let a context stop the methods
// of those types. A Channel and a Joint survive encoding/json, in a versioned form.
//
// # Accuracy
//
// Entropies, divergences and mutual information are sums of terms that are never negative. So none
// comes out below 0, and that of a nearly certain outcome, of nearly equal distributions or of a nearly
// independent table keeps about 14 digits, down to 1e-35 bits for the last two.
package infotheory

import "github.com/stochastic/stochastic/internal/fault"

const fail fault.Package = "infotheory"
