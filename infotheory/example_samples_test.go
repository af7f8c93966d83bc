package infotheory_test

import (
	"context"
	"fmt"
	"log"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"

	"github.com/stochastic/stochastic"
	"github.com/stochastic/stochastic/infotheory"
)

// Sales of ice cream tell about sunburn, but only through the weather.
func ExampleNeighborInformation() {
	const n = 5000
	random := rand.New(stochastic.NewSource(1))
	sun, sales, burns := mat.NewVecDense(n, nil), mat.NewVecDense(n, nil), mat.NewVecDense(n, nil)
	for i := range n {
		sun.SetVec(i, 2*random.NormFloat64())
		sales.SetVec(i, math.Exp(sun.AtVec(i)+random.NormFloat64()))
		burns.SetVec(i, sun.AtVec(i)+random.NormFloat64())
	}
	alone, _ := infotheory.NeighborInformation(sales, burns, nil, 3)
	given, _ := infotheory.NeighborInformation(sales, burns, sun, 3)
	fmt.Printf("%.1f bits, and %.1f given the sun\n", alone, given)
	// Output: 0.7 bits, and 0.0 given the sun
}

// A signal with noise of its own size carries half a bit.
func ExampleNeighbors_InformationEstimate() {
	const n = 5000
	random := rand.New(stochastic.NewSource(1))
	sent, received := make([]float64, n), make([]float64, n)
	for i := range n {
		sent[i] = random.NormFloat64()
		received[i] = sent[i] + random.NormFloat64()
	}
	x, y := mat.NewVecDense(n, sent), mat.NewVecDense(n, received)
	bits, err := infotheory.Neighbors{K: 3}.InformationEstimate(x, y, nil)
	fmt.Println(bits, err)
	// Output: 0.523 ± 0.018 <nil>
}

// Normal distributions that are one standard deviation apart diverge by 0.72 bits.
func ExampleNeighborDivergence() {
	const n = 10_000
	random := rand.New(stochastic.NewSource(1))
	today, usual := mat.NewVecDense(n, nil), mat.NewVecDense(n, nil)
	for i := range n {
		today.SetVec(i, 1+random.NormFloat64())
		usual.SetVec(i, random.NormFloat64())
	}
	bits, err := infotheory.NeighborDivergence(today, usual, 3)
	fmt.Printf("%.1f bits, %v\n", bits, err)
	// Output: 0.7 bits, <nil>
}

// river returns the rain on so many days, and the level of a river that it reaches two days later.
func river(days int) (rain, level []float64) {
	random := rand.New(stochastic.NewSource(1))
	rain, level = make([]float64, days), make([]float64, days)
	for t := 2; t < days; t++ {
		rain[t] = 0.5*rain[t-1] + random.NormFloat64()
		level[t] = 0.7*level[t-1] + rain[t-2] + random.NormFloat64()
	}
	return rain, level
}

// How long does rain take to reach the river?
func ExampleNeighborTransferEntropy() {
	rain, level := river(5000)
	for lag := 1; lag <= 3; lag++ {
		bits, _ := infotheory.NeighborTransferEntropy(rain, level, infotheory.Lags{Source: []int{lag}}, 3)
		fmt.Printf("lag %d: %.1f bits\n", lag, bits)
	}
	// Output:
	// lag 1: 0.1 bits
	// lag 2: 0.5 bits
	// lag 3: 0.0 bits
}

// Is the flow from the rain to the river more than two slow series would show by chance?
func ExampleShiftTest() {
	rain, level := river(1000)
	flow := func(x, y []float64) (float64, error) {
		return infotheory.NeighborTransferEntropy(x, y, infotheory.Lags{Source: []int{2}}, 3)
	}
	test, err := infotheory.ShiftTest(context.Background(), rain, level, flow, 49, stochastic.NewSource(1), nil)
	fmt.Printf("%.1f bits, p = %.2f, %v\n", test.Bits, test.PValue, err)
	// Output: 0.6 bits, p = 0.02, <nil>
}

// The area of a flat is listed in two units. The second adds nothing, so the floor comes before it.
func ExampleNeighbors_RankFeatures() {
	const n = 2000
	names, random := []string{"m²", "ft²", "floor"}, rand.New(stochastic.NewSource(1))
	flats, prices := mat.NewDense(n, len(names), nil), make([]float64, n)
	for i := range n {
		area, floor := 30+90*random.Float64(), float64(random.IntN(10))
		flats.SetRow(i, []float64{area, 10.76 * area, floor})
		prices[i] = 4*area + 15*floor + 20*random.NormFloat64()
	}
	ranking, err := infotheory.Neighbors{K: 3}.RankFeatures(flats, prices, 3)
	if err != nil {
		log.Fatal(err)
	}
	for _, f := range ranking {
		fmt.Printf("%s: %.1f bits alone, and a gain of %.1f\n", names[f.Column], f.Relevance, f.Gain)
	}
	// Output:
	// m²: 1.3 bits alone, and a gain of 1.3
	// floor: 0.1 bits alone, and a gain of 1.2
	// ft²: 1.3 bits alone, and a gain of 0.0
}

// A wire that flips a tenth of its fair bits carries 0.531 bits a use.
func ExampleSampleMutualInformationEstimate() {
	random := rand.New(stochastic.NewSource(1))
	sent, received := make([]bool, 5000), make([]bool, 5000)
	for i := range sent {
		sent[i] = random.IntN(2) == 0
		received[i] = sent[i] != (random.IntN(10) == 0)
	}
	fmt.Println(infotheory.SampleMutualInformationEstimate(sent, received))
	// Output: 0.542 ± 0.013 <nil>
}
