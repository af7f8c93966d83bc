package markov

import (
	"cmp"
	"context"

	"github.com/stochastic/stochastic/internal/chains"
	"github.com/stochastic/stochastic/internal/fault"
	"github.com/stochastic/stochastic/internal/probability"
	"github.com/stochastic/stochastic/internal/vec"
	"github.com/stochastic/stochastic/internal/watch"
)

// PageRank returns the stationary distribution of a surfer who takes a step of the chain with probability
// damping, usually 0.85, and otherwise jumps to a state drawn in proportion to teleport. A nil teleport is uniform.
//
// The matrix stays sparse, and each entry is as accurate as those of [Chain.Stationary]. For a graph in which
// some pages have no links, use the function [PageRank]. It returns an error wrapping [stochastic.ErrInvalid]
// unless 0 ≤ damping < 1.
func (c *Chain) PageRank(damping float64, teleport []float64) ([]float64, error) {
	if err := cmp.Or(c.check(), c.checkLeft(nil)); err != nil {
		return nil, err
	}
	return pageRank(c.run, c.p, damping, teleport)
}

// PageRank is [Chain.PageRank] for a directed graph. The surfer picks a link in proportion to its P, which
// is any weight, such as 1. Repeated links add. From a page with no link of positive weight, it always teleports.
//
// See Brin and Page (1998), "The anatomy of a large-scale hypertextual web search engine".
func PageRank(
	ctx context.Context, pages int, links []Transition, damping float64, teleport []float64,
) ([]float64, error) {
	run := watch.Bind(ctx, fail)
	if err := checkSize(pages, float64(len(links))); err != nil {
		return nil, err
	}
	if err := checkRoom(pages, 8); err != nil {
		return nil, err
	}
	largest := make([]float64, pages)
	for k, link := range links {
		if !chains.Live(run, k) {
			return nil, run.Err()
		}
		if min(link.From, link.To) < 0 || max(link.From, link.To) >= pages || !fault.IsWeight(link.P) {
			return nil, fail.Invalid("link %d goes from %d to %d with weight %v; need pages from 0 to %d and a "+
				"finite weight ≥ 0", k, link.From, link.To, link.P, pages-1)
		}
		largest[link.From] = max(largest[link.From], link.P)
	}
	if len(links) > 0 && vec.Largest(largest) == 0 {
		return nil, fail.Invalid("every link has a weight of 0: give each link of an unweighted graph a P of 1")
	}
	p := chains.Collect(run, pages, func(add func(i, j int, weight float64)) {
		for k := 0; k < len(links) && chains.Live(run, k); k++ {
			if link := links[k]; link.P > 0 {
				add(link.From, link.To, link.P/largest[link.From])
			}
		}
	})
	for i := 0; i < pages && chains.Live(run, i); i++ {
		_, row := p.Row(i)
		vec.Normalize(row)
	}
	return pageRank(run, p, damping, teleport)
}

// pageRank takes rows that add up to 1 or are empty. The ranks are in proportion to the time spent on each
// page between two teleports.
func pageRank(run *watch.Run, p *chains.Rates, damping float64, teleport []float64) ([]float64, error) {
	n := p.N
	if !(damping >= 0 && damping < 1) {
		return nil, fail.Invalid("damping is %v; need 0 ≤ damping < 1", damping)
	}
	if teleport == nil {
		teleport = vec.Constant(n, 1)
	}
	start, err := probability.Weights(fail, "teleport", teleport)
	if err := cmp.Or(checkLength("teleport", teleport, n), err); err != nil {
		return nil, err
	}
	surfing := chains.Collect(run, n+1, func(add func(i, j int, p float64)) {
		p.Each(run, func(i, j int, p float64) { add(i, j, damping*p) })
		for i := 0; i < n && chains.Live(run, i); i++ {
			if cols, _ := p.Row(i); len(cols) > 0 {
				add(i, n, 1-damping)
			} else {
				add(i, n, 1)
			}
		}
	})
	arrivals, largest := make([]float64, n+1), vec.Largest(start)
	for i, weight := range start {
		arrivals[i] = weight / largest
	}
	ranks, err := chains.Without(run, surfing, n).Solve(chains.Left, arrivals)
	if err != nil {
		return nil, fail.Wrap(err)
	}
	vec.Normalize(ranks)
	return ranks[:n], nil
}
