package cuda

import (
	"slices"
	"time"

	"gswam/core/raster"
	"gswam/cuda/internal/driver"
)

// Timing holds median times by the host's clock, each from the call until the GPU is done. The splats are on the device already.
type Timing struct {
	// These leave the image and the gradients on the device.
	Forward, ForwardAndBackward time.Duration
	// Downloaded is Forward with the image copied to the host, which is what the nodes wait for.
	Downloaded time.Duration
}

// Time draws job repeats times in each way. It never falls back to the CPU.
func (d *Device) Time(job raster.Job, upstream *raster.Image, repeats int) (t Timing, err error) {
	var l launch
	jobs := []raster.Job{job}
	err = d.context.Do(func(q *driver.Queue) {
		defer l.release(q)
		l.draw(q, jobs)
		l.uploadUpstream(q, upstream)
		t.Forward = medianTime(repeats, func() { l.draw(q, jobs) })
		t.ForwardAndBackward = medianTime(repeats, func() { l.draw(q, jobs); l.backward(q); q.Wait() })
		t.Downloaded = medianTime(repeats, func() { l.draw(q, jobs); l.download(q, 0, job.Target) })
	})
	return t, err
}

// medianTime calls work twice repeats times. The first half lets the GPU's clocks rise.
func medianTime(repeats int, work func()) time.Duration {
	times := make([]time.Duration, repeats)
	for i := range 2 * repeats {
		start := time.Now()
		work()
		times[i%repeats] = time.Since(start)
	}
	slices.Sort(times)
	return times[repeats/2]
}
