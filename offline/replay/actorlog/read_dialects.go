package actorlog

import (
	"math"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"gswam/msgs"
	"gswam/msgs/convert"
)

// countField matches a field that must be a whole number. Quotes within a string are escaped, so it never matches there.
var countField = regexp.MustCompile(`(?i)("(?:id|frame|epoch)"\s*:\s*)(-?\d+[.eE][\d.eE+-]*)`)

// wholeNumbers rewrites counts such as 3.0, which programs with one kind of number give, as integers.
func wholeNumbers(line []byte) []byte {
	return countField.ReplaceAllFunc(line, func(field []byte) []byte {
		parts := countField.FindSubmatch(field)
		value, err := strconv.ParseFloat(string(parts[2]), 64)
		if err != nil || value != math.Trunc(value) || math.Abs(value) > 1<<53 {
			return field
		}
		return strconv.AppendInt(append([]byte{}, parts[1]...), int64(value), 10)
	})
}

// classWords are the words in the class names of KITTI, nuScenes, Waymo, Argoverse, COCO and BDD100K.
// The first row with a word of a name decides, so "vehicle.bus.rigid" is a bus, and "bicycle_rack" no road user.
var classWords = []struct {
	class uint8
	words string
}{
	{msgs.ActorUnknown, "unknown rack sign misc dontcare other animal barrier cone tram train railed"},
	{convert.ClassNamed("motorcycle"), "motorcycle motorcyclist motorbike motor moped scooter"},
	{convert.ClassNamed("bicycle"), "bicycle bicyclist cyclist bike cycle rider tricycle"},
	{convert.ClassNamed("pedestrian"), "pedestrian ped person people human walker child adult stroller wheelchair"},
	{convert.ClassNamed("bus"), "bus coach"},
	{convert.ClassNamed("truck"), "truck lorry trailer construction large"},
	{convert.ClassNamed("car"), "car van suv sedan pickup taxi auto automobile vehicle"},
}

// ClassOf returns the class that a tracker means by a name, and whether the name is one that is known.
func ClassOf(name string) (class uint8, known bool) {
	words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return !unicode.IsLetter(r) })
	for _, row := range classWords {
		for _, word := range words {
			if strings.Contains(" "+row.words+" ", " "+word+" ") {
				return row.class, true
			}
		}
	}
	return msgs.ActorUnknown, name == ""
}
