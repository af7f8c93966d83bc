package brownian

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"

	"github.com/stochastic/stochastic/internal/langevin"
	"github.com/stochastic/stochastic/internal/special"
	"github.com/stochastic/stochastic/internal/vec"
)

// Inertial is the underdamped Langevin equation, for motion with mass: dx = v dt, and
// Mass·dv = (Force − Friction·v) dt + √(2·Friction·Temperature) dW.
// A particle is its coordinates and then its velocities. The other fields are as in [Langevin].
type Inertial struct {
	Force                       func(x, t float64) float64
	Mass, Friction, Temperature float64
	Forces                      func(dst, x []float64, t float64) // x has only the coordinates
	Dimensions                  int
	Box                         []Axis
}

// Evolve is [Langevin.Evolve] by the BAOAB splitting of Leimkuhler and Matthews (2013), "Rational construction of
// stochastic numerical methods for molecular sampling", with the scaled time of Sivak, Chodera and Crooks (2014), "Time
// step rescaling recovers continuous-time dynamical properties for discrete-time Langevin integration of nonequilibrium
// systems".
//
// It has weak order 2. As in the method of Grønbech-Jensen and Farago, at any friction and any stable step, particles
// diffuse at Einstein's rate Temperature/Friction, drift at Force/Friction, and sample the positions on a spring
// exactly. A step far over Mass/Friction does not resolve the decay of the starting velocities, which should then
// be thermal or 0. Without a force, every step is exact.
func (m Inertial) Evolve(
	ctx context.Context, state []float64, t0, t1, dt float64, src rand.Source, settings *Settings,
) error {
	return evolve(ctx, m, state, t0, t1, dt, src, settings)
}

func (m Inertial) dynamics() (dynamics, error) {
	d, err := Langevin{Force: m.Force, Forces: m.Forces, Dimensions: m.Dimensions, Box: m.Box}.dynamics()
	err = cmp.Or(err, fail.Positive("Mass", m.Mass), fail.NonNegative("Friction", m.Friction),
		fail.NonNegative("Temperature", m.Temperature))
	if err != nil {
		return d, err
	}
	weak := exponential{rate: m.Friction / m.Mass, mass: m.Mass, speed: math.Sqrt(m.Temperature / m.Mass)}
	d.extras, d.scheme, d.weakScheme = d.dimensions, weak, weak
	d.exact = !d.Forced() && !d.hasWall(langevin.Absorbing)
	if d.Forced() {
		d.scheme = baoab{weak}
	}
	return d, nil
}

// flight is the exact motion over one step, under an acceleration a + a′t. With normal draws z and w,
//
//	v → kept·v + phi[0]·a + phi[1]·a′ + kick·w
//	x → x + phi[0]·v + phi[1]·a + phi[2]·a′ + carry·kick·w + jitter·z
//
// where kick and jitter are in units of the thermal speed.
type flight struct {
	kept, kick, carry, jitter float64
	phi                       [3]float64
}

func newFlight(rate, dt float64) (f flight) {
	u := rate * dt
	f.kept, f.kick = math.Exp(-u), math.Sqrt(-math.Expm1(-2*u))
	f.phi = [3]float64{special.Faded(rate, dt), dt * dt * special.ExpRest(u), dt * dt * dt}
	f.carry = f.phi[0] / (1 + f.kept) // This is tanh(u/2)/rate.
	if u > 0.01 {
		f.phi[2] *= (0.5 - special.ExpRest(u)) / u
		f.jitter = dt * math.Sqrt(2*(1-2*f.carry/dt)/u)
	} else { // Taylor's series take the place of differences that cancel.
		f.phi[2] *= (1 - u/4*(1-u/5*(1-u/6*(1-u/7)))) / 6
		f.jitter = dt * math.Sqrt(u/6*(1-u*u/10*(1-u*u*17/168)))
	}
	return f
}

// exponential is the exponential Runge-Kutta method of Cox and Matthews (2002), "Exponential time differencing for
// stiff systems", with the exact noise of a free particle. It is exact for a constant force, and becomes Heun's method
// at high friction.
type exponential struct{ rate, mass, speed float64 }

func (exponential) draws(b *block) int { return 2 * len(b.X) }

// prepare readies b for a step of dt.
func (s exponential) prepare(b *block, dt float64) *flight {
	if b.dt != dt {
		b.dt, b.flight = dt, newFlight(s.rate, dt)
	}
	if b.Box != nil {
		b.Before = append(b.Before[:0], b.X...)
	}
	return &b.flight
}

// confine applies the walls, and reports whether the coordinates are finite.
func (s exponential) confine(b *block) bool {
	if b.Box == nil {
		return finite(b.X)
	}
	jitter := s.speed * b.flight.jitter
	return b.ConfineInertial(b.extra, jitter*jitter)
}

func (s exponential) step(b *block, z []float64, t, dt float64) bool {
	f, x := s.prepare(b, dt), b.X
	b.force, b.guess = b.Evaluate(b.force, x, t), vec.Resize(b.guess, len(x))
	v, w, force, moved := b.extra[:len(x)], z[len(x):][:len(x)], b.force[:len(x)], b.guess[:len(x)]
	kick, jitter, push, pull := s.speed*f.kick, s.speed*f.jitter, f.phi[0]/s.mass, f.phi[1]/s.mass
	for i, draw := range z[:len(x)] {
		impulse := kick * w[i]
		moved[i] = x[i] + (f.phi[0]*v[i] + pull*force[i] + f.carry*impulse + jitter*draw)
		v[i] = f.kept*v[i] + push*force[i] + impulse
	}
	if b.Forced() {
		b.inside = append(b.inside[:0], moved...)
		b.KeepInside(b.inside)
		b.later = b.Evaluate(b.later, b.inside, t+dt)
		change := vec.AddScaled(b.later, b.later, -1, force)
		vec.AddScaled(moved, moved, f.phi[2]/dt/s.mass, change)
		vec.AddScaled(v, v, pull/dt, change)
	}
	b.X, b.guess = moved, x
	return s.confine(b) && finite(v)
}

func (s exponential) merge(first, second []float64, dt float64) {
	if s.rate*dt == 0 {
		return
	}
	f, both, n := newFlight(s.rate, dt), newFlight(s.rate, 2*dt), len(first)/2
	for i := range n {
		early, late := f.kick*first[n+i], f.kick*second[n+i]
		impulse := f.kept*early + late
		move := f.phi[0]*early + f.carry*(early+late) + f.jitter*(first[i]+second[i])
		first[i], first[n+i] = (move-both.carry*impulse)*(1/both.jitter), impulse*(1/both.kick)
	}
}

// unstable reports whether some particle swings more than two radians in a step or, at high friction,
// overshoots its resting place by more than it was away from it.
func (s exponential) unstable(b *block, t, dt float64) bool {
	gain := 2 * b.flight.carry * dt / s.mass
	return b.TooSteep(b.force, t, gain, gain*s.mass*s.speed*s.speed, nil,
		func(z complex128) bool { return real(z) < -4.0001 })
}

// baoab is the splitting of Leimkuhler and Matthews, whose kicks and drifts last for √(2·carry·dt) and not dt.
// Its paths are never coupled.
type baoab struct{ exponential }

func (baoab) draws(b *block) int { return len(b.X) }

func (s baoab) step(b *block, z []float64, t, dt float64) bool {
	if b.dt == 0 {
		b.force = b.Evaluate(b.force, b.X, t)
	}
	f, x := s.prepare(b, dt), b.X
	half := math.Sqrt(f.carry * dt / 2)
	v, force, push, kept, kick := b.extra[:len(x)], b.force[:len(x)], half/s.mass, f.kept, s.speed*f.kick
	for i, draw := range z[:len(x)] {
		before := v[i] + push*force[i]
		v[i] = kept*before + kick*draw
		x[i] += half * (before + v[i])
	}
	if !s.confine(b) {
		return false
	}
	b.force = b.Evaluate(b.force, x, t+dt)
	for first := 0; b.Box != nil && first < len(x); first += len(b.Box) {
		if b.Absorbed(x[first:]) {
			clear(b.force[first : first+len(b.Box)])
		}
	}
	return finite(vec.AddScaled(v, v, push, b.force))
}

// finite reports whether the sum of x is finite, which is far quicker to tell than whether each entry is.
func finite(x []float64) bool { return vec.Sum(x)*0 == 0 }
