// Package atomicfile writes files that nobody ever sees half written.
//
// It does not wait for the disk, so that it can serve for several images a frame.
package atomicfile

import (
	"bufio"
	"errors"
	"io"
	"os"
)

// Suffix is added to a file's name until the file is whole.
const Suffix = ".part"

// Write gives the file at path what fill writes, or leaves it as it was.
func Write(path string, fill func(io.Writer) error) error {
	file, err := os.Create(path + Suffix)
	if err != nil {
		return err
	}
	buffered := bufio.NewWriter(file)
	if err = fill(buffered); err == nil {
		err = buffered.Flush()
	}
	if err = errors.Join(err, file.Close()); err != nil {
		os.Remove(file.Name())
		return err
	}
	return os.Rename(file.Name(), path)
}

// WriteBytes gives the file at path the content, or leaves it as it was.
func WriteBytes(path string, content []byte) error {
	return Write(path, func(w io.Writer) error {
		_, err := w.Write(content)
		return err
	})
}
