package infotheory

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/stochastic/stochastic/infotheory/internal/simplex"
	"github.com/stochastic/stochastic/internal/compensated"
	"github.com/stochastic/stochastic/internal/dense"
	"github.com/stochastic/stochastic/internal/probability"
	"github.com/stochastic/stochastic/internal/vec"
	"github.com/stochastic/stochastic/internal/watch"
)

// Rate is the fewest bits a symbol that describe a source within some distortion.
// The true rate lies in [Bits−Gap, Bits].
type Rate struct {
	Bits, Gap float64
	Channel   *Channel // from the source to its copy; it keeps within the distortion and carries at most Bits
}

// RateDistortion returns the rate-distortion function R(limit): the least mutual information between
// a source and a copy whose mean distortion is at most limit. Row x of the matrix gives the finite
// distortion ≥ 0 of each copy of the symbol x.
//
// The function is convex, so it lies below its chords and above its tangents. Each of about 20 rounds
// finds the tangent parallel to a chord, at the cost of a [Channel.Capacity], until they meet.
//
// A limit below the least possible distortion is stochastic.ErrNoSolution. If the tolerance
// is not met or ctx is cancelled, the best bounds so far come with the error. After a
// cancellation the Channel may be nil, and is whenever the matrix has over 2²⁰ entries.
// The limits are 2²⁸ entries and 10 GB.
func RateDistortion(
	ctx context.Context, source []float64, distortion mat.Matrix, limit float64, settings *Settings,
) (Rate, error) {
	s, run, err := settings.start(ctx, 100)
	if err := cmp.Or(err, fail.NonNegative("limit", limit)); err != nil {
		return Rate{}, err
	}
	most := math.Log2(float64(max(1, len(source))))
	unsolved := Rate{Bits: most, Gap: most}
	f, err := newFrontier(s, run, source, distortion)
	if !run.Live() {
		return unsolved, run.Stopped(0)
	}
	if err != nil {
		return Rate{}, err
	}
	if limit < f.least*(1-1e-14) { // The caller's own sum for the least distortion may round below ours.
		return Rate{}, fail.NoSolution("the limit %v is below the least possible distortion, %v", limit, f.least)
	}
	spare := max(0, limit-f.least) / f.scale
	loose := f.constant()
	if !run.Live() {
		return unsolved, run.Stopped(0)
	}
	if loose.distortion <= spare {
		return f.rate(0, 0, loose, loose, 0)
	}
	tight, floor := f.tangent(math.Inf(1))
	if !run.Live() {
		return unsolved, run.Stopped(0)
	}
	if spare > 0 {
		floor = 0
	}
	rounding := float64(min(len(source), 1024)/2+24) * 0x1p-52 * (1 + tight.nats)
	var share, nats float64 // of the loose end in the mixture that meets the limit, and of that mixture
	gap := func() float64 { return (max(0, nats-floor) + 2*rounding) / math.Ln2 }
	for round := 0; ; round++ {
		share = (spare - tight.distortion) / (loose.distortion - tight.distortion)
		nats = tight.nats + share*(loose.nats-tight.nats)
		slope := min((tight.nats-loose.nats)/(loose.distortion-tight.distortion), math.MaxFloat64)
		if gap() <= f.Tolerance || round == 200 || !(slope > 0) || spare == 0 || !f.report(f.run, gap()) {
			break
		}
		next, intercept := f.tangent(slope)
		if !run.Live() {
			break
		}
		floor = max(floor, intercept-slope*spare)
		if next.nats+slope*next.distortion >= tight.nats+slope*tight.distortion {
			break // The chord cannot be bettered.
		}
		if next.distortion <= spare {
			tight = next
		} else {
			loose = next
		}
	}
	return f.rate((nats+rounding)/math.Ln2, gap(), tight, loose, share)
}

// frontier finds points of a rate-distortion function.
type frontier struct {
	Settings
	run    *watch.Run
	source []float64
	// extra has a row for each copy: its distortion beyond the least of each symbol, in units of scale.
	extra        dense.Matrix
	least, scale float64
	store        []float64 // as large as extra: each kernel in turn, and at last the channel
}

// point is the channel in proportion to output[y]·exp(−slope·extra[y][x]). It carries at most so many nats.
type point struct {
	output                  []float64
	slope, distortion, nats float64
}

func newFrontier(s Settings, run *watch.Run, source []float64, distortion mat.Matrix) (*frontier, error) {
	p, err := probability.Law(fail, "source", source)
	if err != nil {
		return nil, err
	}
	const name = "the distortion matrix"
	rows, cols, err := tableDims(name, distortion)
	if err := cmp.Or(err, checkSolver(rows, cols, 3)); err != nil { // The third is the garbage of the last round.
		return nil, err
	}
	if rows != len(p) {
		return nil, fail.Invalid("%s has %d rows, for %d symbols", name, rows, len(p))
	}
	d, err := copyTable(run, name, distortion)
	if err := cmp.Or(err, clean(run, name, d, 0)); err != nil {
		return nil, err
	}
	f := &frontier{Settings: s, run: run, source: p, extra: dense.New(cols, rows), scale: 1, store: d.Data}
	top := 0.0
	for from, to := range run.Pieces(len(d.Data)) {
		top = max(top, slices.Max(d.Data[from:to]))
	}
	if top > 0 && top < 1 {
		f.scale = top // Slopes would overflow.
	}
	var least compensated.Sum
	for x := 0; x < len(p) && run.Live(); x++ {
		best := slices.Min(d.Row(x))
		least.Add(p[x] * best)
		for y, cost := range d.Row(x) {
			if p[x] > 0 {
				f.extra.Row(y)[x] = (cost - best) / f.scale
			}
		}
	}
	f.least = least.Value()
	return f, nil
}

// constant returns the best point of rate 0, which always gives the same copy.
func (f *frontier) constant() point {
	means := make([]float64, f.extra.Rows)
	for y := 0; y < len(means) && f.run.Live(); y++ {
		means[y] = vec.Dot(f.extra.Row(y), f.source)
	}
	at := point{output: make([]float64, len(means)), distortion: slices.Min(means)}
	at.output[slices.Index(means, at.distortion)] = 1
	return at
}

// attenuation returns exp(−slope·extra), with Inf·0 taken as 0.
func attenuation(slope, extra float64) float64 {
	switch {
	case extra == 0:
		return 1
	case slope*extra < 300: // Less would only slow the products.
		return math.Exp(-slope * extra)
	}
	return 0
}

func (f *frontier) kernel(slope float64) dense.Matrix {
	k := f.extra
	k.Data = f.store
	for from, to := range f.run.Pieces(len(k.Data)) {
		for i, extra := range f.extra.Data[from:to] {
			k.Data[from+i] = attenuation(slope, extra)
		}
	}
	return k
}

// tangent returns the point at which the function falls with the given slope, and a lower bound
// of nats + slope·distortion over all channels. That is the least of −Σ source·ln(q·kernel) over all
// distributions q. If the run stops, the results are meaningless.
func (f *frontier) tangent(slope float64) (at point, intercept float64) {
	k := f.kernel(slope)
	if !f.run.Live() {
		return at, 0
	}
	problem := simplex.Problem{Rows: k, Shape: func(mix, slopes, bends []float64) {
		for x, z := range mix {
			z = max(z, 1e-150)
			slopes[x], bends[x] = f.source[x]/z, math.Sqrt(f.source[x])/z
		}
	}}
	// The gap of each tangent adds to that of the result, so it gets a small share of the tolerance.
	best := problem.Maximize(f.run, max(f.Tolerance/16, 1e-14), func(float64) {})
	at = point{output: best.Weights, slope: slope}
	var value, distortion compensated.Sum
	mix := dense.Product(f.run, dense.RowVector(at.output), k).Data
	for x, z := range mix {
		if f.source[x] > 0 {
			value.Add(-f.source[x] * math.Log(z))
		}
	}
	for y, q := range at.output {
		if !f.run.Live() {
			break
		}
		for x, extra := range f.extra.Row(y) {
			if share := q * k.Row(y)[x]; share > 0 {
				distortion.Add(f.source[x] * (share / mix[x]) * extra)
			}
		}
	}
	at.distortion, at.nats = distortion.Value(), value.Value()
	if at.distortion > 0 {
		at.nats -= slope * at.distortion
	}
	return at, value.Value() - best.Gap
}

// rate returns the result, whose channel is a mixture of two points with the given share of the second.
func (f *frontier) rate(bits, gap float64, tight, loose point, share float64) (Rate, error) {
	const quick = 1 << 20 // entries, up to which a stopped run still builds its channel
	run := f.run
	if len(f.store) <= quick {
		run = nil
	}
	w := dense.Matrix{Rows: f.extra.Cols, Cols: f.extra.Rows, Stride: f.extra.Rows, Data: f.store}
	other := make([]float64, w.Cols)
	for x := 0; x < w.Rows && run.Live(); x++ {
		f.row(w.Row(x), tight, x)
		f.row(other, loose, x)
		vec.Scale(1-share, w.Row(x))
		vec.AddScaled(w.Row(x), w.Row(x), share, other)
	}
	result := Rate{bits, gap, channelOf(run, w)}
	if result.Channel == nil {
		return result, run.Stopped(run.Reported)
	}
	return result, f.verdict(f.run, gap)
}

// row sets dst to the distribution of the copy of symbol x in the channel of a point.
func (f *frontier) row(dst []float64, at point, x int) {
	for y, q := range at.output {
		dst[y] = q * attenuation(at.slope, f.extra.Row(y)[x])
	}
	vec.Normalize(dst)
}
