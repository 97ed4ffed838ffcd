package tracking

import (
	"gswam/core/actor"
	"gswam/core/perception/inference"
)

// ClassVotes weighs the classes that a detector has given one object. The zero value has none.
type ClassVotes struct {
	// Class is the likeliest.
	Class   actor.Class
	weights actor.ClassProbabilities
}

// Cast reports whether there has been any vote.
func (c *ClassVotes) Cast() bool { return c.weights != actor.ClassProbabilities{} }

// Add takes a detection, and keeps the share memory of the earlier votes.
func (c *ClassVotes) Add(seen *inference.Box2D, memory float64) {
	const cycleWeight = 4 // networks miss a bicycle under its rider far more often than they imagine one
	const settledVotes = 1
	var earlier float64
	for class := range c.weights {
		c.weights[class] *= memory
		earlier += c.weights[class]
	}
	if earlier < settledVotes {
		c.Class = actor.Unknown // one box is too little to hold on to
	}
	weight := seen.Score
	if inference.TwoWheeled(seen.Class) {
		weight *= cycleWeight
	}
	c.weights[seen.Class] += weight
	c.Class = likeliest(c.Shares(), c.Class)
}

// Shares returns each class's share of the votes.
func (c *ClassVotes) Shares() actor.ClassProbabilities { return normalised(c.weights) }

// Probabilities is Shares with room for doubt, which the first few votes leave.
func (c *ClassVotes) Probabilities() actor.ClassProbabilities {
	const doubt = 0.15
	p := c.weights
	p[actor.Unknown] += doubt
	return normalised(p)
}
