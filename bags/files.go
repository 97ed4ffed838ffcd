package bags

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"gswam/bags/mcap"
	"gswam/bags/record"
	"gswam/bags/ros1"
	"gswam/bags/sqlite"
	"gswam/internal/textfile"
	"gswam/msgs/pixels/video"
)

const (
	zstdMagic  = "\x28\xb5\x2f\xfd"
	zstdSuffix = ".zstd"
)

// bagName matches a bag file's name, and captures what all the parts of a split bag share.
var bagName = regexp.MustCompile(`^([^.].*?)(?:(?:_\d{4}(?:-\d\d){5})?_\d+(?:_\d{4}_\d\d_\d\d-\d\d_\d\d_\d\d)?)?\.(?:mcap|db3|bag|bag\.active)(?:\.zstd)?$`)

// bagFiles returns the files of the bag in a folder, in order, or none if it holds no bag.
func bagFiles(folder string, log *slog.Logger) ([]string, error) {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return nil, err
	}
	var present, stems []string
	for _, entry := range entries {
		parts := bagName.FindStringSubmatch(entry.Name())
		// Playing a compressed bag leaves each file beside its compressed copy, and so does killing the compressor.
		if parts != nil && !entry.IsDir() && !slices.Contains(present, strings.TrimSuffix(entry.Name(), zstdSuffix)) {
			present, stems = append(present, entry.Name()), append(stems, parts[1])
		}
	}
	slices.SortFunc(present, record.CompareNames)
	names := listedFiles(folder)
	for i, name := range names {
		plain := strings.TrimSuffix(name, zstdSuffix)
		at := slices.IndexFunc(present, func(p string) bool { return strings.TrimSuffix(p, zstdSuffix) == plain })
		switch {
		case at >= 0:
			names[i] = present[at]
		case len(present) == len(names): // the files were renamed
			names[i] = present[i]
		default:
			return nil, fmt.Errorf("%s lacks %s, which its metadata.yaml lists; restore it, or remove metadata.yaml to read the rest", folder, name)
		}
	}
	if len(names) == 0 && len(present) > 0 {
		if len(slices.Compact(stems)) > 1 && !numberedFirst(present) {
			return nil, fmt.Errorf("%s holds several bags (%.300s); name one", folder, strings.Join(present, ", "))
		}
		if names = present; !strings.Contains(present[0], ".bag") {
			log.Warn("the bag has no readable metadata.yaml; reading its files in the order of their numbers", "folder", folder)
		}
	}
	for i, name := range names {
		names[i] = filepath.Join(folder, name)
	}
	return names, nil
}

// indexFirstName matches the parts of a split bag as newer recorders name them: the part's number, the bag's name, and when the part began.
var indexFirstName = regexp.MustCompile(`^(\d+)_(.*?)(?:_?\d{4}(?:[-_]\d\d){5})?\.(?:mcap|db3)(?:\.zstd)?$`)

// numberedFirst reports whether some sorted file names are all the parts of one such bag.
func numberedFirst(names []string) bool {
	var last []string
	for _, name := range names {
		parts := indexFirstName.FindStringSubmatch(name)
		if parts == nil || last != nil && (parts[2] != last[2] || parts[1] == last[1]) {
			return false
		}
		last = parts
	}
	return true
}

// listedFiles returns the file names in rosbag2's metadata, if it can be read. Everything else is read from the files.
func listedFiles(folder string) []string {
	var metadata struct {
		Bag struct {
			Paths []string `yaml:"relative_file_paths"`
		} `yaml:"rosbag2_bagfile_information"`
	}
	text, err := textfile.Read(filepath.Join(folder, "metadata.yaml"))
	if err != nil || yaml.Unmarshal([]byte(text), &metadata) != nil {
		return nil
	}
	for i, path := range metadata.Bag.Paths { // early versions include the folder's name
		metadata.Bag.Paths[i] = path[strings.LastIndexAny(path, `/\`)+1:]
	}
	return metadata.Bag.Paths
}

// bagFile is one open file of a bag.
type bagFile struct {
	*record.Index
	path, format string
	closers      []func() error
}

func (f *bagFile) close() (err error) {
	for _, release := range slices.Backward(f.closers) {
		err = errors.Join(err, release())
	}
	return err
}

func openBagFile(path string) (*bagFile, error) {
	f := &bagFile{path: path}
	if is, _ := video.IsFile(path); is {
		return f, f.openVideo()
	}
	if err := f.open(path); err != nil {
		return nil, cmp.Or(err, f.close())
	}
	ros1.Translate(f.Index)
	return f, nil
}

// open recognises the container by its first bytes.
func (f *bagFile) open(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	f.closers = append(f.closers, file.Close)
	about, err := file.Stat()
	if err != nil {
		return err
	}
	whole := io.NewSectionReader(file, 0, about.Size())
	start, err := record.ReadAt(whole, 0, uint64(len(sqlite.Magic)))
	switch magic := string(start); {
	case err != nil:
	case strings.HasPrefix(magic, mcap.Magic):
		f.format = "ROS 2 bag (MCAP)"
		f.Index, err = mcap.Open(whole)
	case strings.HasPrefix(magic, ros1.Magic):
		f.format = "ROS 1 bag"
		f.Index, err = ros1.Open(whole)
	case magic == sqlite.Magic:
		var db io.Closer
		f.format = "ROS 2 bag (sqlite3)"
		if f.Index, db, err = sqlite.Open(path); err == nil {
			f.closers = append(f.closers, db.Close)
		}
	case strings.HasPrefix(magic, zstdMagic) && path == f.path:
		err = f.openCompressed(file)
	default:
		err = errors.New("it is not an MCAP, sqlite3 or ROS 1 bag; name a bag, a video file, or the folder that holds the images")
	}
	return err
}

// openCompressed inflates a file into a temporary one, since both containers need to seek.
func (f *bagFile) openCompressed(compressed io.Reader) error {
	inflated, err := os.CreateTemp("", "gswam-bag-")
	if err != nil {
		return fmt.Errorf("%w; set TMPDIR to a writable folder", err)
	}
	f.closers = append(f.closers, func() error { return os.Remove(inflated.Name()) }, inflated.Close)
	decoder := record.NewZstdReader(compressed)
	defer decoder.Close()
	_, err = io.Copy(inflated, decoder)
	truncated := errors.Is(err, io.ErrUnexpectedEOF)
	if err != nil && !truncated {
		return fmt.Errorf("cannot decompress it (%w); if space ran out, set TMPDIR to a larger disk", err)
	}
	if err := f.open(inflated.Name()); err != nil {
		return err
	}
	f.Truncated = f.Truncated || truncated
	return nil
}
