package ising

import (
	"encoding/binary"
	"errors"
	"io"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf16"

	"pgregory.net/rapid"

	"github.com/stochastic/stochastic"
)

const banner = "%%MatrixMarket matrix coordinate "

func utf16Text(order binary.ByteOrder, text string) string {
	return string(must(binary.Append(nil, order, utf16.Encode([]rune("\ufeff"+text)))))
}

var gsetForms = map[string]string{
	"plain":             "4 3\n1 2 1\n2 3 -0.5\n1 4 2\n",
	"Windows":           "\ufeff4 3 \r\n1 2 1\r\n2 3 -0.5\r\n1 4 2",
	"old Mac":           "4 3\r1 2 1\r2 3 -0.5\r1 4 2\r",
	"comments":          "# 4 vertices\nMy graph 7\n\n  4\t3\n%\n1\t2\t+1 # first\n\n3   2   −5e-1\n1 4 2.0\n\n",
	"commas":            "title,,\n4,3,\ni,j,w\n1,2,1\n,,\n2, 3, -0.5\n\"1\",\"4\",\"2\"\n",
	"decimal commas":    "4;3;\n1;2;1\n2;3;-0,5\n1 4 2,0\n",
	"quoted commas":     "4,3\n\"1,2,1\"\n2,3,\"-0,5\"\n1,4,2\n",
	"floats as indices": "4.0 3.0\n1.000000e+00 2.000000e+00 1\n2.0 3.0 -.5\n1 4 2\n",
	"UTF-16LE":          utf16Text(binary.LittleEndian, "# größer\r\n4 3\r\n1 2 1\r\n2 3 −0.5\r\n1 4 2\r\n"),
	"UTF-16BE":          utf16Text(binary.BigEndian, "4 3\n1 2 1\n2 3 -0.5\n1 4 2"),
	"Latin-1 comment":   "% Universit\xe4t\n4 3\n1 2 1\n2 3 -0.5\n1 4 2\n",
	"symmetric matrix":  banner + "real symmetric\n%\n4 4 4\n2 1 1\n3 3 7\n3 2 -0.5\n4 1 2\n",
	"general matrix":    banner + "real general\n4 4 6\n1 2 1\n2 1 0.5\n2 3 -0.5\n3 2 -0.5\n2 1 0.5\n4 1 2\n",
	"loose banner":      "\ufeff%matrixmarket Matrix COORDINATE Real General \r\n4 4 3\r\n1 2 1\r\n2 3 -.5\r\n1 4 2",
	"repeats":           "4 4\n1 2 0.25\n2 1 0.75\n2 3 -0.5\n1 4 2\n",
}

func TestReadGsetAsPeopleSaveIt(t *testing.T) {
	want := terms{[]Bond{{0, 1, -1}, {0, 3, -2}, {1, 2, 0.5}}, make([]float64, 4)}
	for name, text := range gsetForms {
		for _, r := range []io.Reader{strings.NewReader(text), iotest.OneByteReader(strings.NewReader(text))} {
			if m, err := ReadGset(r); err != nil || !reflect.DeepEqual(termsOf(m), want) {
				t.Errorf("%s is misread: %v", name, err)
			}
		}
	}
	for _, text := range []string{"2 1\n1 2\n", banner + "pattern general\n2 2 2\n1 2\n2 1\n"} {
		if got := termsOf(must(ReadGset(strings.NewReader(text)))).bonds; !reflect.DeepEqual(got, []Bond{{0, 1, -1}}) {
			t.Errorf("an edge with no weight gives %v", got)
		}
	}
}

var badGsets = map[string]string{
	"":                        "none of the 0 lines",
	"1 2 1\n2 3 1\n":          "line 1: expected two numbers",
	"3 2\n1 2 1\n":            "line 1 promises 2 edges",
	"3 1\n1 2 1\n2 3 1\n":     "line 3: found",
	"3 1\r\n\r\n0 2 1\r\n":    "line 3: a vertex is 0",
	"1 2\n2 3\n":              "line 1 was read as the numbers",
	"3 1\n1 4 1\n":            "line 2: a vertex is 4",
	"3 1\n1.5 2 1\n":          "line 2: a vertex is 1.5",
	"3 1\n2 2 1\n":            "line 2: the edge joins vertex 2 to itself",
	"3 1\n1 2 NaN\n":          "line 2: the weight \"NaN\" is not finite",
	"3 1\n1 2 one\n":          "line 2: the weight \"one\" is not a number",
	"3 1\n1;2;1,500\n":        "line 2: the weight \"1,500\" could hold",
	"3 2\n1;2;1.200\n2;3;0,5": "line 3: line 3 has a decimal comma",
	"3 1\n1\t2\t#DIV/0!\n":    "is not a number",
	"3 1\n1 2 50%\n":          "is not a number",
	"3 1\n1 2 1 1\n":          "line 2: expected two vertices",
	"3 2\n1 2 5\n2 3":         "line 3: found",
	"2.000 1\n1 2 1\n":        "line 1: the number of vertices",

	"3\x00 \x001\x00\n":      "line 1: it is not UTF-8",
	"3 1\n1\xa02 1\n":        "line 2: it is not UTF-8",
	"\ufeff3 1\n1 2 \x961\n": "line 2: it is not UTF-8",
	"\x1f\x8b\x08\x00":       "unpack the file",

	"%%MatrixMarket matrix array real general\n":    "coordinate format",
	"%%MatrixMarket vector\n":                       "line 1: expected the likes",
	banner + "complex general\n":                    "\"complex\"",
	banner + "real skew-symmetric\n":                "\"skew-symmetric\"",
	banner + "real general\n2 3 0\n":                "2 × 3",
	banner + "real general\n2 1\n":                  "line 2: expected three numbers",
	banner + "real general\n2 2 1\n1 2\n":           "a real matrix has 3 numbers",
	banner + "pattern general\n2 2 2\n1 2\n":        "promises 2 edges",
	banner + "integer general\n2 2 2\n1 2 3\n2 1 4": "entry (1, 2) is 3, but (2, 1) is 4",
}

func TestReadGsetNamesTheFault(t *testing.T) {
	for text, want := range badGsets {
		_, err := ReadGset(strings.NewReader(text))
		if !errors.Is(err, stochastic.ErrInvalid) || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v; want %q", text, err, want)
		}
	}
	for _, text := range []string{"2000000000 0", "268435456 0", "9999999 1\n1 2", "9 2000000000"} {
		if _, err := ReadGset(strings.NewReader(text)); !errors.Is(err, stochastic.ErrTooLarge) {
			t.Errorf("%q: %v", text, err)
		}
	}
	failing := io.MultiReader(strings.NewReader("3 2\n1 2 1\n2"), iotest.ErrReader(io.ErrClosedPipe))
	if _, err := ReadGset(failing); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("a failing reader: %v", err)
	}
}

func FuzzReadGset(f *testing.F) {
	for _, text := range gsetForms {
		f.Add(text)
	}
	for text := range badGsets {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, line := range strings.FieldsFunc(text, func(r rune) bool { return r == '\r' || r == '\n' }) {
			if cells := splitCells(line); len(cells) > 0 {
				if n, _ := parseNumber(cells[0]); n > 1e5 && n <= 2*maxLoneVertices {
					t.Skip("valid, but slow")
				}
			}
		}
		m, err := ReadGset(strings.NewReader(text))
		if err == nil {
			_, err = m.Cut(slices.Repeat([]int8{1}, m.Len()))
			must(m, err)
		} else if !errors.Is(err, stochastic.ErrInvalid) && !errors.Is(err, stochastic.ErrTooLarge) {
			t.Fatal(err)
		}
	})
}

func TestConversionsKeepEveryEnergy(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n := rapid.IntRange(1, 7).Draw(t, "spins")
		bonds, field := rapid.IntRange(0, 12).Draw(t, "bonds"), float64(rapid.IntRange(0, 1).Draw(t, "field"))
		g := randomTerms(n, bonds, field, rapid.Uint64().Draw(t, "seed"))
		m := g.model()
		qubo, offset, err := m.QUBO()
		must(qubo, err)
		fromQUBO, back, err := FromQUBO(n, qubo)
		must(back, err)
		vertices, edges, err := m.MaxCut()
		fromCut := must(FromMaxCut(must(vertices, err), edges))
		for state := range 1 << n {
			spins, extended := spinsOf(state, n), spinsOf(state|1<<n, vertices)
			var value, cut, weight float64
			for _, term := range qubo {
				value += term.Weight * float64(state>>term.U&(state>>term.V)&1)
			}
			for _, e := range edges {
				weight, cut = weight+e.Weight, cut+e.Weight*float64(1-extended[e.U]*extended[e.V])/2
			}
			for form, got := range map[string]float64{
				"QUBO":       value - offset,
				"FromQUBO":   must(fromQUBO.Energy(spins)) + back - offset,
				"MaxCut":     weight - 2*cut,
				"Cut":        weight - 2*must(m.Cut(spins)),
				"FromMaxCut": must(fromCut.Energy(extended)),
			} {
				if !(math.Abs(got-g.energy(spins)) < 1e-12) {
					t.Fatalf("%s gives state %b the energy %v, want %v", form, state, got, g.energy(spins))
				}
			}
		}
	})
}
