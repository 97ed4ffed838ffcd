package bags

import (
	"context"
	"fmt"
	"iter"

	"gswam/bags/mcap"
	"gswam/bags/record"
	"gswam/msgs"
)

// CopyTo writes every message of r to a bag, and returns how many that was. It stops early when ctx ends.
func (r *Recording) CopyTo(ctx context.Context, bag *mcap.Writer) (int, error) {
	// Older sqlite3 bags hold no definitions, which readers of MCAP need.
	described := map[*record.Topic]*record.Topic{}
	for _, topic := range r.Topics {
		own := *topic
		own.Name, described[topic] = rooted(topic.Name), &own
		if known := msgs.New(topic.Type); topic.Schema == "" && known != nil {
			own.Schema, own.SchemaEncoding = msgs.Definition(known), "ros2msg"
		}
	}
	return drain(ctx, r.Records(r.Topics...), func(m record.Record) error {
		m.Topic = described[m.Topic]
		return bag.WriteRecord(m)
	})
}

// CopyTo writes what the nodes would be given to a bag, with the images decompressed if raw, and returns how
// many messages that was. It stops early when ctx ends.
func (c *Cameras) CopyTo(ctx context.Context, bag *mcap.Writer, raw bool) (int, error) {
	messages := c.AsRecorded()
	if raw {
		messages = c.Messages()
	}
	return drain(ctx, messages, func(m Message) error { return bag.Write(rooted(m.Topic), m.TimeNanos, m.Value) })
}

func drain[T any](ctx context.Context, items iter.Seq2[T, error], take func(T) error) (count int, _ error) {
	for item, err := range items {
		if ctx.Err() != nil {
			return count, fmt.Errorf("interrupted after %d messages", count)
		}
		if err == nil {
			err = take(item)
		}
		if err != nil {
			return count, err
		}
		count++
	}
	return count, nil
}
