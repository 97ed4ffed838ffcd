package ros1

import (
	"fmt"
	"path"
	"regexp"
	"strconv"
	"strings"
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
