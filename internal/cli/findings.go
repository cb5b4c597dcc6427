package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"wardcouncil.io/ward/internal/cli/replay"
	"wardcouncil.io/ward/internal/host/checks"
)

// findingsOptions are the options of `ward findings`.
type findingsOptions struct {
	session string
	output  outputFlag
	explain explainOptions
	isAll   bool
	query   outcomeQuery
}

func (o *findingsOptions) AddFlags(flags *pflag.FlagSet) {
	addSessionFlag(flags, &o.session)
	flags.BoolVar(&o.isAll, "all", false, "list the findings of all sessions, or of your team; Ward need not be running")
	o.query.AddFlags(flags)
	o.output.addFlag(flags, formatJSON)
	o.explain.addFlags(flags)
}

func newFindingsCommand(app *app) *cobra.Command {
	cmd := bindOptions(app, &findingsOptions{}, &cobra.Command{
		Use:   "findings",
		Short: "Show what was found in a session, and what went unreviewed",
		Example: `  ward findings
  ward findings -s dsh-3fa85f6457 -o json
  ward findings --explain f2
  ward findings --all --since 7d --advisor security
  ward findings decline f2`,
		Args: cobra.NoArgs,
	})
	cmd.AddCommand(newDeclineCommand(app), newDeclinedCommand(app), newRateCommand(app))
	cmd.MarkFlagsMutuallyExclusive("all", "session")
	return cmd
}

func (o *findingsOptions) run(ctx context.Context, app *app, _ []string) error {
	if o.isAll {
		return printAllFindings(ctx, app, &o.query, &o.output)
	} else if o.query != (outcomeQuery{since: defaultOutcomePeriod}) {
		return &ExitError{Code: exitUsage, Err: errors.New("the flags that select a period, a source or a cluster need --all")}
	}
	details, err := app.findSession(ctx, o.session)
	if err != nil {
		return err
	}
	if o.explain.isRequested() {
		return o.explain.run(ctx, app, details.Name, o.output)
	}
	report := replay.BuildReport(details, func(seq int64) int64 { return seq })
	if o.output.isStructured() {
		return app.printData(o.output.format, report)
	}
	app.printf("Session %s in %s\n\n", details.Name, sanitizeLine(details.Dir))
	if summary := checks.FormatLastSummary(details.Summaries); summary != "" {
		app.printf("Last change: %s\n\n", sanitizeLine(summary))
	}
	printReport(app, report)
	return nil
}
