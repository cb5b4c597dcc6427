package evidence

import (
	"encoding/json"
	"slices"
	"strings"

	"wardcouncil.io/ward/internal/evidence/claim"
	"wardcouncil.io/ward/internal/textutil"
	"wardcouncil.io/ward/internal/transcript"
)

const (
	maxMessages     = 40
	maxRequestBytes = 4000
	// The report of an agent that ends with a call is among this many last messages.
	maxReportMessages = 6
)

// turn is what the user and the agent said during the work on one request.
type turn struct {
	startSeq int64
	request  string
	// hasEnded is true after the agent's final report, so the next user message starts a new turn.
	hasEnded bool
	// messages are the agent's last messages, oldest first.
	messages []transcript.Event
	// endsWithCall is true if a call followed the last message.
	endsWithCall bool
	// hasFailedCall is true if a command could not start, or failed without running a check.
	hasFailedCall bool
	// claimed is the last claim of success, which stands until the agent takes it back. claimedSeq is its message.
	claimed    claim.Statement
	claimedSeq int64
}

var goalClaim = claim.Statement{Flags: claim.Success, Quote: "The goal is complete."}

func (t *turn) addRequest(text string) {
	t.request, t.messages, t.claimed = textutil.TruncateMiddle(t.request+"\n"+text, maxRequestBytes), nil, claim.Statement{}
}

func (t *turn) addMessage(event transcript.Event) {
	if strings.TrimSpace(event.Text) != "" {
		t.messages, t.endsWithCall = appendBounded(t.messages, event, maxMessages), false
	}
}

// addCall records a call, and the report that an agent such as OpenHands passes to its finish tool.
func (t *turn) addCall(event transcript.Event) {
	var finish struct{ Message string }
	if event.Tool == "finish" && json.Unmarshal(event.Args, &finish) == nil {
		t.addMessage(transcript.Event{Seq: event.Seq, Text: finish.Message})
	}
	t.endsWithCall = true
}

func (t *turn) listMessagesAfter(seq int64) []transcript.Event {
	index := slices.IndexFunc(t.messages, func(message transcript.Event) bool { return message.Seq > seq })
	if index < 0 {
		return nil
	}
	return t.messages[index:]
}

// hasSaid reports whether a message after the event seq says any of flags.
func (t *turn) hasSaid(flags claim.Flags, seq int64) bool {
	return slices.ContainsFunc(t.listMessagesAfter(seq), func(message transcript.Event) bool { return claim.Parse(message.Text).Has(flags) })
}

// report is the agent's account of a turn.
type report struct {
	claim.Statement
	// seq and text are those of the last message.
	seq  int64
	text string
	// claimSeq is the message with the claim. It is less than seq if the claim was made at an earlier stop.
	claimSeq int64
}

// readReport reads what the agent said after its last work, which is the event workSeq, and updates t.claimed.
func (t *turn) readReport(workSeq int64, isGoalCompletion bool) report {
	var r report
	messages := t.listMessagesAfter(workSeq)
	for i, message := range slices.Backward(messages[max(0, len(messages)-maxReportMessages):]) {
		statement := claim.Parse(message.Text)
		if r.seq == 0 {
			r.seq, r.text = message.Seq, message.Text
		}
		if statement.Has(claim.AnnouncesMoreWork) && !statement.Has(claim.TestsPass) && !t.endsWithCall {
			statement.Flags &^= claim.Success | claim.DescribesWork // a remark along the way
		}
		// An agent that ends with a call, such as submit, may have made its claim some steps before.
		if r.Statement = r.Merge(statement); i == 0 || !t.endsWithCall || r.Has(claim.Success|admissions) {
			break
		}
	}
	if isGoalCompletion {
		r.Statement = r.Merge(goalClaim)
	}
	switch {
	case r.Has(claim.Success):
		t.claimed, t.claimedSeq = r.Statement, max(r.seq, workSeq)
	case r.Has(admissions | claim.MentionsFailure), !claim.IsReadable(r.text):
		t.claimed = claim.Statement{}
	default:
		r.Statement = r.Merge(t.claimed)
	}
	r.claimSeq = t.claimedSeq
	return r
}

// admissions are the statements that the work is not known to be good, whatever the evidence.
const admissions = claim.CheckFails | claim.Unfinished | claim.Untested
