package report

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

// Tile is a headline figure.
type Tile struct {
	Label    string
	Value    float64
	Decimals int
	Unit     string
	Better   Direction
	// Baseline, if not nil, is what the figure has to beat.
	Baseline *Baseline
	// Beside is a related figure.
	Beside string
}

// Direction is the sign of a change for the better.
type Direction float64

// The two directions.
const (
	Higher Direction = +1
	Lower  Direction = -1
)

func (d Direction) String() string {
	if d == Lower {
		return "lower is better"
	}
	return "higher is better"
}

// Baseline is a simple method's figure on the same frames.
type Baseline struct {
	Name  string
	Value float64
}

// Number returns a value as the tile shows it.
func (t Tile) Number(value float64) string { return fmt.Sprintf("%.*f", t.Decimals, t.shown(value)) }

func (t Tile) shown(value float64) float64 { return rounded(value, math.Pow10(t.Decimals)) }

// Margin is by how much the figure beats its baseline, as both are shown.
func (t Tile) Margin() float64 {
	return t.shown(float64(t.Better) * (t.shown(t.Value) - t.shown(t.Baseline.Value)))
}

// Outcome is "win", "loss" or "tie", or empty without a baseline.
func (t Tile) Outcome() string {
	switch {
	case t.Baseline == nil:
		return ""
	case t.Margin() > 0:
		return "win"
	case t.Margin() < 0:
		return "loss"
	}
	return "tie"
}

// Verdict says how the figure compares with its baseline.
func (t Tile) Verdict() string {
	if t.Margin() == 0 {
		return "no better"
	}
	word := map[string]string{"win": "better", "loss": "worse"}[t.Outcome()]
	return fmt.Sprintf("%s by %s %s", word, t.Number(math.Abs(t.Margin())), t.Unit)
}

// Tiles are a page's headline figures.
type Tiles []Tile

// Contested returns those with a baseline.
func (t Tiles) Contested() Tiles {
	return slices.DeleteFunc(slices.Clone(t), func(tile Tile) bool { return tile.Baseline == nil })
}

// Plain returns those without one.
func (t Tiles) Plain() Tiles {
	return slices.DeleteFunc(slices.Clone(t), func(tile Tile) bool { return tile.Baseline != nil })
}

// Verdict says in a sentence or two whether gswam won. It is empty if nothing has a baseline.
func (t Tiles) Verdict() string {
	labels := map[string][]string{}
	for _, tile := range t {
		labels[tile.Outcome()] = append(labels[tile.Outcome()], tile.Label)
	}
	contested := len(t.Contested())
	if contested == 0 {
		return ""
	}
	verdict := fmt.Sprintf("gswam beats the baseline on %d of %d scores.", len(labels["win"]), contested)
	if lost := labels["loss"]; len(lost) > 0 {
		verdict += " It loses on: " + strings.Join(lost, "; ") + "."
	}
	return verdict
}
