package message

// Activity lines of restore points.
var (
	PointCreated     = define2("point.created", "created {id} ({cause})")
	PointPruned      = define1("point.pruned", "deleted {id} to stay within the quota")
	PointMissed      = define1("point.missed", "missed a restore point: {cause}")
	PathOmitted      = define2("point.pathOmitted", "restore points omit {path} ({cause})")
	MorePathsOmitted = define1("point.morePathsOmitted", "restore points omit {count} more paths")
)

// Reasons for which a restore point is missed. Advisors read their English text in a tool result, so it is part of a prompt.
var (
	PointTimedOut  = define1("point.timedOut", "it was not ready within {timeout}")
	PointQueueFull = define1("point.queueFull", "earlier points of {directory} are still being taken")
)

// Reasons for which a restore point is created or retained.
var (
	PointAtSessionStart     = define0("point.sessionStart", "session start")
	PointAtTurnStart        = define0("point.turnStart", "turn start")
	PointAtTurnEnd          = define0("point.turnEnd", "turn end")
	PointBeforeTool         = define1("point.beforeTool", "before {tool}")
	PointForComparison      = define0("point.comparison", "for a comparison")
	PointOnRequest          = define0("point.onRequest", "on request")
	PointLate               = define1("point.late", "late: requested as \"{cause}\", but may include later changes")
	PointBaseline           = define0("point.baseline", "baseline")
	PointAccepted           = define0("point.accepted", "accepted")
	PointBeforeRiskyCommand = define0("point.beforeRiskyCommand", "before a risky command")
	PointBeforeRestore      = define0("point.beforeRestore", "before a restore")
	PointCited              = define0("point.cited", "cited by a finding")
)

// Reasons for which a restore point omits a path.
var (
	OmittedTooLarge         = define0("omission.tooLarge", "untracked, and over the size limit")
	OmittedCredential       = define0("omission.sensitive", "untracked, and may contain a credential")
	OmittedHiddenCredential = define0("omission.hiddenSensitive", "changes are hidden from git, and may contain a credential")
	OmittedOverQuota        = define0("omission.overQuota", "untracked, and over the quota")
	OmittedUnreadable       = define0("omission.unreadable", "cannot be read")
	OmittedUnconverted      = define0("omission.unconverted", "git cannot stage the file, for example because its filter fails")
	OmittedInvalidName      = define0("omission.invalidName", "git rejects the name")
	OmittedSubmodule        = define0("omission.submodule", "a submodule, whose content is not included")
	OmittedNestedRepository = define0("omission.nestedRepository", "a nested repository, whose content is not included")
)
