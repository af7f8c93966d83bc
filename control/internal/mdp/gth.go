package mdp

import (
	"cmp"
	"math/big"
	"slices"
)

// This file evaluates a policy in extended precision.

// move is a rate to another state.
type move struct {
	to   int32
	rate *big.Float
}

// balance is the equation of one state: (exit + Σ rate)·v = cost + Σ rate·v[to], with the moves in order.
type balance struct {
	cost, exit *big.Float
	moves      []move
	sources    []int32 // the states that have, or had, a move to this one
	eliminated bool
}

// evaluate returns the total of the policy with an extra added to each cost, or nil if it is endless or too costly.
// It is the elimination of Grassmann, Taksar and Heyman, in which the state that makes the least work goes next.
// See Grassmann, Taksar and Heyman (1985), "Regenerative analysis and steady state distributions for Markov chains".
func (p *precise) evaluate(extra *big.Float) []*big.Float {
	all, entries := p.balances(extra), 0
	work := func(s int32) float64 { return float64(len(all[s].moves)) * float64(len(all[s].sources)) }
	var queue heap
	for s := range all {
		queue.push(work(int32(s)), int32(s))
	}
	var order []int32
	for len(queue) > 0 && p.run.Live() {
		listed, k := queue.pop()
		pivot := &all[k]
		pivot.sources = slices.DeleteFunc(pivot.sources, func(i int32) bool { return all[i].eliminated })
		if work(k) > listed {
			queue.push(work(k), k)
			continue
		}
		entries += len(pivot.moves) + 2
		if !pivot.normalize() || entries > maxBytes/int(100+p.bits/8) {
			return nil
		}
		for _, i := range pivot.sources {
			p.bypass(all, i, k)
			if !p.goesOn(len(pivot.moves) + 2) {
				return nil
			}
		}
		order = append(order, k)
	}
	if !p.goesOn(2 * entries) {
		return nil
	}
	v, term := make([]*big.Float, len(all)), p.number(0)
	for _, k := range slices.Backward(order) {
		v[k] = all[k].cost
		for _, m := range all[k].moves {
			v[k].Add(v[k], term.Mul(m.rate, v[m.to]))
		}
	}
	return v
}

// balances returns the equations of the policy.
func (p *precise) balances(extra *big.Float) []balance {
	all, discount := make([]balance, len(p.policy)), p.number(p.discount)
	for s, row := range each(p.run, p.policy) {
		e := &all[s]
		if int32(s) == p.end {
			e.cost, e.exit = p.number(0), p.number(1)
			continue
		}
		e.cost, e.exit = p.price(row), p.number(p.leak)
		e.cost.Add(e.cost, extra)
		next, prob := p.row(row)
		for k, j := range next {
			rate := p.number(prob[k])
			addMove(all, int32(s), j, rate.Mul(rate, discount))
		}
	}
	return all
}

// addMove adds to the rate from i to j. Staying put drops out of the equation.
func addMove(all []balance, i, j int32, rate *big.Float) {
	switch at, found := all[i].find(j); {
	case i == j:
	case found:
		all[i].moves[at].rate.Add(all[i].moves[at].rate, rate)
	default:
		all[i].moves, all[j].sources = slices.Insert(all[i].moves, at, move{j, rate}), append(all[j].sources, i)
	}
}

func (e *balance) find(state int32) (at int, found bool) {
	return slices.BinarySearchFunc(e.moves, state, func(m move, j int32) int { return cmp.Compare(m.to, j) })
}

// normalize divides an equation by the rate of leaving, and reports whether there is any.
func (e *balance) normalize() bool {
	leaving := new(big.Float).Copy(e.exit)
	for _, m := range e.moves {
		leaving.Add(leaving, m.rate)
	}
	if leaving.Sign() == 0 {
		return false
	}
	e.cost.Quo(e.cost, leaving)
	e.exit.Quo(e.exit, leaving)
	for _, m := range e.moves {
		m.rate.Quo(m.rate, leaving)
	}
	e.eliminated = true
	return true
}

// bypass replaces the move from i to k by those that follow it.
func (p *precise) bypass(all []balance, i, k int32) {
	e, pivot := &all[i], &all[k]
	at, _ := e.find(k)
	rate := e.moves[at].rate
	e.moves = slices.Delete(e.moves, at, at+1)
	e.cost.Add(e.cost, p.number(0).Mul(rate, pivot.cost))
	e.exit.Add(e.exit, p.number(0).Mul(rate, pivot.exit))
	for _, m := range pivot.moves {
		addMove(all, i, m.to, p.number(0).Mul(rate, m.rate))
	}
}
