package bags

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"strings"

	"gswam/bags/mcap"
	"gswam/bags/record"
	"gswam/internal/atomicfile"
	"gswam/msgs"
)

// Convert rewrites the recording at input as an MCAP file, and returns how many messages that holds. It keeps
// every topic, unless the options choose cameras or frames or raw asks for decompressed images: then it
// keeps what Cameras yields. A failure leaves the output as it was.
func Convert(ctx context.Context, input, output string, options Options, raw bool) (count int, err error) {
	recording, err := Open(input, options)
	if err != nil {
		return 0, err
	}
	defer recording.Close()
	copyTo := recording.copyTo
	if raw || recording.images != nil && recording.images.Uncalibrated != nil || options.choosesPart() {
		cameras, err := recording.Cameras(options)
		if err != nil {
			return 0, err
		}
		messages := cameras.AsRecorded()
		if raw {
			messages = cameras.Decompressed()
		}
		copyTo = func(ctx context.Context, bag *mcap.Writer) (int, error) {
			return drain(ctx, messages, func(m Message) error { return bag.Write(absolute(m.Topic), m.TimeNanos, m.Value) })
		}
	}
	err = atomicfile.Write(output, func(file io.Writer) error {
		bag := mcap.NewWriter(file)
		count, err = copyTo(ctx, bag)
		return cmp.Or(err, bag.Close())
	})
	if failure, ok := errors.AsType[*fs.PathError](err); ok && strings.HasPrefix(failure.Path, output) {
		err = fmt.Errorf("%w; write the bag to an existing, writable folder with enough space", err)
	}
	return count, err
}

func (r *Recording) copyTo(ctx context.Context, bag *mcap.Writer) (int, error) {
	// Older sqlite3 bags hold no definitions, which readers of MCAP need.
	described := map[*record.Topic]*record.Topic{}
	for _, topic := range r.Topics {
		own := *topic
		own.Name, described[topic] = absolute(topic.Name), &own
		if known := msgs.New(topic.Type); topic.Schema == "" && known != nil {
			own.Schema, own.SchemaEncoding = msgs.Definition(known), "ros2msg"
		}
	}
	return drain(ctx, r.Records(r.Topics...), func(m record.Record) error {
		m.Topic = described[m.Topic]
		return bag.WriteRecord(m)
	})
}

// drain gives each item to take, until an error or the end of ctx, and returns how many it gave.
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
