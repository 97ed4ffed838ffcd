package folder

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"
)

func TestEverySpellingKeepsTheNanoseconds(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	for range 500 {
		nanos := 1e18 + random.Int64N(9e17)
		date := time.Unix(0, nanos).UTC()
		text := fmt.Sprintf("%d\n%d.%09d\n%s\n%s\n", nanos, nanos/1e9, nanos%1e9, date.Format("2006-01-02 15:04:05.000000000"), date.Format("2006-01-02T15:04:05.999999999"))
		if got, _, err := parseTimes(text, false); err != nil || !slices.Equal(got, slices.Repeat([]int64{nanos}, 4)) {
			t.Fatalf("%q gave %v, %v", text, got, err)
		}
	}
}

func FuzzTimes(f *testing.F) {
	f.Add("2011-09-26 13:04:32.345808896\n1.036e-01\n\n12.5", false)
	f.Add("#timestamp [ns],filename\n1403715273262142976,1403715273262142976.png", true)
	f.Fuzz(func(t *testing.T, text string, named bool) {
		inOrder, _, _ := parseTimes(text, named)
		if slices.ContainsFunc(inOrder, func(nanos int64) bool { return nanos < 0 || nanos > lastNanos }) {
			t.Errorf("%v holds a time that no stamp can", inOrder)
		}
	})
}
