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
	models := []*Model{frozen(335), frozen(360), frozen(1e200), must(ChowLiuRecords(background, [][]string{{"<é>", "b"}, {"x", "\n"}, {"", "\""}}, nil))}
	for range 100 {
		_, nodes, edges := randomForest(random)
		if m, err := NewFromPotentials(nodes, edges); err == nil {
			models = append(models, m, must(ChowLiu(background, messyRows(random, 30, 3, 0.1)[:1+random.IntN(5)], &Settings{Pseudocount: 0.1})))
		}
	}
	for i, m := range models[:60] {
		var loaded Model
		if err := json.Unmarshal(must(json.Marshal(*m)), &loaded); err != nil || !reflect.DeepEqual(&loaded, must(m.WithNames(m.names, m.values))) {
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
	for _, change := range [][2]string{
		{`"version": 1`, `"version": 2`}, {"stochastic/", ""}, {"[1, -1]", "[1, 0]"}, {"0.875", "0.5"}, {`"sky"`, `"grass"`}, {`, "rain"`, ""},
		{`"row": 2`, `"row": 3`}, {`"row": 2`, `"row": 1`}, {`"variable": 0`, `"variable": -1`}, {"-1000", "-1"}, {"}]", ""}, {"1.5", `"1.5"`},
	} {
		if err := m.UnmarshalJSON([]byte(strings.Replace(text, change[0], change[1], 1))); !errors.Is(err, stochastic.ErrInvalid) {
			t.Errorf("%v: %v", change, err)
		}
	}
	logProb := func(sky, grass string) float64 {
		return must(m.LogProb(must(m.Encode([]string{"sky", "grass"}, []string{sky, grass}))))
	}
	check.AllClose(t, "the model", row{m.LogZ(), logProb("rain", "dry"), logProb("", "wet")}, row{1.5, -1000 - math.Log(4), math.Log(0.375)}, 1e-15)
}

func TestNamesStayTextInDOT(t *testing.T) {
	names := []string{`a" -> b; x [label="`, `<b>\N</b>`, "c\\"}
	var out bytes.Buffer
	if err := must(frozen(1).WithNames(names, nil)).WriteDOT(&out); err != nil {
		t.Fatal(err)
	}
	if got := must(dot.ParseBytes(out.Bytes())).Graphs[0].Stmts; len(got) != 5 || !strings.Contains(out.String(), `"<b>\\N</b>"`) {
		t.Errorf("want three nodes and two edges:\n%s", &out)
	}
}
