package bags

import (
	"context"
	"slices"
	"time"

	"gswam/bags/record"
)

// Activity tells how the messages of one topic lie in time.
type Activity struct {
	Name       string  `json:"name"`
	Type       string  `json:"type"`
	Count      int     `json:"count"`
	Bytes      int64   `json:"bytes"`
	FirstNanos int64   `json:"first_ns"`
	LastNanos  int64   `json:"last_ns"`
	RateHz     float64 `json:"rate_hz"`
	// Gaps counts the steps over 1.5 times the usual one: the upper quartile of the nine before, or of the first nine.
	Gaps         int     `json:"gaps"`
	LongestStepS float64 `json:"longest_step_s"`

	steps []time.Duration // the latest
}

const usualSteps = 9

func (a *Activity) add(r record.Record) {
	if a.Count++; a.Count == 1 {
		a.FirstNanos, a.LastNanos = r.TimeNanos, r.TimeNanos
	} else {
		step := time.Duration(r.TimeNanos - a.LastNanos)
		a.LastNanos, a.LongestStepS = r.TimeNanos, max(a.LongestStepS, step.Seconds())
		if len(a.steps) == usualSteps {
			a.countGaps(step)
			a.steps = slices.Delete(a.steps, 0, 1)
		}
		if a.steps = append(a.steps, step); a.Count == usualSteps+1 {
			a.countGaps(a.steps...)
		}
	}
	a.Bytes += int64(len(r.Data))
}

func (a *Activity) countGaps(steps ...time.Duration) {
	var sorted [usualSteps]time.Duration
	slices.Sort(sorted[:copy(sorted[:], a.steps)])
	for _, step := range steps {
		if step > sorted[(len(a.steps)-1)*3/4]*3/2 {
			a.Gaps++
		}
	}
}

// activities reads the whole recording, and returns the activity of each of its topics.
func (r *Recording) activities(ctx context.Context) ([]*Activity, error) {
	all, byTopic := make([]*Activity, len(r.Topics)), map[*record.Topic]*Activity{}
	for i, topic := range r.Topics {
		all[i] = &Activity{Name: topic.Name, Type: topic.Type}
		byTopic[topic] = all[i]
	}
	_, err := drain(ctx, r.Records(r.Topics...), func(m record.Record) error {
		byTopic[m.Topic].add(m)
		return nil
	})
	for _, a := range all {
		if a.Count <= usualSteps {
			a.countGaps(a.steps...)
		}
		if span := time.Duration(a.LastNanos - a.FirstNanos); span > 0 {
			a.RateHz = float64(a.Count-1) / span.Seconds()
		}
	}
	return all, err
}
