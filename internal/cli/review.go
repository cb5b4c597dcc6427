package cli

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"wardcouncil.io/ward/internal/adapter"
	"wardcouncil.io/ward/internal/cli/discovery"
	"wardcouncil.io/ward/internal/cli/replay"
	"wardcouncil.io/ward/internal/manifest"
	"wardcouncil.io/ward/internal/transcript"
)

// The exit codes of ward review, besides 0.
const (
	exitBlocker = 1
	exitFailed  = 2
)

// reviewOptions are the options of `ward review`.
type reviewOptions struct {
	manifests       []string
	directory, base string
	last, all       bool
	output          outputFlag
}

func (o *reviewOptions) AddFlags(flags *pflag.FlagSet) {
	flags.StringArrayVarP(&o.manifests, "filename", "f", nil, "manifests with the Advisors, Models and Council to use")
	flags.StringVarP(&o.directory, "directory", "C", "", "the directory that advisors may read (default: the current one, or a stored session's own)")
	flags.StringVar(&o.base, "base", "", "review the working tree's changes since the merge base of this `ref` and HEAD")
	flags.BoolVar(&o.last, "last", false, "review the newest session that an agent has stored for the directory")
	flags.BoolVar(&o.all, "all", false, "review every session that is stored on this machine, or with -C those in that directory")
	o.output.addFlag(flags, formatJSON, formatMarkdown, formatSARIF)
}

func newReviewCommand(app *app) *cobra.Command {
	options := &reviewOptions{}
	return bindOptions(app, options, &cobra.Command{
		Use:   "review (--base REF | FILE | SESSION | --last | --all)",
		Short: "Review a branch or a recorded session",
		Long: `With --base, have advisors review a branch and its uncommitted changes. They are the
repository's allowed Advisors and those of -f, which also supplies the Model. Without -f,
a running Ward supplies its own.

Otherwise, replay a session through Ward's rules and the advisors of -f. FILE is in an
agent's native format or Ward's own, and may be - for standard input. SESSION is a name
that ` + "`ward status`" + ` prints.

It needs no running Ward, and changes no file. The exit code is 0, 1 if a blocker is
unresolved, or 2 on an error, which includes work that an advisor could not review.`,
		Example: `  ward review --base main
  ward review --base origin/main -f model.yaml -o sarif   # in CI
  ward review --last                                      # the newest session of this directory
  ward review --last -f <(ward get -o yaml)               # with the running Ward's advisors
  ward review session.jsonl -f advisors.yaml -C ~/src/shop -o json
  ward review --all -o markdown`,
		Args: func(_ *cobra.Command, args []string) error {
			subjectCount := len(args) + len(slices.DeleteFunc([]bool{options.base != "", options.last, options.all}, func(isSet bool) bool { return !isSet }))
			if subjectCount != 1 {
				return errors.New("give either one file or session name, or --last, --all or --base REF")
			}
			return nil
		},
	})
}

func (o *reviewOptions) run(ctx context.Context, app *app, args []string) error {
	reports, err := o.reviewAndPrint(ctx, app, strings.Join(args, ""))
	if err == nil && slices.ContainsFunc(reports, replay.Report.HasBlocker) {
		return &ExitError{Code: exitBlocker}
	}
	for _, report := range reports {
		if err == nil && len(report.Unreviewed) > 0 {
			err = fmt.Errorf("some work is unreviewed: %s", report.Unreviewed[0].Reason)
		}
	}
	if err != nil {
		return &ExitError{Code: exitFailed, Err: err}
	}
	return nil
}

// reviewAndPrint returns a report for each branch or session that it has reviewed.
func (o *reviewOptions) reviewAndPrint(ctx context.Context, app *app, subject string) (reports []replay.Report, err error) {
	var run replay.Options
	if run.Dir, err = resolveDirectory(cmp.Or(o.directory, ".")); err != nil {
		return nil, err
	}
	if len(o.manifests) > 0 {
		if run.Objects, err = manifest.Load(o.manifests...); err != nil {
			return nil, err
		}
	}
	var report replay.Report
	switch {
	case o.all:
		return o.auditSessions(ctx, app, run)
	case o.base != "":
		report, err = o.reviewBranch(ctx, app, run)
	default:
		report, err = o.reviewSession(ctx, app, run, subject)
	}
	switch {
	case err != nil:
	case o.output.isStructured():
		err = app.printData(o.output.format, report)
	case o.output.format == formatSARIF:
		err = app.printData(formatJSON, newSARIFLog(buildSARIFRun(app.version, report)))
	case o.output.format == formatMarkdown:
		printMarkdown(app, report)
	default:
		printReport(app, report)
	}
	return []replay.Report{report}, err
}

// reviewSession replays subject, which is a file or the name of one of Ward's sessions.
func (o *reviewOptions) reviewSession(ctx context.Context, app *app, run replay.Options, subject string) (report replay.Report, err error) {
	if o.last {
		if subject, err = discovery.FindLatestSession(run.Dir); err != nil {
			return report, err
		}
		_, _ = fmt.Fprintf(app.Err, "Reviewing %s\n", sanitizeLine(subject))
	}
	run.Recording, err = readRecording(app, subject)
	if errors.Is(err, fs.ErrNotExist) && !strings.ContainsAny(subject, "./") {
		if run.Recording, err = readNamedSession(ctx, app, subject); o.directory == "" {
			run.Dir = ""
		}
	}
	if err != nil {
		return report, err
	}
	report, err = replaySession(ctx, app, run, "")
	warnOfInactiveAdvisors(app, report)
	return report, err
}

func warnOfInactiveAdvisors(app *app, report replay.Report) {
	for _, advisor := range report.Inactive {
		_, _ = fmt.Fprintf(app.Err, "ward: advisor %s did not run: %s\n", advisor.Name, advisor.Reason)
	}
}

// replaySession runs a replay, and shows its progress after label. If run.Dir is empty, advisors read the recording's
// own directory, or an empty one if that no longer exists.
func replaySession(ctx context.Context, app *app, run replay.Options, label string) (report replay.Report, err error) {
	if run.Dir == "" {
		if run.Dir, err = resolveDirectory(run.Recording.Dir); err != nil || run.Recording.Dir == "" {
			if run.Dir, err = os.MkdirTemp("", "ward-empty-"); err != nil {
				return report, err
			}
			defer func() { _ = os.Remove(run.Dir) }()
		}
	}
	run.Progress = func(done int) {
		app.showProgress(fmt.Sprintf("%sReviewed %d of %d events", label, done, len(run.Recording.Events)))
	}
	run.Progress(0)
	defer app.showProgress("")
	return replay.Run(ctx, run)
}

// showProgress replaces the last line of standard error with text, if that is a terminal.
func (a *app) showProgress(text string) {
	if isTerminal(a.Err) {
		_, _ = fmt.Fprintf(a.Err, "\r\x1b[K%s", text)
	}
}

// maxReportedLines limits the warnings about the invalid records of a transcript.
const maxReportedLines = 10

func readRecording(app *app, file string) (transcript.Recording, error) {
	in := app.In
	if file != "-" {
		opened, err := os.Open(file)
		if err != nil {
			return transcript.Recording{}, err
		}
		defer func() { _ = opened.Close() }()
		in = opened
	}
	buffered := bufio.NewReader(in)
	if isDiff(buffered) {
		return transcript.Recording{}, fmt.Errorf("%s is a diff: `ward review` reads agent transcripts, such as the one that --last finds, and reviews a branch with --base", file)
	}
	recording, err := transcript.Read(buffered)
	if err != nil {
		return recording, fmt.Errorf("%s: %w", file, err)
	}
	adapter.AddSubagentCalls(&recording, file)
	for _, skipped := range recording.Skipped[:min(len(recording.Skipped), maxReportedLines)] {
		_, _ = fmt.Fprintf(app.Err, "ward: %s: skipped %s\n", file, sanitizeLine(skipped.Error()))
	}
	if count := len(recording.Skipped) - maxReportedLines; count > 0 {
		_, _ = fmt.Fprintf(app.Err, "ward: %s: skipped %d more invalid records\n", file, count)
	}
	if recording.LastLineIncomplete {
		_, _ = fmt.Fprintf(app.Err, "ward: %s: the last line is incomplete, and is skipped\n", file)
	}
	return recording, nil
}

// isDiff reports whether input starts like the output of diff -u, git diff or git format-patch. It consumes nothing.
func isDiff(input *bufio.Reader) bool {
	start, _ := input.Peek(len("diff ")) // transcript.Read reports short or unreadable input
	return slices.ContainsFunc([]string{"diff ", "--- ", "From "}, func(prefix string) bool { return bytes.HasPrefix(start, []byte(prefix)) })
}
