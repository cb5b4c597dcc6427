package cli

import (
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"wardcouncil.io/ward/internal/cli/demo"
)

const nextSteps = `
The session is kept: %[1]s findings -s %[2]s

Next:
  %[1]s setup dsh               connect an agent: dsh, claude or codex
  %[1]s add security-auditor    add an advisor ("presets" lists all)
  %[1]s down                    stop Ward
`

func newDemoCommand(app *app) *cobra.Command {
	return &cobra.Command{
		Use:   "demo",
		Short: "Play a short, scripted session through Ward",
		Long: `Play a short, scripted session through the running Ward.
The agent's part is fixed: it breaks a test that it does not run. Ward really runs that test, and needs no key.
The project is in a new temporary directory. Its Policy is shown, and is allowed only there and until the demo ends.`,
		Example: "  ward demo",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			wardHome, err := app.findRunningHome()
			if err != nil {
				return err
			}
			dir, err := os.MkdirTemp("", "ward-demo-")
			if err != nil {
				return err
			}
			name, err := demo.Play(cmd.Context(), wardHome, dir, func(speaker, text string) { printDemoMessage(app, speaker, text) })
			if err == nil {
				app.printf(nextSteps, os.Args[0], name)
			}
			return err
		},
	}
}

func printDemoMessage(app *app, speaker, text string) {
	isFromWard := speaker == "ward"
	for line := range strings.Lines(text) {
		line = fmt.Sprintf("%-6s %s", speaker, strings.TrimRight(sanitizeLine(line), " "))
		if isFromWard {
			line = app.colorize(yellow, line)
		}
		app.printf("%s\n", line)
		speaker = ""
	}
}
