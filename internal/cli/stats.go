package cli

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"wardcouncil.io/ward/internal/outcome"
	"wardcouncil.io/ward/internal/transcript"
)

// The values of `ward stats --by`.
const (
	byAdvisor    = "advisor"
	byRule       = "rule"
	byRepository = "repository"
	byDeveloper  = "developer"
	byDay        = "day"
	byTeam       = "team"
)

var statsGroupings = []string{byAdvisor, byRule, byRepository, byDeveloper, byDay, byTeam}

// statsOptions are the options of `ward stats`.
type statsOptions struct {
	query     outcomeQuery
	groupings []string
	output    outputFlag
}

func (o *statsOptions) AddFlags(flags *pflag.FlagSet) {
	o.query.AddFlags(flags)
	flags.StringSliceVar(&o.groupings, "by", []string{byAdvisor, byRule, byRepository}, "the tables to print: any of "+strings.Join(statsGroupings, ", "))
	o.output.addFlag(flags, formatJSON, formatYAML)
}

func newStatsCommand(app *app) *cobra.Command {
	return bindOptions(app, &statsOptions{}, &cobra.Command{
		Use:   "stats",
		Short: "Show what became of findings, and what the reviews cost",
		Long: `Show the outcomes of a period: those of your team if this Ward has joined a cluster or --kubeconfig is given,
and otherwise those of this machine. Ward need not be running.`,
		Example: `  ward stats
  ward stats --since 7d --by developer,day
  ward stats --kubeconfig ~/.kube/config -n payments --advisor security -o json`,
		Args: cobra.NoArgs,
	})
}

func (o *statsOptions) run(ctx context.Context, app *app, _ []string) error {
	for _, grouping := range o.groupings {
		if !slices.Contains(statsGroupings, grouping) {
			return &ExitError{Code: exitUsage, Err: fmt.Errorf("--by: unknown value %q: use any of %s", grouping, strings.Join(statsGroupings, ", "))}
		}
	}
	data, err := o.query.load(ctx, app, false)
	if err != nil {
		return err
	}
	stats := outcome.Aggregate(data.reports, o.query.filter)
	if o.output.isStructured() {
		return app.printData(o.output.format, stats)
	}
	app.printf("%s, %s to %s (UTC)\n", sanitizeLine(data.scope), stats.Since, stats.Until)
	if len(stats.Days) == 0 {
		app.printf("No outcomes in this period.\n")
		return nil
	}
	lists := map[string][]outcome.Figures{
		byAdvisor: stats.Advisors, byRule: stats.Rules, byRepository: stats.Repositories, byDeveloper: stats.Developers, byDay: stats.Days, byTeam: stats.Teams,
	}
	for _, grouping := range o.groupings {
		if len(lists[grouping]) > 0 {
			app.printf("\n")
			if err := app.printTable(buildStatsTable(grouping, lists[grouping])); err != nil {
				return err
			}
		}
	}
	printStatsTotal(app, stats.Total)
	return nil
}

// statsColumn is a column of the tables of `ward stats`, other than those in omittedFrom.
type statsColumn struct {
	header      string
	format      func(outcome.Figures) any
	omittedFrom []string
}

var statsColumns = []statsColumn{
	{"RAISED", func(f outcome.Figures) any { return f.Raised }, nil},
	{"FIXED", func(f outcome.Figures) any { return f.Fixed }, nil},
	{"DECLINED", func(f outcome.Figures) any { return f.Declined }, nil},
	{"SHADOW", func(f outcome.Figures) any { return f.Shadow }, statsGroupings[1:]},
	{"USEFUL", func(f outcome.Figures) any { return fmt.Sprintf("%d/%d", f.Useful, f.Useful+f.NotUseful) }, nil},
	{"SEND-BACKS", func(f outcome.Figures) any { return f.SendBacks }, nil},
	{"REFUSALS", func(f outcome.Figures) any { return f.Refusals }, append([]string{byAdvisor}, statsGroupings[2:]...)},
	{"CHECKS PASS/FAIL/UNKNOWN", func(f outcome.Figures) any {
		return fmt.Sprintf("%d/%d/%d", f.Checks[transcript.CheckPassed], f.Checks[transcript.CheckFailed], f.Checks[transcript.CheckUnknown])
	}, []string{byAdvisor, byRule}},
	{"UNREVIEWED", func(f outcome.Figures) any { return formatShare(f.UnreviewedShare) }, []string{byRule}},
	{"TOKENS", func(f outcome.Figures) any { return f.Spend.Tokens() }, []string{byRule}},
	{"COST", func(f outcome.Figures) any { return formatStatsCost(&f.Spend.Cost) }, []string{byRule}},
	{"COST/FIXED", func(f outcome.Figures) any { return formatStatsCost(f.CostPerFixed) }, []string{byRule}},
}

func buildStatsTable(grouping string, list []outcome.Figures) [][]string {
	rows := [][]string{{strings.ToUpper(grouping)}}
	for _, figures := range list {
		rows = append(rows, []string{figures.Name})
	}
	for _, column := range statsColumns {
		if slices.Contains(column.omittedFrom, grouping) {
			continue
		}
		rows[0] = append(rows[0], column.header)
		for index, figures := range list {
			rows[index+1] = append(rows[index+1], fmt.Sprint(column.format(figures)))
		}
	}
	return rows
}

func printStatsTotal(app *app, total outcome.Figures) {
	app.printf("\nTotal: %d raised, %d fixed, %d declined. Send-backs: %d. Unreviewed: %s. Cost: %s.\n",
		total.Raised, total.Fixed, total.Declined, total.SendBacks, formatShare(total.UnreviewedShare), formatStatsCost(&total.Spend.Cost))
	var verdicts []string
	for _, verdict := range outcome.Verdicts {
		if count := total.Verdicts[verdict]; count > 0 {
			verdicts = append(verdicts, fmt.Sprintf("%d %s", count, verdict))
		}
	}
	if len(verdicts) > 0 {
		app.printf("Claims of success: %s.\n", strings.Join(verdicts, ", "))
	}
	if total.Spend.Calls > 0 && total.Spend.Cost == 0 {
		app.printf("The cost is unknown, since no Model that was called has spec.prices.\n")
	}
}

// formatShare rounds up, so that unreviewed work never shows as 0%.
func formatShare(share *float64) string {
	if share == nil {
		return "-"
	}
	return fmt.Sprintf("%.0f%%", math.Ceil(math.Round(*share*1e9)/1e7))
}

// formatStatsCost prints two decimals, or two significant digits of a smaller cost.
func formatStatsCost(cost *float64) string {
	if cost == nil || *cost <= 0 {
		return "-"
	}
	return strconv.FormatFloat(*cost, 'f', max(2, 1-int(math.Floor(math.Log10(*cost)))), 64)
}
