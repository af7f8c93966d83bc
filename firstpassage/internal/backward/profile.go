// Package backward solves the backward Kolmogorov equation of a first passage that does not depend on time,
//
//	u″ + a(x)·u′ = s·b(x)·u, with a = force/D and b = 1/D,
//
// whose solutions give the Laplace transform of the time at each wall. Power series in s give the moments, and
// contours in s give the density and both tails. The coefficients are sampled once, into a [Profile].
package backward

import (
	"math"
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/stochastic/stochastic/firstpassage/internal/chebyshev"
	"github.com/stochastic/stochastic/internal/fault"
	"github.com/stochastic/stochastic/internal/watch"
)

const (
	fail = fault.Internal
	last = chebyshev.Degree
)

type values = chebyshev.Values

// Model is a checked problem. Its arrays are indexed by side: 0 is the lower one, and 1 the upper.
type Model struct {
	Force, Diffusion func(x float64) float64 // Either may be nil.
	Drift, D, Start  float64                 // D is the coefficient at the start.
	Walls            [2]float64
	Reflect          [2]bool
	Breaks           []float64 // in order
	Run              *watch.Run
}

func outward(side int) float64 { return float64(2*side - 1) }

// Profile is a model's coefficients as piecewise polynomials, with a boundary at each end. It calls no function of
// the model once it is made. Only the methods of a [Passage] may be called from several goroutines at once.
type Profile struct {
	Unit float64 // the shortest length that is known to matter

	panels []*panel // in increasing order; edge i is the lower edge of panel i
	start  int      // the edge at the start
	ends   [2]end
	run    *watch.Run

	mutex sync.Mutex // guards the cells and rates, which are found as they are needed
	rates []float64  // the lowest eigenvalues
}

// panel is an interval on which polynomials resolve the coefficients.
type panel struct {
	cell
	from, to float64 // the edge nearer to the start, and the other
	fall     float64 // of the potential over D, from the start to the far edge
}

const (
	// MaxPanels limits each side of a profile.
	MaxPanels = 1 << 16

	resolution = 1e-11 // of the coefficients
	underflow  = 800   // A change of the potential by so many D is past the range of a float64.
	steepest   = 1e100 // A greater change within a panel counts as infinite.

	// An open side is surveyed for so many units of length, or until the potential has changed by so many D.
	farthest, deepest = 1e40, 1e20
)

// NewProfile samples a model.
func NewProfile(m *Model) (*Profile, error) {
	p := &Profile{Unit: m.unit(), run: m.Run}
	for side := range p.ends {
		s := &survey{Model: m, side: side, unit: p.Unit}
		if err := s.run(); err != nil {
			return nil, err
		}
		p.ends[side] = s.end
		if side == 0 {
			slices.Reverse(s.panels)
			p.start = len(s.panels)
		}
		p.panels = append(p.panels, s.panels...)
	}
	return p, m.Run.Err()
}

// unit returns the shortest length that is known to matter.
func (m *Model) unit() float64 {
	unit := math.Inf(1)
	for _, wall := range m.Walls {
		if wall != m.Start {
			unit = min(unit, math.Abs(wall-m.Start))
		}
	}
	if !math.IsInf(unit, 1) {
		return unit
	}
	// With no wall to go by, it is the distance over which the force overcomes the noise.
	limit, direction := math.Abs(m.Start), 1.0
	if limit == 0 {
		limit = 1
	}
	if m.Walls[1] == m.Start {
		direction = -1
	}
	for unit = max(1e-60, 0x1p-40*math.Abs(m.Start)); unit < limit && m.Run.Live(); unit *= 2 {
		if a, _ := m.coefficients(m.Start + direction*unit); !(math.Abs(a)*unit < 1) {
			break
		}
	}
	return unit
}

func (m *Model) coefficients(x float64) (a, b float64) {
	a, b = m.Drift, m.D
	if m.Force != nil {
		a += m.Force(x)
	}
	if m.Diffusion != nil {
		b = m.Diffusion(x)
	}
	b = 1 / b
	return a * b, b
}

// survey lays panels from the start outward on one side.
type survey struct {
	*Model
	side   int
	unit   float64
	panels []*panel
	spare  []panel
	end    end
}

func (s *survey) open() bool { return math.IsInf(s.Walls[s.side], 0) }

// edge returns how far the panels go, and the fall of the potential there.
func (s *survey) edge() (x, fall float64) {
	if len(s.panels) == 0 {
		return s.Start, 0
	}
	return s.panels[len(s.panels)-1].to, s.panels[len(s.panels)-1].fall
}

func (s *survey) run() error {
	wall := s.Walls[s.side]
	const patience = 64 // panels that the force has made narrow, after which it may be periodic
	narrow, width := 0, math.Inf(1)
	for {
		x, fall := s.edge()
		distance := math.Abs(x - s.Start)
		switch { // A rough force that has swept particles one way for good is left early, to save work.
		case x == wall:
			return s.close(atWall)
		case s.open() && (distance > farthest*s.unit || math.Abs(fall) > deepest):
			return s.close(farOut)
		case s.open() && (len(s.panels) == MaxPanels || narrow > 16*patience && math.Abs(fall) > 2*underflow):
			return s.close(farOut)
		}
		widest := min((s.unit+distance)/2, math.Abs(wall-s.Start)/16)
		if distance > 1e6*s.unit || s.open() && math.Abs(fall) > underflow {
			widest = min(3*distance, math.Abs(wall-s.Start)/16)
		}
		var stop limit
		var err error
		width, stop, err = s.extend(min(2*width, widest), wall)
		if err != nil {
			return err
		}
		if stop != none {
			return s.close(stop)
		}
		if s.open() && width < widest/4 {
			narrow++
			if narrow >= patience && narrow&(narrow-1) == 0 {
				if period := s.period(); period > 0 {
					return s.closePeriodic(period)
				}
			}
		}
	}
}

// extend adds a panel of at most the given width that does not pass the goal, or reports what stopped it.
// It returns the width that it tried last.
func (s *survey) extend(width, goal float64) (float64, limit, error) {
	from, fall := s.edge()
	wall, sign := s.Walls[s.side], outward(s.side)
	if len(s.panels) == MaxPanels {
		return 0, none, fail.TooLarge("the force is too rough for %d panels, which reach x = %.6g", MaxPanels, from)
	}
	next, found := slices.BinarySearch(s.Breaks, from)
	if s.side == 0 {
		next--
	} else if found {
		next++
	}
	if next >= 0 && next < len(s.Breaks) && sign*s.Breaks[next] < sign*goal {
		goal = s.Breaks[next]
	}
	if len(s.spare) == 0 {
		s.spare = make([]panel, 8)
	}
	p := &s.spare[0]
	grain := 0x1p-52 * max(math.Abs(from), 1e-6*s.unit) // Positions are rounded to this.
	for width = max(width, 4*grain); s.Run.Live(); width /= 2 {
		p.from, p.to = from, from+sign*width
		if gap := math.Abs(goal - from); width > gap*(1-1e-6) {
			p.to, width = goal, gap
		}
		s.sample(p)
		finite := p.steep < steepest && p.slow < math.Inf(1)
		least, _ := p.b.Range()
		resolved := finite && least > 0 && s.resolved(p, grain)
		if resolved && (math.Abs(fall) < underflow && math.Abs(from-s.Start) < 1e6*s.unit || !s.open()) {
			resolved = s.seen(p, grain)
		}
		// Toward a pole the panels halve, until positions have lost half of their digits.
		if !resolved && p.to == wall && width < max(0x1p-40*math.Abs(wall-s.Start), 0x1p-27*math.Abs(wall)) &&
			math.Abs(wall-s.Start) > 16*width {
			return width, atPole, nil
		}
		if !resolved && width > 16*grain {
			continue
		}
		switch {
		case !finite && math.Abs(fall) > underflow && (s.open() || !math.IsNaN(p.steep)):
			return width, atOverflow, nil
		case !(least > 0 && p.slow < math.Inf(1)):
			return 0, none, s.badDiffusion(p)
		case !finite:
			return 0, none, fail.Invalid("the force is %v near x = %.6g", p.steep*s.D/p.width, from)
		case !resolved: // A jump lies here, as nearly as positions can tell.
			for k := range p.a {
				p.a[k], p.b[k] = p.a[last/2], p.b[last/2]
			}
			p.measure()
		}
		p.fall = fall + sign*p.tilt
		s.panels, s.spare = append(s.panels, p), s.spare[1:]
		return width, none, nil
	}
	return 0, none, s.Run.Err()
}

func (s *survey) badDiffusion(p *panel) error {
	k := slices.IndexFunc(p.b[:], func(b float64) bool { return !(b > 0 && b < math.Inf(1)) })
	return fail.Invalid("the diffusion coefficient is %v near x = %.6g; need it positive between the walls",
		p.width*p.width/p.b[max(k, 0)], p.from)
}

// sample fills in a panel. Its end nodes are a hair inside, since a function may jump or be infinite at the edge.
func (s *survey) sample(p *panel) {
	lo, hi := min(p.from, p.to), max(p.from, p.to)
	p.width = hi - lo
	hair := 0x1p-70 * p.width
	for k, node := range chebyshev.Nodes {
		x := lo + p.width*node
		if x <= lo {
			x = max(math.Nextafter(lo, hi), lo+hair)
		} else if x >= hi || k == last {
			x = min(math.Nextafter(hi, lo), hi-hair)
		}
		a, b := s.coefficients(x)
		p.a[k], p.b[k] = a*p.width, b*p.width*p.width
	}
	p.measure()
}

// tolerances returns the errors that a panel's two polynomials may have, with what rounded positions explain.
func (p *panel) tolerances(grain float64) (a, b float64) {
	noise := min(1e-4, 8*grain/p.width)
	least, most := p.a.Range()
	a = resolution*(1+p.steep) + noise*(most-least)
	least, most = p.b.Range()
	return a, resolution*least + noise*(most-least)
}

func (s *survey) resolved(p *panel, grain float64) bool {
	a, b := p.tolerances(grain)
	return p.a.Roughness() <= a && (s.Diffusion == nil || p.b.Roughness() <= b)
}

// probes is the number of evenly spaced points at which a panel is searched for features between its nodes.
const probes = 128

// probeRule returns fixed, patternless weights for the probes, and those for the nodes that give the same sum on
// any polynomial. So one comparison shows a feature at any probe, and features do not cancel.
var probeRule = sync.OnceValues(func() (*[probes]float64, *values) {
	var atProbes [probes]float64
	var atNodes values
	random := rand.New(rand.NewPCG(1, 1))
	for j := range atProbes {
		atProbes[j] = (1 + random.Float64()) / (1.5 * probes)
	}
	for k := range atNodes {
		var unit values
		unit[k] = 1
		series := unit.Series()
		for j, weight := range atProbes {
			atNodes[k] += weight * series.At((float64(j)+0.5)/probes)
		}
	}
	return &atProbes, &atNodes
})

// seen reports whether the polynomials of a panel hold at its probes.
func (s *survey) seen(p *panel, grain float64) bool {
	atProbes, atNodes := probeRule()
	step := p.width / probes
	first := min(p.from, p.to) + step/2
	if step < 4*grain || s.Force == nil && s.Diffusion == nil {
		return true
	}
	var sumA, sumB float64
	for from := 0; from < probes && s.Run.Live(); from += probes / 4 {
		for j := from; j < from+probes/4; j++ {
			x := first + float64(j)*step
			if s.Diffusion == nil {
				sumA += atProbes[j] * (s.Drift + s.Force(x))
				continue
			}
			a, b := s.coefficients(x)
			sumA, sumB = sumA+atProbes[j]*a, sumB+atProbes[j]*b
		}
	}
	a, b := p.tolerances(grain)
	if s.Diffusion == nil {
		return math.Abs(sumA/s.D*p.width-atNodes.Dot(&p.a)) <= a
	}
	return math.Abs(sumA*p.width-atNodes.Dot(&p.a)) <= a && math.Abs(sumB*p.width*p.width-atNodes.Dot(&p.b)) <= b
}

// Positions returns increasing points between which the force changes sign at most once.
func (p *Profile) Positions() (x []float64) {
	for _, panel := range p.panels {
		for _, node := range chebyshev.Nodes[1:last] {
			x = append(x, min(panel.from, panel.to)+panel.width*node)
		}
	}
	return x
}
