// Command cost replays recorded sessions through `ward review` against a metered model, and compares what
// Ward sends with a baseline that gives each advisor a conversation of its own. It also measures how
// many of the changed lines reach a prompt. It fails if a target is missed.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"
)

// minCoveragePercent is the target for the share of changed lines that are in a prompt.
const minCoveragePercent = 98

// scenario is a row of the table. Its targets are the minimum ratios of the baseline's cost to Ward's.
type scenario struct {
	advisors                      int
	trigger                       string
	minTotalRatio, minMedianRatio float64
	// readsFiles makes each advisor read two files in every review, which the baseline never pays for.
	readsFiles bool
}

var scenarios = []scenario{
	{advisors: 3, trigger: "step", minTotalRatio: 8, minMedianRatio: 2.5},
	{advisors: 3, trigger: "turn", minTotalRatio: 4, minMedianRatio: 2.5},
	{advisors: 1, trigger: "step", minTotalRatio: 3, minMedianRatio: 2},
	{advisors: 1, trigger: "turn", minTotalRatio: 2, minMedianRatio: 1.2},
	{advisors: 3, trigger: "step", readsFiles: true},
	{advisors: 3, trigger: "turn", readsFiles: true},
}

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "cost:", err)
		os.Exit(1)
	}
}

func run() error {
	shared := flag.String("shared", "", "the directory with baselines/ and transcripts/")
	sets := flag.String("sets", "recorded,turns", "the subdirectories of transcripts/ to replay")
	rowPattern := flag.String("rows", "", "a regular expression that selects rows by name, such as '^1 turn$'")
	stride := flag.Int("every", 1, "use every nth session, for a quick run")
	var options options
	flag.StringVar(&options.ward, "ward", "bin/ward", "the ward binary")
	flag.BoolVar(&options.printsMissing, "missing", false, "print each changed line that is in no prompt")
	flag.Parse()
	options.baselines = filepath.Join(*shared, "baselines")
	pattern, err := regexp.Compile(*rowPattern)
	if err != nil {
		return fmt.Errorf("-rows: %w", err)
	}
	selected := slices.DeleteFunc(slices.Clone(scenarios), func(s scenario) bool { return !pattern.MatchString(s.formatName()) })
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()

	fmt.Print("Review cost in input characters (a cached one counts 0.1). Ratios are the baseline's cost over Ward's.\n" +
		"Coverage is the share of the lines that a turn leaves added or removed that are in a prompt.\n\n")
	fmt.Println("| sessions | advisors, trigger | in total | median session | coverage | Ward's cost | calls | baseline's cost | calls | unreviewed events |")
	fmt.Println("|---|---|---|---|---|---|---|---|---|---|")
	var failures error
	for set := range strings.SplitSeq(*sets, ",") {
		all, err := filepath.Glob(filepath.Join(*shared, "transcripts", set, "*.jsonl"))
		if err != nil || len(all) == 0 {
			return fmt.Errorf("-shared %q contains no transcripts/%s/*.jsonl", *shared, set)
		}
		var sessions []string
		for run := range slices.Chunk(all, max(1, *stride)) {
			sessions = append(sessions, run[0])
		}
		var group errgroup.Group
		group.SetLimit(runtime.NumCPU())
		for _, s := range selected {
			group.Go(func() error {
				results, err := measureScenario(ctx, options, s, sessions)
				if err != nil {
					return err
				}
				row, err := formatRow(set, s, results)
				fmt.Print(row)
				return err
			})
		}
		failures = errors.Join(failures, group.Wait())
	}
	return failures
}

func (s scenario) formatName() string {
	name := strconv.Itoa(s.advisors) + " " + s.trigger
	if s.readsFiles {
		return name + ", reading two files a review"
	}
	return name
}

// formatRow returns a row of the table, and an error if it misses a target.
func formatRow(set string, s scenario, results []result) (string, error) {
	var sum result
	var ratios []float64
	for _, r := range results {
		sum = result{sum.ward.add(r.ward), sum.baseline.add(r.baseline), sum.coverage.add(r.coverage), sum.unreviewed + r.unreviewed}
		ratios = append(ratios, r.baseline.Cost/r.ward.Cost)
	}
	slices.Sort(ratios)
	total, median := sum.baseline.Cost/sum.ward.Cost, (ratios[(len(ratios)-1)/2]+ratios[len(ratios)/2])/2

	figures := fmt.Sprintf("%.2fx (target %gx) | %.2fx (target %gx)", total, s.minTotalRatio, median, s.minMedianRatio)
	if s.readsFiles {
		figures = fmt.Sprintf("%.2fx | %.2fx", total, median)
	}
	row := fmt.Sprintf("| %d %s | %s | %s | %.2f%% of %d | %.0f | %d | %.0f | %d | %d |\n", len(results), set, s.formatName(), figures,
		sum.coverage.getPercent(), sum.coverage.changedCount, sum.ward.Cost, sum.ward.Calls, sum.baseline.Cost, sum.baseline.Calls, sum.unreviewed)
	if total < s.minTotalRatio || median < s.minMedianRatio || sum.coverage.getPercent() < minCoveragePercent || sum.unreviewed > 0 {
		return row, fmt.Errorf("%s, %s: a target is missed, or work was left unreviewed", set, s.formatName())
	}
	return row, nil
}
