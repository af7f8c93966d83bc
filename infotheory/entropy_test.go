package infotheory

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"github.com/stochastic/stochastic/internal/check"
)

func TestMain(m *testing.M) { check.Main(m) }

type row = []float64

var background = context.Background()

func must[T any](value T, err error) T { return check.Must(value, err) }

func rows(r ...row) *mat.Dense { return mat.NewDense(len(r), len(r[0]), slices.Concat(r...)) }

// The values are from mpmath at 60 digits.
func TestCasesThatOtherLibrariesGotWrong(t *testing.T) {
	p, q := row{0.125, 0.375, 0.5, 0}, row{0.25, 0, 0.75, 0}
	a, b := row{0.25, 0.75}, row{0.2500000009313226, 0.7499999990686774}
	tied := row{0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 1}
	for name, c := range map[string]struct{ bits, nats float64 }{
		"JS with zeros":            {must(JensenShannon(p, q)), 0.15316848212388263346},
		"entropy with zeros":       {must(Entropy(p)), 0.97431475286934948456},
		"KL with zeros":            {must(KL(p, q)), math.Inf(1)},
		"cross-entropy":            {must(CrossEntropy(p, q)), math.Inf(1)},
		"KL of near distributions": {must(KL(a, b)), 2.3129646308062029321e-18},
		"JS of near distributions": {must(JensenShannon(a, b)), 5.7824115794089697378e-19},
		"a constant column":        {must(MutualInformation(rows(row{7}, row{11}, row{3}))), 0},
		"a constant row":           {must(MutualInformation(rows(row{0.1, 0.2, 0.7}, row{0, 0, 0}))), 0},
		"independent counts":       {must(MutualInformation(rows(row{6, 15, 21}, row{22, 55, 77}))), 0},
		"KSG on ties":              {must(KSG(tied, tied, 3)), 0.69314718055994530942},
	} {
		check.Close(t, name, c.bits*math.Ln2, c.nats, 1e-14)
	}
	check.Close(t, "the JS distance", math.Sqrt(must(JensenShannon(a, b))*math.Ln2), 7.6042169744221329247e-10, 1e-14)

	unused := must(must(NewChannel(rows(row{1, 0, 0}, row{0.25, 0, 0.75}))).Capacity(background, nil))
	brackets(t, "an unused output", unused, 0.55823862673734549679)
	check.AllClose(t, "its input", unused.Input, row{0.5721744032082325431, 0.4278255967917674569}, 1e-8)
}

func TestHardLawsKeepTheirDigits(t *testing.T) {
	var file struct {
		Orders row
		Laws   []struct {
			P, Q, Renyi     row
			Entropy, KL, JS float64
		}
		Tables []struct {
			Cells row
			Bits  float64
		}
	}
	err := json.Unmarshal(must(os.ReadFile("../testdata/infotheory_hard.json")), &file)
	if err != nil || len(file.Laws)*len(file.Tables) == 0 {
		t.Fatal(err)
	}
	for _, c := range file.Laws {
		got := row{must(Entropy(c.P)), must(KL(c.P, c.Q)), must(JensenShannon(c.P, c.Q))}
		names := []string{"Entropy", "KL", "JensenShannon"}
		for _, order := range file.Orders {
			got, names = append(got, must(Renyi(c.P, order))), append(names, fmt.Sprint("Renyi of order ", order))
		}
		for i, want := range append(row{c.Entropy, c.KL, c.JS}, c.Renyi...) {
			check.Close(t, fmt.Sprint(names[i], " for ", c.P), got[i], want, 1e-13)
		}
	}
	for _, c := range file.Tables {
		table := mat.NewDense(len(c.Cells)/2, 2, c.Cells)
		joint := must(NewJoint([]int{len(c.Cells) / 2, 2}, c.Cells))
		ways := row{must(MutualInformation(table)), must(MutualInformation(table.T())), joint.TotalCorrelation()}
		for _, got := range ways {
			check.Close(t, fmt.Sprint(c.Cells), got, c.Bits, 1e-14)
		}
	}
	check.Close(t, "h(1e-300)", must(BinaryEntropy(1e-300)), 1e-300*(300*math.Ln10+1)/math.Ln2, 1e-15)
	surprises := row{
		must(SelfInformation(5e-324)), must(SelfInformation(1)), must(SelfInformation(0)),
		must(Renyi(row{.75, .25}, math.Inf(1))), must(Renyi(row{.75, .25}, 1e308)),
	}
	check.AllClose(t, "surprises", surprises,
		row{1074, 0, math.Inf(1), math.Log2(4. / 3), math.Log2(4. / 3)}, 1e-15)
}

func TestJointObeysTheChainRules(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		levels := rapid.SliceOfN(rapid.IntRange(1, 4), 3, 3).Draw(r, "levels")
		size := levels[0] * levels[1] * levels[2]
		weights := rapid.SliceOfN(rapid.SampledFrom(row{0, 0, 1, 2, 7, 1e-250, 1e18}), size, size).Draw(r, "weights")
		weights[0]++
		j := must(NewJoint(levels, weights))
		h := func(variables ...int) (bits float64) { // by the definition
			marginal := map[[3]int]float64{}
			for i, p := range j.Probs() {
				state, key := [3]int{i / levels[2] / levels[1], i / levels[2] % levels[1], i % levels[2]}, [3]int{}
				for _, v := range variables {
					key[v] = state[v]
				}
				marginal[key] += p
			}
			for _, p := range marginal {
				bits -= p * math.Log2(max(p, 1e-300))
			}
			return bits
		}
		average := 0.0
		for z, p := range must(j.Marginal(1)).Probs() {
			if p > 0 {
				average += p * must(must(j.Conditional(1, z)).MutualInformation([]int{0}, []int{1}))
			}
		}
		for name, c := range map[string][2]float64{
			"H(2,0)":     {must(j.Entropy([]int{2, 0})), h(0, 2)},
			"H(0|2,1)":   {must(j.Entropy([]int{0}, 2, 1)), h(0, 1, 2) - h(1, 2)},
			"I(1;2,0)":   {must(j.MutualInformation([]int{1}, []int{2, 0})), h(1) + h(0, 2) - h(0, 1, 2)},
			"I(2;0|1)":   {must(j.MutualInformation([]int{2}, []int{0}, 1)), h(0, 1) + h(1, 2) - h(1) - h(0, 1, 2)},
			"by values":  {average, h(0, 1) + h(1, 2) - h(1) - h(0, 1, 2)},
			"the totals": {j.TotalCorrelation(), h(0) + h(1) + h(2) - h(0, 1, 2)},
		} {
			if !(c[0] >= 0 && math.Abs(c[0]-c[1]) < 1e-13) {
				r.Fatalf("%s = %v, want %v", name, c[0], c[1])
			}
		}
	})
}
