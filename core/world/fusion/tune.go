package fusion

import (
	"os"
	"strconv"
	"sync"
)

var ps sync.Map

func P(n string, d float64) float64 {
	if v, ok := ps.Load(n); ok {
		return v.(float64)
	}
	if s := os.Getenv(n); s != "" {
		d, _ = strconv.ParseFloat(s, 64)
	}
	ps.Store(n, d)
	return d
}
func F(n string, d float64) float32 { return float32(P(n, d)) }
