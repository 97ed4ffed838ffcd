package msgs

import (
	"bytes"
	"reflect"
	"runtime"
	"testing"
	"time"

	"gswam/internal/randomvalue"
)

func TestRandomMessagesSurviveTheWireAndNoPrefixPasses(t *testing.T) {
	for _, name := range TypeNames() {
		for seed := range uint64(20) {
			want, got := New(name), New(name)
			randomvalue.Fill(want, seed)
			data := Marshal(want)
			if err := Unmarshal(data, got); err != nil || !reflect.DeepEqual(got, want) {
				t.Fatalf("%s, seed %d: read %+v, %v; want %+v", name, seed, got, err, want)
			}
			for end := 0; end < len(data); end += 1 + len(data)/50 {
				if Unmarshal(data[:end], New(name)) == nil {
					t.Fatalf("%s, seed %d: %d of %d bytes were accepted", name, seed, end, len(data))
				}
			}
		}
	}
}

func TestLyingLengthAllocatesNothing(t *testing.T) {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	err := Unmarshal([]byte("\x00\x01\x00\x00\xff\xff\xff\x00"), new(MarkerArray))
	runtime.ReadMemStats(&after)
	if allocated := after.TotalAlloc - before.TotalAlloc; err == nil || allocated > 1<<20 {
		t.Errorf("got %v after allocating %d bytes", err, allocated)
	}
}

func TestTime(t *testing.T) {
	if got := TimeFromNanos(-1); got != (Time{-1, 999_999_999}) || got.Nanos() != -1 {
		t.Errorf("one nanosecond before the epoch is %v", got)
	}
	start := Time{1_700_000_000, 999_999_999}
	if later := start.Add(2); later != (Time{1_700_000_001, 1}) || later.Sub(start) != 2*time.Nanosecond {
		t.Errorf("two nanoseconds after %v is %v", start, later)
	}
}

func FuzzCDR(f *testing.F) {
	names := TypeNames()
	for i, name := range names {
		message := New(name)
		randomvalue.Fill(message, 1)
		f.Add(uint8(i), Marshal(message))
	}
	f.Fuzz(func(t *testing.T, kind uint8, data []byte) {
		name := names[int(kind)%len(names)]
		first, second := New(name), New(name)
		if Unmarshal(data, first) != nil {
			return
		}
		if err := Unmarshal(Marshal(first), second); err != nil || !bytes.Equal(Marshal(first), Marshal(second)) {
			t.Errorf("%s changed on its second trip: %v", name, err)
		}
	})
}

func BenchmarkImage(b *testing.B) {
	data := Marshal(&Image{Data: make([]byte, 1242*375*3)})
	b.SetBytes(int64(len(data)))
	for b.Loop() {
		var image Image
		if err := Unmarshal(data, &image); err != nil {
			b.Fatal(err)
		}
		data = Append(data[:0], &image)
	}
}
