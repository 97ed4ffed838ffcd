// Command gswam predicts where every actor will be and what the camera will see, live or from a recording.
package main

import (
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
)

// commands lists what gswam does. Each lives in a file of its name.
func commands() []*cobra.Command {
	return []*cobra.Command{
		demoCommand(),
		runCommand(),
		evalCommand(),
		renderCommand(),
		exportCommand(),
		whatIfCommand(),
		driveCommand(),
		refineCommand(),
		benchCommand(),
		infoCommand(),
		convertCommand(),
		doctorCommand(),
		nodeCommand(),
		settingsCommand(),
		modelsCommand(),
		forecastCommand(),
		trainCommand(),
	}
}

func main() {
	if err := execute(untilSignalled()); err != nil {
		fmt.Fprintln(os.Stderr, "gswam:", strings.ReplaceAll(strings.TrimSpace(err.Error()), "\n", "; "))
		os.Exit(1)
	}
}
