package eval

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"gswam/bags"
	"gswam/calib"
	"gswam/msgs"
	"gswam/offline/replay"
)

// programHash tells builds apart by content, since `go run` makes a new file each time.
var programHash = sync.OnceValues(func() ([sha256.Size]byte, error) {
	path, err := os.Executable()
	if err != nil {
		return [sha256.Size]byte{}, err
	}
	program, err := os.ReadFile(path)
	return sha256.Sum256(program), err
})

// Fingerprint digests all that the job's result depends on, given the options that opened its input.
// It leaves out the folder out, which may lie within that input.
//
// What cannot be read is left out too, and reported by whatever needs it.
func Fingerprint(job Job, options bags.Options, out replay.Folder) (string, error) {
	program, err := programHash()
	if err != nil {
		return "", err
	}
	digest, s := sha256.New(), job.Settings
	if err := json.NewEncoder(digest).Encode([]any{program, s, job.Choices, options, calibrations(job)}); err != nil {
		return "", err
	}
	for _, path := range []string{job.Input.Path, job.LabelsPath, s.Perception.Models.Source(), s.Policy.Weights, s.World.Weights} {
		walkFiles(path, out, func(path string, info os.FileInfo) {
			path, _ = filepath.Abs(path) // so that a rerun may spell it otherwise
			fmt.Fprintln(digest, path, info.Size(), info.ModTime().UnixNano())
		})
	}
	return hex.EncodeToString(digest.Sum(nil)[:16]), nil
}

// calibrations returns the job's calibrations themselves, since their files may lie outside the input, at paths that no flag names.
func calibrations(job Job) []any {
	fromSettings, _ := calib.Load(job.Settings.Perception.Camera.CalibrationFile, 1, calib.Hint{})
	all := []any{fromSettings}
	for message, err := range job.Input.Messages {
		if err != nil || message.Frame != bags.NoFrame {
			break
		}
		if info, is := message.Value.(*msgs.CameraInfo); is {
			all = append(all, msgs.Marshal(info))
		}
	}
	return all
}

// walkFiles visits each file at or under path, in order. It follows links, and stays out of the folder out.
func walkFiles(path string, out replay.Folder, visit func(path string, info os.FileInfo)) {
	var walk func(path string, skip []os.FileInfo)
	walk = func(path string, skip []os.FileInfo) {
		info, err := os.Stat(path)
		switch {
		case err != nil:
		case !info.IsDir():
			visit(path, info)
		case len(skip) == 1 || !slices.ContainsFunc(skip, func(s os.FileInfo) bool { return os.SameFile(s, info) }): // out may be the input itself
			entries, _ := os.ReadDir(path)
			for _, entry := range entries {
				walk(filepath.Join(path, entry.Name()), append(skip, info)) // a link may lead back here
			}
		}
	}
	outInfo, _ := os.Stat(string(out))
	walk(path, []os.FileInfo{outInfo})
}

// saved returns the result in the job's folder, or an empty one unless that has the job's fingerprint.
func (job Job) saved() Result {
	var result Result
	if readJSON(job.Out.Path(replay.MetricsFile), &result) != nil || result.Fingerprint != job.Fingerprint {
		return Result{}
	}
	return result
}
