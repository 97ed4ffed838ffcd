package eval

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// Shard is share Index, from 0, of Count. It is a command-line flag, whose zero value is no shard.
type Shard struct{ Index, Count int }

// Set reads "I/N".
func (s *Shard) Set(text string) error {
	index, count, _ := strings.Cut(strings.ReplaceAll(text, " ", ""), "/")
	i, errI := strconv.ParseUint(index, 10, 31)
	n, errN := strconv.ParseUint(count, 10, 31)
	if errI != nil || errN != nil || i >= n {
		return errors.New("write I/N with I from 0 to N-1, such as 0/8 to 7/8 for eight shares")
	}
	*s = Shard{int(i), int(n)}
	return nil
}

// String is the inverse of Set.
func (s Shard) String() string {
	if s.Count == 0 {
		return ""
	}
	return fmt.Sprintf("%d/%d", s.Index, s.Count)
}

// Type names the flag's value in help texts.
func (Shard) Type() string { return "I/N" }

// of returns the indices of the shard's recordings. Each recording, from the largest down, goes to the share that is smallest so far.
// Every shard comes to the same division by itself, in whatever order its list is.
func (s Shard) of(sizes []int64, names []string) (share []int) {
	order := make([]int, len(sizes))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Or(cmp.Compare(sizes[b], sizes[a]), cmp.Compare(names[a], names[b])) })
	totals := make([]int64, min(s.Count, len(sizes)))
	for _, i := range order {
		smallest := slices.Index(totals, slices.Min(totals))
		totals[smallest] += max(sizes[i], 1)
		if smallest == s.Index {
			share = append(share, i)
		}
	}
	return share
}

// sizes returns the bytes of each recording. One that cannot be read has none, and fails when its turn comes.
func (b *Batch) sizes() []int64 {
	sizes := make([]int64, len(b.recordings))
	for i, recording := range b.recordings {
		sequence := fmt.Sprintf("%04s", recording.Sequence)
		walkFiles(recording.Path, b.out, func(path string, info os.FileInfo) {
			if recording.Sequence == "" || filepath.Base(filepath.Dir(path)) == sequence {
				sizes[i] += info.Size()
			}
		})
	}
	return sizes
}
