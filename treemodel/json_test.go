package treemodel

import (
	"bytes"
	"encoding/json"
	"errors"
	"math"
	"math/rand/v2"
	"os"
	"reflect"
	"strings"
	"testing"

	"gonum.org/v1/gonum/graph/formats/dot"

	"github.com/stochastic/stochastic"
	"github.com/stochastic/stochastic/internal/check"
)

func TestAStoredModelComesBackWhole(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	named := must(ChowLiuRecords(background, [][]string{{"<é>", "b"}, {"x", "\n"}, {"", "\""}}, nil))
	models := []*Model{frozen(335), frozen(360), frozen(1e200), named}
	for range 100 {
		_, nodes, edges := randomForest(random)
		if m, err := NewFromPotentials(nodes, edges); err == nil {
			rows := messyRows(random, 30, 3, 0.1)[:1+random.IntN(5)]
			models = append(models, m, must(ChowLiu(background, rows, &Settings{Pseudocount: 0.1})))
		}
	}
	for i, m := range models[:60] {
		var loaded Model
		err := json.Unmarshal(must(json.Marshal(*m)), &loaded)
		if err != nil || !reflect.DeepEqual(&loaded, must(m.WithNames(m.names, m.values))) {
			t.Errorf("model %d changed: %v", i, err)
		}
	}
}

func TestVersion1Opens(t *testing.T) {
	var m Model
	text := string(must(os.ReadFile("../testdata/treemodel_v1.json")))
	if err := json.Unmarshal([]byte(text), &m); err != nil {
		t.Fatal(err)
	}
	for name, change := range map[string][2]string{
		"a later version":              {`"version": 1`, `"version": 2`},
		"another format":               {"stochastic/", ""},
		"a cycle":                      {"[1, -1]", "[1, 0]"},
		"a sum below 1":                {"0.875", "0.5"},
		"a repeated name":              {`"sky"`, `"grass"`},
		"a value with no name":         {`, "rain"`, ""},
		"a tiny cell past the rows":    {`"row": 2`, `"row": 3`},
		"a tiny cell that is large":    {`"row": 2`, `"row": 1`},
		"a tiny cell of no variable":   {`"variable": 0`, `"variable": -1`},
		"a large logarithm":            {"-1000", "-1"},
		"a logarithm that is not tiny": {"-1000", "-680"},
		"a tiny cell with two values":  {"[0, 1]", "[1e-295, 1]"},
		"a cut file":                   {"}]", ""},
		"a number as text":             {"1.5", `"1.5"`},
	} {
		err := m.UnmarshalJSON([]byte(strings.Replace(text, change[0], change[1], 1)))
		if !errors.Is(err, stochastic.ErrInvalid) {
			t.Errorf("%s: %v", name, err)
		}
	}
	logProb := func(sky, grass string) float64 {
		return must(m.LogProb(must(m.Encode([]string{"sky", "grass"}, []string{sky, grass}))))
	}
	check.AllClose(t, "the model", row{m.LogZ(), logProb("rain", "dry"), logProb("", "wet")},
		row{1.5, -1000 - math.Log(4), math.Log(0.375)}, 1e-15)
}

func TestNamesStayTextInDOT(t *testing.T) {
	names := []string{`a" -> b; x [label="`, `<b>\N</b>`, "c\\"}
	var out bytes.Buffer
	if err := must(frozen(1).WithNames(names, nil)).WriteDOT(&out); err != nil {
		t.Fatal(err)
	}
	got := must(dot.ParseBytes(out.Bytes())).Graphs[0].Stmts
	if len(got) != 5 || !strings.Contains(out.String(), `"<b>\\N</b>"`) {
		t.Errorf("want three nodes and two edges:\n%s", &out)
	}
}

func FuzzUnmarshalJSON(f *testing.F) {
	f.Add(must(os.ReadFile("../testdata/treemodel_v1.json")))
	f.Add(must(json.Marshal(frozen(335))))
	f.Add([]byte(`{"format":"stochastic/treemodel","version":1,"parents":[-1,-1],` +
		`"tables":[[[0.333,0.333,0.333]],[[1e-290,1,5e-324]]]}`))
	f.Add([]byte(`{"format":"stochastic/treemodel","version":1,"parents":[-1],` +
		`"tables":[[[9.999999999e-291,0.9999999995]]],` +
		`"tiny":[{"variable":0,"row":0,"column":0,"log":-668}]}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		var m, again Model
		if err := m.UnmarshalJSON(data); err != nil {
			if !errors.Is(err, stochastic.ErrInvalid) || m.Parents() != nil {
				t.Fatalf("the error %v, with the parents %v", err, m.Parents())
			}
			return
		}
		if err := again.UnmarshalJSON(must(m.MarshalJSON())); err != nil || !reflect.DeepEqual(again, m) {
			t.Fatalf("%+v came back as %+v, %v", m, again, err)
		}
		for i, p := range m.prob { // math.Exp is good to 1e-13 here, or to a subnormal step.
			if !(math.Abs(math.Exp(m.logProb[i])-p) <= 1e-8*p+1e-307) {
				t.Fatalf("the probability %v has the logarithm %v", p, m.logProb[i])
			}
		}
		best := must(m.MostProbable(nil))
		drawn := must(m.Sample(1, nil, stochastic.NewSource(1)))[0]
		top, other := must(m.LogProb(best)), must(m.LogProb(drawn))
		if !(top >= other-1e-9 && other > math.Inf(-1) && m.Entropy() >= 0 && m.Information() >= 0) {
			t.Fatalf("ln P is %v at best and %v for a draw; entropy %v, information %v",
				top, other, m.Entropy(), m.Information())
		}
	})
}
