package report

import (
	"cmp"
	"embed"
	"html/template"
	"io"
	"slices"

	"gswam/internal/atomicfile"
)

// Summary is the page's text and the choice of its plots. All of it is shown as plain text.
type Summary struct {
	Title string
	// Facts are short phrases under the title.
	Facts []string
	// Notice, if not empty, is a warning above all else.
	Notice string
	// Faults has a line for each thing that was wrong with the frames.
	Faults []string
	Tiles  Tiles
	Plots  []Plot
	Tables []Table
}

// Plot draws values over the drive.
type Plot struct {
	Title string `json:"title"`
	// Unit is shown after the title, with whatever else helps to read the plot.
	Unit string `json:"unit"`
	// FromZero starts the vertical axis at zero.
	FromZero bool   `json:"fromZero"`
	Lines    []Line `json:"lines"`
}

// Line is one of Frame.Values. A baseline is dashed, in the colour of the line before it.
type Line struct {
	Key      string `json:"key"`
	Label    string `json:"label"`
	Baseline bool   `json:"baseline"`
}

// Table is a grid whose first column names its rows.
type Table struct {
	Title, Note string
	Header      []string
	Rows        [][]string
}

//go:embed page
var files embed.FS

var templates = template.Must(template.New("").Funcs(template.FuncMap{
	"style":  embedded[template.CSS],
	"script": embedded[template.JS],
}).ParseFS(files, "page/*.html"))

func embedded[T ~string](name string) (T, error) {
	text, err := files.ReadFile("page/" + name)
	return T(text), err
}

// drive is what the page's scripts read at once; a frame's scene and pictures are parsed only when shown.
type drive struct {
	Frames int `json:"frames"`
	// Stride is the spacing of the frames with pictures.
	Stride     int               `json:"stride"`
	Series     map[string][]byte `json:"series"`
	Origin     [2]float64        `json:"origin"`
	Conditions []condition       `json:"conditions"`
	Tracks     tracks            `json:"tracks"`
	Plots      []Plot            `json:"plots"`
	// Scenes and Pictured are the indices of the frames that have a scene, and pictures too.
	Scenes   []int `json:"scenes"`
	Pictured []int `json:"pictured"`
	// Images names those that the reference camera has in some frame.
	Images    map[string]bool `json:"images"`
	HasGrid   bool            `json:"hasGrid"`
	Reference string          `json:"reference"`
}

// Write ends the drive and saves its page at path, atomically. At least one frame must have been added.
func (b *Builder) Write(path string, summary Summary) error {
	worst := b.Worst()
	if b.packer.err != nil {
		return b.packer.err
	}
	data := drive{
		Frames: b.timeline.frames, Stride: b.album.stride, Series: map[string][]byte{}, Origin: b.timeline.origin,
		Conditions: b.timeline.conditions, Tracks: b.tracks, Plots: summary.Plots, Images: map[string]bool{}, HasGrid: b.hasGrid,
		Reference: cmp.Or(b.reference, "reference"),
	}
	for key, series := range b.timeline.series {
		data.Series[key] = floatBytes(series)
	}
	// By frame number.
	scenes, pictured := map[int][]byte{}, map[int]*pictures{}
	for _, s := range b.shots() {
		at := s.scene.at
		data.Scenes, scenes[at.number] = append(data.Scenes, at.index), s.scene.file
		if s.pictures != nil {
			data.Pictured, pictured[at.number] = append(data.Pictured, at.index), s.pictures
			for name := range s.pictures.Views[0].Images {
				data.Images[name] = true
			}
		}
	}
	galleries := worst.galleries("", "")
	for _, c := range allCards(galleries) {
		c.Picture = dataURL(pictured[c.Frame].realFile())
	}
	return atomicfile.Write(path, func(w io.Writer) error {
		return templates.ExecuteTemplate(w, "page.html", map[string]any{
			"Summary": summary, "Galleries": galleries, "Drive": data, "Scenes": scenes, "Pictures": pictured,
		})
	})
}

// shots returns all that was kept, in order, with each frame once.
func (b *Builder) shots() []shot {
	shots := slices.Clone(b.album.kept)
	for _, c := range slices.Concat(b.worstPSNR.picks(), b.worstPaths.picks(), b.longestInvalid.picks()) {
		shots = append(shots, c.shot)
	}
	for _, s := range b.scenes.kept {
		shots = append(shots, shot{scene: s})
	}
	slices.SortStableFunc(shots, func(x, y shot) int { return cmp.Compare(x.scene.at.index, y.scene.at.index) })
	return slices.CompactFunc(shots, func(x, y shot) bool { return x.scene == y.scene })
}
