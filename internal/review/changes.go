package review

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"wardcouncil.io/ward/internal/diff"
	"wardcouncil.io/ward/internal/link"
	"wardcouncil.io/ward/internal/message"
)

// maxFileListSize bounds the list of all changed files, which each part of a split diff has.
const maxFileListSize = 3000

// jobDiff is what changed in a job's updates, and the part of it that one review gets.
type jobDiff struct {
	files []diff.File
	// isBranch is true if files is a branch under review, and isFromEdits if it may lack what commands have changed.
	isBranch, isFromEdits bool
	// text is the part with partIndex, from 0, as it is in the prompt. It is empty if nothing changed.
	text                 string
	partIndex, partCount int
}

// partProgress is how far the last attempt at a job got, so that a retry does not repeat the finished parts.
type partProgress struct {
	parts     []string
	doneCount int
	// inconclusive is the first error of a part that ended without a result.
	inconclusive error
	report       link.ProgressReport
}

// reviewInParts reviews job once for each part of its diff. A part without a result does not prevent the others.
func (r *workerRun) reviewInParts(ctx context.Context, job reviewJob) (link.ProgressReport, error) {
	var err error
	if job.diff, err = r.loadDiff(ctx, job); err != nil {
		return link.ProgressReport{}, err
	}
	parts := job.diff.renderParts(r.models.getSectionBudgets().getDiffCapacity(job.last.transcript))
	if !slices.Equal(parts, r.progress.parts) {
		r.progress = partProgress{parts: parts}
	}
	for progress := &r.progress; progress.doneCount < len(parts); progress.doneCount++ {
		job.diff.text, job.diff.partIndex, job.diff.partCount = parts[progress.doneCount], progress.doneCount, len(parts)
		if len(parts) > 1 {
			if err := r.reporter.reportActivity(ctx, message.DiffPartStarted.New(progress.doneCount+1, len(parts))); err != nil {
				return link.ProgressReport{}, err
			}
		}
		progress.report, err = r.reviewUpdates(ctx, job)
		if reviewErr, ok := errors.AsType[*reviewError](err); err != nil && (!ok || !reviewErr.tolerateOnce) {
			return progress.report, err
		} else if progress.inconclusive == nil {
			progress.inconclusive = err
		}
	}
	finished := r.progress
	r.progress = partProgress{}
	if skipped := slices.DeleteFunc(slices.Clone(job.diff.files), func(file diff.File) bool { return file.Omission != diff.OverLimit }); len(skipped) > 0 {
		return finished.report, newInconclusiveError(message.DiffOverLimit.New(diff.FormatPaths(skipped, maxLookupSize)))
	}
	return finished.report, finished.inconclusive
}

// loadDiff returns the host's diff of job, with the diffs of edit calls for the files that it does not cover.
func (r *workerRun) loadDiff(ctx context.Context, job reviewJob) (jobDiff, error) {
	edited := diff.CombineEdits(job.changes.edits)
	request := link.ChangesRequest{
		Lease: r.supervisor.session.Lease, AfterSeq: job.first.startSeq, EndSeq: job.last.endSeq,
		FirstWriteSeq: job.changes.firstWriteSeq, LastWriteSeq: job.changes.lastWriteSeq,
	}
	for _, file := range edited {
		request.EditedPaths = append(request.EditedPaths, file.Path)
	}
	var changes link.Changes
	if r.supervisor.session.CanDiff {
		var err error
		if changes, err = r.supervisor.host.GetChanges(ctx, request); err != nil {
			return jobDiff{}, err
		}
	}
	return jobDiff{files: mergeDiffs(changes, edited), isBranch: changes.IsBranch, isFromEdits: !changes.IsComplete && job.changes.hasCommands}, nil
}

// mergeDiffs adds to changes.Files each of edited that restore points have not captured.
func mergeDiffs(changes link.Changes, edited []diff.File) []diff.File {
	files := changes.Files
	for _, file := range edited {
		known := changes.EditedFiles[file.Path]
		index := slices.IndexFunc(changes.Files, func(other diff.File) bool { return other.Path == known.Path })
		switch {
		case known.IsPrivate:
			file.Omission, file.Hunks = diff.Private, nil
		case index < 0 && known.IsComplete:
			file = diff.File{Path: known.Path, Status: diff.Modified, Omission: diff.Reverted}
		case index < 0:
		case files[index].Omission == diff.External || files[index].Omission == diff.TooLarge:
		case known.IsComplete || files[index].Omission != "" || files[index].ContainsAdditions(file):
			continue
		}
		files = append(files, file)
	}
	return files
}

// renderParts renders the diff as elements of at most capacity. It returns at least one, which is empty if nothing changed.
func (d jobDiff) renderParts(capacity int) []string {
	measure := func(text string) int { return estimateSize(escapeWardTags(text)) }
	capacity -= tagOverhead
	var intro string
	if d.isFromEdits {
		intro = "From edit calls: what commands changed may be missing.\n"
	}
	pages := diff.Paginate(d.files, capacity, measure)
	if len(pages) > 1 {
		intro += "All changed files: " + diff.FormatPaths(d.files, min(maxFileListSize, capacity/8)) + "\n"
		pages = diff.Paginate(d.files, capacity-measure(intro), measure)
	}
	parts := make([]string, max(1, len(pages)))
	for index, page := range pages {
		var attributes string
		if len(pages) > 1 {
			attributes = renderAttribute("part", fmt.Sprintf("%d of %d", index+1, len(pages)))
		}
		parts[index] = wrapElement("diff", attributes, strings.TrimSuffix(intro+page, "\n"))
	}
	return parts
}
