package folder

import (
	"fmt"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
)

// decimal keeps from big.Rat the fractions, other bases and huge exponents that it would also read.
var decimal = regexp.MustCompile(`^\+?(\d{1,30}(\.\d{0,30})?|\.\d{1,30})([eE][-+]?\d{1,2})?$`)

// missingValue matches what stands in for a number. As a heading, it would shift every time by one.
var missingValue = regexp.MustCompile(`(?i)^#?(nan|nat|inf|infinity|n/?a|none|null|value!|ref!|div/0!)$`)

// timesFile is what a file of times says, in nanoseconds.
type timesFile struct {
	inOrder []int64
	byName  map[string]int64
	doubt   string // how the unit was chosen, if another might be meant
}

// timeLine is a line that holds one time.
type timeLine struct {
	number int
	text   string
	value  *big.Rat
	isDate bool // and so in nanoseconds
}

func notATime(number int, text string) error {
	return fmt.Errorf("line %d, %.60q, is not a time; write one number with any decimals after a point, or a date as 2011-09-26 13:04:32.345", number, text)
}

// parseTimes reads one time a line under any heading, or, if named, EuRoC's rows of nanoseconds and file name.
// heading is one that the format implies.
func parseTimes(text string, named bool, heading string) (timesFile, error) {
	file := timesFile{byName: map[string]int64{}}
	var lines []timeLine
	for i, line := range strings.Split(text, "\n") {
		line = strings.TrimRight(strings.TrimSpace(strings.ReplaceAll(line, `"`, "")), ",;\t ")
		cells := strings.FieldsFunc(line, func(r rune) bool { return strings.ContainsRune(",;\t", r) })
		isWords := strings.IndexFunc(line, unicode.IsLetter) == 0
		switch {
		case line == "":
		case !named && missingValue.MatchString(line):
			return file, notATime(i+1, line)
		case len(lines) == 0 && (line[0] == '#' || isWords):
			heading += line + "\n"
		case line[0] == '#' || named && (line[0] < '0' || line[0] > '9'):
		case named && len(cells) > 1:
			nanos, err := strconv.ParseInt(strings.TrimSpace(cells[0]), 10, 64)
			if err != nil || nanos > lastNanos {
				return file, notATime(i+1, line)
			}
			file.byName[stem(strings.TrimSpace(cells[1]))] = nanos
		default:
			parsed, err := parseLine(i+1, line)
			if err != nil {
				return file, err
			}
			lines = append(lines, parsed)
		}
	}
	err := file.convert(lines, heading)
	return file, err
}

func parseLine(number int, text string) (timeLine, error) {
	line := timeLine{number: number, text: text, value: new(big.Rat)}
	if decimal.MatchString(text) {
		line.value.SetString(text)
		return line, nil
	}
	date, err := time.Parse(time.DateTime, strings.TrimSuffix(strings.Replace(text, "T", " ", 1), "Z"))
	if err != nil || date.Unix() < 0 || date.Unix() > lastNanos/int64(time.Second) {
		return line, notATime(number, text)
	}
	line.value.SetInt64(date.UnixNano())
	line.isDate = true
	return line, nil
}

// convert sets inOrder from lines, in the unit that the heading names or their values show.
func (f *timesFile) convert(lines []timeLine, heading string) (err error) {
	var values []*big.Rat
	for _, line := range lines {
		if !line.isDate {
			values = append(values, line.value)
		}
	}
	var chosen unit
	stated := slices.DeleteFunc(slices.Clone(units), func(u unit) bool { return !u.spelling.MatchString(heading) })
	switch {
	case len(stated) == 1:
		chosen = stated[0]
	case len(values) > 0:
		if chosen, err = inferUnit(values); err != nil {
			return err
		}
		if chosen.periodS(values) >= 1 && !chosen.makesDate(values[0]) { // they may count frames, or a fast camera's smaller unit
			f.doubt = "reading the times as " + chosen.reading(values)
		}
	}
	for _, line := range lines {
		u := chosen
		if line.isDate {
			u = nanoseconds
		}
		nanos := u.toNanos(line.value)
		if nanos < 0 {
			return fmt.Errorf("line %d, %.60q, is too late for a ROS stamp when read as %s; correct it, or %s", line.number, line.text, u.name, nameTheUnit)
		}
		f.inOrder = append(f.inOrder, nanos)
	}
	return nil
}
