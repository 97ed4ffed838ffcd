package eval

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"gswam/internal/atomicfile"
	"gswam/offline/replay"
)

// claimFolder has a file for each recording of a batch that is being evaluated, or has failed.
const claimFolder = ".gswam-claims"

// claim is a locked file, which keeps other processes from a recording, and notes why its last evaluation failed.
// The lock ends with the process. It is on a file that is open for writing, since NFS shares no other lock between machines.
type claim struct{ file *os.File }

type failureNote struct{ Fingerprint, Error string }

func makeClaimFolder(out replay.Folder) error {
	return explainUnwritable(os.MkdirAll(out.Path(claimFolder), 0o777))
}

func explainUnwritable(err error) error {
	if err != nil {
		return fmt.Errorf("%w; choose another --out", err)
	}
	return nil
}

// tryClaim returns nil if another process holds the recording.
func tryClaim(out replay.Folder, name string) (*claim, error) {
	file, err := os.OpenFile(filepath.Join(out.Path(claimFolder), name), os.O_RDWR|os.O_CREATE, 0o666)
	if err != nil {
		return nil, explainUnwritable(err)
	}
	if !atomicfile.TryLock(file) {
		return nil, file.Close()
	}
	opened, _ := file.Stat()
	if named, _ := os.Stat(file.Name()); !os.SameFile(opened, named) { // Its last holder has just removed it.
		return nil, file.Close()
	}
	return &claim{file}, nil
}

func (c *claim) release() {
	if about, err := c.file.Stat(); err == nil && about.Size() == 0 {
		os.Remove(c.file.Name())
	}
	c.file.Close()
}

// note replaces the noted failure with another, or with none.
func (c *claim) note(fingerprint string, failure error) error {
	if err := c.file.Truncate(0); err != nil || failure == nil {
		return err
	}
	text, _ := json.Marshal(failureNote{fingerprint, failure.Error()}) // strings cannot fail
	_, err := c.file.WriteAt(text, 0)
	return err
}

// failure returns the one that is noted for a job with this fingerprint, or nil.
func (c *claim) failure(fingerprint string) error {
	var noted failureNote
	if json.NewDecoder(c.file).Decode(&noted) != nil || noted.Fingerprint != fingerprint {
		return nil
	}
	return errors.New(noted.Error)
}
