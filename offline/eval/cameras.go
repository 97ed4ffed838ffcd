package eval

import (
	"cmp"
	"slices"
	"strings"

	"gswam/offline/replay"
	"gswam/offline/report"
)

// wholeRig stands for the mean over all of a rig's cameras. No camera can have it as its name.
const wholeRig = "*"

var predictionKinds = []titled{{replay.Predicted, "predicted camera"}, {replay.Given, "given camera"}, {copyLastRow, "copy last frame"}}

// cameraRow names a row, such as "given/h1", for one of a rig's other cameras: "given@left/h1".
func cameraRow(row, camera string) string {
	kind, _, _ := strings.Cut(row, "/")
	return kind + "@" + camera + row[len(kind):]
}

// scoreOthers sums the PSNR of the cameras besides the reference one.
func (s *scorer) scoreOthers(frame *replay.Frame) {
	s.cameraName = frame.CameraName
	for _, other := range frame.Others {
		if !slices.Contains(s.others, other.Name) {
			s.others = append(s.others, other.Name)
		}
		if frame.Record.Lost {
			continue
		}
		for row, score := range (&reference{Real: other.Real}).scorePredictions(other.Predictions) {
			name := cameraRow(row, other.Name)
			s.images[name] = s.images[name].add(score)
		}
	}
}

// addRigMeans adds, for each kind of prediction, the mean PSNR of the cameras that have one.
func (s *scorer) addRigMeans(scores Scores) {
	if len(s.others) == 0 {
		return
	}
	for _, kind := range predictionKinds {
		var rows []Row
		for _, camera := range s.cameraRows(kind.name) {
			if psnr, scored := scores[camera.name][psnrKey]; scored {
				rows = append(rows, Row{psnrKey: psnr})
			}
		}
		scores.set(cameraRow(kind.name, wholeRig), meanRow(rows))
	}
}

// cameraRows returns each camera's row of a kind, titled with the camera.
func (s *scorer) cameraRows(kind string) []titled {
	rows := []titled{{kind, cmp.Or(s.cameraName, "reference")}}
	for _, name := range s.others {
		rows = append(rows, titled{cameraRow(kind, name), name})
	}
	return rows
}

func (s *scorer) cameraTable(scores Scores) report.Table {
	if scores[cameraRow(replay.Predicted, wholeRig)] == nil {
		return report.Table{}
	}
	t := report.Table{
		Title: "Cameras", Header: []string{""}, Rows: make([][]string, len(s.others)+2),
		Note: "PSNR in dB, as the mean of the horizons. The other tables and the plots are of the first, which is the reference camera.",
	}
	for _, kind := range predictionKinds {
		mean := titled{cameraRow(kind.name, wholeRig), "mean of all"}
		if scores[mean.name] == nil {
			continue
		}
		t.Header = append(t.Header, kind.title)
		for i, camera := range append(s.cameraRows(kind.name), mean) {
			if t.Rows[i] == nil {
				t.Rows[i] = []string{camera.title}
			}
			t.Rows[i] = append(t.Rows[i], scores[camera.name].text(psnrKey))
		}
	}
	return t
}
