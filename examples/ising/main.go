// Command ising scans the temperature of a square lattice across its phase transition.
//
// It prints Monte Carlo estimates beside the exact values, and writes a plot of them
// and pictures of the lattice below, at and above the critical point.
//
//	go run ./examples/ising
//	go run ./examples/ising -size 128x96 -temperatures 2.2:2.4:9 -update wolff -out scan
package main

import (
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/stochastic/stochastic"
	"github.com/stochastic/stochastic/examples/internal/figure"
	"github.com/stochastic/stochastic/examples/internal/scan"
	"github.com/stochastic/stochastic/ising"
)

const critical = 1 / ising.CriticalBeta

// pictures are the lattices that are drawn.
var pictures = []struct {
	file        string
	temperature float64
}{{"below.png", 2.1}, {"critical.png", critical}, {"above.png", 2.8}}

type options struct {
	size, temperatures, out string
	update                  ising.Update
	sweeps                  int
	seed                    uint64
}

func main() {
	var o options
	flag.StringVar(&o.size, "size", "64", "the side of the lattice, or ROWSxCOLUMNS")
	flag.StringVar(&o.temperatures, "temperatures", "1.6,1.8,2,2.1:2.2:3,critical,2.3:2.5:5,2.6:3.4:5", "a list of temperatures, ranges FROM:TO:COUNT and the word critical")
	flag.TextVar(&o.update, "update", ising.Metropolis, "metropolis, gibbs, wolff, swendsen-wang, random-metropolis or random-gibbs")
	flag.IntVar(&o.sweeps, "sweeps", 0, "sweeps at each temperature (default 400000 for metropolis and gibbs, 10000 for the others)")
	flag.Uint64Var(&o.seed, "seed", 1, "the random seed")
	flag.StringVar(&o.out, "out", "out", "the folder for the plot and the pictures")
	flag.Parse()
	if flag.NArg() > 0 {
		fmt.Fprintf(os.Stderr, "unexpected argument %q; see -help\n", flag.Arg(0))
		os.Exit(2)
	}
	if err := run(o, os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(o options, w io.Writer) error {
	dims, err := parseSize(o.size)
	if err != nil {
		return err
	}
	temperatures, err := parseTemperatures(o.temperatures)
	if err != nil {
		return err
	}
	model, err := ising.NewLattice(dims, 1, 0)
	if err != nil {
		return err
	}
	if o.sweeps == 0 {
		if o.sweeps = 10_000; o.update == ising.Metropolis || o.update == ising.Gibbs {
			o.sweeps = 400_000
		}
	}
	if err := os.MkdirAll(o.out, 0o755); err != nil {
		return err
	}

	// The pictures' temperatures follow those of the table, unless they are among them.
	all := slices.Clone(temperatures)
	for _, p := range pictures {
		if !slices.Contains(all, p.temperature) {
			all = append(all, p.temperature)
		}
	}
	points, err := scan.Run(model, all, o.update, o.sweeps, stochastic.NewSource(o.seed))
	if err != nil {
		return err
	}
	r := report{model, temperatures, points[:len(temperatures)]}
	table, err := r.table()
	if err != nil {
		return err
	}
	if _, err := fmt.Fprintf(w, "%d × %d torus, %d %v sweeps at each temperature, seed %d\n\n%s", dims[0], dims[1], o.sweeps, o.update, o.seed, table); err != nil {
		return err
	}

	if err := r.plot(filepath.Join(o.out, "scan.png")); err != nil {
		return err
	}
	for _, p := range pictures {
		if err := figure.WritePNG(filepath.Join(o.out, p.file), enlarge(points[slices.Index(all, p.temperature)].Picture)); err != nil {
			return err
		}
	}
	_, err = fmt.Fprintf(w, "\nWrote scan.png, and the lattice at T = 2.1, %.3f and 2.8 as below.png, critical.png and above.png, in %s\n", critical, o.out)
	return err
}
