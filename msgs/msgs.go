// Package msgs holds the ROS 2 messages that gswam speaks, and their wire format.
//
// The types are generated from the .msg and .srv files in this folder, one subfolder for each ROS package.
package msgs

//go:generate go run ./internal/gen

import (
	"embed"
	"maps"
	"slices"
	"strings"
)

// Message is a pointer to one of the generated types.
type Message interface {
	// TypeName returns the ROS name of the type, such as "sensor_msgs/msg/Image".
	TypeName() string
	code(c *codec)
}

type registration struct {
	create func() Message
	uses   string // the types that it holds at any depth, separated by spaces
}

//go:embed */msg/*.msg
var definitions embed.FS

// New returns an empty message of the named type, or nil when the type is unknown.
func New(typeName string) Message {
	if r, ok := registry[typeName]; ok {
		return r.create()
	}
	return nil
}

// TypeNames returns the names of all known types, sorted.
func TypeNames() []string { return slices.Sorted(maps.Keys(registry)) }

// Definition returns a topic type's .msg text followed by that of each type it holds: MCAP's "ros2msg" schema.
func Definition(m Message) string {
	var out strings.Builder
	for i, name := range append([]string{m.TypeName()}, strings.Fields(registry[m.TypeName()].uses)...) {
		if i > 0 {
			out.WriteString(strings.Repeat("=", 80) + "\nMSG: " + strings.Replace(name, "/msg/", "/", 1) + "\n")
		}
		text, _ := definitions.ReadFile(name + ".msg") // only a service's halves have no file
		out.Write(text)
	}
	return out.String()
}
