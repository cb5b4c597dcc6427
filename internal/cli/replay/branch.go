package replay

import (
	"context"

	"wardcouncil.io/ward/internal/diff"
	"wardcouncil.io/ward/internal/link"
)

// Branch describes the changes that the review of a branch covered. Paths are relative to the repository's root.
type Branch struct {
	// Base is the merge base's commit.
	Base  string        `json:"base"`
	Files []ChangedFile `json:"files"`
	// PolicyFiles are the changed files that configure the review itself.
	PolicyFiles []string `json:"policyFiles,omitempty"`
}

// ChangedFile is a file that differs from the merge base.
type ChangedFile struct {
	Path string `json:"path"`
	// Line is the start of its first hunk, or 0.
	Line int `json:"line,omitempty"`
	// Omission, if set, is why advisors were not shown its changes.
	Omission diff.Omission `json:"omitted,omitempty"`
}

// describeBranch lists inputs as reviewHost shows them to advisors. It takes the session's lease, so it must precede the review.
func describeBranch(ctx context.Context, reviewHost link.Host, session string, inputs []diff.Input) (*Branch, error) {
	acquired, err := reviewHost.AcquireLease(ctx, link.LeaseRequest{Session: session})
	if err != nil {
		return nil, err
	}
	changes, err := reviewHost.GetChanges(ctx, link.ChangesRequest{Lease: acquired.Lease})
	branch, isShown := &Branch{Files: []ChangedFile{}}, map[string]bool{}
	for _, file := range changes.Files {
		changed := ChangedFile{Path: file.Path, Omission: file.Omission}
		if len(file.Hunks) > 0 {
			changed.Line = file.Hunks[0].NewLine
		}
		branch.Files, isShown[file.Path] = append(branch.Files, changed), true
	}
	for _, input := range inputs {
		if !isShown[input.Path] && input.Status != diff.Deleted { // the old path of a rename is not listed
			branch.Files = append(branch.Files, ChangedFile{Path: input.Path, Omission: diff.Private})
		}
	}
	return branch, err
}
