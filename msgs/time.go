package msgs

import "time"

const nanosPerSecond = int64(time.Second)

// TimeFromNanos returns the time that many nanoseconds after the epoch.
func TimeFromNanos(nanos int64) Time {
	sec, rest := nanos/nanosPerSecond, nanos%nanosPerSecond
	if rest < 0 {
		sec, rest = sec-1, rest+nanosPerSecond
	}
	return Time{Sec: int32(sec), Nanosec: uint32(rest)}
}

// Nanos returns the nanoseconds from the epoch to t.
func (t Time) Nanos() int64 { return int64(t.Sec)*nanosPerSecond + int64(t.Nanosec) }

// Seconds returns the seconds from the epoch to t; use Sub for a difference, which it would round.
func (t Time) Seconds() float64 { return float64(t.Nanos()) / float64(nanosPerSecond) }

// Add returns the time d after t.
func (t Time) Add(d time.Duration) Time { return TimeFromNanos(t.Nanos() + int64(d)) }

// Sub returns the time from earlier to t.
func (t Time) Sub(earlier Time) time.Duration { return time.Duration(t.Nanos() - earlier.Nanos()) }

// DurationFrom returns d as a message.
func DurationFrom(d time.Duration) Duration { return Duration(TimeFromNanos(int64(d))) }
