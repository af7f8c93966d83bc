package main

import (
	"errors"
	"fmt"
	"image"
	"slices"
	"strings"
	"text/tabwriter"

	"golang.org/x/image/draw"
	"gonum.org/v1/gonum/floats"

	"github.com/stochastic/stochastic"
	"github.com/stochastic/stochastic/examples/internal/figure"
	"github.com/stochastic/stochastic/examples/internal/scan"
	"github.com/stochastic/stochastic/ising"
)

// report is a finished scan.
type report struct {
	model        *ising.Model
	temperatures []float64
	points       []scan.Point
}

// exact returns the energy and specific heat of the finite torus, by Kaufman's
// formula, with the spontaneous magnetisation of the infinite lattice.
func (r report) exact(temperature float64) (ising.Thermodynamics, error) {
	torus, err := r.model.Exact(1 / temperature)
	infinite, infiniteErr := ising.Onsager(1 / temperature)
	torus.Magnetization = infinite.Magnetization
	return torus, errors.Join(err, infiniteErr)
}

func (r report) table() (string, error) {
	rows := "T\tenergy\texact\tspecific heat\texact\t|m|\tinfinite\tsusceptibility\tBinder\n"
	notes := "Per spin, ± one standard error. \"exact\" is this torus; \"infinite\" is the infinite lattice,\nwhich a finite one approaches only away from the critical point.\n"
	for i, p := range r.points {
		exact, err := r.exact(r.temperatures[i])
		if err != nil {
			return "", err
		}
		mark := ""
		if p.TooShort {
			mark = " *"
		}
		rows += fmt.Sprintf("%.4f%s\t%v\t%.6f\t%v\t%.5f\t%v\t%.6f\t%v\t%v\n", r.temperatures[i], mark,
			p.EnergyPerSpin, exact.EnergyPerSpin, p.SpecificHeat, exact.SpecificHeat, p.AbsMagnetization, exact.Magnetization, p.Susceptibility, p.Binder)
	}
	if slices.ContainsFunc(r.points, func(p scan.Point) bool { return p.TooShort }) {
		notes += "* Too short for reliable errors: raise -sweeps or, near the critical point, use -update wolff.\n"
	}
	var table strings.Builder
	aligned := tabwriter.NewWriter(&table, 0, 0, 2, ' ', 0)
	_, err := fmt.Fprint(aligned, rows)
	err = errors.Join(err, aligned.Flush())
	return table.String() + "\n" + notes, err
}

func (r report) plot(path string) error {
	energy, heat := scan.NewPanel("energy per spin"), scan.NewPanel("specific heat")
	order, response := scan.NewPanel("magnetisation |m|"), scan.NewPanel("susceptibility")
	energy.Legend.Top = false

	lo, hi := r.temperatures[0], r.temperatures[len(r.temperatures)-1]
	smooth := floats.Span(make([]float64, 150), lo, hi)
	if lo < critical && critical < hi {
		smooth = append(smooth, critical)
		slices.Sort(smooth)
	}
	var energies, heats, magnetizations []float64
	for _, temperature := range smooth {
		exact, err := r.exact(temperature)
		if err != nil {
			return err
		}
		energies, heats = append(energies, exact.EnergyPerSpin), append(heats, exact.SpecificHeat)
		magnetizations = append(magnetizations, exact.Magnetization)
	}
	energy.Line("exact", 1, smooth, energies)
	heat.Line("exact", 1, smooth, heats)
	order.Line("infinite lattice", 1, smooth, magnetizations)

	for panel, pick := range map[*figure.Panel]func(scan.Point) stochastic.Estimate{
		energy:   func(p scan.Point) stochastic.Estimate { return p.EnergyPerSpin },
		heat:     func(p scan.Point) stochastic.Estimate { return p.SpecificHeat },
		order:    func(p scan.Point) stochastic.Estimate { return p.AbsMagnetization },
		response: func(p scan.Point) stochastic.Estimate { return p.Susceptibility },
	} {
		panel.Points("Monte Carlo", 0, r.temperatures, scan.Column(r.points, pick))
	}
	return figure.Save(path, []*figure.Panel{energy, heat}, []*figure.Panel{order, response})
}

// enlarge repeats the pixels of a small lattice, up to about 512 across.
func enlarge(picture image.Image) image.Image {
	size := picture.Bounds().Size()
	factor := 512 / max(size.X, size.Y)
	if factor < 2 {
		return picture
	}
	large := image.NewRGBA(image.Rectangle{Max: size.Mul(factor)})
	draw.NearestNeighbor.Scale(large, large.Bounds(), picture, picture.Bounds(), draw.Src, nil)
	return large
}
