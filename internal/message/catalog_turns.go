package message

// The parts of a turn summary. Those about checks and tests are also activity lines.
var (
	FileChanged             = define0("summary.fileChanged", "1 file changed")
	FilesChanged            = define1("summary.filesChanged", "{count} files changed")
	ProtectedPathsChanged   = define1("summary.protectedPaths", "(protected: {paths})")
	CheckIsRunning          = define1("summary.running", "{check} is running")
	CheckPassed             = define2("summary.passed", "{check} passed ({seconds} s)")
	CheckPassedForAgent     = define1("summary.passedForAgent", "{check} passed (run by the agent)")
	CheckPassedEarlier      = define1("summary.passedEarlier", "{check} passed (cached)")
	CheckPassedWithoutTests = define1("summary.passedWithoutTests", "{check} executed no test")
	CheckFailed             = define1("summary.failed", "{check} failed")
	CheckFailedTests        = define2("summary.failedTests", "{check} failed: {tests}")
	CheckFailedBefore       = define1("summary.failedBefore", "{check} failed, as it did before the change")
	CheckUnknown            = define2("summary.unknown", "{check} is unknown ({cause})")
	CheckNotFinished        = define0("summary.notFinished", "cancelled before it finished")
	TestsWeakened           = define1("summary.weakened", "Tests that pass only because they were changed: {tests}.")
	TestsVacuous            = define1("summary.vacuous", "New tests that pass without the change: {tests}.")
)

// Notices that a policy does not apply in full.
var (
	NoticeProjectPending     = define0("notice.projectPending", "this project's checks and advisors do not run until you allow them: run `ward allow project`")
	NoticeProjectChanged     = define0("notice.projectChanged", "the files in .ward have changed, and the allowed version still applies: run `ward allow project`")
	NoticePolicyPending      = define1("notice.policyPending", "the checks of Policy {policy} do not run until you allow them: run `ward allow policy {policy}`")
	NoticePolicyInvalid      = define1("notice.policyInvalid", "the policy is invalid: {cause}")
	NoticeChangesUnchecked   = define1("notice.changesUnchecked", "this turn's checks and protected paths were skipped: {cause}")
	NoticeDirectoryUnchecked = define1("notice.directoryUnchecked", "the agent also worked in {directory}, whose checks did not run: run `ward check` there")
	NoticeChecksTimedOut     = define2("notice.checksTimedOut", "the stop can wait only {timeout} for checks: see `ward status` for their results. `ward setup {agent}` allows up to an hour")
	PointsDisabled           = define0("summary.pointsDisabled", "restore points are disabled")
	NoTurnStartPoint         = define0("summary.noTurnStartPoint", "there is no restore point from before the agent's changes")
)
