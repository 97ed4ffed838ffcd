package nn

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
)

// A weights file is the magic line, one line of JSON (a header), each matrix by rows as
// little-endian float32, and the SHA-256 of all that.
const (
	magic         = "gswam weights\n"
	formatVersion = 1
	maxFileBytes  = 256 << 20
)

type header struct {
	Format  int     `json:"format"`
	Kind    string  `json:"kind"`
	Notice  string  `json:"notice"`
	Tensors []entry `json:"tensors"`
}

type entry struct {
	Name string `json:"name"`
	Rows int    `json:"rows"`
	Cols int    `json:"cols"`
}

func (p *Params) entries() (list []entry) {
	for _, param := range p.List {
		list = append(list, entry{param.Name, param.Rows, param.Cols})
	}
	return list
}

// Write writes the parameters as a weights file.
func (p *Params) Write(w io.Writer) error {
	text, err := json.Marshal(header{formatVersion, p.Kind, p.Notice, p.entries()})
	if err != nil {
		return err
	}
	file := slices.Concat([]byte(magic), text, []byte("\n"))
	for _, param := range p.List {
		for i := range param.Rows {
			for _, value := range param.Row(i) {
				file = binary.LittleEndian.AppendUint32(file, math.Float32bits(value))
			}
		}
	}
	sum := sha256.Sum256(file)
	_, err = w.Write(append(file, sum[:]...))
	return err
}

// Load is Decode on the file at path.
func (p *Params) Load(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, maxFileBytes))
	if err != nil {
		return err
	}
	if err := p.Decode(content); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// Decode sets the parameters from a weights file, or leaves them alone and says why it does not fit.
func (p *Params) Decode(file []byte) error {
	if !bytes.HasPrefix(file, []byte(magic)) {
		return errors.New("not a weights file; give one that 'gswam train' wrote")
	}
	end := max(len(file)-sha256.Size, len(magic))
	if sum := sha256.Sum256(file[:end]); !bytes.Equal(sum[:], file[end:]) {
		return errors.New("the weights are damaged or cut short (their checksum is wrong); copy the file again")
	}
	text, numbers, _ := bytes.Cut(file[len(magic):end], []byte("\n"))
	var h header
	switch err := json.Unmarshal(text, &h); {
	case err != nil || h.Format != formatVersion:
		return fmt.Errorf("the weights are in format %d and this gswam reads format %d; train them again with this gswam", h.Format, formatVersion)
	case h.Kind != p.Kind:
		return fmt.Errorf("the weights are for %q, not %q; give that network's file, or train it with this gswam", h.Kind, p.Kind)
	case !slices.Equal(h.Tensors, p.entries()) || len(numbers) != 4*p.Count():
		return fmt.Errorf("the weights have other shapes than %q; train them again with this gswam", p.Kind)
	}
	values := make([]float32, p.Count())
	for i := range values {
		values[i] = math.Float32frombits(binary.LittleEndian.Uint32(numbers[4*i:]))
		if v := float64(values[i]); math.IsNaN(v) || math.IsInf(v, 0) {
			return errors.New("some weights are not finite; train them again at a lower rate")
		}
	}
	for _, param := range p.List {
		for i := range param.Rows {
			values = values[copy(param.Row(i), values):]
		}
	}
	p.Notice = h.Notice
	return nil
}
