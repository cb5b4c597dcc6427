package message

// Reasons for which a restore point is created or retained so that a turn can be undone.
var (
	PointAfterCall       = define0("point.afterCall", "after a tool call")
	PointFirstOfTurn     = define0("point.firstOfTurn", "first of a turn")
	PointHoldsOthersWork = define0("point.othersWork", "holds someone else's changes")
)

// NoticePointsPruned reports that the quota has forced the deletion of points that retention protects.
var NoticePointsPruned = define1("notice.pointsPruned", "to stay within restorePoints.quota, Ward deleted restore points ({count}) that held "+
	"the start of a turn or the only copy of changes that the agent did not make, so ward undo may be unable to restore those files")
