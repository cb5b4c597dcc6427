package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/text/transform"

	"wardcouncil.io/ward/internal/git"
	"wardcouncil.io/ward/internal/home"
	"wardcouncil.io/ward/internal/policy"
	"wardcouncil.io/ward/internal/restore"
	"wardcouncil.io/ward/internal/textutil"
)

// branchComparison is the difference between a merge base and the working tree.
type branchComparison struct {
	*restore.Comparison
	snapshotter *restore.Snapshotter
	baseCommit  string
	// baseProjectFiles are the merge base's manifests, in the form of policy.Project.Files.
	baseProjectFiles map[string]string
}

// compareWithMergeBase compares the working tree of root with the merge base of ref and HEAD. It writes only to
// scratchDir, which must exist for as long as the result is used.
func compareWithMergeBase(ctx context.Context, wardHome home.Dir, root, ref, scratchDir string) (branch branchComparison, err error) {
	output, err := git.Runner{Dir: root}.Run(ctx, "", "merge-base", "--end-of-options", ref, "HEAD")
	if err != nil {
		return branch, fmt.Errorf("find the merge base of %q and HEAD (a shallow clone may lack it): %w", ref, err)
	}
	branch.baseCommit, branch.snapshotter = strings.TrimSpace(output), restore.NewSnapshotter(root, string(wardHome), false)
	earlierDir, currentDir := scratchDir+"/earlier", scratchDir+"/current"
	if err := errors.Join(os.Mkdir(earlierDir, 0o700), os.Mkdir(currentDir, 0o700)); err != nil {
		return branch, err
	}
	earlier, earlierErr := branch.snapshotter.PreviewCommit(ctx, branch.baseCommit, getDefaultLimits(), earlierDir)
	current, err := branch.snapshotter.PreviewPoint(ctx, getDefaultLimits(), currentDir)
	if err := cmp.Or(earlierErr, err); err != nil {
		return branch, err
	}
	if branch.Comparison, err = branch.snapshotter.Compare(ctx, earlier, current); err != nil {
		return branch, err
	}
	entries, err := earlier.ListEntries(ctx, false)
	branch.baseProjectFiles = map[string]string{}
	for _, entry := range entries {
		if policy.IsProjectFile(entry.Path) {
			content, readErr := earlier.ReadBlob(ctx, entry.BlobID)
			text, decodeErr := io.ReadAll(transform.NewReader(strings.NewReader(string(content)), textutil.NewDecoder()))
			branch.baseProjectFiles[entry.Path], err = strings.ReplaceAll(string(text), "\r\n", "\n"), errors.Join(err, readErr, decodeErr)
		}
	}
	return branch, err
}
