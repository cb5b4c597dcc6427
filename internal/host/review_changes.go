package host

import (
	"context"
	"path/filepath"
	"slices"

	"wardcouncil.io/ward/internal/diff"
	"wardcouncil.io/ward/internal/host/points"
	"wardcouncil.io/ward/internal/host/workspace"
	"wardcouncil.io/ward/internal/link"
	"wardcouncil.io/ward/internal/paths"
)

// These limits keep link.Changes below the link's message size, even if JSON escapes every byte.
const (
	maxChangesBytes = 2 << 20
	maxChangedFiles = 10_000
)

// reviewedDir is one of a session's shared directories, with its changes in a review's range.
type reviewedDir struct {
	path string
	// prefix precedes its files' paths in the diff. It is empty for the session's current directory.
	prefix    string
	files     *workspace.Workspace
	isVisible func(string) bool
	// changes is nil if the directory's restore points could not be compared.
	changes *points.RangeChanges
}

// GetChanges implements link.Host. The comparison runs without the session's lock.
func (r *ReviewService) GetChanges(ctx context.Context, request link.ChangesRequest) (result link.Changes, err error) {
	var target *session
	var dirs []*reviewedDir
	var agentDir string
	if err := r.stageWithLease(request.Lease, func(s *session) error {
		target, dirs, agentDir = s, s.openReviewedDirs(), s.state.getAgentDir()
		return nil
	}); err != nil {
		return result, err
	}
	for _, dir := range dirs {
		dir.isVisible = dir.files.NewVisibilityFilter()
		if r.env.BranchChanges != nil {
			result.IsBranch, dir.changes = true, &points.RangeChanges{IsComplete: true, Inputs: slices.Clone(r.env.BranchChanges)}
		} else if changes, err := target.points.CompareRange(ctx, dir.path, request, dir.isVisible); err == nil {
			dir.changes = &changes // after an error, the reviewer falls back to the edit calls
		}
	}
	// Consent may have been revoked during the comparison.
	target.read(func() {
		dirs = slices.DeleteFunc(dirs, func(dir *reviewedDir) bool { return !target.sharing.isDirShared(dir.path) })
	})
	result.Files = r.buildDiff(dirs)
	result.IsComplete = len(dirs) > 0 && dirs[0].prefix == "" && dirs[0].changes != nil && dirs[0].changes.IsComplete
	result.EditedFiles = map[string]link.EditedFile{}
	for _, path := range request.EditedPaths {
		if file := r.describeEditedFile(dirs, resolveAgainst(agentDir, path)); file != (link.EditedFile{}) {
			result.EditedFiles[path] = file
		}
	}
	return result, ctx.Err()
}

// openReviewedDirs returns the session's shared directories that still exist, the current one first.
func (s *session) openReviewedDirs() (dirs []*reviewedDir) {
	current := paths.ResolveSymlinks(s.state.getCurrentDir())
	if files, err := s.files.openForAdvisor(""); err == nil {
		dirs = append(dirs, &reviewedDir{path: current, files: files})
	}
	for _, path := range s.points.ListDirectories() {
		if path == current || !s.sharing.isDirShared(path) {
			continue
		}
		if files, err := s.files.openDir(path); err == nil {
			dirs = append(dirs, &reviewedDir{path: path, prefix: path + "/", files: files})
		}
	}
	return dirs
}

// buildDiff masks and compares the visible changes of dirs. Each version is masked whole, because a hunk may contain too
// little of a secret to detect it.
func (r *ReviewService) buildDiff(dirs []*reviewedDir) []diff.File {
	var files []diff.File
	isSeen := map[string]bool{} // one directory may contain another
	for _, dir := range dirs {
		if dir.changes == nil {
			continue
		}
		var inputs []diff.Input
		classifyByAttributes := dir.files.NewAttributeClassifier(dir.changes.Inputs)
		for _, input := range dir.changes.Inputs {
			if path := filepath.Join(dir.path, input.Path); dir.isVisible(input.Path) && !isSeen[path] {
				isSeen[path] = true
				inputs = append(inputs, dir.files.MaskInput(input, classifyByAttributes(input.Path)))
			}
		}
		for _, file := range diff.CompareFiles(inputs) {
			file.Path = r.env.sanitizer.MaskText(dir.prefix) + file.Path
			files = append(files, file)
		}
	}
	return diff.LimitSize(files, maxChangedFiles, maxChangesBytes)
}

// describeEditedFile classifies the absolute path of an edit call.
func (r *ReviewService) describeEditedFile(dirs []*reviewedDir, path string) (file link.EditedFile) {
	if len(dirs) > 0 {
		path = dirs[0].files.MapRecordedPath(path)
	}
	resolved := paths.ResolveSymlinks(path)
	if workspace.IsSecretPath(path) || workspace.IsSecretPath(resolved) || paths.Contains(paths.ResolveSymlinks(string(r.env.Home)), resolved) {
		return link.EditedFile{IsPrivate: true}
	}
	for _, dir := range dirs {
		relative, err := filepath.Rel(dir.path, resolved)
		switch {
		case err != nil || !filepath.IsLocal(relative) || relative == ".":
		case !dir.isVisible(relative):
			return link.EditedFile{IsPrivate: true}
		case file.Path == "" && dir.changes != nil && dir.changes.HoldsPath(relative):
			file.Path = r.env.sanitizer.MaskText(dir.prefix) + r.env.sanitizer.MaskText(relative)
			file.IsComplete = dir.changes.IsComplete
		}
	}
	return file
}
