// Command _asm writes the vector kernels of package packed into the folder that
// its argument names. Each is the twin of a function in kernel.go.
package main

import (
	"log"
	"os"
	"path/filepath"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/pass"
	"github.com/mmcloughlin/avo/printer"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: go run . FOLDER")
	}
	for file, g := range map[string]*generator{
		"kernel_avx2_amd64.s":   {suffix: "AVX2", words: 4},
		"kernel_avx512_amd64.s": {suffix: "AVX512", words: 8},
	} {
		if err := g.write(filepath.Join(os.Args[1], file)); err != nil {
			log.Fatal(err)
		}
	}
}

func (g *generator) write(path string) error {
	g.Context = build.NewContext()
	g.ConstraintExpr("!purego")
	g.constants()
	g.update()
	g.count()
	g.mix()
	file, err := g.Result()
	if err != nil {
		return err
	}
	file.Includes = append(file.Includes, "go_asm.h") // the offsets of Go's struct fields
	if err := pass.Compile.Execute(file); err != nil {
		return err
	}
	text, err := printer.NewGoAsm(printer.Config{Name: "go generate"}).Print(file)
	if err != nil {
		return err
	}
	return os.WriteFile(path, text, 0o644)
}
