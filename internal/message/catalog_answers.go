package message

// An agent's answer to a finding, and a command that it was refused.
var (
	FindingAnswered       = define2("finding.answered", "the agent declined {id}, because {reason}")
	NoticeFindingAnswered = define3("notice.findingAnswered", "the agent declined {id} ({cause}), because {reason}")
	UserCommandRefused    = define1("gate.userCommandRefused", "refused the agent's call of {command}, which is for the user to run")
)
