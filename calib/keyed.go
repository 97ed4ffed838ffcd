package calib

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"gswam/core/geom"
)

// keyed is the values of a file by their keys, which are in lower case and hold only letters and digits.
// A nested key follows its parent's, so VINS's fx is "projectionparametersfx", and ORB-SLAM's "camera1fx".
type keyed map[string][]string

var (
	notInAKey = regexp.MustCompile(`[^a-z0-9]`)
	// tightColon matches a key that lacks the space after its colon, which OpenCV allows.
	tightColon = regexp.MustCompile(`(?m)^([ \t]*[\w.]+:)(\S)`)
)

func plainKey(key string) string { return notInAKey.ReplaceAllString(strings.ToLower(key), "") }

// readKeyed reads OpenCV's FileStorage as YAML, JSON or XML.
func readKeyed(text string) (keyed, error) {
	k := keyed{}
	if strings.HasPrefix(strings.TrimSpace(text), "<") {
		return k, k.readXML(text)
	}
	var root yaml.Node
	if err := decodeYAML(tightColon.ReplaceAllString(text, "$1 $2"), &root); err != nil {
		return nil, err
	}
	return k, k.add("", &root)
}

func (k keyed) add(key string, node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode {
		k[key] = append(k[key], node.Value)
	}
	seen := map[string]bool{}
	for i := 0; i < len(node.Content); i++ {
		inner := key
		if node.Kind == yaml.MappingNode {
			name := node.Content[i]
			if seen[name.Value] {
				return fmt.Errorf("line %d gives %.40s a second value; keep one", name.Line, name.Value)
			}
			seen[name.Value], inner, i = true, nested(key, name.Value), i+1
		}
		if err := k.add(inner, node.Content[i]); err != nil {
			return err
		}
	}
	return nil
}

// nested returns the key of a child. A matrix's numbers go under the matrix's own.
func nested(parent, child string) string {
	const longest = 200 // which bounds the memory for a deeply nested file
	if child == "data" || child == "opencv_storage" || len(parent) > longest {
		return parent
	}
	return parent + plainKey(child[:min(len(child), longest)])
}

func (k keyed) readXML(text string) error {
	tokens, keys := xml.NewDecoder(strings.NewReader(text)), []string{""}
	for {
		token, err := tokens.Token()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return fmt.Errorf("%.200w; check that it is %s", err, knownFormats)
		}
		switch key := keys[len(keys)-1]; t := token.(type) {
		case xml.StartElement:
			keys = append(keys, nested(key, t.Name.Local))
		case xml.EndElement:
			keys = keys[:len(keys)-1]
		case xml.CharData:
			k[key] = append(k[key], strings.Fields(string(t))...)
		}
	}
}

// find returns the first of some keys that has a value, or "".
func (k keyed) find(keys ...string) string {
	for _, key := range keys {
		if len(k[key]) > 0 && key != "" {
			return key
		}
	}
	return ""
}

func (k keyed) text(key string) string { return strings.Trim(strings.Join(k[key], " "), `"`) }

// reader takes numbers from a file, and keeps the first fault.
type reader struct {
	keyed
	err error
}

func (r *reader) fail(format string, details ...any) {
	if r.err == nil {
		r.err = fmt.Errorf(format, details...)
	}
}

// list returns the numbers under a key, which may be absent.
func (r *reader) list(key string) (values []float64) {
	if key == "" {
		return nil
	}
	for _, word := range r.keyed[key] {
		value, err := strconv.ParseFloat(word, 64)
		if err != nil {
			r.fail("%s holds %.40q, which is not a number; use a decimal point", key, word)
		}
		values = append(values, value)
	}
	return values
}

// optional returns the one number under each of some keys with a common prefix, or zero where there is none.
func (r *reader) optional(prefix string, keys ...string) []float64 {
	values := make([]float64, len(keys))
	for i, key := range keys {
		if err := fillIfGiven(values[i:i+1], prefix+key, r.list(prefix+key)); err != nil {
			r.fail("%w", err)
		}
	}
	return values
}

// pinhole returns K from the keys of fx, fy, cx and cy, which must all be there.
func (r *reader) pinhole(prefix string, keys ...string) [9]float64 {
	for _, key := range keys {
		if r.find(prefix+key) == "" {
			r.fail("it lacks the camera's %s; add it", key)
		}
	}
	v := r.optional(prefix, keys...)
	return [9]float64{v[0], 0, v[2], 0, v[1], v[3], 0, 0, 1}
}

// pose returns the transform in a 4x4 or 3x4 matrix.
func (r *reader) pose(key string) *geom.Pose {
	values := r.list(key)
	if len(values) == 12 {
		values = append(values, 0, 0, 0, 1)
	}
	pose, err := rigid(key, values)
	if err != nil {
		r.fail("%w", err)
	}
	return pose
}

// mount adds a camera to others. Where the file gives no size, the images' own is taken.
func (r *reader) mount(others []Mounted, m Matrices, hint Hint) []Mounted {
	if m.Width == 0 {
		m.Width, m.Height = hint.viewSize(m.K[2], m.K[5])
	}
	camera, err := mount(m, nil)
	if err != nil {
		r.fail("%w", err)
	}
	return append(others, camera)
}

// viewSize returns the size of the view with a given principal point: the images', or half of it where they hold two views.
func (h Hint) viewSize(cx, cy float64) (width, height int) {
	switch width, height = h.Width, h.Height; {
	case cx < float64(width)/3 && cy > float64(height)/3:
		return width / 2, height
	case cy < float64(height)/3 && cx > float64(width)/3:
		return width, height / 2
	}
	return width, height
}
