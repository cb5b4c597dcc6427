package review

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"wardcouncil.io/ward/internal/advice"
	"wardcouncil.io/ward/internal/link"
	"wardcouncil.io/ward/internal/message"
	"wardcouncil.io/ward/internal/model/chat"
)

// callResult is the result of one call of a model.
type callResult struct {
	link.ToolResult
	// refusalReason is set if the call may have held advice that was not submitted.
	refusalReason message.Message
	// isQuarantined is true if the call must not be sent back to the model.
	isQuarantined bool
}

func newRefusal(text string, reason message.Message) callResult {
	return callResult{ToolResult: link.ToolResult{Text: "Not filed: " + text + ".", IsError: true}, refusalReason: reason}
}

// runCall runs a call whose name is one of the request's tools. It returns an error only if the link has failed.
func (l *toolLoop) runCall(ctx context.Context, call chat.Call) (result callResult, err error) {
	if call.Name == adviseTool.Name {
		return l.runAdviseCall(ctx, call.Arguments)
	}
	switch arguments, parseErr := normalizeLookupArguments(call.Arguments); {
	case parseErr != nil:
		result.ToolResult = link.ToolResult{Text: parseErr.Error(), IsError: true}
	case call.Name == loadSkillTool.Name:
		result.ToolResult = loadSkill(l.job.skills, string(arguments))
	default:
		result.ToolResult, err = l.run.supervisor.host.CallTool(ctx, link.ToolRequest{Lease: l.run.supervisor.session.Lease, Name: call.Name, Arguments: arguments})
	}
	return result, err
}

func (l *toolLoop) runAdviseCall(ctx context.Context, arguments string) (combined callResult, err error) {
	items, parseErr := parseAdviseArguments(arguments)
	if parseErr != nil {
		combined = newRefusal(parseErr.Error(), message.AdviceMalformed.New())
		if errors.Is(parseErr, errNoteRequired) {
			combined.refusalReason = message.AdviceWithoutNote.New()
		}
		_, found := screenText(l.request, arguments)
		combined.isQuarantined = found != nil
		return combined, nil
	}
	for _, item := range items {
		result, err := l.submitItem(ctx, item)
		if err != nil {
			return combined, err
		}
		combined.Text = strings.TrimSpace(combined.Text + "\n" + result.Text)
		combined.IsError, combined.isQuarantined = combined.IsError || result.IsError, combined.isQuarantined || result.isQuarantined
		if result.refusalReason != nil {
			combined.refusalReason = result.refusalReason
		}
	}
	return combined, nil
}

func (l *toolLoop) submitItem(ctx context.Context, item adviceItem) (result callResult, err error) {
	run, draft := l.run, l.job.draft
	var noteHazard *hazard
	item.note.Text, noteHazard = screenText(l.request, item.note.Text)
	lesson, lessonHazard := screenText(l.request, item.lesson)
	if found := cmp.Or(noteHazard, lessonHazard); found != nil {
		if err := run.reporter.reportActivity(ctx, found.reason.New()); err != nil {
			return result, err
		}
	}
	if noteHazard != nil {
		result = newRefusal(noteHazard.notice, noteHazard.reason.New())
		result.isQuarantined = true
		return result, nil
	}
	// The lesson is saved before the note: a review that is repeated after a crash would not repeat a call whose note was stored.
	if result.isQuarantined = lessonHazard != nil; lesson == item.lesson {
		draft.setText(lesson)
	}
	if err := run.lessons.saveDraft(ctx, l.job); err != nil || item.isLessonOnly() {
		result.Text, l.hasAdvised = "Noted.", true
		return result, err
	}
	item.note.Evidence = citeRemovedLines(l.job.diff.files, item.note.Evidence)
	result.ToolResult, err = run.supervisor.host.SubmitNote(ctx, link.NoteRequest{
		Lease: run.supervisor.session.Lease, Advisor: run.config.Name, EndSeq: l.job.last.endSeq, Note: item.note, Closes: item.closes, ReviewID: l.id, Turn: l.turn,
	})
	if err != nil {
		return result, err
	}
	l.log.addFinding(result.FindingID)
	l.hasAdvised = l.hasAdvised || !result.IsError || result.FindingID != ""
	switch {
	case result.IsOverLimit && item.note.Severity == advice.Blocker:
		result.refusalReason = message.AdviceOverLimit.New()
	case result.IsError && result.FindingID == "" && item.closes == "" && item.note.Acceptance == "":
		result.refusalReason = message.Verbatim(result.Text)
	case result.FindingID != "" && !slices.Contains(l.acceptedTexts, item.note.Text):
		l.acceptedTexts = append(l.acceptedTexts, item.note.Text)
		if item.unknownSeverity != "" {
			result.IsError = true
			result.Text += fmt.Sprintf(" It is a concern, because of the unknown severity %q. Repeat it if it is a blocker.", item.unknownSeverity)
		}
	}
	draft.deriveFromNote(item.note, result.ToolResult)
	return result, run.lessons.saveDraft(ctx, l.job)
}
