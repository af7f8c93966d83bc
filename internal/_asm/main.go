// Command _asm writes the library's vector kernels. Each is the twin of a Go function
// in the package that it is written to.
package main

import (
	"errors"
	"log"
	"os"

	"github.com/mmcloughlin/avo/build"
	op "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/pass"
	"github.com/mmcloughlin/avo/printer"
)

func main() {
	draws := func(g *generator) { g.randomWords(); g.points() }
	err := errors.Join(
		write("../../ising/internal/coin/kernel_avx2_amd64.s", "AVX2", 4, func(g *generator) { g.passes(); g.darts() }),
		write("../../ising/internal/coin/kernel_avx512_amd64.s", "AVX512", 8, (*generator).passes),
		os.WriteFile("../../ising/internal/coin/kernel_neon_arm64.s", []byte(passesNEON()), 0o644),
		writeLattice("../../ising/internal/packed/"),
		write("../../ising/internal/packed/count_avx2_amd64.s", "AVX2", 4, (*generator).count),
		write("../../ising/internal/packed/count_avx512_amd64.s", "AVX512", 8, (*generator).count),
		write("../../ising/internal/anneal/anneal_avx2_amd64.s", "AVX2", 4, (*generator).anneal),
		write("../../ising/internal/clusters/kernel_avx2_amd64.s", "AVX2", 4, (*generator).clusters),
		write("../../ising/internal/coin/mixed_avx2_amd64.s", "AVX2", 4, (*generator).mixedCoin),
		write("../../ising/internal/lanes/signs_avx2_amd64.s", "AVX2", 4, (*generator).signLanes),
		write("../../ising/internal/lanes/real_avx2_amd64.s", "AVX2", 4, (*generator).realLanes),
		write("../../ising/internal/sparse/offer_avx2_amd64.s", "AVX2", 4, (*generator).offerFlips),
		write("../vec/elementary_avx2_amd64.s", "AVX2", 4, (*generator).elementary),
		write("../vec/elementary_avx512_amd64.s", "AVX512", 8, (*generator).elementary),
		write("../vec/curves_avx2_amd64.s", "AVX2", 4, (*generator).curves),
		write("../vec/sort_avx2_amd64.s", "AVX2", 4, (*generator).sorting),
		write("../compensated/sum_avx2_amd64.s", "AVX2", 4, (*generator).sums),
		write("../compensated/sample_avx2_amd64.s", "AVX2", 4, (*generator).samples),
		write("../../distributions/internal/tabulated/panel_avx2_amd64.s", "AVX2", 4, (*generator).panels),
		write("../dense/algebra_avx2_amd64.s", "AVX2", 4, (*generator).algebra),
		write("../rng/kernel_avx2_amd64.s", "AVX2", 4, draws),
		write("../rng/kernel_avx512_amd64.s", "AVX512", 8, draws),
		write("../dense/multiply_avx2_amd64.s", "AVX2", 4, (*generator).multiply),
		write("../chains/sweep_avx2_amd64.s", "AVX2", 4, (*generator).push),
		write("../chains/product_avx2_amd64.s", "AVX2", 4, func(g *generator) { g.slide(); g.weigh() }),
		write("../dense/multiply_avx512_amd64.s", "AVX512", 8, (*generator).multiply),
		write("../../treemodel/internal/bitcount/kernel_avx2_amd64.s", "AVX2", 4,
			func(g *generator) { g.plane(); g.overlapsByNibble(); g.maskedSums() }),
		write("../../treemodel/internal/bitcount/kernel_avx512_amd64.s", "AVX512", 8, (*generator).overlaps),
		write("../langevin/kernel_avx2_amd64.s", "AVX2", 4, (*generator).langevin),
		write("../../treemodel/internal/bundle/kernel_avx2_amd64.s", "AVX2", 4, (*generator).bundles),
		write("../../treemodel/internal/scaled/kernel_avx2_amd64.s", "AVX2", 4, (*generator).beliefs),
		write("../langevin/kernel_avx512_amd64.s", "AVX512", 8, (*generator).advance),
		write("../../markov/internal/hmm/kernel_avx2_amd64.s", "AVX2", 4, (*generator).hidden),
		write("../../markov/internal/kinetics/fire_avx2_amd64.s", "AVX2", 4, (*generator).reactions),
		write("../../control/internal/kalman/kernel_avx2_amd64.s", "AVX2", 4, (*generator).kalman),
		write("../../control/internal/mdp/expect_avx2_amd64.s", "AVX2", 4, (*generator).backups),
		write("../../queue/internal/mva/kernel_avx2_amd64.s", "AVX2", 4, (*generator).closedNetworks),
		write("../../queue/internal/birthdeath/tick_avx2_amd64.s", "AVX2", 4, (*generator).birthDeath),
		write("../../firstpassage/internal/paths/kernel_avx2_amd64.s", "AVX2", 4, (*generator).paths),
		write("../../firstpassage/internal/chebyshev/apply_avx2_amd64.s", "AVX2", 4, (*generator).chebyshev),
		write("../../firstpassage/internal/wiener/batch_avx2_amd64.s", "AVX2", 4, (*generator).wiener),
		write("../../control/internal/hjb/kernel_avx2_amd64.s", "AVX2", 4, (*generator).hamiltonian),
		write("../../infotheory/internal/neighbors/kernel_avx2_amd64.s", "AVX2", 4, (*generator).neighbors),
		write("../../infotheory/internal/narrow/narrow_avx2_amd64.s", "AVX2", 4, (*generator).narrowWords),
		write("../entropy/deviance_avx2_amd64.s", "AVX2", 4, (*generator).entropy),
		write("../entropy/deviance_avx512_amd64.s", "AVX512", 8, (*generator).deviances),
	)
	if err != nil {
		log.Fatal(err)
	}
}

// write generates one file, for vectors of so many words.
func write(path, suffix string, words int, emit func(*generator)) error {
	g := &generator{Context: build.NewContext(), suffix: suffix, words: words, patterns: map[uint64]op.Mem{}}
	g.ConstraintExpr("!purego")
	emit(g)
	file, err := g.Result()
	if err != nil {
		return err
	}
	file.Includes = append(file.Includes, "go_asm.h") // the offsets of Go's struct fields
	if err := pass.Concat(pass.Func(onlyVEX), pass.Compile).Execute(file); err != nil {
		return err
	}
	text, err := printer.NewGoAsm(printer.Config{Name: "go generate"}).Print(file)
	if err != nil {
		return err
	}
	return os.WriteFile(path, text, 0o644)
}
