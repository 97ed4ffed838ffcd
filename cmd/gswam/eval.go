package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"gswam/bags"
	"gswam/offline/eval"
	"gswam/offline/replay"
)

// evaluation holds the flags of eval.
type evaluation struct {
	cmd              *cobra.Command
	job              *replay.Job
	options          bags.Options
	labels, baseline string
	list             string
	shard            eval.Shard
	merge            bool
	tolerances       map[string]string
	failOnRegression bool
}

func evalCommand() *cobra.Command {
	e := &evaluation{cmd: &cobra.Command{
		Use:   "eval INPUT... --out DIR",
		Short: "Replay recordings and score the predictions",
		Long: "Replay as run does, score each prediction against what the camera went on to see, and add\n" +
			"frames/ and metrics.json. Several recordings get a folder each, and summary.csv, summary.json and\n" +
			"index.html; the same command again skips those that are finished. Many machines can share the work with --shard.",
		Example: "  gswam eval drive.mcap --out out\n" +
			"  gswam eval bags/*.mcap --out after --compare before --fail-on-regression\n" +
			"  gswam eval kitti/training --sequence 0001,0010 --labels kitti/training/label_02 --out out\n" +
			"  gswam eval --compare before after\n" +
			"  gswam eval --list drives.txt --out fleet --shard 3/50\n" +
			"  gswam eval --list drives.txt --out fleet --merge",
	}}
	e.cmd.Args = needInputs(func(cmd *cobra.Command, args []string) error {
		if e.list != "" {
			return nil
		}
		return cobra.MinimumNArgs(1)(cmd, args)
	}, "one or more recordings")
	e.job = addReplayFlags(e.cmd, "")
	flags := e.cmd.Flags()
	e.options.AddFlags(flags)
	flags.Lookup("sequence").Usage += ", or several with commas"
	flags.BoolVar(&e.job.Withhold, "withhold", false, "keep every fourth frame out of the map, and score the map on those")
	flags.BoolVar(&e.job.NoFrames, "no-frames", false, "score the drawn frames, but do not save them")
	flags.StringVar(&e.labels, "labels", "", "also score against the KITTI tracking labels in `FILE`, or with --sequence in that folder")
	flags.StringVar(&e.baseline, "compare", "", "set the result beside the earlier one in `DIR`; without --out, INPUT is the later result")
	flags.BoolVar(&e.failOnRegression, "fail-on-regression", false, "with --compare, fail if a score is worse by more than its tolerance")
	flags.StringToStringVar(&e.tolerances, "tolerance", nil, "with --compare, change some of these `SCORE=LIMIT`s: "+eval.DefaultTolerances())
	flags.StringVar(&e.list, "list", "", "also evaluate the recordings in `FILE`, which has one path on each line")
	flags.Var(&e.shard, "shard", "evaluate only share I, from 0, of N shares of about equal size, and write no summary")
	flags.BoolVar(&e.merge, "merge", false, "evaluate nothing, and write the summary of what the same command's shards have left")
	e.cmd.RunE = func(_ *cobra.Command, args []string) error { return e.run(args) }
	return e.cmd
}

func (e *evaluation) run(paths []string) error {
	if e.shard.Count > 0 && (e.merge || e.baseline != "") {
		return errors.New("a shard has only a part of the result; give --merge or --compare without --shard, once all shards have ended")
	}
	if e.list != "" {
		listed, err := eval.ReadList(e.list)
		if err != nil {
			return err
		}
		paths = append(paths, listed...)
	}
	if e.baseline == "" {
		if e.failOnRegression || len(e.tolerances) > 0 {
			return errors.New("there is no earlier result to regress from; add --compare DIR")
		}
		return e.evaluateAll(paths)
	}
	// It is read first: a wrong path fails at once, and the run may replace it.
	baseline, err := eval.LoadBaseline(e.baseline, e.tolerances)
	if err != nil {
		return err
	}
	later := paths[0]
	if e.job.Out != "" || len(paths) > 1 || e.alwaysBatch() {
		if later, err = string(e.job.Out), e.evaluateAll(paths); err != nil {
			return err
		}
	}
	table, regressions, err := baseline.Compare(later)
	if err != nil {
		return err
	}
	fmt.Fprint(e.cmd.OutOrStdout(), table)
	if regressions > 0 && e.failOnRegression {
		return fmt.Errorf("%d of %d scores regressed from %s; if that is intended, replace it or raise --tolerance", regressions, len(table.Rows), e.baseline)
	}
	return nil
}

// alwaysBatch reports whether even one recording gets a folder of its own, so that a script's output does not change shape with its list.
func (e *evaluation) alwaysBatch() bool { return e.list != "" || e.shard.Count > 0 || e.merge }

func (e *evaluation) evaluateAll(paths []string) error {
	if e.job.Out == "" {
		return errNoOut
	}
	var recordings []eval.Recording
	for _, path := range paths {
		for sequence := range strings.SplitSeq(e.options.Sequence, ",") {
			recordings = append(recordings, eval.Recording{Path: path, Sequence: strings.TrimSpace(sequence)})
		}
	}
	if len(recordings) == 1 && !e.alwaysBatch() {
		return e.open(recordings[0], e.job.Out, e.evaluateAlone)
	}
	labels, err := e.labelsOf(recordings[0])
	if err != nil {
		return err
	}
	if labels != "" && labels == e.labels && len(recordings) > 1 {
		return errors.New("one label file cannot serve several recordings; give --labels their folder, and --sequence")
	}
	return e.evaluateBatch(recordings)
}

func (e *evaluation) evaluateBatch(recordings []eval.Recording) error {
	stdout := e.cmd.OutOrStdout()
	batch, err := eval.NewBatch(recordings, e.job.Out, stdout, e.openWithFingerprint)
	if err != nil {
		return err
	}
	if e.shard.Count > 0 {
		return batch.EvaluateShard(e.cmd.Context(), e.shard)
	}
	summarize := batch.EvaluateAll
	if e.merge {
		summarize = batch.Merge
	}
	summary, err := summarize(e.cmd.Context())
	if summary != nil {
		fmt.Fprintf(stdout, "\n%vSummary: %s\nIndex: %s\n", summary.Table(), e.job.Out.Path(replay.SummaryCSVFile), e.job.Out.Path(eval.IndexFile))
	}
	return err
}

// open calls use with the job that scores a recording into out, and with the options that opened it.
func (e *evaluation) open(recording eval.Recording, out replay.Folder, use func(eval.Job, bags.Options) error) error {
	labels, err := e.labelsOf(recording)
	if err != nil {
		return err
	}
	job, options := *e.job, e.options
	job.Out, options.Sequence = out, recording.Sequence
	return withRecording(job, recording.Path, options, func(job replay.Job) error {
		return use(eval.Job{Job: job, LabelsPath: labels}, options)
	})
}

func (e *evaluation) evaluateAlone(job eval.Job, _ bags.Options) error {
	summary, err := eval.Evaluate(e.cmd.Context(), job)
	if err != nil {
		return err
	}
	for _, table := range summary.Tables {
		fmt.Fprintln(e.cmd.OutOrStdout(), table)
	}
	printSummary(e.cmd, summary, job.Out)
	return nil
}

func (e *evaluation) openWithFingerprint(recording eval.Recording, out replay.Folder, use func(eval.Job) error) error {
	return e.open(recording, out, func(job eval.Job, options bags.Options) (err error) {
		if job.Fingerprint, err = eval.Fingerprint(job, options, e.job.Out); err != nil {
			return err
		}
		return use(job)
	})
}

func (e *evaluation) labelsOf(recording eval.Recording) (string, error) {
	if info, err := os.Stat(e.labels); err != nil || !info.IsDir() {
		return e.labels, nil //nolint:nilerr // Reading the file reports it.
	}
	if recording.Sequence == "" {
		return "", fmt.Errorf("--labels %s is a folder, and there is no --sequence to choose by; name the file", e.labels)
	}
	return filepath.Join(e.labels, fmt.Sprintf("%04s.txt", recording.Sequence)), nil
}
