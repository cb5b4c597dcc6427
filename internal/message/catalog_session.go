package message

// Activity lines of a session and its findings.
var (
	SessionStarted      = define2("session.started", "{agent} started in {directory}")
	SessionResumed      = define0("session.resumed", "resumed")
	SessionEnded        = define0("session.ended", "ended")
	FindingSubmitted    = define4("finding.submitted", "{outcome} {id} ({severity}): {note}")
	FindingSummary      = define3("finding.summary", "{sources} ({severity}): {note}")
	FindingStateChanged = define2("finding.stateChanged", "{id} is {state}")
	FindingRechecked    = define2("finding.rechecked", "{id} is {state}: its lines changed and it was not reported again")
	FindingDeclined     = define1("finding.declined", "the user declined {id}")
	ClaimEvaluated      = define1("verdict.claim", "the claim of success is {verdict}")
	TurnGraded          = define3("verdict.turn", "graded turn {turn} as {verdict}. {advice}")
)

// Activity lines of deliveries and gates.
var (
	DeliverySent            = define2("delivery.sent", "sent by {channel}: {cause}")
	DeliverySentByHook      = define1("delivery.sentByHook", "sent by a hook: {cause}")
	DeliveryConfirmed       = define1("delivery.confirmed", "{id} reached the agent")
	TurnContinued           = define1("delivery.turnContinued", "continued the turn: {cause}")
	GoalKeptOpen            = define1("delivery.goalKeptOpen", "kept the goal open: {cause}")
	FailedTurnRetried       = define1("delivery.failedTurnRetried", "Continuing the failed turn (retry {attempt})")
	CallDenied              = define2("gate.denied", "{id} denied a call of {tool}")
	CallDeniedWithoutPrompt = define2("gate.deniedWithoutPrompt", "{id} denied a call of {tool}, because the agent cannot prompt the user")
	CallPrompted            = define2("gate.prompted", "{id} asked the user about a call of {tool}")
	CallBlocked             = define3("gate.blocked", "{id} blocked a call of {tool} ({mode})")
)

// Reasons for which the host has unreviewed work.
var (
	EventLimitReached     = define1("session.eventLimit", "the session has reached the limit of {limit} events: start a new one")
	ReviewPending         = define1("session.reviewPending", "not yet: {cause}")
	WorkspaceNotShared    = define0("cluster.notShared", "this workspace is not shared with the cluster: see `ward allow`")
	NoManagerAttached     = define0("cluster.noManager", "no manager has attached to this session yet")
	ClusterUnreachable    = define1("cluster.unreachable", "the cluster is unreachable: {cause}")
	ClusterAPIUnavailable = define1("cluster.apiUnavailable", "the cluster's API is unavailable: {cause}")
	SessionWriteFailed    = define1("cluster.sessionWriteFailed", "cannot write the Session: {cause}")
)

// Notices for the user at the end of a turn.
var (
	NoticeFinding            = define2("notice.finding", "{id} {cause}")
	NoticeReviewTimedOut     = define1("notice.reviewTimedOut", "this turn is unreviewed so far: its review took over {timeout}")
	NoticeAdvisorSkippedWork = define2("notice.advisorSkippedWork", "{advisor} left work unreviewed: {cause}")
	NoticeWorkUnreviewed     = define1("notice.workUnreviewed", "work is left unreviewed: {cause}")
	NoticePointMissed        = define1("notice.pointMissed", "a call ran with no restore point before it: {cause}")

	// Installed shims of earlier releases de-duplicate this notice by its English text.
	NoticeCannotReview = define3("notice.cannotReview", "advisor {advisor} cannot review ({state}): {cause}")
)
