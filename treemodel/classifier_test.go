package treemodel

import (
	"encoding/json"
	"errors"
	"math/rand/v2"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/stochastic/stochastic"
	"github.com/stochastic/stochastic/internal/check"
)

// The dependence has opposite signs in the two classes, so it shows only given the class.
func TestTANRecoversTheBayesClassifier(t *testing.T) {
	truths := []*Model{
		must(NewIsing([]Bond{{0, 2, 1}, {2, 1, 0.7}}, row{0.3, 0, 0}, 1)),
		must(NewIsing([]Bond{{0, 2, -1}, {2, 1, -0.7}}, row{0, 0.2, 0}, 1)),
	}
	for name, seen := range map[string]float64{"complete": 1, "with gaps": 0.5} {
		var rows [][]int
		var labels []int
		var weights row
		for class, truth := range truths {
			some, counts := thinned(truth, func(_, _ int) float64 { return seen })
			for r, count := range counts {
				rows, labels = append(rows, some[r]), append(labels, 2*class)
				weights = append(weights, count*float64(1+2*class))
			}
		}
		c := must(TAN(background, rows, labels, &Settings{Weights: weights}))
		if !slices.Equal(c.Tree(2).Parents(), []int{-1, 2, 0}) {
			t.Errorf("%s: the parents %v", name, c.Tree(2).Parents())
		}
		states := everyState([]int{2, 2, 2})
		probs, best := must(c.Probs(nil, states)), must(c.Predict(nil, states))
		for r, state := range states {
			a, b := probabilityOf(truths[0], state), 3*probabilityOf(truths[1], state)
			// The pseudocount and the end of the search move a cell by far less than this.
			check.AllClose(t, name, probs[3*r:][:3], row{a / (a + b), 0, b / (a + b)}, 1e-2)
			if best[r] == 0 != (a > b) {
				t.Errorf("%s: %v is put in class %d", name, state, best[r])
			}
		}
		var back Classifier
		if err := json.Unmarshal(must(json.Marshal(c)), &back); err != nil {
			t.Fatal(err)
		}
		check.AllClose(t, "a stored classifier", must(back.Probs(nil, states)), probs, 0)
	}
}

// Six features each agree with the class in 4 rows of 5, and a last one is noise with many values. The excess of the
// expected log loss over that of the true posterior is a mean divergence. With p parameters and n rows it is about
// χ²(p)/2n. Here p is at most 25, for a tree of the six, and that χ² passes 74 once in 10⁶.
func TestTANIgnoresNoiseWithManyValues(t *testing.T) {
	for name, c := range map[string]struct {
		rows, values  int
		rare, missing float64
	}{
		"150 values":    {1000, 150, 0.5, 0},
		"an identifier": {1000, 1000, 0.5, 0},
		"a rare class":  {2000, 500, 0.05, 0},
		"with gaps":     {1000, 40, 0.5, 0.1},
	} {
		random := rand.New(rand.NewPCG(1, 2))
		flip := func(p float64) int { return min(1, int(random.Float64()+p)) }
		draw := func() (rows [][]int, labels []int) {
			for range c.rows {
				class, x := flip(c.rare), make([]int, 7)
				for v := range 6 {
					x[v] = (class ^ flip(0.2)) | -flip(c.missing)
				}
				x[6] = random.IntN(c.values)
				rows, labels = append(rows, x), append(labels, class)
			}
			return rows, labels
		}
		rows, labels := draw()
		classifier := must(TAN(background, rows, labels, &Settings{Levels: []int{2, 2, 2, 2, 2, 2, c.values}}))
		rows, _ = draw()
		probs, excess := must(classifier.Probs(nil, rows)), 0.0
		for r, x := range rows {
			odds := c.rare / (1 - c.rare)
			for _, value := range x[:6] {
				odds *= row{1, 0.25, 4}[value+1]
			}
			excess += stat.KullbackLeibler(row{1 / (1 + odds), odds / (1 + odds)}, probs[2*r:][:2]) / float64(c.rows)
		}
		check.Near(t, name, excess, 0, 74/2/float64(c.rows))
	}
}

// The table of feature 1 rests on the 20 rows of each class that have its parent. Its classes differ by less than
// chance would make them in so few rows, though not in the 2000 that have the feature itself.
func TestTANJudgesATableByTheRowsThatHaveBothEnds(t *testing.T) {
	var groups []*dataset
	var trees []*Model
	for _, copies := range []float64{0.8, 0.9} {
		rows := append(slices.Repeat([][]int{{-1, 0}, {-1, 1}}, 990), slices.Repeat([][]int{{0, 0}, {1, 1}}, 10)...)
		groups = append(groups, must(load(nil, rows, &Settings{})))
		edge := table{{copies, 1 - copies}, {1 - copies, copies}}
		trees = append(trees, must(NewModel([]int{-1, 0}, []table{{{0.5, 0.5}}, edge})))
	}
	if err := (classPool{nil, trees, 1. / 4000, 1. / 4000}).smooth(groups, row{0.5, 0.5}); err != nil {
		t.Fatal(err)
	}
	check.AllClose(t, "the tables of the classes", flat(trees[0].Tables()), flat(trees[1].Tables()), 0)
}

func TestTANDoesNotDependOnTheUnitOfFractionalWeights(t *testing.T) {
	rows := messyRows(rand.New(rand.NewPCG(3, 4)), 200, 4, 0)
	labels := make([]int, len(rows))
	for r, x := range rows {
		labels[r] = min(1, x[0]*(r%3))
	}
	want := must(must(TAN(background, rows, labels, nil)).Probs(nil, rows))
	for name, weight := range map[string]float64{"probabilities": 1. / 200, "tiny": 1e-300} {
		c := must(TAN(background, rows, labels, &Settings{Weights: slices.Repeat(row{weight}, len(rows))}))
		check.AllClose(t, name, must(c.Probs(nil, rows)), want, 1e-9)
	}
}

const classifierSample = "../testdata/treemodel_classifier_v1.json"

func TestClassifierVersion1Opens(t *testing.T) {
	var c Classifier
	if err := json.Unmarshal(must(os.ReadFile(classifierSample)), &c); err != nil {
		t.Fatal(err)
	}
	x := must(c.Encode([]string{"road", "bus"}, []string{"wet", "late"}))
	check.Close(t, "late", must(c.Probs(nil, [][]int{x}))[0], 0.25*0.625/(0.25*0.625+0.75*0.28125), 1e-15)
	var text strings.Builder
	if err := c.WriteBIF(&text); err != nil {
		t.Fatal(err)
	}
	for _, line := range []string{"probability ( road | sky, bus ) {", "  (rain, on_x20_time) 0.25, 0.75;"} {
		if !strings.Contains(text.String(), line) {
			t.Errorf("no line %q in\n%s", line, &text)
		}
	}
}

func fuzzDecoder[T any](f *testing.F, sample string) {
	f.Add(must(os.ReadFile(sample)))
	f.Fuzz(func(t *testing.T, data []byte) {
		var first, again, zero T
		err := any(&first).(json.Unmarshaler).UnmarshalJSON(data)
		if err != nil && !errors.Is(err, stochastic.ErrInvalid) {
			t.Fatal(err)
		}
		if reflect.DeepEqual(first, zero) {
			return
		}
		if err := json.Unmarshal(must(json.Marshal(first)), &again); err != nil || !reflect.DeepEqual(first, again) {
			t.Fatalf("%+v came back as %+v, %v", first, again, err)
		}
	})
}

func FuzzClassifierJSON(f *testing.F) { fuzzDecoder[Classifier](f, classifierSample) }

func FuzzGaussianJSON(f *testing.F) { fuzzDecoder[Gaussian](f, gaussianSample) }
