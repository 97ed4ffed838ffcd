package ros1

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"strings"

	"gswam/bags/record"
)

// encoding is MCAP's name for ROS 1's wire format.
const encoding = "ros1"

// Translate makes the ROS 1 topics of an index, from a bag or an MCAP file, look and read as ROS 2's.
func Translate(index *record.Index) {
	type result struct {
		layout *layout
		err    error // matters only to whoever wants the topic
	}
	parsed := map[*record.Topic]result{}
	for _, topic := range index.Topics {
		if topic.Encoding != encoding {
			continue
		}
		if topic.Type == "tf/tfMessage" { // the same fields under an older name
			topic.Type = "tf2_msgs/TFMessage"
		}
		var r result
		r.layout, topic.Schema, r.err = parseDefinition(topic.Type, topic.Schema)
		topic.Type, topic.Encoding, topic.SchemaEncoding = strings.Replace(topic.Type, "/", "/msg/", 1), "cdr", "ros2msg"
		parsed[topic] = r
	}
	if len(parsed) == 0 {
		return
	}
	for i, span := range index.Spans {
		index.Spans[i].Load = func(wanted record.Filter) ([]record.Record, error) {
			records, err := span.Load(wanted)
			var total uint64
			for j, m := range records {
				r, old := parsed[m.Topic]
				if old && r.err == nil {
					records[j].Data, r.err = r.layout.toCDR(m.Data)
				}
				total += uint64(len(records[j].Data))
				if failure := cmp.Or(r.err, record.CheckSize("chunk", total, record.MaxChunkBytes)); failure != nil {
					return nil, fmt.Errorf("topic %q: %w", m.Topic.Name, failure)
				}
			}
			return records, err
		}
	}
}

// translation is one message on its way from ROS 1's packed form to aligned CDR.
type translation struct {
	in    record.Cursor
	out   []byte
	steps int // left; it bounds the work on types that take no bytes
}

const encapsulation = "\x00\x01\x00\x00" // little-endian CDR

func (l *layout) toCDR(data []byte) ([]byte, error) {
	const spareBytes, spareSteps = 32, 64
	t := translation{in: record.Cursor{Rest: data}, steps: spareSteps + 8*len(data)}
	t.out = append(make([]byte, 0, len(data)+spareBytes), encapsulation...)
	if t.message(l); t.in.Short || len(t.in.Rest) > 0 {
		return nil, errors.New("a message does not match its definition, or is over the size limit; the bag is probably damaged")
	}
	return t.out, nil
}

// step reports whether the translation may go on.
func (t *translation) step() bool {
	t.steps--
	t.in.Short = t.in.Short || t.steps < 0 || len(t.out) > record.MaxMessageBytes
	return !t.in.Short
}

func (t *translation) align(size uint64) {
	t.out = append(t.out, make([]byte, (len(encapsulation)-len(t.out))&int(size-1))...)
}

func (t *translation) length(count uint64) {
	t.align(4)
	t.out = binary.LittleEndian.AppendUint32(t.out, uint32(count))
}

func (t *translation) message(l *layout) {
	if len(l.fields) == 0 {
		t.out = append(t.out, 0) // an empty message is one byte in CDR
	}
	for _, f := range l.fields {
		if !t.step() {
			return
		}
		if f.sequence {
			f.count = t.in.Uint(4)
			t.length(f.count)
		}
		if f.numberBytes > 0 {
			if numbers := t.in.Take(f.count * f.numberBytes); len(numbers) > 0 && !f.dropped {
				t.align(f.numberBytes)
				t.out = append(t.out, numbers...)
			}
			continue
		}
		for ; f.count > 0 && t.step(); f.count-- {
			if f.nested != nil {
				t.message(f.nested)
				continue
			}
			text := t.in.Sized()
			t.length(uint64(len(text) + 1))
			t.out = append(append(t.out, text...), 0)
		}
	}
}
