package sheet

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestEncodings(t *testing.T) {
	for name, tc := range map[string]struct{ data, encoding, want string }{
		"a little-endian mark":            {"\xff\xfec\x00\xe9\x00", "utf-8", "cé"},
		"a big-endian mark":               {"\xfe\xff\x00c\x00\xe9", "windows-1252", "cé"},
		"a UTF-8 mark":                    {"\ufeffcé", "windows-1252", "cé"},
		"Windows text":                    {"c\xe9\x80", "Windows-1252", "cé€"},
		"UTF-16 with no mark":             {"c\x00\xe9\x00", "utf-16le", "cé"},
		"a replacement character":         {"c\ufffd", "utf-8", "c\ufffd"},
		"a bad byte below a mark":         {"\ufeffa\r\nc\xe9", "utf-8", "line 2 is not UTF-8"},
		"a bad byte beside a replacement": {"\ufffd\xe9", "utf-8", "line 1 is not UTF-8"},
		"UTF-16 taken for UTF-8":          {"c\x00d\x00", "utf-8", "line 1 is not UTF-8"},
		"a lone surrogate":                {"c\x00\x00\xd8d\x00", "utf-16le", "line 1 is not UTF-16LE"},
		"an unknown encoding":             {"c", "klingon", "unknown -encoding"},
	} {
		got, err := Decode([]byte(tc.data), tc.encoding)
		if err == nil && got != tc.want || err != nil && !strings.HasPrefix(err.Error(), tc.want) {
			t.Errorf("%s gave %q, %v; want %q", name, got, err, tc.want)
		}
	}
}

// FuzzTable checks that any bytes give an error, or a rectangular table of valid text with its lines in order.
func FuzzTable(f *testing.F) {
	f.Add([]byte("sep=|\r\na|\"b\"\"\nc\"\n\n1,5|2\" snow\n"), "utf-8")
	f.Add([]byte("\xff\xfea\x00;\x00\xe9\x00"), "windows-1252")
	f.Fuzz(func(t *testing.T, data []byte, encoding string) {
		text, err := Decode(data, encoding)
		if err != nil {
			return
		}
		table, err := Split(text)
		if err != nil {
			return
		}
		isRagged := func(record []string) bool { return len(record) != len(table.Records[0]) }
		if !utf8.ValidString(text) || len(table.Records) == 0 || slices.ContainsFunc(table.Records, isRagged) ||
			len(table.Lines) != len(table.Records) || !slices.IsSorted(table.Lines) {
			t.Errorf("%q gave %+v", data, table)
		}
	})
}
