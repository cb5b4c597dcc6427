package points

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"wardcouncil.io/ward/internal/advice"
	"wardcouncil.io/ward/internal/restore"
)

const (
	maxRestoreCommandBytes = 3000
	maxNamedSkippedPaths   = 10
)

// BuildRewind returns the <rewind> element for note, or nil if note asks for none. Its error is for the advisor.
// The caller does not hold the lock.
func (t *Tracker) BuildRewind(ctx context.Context, note advice.Note) ([]advice.Child, error) {
	if strings.TrimSpace(note.RewindTo) == "" {
		return nil, nil
	}
	if text := strings.ToLower(note.Text); !strings.Contains(text, "do not repeat") || !strings.Contains(text, "keep") {
		return nil, errors.New(`with rewindTo, the note needs a "Do not repeat:" part and a "Keep (progress):" part`)
	}
	ctx, cancel := context.WithTimeout(ctx, diffTimeout)
	defer cancel()
	resolved, err := t.resolveRange(ctx, note.RewindTo, "")
	if err != nil {
		return nil, err
	}
	plan, err := resolved.directory.PlanRestore(ctx, resolved.from, resolved.to)
	if err != nil {
		return nil, err
	}
	// Advisors read findings too, so a finding names no file that is hidden from them.
	isVisible, mask, totalCount := resolved.files.NewVisibilityFilter(), t.registry.options.Text.MaskText, len(plan.Write)
	plan.Write = slices.DeleteFunc(plan.Write, func(change restore.Change) bool { return !isVisible(change.Path) })
	command := plan.BuildCommand(maxRestoreCommandBytes, func(path string) bool { return mask(path) == path })
	command.OverLimitCount += totalCount - len(plan.Write)
	if command.Command == "" && command.OverLimitCount+len(command.Skipped) == 0 {
		return nil, fmt.Errorf("every file of %s is as it was then, so there is nothing to rewind: choose an earlier point, or leave rewindTo out", resolved.from.ShortID())
	}
	return []advice.Child{{Tag: advice.TagRewind, Attribute: "point", Value: resolved.from.ID, Text: formatRewind(plan, command, mask)}}, nil
}

func formatRewind(plan *restore.Plan, command restore.Command, mask func(string) string) string {
	var lines []string
	if command.Command != "" {
		lines = append(lines, fmt.Sprintf("This brings files back as they were at restore point %s (%s). It deletes nothing, and leaves the index and HEAD alone. "+
			"First take out any path whose changes you mean to keep.", plan.Point.ShortID(), plan.Point.Label()), command.Command)
	}
	if skipped := (restore.Omissions{Count: len(command.Skipped), Named: command.Skipped}); skipped.Count > 0 {
		lines = append(lines, "Left out: "+mask(strings.Join(skipped.FormatLines(maxNamedSkippedPaths), ", "))+".")
	}
	if command.OverLimitCount > 0 {
		lines = append(lines, fmt.Sprintf("%d more files differ. `ward restore %s` previews them all for the user.", command.OverLimitCount, plan.Point.ShortID()))
	}
	if plan.Point.Omitted.Count > 0 {
		lines = append(lines, "The point does not hold: "+mask(strings.Join(plan.Point.Omitted.FormatLines(maxNamedOmissions), ", "))+".")
	}
	if len(plan.Retained) > 0 {
		lines = append(lines, fmt.Sprintf("Files added since stay (%d).", len(plan.Retained)))
	}
	return strings.Join(lines, "\n")
}
