package message

// Reasons for which a Model cannot be called.
var (
	ModelNotFound        = define1("model.notFound", `Model "{model}" does not exist`)
	DefaultModelNotFound = define1("model.defaultNotFound", `Model "{model}", the Council's defaultModel, does not exist`)
	ModelNotChecked      = define1("model.notChecked", `Model "{model}" has not been checked yet`)
	ModelUnusable        = define2("model.unusable", `Model "{model}": {cause}`)
	ModelKeyUnavailable  = define2("model.noKey", `the Model "{model}" has no key: {cause}`)
	VariableNotSet       = define1("model.variableNotSet", "variable {name} is not set in Ward's environment: set it and run `ward restart`, or use apiKey.file")
	KeyFileUnreadable    = define1("model.fileUnreadable", "cannot read the key file: {cause}")
	NoModelConfigured    = define0("model.notConfigured", "no Model is configured, and this session's agent cannot make model calls for Ward: run `ward init`, or set the Advisor's model or the Council's defaultModel")
	HostLacksProvider    = define1("model.hostLacksProvider", "this session's host does not support provider {provider}: upgrade Ward on it")
	ProviderNotAllowed   = define1("model.providerNotAllowed", "provider {provider} is not allowed to use your login: run `ward allow provider {provider}`")
	ProgramNotOnPath     = define1("model.programNotOnPath", "{program} is not on Ward's PATH: install it, and run `ward restart`")
)

// Conditions of a Model that can be called.
var (
	FallbacksNotFound = define1("model.fallbacksNotFound", "usable, but these fallbacks do not exist: {models}")
	FallbackInUse     = define1("model.fallbackInUse", "a live session has switched to the fallback {model}")
	ModelNotCalled    = define0("model.notCalled", "configured, not called yet")
	ModelHealthy      = define0("model.healthy", "no live session reports an error")
)

// Conditions of an Advisor.
var (
	AdvisorReady           = define0("advisor.ready", "ready to review")
	AdvisorManual          = define0("advisor.manual", "off, except in Workspaces that enable it")
	AdvisorSuspended       = define0("advisor.suspended", "suspended: it reviews nothing")
	CouncilDisabled        = define0("advisor.councilDisabled", "the Council is disabled: no reviews run")
	SkillsNotBuiltIn       = define1("advisor.workspaceSkills", "ready; loads these skills from each workspace's .ward or .agents/skills, if present: {skills}")
	UnhealthyInSessions    = define4("advisor.unhealthy", "{state} in {count} of {total} live sessions: {cause}")
	UnhealthyInLastSession = define2("advisor.unhealthyLast", "{state} in its last session: {cause}")
)

// Reasons for which an advisor does not run in a workspace.
var (
	PlacementCouncilOff = define0("placement.councilOff", "Ward is disabled")
	PlacementSuspended  = define0("placement.suspended", "off")
	PlacementDisabled   = define0("placement.disabled", "disabled here")
	PlacementOutOfScope = define0("placement.outOfScope", "not in this workspace")
	PlacementOverLimit  = define0("placement.overLimit", "over the limit of advisors per session")
)
