package eval

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"gswam/offline/replay"
	"gswam/offline/report"
)

const (
	// claimPoll is how often a run asks for the recordings that others hold.
	claimPoll = 200 * time.Millisecond
	// A batch works at least this many times as long as its last summary took to write, before it writes the next.
	workPerSummary = 20
)

var errUnfinished = errors.New("not yet evaluated to its end, with these files and flags")

// Opener opens a recording, and calls use with the job that scores it into a folder. The job has its Fingerprint.
type Opener func(recording Recording, out replay.Folder, use func(Job) error) error

// Batch is a list of recordings, each of which is scored into a folder of its own within one output folder.
// Any number of processes may work on one batch: each claims a recording before it touches that folder.
type Batch struct {
	recordings []Recording
	names      []string
	out        replay.Folder
	progress   io.Writer
	open       Opener
	evaluate   func(context.Context, Job) (*report.Summary, error)
}

// NewBatch touches no file.
func NewBatch(recordings []Recording, out replay.Folder, progress io.Writer, open Opener) (*Batch, error) {
	names, err := folderNames(recordings)
	return &Batch{recordings, names, out, progress, open, Evaluate}, err
}

// EvaluateShard scores the unfinished recordings of one share, going on past a failure.
func (b *Batch) EvaluateShard(ctx context.Context, shard Shard) error {
	if err := makeClaimFolder(b.out); err != nil { // first, as the sizes must leave it out
		return err
	}
	share := shard.of(b.sizes(), b.names)
	fmt.Fprintf(b.progress, "Shard %v has %d of %d recordings\n", shard, len(share), len(b.recordings))
	var failures []Entry
	err := b.work(ctx, share, false, func(_ int, entry Entry) error {
		if entry.Error != "" {
			failures = append(failures, entry)
		}
		return nil
	})
	if err == nil && len(failures) > 0 {
		err = fmt.Errorf("%d of this shard's %d recordings failed, first %s: %s", len(failures), len(share), failures[0].Name, failures[0].Error)
	}
	return err
}

// EvaluateAll scores every unfinished recording, going on past a failure, and keeps the summary files and the index up to date.
func (b *Batch) EvaluateAll(ctx context.Context) (*Summary, error) { return b.summarize(ctx, false) }

// Merge writes the summary files and the index from what shards have left, and scores nothing.
func (b *Batch) Merge(ctx context.Context) (*Summary, error) { return b.summarize(ctx, true) }

func (b *Batch) summarize(ctx context.Context, onlyRead bool) (summary *Summary, err error) {
	err = b.out.WhileLocked(func() (err error) {
		summary, err = b.summarizeLocked(ctx, onlyRead)
		return err
	})
	return summary, err
}

func (b *Batch) summarizeLocked(ctx context.Context, onlyRead bool) (*Summary, error) {
	entries, all, paths := make([]Entry, len(b.names)), make([]int, len(b.names)), make([]string, len(b.names))
	for i, recording := range b.recordings {
		entries[i], all[i], paths[i] = b.entry(i, Result{}, errUnfinished), i, recording.Path
	}
	staging, err := b.out.Stage(paths...)
	if err != nil {
		return nil, err
	}
	defer staging.Discard()
	if err := cmp.Or(report.CheckIndex(b.out.Path(IndexFile)), makeClaimFolder(b.out)); err != nil {
		return nil, err
	}

	var nextSummary time.Time
	stopped := b.work(ctx, all, onlyRead, func(i int, entry Entry) error {
		entries[i] = entry
		if err := staging.CommitIf(entry.Error == ""); err != nil || !staging.Committed() || time.Now().Before(nextSummary) {
			return err
		}
		started := time.Now()
		err := newSummary(entries).write(b.out)
		nextSummary = time.Now().Add(workPerSummary * time.Since(started))
		return err
	})
	if !staging.Committed() {
		return nil, cmp.Or(stopped, b.nothingScored(entries, onlyRead))
	}
	summary := newSummary(entries)
	return summary, cmp.Or(summary.write(b.out), stopped, b.shortfall(entries))
}

// nothingScored returns the error of a run that wrote no summary, and takes back its notes, so that it leaves the folder as it was.
func (b *Batch) nothingScored(entries []Entry, onlyRead bool) error {
	last := entries[len(entries)-1].Error
	if onlyRead {
		return fmt.Errorf("none of the %d recordings has a result, so %w; the last: %s", len(entries), replay.ErrEarlierKept, last)
	}
	for _, name := range b.names {
		if held, _ := tryClaim(b.out, name); held != nil {
			_ = held.note("", nil) // A note that stays does no harm.
			held.release()
		}
	}
	return fmt.Errorf("all %d recordings failed, so %w; the last: %s", len(entries), replay.ErrEarlierKept, last)
}

// shortfall returns an error unless every entry has scores.
func (b *Batch) shortfall(entries []Entry) error {
	counts := map[string]int{}
	for _, entry := range entries {
		counts[entry.state()]++
	}
	table := b.out.Path(replay.SummaryCSVFile)
	if counts[unfinished] > 0 {
		return fmt.Errorf("%d of %d recordings are unfinished, as %s shows; run the shards again with the same flags, or this command without --merge",
			counts[unfinished], len(entries), table)
	}
	if counts[failed] > 0 {
		return fmt.Errorf("%d of %d recordings failed; %s gives each cause", counts[failed], len(entries), table)
	}
	return nil
}

// work calls done with the entry of each of some recordings. Those that another process holds come last, once it has let them go;
// if it is only to read, they are unfinished.
func (b *Batch) work(ctx context.Context, indices []int, onlyRead bool, done func(index int, entry Entry) error) error {
	queue, waitingFor := slices.Clone(indices), map[int]bool{}
	for len(queue) > 0 && ctx.Err() == nil {
		i := queue[0]
		queue = queue[1:]
		held, err := tryClaim(b.out, b.names[i])
		entry := b.entry(i, Result{}, errUnfinished)
		switch {
		case err != nil:
			return err
		case held != nil:
			fmt.Fprintf(b.progress, "[%d/%d] %s\n", len(indices)-len(queue), len(indices), b.names[i])
			entry = b.settle(ctx, i, held, onlyRead)
			held.release()
		case !onlyRead:
			if waitingFor[i] {
				time.Sleep(claimPoll)
			} else {
				fmt.Fprintf(b.progress, "Another run is evaluating %s, so it comes last\n", b.names[i])
			}
			queue, waitingFor[i] = append(queue, i), true
			continue
		}
		if err := done(i, entry); err != nil {
			return err
		}
	}
	if ctx.Err() != nil {
		return fmt.Errorf("%w; the same command goes on with the recordings that are unfinished", replay.ErrInterrupted)
	}
	return nil
}

// settle returns a claimed recording's entry, after evaluating it if that is needed and allowed.
func (b *Batch) settle(ctx context.Context, i int, held *claim, onlyRead bool) Entry {
	var result Result
	err := b.open(b.recordings[i], replay.Folder(b.out.Path(b.names[i])), func(job Job) error {
		if result = job.saved(); result.Complete {
			fmt.Fprintln(b.progress, "  finished earlier")
			return result.Integrity.failure()
		}
		if onlyRead {
			return cmp.Or(held.failure(job.Fingerprint), errUnfinished)
		}
		if err := held.note(job.Fingerprint, nil); err != nil {
			return err
		}
		_, err := b.evaluate(ctx, job)
		if result = job.saved(); errors.Is(err, replay.ErrInterrupted) {
			return errUnfinished
		}
		return cmp.Or(err, held.note(job.Fingerprint, err))
	})
	if err != nil {
		fmt.Fprintln(b.progress, " ", err)
	}
	return b.entry(i, result, err)
}

// entry keeps, of a failed recording's result, what helps to find the cause.
func (b *Batch) entry(i int, result Result, err error) Entry {
	switch {
	case err == nil:
		return Entry{Name: b.names[i], Result: result}
	case errors.Is(err, errUnfinished):
		result = Result{}
	}
	return Entry{b.names[i], err.Error(), Result{Input: b.recordings[i].Path, Integrity: result.Integrity, Worst: result.Worst}}
}
