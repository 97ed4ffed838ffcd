package eval

import (
	"cmp"
	"encoding/csv"
	"io"
	"slices"
	"strconv"
	"strings"

	"gswam/internal/atomicfile"
	"gswam/offline/replay"
	"gswam/offline/report"
)

// Summary is the content of summary.json.
type Summary struct {
	Recordings []Entry `json:"recordings"`
	// Mean weighs each complete recording alike.
	Mean Scores `json:"mean"`
}

// Entry is the result of one recording. Name is that of its output folder. With an Error it has no scores.
type Entry struct {
	Name  string `json:"name"`
	Error string `json:"error,omitempty"`
	Result
}

// The two reasons why an entry has no scores.
const (
	unfinished = "unfinished"
	failed     = "failed"
)

// state is one of those reasons, or empty.
func (e Entry) state() string {
	switch e.Error {
	case "":
		return ""
	case errUnfinished.Error():
		return unfinished
	}
	return failed
}

func newSummary(entries []Entry) *Summary {
	rows := map[string][]Row{}
	for _, e := range entries {
		for name, row := range e.Scores {
			rows[name] = append(rows[name], row)
		}
	}
	s := &Summary{Recordings: entries, Mean: Scores{}}
	for name := range rows {
		s.Mean.set(name, meanRow(rows[name]))
	}
	return s
}

// withMean returns the recordings and then their mean, under a name that no folder can have.
func (s *Summary) withMean() []Entry {
	mean := Entry{Name: "mean/all", Result: Result{Complete: true, Scores: s.Mean}}
	for _, entry := range s.Recordings {
		mean.Frames += entry.Frames
		mean.Complete = mean.Complete && entry.Complete
	}
	return append(slices.Clip(s.Recordings), mean)
}

func (s *Summary) write(out replay.Folder) error {
	return cmp.Or(
		writeJSON(out.Path(replay.SummaryJSONFile), s),
		atomicfile.Write(out.Path(replay.SummaryCSVFile), func(w io.Writer) error { return csv.NewWriter(w).WriteAll(s.cells()) }),
		s.index(out).Write(out.Path(IndexFile)),
	)
}

// cells returns a line for each recording, with a column for each value that any has.
func (s *Summary) cells() [][]string {
	entries := s.withMean()
	lines := [][]string{{"name", "input", "complete", "error", "frames"}}
	for _, e := range entries {
		lines = append(lines, []string{escapeFormula(e.Name), escapeFormula(e.Input), strconv.FormatBool(e.Complete), escapeFormula(e.Error), strconv.Itoa(e.Frames)})
	}
	for _, row := range sortedKeys(s.Mean) {
		for _, key := range sortedKeys(s.Mean[row]) {
			lines[0] = append(lines[0], escapeFormula(row+" "+key))
			for i, entry := range entries {
				cell := ""
				if value, measured := entry.Scores[row][key]; measured {
					cell = strconv.FormatFloat(value, 'f', -1, 64)
				}
				lines[i+1] = append(lines[i+1], cell)
			}
		}
	}
	return lines
}

// escapeFormula keeps a spreadsheet from running text as a formula.
func escapeFormula(text string) string {
	if strings.IndexAny(strings.TrimLeft(text, " "), "=+-@\t\r\n") == 0 {
		return "'" + text
	}
	return text
}

// Table returns the headline figures of each recording and of their mean.
func (s *Summary) Table() report.Table {
	table := report.Table{
		Title:  "Recording",
		Header: []string{"", "frames", "predicted dB", "given dB", "copy last dB", "moving dB", "ego 1 s m", "actors 1 s m"},
	}
	for _, entry := range s.withMean() {
		scores, frames := entry.Scores, cmp.Or(entry.state(), strconv.Itoa(entry.Frames))
		table.Rows = append(table.Rows, []string{
			entry.Name, frames, scores[replay.Predicted].text(psnrKey), scores[replay.Given].text(psnrKey), scores[copyLastRow].text(psnrKey),
			scores[replay.Given].text(movingPSNRKey), scores[pathRow(egoBodies, 1)].text(errorKey), scores[pathRow(actorBodies, 1)].text(errorKey),
		})
	}
	return table
}
