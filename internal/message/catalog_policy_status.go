package message

// Conditions of a Policy.
var (
	PolicyValid           = define0("policy.valid", "in force")
	PolicyValidWithChecks = define1("policy.validWithChecks", "in force; its checks run for each user who has run `ward allow policy {name}`")
	PolicySuspended       = define0("policy.suspended", "suspended")
)
