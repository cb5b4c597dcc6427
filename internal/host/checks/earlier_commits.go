package checks

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"wardcouncil.io/ward/internal/check"
	"wardcouncil.io/ward/internal/git"
	"wardcouncil.io/ward/internal/restore"
	"wardcouncil.io/ward/internal/transcript"
)

// findCommittedEarlier returns the paths whose current content came from commits that predate the request, as after a pull,
// a merge or a change of branch. It returns none if no protected path has changed, or if git cannot tell.
func (s *stop) findCommittedEarlier(ctx context.Context) map[string]bool {
	if !slices.ContainsFunc(s.files, func(file transcript.FileChange) bool { return s.isProtected(file.Path) }) {
		return nil
	}
	runner, startTime := git.Runner{Dir: s.dir}, fmt.Sprintf("%d +0000", s.log.requestTime.Unix())
	startCommit := "HEAD@{" + startTime + "}"
	moved, err := runner.Run(ctx, "", "diff-tree", "-r", "-z", "--relative", startCommit, "HEAD")
	if err != nil || moved == "" {
		return nil
	}
	authored, err := runner.Run(ctx, "", "log", "-z", "--format=", "--name-only", "--no-renames", "--no-show-signature", "--relative", "-c",
		"--since="+startTime, startCommit+"..HEAD")
	if err != nil {
		return nil
	}
	entries, err := s.timeline.Current.ListEntries(ctx, true)
	if err != nil {
		return nil
	}
	blobIDs := map[string]string{}
	for _, entry := range entries {
		blobIDs[entry.Path] = entry.BlobID
	}
	paths := map[string]bool{}
	// Each change is ":MODE MODE OLD_ID NEW_ID STATUS" and a path.
	for change := range slices.Chunk(git.SplitRecords(moved), 2) {
		if fields := strings.Fields(change[0]); len(change) == 2 && len(fields) == 5 {
			blobID, exists := blobIDs[change[1]]
			paths[change[1]] = blobID == fields[3] || !exists && fields[4] == "D"
		}
	}
	for _, path := range git.SplitRecords(authored) {
		delete(paths, strings.TrimLeft(path, "\n"))
	}
	return paths
}

// findAdoptedCommit returns the newest commit that predates startTime, and that a change of branch, a pull, a merge or a
// rebase has since put in dir's HEAD. It also returns the paths that this changed. commit is "" if there is none.
func findAdoptedCommit(ctx context.Context, dir string, startTime time.Time) (commit string, changedPaths []string) {
	runGit := func(args ...string) string {
		output, _ := git.Runner{Dir: dir}.Run(ctx, "", args...) // after an error, no commit counts as adopted
		return strings.TrimSpace(output)
	}
	start, head, _ := strings.Cut(runGit("rev-parse", fmt.Sprintf("HEAD@{%d +0000}", startTime.Unix()), "HEAD"), "\n")
	if start == head || head == "" {
		return "", nil
	}
	until, base := fmt.Sprintf("--until=%d +0000", startTime.Unix()-1), start
	if commit = runGit("rev-list", "-1", until, head, "--not", start); commit != "" && runGit("merge-base", start, head) == start {
		base = runGit("merge-base", start, commit) // HEAD still has the changes of start
	} else if commit == "" && runGit("merge-base", start, head) != start && runGit("branch", "--contains", start) != "" {
		commit = runGit("rev-list", "-1", until, head) // an older branch. After a reset, no branch has start
	}
	if commit == "" {
		return "", nil
	}
	return commit, git.SplitRecords(runGit("diff-tree", "-r", "-z", "--name-only", "--no-renames", base, commit))
}

// overlayTree is a tree in which some paths are as in another.
type overlayTree struct {
	base, overlay check.Tree
	isOverlaid    map[string]bool
}

// applyAdoptedCommit returns baseline with the changes of the commits that the request has adopted, so that their failures
// and their changes to tests are not the agent's. The caller must call release.
func (j *job) applyAdoptedCommit(ctx context.Context) (baseline check.Tree, release func()) {
	commit, changedPaths := findAdoptedCommit(ctx, j.root, j.requestTime)
	if len(changedPaths) == 0 {
		return j.baseline, func() {}
	}
	scratch, err := check.CreateScratch()
	if err != nil {
		return j.baseline, func() {} // the runs report the error
	}
	adopted, err := j.timeline.PreviewCommit(ctx, commit, scratch.Dir)
	if err != nil {
		return j.baseline, scratch.Remove
	}
	tree := overlayTree{base: j.baseline, overlay: adopted, isOverlaid: map[string]bool{}}
	for _, path := range changedPaths {
		tree.isOverlaid[path] = true
	}
	return tree, scratch.Remove
}

func (t overlayTree) TreeID() string { return t.base.TreeID() + "+" + t.overlay.TreeID() }

func (t overlayTree) ListEntries(ctx context.Context, includePrivate bool) ([]restore.Entry, error) {
	entries, baseErr := t.base.ListEntries(ctx, includePrivate)
	overlaid, err := t.overlay.ListEntries(ctx, includePrivate)
	entries = slices.Concat(
		slices.DeleteFunc(entries, func(entry restore.Entry) bool { return t.isOverlaid[entry.Path] }),
		slices.DeleteFunc(overlaid, func(entry restore.Entry) bool { return !t.isOverlaid[entry.Path] }),
	)
	slices.SortFunc(entries, func(a, b restore.Entry) int { return strings.Compare(a.Path, b.Path) })
	return entries, errors.Join(baseErr, err)
}

func (t overlayTree) ReadBlob(ctx context.Context, blobID string) ([]byte, error) {
	if content, err := t.base.ReadBlob(ctx, blobID); err == nil {
		return content, nil
	}
	return t.overlay.ReadBlob(ctx, blobID)
}

func (t overlayTree) Export(ctx context.Context, directory string, options restore.ExportOptions) error {
	export := func(tree check.Tree, isOverlay bool) error {
		return tree.Export(ctx, directory, restore.ExportOptions{IncludePrivate: options.IncludePrivate, Filter: func(path string) bool {
			return t.isOverlaid[path] == isOverlay && (options.Filter == nil || options.Filter(path))
		}})
	}
	return errors.Join(export(t.base, false), export(t.overlay, true))
}
