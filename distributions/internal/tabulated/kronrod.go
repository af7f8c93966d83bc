package tabulated

import "github.com/stochastic/stochastic/internal/vec"

// points is the size of Kronrod's extension of the ten-point Gauss rule (Kronrod, 1965, "Nodes and weights of
// quadrature formulas"). Slices of them are padded to whole vectors.
const points, padded = 21, 24

// The rule on [−1, 1] is symmetric, and Gauss's own nodes are every second one.
var (
	halfNodes = [11]float64{
		0.995657163025808080735527280689003, 0.973906528517171720077964012084452,
		0.930157491355708226001207180059508, 0.865063366688984510732096688423493,
		0.780817726586416897063717578345042, 0.679409568299024406234327365114874,
		0.562757134668604683339000099272694, 0.433395394129247190799265943165784,
		0.294392862701460198131126603103866, 0.148874338981631210884826001129720, 0,
	}
	halfWeights = [11]float64{
		0.011694638867371874278064396062192, 0.032558162307964727478818972459390,
		0.054755896574351996031381300244580, 0.075039674810919952767043140916190,
		0.093125454583697605535065465083366, 0.109387158802297641899210590325805,
		0.123491976262065851077958109585166, 0.134709217311473325928054001771707,
		0.142775938577060080797094273138717, 0.147739104901338491374841515972068,
		0.149445554002916905664936468389821,
	}
	gaussWeights = [5]float64{
		0.066671344308688137593568809893332, 0.149451349150580593145776339657697,
		0.219086362515982043995534934228163, 0.269266719309996355091226921569469,
		0.295524224714752870173815619188769,
	}
)

// nodes holds something for each node of the rule.
type nodes [padded]float64

// standard holds the nodes on [−1, 1], padded with its middle.
var standard = func() (n nodes) {
	for k, node := range &halfNodes {
		n[k], n[points-1-k] = -node, node
	}
	return n
}()

// place sets the nodes from lo to hi.
func (n *nodes) place(lo, hi float64) { vec.Affine(n[:], standard[:], 0, hi/2-lo/2, lo/2+hi/2) }

// means returns the mean of a function by Kronrod's rule and by Gauss's, from its values at the nodes.
func (n *nodes) means() (kronrod, gauss float64) {
	kronrod = halfWeights[10] * n[10]
	for k, weight := range &gaussWeights {
		outer, inner := n[2*k]+n[points-1-2*k], n[2*k+1]+n[points-2-2*k]
		kronrod += halfWeights[2*k]*outer + halfWeights[2*k+1]*inner
		gauss += weight * inner
	}
	return kronrod / 2, gauss / 2
}
