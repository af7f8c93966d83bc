package sparse

import "slices"

// Schedule is a graph with its spins renumbered into the order of a sweep.
//
// Spins of one colour have no bond between them, so they can be updated in
// parallel. Within a colour they are sorted by degree, which lets the processor
// predict the loop over neighbours.
type Schedule struct {
	*Graph
	original []int32 // the caller's number for each spin
	colours  []int   // colour c is spins colours[c] to colours[c+1]−1
}

// NewSchedule colours g greedily and renumbers it.
func NewSchedule(g *Graph) *Schedule {
	n := g.Len()
	colour, degree, order := make([]int32, n), make([]int32, n), make([]int32, n)
	var takenFor []int // the latest spin that has a neighbour of each colour
	for i := range n {
		to, _ := g.Neighbours(i)
		for _, j := range to {
			if int(j) < i {
				takenFor[colour[j]] = i
			}
		}
		c := slices.IndexFunc(takenFor, func(spin int) bool { return spin != i })
		if c < 0 {
			c, takenFor = len(takenFor), append(takenFor, -1)
		}
		colour[i], degree[i], order[i] = int32(c), int32(len(to)), int32(i)
	}
	order, _ = sortByKey(order, degree)
	s := &Schedule{}
	s.original, s.colours = sortByKey(order, colour)

	position := order
	for i, spin := range s.original {
		position[spin] = int32(i)
	}
	// Neighbours stay in their old order, which only merging and clusters rely on.
	s.Graph = &Graph{
		Fields: make([]float64, n), start: make([]int32, n+1), hasField: g.hasField,
		to: make([]int32, 0, len(g.to)), weight: make([]float64, 0, len(g.to)),
	}
	for i, spin := range s.original {
		to, couplings := g.Neighbours(int(spin))
		for _, j := range to {
			s.to = append(s.to, position[j])
		}
		s.weight = append(s.weight, couplings...)
		s.Fields[i], s.start[i+1] = g.Fields[spin], int32(len(s.to))
	}
	return s
}

// sortByKey sorts spins by a small key, stably, and returns where each key starts.
func sortByKey(spins, key []int32) (sorted []int32, starts []int) {
	starts = make([]int, slices.Max(key)+2)
	for _, k := range key {
		starts[k+1]++
	}
	for k := 1; k < len(starts); k++ {
		starts[k] += starts[k-1]
	}
	sorted, next := make([]int32, len(spins)), slices.Clone(starts)
	for _, i := range spins {
		sorted[next[key[i]]] = i
		next[key[i]]++
	}
	return sorted, starts
}
