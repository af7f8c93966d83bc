// Package figure draws the examples' plots.
package figure

import (
	"errors"
	"image"
	"image/color"
	"image/png"
	"math"
	"os"
	"path/filepath"
	"strconv"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"

	"github.com/stochastic/stochastic"
)

var colours = []color.Color{
	color.RGBA{0xc0, 0x39, 0x2b, 0xff}, color.RGBA{0x1f, 0x5f, 0xa8, 0xff},
	color.RGBA{0x2e, 0x8b, 0x57, 0xff}, color.RGBA{0x8e, 0x44, 0xad, 0xff},
}

const panelWidth, panelHeight, margin = 380, 270, 10

// Panel is one plot. Its first error is reported by [Save].
type Panel struct {
	*plot.Plot
	err error
}

// NewPanel returns an empty panel with labelled axes.
func NewPanel(x, y string) *Panel {
	p := plot.New()
	p.X.Label.Text, p.Y.Label.Text, p.Legend.Top = x, y, true
	p.X.Tick.Marker, p.Y.Tick.Marker = plot.TickerFunc(ticks), plot.TickerFunc(ticks)
	return &Panel{Plot: p}
}

// ticks marks the multiples of a round step, which is 1, 2 or 5 times a power of ten. There are two to eight.
func ticks(lo, hi float64) (marks []plot.Tick) {
	const mostSteps = 7
	if !(hi-lo > 1e-12*max(-lo, hi)) || math.IsInf(hi-lo, 0) {
		return []plot.Tick{{Value: lo, Label: strconv.FormatFloat(lo, 'g', 6, 64)}}
	}
	power := math.Pow10(int(math.Floor(math.Log10((hi - lo) / mostSteps))))
	step := 10 * power
	for _, digit := range []float64{5, 2, 1} {
		if hi-lo <= mostSteps*digit*power {
			step = digit * power
		}
	}
	for k := math.Ceil(lo/step - 1e-9); k <= hi/step+1e-9; k++ {
		value := k * step
		if k == 0 {
			value = 0 // not −0
		}
		marks = append(marks, plot.Tick{Value: value, Label: strconv.FormatFloat(value, 'g', 13, 64)})
	}
	return marks
}

// Points adds estimates with their error bars, in the given colour.
func (p *Panel) Points(name string, colour int, x []float64, estimates []stochastic.Estimate) {
	var data struct {
		plotter.XYs
		plotter.YErrors
	}
	for i, e := range estimates {
		if math.IsInf(e.StdErr, 1) {
			e.StdErr = 0 // no bar to draw
		}
		data.XYs = append(data.XYs, plotter.XY{X: x[i], Y: e.Value})
		data.YErrors = append(data.YErrors, struct{ Low, High float64 }{e.StdErr, e.StdErr})
	}
	dots, err := plotter.NewScatter(data)
	bars, barsErr := plotter.NewYErrorBars(data)
	p.err = errors.Join(p.err, err, barsErr)
	if p.err == nil {
		dots.Shape, dots.Color = draw.CircleGlyph{}, colours[colour%len(colours)]
		bars.Color = dots.Color
		p.Add(bars, dots)
		p.name(name, dots)
	}
}

// Dots adds small points in the given colour.
func (p *Panel) Dots(name string, colour int, x, y []float64) {
	dots, err := plotter.NewScatter(pairs(x, y))
	p.err = errors.Join(p.err, err)
	if p.err == nil {
		dots.Shape, dots.Color, dots.Radius = draw.CircleGlyph{}, colours[colour%len(colours)], 1.5
		p.Add(dots)
		p.name(name, dots)
	}
}

// name adds an entry to the legend. What has no name stays out of it.
func (p *Panel) name(name string, sample plot.Thumbnailer) {
	if name != "" {
		p.Legend.Add(name, sample)
	}
}

func pairs(x, y []float64) plotter.XYs {
	points := make(plotter.XYs, len(x))
	for i := range points {
		points[i] = plotter.XY{X: x[i], Y: y[i]}
	}
	return points
}

// Line adds a curve in the given colour.
func (p *Panel) Line(name string, colour int, x, y []float64) {
	line, err := plotter.NewLine(pairs(x, y))
	p.err = errors.Join(p.err, err)
	if p.err == nil {
		line.Color = colours[colour%len(colours)]
		p.Add(line)
		p.name(name, line)
	}
}

// logTicks marks the multiples of the powers of ten. It labels the powers, and on a short axis 2 and 5 times them too.
// Those of gonum miss the lowest decade below 1.
func logTicks(lo, hi float64) (marks []plot.Tick) {
	if !(lo > 0) || math.IsInf(hi, 1) {
		return nil
	}
	for decade := math.Floor(math.Log10(lo)); decade <= math.Ceil(math.Log10(hi)); decade++ {
		for digit := 1; digit < 10; digit++ {
			mark := plot.Tick{Value: float64(digit) * math.Pow10(int(decade))}
			if digit == 1 || hi < 100*lo && (digit == 2 || digit == 5) {
				mark.Label = strconv.FormatFloat(mark.Value, 'g', 6, 64)
			}
			if lo <= mark.Value && mark.Value <= hi {
				marks = append(marks, mark)
			}
		}
	}
	return marks
}

// LogY makes the vertical axis logarithmic.
func (p *Panel) LogY() { p.Y.Scale, p.Y.Tick.Marker = plot.LogScale{}, plot.TickerFunc(logTicks) }

// LogX makes the horizontal axis logarithmic.
func (p *Panel) LogX() { p.X.Scale, p.X.Tick.Marker = plot.LogScale{}, plot.TickerFunc(logTicks) }

// Mark is a dashed vertical line, to add to a panel.
type Mark float64

// Plot draws the line if it is in view.
func (m Mark) Plot(c draw.Canvas, p *plot.Plot) {
	toX, _ := p.Transforms(&c)
	x := toX(float64(m))
	if !c.ContainsX(x) {
		return
	}
	dashed := draw.LineStyle{Color: color.Gray{0x90}, Width: 0.5, Dashes: []vg.Length{3, 3}}
	c.StrokeLine2(dashed, x, c.Min.Y, x, c.Max.Y)
}

// Save writes rows of panels as a PNG file, with each legend where no line crosses it.
func Save(path string, rows ...[]*Panel) error {
	plots := make([][]*plot.Plot, len(rows))
	for i, row := range rows {
		for _, p := range row {
			if p.err != nil {
				return p.err
			}
			p.placeLegend()
			plots[i] = append(plots[i], p.Plot)
		}
	}
	tiles := draw.Tiles{
		Rows: len(rows), Cols: len(rows[0]),
		PadX: margin, PadY: margin, PadTop: margin, PadBottom: margin, PadLeft: margin, PadRight: margin,
	}
	picture := vgimg.New(vg.Length(tiles.Cols)*panelWidth, vg.Length(tiles.Rows)*panelHeight)
	for i, row := range plot.Align(plots, tiles, draw.New(picture)) {
		for j, canvas := range row {
			plots[i][j].Draw(canvas)
		}
	}
	return WritePNG(path, picture.Image())
}

// WritePNG writes a picture to a file, and makes its folder if need be.
func WritePNG(path string, picture image.Image) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	return errors.Join(png.Encode(file, picture), file.Close())
}
