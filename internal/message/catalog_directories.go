package message

// Messages about the directories that a session follows its agent into.
var (
	DirectoryFollowed  = define1("directory.followed", "followed the agent into {directory}")
	DirectoryNotShared = define0("directory.notShared", "the agent worked in a directory that is not shared with the cluster")
)

// Notices of data that was destroyed without being saved, and their reasons.
var (
	NoticeUnsaved     = define2("notice.unsaved", "{path} was deleted or overwritten, and no restore point holds it: {cause}")
	NoticeMoreUnsaved = define1("notice.moreUnsaved", "{count} more paths were deleted or overwritten that no restore point holds")
	UnsavedWhileDown  = define0("unsaved.whileDown", "the call ran while Ward was down")
)
