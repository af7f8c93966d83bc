package main

import (
	"image/color"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	vgdraw "gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"

	"github.com/stochastic/stochastic/examples/internal/figure"
	"github.com/stochastic/stochastic/treemodel"
)

// layout gives each leaf a row, and puts each other variable to the left of its children's middle.
func layout(parents []int) plotter.XYs {
	children := map[int][]int{}
	for v, p := range parents {
		children[p] = append(children[p], v)
	}
	places, rows := make(plotter.XYs, len(parents)), 0.0
	var place func(v int, depth float64)
	place = func(v int, depth float64) {
		first := rows
		for _, child := range children[v] {
			place(child, depth+1)
		}
		rows = max(rows, first+1)
		places[v] = plotter.XY{X: depth, Y: -(first + rows - 1) / 2}
	}
	for _, root := range children[-1] {
		place(root, 0)
	}
	return places
}

// plates are the boxes behind some centred labels, which hide the ends of the edges.
type plates struct{ labels *plotter.Labels }

func (b plates) Plot(c vgdraw.Canvas, p *plot.Plot) {
	const padding = 3
	toX, toY := p.Transforms(&c)
	for v, at := range b.labels.XYs {
		size := b.labels.TextStyle[v].Rectangle(b.labels.Labels[v]).Size()
		centre, half := vg.Point{X: toX(at.X), Y: toY(at.Y)}, size.Scale(0.5).Add(vg.Point{X: padding, Y: padding})
		c.SetColor(color.Gray{0xee})
		c.Fill(vg.Rectangle{Min: centre.Sub(half), Max: centre.Add(half)}.Path())
	}
}

// draw writes a picture of the tree, in which thicker edges carry more bits.
func draw(model *treemodel.Model, path string) error {
	places, links, p := layout(model.Parents()), model.Links(), plot.New()
	p.HideAxes()
	strongest := 1e-9
	for _, link := range links {
		strongest = max(strongest, link.Bits)
	}
	for _, link := range links {
		line, err := plotter.NewLine(plotter.XYs{places[link.Parent], places[link.Child]})
		if err != nil {
			return err
		}
		line.Color, line.Width = color.RGBA{140, 185, 225, 255}, vg.Length(0.5+5*link.Bits/strongest)
		p.Add(line)
	}
	names := make([]string, len(places))
	for v := range names {
		name := []rune(model.Name(v))
		if len(name) > 20 {
			name = slices.Concat(name[:19], []rune("…"))
		}
		names[v] = string(name)
	}
	labels, err := plotter.NewLabels(plotter.XYLabels{XYs: places, Labels: names})
	if err != nil {
		return err
	}
	for v := range labels.TextStyle {
		labels.TextStyle[v].XAlign, labels.TextStyle[v].YAlign = vgdraw.XCenter, vgdraw.YCenter
	}
	p.Add(plates{labels}, labels)
	p.X.Min, p.X.Max, p.Y.Min, p.Y.Max = p.X.Min-0.5, p.X.Max+0.5, p.Y.Min-0.5, p.Y.Max+0.5
	canvas := vgimg.New(vg.Length(min(3000, 95*(p.X.Max-p.X.Min))), vg.Length(min(3000, 120+22*(p.Y.Max-p.Y.Min))))
	p.Draw(vgdraw.New(canvas))
	return figure.WritePNG(path, canvas.Image())
}
