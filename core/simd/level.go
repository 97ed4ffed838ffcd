package simd

//go:generate go run ./gen gswam/core/...

import (
	"runtime"

	"golang.org/x/sys/cpu"
)

// Level is an instruction set that kernels are compiled to.
type Level int

// The levels. AVX512 means that of Ice Lake, Zen 4 and later, which count bits in bytes.
const (
	Plain Level = iota
	NEON
	AVX2
	AVX512
)

func (l Level) String() string { return [...]string{"plain Go", "NEON", "AVX2", "AVX-512"}[l] }

// Active is the level that kernels run at: the best that this processor has.
// Tests and benchmarks may change it while no kernel runs.
var Active = Supported()[0]

// Supported returns the levels that this processor can run, best first.
func Supported() []Level {
	var levels []Level
	if x := &cpu.X86; runtime.GOARCH == "amd64" && x.HasAVX2 && x.HasFMA && x.HasBMI1 && x.HasBMI2 {
		if x.HasAVX512BW && x.HasAVX512DQ && x.HasAVX512BITALG {
			levels = append(levels, AVX512)
		}
		levels = append(levels, AVX2)
	}
	if runtime.GOARCH == "arm64" {
		levels = append(levels, NEON)
	}
	return append(levels, Plain)
}
