package message

// Activity lines of the storage of restore points.
var (
	PointsMigrated = define1("point.migrated", "moved {count} restore points to Ward's private store")
	PointsRepaired = define2("point.repaired", "removed {pointCount} corrupt restore points and {objectCount} corrupt git objects")
)

// Reasons for which a restore point does not hold a path that it does not list as omitted.
var (
	OmittedLargeIgnoredDirectory = define0("omission.largeIgnoredDirectory", "ignored, and in a directory that is over the size limit")
	OmittedGitDirectory          = define0("omission.gitDirectory", "a git directory")
	OmittedGenerated             = define0("omission.generated", "ignored dependencies or build output")
	OmittedTimedOut              = define0("omission.timedOut", "could not be saved in time")
	OmittedOutsideDirectory      = define0("omission.outsideDirectory", "outside the workspace")
)
