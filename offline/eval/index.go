package eval

import (
	"fmt"
	"path"
	"path/filepath"

	"gswam/offline/replay"
	"gswam/offline/report"
)

// IndexFile is the page that ranks a batch's recordings.
const IndexFile = "index.html"

// index returns the page of a batch. It holds no speed, so that it is the same wherever the recordings were evaluated.
func (s *Summary) index(out replay.Folder) report.Index {
	folder, _ := filepath.Abs(string(out)) // for a name that is not "."
	ranked := []contest{predictedContest, egoContest, actorContest}
	page := report.Index{
		Summary: report.Summary{Title: filepath.Base(folder), Tiles: contestTiles(s.Mean)},
		Columns: []string{"Valid frames"},
	}
	for _, c := range ranked {
		page.Columns = append(page.Columns, c.label)
	}
	frames, states := 0, map[string]int{}
	for _, entry := range s.Recordings {
		drive := report.Drive{Name: entry.Name, Frames: entry.Frames, Error: entry.Error, Worst: entry.Worst, Scores: []*report.Tile{nil}}
		if valid := entry.Integrity.tiles(); len(valid) > 0 {
			drive.Scores[0] = &valid[0]
		}
		for _, c := range ranked {
			drive.Scores = append(drive.Scores, c.tile(entry.Scores))
		}
		if entry.Error == "" || drive.Scores[0] != nil {
			drive.Report = path.Join(entry.Name, replay.ReportFile)
		}
		for _, f := range entry.Integrity.Faults {
			drive.Faults = append(drive.Faults, f.Name)
		}
		page.Drives = append(page.Drives, drive)
		frames += entry.Frames
		states[entry.state()]++
	}
	page.Facts = []string{fmt.Sprintf("%d of %d recordings scored", states[""], len(s.Recordings)), fmt.Sprintf("%d frames", frames)}
	if states[""] < len(s.Recordings) {
		page.Notice = fmt.Sprintf("Recordings that failed: %d. Unfinished: %d. The scores leave them out.", states[failed], states[unfinished])
	}
	return page
}
