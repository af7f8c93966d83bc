package ising

import (
	"fmt"
	"strings"
)

// Update is a Monte Carlo move. Every one samples the Boltzmann law of every model.
type Update int

const (
	// Metropolis visits the spins in a fixed order, a checkerboard on a lattice, and
	// flips each with probability min(1, exp(−βΔE)). That alone cannot reach every
	// state, so the first sweep and every eighth after it are Gibbs sweeps;
	// with up to 16 spins, every second.
	Metropolis Update = iota

	// Gibbs visits the spins in the same order and draws each from its law given
	// its neighbours. It is also called heat bath.
	Gibbs

	// Wolff flips single clusters, as many in a sweep as visit each spin about once.
	// That number comes from a trial run of eight sweeps whenever β is set, and does not
	// depend on the state. Near the critical point of an unfrustrated model, cluster
	// updates need far fewer sweeps than the others.
	Wolff

	// SwendsenWang splits all spins into clusters and redraws each.
	SwendsenWang

	// RandomMetropolis is Metropolis at sites chosen at random, as many in a sweep
	// as there are spins. It mixes in Gibbs sweeps too, or at β = 0 it would be periodic.
	RandomMetropolis

	// RandomGibbs is Gibbs at sites chosen at random.
	RandomGibbs
)

var updateNames = [...]string{"metropolis", "gibbs", "wolff", "swendsen-wang", "random-metropolis", "random-gibbs"}

// String returns the update's name, such as "swendsen-wang".
func (u Update) String() string {
	if u < 0 || int(u) >= len(updateNames) {
		return fmt.Sprintf("Update(%d)", int(u))
	}
	return updateNames[u]
}

// MarshalText returns the update's name, so that an Update can be a flag or a JSON value.
func (u Update) MarshalText() ([]byte, error) { return []byte(u.String()), nil }

// UnmarshalText sets u from its name, in any letter case and with or without the hyphen.
func (u *Update) UnmarshalText(text []byte) error {
	for i, name := range updateNames {
		if strings.EqualFold(strings.ReplaceAll(string(text), "-", ""), strings.ReplaceAll(name, "-", "")) {
			*u = Update(i)
			return nil
		}
	}
	return fail.Invalid("unknown update %q; the choices are %s", text, strings.Join(updateNames[:], ", "))
}
