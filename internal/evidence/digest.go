package evidence

import (
	"fmt"
	"path"
	"slices"
	"strings"
)

const (
	digestFileCount = 4
	digestRunCount  = 2
	maxDigestBytes  = 70
)

// BuildDigest states the last changes and the checks' results in a few lines, for an advisor. It returns "" if there are none.
func (a *Analyzer) BuildDigest() string {
	var lines, names []string
	for _, c := range slices.Backward(a.changes.entries) {
		if name := truncateDigestText(path.Base(c.file.path)); len(names) < digestFileCount && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	if len(names) > 0 {
		lines = append(lines, fmt.Sprintf("Changed, latest (event %d) first: %s.", a.LastChangeSeq(), strings.Join(names, ", ")))
	}
	runs := a.runs.listAfter(a.LastChangeSeq())
	runs = runs[max(0, len(runs)-digestRunCount):]
	if failure, _ := (judge{turn: &a.turn, changes: &a.changes, runs: &a.runs}).findOpenFailure(); failure != nil && !slices.Contains(runs, failure) {
		runs = slices.Concat([]*run{failure}, runs[max(0, len(runs)-1):])
	}
	for _, r := range runs {
		lines = append(lines, a.runs.describe(r))
	}
	results, _ := a.declared.listResults(a.LastChangeSeq())
	for _, result := range results {
		lines = append(lines, fmt.Sprintf("Event %d: %s.", result.seq, result.describe()))
		for i, tests := range [][]string{result.NewFailures, result.WeakenedTests, result.VacuousTests} {
			if heading := [...]string{"Newly failing", "Passing only because they were changed", "New, and passing without the change"}[i]; len(tests) > 0 {
				lines = append(lines, heading+": "+formatNames(tests)+".")
			}
		}
	}
	if len(lines) == 1 && len(names) > 0 {
		lines = append(lines, "No test, build or linter has run since.")
	}
	return strings.Join(lines, "\n")
}

// describe states a run's result as a fact. A script has an exit code, and does not pass.
func (l *runLog) describe(r *run) string {
	result := string(r.outcome)
	if r.exitCode != nil && r.outcome != noTests {
		result = fmt.Sprintf("exited %d", *r.exitCode)
	}
	if r.isFailed() && !r.isBaseline && l.isPreexisting(r) {
		result += ", as it did before the changes"
	}
	if r.summary.Line != "" {
		result += fmt.Sprintf(": %q", truncateDigestText(r.summary.Line))
	}
	return fmt.Sprintf("Event %d: %q %s.", r.seq, truncateDigestText(r.command), result)
}

func truncateDigestText(text string) string {
	return strings.ToValidUTF8(text[:min(len(text), maxDigestBytes)], "")
}
