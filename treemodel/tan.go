package treemodel

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strconv"

	"github.com/stochastic/stochastic/internal/watch"
	"github.com/stochastic/stochastic/treemodel/internal/bitcount"
)

// TAN learns a tree-augmented naive Bayes classifier, by the method of Friedman, Geiger and Goldszmidt (1997),
// "Bayesian network classifiers": the features are joined by the edges with the most mutual information given the
// class. An edge must pay for its parameters by Akaike's information criterion (AIC), or by the stricter one if
// [Settings.BIC] is set. So the features form a forest, and with no edge at all that is naive Bayes.
//
// The rows hold the features, as for [ChowLiu], and may have missing values. Each has a label from 0 up, or a negative
// one if it is to be left out. A class with no row has the prior probability 0.
//
// The tables of each class are shrunk toward those of all classes together, the more so the less a feature tells them
// apart. A feature that differs between the classes only by chance, such as an identifier, then has next to no say.
// The shrinkage is by at least Pseudocount rows, so that no value rules a class out. A Pseudocount of 0 stands for 1,
// or for the mean of the positive weights if that is less.
//
// The limits are those of ChowLiu, with the 2²⁶ cells shared among at most 65535 classes.
func TAN[T ~uint8 | ~int8 | ~int16 | ~int32 | ~int](
	ctx context.Context, rows [][]T, labels []int, settings *Settings,
) (*Classifier, error) {
	s := cmp.Or(settings, &Settings{})
	run, err := startRows(ctx, rows, s)
	if err != nil {
		return nil, err
	}
	if len(labels) != len(rows) {
		return nil, fail.Invalid("%d labels for %d rows", len(labels), len(rows))
	}
	return learnClasses(run, rows, labels, *s)
}

// TANRecords is [TAN] for text, which it reads as [ChowLiuRecords] does. The column with the name class holds the
// labels, and the classes are numbered in sorted order. The other columns are the features.
func TANRecords(ctx context.Context, records [][]string, class string, settings *Settings) (*Classifier, error) {
	s := cmp.Or(settings, &Settings{})
	run, err := s.startRecords(ctx, records, 1)
	if err != nil {
		return nil, err
	}
	header := records[0]
	column := slices.Index(header, class)
	if column < 0 {
		return nil, fail.Invalid("no column is named %q; they start with %q", class, header[:min(5, len(header))])
	}
	rows, values, err := numberRecords(run, header, records[1:])
	if err != nil {
		return nil, err
	}
	labels := make([]int, len(rows))
	for r := 0; r < len(rows) && run.Live(); r++ {
		labels[r] = int(rows[r][column])
		rows[r] = slices.Delete(rows[r], column, column+1)
	}
	if err := run.Err(); err != nil {
		return nil, err
	}
	c, err := learnClasses(run, rows, labels, *s)
	if err != nil {
		return nil, err
	}
	classes := values[column]
	names, values := slices.Delete(slices.Clone(header), column, column+1), slices.Delete(values, column, column+1)
	return c.named(run, class, classes, names, values)
}

// named gives a new classifier its names.
func (c *Classifier) named(
	run *watch.Run, name string, classes, features []string, values [][]string,
) (*Classifier, error) {
	first, err := c.trees[0].namedUnder(run, features, values)
	if err != nil {
		return nil, err
	}
	if len(classes) != len(c.trees) {
		return nil, fail.Invalid("%d names for %d classes", len(classes), len(c.trees))
	}
	variables := []string{name}
	for v := range first.parent {
		variables = append(variables, first.Name(v))
	}
	codes := map[namedValue]int{}
	err = cmp.Or(enter(codes, -1, variables, "the variables"), enter(codes, 0, classes, "the classes"))
	if err != nil {
		return nil, err
	}
	c.name, c.classes = name, classes
	for _, tree := range c.trees {
		tree.names, tree.values, tree.codes, tree.run = first.names, first.values, first.codes, nil
	}
	return c, nil
}

// learnClasses is TAN for rows and settings that have been checked.
func learnClasses[T bitcount.Integer](run *watch.Run, rows [][]T, labels []int, s Settings) (*Classifier, error) {
	top := slices.Max(labels)
	if top >= maxLevels {
		return nil, fail.TooLarge("the label %d; number the classes from 0, up to %d", top, maxLevels-1)
	}
	classes := max(0, top+1)
	all, err := load(run, rows, &Settings{Levels: s.Levels, BIC: true}) // Its limits are those of a forest.
	if err != nil {
		return nil, err
	}
	if err := checkClassCells(fewestCells(all.levels, true), classes); err != nil {
		return nil, err
	}
	members, weights := make([][][]T, classes), make([][]float64, classes)
	for from, to := range run.Pieces(len(rows)) {
		for r := from; r < to; r++ {
			if class := labels[r]; class >= 0 && (s.Weights == nil || s.Weights[r] > 0) {
				members[class] = append(members[class], rows[r])
				if s.Weights != nil {
					weights[class] = append(weights[class], s.Weights[r])
				}
			}
		}
	}
	var groups []*dataset
	logRows := slices.Repeat([]float64{math.Inf(-1)}, classes)
	for class, own := range members {
		if own == nil {
			continue
		}
		d, err := load(run, own, &Settings{Levels: all.levels, Weights: weights[class], BIC: true})
		if err != nil {
			return nil, err
		}
		groups, logRows[class], run = append(groups, d), d.logRows, run.Side(run.Total) // The first reports progress.
	}
	if groups == nil {
		return nil, cmp.Or(run.Err(), fail.Invalid("no row has both a label and a positive weight"))
	}
	trees, err := s.learnPooled(run, groups)
	if err != nil {
		return nil, err
	}
	c := &Classifier{name: "class", prior: make([]float64, classes), trees: slices.Repeat(trees[:1], classes)}
	softmax(c.prior, logRows)
	for class, own := range members {
		c.classes = append(c.classes, strconv.Itoa(class))
		if own != nil {
			c.trees[class], trees = trees[0], trees[1:]
		}
	}
	return c, nil
}

// learnPooled returns the smoothed tree of each class.
func (s *Settings) learnPooled(run *watch.Run, groups []*dataset) ([]*Model, error) {
	shares, logTotal := sharesOf(groups)
	shareOf := func(weight float64) float64 { return min(maxPrior, math.Exp(math.Log(weight)-logTotal)) }
	unit := rowWeight(s.Weights)
	// AIC charges one nat for a parameter: Akaike (1974), "A new look at the statistical model identification".
	price := shareOf(unit)
	if s.BIC {
		price = max(price, parameterPrice(logTotal))
	}
	trees, err := learnShared(run, groups, price)
	if err != nil {
		return nil, err
	}
	return trees, classPool{run, trees, shareOf(unit), shareOf(cmp.Or(s.Pseudocount, unit))}.smooth(groups, shares)
}

// checkClassCells checks the size of a tree for each of so many classes.
func checkClassCells(cells int64, classes int) error {
	if cells*int64(classes) > maxCells {
		return fail.TooLarge("the tables need %d cells; the limit is 2²⁶", cells*int64(classes))
	}
	return nil
}

// rowWeight returns the weight that counts as one observation: 1, or the mean weight if the weights are fractions.
func rowWeight(weights []float64) float64 {
	var sum, rows float64
	for _, w := range weights {
		if w > 0 {
			sum, rows = sum+w, rows+1
		}
	}
	if sum < rows {
		return sum / rows
	}
	return 1
}
