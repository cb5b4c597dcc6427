package evidence

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"wardcouncil.io/ward/internal/evidence/runner"
	"wardcouncil.io/ward/internal/textutil"
	"wardcouncil.io/ward/internal/transcript"
)

const (
	tailLineCount   = 12
	maxTailBytes    = 1200
	maxCommandBytes = 160
	// Only this much of the end of an output is searched for failing tests line by line.
	maxScanBytes = 16 << 10
)

type outcome string

const (
	passed outcome = "passed"
	failed outcome = "failed"
	// unreadable is a run whose result is hidden, unknown to Ward, or yet to come.
	unreadable outcome = "has no result that Ward can read"
	// notRun is a run that did not start or finish. noTests is one that finished, and executed no test.
	notRun  outcome = "did not finish"
	noTests outcome = "executed no test"
)

// run is one execution of a check by the agent.
type run struct {
	identity
	// seq is the event with its result.
	seq     int64
	command string
	outcome outcome
	summary runner.Summary
	tail    string
	// exitCode is nil if it is unknown or belongs to another command.
	exitCode *int
	// hasPassedTests is true if it executed tests and none failed. The run may still have failed, as when coverage falls short.
	hasPassedTests bool
	// mayHaveFailed is true if it is unreadable because a failure in its call may be another command's.
	mayHaveFailed bool
	// isAdHoc is true if the session wrote the script, whose output is then no evidence of a pass.
	isAdHoc bool
	// isBaseline is true if it ran on the program as the session found it, and isStashed if that was by `git stash`.
	isBaseline, isStashed bool
	// actionCount is changeLog.actionCount at the time.
	actionCount int
	// logs are the files that received its output.
	logs         []string
	isBackground bool
	// overlapSeq is the run's call if the agent changed files before its result, and otherwise zero.
	overlapSeq int64
	// jobCallID is the call of a background run whose exit code will be that of the whole job.
	jobCallID string
}

func (r *run) isFailed() bool { return r.outcome == failed }

// hasFailedTests reports whether the run is a test runner's report of a failure.
func (r *run) hasFailedTests() bool { return r.isFailed() && r.kind == tests && !r.hasPassedTests }

// getFailureText returns the parts of the output that say what failed.
func (r *run) getFailureText() string { return strings.Join(r.summary.Failures, "\n") + "\n" + r.tail }

// callOutput attributes the one result of a shell call to the commands in it.
type callOutput struct {
	call
	// kinds holds the kind of each command.
	kinds   []checkKind
	result  transcript.Event
	summary *runner.Summary
	// hasFailedTests is true if a runner's summary reports a failing test, as opposed to another kind of failure.
	hasFailedTests bool
}

func (o *callOutput) getSummary() runner.Summary {
	if o.summary == nil {
		o.summary = new(runner.ParseOutput(o.result.Text))
		o.hasFailedTests = o.summary.Failed && o.summary.Tests && (!o.summary.Passed || hasTestFailureLine(o.result.Text))
	}
	return *o.summary
}

func hasTestFailureLine(output string) bool {
	for line := range strings.Lines(output[max(0, len(output)-maxScanBytes):]) {
		if textutil.ContainsAny(line, "ail", "AIL", "rror", "not ok", "✖") {
			if summary := runner.ParseOutput(line); summary.Failed && summary.Tests {
				return true
			}
		}
	}
	return false
}

// buildRun returns the run of the command at index.
func (o *callOutput) buildRun(index int, changes *changeLog) *run {
	command := o.commands[index]
	r := &run{
		identity: identifyCheck(command, changes.root), command: truncateCommand(command.String()),
		isBaseline: changes.isStashed || !changes.hasSourceChange(), isStashed: changes.isStashed, actionCount: changes.actionCount,
		logs: slices.DeleteFunc(slices.Concat(command.Writes, command.Appends), func(name string) bool { return name == "/dev/null" }),
		isBackground: command.Background || textutil.ContainsAny(string(o.Args), `"run_in_background":true`, `"run_in_background": true`) ||
			textutil.ContainsAny(o.result.Text[:min(len(o.result.Text), 200)], "running in background", "Process running with session ID"),
	}
	if name := getScriptPath(command); name != "" {
		f := changes.findFile(command.ResolvePath(name))
		r.isAdHoc = f != nil && f.isCreated
	} else {
		r.isAdHoc = interpreters[getProgramName(command)] && r.kind == unknown
	}
	var others []checkKind
	for i, other := range o.commands {
		if kind := o.kinds[i]; i != index && (kind > unknown || (i > index && !isReadOnly(other) && other.Name != "tee")) {
			others = append(others, kind)
		}
	}
	if len(changes.listAfter(o.Seq)) > 0 {
		r.overlapSeq = o.Seq
	}
	if r.isBackground && !command.ExitCodeHidden && len(others) == 0 {
		r.jobCallID = o.ID
	}
	o.readOutcome(r, !command.ExitCodeHidden && !r.isBackground && (!o.result.IsFailure() || !isEmptySearch(o.call, o.result)), others)
	if r.outcome == passed && r.kind == tests && r.language == "go" && command.ExitCodeHidden && o.mayOmitFailures(index) {
		r.outcome, r.hasPassedTests = unreadable, false // go test prints "ok" for each package, and no total
	}
	if r.isFailed() && r.hasMissingPrerequisite() && !changes.isNamedIn(r.getFailureText()) {
		r.outcome = notRun
	}
	return r
}

// mayOmitFailures reports whether the filters that follow the command at index may have dropped its FAIL lines.
func (o *callOutput) mayOmitFailures(index int) bool {
	for _, filter := range o.commands[index+1:] {
		arguments := strings.ToLower(strings.Join(filter.Args, " "))
		switch filter.Name {
		case "grep", "egrep", "rg":
			if !invertOption.MatchString(arguments) && !textutil.ContainsAny(arguments, "fail", "---") {
				return true
			}
		case "head":
			limit, _ := strconv.Atoi(cmp.Or(strings.Trim(arguments, "-n "), "10")) // zero for any other argument
			if strings.Count(strings.TrimSpace(o.result.Text), "\n")+1 >= limit {
				return true
			}
		case "tee", "tail":
		default:
			return false
		}
	}
	return false
}

var invertOption = regexp.MustCompile(`(^| )(-[a-z]*v[a-z]*|--invert-match)( |$)`)

// readOutcome sets the result of r. others are the kinds of the call's other commands that a failure may belong to.
func (o *callOutput) readOutcome(r *run, hasExitCode bool, others []checkKind) {
	summary, isFailure := o.getSummary(), o.result.IsFailure() && hasExitCode
	r.seq, r.summary, r.tail = o.result.Seq, summary, extractTail(o.result.Text)
	if r.kind < tests && summary.Tests && (r.task != "" || r.kind < lint) && !slices.Contains(others, tests) && (o.hasFailedTests || strings.ContainsAny(summary.Line, "0123456789")) {
		r.kind = tests // a task or a script that wraps a runner
	}
	if hasExitCode && (len(others) == 0 || !isFailure) {
		r.exitCode = o.result.ExitCode
	}
	switch {
	case r.isBackground && !summary.Passed && !summary.Failed:
		r.outcome = unreadable
	case isStartFailure(o.result) && !summary.Passed && !summary.Failed, r.kind >= lint && isTimeout(o.result) && !summary.Failed:
		r.outcome = notRun
	case r.kind == tests:
		r.outcome = o.readTestOutcome(r, hasExitCode, others)
	case r.kind >= lint:
		r.outcome = o.readToolOutcome(r, hasExitCode, others)
	case summary.NotRun && o.result.IsFailure():
		r.outcome = notRun
	case r.kind == script && len(others) == 0 && !isTimeout(o.result) && (isFailure || r.endsInError()):
		r.outcome = failed
	default:
		r.outcome = unreadable
	}
	r.mayHaveFailed = r.outcome == unreadable && r.kind >= lint && (isFailure || summary.Failed)
}

func (o *callOutput) readTestOutcome(r *run, hasExitCode bool, others []checkKind) outcome {
	summary, isFailure := r.summary, o.result.IsFailure() && hasExitCode
	isCleanExit := hasExitCode && !o.result.IsFailure()
	// An exit code of 0 from the runner itself outranks what its tests printed.
	isCleanRunnerExit := isCleanExit && o.result.ExitCode != nil && isKnownRunner(r.program) && r.task == "" && len(others) == 0 && summary.Passed
	switch {
	case summary.NotRun && !o.hasFailedTests && (!hasExitCode && !summary.Failed && !strings.Contains(r.tail, "not found")):
		return unreadable // a filter may have dropped the lines of the tests that ran
	case summary.NotRun && !o.hasFailedTests && isCleanExit:
		return noTests
	case summary.NotRun && (!o.hasFailedTests || (!summary.Passed && len(summary.Failures) <= 1)):
		return notRun
	case o.hasFailedTests && !isCleanRunnerExit:
		return failed
	case summary.Passed && summary.Tests, isCleanExit && (summary.Passed || summary.HasPassText) && !summary.HasFailureText && !summary.Failed:
		if r.hasPassedTests = !r.isAdHoc; (isFailure || (summary.Failed && !isCleanExit)) && len(others) == 0 {
			return failed
		}
		if !r.isAdHoc {
			return passed
		}
	case len(others) == 0 && (isFailure || summary.Failed):
		return failed
	case isFailure || summary.Failed:
		return notRun // a command before it may have failed
	}
	return unreadable
}

// readToolOutcome returns the outcome of a compiler or a linter.
func (o *callOutput) readToolOutcome(r *run, hasExitCode bool, others []checkKind) outcome {
	summary := r.summary
	hasOwnFailure := !o.hasFailedTests && (summary.Failed || (hasExitCode && o.result.IsFailure()))
	switch {
	case summary.NotRun && !summary.Failed && !slices.Contains(others, tests):
		return notRun
	case hasExitCode && !o.result.IsFailure() && !summary.Failed:
		return passed
	case hasOwnFailure && !slices.ContainsFunc(others, func(kind checkKind) bool { return kind != tests && (kind >= lint || !summary.Failed) }):
		return failed
	case summary.Failed, hasOwnFailure, summary.HasFailureText, !summary.Passed && textutil.ContainsAny(r.tail, "error:", "Error:", "ERR"):
		return unreadable
	}
	return passed // a filter hid the exit code, and these programs print their errors
}

// endsInError reports whether a script of the session's own reported an error last, and no success, whatever its exit code.
func (r *run) endsInError() bool {
	lastLine := r.tail[strings.LastIndexByte(r.tail, '\n')+1:]
	return r.isAdHoc && !r.summary.HasPassText && !r.summary.Passed && (strings.Contains(lastLine, "ERROR:") || (r.summary.HasFailureText && strings.HasSuffix(r.tail, r.summary.Line)))
}

// hasMissingPrerequisite reports whether a run stopped before any test failed, for lack of a module, a service or a permission.
func (r *run) hasMissingPrerequisite() bool {
	return (r.kind == tests || !r.summary.Failed) && !textutil.ContainsAny(r.tail, " passed", " pass\n", " failed", "failures=", "--- FAIL") &&
		textutil.ContainsAny(r.tail, "No module named", "Cannot find module", "onnection refused", "ECONNREFUSED", "no such host", "ENOTFOUND", "not resolve host",
			"ead-only file system", "peration not permitted", "file or directory not found", " deselected in ", "directory not found", "does not contain main module")
}

// isStartFailure recognizes a shell that could not start a program or parse its source.
func isStartFailure(result transcript.Event) bool {
	code := result.ExitCode
	return (code != nil && (*code == 126 || *code == 127)) || (result.IsFailure() && len(result.Text) < maxTailBytes && textutil.ContainsAny(result.Text, "command not found", "syntax error near"))
}

// isTimeout recognizes the exit code of timeout(1), and a process that was killed.
func isTimeout(result transcript.Event) bool {
	return result.ExitCode != nil && (*result.ExitCode == 124 || *result.ExitCode == 137 || *result.ExitCode == 143 || *result.ExitCode < 0)
}

func extractTail(output string) string {
	output = strings.TrimSpace(output)
	lines := strings.Split(strings.ToValidUTF8(output[max(0, len(output)-maxTailBytes):], ""), "\n")
	lines = lines[max(0, len(lines)-tailLineCount):]
	for i := range lines {
		lines[i] = runner.StripANSI(lines[i])
	}
	return strings.Join(lines, "\n")
}

// truncateCommand returns the start of a command's first line.
func truncateCommand(command string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(command), "\n")
	return strings.ToValidUTF8(line[:min(len(line), maxCommandBytes)], "")
}

// readsOutputOf reports whether c reads the background job or the log file of r.
func (c call) readsOutputOf(r *run) bool {
	if callID, isJobExit := c.GetJobCallID(); isJobExit {
		return callID == r.jobCallID
	}
	isJobRead := r.isBackground && r.outcome == unreadable && (c.Tool == "write_stdin" || strings.Contains(strings.ToLower(c.Tool+string(c.Args)), "output"))
	return isJobRead || slices.ContainsFunc(r.logs, func(log string) bool { return strings.Contains(string(c.Args), path.Base(log)) })
}
