package stochastic_test

import (
	"fmt"
	"log"
	"math/rand/v2"

	"github.com/stochastic/stochastic"
)

func ExampleEstimate_Interval() {
	e := stochastic.Estimate{Value: 10, StdErr: 0.5, DoF: 9}
	lo, hi := e.Interval(0.95)
	fmt.Printf("%v, 95%% interval [%.2f, %.2f]\n", e, lo, hi)
	// Output: 10.00 ± 0.50, 95% interval [8.87, 11.13]
}

func ExamplePool() {
	pooled, err := stochastic.Pool(
		stochastic.Estimate{Value: 1.02, StdErr: 0.03, ESS: 500, DoF: 30},
		stochastic.Estimate{Value: 0.96, StdErr: 0.04, ESS: 400, DoF: 30},
	)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(pooled, "from", pooled.ESS, "effective samples")
	// Output: 0.990 ± 0.025 from 900 effective samples
}

// Each task of a parallel job takes its own stream, so its draws do not depend on
// which other tasks have run.
func ExampleSource_Stream() {
	root := stochastic.NewSource(42)
	for _, task := range []uint64{0, 1, 0} {
		fmt.Println("task", task, "draws", rand.New(root.Stream(task)).IntN(1000))
	}
	// Output:
	// task 0 draws 816
	// task 1 draws 67
	// task 0 draws 816
}
