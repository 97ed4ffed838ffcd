package occupancy

import "math"

// sigmas is how many standard deviations are taken to hold the whole of a normal distribution.
const sigmas = 4

const normalSteps = 32 // in a standard deviation

// normalTable holds the cumulative distribution, which math.Erfc is too slow to give at sampling rates.
var normalTable = func() (table [2*sigmas*normalSteps + 2]float64) {
	for i := range table {
		table[i] = math.Erfc((sigmas-float64(i)/normalSteps)/math.Sqrt2) / 2
	}
	return table
}()

// below returns the probability that a standard normal variable is under z.
func below(z float64) float64 {
	switch {
	case z >= sigmas:
		return 1
	case z > -sigmas:
		at := (z + sigmas) * normalSteps
		i := int(at)
		return normalTable[i] + (at-float64(i))*(normalTable[i+1]-normalTable[i])
	default:
		return 0
	}
}

// chanceWithin returns the probability that a normal variable lies within half of zero.
func chanceWithin(mean, half, sigma float64) float64 {
	perSigma := 1 / (sigma + 1e-9)
	return below((half-mean)*perSigma) - below((-half-mean)*perSigma)
}
