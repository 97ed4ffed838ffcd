package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"gswam/internal/settings"
	"gswam/nodes/suite"
	"gswam/offline/drive"
)

func driveCommand() *cobra.Command {
	const mostScenarios, leastWidthPx = 10_000, 200
	options := drive.Options{Settings: suite.DefaultSettings(), Log: slog.Default()}
	options.Settings.Perception.Models.Folder = "none"
	cmd := &cobra.Command{
		Use:   "drive",
		Short: "Let a planner drive the generated street on gswam's outputs, and count its collisions",
		Example: "  gswam drive --scenarios 100 --predictions learned,constant,none\n" +
			"  gswam drive --kinds child --scenarios 1 --animation child.gif",
		Args: needInputs(cobra.NoArgs, "no argument"),
	}
	flags := cmd.Flags()
	count := flags.Int("scenarios", len(drive.Kinds()), "how many to drive")
	seed := flags.Uint64("seed", 1, "the first scenario's; the rest count up from it")
	kinds := flags.StringSlice("kinds", drive.Kinds(), "the `KINDS` of scenario, which take turns")
	predictions := flags.StringSlice("predictions", []string{string(drive.Learned)}, "how actors are predicted: any of learned, constant and none")
	flags.StringVar(&options.AnimationPath, "animation", "", "write the first drive on gswam's outputs to this GIF `FILE`")
	asJSON := flags.Bool("json", false, "print a line of JSON for each drive, and no table")
	flags.IntVar(&options.WidthPx, "width", 824, "of each camera's image, in pixels")
	settings.AddFlags(flags, &options.Settings)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if err := settings.Load(flags, &options.Settings); err != nil {
			return err
		}
		if *count < 1 || *count > mostScenarios || len(*kinds) == 0 || len(*predictions) == 0 || options.WidthPx < leastWidthPx {
			return fmt.Errorf("give from 1 to %d --scenarios, one or more --kinds and --predictions, and a --width of %d or more", mostScenarios, leastWidthPx)
		}
		if path := options.AnimationPath; path != "" && !strings.HasSuffix(strings.ToLower(path), ".gif") {
			return errors.New("--animation takes a .gif file")
		}
		modes := []drive.Mode{drive.Truth}
		for _, name := range *predictions {
			if !slices.Contains([]drive.Mode{drive.Learned, drive.Constant, drive.Still}, drive.Mode(name)) || slices.Contains(modes, drive.Mode(name)) {
				return fmt.Errorf("--predictions %s: choose among learned, constant and none, once each", name)
			}
			modes = append(modes, drive.Mode(name))
		}
		scenarios, err := drive.Scenarios(*kinds, *seed, *count)
		if err != nil {
			return err
		}
		var outcomes []drive.Outcome
		for outcome, err := range drive.All(cmd.Context(), scenarios, modes, options) {
			if outcomes = append(outcomes, outcome); err == nil && *asJSON {
				err = json.NewEncoder(cmd.OutOrStdout()).Encode(outcome)
			}
			if err != nil {
				return err
			}
		}
		if *asJSON {
			return nil
		}
		return drive.WriteTable(cmd.OutOrStdout(), outcomes)
	}
	return cmd
}
