package link

import "wardcouncil.io/ward/internal/diff"

// ChangesRequest requests the diff of the events in (AfterSeq, EndSeq].
type ChangesRequest struct {
	Lease    Lease `json:"lease"`
	AfterSeq int64 `json:"after"`
	EndSeq   int64 `json:"through"`
	// FirstWriteSeq and LastWriteSeq are the first and the last event of the calls that may have changed files, or 0.
	FirstWriteSeq int64 `json:"firstWrite,omitempty"`
	LastWriteSeq  int64 `json:"lastWrite,omitempty"`
	// EditedPaths are the files that edit calls name.
	EditedPaths []string `json:"editedPaths,omitempty"`
}

// Changes is the host's diff for a review. It is masked, and has no private file.
type Changes struct {
	Files []diff.File `json:"files,omitempty"`
	// IsComplete is true if Files has every change of the current directory. It is false if restore points are off, missing or late.
	IsComplete bool `json:"complete,omitempty"`
	// IsBranch is true if Files is a branch under review, rather than an agent's work.
	IsBranch bool `json:"branch,omitempty"`
	// EditedFiles is keyed by ChangesRequest.EditedPaths. It has no entry for a visible file that no restore point holds.
	EditedFiles map[string]EditedFile `json:"editedFiles,omitempty"`
}

// EditedFile is what the host knows of a path in an edit call.
type EditedFile struct {
	// Path is the name that the file has in Changes.Files if it has changed. It is empty if IsPrivate is set.
	Path      string `json:"path,omitempty"`
	IsPrivate bool   `json:"private,omitempty"`
	// IsComplete is Changes.IsComplete for the file's directory.
	IsComplete bool `json:"complete,omitempty"`
}
