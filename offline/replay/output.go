package replay

import (
	"cmp"
	"fmt"
	"os"
	"strings"
)

// output passes frames to the collector, commits the run's files at its first valid frame, and watches the disk.
type output struct {
	job       Job
	staging   *Staging
	collector *collector
	// stop ends the replay, but lets the frames on their way be written.
	stop func(error)

	frames int64
	faults []string // of the latest frame
}

func (o *output) write(s step) error {
	o.frames++
	o.faults = s.forecast.Actions.Faults
	bag, err := os.Stat(o.staging.Folder().Path(BagFile))
	if err != nil {
		return err
	}
	var imageBytes int64
	for _, c := range s.forecast.Cameras() {
		imageBytes += int64(3 * c.Camera.Width * c.Camera.Height)
	}
	// A commit frees the earlier results' room.
	full := o.job.Out.checkRoom(o.job.reserveBytes(o.frames, imageBytes, bag.Size()) - o.staging.earlierBytes)
	if full != nil {
		o.stop(full)
	}
	if err := o.staging.CommitIf(s.forecast.Actions.Valid && full == nil); err != nil {
		return err
	}
	o.collector.job.Out = o.staging.Folder()
	return o.collector.collect(s)
}

// finish decides what becomes of closed files that are still staged. ended is why the replay ended early, or nil.
func (o *output) finish(ended error) error {
	switch {
	case o.staging.Committed():
		return ended
	case o.frames == 0:
		return cmp.Or(ended, fmt.Errorf("%s gave no usable frame; `gswam info` shows its cameras", o.job.Input.Name))
	case ended != nil:
		return fmt.Errorf("%w; %w", ended, ErrEarlierKept)
	case o.job.Input.Frames == 1: // one frame can never be valid, and was all that was asked for
		return o.staging.CommitIf(true)
	}
	faults := ""
	if len(o.faults) > 0 {
		faults = " (" + strings.Join(o.faults, ", ") + ")"
	}
	return fmt.Errorf("%s gave no valid frame%s, so %w; choose another --out to get this run's report", o.job.Input.Name, faults, ErrEarlierKept)
}
