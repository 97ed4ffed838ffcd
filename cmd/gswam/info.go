package main

import (
	"encoding/json"

	"github.com/spf13/cobra"

	"gswam/bags"
)

func infoCommand() *cobra.Command {
	var options bags.Options
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "info INPUT",
		Short: "List a recording's topics, and the cameras that a replay would use",
		Args:  needInputs(cobra.ExactArgs(1), "one recording"),
		RunE: func(cmd *cobra.Command, args []string) error {
			summary, err := bags.Summarize(cmd.Context(), args[0], options)
			if err != nil {
				return err
			}
			if asJSON {
				return json.NewEncoder(cmd.OutOrStdout()).Encode(summary)
			}
			return summary.Print(cmd.OutOrStdout())
		},
	}
	options.AddFlags(cmd.Flags())
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON instead of a table")
	return cmd
}
