// Command grep times the advisor's grep beside ripgrep, and checks that both find the same lines.
package main

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"wardcouncil.io/ward/internal/host/workspace"
	"wardcouncil.io/ward/internal/redact"
	"wardcouncil.io/ward/test/bench/harness"
)

const (
	maxRatio = 2.0
	// Few files match, so that no search can stop early.
	matchingFileCount = 10
	rareLines         = "// FIXME: ReconcileLedger waits for ticket OPS-4821, since 2031-04-17.\nconst ledgerRetryBudget = 1234567890123456\n"
)

var searches = []struct{ kind, pattern string }{
	{"a name", `ReconcileLedger`},
	{"a short word", `OPS`},
	{"in any case", `(?i)reconcileledger`},
	{"an alternation", `FIXME|XXX|HACK|Deprecated`},
	{"an alternation in any case", `(?i)fixme|xxx|hack|deprecated`},
	{"common text around a class", `const \w+Budget = \d+`},
	{"little fixed text", `\d{4}-\d\d-\d\d`},
	{"no fixed text", `\d{16}`},
	{"no fixed text, short", `\b[A-Z]{3,}\b`},
}

func main() {
	ripgrep := flag.String("rg", "rg", "the ripgrep binary")
	files := flag.Int("files", 100_000, "files in the repository")
	rounds := flag.Int("rounds", 5, "how often to time each search")
	flag.Parse()
	harness.Main("", func(h *harness.Harness) error {
		return run(h, *ripgrep, max(*files, matchingFileCount), max(*rounds, 1))
	})
}

func run(h *harness.Harness, ripgrep string, files, rounds int) (err error) {
	if ripgrep, err = exec.LookPath(ripgrep); err != nil {
		return err
	}
	if ripgrep, err = filepath.Abs(ripgrep); err != nil {
		return err
	}
	var size int
	dir := h.Checkout("project", files, func(file int) string {
		text := harness.GenerateSource(file, 200+file*7919%4000)
		if (file+1)%(files/matchingFileCount) == 0 {
			text += rareLines
		}
		size += len(text)
		return text
	})
	h.Run(dir, "", "sync")
	project, err := workspace.Open(dir, redact.New())
	if err != nil {
		return err
	}
	defer func() { _ = project.Close() }()

	table := harness.NewTable("SEARCH", "PATTERN", "RIPGREP", "WARD", "RATIO", "TARGET")
	for _, search := range searches {
		var ripgrepTimes, wardTimes harness.Timings
		for range rounds {
			expected, elapsed := h.Run(dir, "", ripgrep, "--no-heading", "--line-number", "-e", search.pattern, ".")
			ripgrepTimes = append(ripgrepTimes, elapsed)
			wardTimes = append(wardTimes, timeGrep(h, project, search.pattern, strings.ReplaceAll(expected, "./", "")))
		}
		if h.Err() != nil {
			return h.Err()
		}
		ratio := wardTimes.Median().Seconds() / ripgrepTimes.Median().Seconds()
		table.AddCheckedRow(ratio <= maxRatio, search.kind, search.pattern, harness.FormatMillis(ripgrepTimes.Median()), harness.FormatMillis(wardTimes.Median()),
			fmt.Sprintf("%.2fx", ratio), fmt.Sprintf("%.0fx", maxRatio))
	}
	version, _ := h.Run(dir, "", ripgrep, "--version")
	version, _, _ = strings.Cut(version, "\n")
	fmt.Printf("Medians of %d searches of %d files (%d MiB) in the page cache, beside %s.\n", rounds, files, size>>20, version)
	return table.Print()
}

func timeGrep(h *harness.Harness, project *workspace.Workspace, pattern, expected string) time.Duration {
	arguments, err := json.Marshal(map[string]string{"pattern": pattern})
	h.RecordError(err)
	start := time.Now()
	found, err := project.CallTool(context.Background(), "grep", arguments)
	elapsed := time.Since(start)
	h.RecordError(err)
	if !slices.Equal(slices.Sorted(strings.SplitSeq(found, "\n")), slices.Sorted(strings.SplitSeq(expected, "\n"))) {
		h.RecordError(fmt.Errorf("for %s, ripgrep found\n%s\nand Ward\n%s", pattern, expected, found))
	}
	return elapsed
}
