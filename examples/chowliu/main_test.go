package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stochastic/stochastic/internal/check"
)

func TestTheKnownTreeIsFound(t *testing.T) {
	var text strings.Builder
	out := filepath.Join(t.TempDir(), "new")
	if err := run(&text, "", format{}, nil, out); err != nil || !strings.Contains(text.String(), "found 7 of the 7") {
		t.Fatal(text.String(), err)
	}
	for _, name := range []string{"chowliu.png", "chowliu.dot", "chowliu.bif", "chowliu.json"} {
		if check.Must(os.Stat(filepath.Join(out, name))).Size() == 0 {
			t.Error(name, "is empty")
		}
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const clean, oneBit = "sky,road\nrain,wet\nrain,wet\nsun,dry\nsun,dry\n", "1.0000 bits  sky - road"
	many := strings.Repeat("sun,dry\n", 20)
	for name, tc := range map[string]struct{ text, want string }{
		"clean":               {clean, oneBit},
		"Excel":               {"\ufeff" + strings.NewReplacer(",", ";", "\n", "\r\n").Replace(clean), oneBit},
		"tabs and CR":         {strings.NewReplacer(",", "\t", "\n", "\t\r").Replace(clean), oneBit},
		"blanks and capitals": {"\n,\n" + clean + " RAIN , \"Wet\"\nSun,dry\nna,?\n,\n", oneBit},
		"a title":             {"My survey\n" + clean, "remove any title"},
		"a padded title":      {"My survey,,\na,b,c\n", "remove any title"},
		"an unnamed column":   {"a,,b\nx,y,z\n", "column 2 has no name"},
		"a typing error":      {clean + many + "snu,dry\n", `such as ["snu"]`},
		"totals":              {clean + "Total,4\n", `"Total" holds totals`},
		"totals in German":    {clean + many + "Summe,24\n", "units, totals or notes"},
		"a row of units":      {"sky,road\n(okta),(mm)\n" + many, "units, totals or notes"},
		"total as a value":    {"eclipse,dark\ntotal,y\npart,n\npart,n\ntotal,y\n", "1.0000 bits"},
		"an index column": {
			",sky,road\n0,rain,wet\n1,rain,wet\n2,rain,wet\n3,sun,dry\n4,sun,dry\n5,sun,dry\n", oneBit,
		},
		"two files joined":   {clean + clean, "the header comes again"},
		"a short row":        {clean + "rain\n", "line 6 has 1 fields"},
		"Windows text":       {clean + "caf\xe9,dry\n", "line 6 is not UTF-8"},
		"bars":               {"sky|road\nrain|wet\n", "fewer than two columns"},
		"only a header":      {"sky,road\n", "no rows"},
		"empty":              {"", "is empty"},
		"full-width letters": {clean + "ｓｕｎ,dry\nrain,wet\nrain,ｄｒｙ\nsun,wet\n", "0.1887 bits"},
		"a named separator":  {"sep=|\n" + strings.ReplaceAll(clean, ",", "|"), oneBit},
		"lines below sep=":   {"\"SEP=;\"\r\na;b\nx\n", "line 3 has 1 fields, and line 2"},
		"inches in a field":  {strings.ReplaceAll(clean, "rain", `2" snow`), oneBit},
		"inches in quotes":   {strings.ReplaceAll(clean, "wet", `"2"" deep"`), oneBit},
		"inches at the end":  {strings.ReplaceAll(clean, "wet", `2"`), oneBit},
		"an open quote":      {clean + "rain,\"wet\nsun,dry\n", "line 6: field 2 starts with a quote"},
		"text after a quote": {clean + "\"big\" rain,wet\n\"sun\",dry\n", "line 6: field 1 starts with a quote"},
		"ditto marks":        {clean + "rain,\"\nsun,dry\nsun,\"\n", "check lines 6 to 8"},
		"combining accents":  {"sky,road\nnévé,été\nNE\u0301VE\u0301,e\u0301te\u0301\nsun,dry\nsun,dry\n", oneBit},
	} {
		var got strings.Builder
		folder := t.TempDir()
		path := filepath.Join(folder, "data.csv")
		err := os.WriteFile(path, []byte(tc.text), 0o644)
		if err == nil {
			err = run(&got, path, format{true, []string{"NA", "?"}, ""}, nil, folder)
		}
		if err != nil {
			got.WriteString(err.Error())
		}
		if !strings.Contains(got.String(), tc.want) {
			t.Errorf("%s gave %q, want %q", name, got.String(), tc.want)
		}
	}
}

// FuzzRead checks that any bytes give an error, or a header and rows of one length.
func FuzzRead(f *testing.F) {
	f.Add([]byte(",sky,road\n0,rain,wet\n1,RAIN,1.0\n2,sun,NA\n3,sun,dry\n4,sun,1\n"), true)
	f.Add([]byte("a;b\nc;d\nTotal;2\n"), false)
	path := filepath.Join(f.TempDir(), "data.csv")
	f.Fuzz(func(t *testing.T, data []byte, header bool) {
		if err := os.WriteFile(path, data, 0o644); err != nil {
			t.Fatal(err)
		}
		records, err := format{header, []string{"NA"}, ""}.read(path, new(strings.Builder))
		if err != nil {
			return
		}
		isRagged := func(record []string) bool { return len(record) < 2 || len(record) != len(records[0]) }
		if len(records) < 2 || slices.Contains(records[0], "") || slices.ContainsFunc(records, isRagged) {
			t.Errorf("%q gave %q", data, records)
		}
	})
}
