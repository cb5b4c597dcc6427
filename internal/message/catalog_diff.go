package message

// Messages about the diff of a review.
var (
	DiffPartStarted = define2("review.diffPartStarted", "reviewing part {part} of {count} of a large diff")
	DiffOverLimit   = define1("review.diffOverLimit", "the diff exceeds its size limit, so these files were only listed: {paths}")
)
