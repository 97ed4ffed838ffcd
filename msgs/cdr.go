package msgs

import (
	"fmt"
	"slices"
	"unsafe"
)

// encapsulationBytes is the size of the prefix that names a CDR payload's byte order.
const encapsulationBytes = 4

// Marshal returns m as little-endian CDR with its encapsulation prefix, as ROS 2 sends and records it.
func Marshal(m Message) []byte { return Append(nil, m) }

// Append adds to buffer what Marshal returns.
func Append(buffer []byte, m Message) []byte {
	c := codec{data: append(buffer, 0, 1, 0, 0), origin: len(buffer) + encapsulationBytes}
	m.code(&c)
	return c.data
}

// Unmarshal fills m from CDR of either byte order; m keeps no reference to data.
func Unmarshal(data []byte, m Message) error {
	if len(data) < encapsulationBytes || data[0] != 0 || data[1] > 1 {
		return fmt.Errorf("%s: not plain CDR (it starts with %#x)", m.TypeName(), data[:min(len(data), 2)])
	}
	c := codec{data: data[encapsulationBytes:], decoding: true, swap: data[1] == 0}
	m.code(&c)
	if c.short {
		return fmt.Errorf("%s: its %d bytes end before its fields do", m.TypeName(), len(data))
	}
	return nil
}

// codec walks a message's fields, writing them to data or filling them from it, so that one
// generated method serves both ways. It takes the machine to be little-endian.
type codec struct {
	data     []byte
	origin   int // encoding: the index that alignment counts from
	next     int // decoding: the first unread byte
	decoding bool
	swap     bool // the data is big-endian
	short    bool // the data ran out
}

type numeric interface {
	int8 | uint8 | int16 | uint16 | int32 | uint32 | int64 | uint64 | float32 | float64
}

// transfer copies raw, a run of values of size bytes each, to or from the wire.
func (c *codec) transfer(raw []byte, size int) {
	if !c.decoding {
		c.data = append(c.data, make([]byte, (c.origin-len(c.data))&(size-1))...)
		c.data = append(c.data, raw...)
		return
	}
	c.next += -c.next & (size - 1)
	copy(raw, c.take(len(raw)))
	if c.swap && size > 1 {
		for value := range slices.Chunk(raw, size) {
			slices.Reverse(value)
		}
	}
}

// has reports whether count more bytes remain, and records it when they do not.
func (c *codec) has(count int64) bool {
	c.short = c.short || count > int64(len(c.data)-c.next)
	return !c.short
}

func (c *codec) take(count int) []byte {
	if !c.has(int64(count)) {
		return nil
	}
	c.next += count
	return c.data[c.next-count : c.next]
}

func number[T numeric](c *codec, value *T) { numbers(c, unsafe.Slice(value, 1)) }

func numbers[T numeric](c *codec, values []T) {
	if len(values) > 0 { // an empty sequence is not aligned
		size := int(unsafe.Sizeof(values[0]))
		c.transfer(unsafe.Slice((*byte)(unsafe.Pointer(&values[0])), len(values)*size), size)
	}
}

func boolean(c *codec, value *bool) {
	var wire uint8
	if *value {
		wire = 1
	}
	if number(c, &wire); c.decoding {
		*value = wire != 0
	}
}

func text(c *codec, value *string) {
	count := uint32(len(*value) + 1)
	if number(c, &count); !c.decoding {
		c.data = append(append(c.data, *value...), 0)
		return
	}
	raw := c.take(int(count))
	if len(raw) > 0 {
		raw = raw[:len(raw)-1]
	}
	*value = string(raw)
}

// length codes a sequence's length. Decoding allocates only what the remaining bytes could fill.
func length[T any](c *codec, values *[]T, leastBytesEach int64) {
	count := uint32(len(*values))
	if number(c, &count); !c.decoding {
		return
	}
	*values = nil
	if count > 0 && c.has(int64(count)*leastBytesEach) {
		*values = make([]T, count)
	}
}
