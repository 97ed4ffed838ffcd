package report

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

// String lays the table out for a terminal, with the title over the first column.
func (t Table) String() string {
	lines := slices.Concat([][]string{append([]string{t.Title}, t.Header[1:]...)}, t.Rows)
	widths := make([]int, len(t.Header))
	for _, cells := range lines {
		for i, cell := range cells {
			widths[i] = max(widths[i], utf8.RuneCountInString(cell))
		}
	}
	var text strings.Builder
	for _, cells := range lines {
		line := fmt.Sprintf("%-*s", widths[0], cells[0])
		for i, cell := range cells[1:] {
			line += fmt.Sprintf("  %*s", widths[i+1], cell)
		}
		text.WriteString(strings.TrimRight(line, " ") + "\n")
	}
	return text.String()
}

// String returns the title, the headline figures and the faults, for a terminal.
func (s *Summary) String() string {
	text := fmt.Sprintf("%s: %s\n", s.Title, strings.Join(s.Facts, ", "))
	for _, tile := range s.Tiles {
		beside := tile.Beside
		if b := tile.Baseline; b != nil {
			beside = fmt.Sprintf("%s than the baseline (%s: %s)", tile.Verdict(), b.Name, tile.Number(b.Value))
		}
		text += fmt.Sprintf("  %-22s %6s %-8s  %s\n", tile.Label, tile.Number(tile.Value), tile.Unit, beside)
	}
	for _, line := range s.Faults {
		text += "  " + line + "\n"
	}
	return text
}
