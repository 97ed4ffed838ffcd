package report

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"html"
	"io"
	"io/fs"
	"math"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gswam/internal/atomicfile"
)

// indexMoments is how many moments of each kind an index shows.
const indexMoments = 12

// Index is a page that ranks many drives, and links to their reports.
type Index struct {
	Summary
	// Columns name each drive's Scores.
	Columns []string
	Drives  []Drive
}

// Drive is one row of an index.
type Drive struct {
	Name string
	// Report is a slash-separated path from the index's folder, or empty if there is none.
	Report string
	Frames int
	// Scores are nil where they were not measured.
	Scores []*Tile
	Faults []string
	// Error, if not empty, says why the drive has no result.
	Error string
	Worst Worst
}

// Link returns the address of the drive's report, or "".
func (d Drive) Link() string { return (&url.URL{Path: d.Report}).String() }

// Merit is what ranks a score among others: higher is better. PSNR depends much on the scene, so it counts by its margin over the baseline.
func (t Tile) Merit() float64 {
	if t.Baseline != nil && t.Better == Higher {
		return t.Margin()
	}
	return float64(t.Better) * t.shown(t.Value)
}

// ranked returns the drives without a result, and then the others from the worst to the best.
// A drive's standing is the mean, over its scores, of the share of drives that do worse.
func (x Index) ranked() []Drive {
	merits := make([][]float64, len(x.Columns))
	for column := range merits {
		for _, drive := range x.Drives {
			if score := drive.Scores[column]; score != nil {
				merits[column] = append(merits[column], score.Merit())
			}
		}
		slices.Sort(merits[column])
	}
	standing := map[string]float64{}
	for _, drive := range x.Drives {
		sum, count := 0.0, 0.0
		for column, score := range drive.Scores {
			if score != nil {
				sum, count = sum+shareBelow(merits[column], score.Merit()), count+1
			}
		}
		if standing[drive.Name] = -1; drive.Error == "" {
			standing[drive.Name] = sum / max(count, 1)
		}
	}
	return slices.SortedFunc(slices.Values(x.Drives), func(a, b Drive) int {
		return cmp.Or(cmp.Compare(standing[a.Name], standing[b.Name]), cmp.Compare(a.Name, b.Name))
	})
}

// shareBelow returns the share of sorted values that are less than value. Equal ones count half.
func shareBelow(sorted []float64, value float64) float64 {
	less, _ := slices.BinarySearch(sorted, value)
	notMore, _ := slices.BinarySearch(sorted, math.Nextafter(value, math.Inf(1)))
	return float64(less+notMore) / float64(2*len(sorted))
}

// Write saves the page at path, atomically. Its pictures are copied from the drives' reports.
func (x Index) Write(path string) error {
	drives, galleries, reports := x.ranked(), Worst{}.galleries("", ""), map[string]string{}
	for _, drive := range drives {
		reports[drive.Name] = filepath.Join(filepath.Dir(path), drive.Report)
		for i, own := range drive.Worst.galleries(drive.Name, drive.Link()) {
			galleries[i].Cards = append(galleries[i].Cards, own.Cards...)
		}
	}
	for i, g := range galleries {
		slices.SortStableFunc(g.Cards, func(a, b *card) int { return cmp.Compare(g.worse*b.Value, g.worse*a.Value) })
		galleries[i].Cards = g.Cards[:min(len(g.Cards), indexMoments)]
	}
	for _, c := range allCards(galleries) {
		c.Picture = dataURL(cardPicture(reports[c.Drive], c.Frame))
	}
	return atomicfile.Write(path, func(w io.Writer) error {
		return templates.ExecuteTemplate(w, "index.html", map[string]any{"Summary": x.Summary, "Columns": x.Columns, "Drives": drives, "Galleries": galleries})
	})
}

// cardPicture returns the JPEG file on a report's card of a frame, or nil. The cards come before the bulk of a report.
func cardPicture(reportPath string, frame int) []byte {
	file, err := os.Open(reportPath)
	if err != nil {
		return nil
	}
	defer file.Close()
	lines, start := bufio.NewReader(file), fmt.Sprintf(`<img data-frame="%d" src="%s`, frame, jpegURL)
	for err == nil {
		var line string
		line, err = lines.ReadString('\n')
		if _, rest, found := strings.Cut(line, start); found {
			coded, _, _ := strings.Cut(rest, `"`)
			picture, _ := base64.StdEncoding.DecodeString(html.UnescapeString(coded))
			return picture
		}
	}
	return nil
}

// CheckIndex returns an error if writing an index at path would replace a page that gswam did not write.
func CheckIndex(path string) error {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	defer file.Close()
	head, _ := io.ReadAll(io.LimitReader(file, 256)) // nothing, if it did not open
	if !bytes.Contains(head, []byte(`<meta name="generator" content="gswam">`)) {
		return fmt.Errorf("%s is in the way, and gswam did not write it; move it, or choose another --out", path)
	}
	return nil
}
