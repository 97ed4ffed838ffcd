package replay

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"gswam/core/img"
	"gswam/internal/atomicfile"
	"gswam/internal/fastpng"
)

// The files of an output folder.
const (
	ReportFile      = "report.html"
	BagFile         = "predictions.mcap"
	MapFile         = "map.gswam"
	ActorsFile      = "actors.jsonl"
	MetricsFile     = "metrics.json"
	SummaryCSVFile  = "summary.csv"
	SummaryJSONFile = "summary.json"
)

var (
	outputFiles = []string{ReportFile, BagFile, MapFile, ActorsFile, MetricsFile, SummaryCSVFile, SummaryJSONFile}
	// frameFolder and frameFile match slash-separated paths within an output folder.
	frameFolder = regexp.MustCompile(`^cameras(/[\w-]+)?$|^(cameras/[\w-]+/)?frames(/(past|withheld|(predicted|given)(/h\d+)?))?$`)
	frameFile   = regexp.MustCompile(`^(cameras/[\w-]+/)?frames/(past|withheld|(predicted|given)/h\d+)/\d{6,}\.png$`)
	// notInFolderName matches what a camera's name, which comes from a recording, may not bring into a path.
	notInFolderName = regexp.MustCompile(`[^\w-]`)
)

// Folder is the path of an output folder.
type Folder string

// Path returns that of a file in the folder.
func (f Folder) Path(name string) string { return filepath.Join(string(f), name) }

// WhileLocked creates the folder and keeps other runs out of it during work. The lock dies with the process.
func (f Folder) WhileLocked(work func() error) error {
	_, absent := os.Stat(string(f))
	if err := os.MkdirAll(string(f), 0o777); err != nil {
		return f.unwritable(err)
	}
	folder, err := os.Open(string(f))
	if err != nil {
		return f.unwritable(err)
	}
	defer folder.Close()
	if !atomicfile.TryLock(folder) {
		return fmt.Errorf("another run is writing to %s; wait for it, or choose another --out", f)
	}
	if absent != nil {
		defer os.Remove(string(f)) // which succeeds only if work left it empty
	}
	return work()
}

// outputs lists what in the folder has one of gswam's names, with each folder before its subfolders.
func (f Folder) outputs() (files, folders []string, err error) {
	err = fs.WalkDir(os.DirFS(string(f)), ".", func(name string, entry fs.DirEntry, err error) error {
		finished := strings.TrimSuffix(name, atomicfile.Suffix)
		switch {
		case err != nil || name == ".":
			return err
		case slices.Contains(outputFiles, finished) || frameFile.MatchString(finished):
			files = append(files, name)
		case entry.IsDir() && frameFolder.MatchString(name):
			folders = append(folders, name)
		case entry.IsDir():
			return fs.SkipDir
		}
		return nil
	})
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return files, folders, err
}

func (f Folder) unwritable(err error) error {
	if inPath, ok := errors.AsType[*fs.PathError](err); ok {
		err = inPath.Err
	}
	return fmt.Errorf("cannot write to %s: %w; choose another --out", f, err)
}

// explainWriteError gives a failure to write its remedy, and hides the name that the file had when staged.
func (f Folder) explainWriteError(err error) error {
	if inPath, ok := errors.AsType[*fs.PathError](err); ok && (inPath.Op == "write" || inPath.Op == "sync") {
		return f.unwritable(err)
	}
	return err
}

// saveFrame writes frames/KIND/NNNNNN.png, which is under cameras/NAME unless the name is empty.
func (f Folder) saveFrame(camera, kind string, number int, picture *img.RGB) error {
	folder := f.Path(path.Join("frames", kind))
	if camera != "" {
		folder = f.Path(path.Join("cameras", notInFolderName.ReplaceAllString(camera, "_"), "frames", kind))
	}
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return err
	}
	return fastpng.Save(filepath.Join(folder, fmt.Sprintf("%06d.png", number)), picture)
}
