package message

// Reasons for which the result of a check, or of one of its runs in a scratch copy, is unknown.
var (
	ResultTimedOut       = define1("result.timedOut", "timed out after {timeout}")
	ResultProgramMissing = define1("result.programMissing", "a program is missing: {line}")
	ResultConfined       = define1("result.confined", "the sandbox refused an operation: {line}")
	ResultNotStarted     = define1("result.notStarted", "could not start: {cause}")
	ResultFlaky          = define0("result.flaky", "failed, and then passed on a rerun")
	ResultReadWorktree   = define0("result.readWorktree", "the scratch copy used files of the live worktree")
	ResultScratchFails   = define0("result.scratchFails", "the check fails in a scratch copy of files on which it passes")
	ResultNotBuilt       = define1("result.notBuilt", "the tests do not build with that source: {line}")
	ResultIncomplete     = define0("result.incomplete", "the runner stopped before its last test")
	ResultNoEarlierTree  = define0("result.noEarlierTree", "there is no restore point from before the change")
)
