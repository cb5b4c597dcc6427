package advice

import (
	"slices"
	"strings"
	"time"

	"wardcouncil.io/ward/internal/advice/similarity"
	"wardcouncil.io/ward/internal/textutil"
)

const (
	maxAlternateTexts     = 4
	maxAlternateTextChars = 400
	// alsoSeparator precedes the text of each merged note in Finding.Note.
	alsoSeparator = "\nAlso: "
	// maxMergedTexts and maxMergedTextChars bound the "Also:" lines of a finding.
	maxMergedTexts     = 4
	maxMergedTextChars = 800
)

// mergeSubmission merges a duplicate note. The finding is delivered again only at a higher severity, with a new kind of
// child, or once more if it was resolved and now has new evidence.
func (f *Finding) mergeSubmission(submission Submission, now time.Time) Outcome {
	isNewSource := !slices.Contains(f.Sources, submission.Source)
	if isNewSource {
		f.Sources = append(f.Sources, submission.Source)
	}
	f.ClosedBy = slices.DeleteFunc(slices.Clone(f.ClosedBy), func(source string) bool { return source == submission.Source })
	f.addAlternateText(submission.Text)
	// The earlier text still applies, unless its lines have changed or the note says that it is the same point.
	earlierNote := f.Note
	keepsBothTexts := f.Key == "" && submission.Repeats != f.ID && !f.Recheck && (f.IsActive() || f.State == Shadow)
	hasRecurred := !f.IsActive() && f.State != Shadow && (f.DeliveryCount == 0 || (f.DeliveryCount < maxDeliveries && submission.Evidence != nil))
	switch {
	case f.State == Declined:
		return Refused
	case submission.Severity.IsAbove(f.Severity) || hasRecurred || f.addsChildTag(submission):
		if f.IsActive() && f.Severity.IsAbove(submission.Severity) {
			submission.Severity = f.Severity
		}
		f.applySubmission(submission, now)
		if keepsBothTexts {
			f.appendTexts(earlierNote)
		}
		if f.State != Shadow {
			f.State, f.MessageID, f.UserNotified, f.ClosedBy = Open, "", false, nil
		}
		return Escalated
	case f.Recheck:
		submission.Severity = f.Severity
		f.applySubmission(submission, now)
		return Confirmed
	case submission.Evidence != nil && (f.Evidence == nil || !f.Evidence.IsConfirmed() && submission.Evidence.IsConfirmed()):
		f.Evidence, f.CitedText = submission.Evidence, submission.CitedText
	}
	if keepsBothTexts {
		f.appendTexts(submission.Text)
	}
	return Repeat
}

func (f *Finding) addAlternateText(text string) {
	line := textutil.TruncateToLine(text, maxAlternateTextChars)
	if line != "" && text != f.GetPrimaryText() && !slices.Contains(f.AlternateTexts, line) && len(f.AlternateTexts) < maxAlternateTexts {
		f.AlternateTexts = append(f.AlternateTexts, line)
	}
}

// GetPrimaryText returns Note without the texts of merged notes.
func (f *Finding) GetPrimaryText() string {
	text, _, _ := strings.Cut(f.Note, alsoSeparator)
	return text
}

// appendTexts adds each text of note to Note as an "Also:" line, unless it nearly repeats one that is there.
func (f *Finding) appendTexts(note string) {
	for text := range strings.SplitSeq(note, alsoSeparator) {
		texts := strings.Split(f.Note, alsoSeparator)
		if text = textutil.TruncateToLine(text, maxMergedTextChars); text == "" || len(texts) > maxMergedTexts {
			continue
		}
		features := similarity.ExtractFeatures(text)
		if !slices.ContainsFunc(texts, func(known string) bool { return similarity.IsNearlyIdentical(features, f.getFeatures(known)) }) {
			f.Note += alsoSeparator + text
		}
	}
}

func (f *Finding) recordReply(source string, reply ReplyID) {
	if reply == (ReplyID{}) {
		return
	}
	if f.lastReplies == nil {
		f.lastReplies = map[string]ReplyID{}
	}
	f.lastReplies[source] = reply
}

// Retract records that source has closed the finding in reply, and returns the other sources that still support it.
// There are none if its cited lines have changed. isActive reports whether a source still reviews the session.
func (f *Finding) Retract(source string, reply ReplyID, isActive func(source string) bool) (supporters []string) {
	f.recordReply(source, reply)
	for _, other := range f.Sources {
		if other != source && !f.Recheck && !slices.Contains(f.ClosedBy, other) && isActive(other) {
			supporters = append(supporters, other)
		}
	}
	if len(supporters) > 0 && !slices.Contains(f.ClosedBy, source) {
		f.ClosedBy = append(slices.Clip(f.ClosedBy), source)
	}
	return supporters
}
