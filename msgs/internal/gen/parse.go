package main

import (
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"strings"
)

// message is one .msg file, or one half of a .srv file.
type message struct {
	name      string // as "sensor_msgs/msg/Image"
	comment   []string
	constants []field
	fields    []field
}

// field is one line of a definition.
type field struct {
	name     string
	kind     string // a primitive, or the full name of a message
	length   string // of a fixed array
	sequence bool
	value    string // of a constant
	comment  []string
}

var fieldPattern = regexp.MustCompile(`^([\w/]+)(?:<=\d+)?(\[(?:(\d+)|<=\d+)?\])?\s+(\w+)\s*(?:=\s*([^#\s]+))?`)

// parseAll reads every PACKAGE/msg/*.msg and PACKAGE/srv/*.srv under root, in name order.
func parseAll(root fs.FS) ([]*message, error) {
	files, err := fs.Glob(root, "*/[ms][sr][gv]/*.[ms][sr][gv]")
	if err != nil {
		return nil, err
	}
	var all []*message
	for _, file := range files {
		text, err := fs.ReadFile(root, file)
		if err != nil {
			return nil, err
		}
		suffixes := []string{""}
		if path.Ext(file) == ".srv" {
			suffixes = []string{"_Request", "_Response"}
		}
		halves := regexp.MustCompile(`(?m)^---$`).Split(string(text), -1)
		if len(halves) != len(suffixes) {
			return nil, fmt.Errorf("%s: has %d parts, want %d", file, len(halves), len(suffixes))
		}
		for i, half := range halves {
			m, err := parse(strings.TrimSuffix(file, path.Ext(file))+suffixes[i], half)
			if err != nil {
				return nil, err
			}
			all = append(all, m)
		}
	}
	return all, nil
}

func parse(name, text string) (*message, error) {
	m := &message{name: name}
	var comment []string
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		if remark, ok := strings.CutPrefix(line, "#"); ok {
			comment = append(comment, remark)
			continue
		}
		if line == "" {
			if m.comment == nil && m.fields == nil && m.constants == nil {
				m.comment = comment
			}
			comment = nil
			continue
		}
		parts := fieldPattern.FindStringSubmatch(line)
		if parts == nil {
			return nil, fmt.Errorf("%s: cannot read %q", name, line)
		}
		f := field{
			kind: qualify(parts[1], m.pkg()), sequence: parts[2] != "" && parts[3] == "",
			length: parts[3], name: parts[4], value: parts[5], comment: comment,
		}
		comment = nil
		if f.value != "" {
			m.constants = append(m.constants, f)
		} else {
			m.fields = append(m.fields, f)
		}
	}
	return m, nil
}

func (m *message) pkg() string { return path.Dir(path.Dir(m.name)) }

// qualify returns the full name of a type as it is written inside pkg.
func qualify(kind, pkg string) string {
	if _, ok := primitives[kind]; ok {
		return kind
	}
	if other, name, ok := strings.Cut(kind, "/"); ok {
		return other + "/msg/" + name
	}
	return pkg + "/msg/" + kind
}
