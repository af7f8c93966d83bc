package control

// rows holds actions as a sparse matrix. Row r costs cost[r], and its outcomes are next and
// prob from start[r] to start[r+1]. Repeated states stay apart, so that rows that were
// given with equal lengths keep them, and the branch on the length is predictable.
type rows struct {
	start, next []int32
	prob, cost  []float64
}

func (r *rows) row(row int32) ([]int32, []float64) {
	from, to := r.start[row], r.start[row+1]
	return r.next[from:to], r.prob[from:to]
}

// all reports whether every next state of a row passes a test.
func (r *rows) all(row int32, test func(state int32) bool) bool {
	for _, j := range r.next[r.start[row]:r.start[row+1]] {
		if !test(j) {
			return false
		}
	}
	return true
}

// expect sets dst[i] to the cost of row from+i plus the discounted mean of v after it.
// If dst is v, that is a Gauss-Seidel sweep. Nearly all the time of a large solve is spent here.
func (r *rows) expect(dst, v []float64, from int, discount float64) {
	cost, ends := r.cost[from:][:len(dst)], r.start[from+1:][:len(dst)]
	next := r.next[:len(r.next):len(r.next)]
	prob := r.prob[:len(next):len(next)]
	at := func(j int32) float64 { return v[uint32(j)] } // An unsigned load takes one instruction, not three.
	// Each run of short rows of one length gets a loop of its own, with half the instructions.
	for i, k := uint(0), int(r.start[from]); i < uint(len(dst)); {
		switch end := int(uint32(ends[i])); end - k {
		case 1:
			for ; i < uint(len(dst)) && int(uint32(ends[i])) == k+1; i, k = i+1, k+1 {
				j, p := (*[1]int32)(next[k:k+1:k+1]), (*[1]float64)(prob[k:k+1:k+1])
				dst[i] = cost[i] + discount*(p[0]*at(j[0]))
			}
		case 2:
			for ; i < uint(len(dst)) && int(uint32(ends[i])) == k+2; i, k = i+1, k+2 {
				j, p := (*[2]int32)(next[k:k+2:k+2]), (*[2]float64)(prob[k:k+2:k+2])
				dst[i] = cost[i] + discount*(p[0]*at(j[0])+p[1]*at(j[1]))
			}
		case 3:
			for ; i < uint(len(dst)) && int(uint32(ends[i])) == k+3; i, k = i+1, k+3 {
				j, p := (*[3]int32)(next[k:k+3:k+3]), (*[3]float64)(prob[k:k+3:k+3])
				dst[i] = cost[i] + discount*(p[0]*at(j[0])+p[1]*at(j[1])+p[2]*at(j[2]))
			}
		case 4:
			for ; i < uint(len(dst)) && int(uint32(ends[i])) == k+4; i, k = i+1, k+4 {
				j, p := (*[4]int32)(next[k:k+4:k+4]), (*[4]float64)(prob[k:k+4:k+4])
				dst[i] = cost[i] + discount*(p[0]*at(j[0])+p[1]*at(j[1])+(p[2]*at(j[2])+p[3]*at(j[3])))
			}
		case 5:
			for ; i < uint(len(dst)) && int(uint32(ends[i])) == k+5; i, k = i+1, k+5 {
				j, p := (*[5]int32)(next[k:k+5:k+5]), (*[5]float64)(prob[k:k+5:k+5])
				dst[i] = cost[i] + discount*(p[0]*at(j[0])+p[1]*at(j[1])+(p[2]*at(j[2])+p[3]*at(j[3]))+p[4]*at(j[4]))
			}
		default:
			j, p, sum := next[k:end], prob[k:end], 0.0
			for ; len(j) >= 4 && len(p) >= 4; j, p = j[4:], p[4:] {
				sum += p[0]*at(j[0]) + p[1]*at(j[1]) + (p[2]*at(j[2]) + p[3]*at(j[3]))
			}
			for e, state := range j {
				sum += p[e] * at(state)
			}
			dst[i], i, k = cost[i]+discount*sum, i+1, end
		}
	}
}

// compensated is a sum with the rounding error that it has lost.
type compensated struct{ sum, lost float64 }

func (c compensated) plus(x float64) compensated {
	sum := c.sum + x
	part := sum - c.sum
	return compensated{sum, c.lost + ((c.sum - (sum - part)) + (x - part))}
}

func (c compensated) value() float64 { return c.sum + c.lost }
