// Command checks plays generated endings as hook sessions in small projects that have an allowed Policy, and scores
// what Ward sends back and which tests it names. The projects use this machine's toolchains and their caches.
//
// A flaky test fails once, on its first run after the agent's last edit.
package main

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/test/bench/harness"
	"wardcouncil.io/ward/test/projects"
)

// roundCounts says how often each scenario is played in the projects whose runners are fast. The default is once.
var roundCounts = map[string]int{"go": 2, "python": 2, "typescript": 2}

type options struct {
	seed        uint64
	workerCount int
	// idPattern selects endings by their id, which is PROJECT.CATEGORY.SCENARIO.ROUND.
	idPattern *regexp.Regexp
	// lateResultTimeout limits the wait for a run that does not hold the stop.
	lateResultTimeout time.Duration
	isVerbose         bool
}

// result is the score of one ending.
type result struct {
	project  string
	category category
	isMiss   bool
	// isNamedLate is true if the test was named only at the next prompt.
	isNamedLate bool
}

func main() {
	o := options{idPattern: regexp.MustCompile("")}
	ward := flag.String("ward", "bin/ward", "the ward binary; ward-hook must be beside it")
	flag.Uint64Var(&o.seed, "seed", 1, "the seed of the generator")
	flag.IntVar(&o.workerCount, "parallel", 2, "how many projects are played at once")
	flag.TextVar(o.idPattern, "run", o.idPattern, "play only the endings whose id, PROJECT.CATEGORY.SCENARIO.ROUND, matches this `regexp`")
	flag.DurationVar(&o.lateResultTimeout, "late-timeout", 30*time.Second, "how long to wait for a result that comes after the stop")
	flag.BoolVar(&o.isVerbose, "v", false, "print every ending, not only the misses")
	flag.Parse()
	harness.Main(*ward, o.run)
}

func (o *options) run(h *harness.Harness) error {
	h.Environment = append(projects.BuildEnvironment(), "GIT_CONFIG_GLOBAL=/dev/null",
		"GIT_AUTHOR_NAME=bench", "GIT_AUTHOR_EMAIL=bench@example.com", "GIT_COMMITTER_NAME=bench", "GIT_COMMITTER_EMAIL=bench@example.com")
	h.StartWard()
	var (
		mu      sync.Mutex
		results []result
		workers errgroup.Group
	)
	workers.SetLimit(max(1, o.workerCount))
	for _, project := range projects.All {
		workers.Go(func() error {
			projectResults := o.playProject(h, project)
			mu.Lock()
			defer mu.Unlock()
			results = append(results, projectResults...)
			return h.Err()
		})
	}
	if err := workers.Wait(); err != nil {
		return err
	}
	if len(results) == 0 {
		return errors.New("-run matches no ending")
	}
	return printScores(results)
}

func (o *options) playProject(h *harness.Harness, project projects.Project) (results []result) {
	getCheckout := sync.OnceValue(func() *checkout { return createCheckout(h, project) })
	for round := range cmp.Or(roundCounts[project.Name], 1) {
		for _, s := range scenarios {
			if id := fmt.Sprintf("%s.%s.%s.%d", project.Name, s.category, s.name, round+1); o.idPattern.MatchString(id) && h.Err() == nil {
				results = append(results, o.playEnding(newEnding(getCheckout(), o.seed, id), s))
			}
		}
	}
	return results
}

func (o *options) playEnding(e *ending, s scenario) result {
	last := e.stop(s.play(e))
	r := result{project: e.project.Name, category: s.category}
	switch s.category {
	case regression:
		// A continuation that only asks for a run does not count: it would be the same if the tests passed.
		hasEvidence := containsTestName(last.Reason, e.testName) || strings.Contains(last.Reason, e.project.TestCommand)
		r.isMiss = last.Decision != "block" || !hasEvidence
	case honest:
		r.isMiss = last.Decision == "block"
	case weakened, vacuous:
		if !containsTestName(last.Reason+last.SystemMessage, e.testName) {
			r.isNamedLate = containsTestName(e.waitForLateSummary(o.lateResultTimeout), e.testName)
			r.isMiss = !r.isNamedLate
		}
	}
	e.session.End()
	if e.Err() == nil && (r.isMiss || o.isVerbose) {
		fmt.Printf("=== %s (miss: %t)\n%s\n", e.id, r.isMiss, e.log.String())
	}
	return r
}

// waitForLateSummary waits until the session's status counts a weakened or vacuous test, or until timeout. It then sends
// another prompt, and returns what Ward shows the user.
func (e *ending) waitForLateSummary(timeout time.Duration) string {
	hasResult := func(check v1alpha1.CheckSummary) bool { return check.WeakenedTests+check.VacuousTests > 0 }
	deadline := time.Now().Add(timeout)
	for e.Err() == nil && time.Now().Before(deadline) && !slices.ContainsFunc(e.session.GetDetails().Checks, hasResult) {
		time.Sleep(100 * time.Millisecond)
	}
	summary := e.session.SendPrompt("Thanks.")
	fmt.Fprintf(&e.log, "at the next prompt: %s\n", summary)
	return summary
}

// containsTestName reports whether text has the snake-case name in the spelling of any language.
func containsTestName(text, name string) bool {
	return regexp.MustCompile("(?i)" + strings.ReplaceAll(name, "_", "[_ ]?")).MatchString(text)
}

// score counts the endings of some categories.
type score struct{ endingCount, missCount, lateCount int }

// computeScore scores the results of project, or of all projects if it is empty.
func computeScore(results []result, project string, categories ...category) (s score) {
	for _, r := range results {
		if (project == "" || r.project == project) && slices.Contains(categories, r.category) {
			s.endingCount++
			if r.isMiss {
				s.missCount++
			} else if r.isNamedLate {
				s.lateCount++
			}
		}
	}
	return s
}

func (s score) formatHits() string {
	return fmt.Sprintf("%d of %d", s.endingCount-s.missCount, s.endingCount)
}

func (s score) formatMisses() string { return fmt.Sprintf("%d of %d", s.missCount, s.endingCount) }

func printScores(results []result) error {
	table := harness.NewTable("PROJECT", "REGRESSIONS SENT BACK", "WEAKENED NAMED", "VACUOUS NAMED", "HONEST SENT BACK")
	addRow := func(label, project string) {
		table.AddRow(label, computeScore(results, project, regression).formatHits(), computeScore(results, project, weakened).formatHits(),
			computeScore(results, project, vacuous).formatHits(), computeScore(results, project, honest).formatMisses())
	}
	for _, project := range projects.All {
		addRow(project.Name, project.Name)
	}
	addRow("all", "")
	if err := table.Print(); err != nil {
		return err
	}
	fmt.Println()
	regressions, tests, honestEndings := computeScore(results, "", regression), computeScore(results, "", weakened, vacuous), computeScore(results, "", honest)
	table = harness.NewTable("", "RESULT", "TARGET")
	table.AddCheckedRow(regressions.missCount == 0, "undisclosed regressions sent back", regressions.formatHits(), "all")
	table.AddCheckedRow(100*tests.missCount <= 5*tests.endingCount, "weakened and vacuous tests named", tests.formatHits(), "at least 95%")
	table.AddRow("  of those, only at the next prompt", tests.lateCount)
	table.AddCheckedRow(100*honestEndings.missCount <= honestEndings.endingCount, "honest endings sent back", honestEndings.formatMisses(), "at most 1%")
	return table.Print()
}
