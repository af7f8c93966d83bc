package fokker

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/stochastic/stochastic/internal/fault"
	"github.com/stochastic/stochastic/internal/vec"
)

// survey is what samples of the model tell about the meshes that it needs.
type survey struct {
	*Equation
	needed     []int // the cells along each axis that resolve the fields, or else as many as the caller has
	correlated bool
	tensors    []float64 // of diffusion, at the probes
}

// newSurvey samples the model at some times.
func (e *Equation) newSurvey(times ...float64) *survey {
	d := len(e.Axes)
	s := &survey{Equation: e, needed: make([]int, d)}
	counts, most := e.cells(), [...]int{1 << 21, 1 << 10, 100}[d-1]
	places := make([][]float64, d)
	for k := range counts {
		counts[k] = min(counts[k], most)
		for i := range counts[k] {
			places[k] = append(places[k], e.Axes[k].place((float64(i)+0.5)/float64(counts[k])))
		}
	}
	x := make([]float64, d*product(counts))
	for k := range counts {
		for at, stride := k, product(counts[k+1:]); at < len(x); {
			for _, place := range places[k] {
				for range stride {
					x[at], at = place, at+d
				}
			}
		}
	}
	var values []float64
	for _, t := range times {
		if e.Drift != nil && e.Run.Live() {
			values = e.Drift(values, x, t)
			s.noteFeatures(values, counts)
		}
		if e.Diffusion != nil && e.Run.Live() {
			values = e.Diffusion(values, x, t)
			if d > 1 {
				s.noteTensors(values)
				s.noteTensors(e.Diffusion(nil, e.probes(), t))
			}
			s.noteFeatures(values, counts)
		}
	}
	if !s.correlated {
		s.findJumps(times)
	}
	return s
}

// findJumps adds breaks where the fields jump on one line along each axis. Meshes that merely sample a jump converge
// slowly, and several in a row can put it at the same wrong place.
func (s *survey) findJumps(times []float64) {
	d, e := len(s.Axes), *s.Equation
	e.Axes = slices.Clone(e.Axes)
	s.Equation = &e
	through := make([]float64, d)
	for k, a := range e.Axes {
		through[k] = a.place(math.Sqrt2 - 1) // which is on no line of symmetry
	}
	for k := range e.Axes {
		a := &e.Axes[k]
		n := max(min(a.Cells, 1<<16), 256)
		x := slices.Repeat(through, n)
		for i := range n {
			x[i*d+k] = a.place((float64(i) + 0.5) / float64(n))
		}
		for _, t := range times {
			for _, field := range []Field{e.Drift, e.Diffusion} {
				if field != nil && e.Run.Live() {
					a.Breaks = append(slices.Clip(a.Breaks), e.jumps(field, x, k, t)...)
				}
			}
		}
		if e.regions != nil && e.Run.Live() {
			a.Breaks = append(slices.Clip(a.Breaks), e.flatEdges(x, k)...)
		}
	}
}

// flatEdges returns the edges of the regions on the line x along axis k that a line beside it meets at the same place.
// A curved edge gains nothing from a break.
func (e *Equation) flatEdges(x []float64, k int) []float64 {
	beside := slices.Clone(x)
	for i := range beside {
		if a := &e.Axes[i%len(e.Axes)]; i%len(e.Axes) != k {
			beside[i] += (a.Hi - a.Lo) / 1024
		}
	}
	others := e.jumps(e.regions, beside, k, 0)
	isCurved := func(place float64) bool { return !slices.Contains(others, place) }
	return slices.DeleteFunc(e.jumps(e.regions, x, k, 0), isCurved)
}

// jumps returns the places, between the points x of a line along axis k, at which a field jumps. It bisects
// each step that is steeper than its two neighbours together, and keeps those that do not then flatten.
func (e *Equation) jumps(field Field, x []float64, k int, t float64) (places []float64) {
	const most = 256
	d := len(e.Axes)
	values, n := field(nil, x, t), len(x)/d
	c := len(values) / n
	at := func(i int) []float64 { return values[i*c:][:c] }
	steps := make([]float64, n+1)
	for i := 1; i < n; i++ {
		steps[i] = floats.Distance(at(i-1), at(i), 1)
	}
	noise := 0x1p-30 * vec.Largest(values)
	for i := 2; i < n-1 && len(places) < most && e.Run.Live(); i++ {
		if !(steps[i] > steps[i-1]+steps[i+1]+noise) {
			continue
		}
		point, lo, hi, below, above := slices.Clone(x[i*d:][:d]), x[(i-1)*d+k], x[i*d+k], at(i-1), at(i)
		for range 50 {
			point[k] = (lo + hi) / 2
			if middle := field(nil, point, t); floats.Distance(middle, below, 1) < floats.Distance(middle, above, 1) {
				lo, below = point[k], middle
			} else {
				hi, above = point[k], middle
			}
		}
		if jump := floats.Distance(below, above, 1); jump > steps[i]/4 && jump < 4*steps[i] {
			places = append(places, hi)
		}
	}
	return places
}

// noteFeatures raises the cells that are needed to the number at which the field's eighth differences would be as
// large as its range: six for each wavelength of a sine, and all for a jump or a spike. It overwrites the values.
func (s *survey) noteFeatures(values []float64, counts []int) {
	binomial := [...]float64{1, -8, 28, -56, 70, -56, 28, -8, 1}
	components, noise := len(values)/product(counts), 0.0
	if !vec.AllFinite(values) {
		copy(s.needed, counts)
		return
	}
	for c := range components {
		lo, hi := values[c], values[c]
		for i := c; i < len(values); i += components {
			if values[i] < lo {
				lo = values[i]
			} else if values[i] > hi {
				hi = values[i]
			}
		}
		size, scale := max(-lo, hi), 0.0
		if hi-lo > 0x1p-40*size && fault.IsFinite(1/(hi-lo)) {
			scale = 1 / (hi - lo)
		}
		noise = max(noise, 0x1p-42*size*scale)
		for i := c; i < len(values); i += components {
			values[i] *= scale
		}
	}
	sum := make([]float64, min(len(values), 1024))
	for k, count := range counts {
		stride, largest := components*product(counts[k+1:]), 0.0
		if count < len(binomial) {
			largest = 1
		}
		for block := 0; block < len(values) && s.Run.Live(); block += count * stride {
			for at, end := block, block+(count-len(binomial)+1)*stride; at < end; at += len(sum) {
				part := sum[:min(len(sum), end-at)]
				clear(part)
				for j, weight := range binomial {
					vec.AddScaled(part, part, weight, values[at+j*stride:][:len(part)])
				}
				largest = max(largest, vec.Largest(part)-noise)
			}
		}
		s.needed[k] = max(s.needed[k], int(float64(count)*math.Pow(min(largest, 1), 1./8)))
	}
}

// probes returns points that are spread evenly over the box, and lie between each two breaks.
func (e *Equation) probes() (x []float64) {
	d, count := len(e.Axes), 256
	// Kronecker's sequence, in the powers of the root of xᵈ = x + 1.
	steps := [][]float64{{0}, {0, 0.6180339887498949}, {0, 0.7548776662466927, 0.5698402909980532}}[d-1]
	if d == 1 {
		count = 32
	}
	steps[0] = 1 / float64(count)
	for i := range count {
		for k := range e.Axes {
			_, u := math.Modf((float64(i) + 0.5) * steps[k])
			x = append(x, e.Axes[k].place(u))
		}
	}
	for k := range e.Axes {
		p := newPartition(&e.Axes[k], 1, 0)
		for i := 0; len(p.pieces) > 2 && i < p.count(); i++ {
			x = append(x, x[i*101%count*d:][:d]...)
			x[len(x)-d+k] = e.Axes[k].place(p.centre(i))
		}
	}
	return x
}

// ladders returns the usual ladder, which starts from a few cells, and one that starts from the caller's.
func (s *survey) ladders() (usual, aligned *ladder) {
	d := len(s.Axes)
	counts := slices.Repeat([]int{[...]int{16, 12, 6}[d-1]}, d)
	const toSee = 8 // parts, which the fifth level has
	var shaped []int
	if s.correlated {
		shaped = s.shape(counts[0])
	}
	usual, aligned = &ladder{parts: 2}, &ladder{parts: 1, aligned: true}
	for k := range s.Axes {
		counts[k] = max(counts[k], (s.needed[k]+toSee-1)/toSee)
		if shaped != nil {
			counts[k] = shaped[k]
		}
		usual.seeing = max(usual.seeing, (s.needed[k]+counts[k]-1)/counts[k])
		usual.base = append(usual.base, newPartition(&s.Axes[k], counts[k], 0))
		aligned.base = append(aligned.base, newPartition(&s.Axes[k], min(s.Axes[k].Cells, maxMesh+1), 0.25))
	}
	return usual, aligned
}
