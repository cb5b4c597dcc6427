package message

// Conditions of shared objects.
var (
	SharedAvailable       = define0("shared.available", "available to this team")
	SharedDependency      = define0("shared.dependency", "used only through other shared resources: this team's own cannot name it")
	SharedOverridden      = define1("shared.overridden", "overridden by this team's own {kind} of the same name")
	OverriddenByRequired  = define1("shared.overriddenByRequired", "not used: the required Advisor of the same name in namespace {namespace} overrides it")
	SelectorIgnored       = define0("shared.selectorIgnored", "valid, but spec.namespaceSelector is ignored outside the namespace of a cluster's manager")
	SharedSourceUnchecked = define0("shared.unchecked", "the shared object has not been checked yet")
	SkillValid            = define0("skill.valid", "available to the Advisors that list it in spec.skills")
)

// Reports of an advisor that the Council's maxAdvisors excludes.
var (
	OverLimitByDefault    = define1("advisor.overLimit", "does not run: the Council's maxAdvisors is {limit}, and other advisors take precedence")
	OverLimitInWorkspaces = define2("advisor.overLimitIn", "does not run in {count} of the workspaces: the Council's maxAdvisors is {limit}, and other advisors take precedence")
	OverLimitInTeams      = define2("advisor.overLimitInTeams", "the Council's maxAdvisors excludes it in {count} of the teams, such as {team}")
	NoticeOverLimit       = define2("notice.overLimit", "the Council's maxAdvisors is {limit}, so these advisors do not review this session: {advisors}")
)
