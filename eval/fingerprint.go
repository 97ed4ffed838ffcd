package eval

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"gswam/replay"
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

// Fingerprint digests the running program, the choices as JSON, and the name, size and time of each file at or
// under paths. It leaves out the folder out, which may lie within one of them.
func Fingerprint(choices any, out replay.Folder, paths ...string) (string, error) {
	program, err := programHash()
	if err != nil {
		return "", err
	}
	digest := sha256.New()
	digest.Write(program[:])
	if err := json.NewEncoder(digest).Encode(choices); err != nil {
		return "", err
	}
	outInfo, _ := os.Stat(string(out))
	for _, root := range paths {
		// What cannot be read is left out here, and reported by whatever needs it.
		root, _ = filepath.EvalSymlinks(root)
		_ = filepath.WalkDir(root, func(path string, _ fs.DirEntry, _ error) error {
			info, err := os.Stat(path)
			switch {
			case err == nil && os.SameFile(info, outInfo) && path != root:
				return fs.SkipDir
			case err == nil && !info.IsDir():
				fmt.Fprintln(digest, path, info.Size(), info.ModTime().UnixNano())
			}
			return nil
		})
	}
	return hex.EncodeToString(digest.Sum(nil)[:16]), nil
}
