package message

// The user's feedback on findings.
var (
	DeclineUndone            = define1("finding.declineUndone", "the user undid the decline of {id}")
	FindingDeclinedInProject = define1("finding.declinedInProject", "{id} repeats a finding that the user declined for this project")
	FindingRated             = define2("finding.rated", "the user rated {id} as {rating}")
)
