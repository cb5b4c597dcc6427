package checks

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"wardcouncil.io/ward/internal/evidence/runner"
	"wardcouncil.io/ward/internal/evidence/shell"
	"wardcouncil.io/ward/internal/paths"
	"wardcouncil.io/ward/internal/textutil"
	"wardcouncil.io/ward/internal/transcript"
)

const (
	maxAgentRuns       = 16
	maxRunCommandBytes = 16 << 10
	maxRunOutputBytes  = 32 << 10
)

// agentRun is a shell command of the agent. It has finished if resultSeq is set.
type agentRun struct {
	callID, command, dir string
	callSeq, resultSeq   int64
	hasReturned          bool
	exitCode             int
	output               string
}

// agentRuns holds the agent's newest shell commands, oldest first.
type agentRuns []agentRun

func (r *agentRuns) add(run agentRun) {
	if len(run.command) <= maxRunCommandBytes {
		*r = slices.Delete(append(*r, run), 0, max(0, len(*r)+1-maxAgentRuns))
	}
}

// observeResult returns the run that result belongs to. The run stays unfinished if result has no exit code, or was interrupted.
func (r agentRuns) observeResult(result transcript.Event) (run agentRun, isFound bool) {
	for index, run := range slices.Backward(r) {
		if run.callID != result.ID || run.hasReturned {
			continue
		}
		if r[index].hasReturned = true; result.ExitCode != nil && (*result.ExitCode != 0 || !result.IsError) {
			r[index].resultSeq, r[index].exitCode = result.Seq, *result.ExitCode
			r[index].output = textutil.TruncateMiddle(result.Text, maxRunOutputBytes)
		}
		return run, true
	}
	return run, false
}

// mayContinue reports whether the command may still be running after result: in the agent's background, or in the shell's.
func (r agentRun) mayContinue(result transcript.Event) bool {
	return result.ExitCode == nil && !result.IsError || strings.Contains(strings.ReplaceAll(r.command, "&&", ""), "&") &&
		slices.ContainsFunc(listPrograms(r.command, r.dir), func(command shell.Command) bool { return command.Background })
}

// matchedRun is a run of the agent that shows a check's result.
type matchedRun struct {
	agentRun
	// isAfterOthers is true if other commands came first, so the check saw the files as the call left them.
	isAfterOthers bool
}

// findLast returns the last finished run of command in the directory root. It may be the start or the end of a list
// that succeeded. In the middle of one it could have seen other files, as between `git stash` and `git stash pop`.
func (r agentRuns) findLast(command, root string) (matchedRun, bool) {
	expected := listPrograms(command, root)
	for _, run := range slices.Backward(r) {
		if run.resultSeq == 0 || len(expected) == 0 {
			continue
		}
		run = run.removeOutputFilter()
		programs := listPrograms(run.command, run.dir)
		switch extraCount := len(programs) - len(expected); {
		case extraCount < 0 || strings.TrimSpace(run.command) != strings.TrimSpace(command) && (!isPlainList(run.command) || !isPlainList(command)):
		case extraCount == 0 && slices.EqualFunc(programs, expected, isSameInvocation):
			return matchedRun{agentRun: run}, true
		case run.exitCode != 0:
		case slices.EqualFunc(programs[:len(expected)], expected, isSameInvocation):
			return matchedRun{agentRun: run}, true
		case slices.EqualFunc(programs[extraCount:], expected, isSameInvocation):
			return matchedRun{run, true}, true
		}
	}
	return matchedRun{}, false
}

// removeOutputFilter returns r without a final `| tail` or `| head`, if its output shows that the filtered command
// passed. Otherwise it returns r, whose hidden exit code matches no check.
func (r agentRun) removeOutputFilter() agentRun {
	match := outputFilterPattern.FindStringSubmatch(r.command)
	if match == nil || r.exitCode != 0 || !runner.EndsInPassingSummary(r.output) {
		return r
	}
	// head shows the end only of an output that is shorter than its limit. An agent may drop blank lines at both ends.
	const maxDroppedLines = 4
	limit, _ := strconv.Atoi(cmp.Or(match[3], "10"))
	if match[2] != "head" || strings.Count(r.output, "\n")+maxDroppedLines < limit {
		r.command = match[1]
	}
	return r
}

// outputFilterPattern matches a command whose errors go through the filter too, since wrappers report a failure there.
var outputFilterPattern = regexp.MustCompile(`(?s)^(.*2>&1)\s*\|\s*(tail|head)(?: +-(?:n ?)?(\d{1,6}))?\s*$`)

// isPlainList reports whether source is sure to run each of its commands if it succeeds, all in the same environment.
// Activating a virtualenv is allowed, since the check is meant to run in it.
func isPlainList(source string) bool {
	file, err := syntax.NewParser().Parse(strings.NewReader(source), "")
	if err != nil {
		return false
	}
	isPlain := true
	syntax.Walk(file, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Stmt:
			isPlain = isPlain && !node.Negated && !node.Background
		case *syntax.BinaryCmd:
			isPlain = isPlain && node.Op != syntax.OrStmt
		case *syntax.CallExpr:
			isActivation := len(node.Args) == 2 && strings.HasSuffix(node.Args[1].Lit(), "/bin/activate")
			isPlain = isPlain && len(node.Args) > 0 && (isActivation || !shellBuiltins[node.Args[0].Lit()])
		case syntax.Command:
			isPlain = false
		}
		return isPlain
	})
	return isPlain
}

// shellBuiltins change how later commands run, or whether they do.
var shellBuiltins = shell.NewSet(". source alias eval exec exit return set trap ulimit unset")

// listPrograms returns the simple commands of source without cd, whose effect is in their Dir.
func listPrograms(source, dir string) []shell.Command {
	commands, _, err := shell.Parse(source, dir)
	if err != nil {
		return nil
	}
	return slices.DeleteFunc(commands, func(command shell.Command) bool { return command.Name == "cd" })
}

func isSameInvocation(a, b shell.Command) bool {
	return a.Path == b.Path && slices.Equal(a.Args, b.Args) && slices.Equal(a.Env, b.Env) && a.Input == b.Input &&
		a.ExitCodeHidden == b.ExitCodeHidden && a.Background == b.Background && a.Remote == b.Remote &&
		slices.Equal(a.Writes, b.Writes) && paths.ResolveSymlinks(a.Dir) == paths.ResolveSymlinks(b.Dir)
}
