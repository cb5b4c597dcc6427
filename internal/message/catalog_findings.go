package message

// Reasons for which a review's advice was not submitted.
var (
	AdviceRefused     = define1("advice.refused", "the model gave advice that Ward refused, and did not correct it: {cause}")
	AdviceMalformed   = define0("advice.malformed", "the arguments of advise are not a complete JSON object")
	AdviceWithoutNote = define0("advice.withoutNote", "a call of advise has no note")
	AdviceOverLimit   = define0("advice.overLimit", "a blocker exceeded the limit of findings for one review")
)
