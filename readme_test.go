package stochastic_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stochastic/stochastic/internal/check"
)

// Each program in the README prints what its last comment says.
func TestReadmePrograms(t *testing.T) {
	if testing.Short() {
		t.Skip()
	}
	programs := regexp.MustCompile("(?s)```go\n(.*?)```").FindAllSubmatch(check.Must(os.ReadFile("README.md")), -1)
	if len(programs) == 0 {
		t.Error("the README has no program")
	}
	for _, program := range programs {
		file := filepath.Join(t.TempDir(), "main.go")
		check.Must(0, os.WriteFile(file, program[1], 0o600))
		printed, err := exec.Command("go", "run", file).CombinedOutput()
		if err != nil || !strings.HasSuffix(string(program[1]), "// "+string(printed)+"}\n") {
			t.Errorf("%s prints %s: %v", program[1], printed, err)
		}
	}
}
