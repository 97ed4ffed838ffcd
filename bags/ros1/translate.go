package ros1

import (
	"encoding/binary"
	"errors"
	"fmt"
	"path"
	"regexp"
	"strconv"
	"strings"

	"gswam/bags/record"
)

// maxNesting is how deep types may hold one another; the deepest standard ones reach six.
const maxNesting = 32

var primitiveBytes = map[string]uint64{
	"bool": 1, "int8": 1, "uint8": 1, "int16": 2, "uint16": 2,
	"int32": 4, "uint32": 4, "float32": 4, "int64": 8, "uint64": 8, "float64": 8,
}

// renamed gives the ROS 2 spelling of ROS 1's special types.
var renamed = map[string]string{
	"byte": "int8", "char": "uint8", "Header": "std_msgs/Header",
	"time": "builtin_interfaces/Time", "duration": "builtin_interfaces/Duration",
}

var (
	separator   = regexp.MustCompile(`(?m)^=+\s*\nMSG: *`)
	declaration = regexp.MustCompile(`^\s*([\w/]+)(\[(\d*)\])?\s+(\w+)\s*(=.*)?`)
)

// layout is the fields of one type.
type layout struct {
	fields  []field
	nesting int // the levels of types that it holds, itself included
}

// field is a number, a string or a nested message, or an array of those.
type field struct {
	numberBytes uint64  // zero unless it is a number
	nested      *layout // nil unless it is a message
	count       uint64  // unless it is a sequence
	sequence    bool
	dropped     bool // ROS 2 has no such field
}

// definitions turns the message definition of a connection into layouts and into ROS 2's text.
type definitions struct {
	texts   map[string]string
	layouts map[string]*layout
	schema  []string
}

// parseDefinition returns the layout of the named type and its ros2msg schema.
func parseDefinition(name, text string) (*layout, string, error) {
	const stamp = "int32 sec\nuint32 nanosec"
	d := definitions{texts: map[string]string{renamed["time"]: stamp, renamed["duration"]: stamp}, layouts: map[string]*layout{}}
	for _, section := range separator.Split(name+"\n"+text, -1) {
		title, body, _ := strings.Cut(section, "\n")
		d.texts[strings.TrimSpace(title)] = body
	}
	root, err := d.layout(name, 0)
	if err != nil {
		return nil, "", err
	}
	_, schema, _ := strings.Cut(strings.Join(d.schema, strings.Repeat("=", 80)+"\n"), "\n")
	return root, schema, nil
}

func (d *definitions) layout(name string, depth int) (*layout, error) {
	l := d.layouts[name]
	if depth >= maxNesting || l != nil && depth+l.nesting > maxNesting {
		return nil, fmt.Errorf("its types nest deeper than the limit of %d", maxNesting)
	} else if l != nil {
		return l, nil
	}
	text, ok := d.texts[name]
	if !ok {
		return nil, fmt.Errorf("the bag does not define the type %.80q", name)
	}
	l, slot := &layout{nesting: 1}, len(d.schema)
	d.schema = append(d.schema, "")
	var schema strings.Builder
	for line := range strings.Lines(text) {
		parts := declaration.FindStringSubmatch(line)
		if parts == nil {
			continue
		}
		kind, shape, length, label, constant := qualify(parts[1], name), parts[2], parts[3], parts[4], parts[5]
		if constant != "" {
			if primitiveBytes[kind] > 0 {
				fmt.Fprintf(&schema, "%s %s%s\n", kind, strings.ToUpper(label), constant)
			}
			continue
		}
		f := field{numberBytes: primitiveBytes[kind], count: 1, sequence: shape == "[]", dropped: name == "std_msgs/Header" && label == "seq"}
		var err error
		if length != "" {
			f.count, err = strconv.ParseUint(length, 10, 32)
		}
		if err == nil && f.numberBytes == 0 && kind != "string" {
			if f.nested, err = d.layout(kind, depth+1); err == nil {
				l.nesting = max(l.nesting, f.nested.nesting+1)
			}
		}
		if err != nil {
			return nil, err
		}
		if l.fields = append(l.fields, f); !f.dropped {
			fmt.Fprintf(&schema, "%s%s %s\n", kind, shape, strings.ToLower(label))
		}
	}
	d.layouts[name], d.schema[slot] = l, "MSG: "+name+"\n"+schema.String()
	return l, nil
}

// qualify returns the full ROS 2 name of a type as it is written inside the type owner.
func qualify(kind, owner string) string {
	switch {
	case renamed[kind] != "":
		return renamed[kind]
	case primitiveBytes[kind] > 0 || kind == "string" || strings.Contains(kind, "/"):
		return kind
	default:
		return path.Dir(owner) + "/" + kind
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
	const spare = 256
	t := translation{in: record.Cursor{Rest: data}, steps: spare + 8*len(data)}
	t.out = append(make([]byte, 0, len(data)+spare), encapsulation...)
	if t.message(l); t.in.Short || len(t.in.Rest) > 0 {
		return nil, errors.New("a message does not match its definition; the bag is damaged")
	}
	return t.out, nil
}

// step reports whether the translation may go on.
func (t *translation) step() bool {
	t.steps--
	t.in.Short = t.in.Short || t.steps < 0 || len(t.out) > record.MaxChunkBytes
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
