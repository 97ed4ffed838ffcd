// Package simdtest runs a test on every instruction set that the processor has.
package simdtest

import (
	"testing"

	"gswam/core/simd"
)

// EachLevel runs test as a subtest for each supported level. It must not run in parallel with other tests.
func EachLevel(t *testing.T, test func(t *testing.T)) {
	t.Helper()
	defer func(best simd.Level) { simd.Active = best }(simd.Active)
	for _, level := range simd.Supported() {
		simd.Active = level
		t.Run(level.String(), test)
	}
}
