package sparse

// components yields the spins of each connected component, breadth first from the
// lowest. The slice is valid until the next one is yielded.
func (g *Graph) components(yield func([]int32) bool) {
	seen := make([]bool, g.Len())
	var queue []int32
	for root := range seen {
		if seen[root] {
			continue
		}
		queue, seen[root] = append(queue[:0], int32(root)), true
		for head := 0; head < len(queue); head++ {
			to, _ := g.Neighbours(int(queue[head]))
			for _, j := range to {
				if !seen[j] {
					queue, seen[j] = append(queue, j), true
				}
			}
		}
		if !yield(queue) {
			return
		}
	}
}

// Ordered returns a state of low energy: a ground state if nothing is frustrated.
// Each spin follows the neighbours placed before it and each component its field,
// unless it costs less for every spin to follow its own field.
// The caller must not change it.
func (g *Graph) Ordered() []int8 {
	g.ordering.Do(func() {
		g.ordered = g.order()
		g.frustrated = !g.satisfies(g.ordered)
	})
	return g.ordered
}

// Frustrated reports whether every state goes against some bond or field.
func (g *Graph) Frustrated() bool {
	g.Ordered()
	return g.frustrated
}

func (g *Graph) satisfies(spins []int8) bool {
	for i, h := range g.Fields {
		if h*float64(spins[i]) < 0 {
			return false
		}
	}
	for b := range g.Bonds {
		if b.Coupling*float64(spins[b.I]*spins[b.J]) < 0 {
			return false
		}
	}
	return true
}

func (g *Graph) order() []int8 {
	spins, aligned := make([]int8, g.Len()), make([]int8, g.Len())
	for component := range g.components {
		field := 0.0
		for _, i := range component {
			spins[i], aligned[i] = sign(g.pull(spins, int(i))), sign(g.Fields[i])
			field += g.Fields[i] * float64(spins[i])
		}
		for _, i := range component {
			spins[i] *= sign(field)
		}
	}
	if g.hasField && g.Totals(aligned).Energy() < g.Totals(spins).Energy() {
		return aligned
	}
	return spins
}

func sign(x float64) int8 {
	if x < 0 {
		return -1
	}
	return 1
}
