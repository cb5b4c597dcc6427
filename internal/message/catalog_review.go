package message

// Changes of an advisor's state. In the activity feed they follow its name.
var (
	AdvisorWatching    = define0("advisor.watching", "is watching")
	AdvisorPaused      = define0("advisor.paused", "is paused")
	AdvisorDetached    = define0("advisor.detached", "no longer runs in this workspace")
	AdvisorRetrying    = define0("advisor.retrying", "has a failing model")
	AdvisorDegraded    = define0("advisor.degraded", "is degraded")
	AdvisorCoolingDown = define0("advisor.coolingDown", "is cooling down")
	AdvisorOverBudget  = define0("advisor.overBudget", "is over budget")
	AdvisorHalted      = define0("advisor.halted", "has halted")
	AdvisorNoModel     = define0("advisor.noModel", "has no model")
)

// Activity lines of reviews.
var (
	AdvisorJoined   = define1("review.joined", "joined after event {seq}")
	ReviewCompleted = define3("review.completed", "reviewed events {first} to {last} in {millis} ms")
	ReviewSkipped   = define1("review.skipped", "unreviewed: {cause}")
	RetryScheduled  = define3("review.retry", "retry {attempt} in {delay}: {cause}")
	CooldownStarted = define1("review.cooldown", "cooling down: {cause}")
	BacklogDropped  = define0("review.backlogDropped", "backlog dropped")
	HistoryReset    = define1("review.historyReset", "history reset: a digest replaces the updates before {update}")
	ContextOverflow = define1("review.contextOverflow", "context overflow: history reset to fit {size} tokens")
	SkillSkipped    = define2("review.skillSkipped", "skipped the skill {skill}: {cause}")
	ModelFailed     = define2("review.modelFailed", "Model {model} failed: {cause}")
	ModelSwitched   = define1("review.modelSwitched", "switched to Model {model}")
)

// Reasons for which an advisor does not review.
var (
	PausedInSession       = define0("review.paused", "paused in this session")
	DetachedFromWorkspace = define0("review.detached", "the advisor no longer runs in this workspace")
	ReviewsFailed         = define2("review.repeatedFailure", "{count} reviews failed in a row: {cause}")
	ProseReply            = define0("review.proseReply", "the model answers in prose and does not call the advise tool")
	NoVerdict             = define0("review.noVerdict", "the model returned no verdict")
	NoTurnsAllowed        = define0("review.noTurnsAllowed", "maxTurns allows no model call")
	TurnLimitReached      = define1("review.turnLimit", "the review reached the limit of {limit} turns without concluding")
	ReplyTruncated        = define0("review.replyTruncated", "the reply was truncated before it concluded: raise the Model's maxOutputTokens")
	PromptTooLarge        = define0("review.promptTooLarge", "the prompt does not fit the context window: use a larger model")
	RepeatedOverflow      = define1("review.repeatedOverflow", "the context window overflowed twice; correct contextWindow or use a larger model: {cause}")
	ProviderLimitReached  = define0("review.providerLimit", "the provider rejected a call for its quota or rate limit: see the manager's log")
	QuarantinedTool       = define0("quarantine.unknownTool", "a reply was quarantined: the model called a tool that it was not given")
	QuarantinedCommand    = define0("quarantine.destructiveCommand", "a call was quarantined: the model introduced a destructive command")
	QuarantinedInjection  = define0("quarantine.injection", "a call was quarantined: the model introduced instructions that would subvert the agent")
)

// Budgets. The cause of a budget that is reached is its limit.
var (
	SessionBudgetReached    = define1("budget.session", "session budget reached: the next request could exceed the limit of {cause}")
	DailyBudgetReached      = define1("budget.daily", "daily budget reached: the next request could exceed the Model's limit of {cause}")
	BudgetReservationFailed = define1("budget.reservationFailed", "cannot reserve from the Model's daily budget: {cause}")
	TokenLimit              = define1("budget.countLimit", "{count} tokens")
	CostLimit               = define1("budget.costLimit", "{cost} in cost")
	TokenAndCostLimit       = define2("budget.bothLimits", "{count} tokens or {cost} in cost")
)
