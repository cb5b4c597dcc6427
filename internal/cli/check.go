package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"wardcouncil.io/ward/internal/check"
	"wardcouncil.io/ward/internal/check/sandbox"
	"wardcouncil.io/ward/internal/home"
	"wardcouncil.io/ward/internal/policy"
	"wardcouncil.io/ward/internal/restore"
)

// The exit codes of `ward check`.
const (
	exitCheckFailed = 1
	exitCheckError  = 2
)

func newCheckCommand(app *app) *cobra.Command {
	return bindOptions(app, &checkOptions{}, &cobra.Command{
		Use:   "check",
		Short: "Run the project's declared checks",
		Long: `Run the checks of the project's Policies, confined as they are when an agent stops.
It needs no daemon, and runs only what ` + "`ward allow project`" + ` has allowed.

With --base, it also compares the working tree with its merge base: which failures
are new, which tests pass only because they were changed, which new tests pass
without the change, and which protected paths changed.

The exit code is 0 if every check passed, 1 if one failed or a protected path
changed, and 2 on an error or an unknown result.`,
		Example: `  ward check
  ward check --base origin/main -o markdown   # for a pull request`,
		Args: requireArgs(0, 0),
	})
}

type checkOptions struct {
	directory, base string
	output          outputFlag
}

func (o *checkOptions) AddFlags(flags *pflag.FlagSet) {
	addDirectoryFlag(flags, &o.directory)
	flags.StringVar(&o.base, "base", "", "compare with the merge base of this `ref` and HEAD")
	o.output.addFlag(flags, formatJSON, formatMarkdown)
}

func (o *checkOptions) run(ctx context.Context, app *app, _ []string) error {
	report, err := o.runChecks(ctx, app)
	switch {
	case err != nil:
	case o.output.format == formatJSON:
		err = app.printData(formatJSON, report)
	case o.output.format == formatMarkdown:
		printCheckMarkdown(app, report)
	default:
		printChangedPaths(app, report)
	}
	switch {
	case err != nil:
		return &ExitError{Code: exitCheckError, Err: err}
	case report.Outcome == check.Failed:
		return &ExitError{Code: exitCheckFailed}
	case report.Outcome == check.Unknown:
		return &ExitError{Code: exitCheckError}
	}
	return nil
}

func (o *checkOptions) runChecks(ctx context.Context, app *app) (report checkReport, err error) {
	wardHome, err := home.Find()
	if err != nil {
		return report, err
	}
	effective, err := app.resolvePolicy(ctx, o.directory)
	if err != nil {
		return report, err
	} else if effective.Err != nil {
		return report, effective.Err
	}
	report = checkReport{Directory: effective.Root, Sandbox: sandbox.Detect(), Checks: []checkEntry{}}
	var earlier, current check.Tree
	if o.base != "" {
		scratch, err := check.CreateScratch()
		if err != nil {
			return report, err
		}
		defer scratch.Remove()
		if earlier, current, err = report.compareWithBase(ctx, wardHome, effective, o.base, scratch.Dir); err != nil {
			return report, err
		}
	}
	if err := validateChecks(app, effective, report); err != nil {
		return report, err
	}
	runner := &check.Runner{Dir: effective.Root, Home: wardHome, Env: os.Environ(), Cache: new(check.MemoryCache)}
	for _, declared := range effective.Checks {
		facts, err := runner.Evaluate(ctx, declared, earlier, current)
		var vacuous check.Comparison
		if err == nil && facts.HasNewTests {
			vacuous, err = runner.FindVacuousTests(ctx, declared, earlier, current)
		}
		if err != nil {
			return report, fmt.Errorf("check %q was interrupted: %w", declared.Name, err)
		}
		entry := newCheckEntry(declared, facts, vacuous, o.base != "")
		if report.Checks = append(report.Checks, entry); o.output.format == "" {
			printCheckEntry(app, entry)
		}
	}
	report.Outcome = report.computeOutcome()
	return report, nil
}

// validateChecks returns an error if there is nothing to report, and warns of checks that will not run or not be confined.
func validateChecks(app *app, effective *policy.Effective, report checkReport) error {
	var warnings []string
	for _, pending := range effective.PendingChecks {
		command := "ward allow project"
		if pending.Source.File == "" {
			command = "ward allow policy " + pending.Source.Policy
		}
		warnings = append(warnings, fmt.Sprintf("check %q of %s is not allowed yet: run `%s`", pending.Name, pending.Source, command))
	}
	switch {
	case len(effective.Checks) > 0 && report.Sandbox != sandbox.Namespaces && report.Sandbox != sandbox.Seatbelt:
		warnings = append(warnings, strings.Join(report.Sandbox.Describe(), " "))
	case len(effective.Checks) > 0 || len(report.ProtectedPaths) > 0:
	case len(warnings) > 0:
		return errors.New(strings.Join(warnings, "\n"))
	case report.Base == "" || len(effective.ProtectedPaths) == 0:
		return fmt.Errorf("no Policy declares a check for %s: `ward init` proposes some", effective.Root)
	}
	app.printWarnings("warning:", warnings)
	return nil
}

// compareWithBase returns the trees of the merge base with ref and of the working tree, and sets r's fields about their difference.
func (r *checkReport) compareWithBase(ctx context.Context, wardHome home.Dir, effective *policy.Effective, ref, scratchDir string) (earlier, current restore.Point, err error) {
	branch, err := compareWithMergeBase(ctx, wardHome, effective.Root, ref, scratchDir)
	if err != nil {
		return earlier, current, err
	}
	r.Base = branch.baseCommit
	// The base's protected paths apply too, so that a branch cannot remove the protection of what it changes.
	basePolicy := policy.ResolveFiles(effective.Root, branch.baseProjectFiles)
	for _, change := range branch.Changes {
		if effective.IsProtected(change.Path) || basePolicy.IsProtected(change.Path) {
			r.ProtectedPaths = append(r.ProtectedPaths, change.Path)
		}
		if policy.IsProjectFile(change.Path) {
			r.PolicyFiles = append(r.PolicyFiles, change.Path)
		}
	}
	return branch.From, branch.To, nil
}
