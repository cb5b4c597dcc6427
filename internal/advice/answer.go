package advice

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"wardcouncil.io/ward/internal/message"
	"wardcouncil.io/ward/internal/textutil"
	"wardcouncil.io/ward/internal/transcript"
)

const (
	maxAnswerChars = 400
	// reasonPlaceholder stands for the reason in the instruction. An agent that only repeats the instruction has not answered.
	reasonPlaceholder = "REASON"
)

// answerPattern matches "f2 declined, because ..." at the start of a line or a sentence, with or without Markdown emphasis.
// The answer is a part of the agent's message, so it needs no tool, and no sandbox can block it.
var answerPattern = regexp.MustCompile("(?im)(?:^|[.!] )[ \t*_`\"'-]*(?:(?:ward|finding):? )?(f[0-9]+)[ *_`:]+declined([ *_`,:;.—–-]+(?:because\\b[ :]*)?)(\\S.*)")

// introducesReason reports whether separator, the text after "declined", makes a sentence about id an answer. Without
// this test, "F1 declined from 0.91 to 0.88" would answer f1. That name of a metric needs stronger evidence than an id.
func introducesReason(id, separator string) bool {
	hasBecause, hasPunctuation := strings.Contains(strings.ToLower(separator), "because"), strings.ContainsAny(separator, ",;.-")
	if strings.ContainsAny(separator, ":—–") {
		return true
	} else if id == "F1" {
		return hasBecause && hasPunctuation
	}
	return hasBecause || hasPunctuation
}

// HasAnswer reports whether an agent's message has the form of an answer to a finding.
func HasAnswer(text string) bool { return len(parseAnswers(text)) > 0 }

// answer is an agent's reason for declining the finding findingID.
type answer struct{ findingID, reason string }

func parseAnswers(text string) (answers []answer) {
	if !strings.Contains(text, "eclined") {
		return nil
	}
	for match := answerPattern.FindStringSubmatchIndex(text); match != nil; match = answerPattern.FindStringSubmatchIndex(text) {
		id, separator, reason := text[match[2]:match[3]], text[match[4]:match[5]], text[match[6]:match[7]]
		text = text[match[6]:]
		// The next answer may follow on the same line.
		if next := answerPattern.FindStringIndex(reason); next != nil {
			reason = reason[:next[0]]
		}
		if word := strings.Trim(reason, " \r.*_`\"'"); introducesReason(id, separator) && word != "" && word != reasonPlaceholder && word != "because" {
			answers = append(answers, answer{strings.ToLower(id), textutil.TruncateToLine(reason, maxAnswerChars)})
		}
	}
	return answers
}

// RecordAnswers stores the answers in an agent's message, and returns their findings. Only an active finding that the
// agent has received takes an answer, and only one. Its state does not change: closing it is up to its source or the user.
func (s *Store) RecordAnswers(text string) (answered []*Finding) {
	for _, given := range parseAnswers(text) {
		if f := s.Get(given.findingID); f != nil && f.IsActive() && (f.DeliveryCount > 0 || f.MessageID != "") && f.Answer == "" {
			f.Answer, f.IsAnswerUnseen = given.reason, true
			answered = append(answered, f)
		}
	}
	return answered
}

// TakeAnswerNotices returns a notice for each answer that the user has not been shown.
func (s *Store) TakeAnswerNotices() (notices []message.Message) {
	for _, f := range s.Findings {
		if f.IsAnswerUnseen {
			f.IsAnswerUnseen = false
			notices = append(notices, message.NoticeFindingAnswered.New(f.ID, f.summarize(80), f.Answer))
		}
	}
	return notices
}

// formatAnswerInstruction returns the line that follows findings in a message, or "" if none of them calls for an answer.
func formatAnswerInstruction(findings []*Finding) string {
	index := slices.IndexFunc(findings, func(f *Finding) bool { return f.Severity != Nit && f.Answer == "" })
	if index < 0 {
		return ""
	}
	return fmt.Sprintf("\n%s%s declined, because %s", transcript.AnswerInstruction, findings[index].ID, reasonPlaceholder)
}

// formatEnvelopeFooter is formatAnswerInstruction for envelopes, which do not show their ids.
func formatEnvelopeFooter(findings []*Finding) string {
	footer := formatAnswerInstruction(findings)
	if footer == "" || len(findings) == 1 {
		return footer
	}
	var ids []string
	for _, f := range findings {
		ids = append(ids, f.ID)
	}
	return "\nThese are " + strings.Join(ids, ", ") + "." + footer
}
