package review

import (
	"cmp"
	"context"
	"crypto/rand"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/advice/similarity"
	"wardcouncil.io/ward/internal/link"
	"wardcouncil.io/ward/internal/message"
	"wardcouncil.io/ward/internal/model/chat"
)

const (
	concludeInstruction = "Call advise, or reply with exactly: Nothing to report."
	lastTurnNotice      = "This is your last turn, so look no further. " + concludeInstruction
)

// reviewUpdates runs the tool loop on job until the model advises, reports no findings or reaches MaxTurns.
func (r *workerRun) reviewUpdates(ctx context.Context, job reviewJob) (link.ProgressReport, error) {
	reviewContext, err := r.supervisor.host.GetReviewContext(ctx, link.ReviewContextRequest{Lease: r.supervisor.session.Lease, Advisor: r.config.Name, AfterSeq: r.reporter.cursor, EndSeq: job.last.endSeq, Skills: r.config.Persona.UnknownSkills})
	if err != nil {
		return link.ProgressReport{}, err
	}
	var report link.ProgressReport
	if job.first.followsReset {
		report.ActivityCodes = message.HistoryReset.New(job.first.number)
	}
	job.recalled, job.draft = r.lessons.recallLessons(ctx, job), &lessonDraft{}
	request := r.prompts.buildRequest(job, reviewContext, r.models.getSectionBudgets())
	job.skills, report.OmittedFindingIDs = r.prompts.listSkills(reviewContext), listOmittedRechecks(reviewContext.Findings, request)
	job.draft.prompt = request
	defer r.lessons.submitProposals(ctx)
	started := r.supervisor.warmup.waitForFirstRequest(ctx, r.models.current.Name+"/"+strconv.Itoa(job.diff.partIndex), job.last.endSeq)
	defer started()

	return report, r.runToolLoop(ctx, job, request, started)
}

// toolLoop is the conversation of one review.
type toolLoop struct {
	run     *workerRun
	job     reviewJob
	id      string
	request chat.Request
	log     *reviewLog
	turn    int32

	// acceptedTexts are the notes that the host has accepted. hasAdvised is also true after a lesson or a closed finding.
	acceptedTexts []string
	hasAdvised    bool
	// refusedCount counts the points that were refused and have not been sent again. refusalReason is that of the last.
	refusedCount  int
	refusalReason message.Message
	wasReminded   bool
	// inconclusiveErr is the result if the turns run out with no advice.
	inconclusiveErr *reviewError
}

// runToolLoop calls the model until it concludes or reaches MaxTurns. It calls started as chat.Client.Complete does.
func (r *workerRun) runToolLoop(ctx context.Context, job reviewJob, request chat.Request, started func()) (err error) {
	loop := &toolLoop{
		run: r, job: job, id: rand.Text(), request: request, log: r.startReviewLog(job, request),
		inconclusiveErr: newInconclusiveError(message.NoTurnsAllowed.New()),
	}
	defer func() { loop.log.save(ctx, err) }()
	var isConcluded bool
	for loop.turn = 1; loop.turn <= r.config.Spec.MaxTurns && !isConcluded; loop.turn++ {
		if loop.turn > 1 && loop.isLastTurn() {
			loop.addNotice(lastTurnNotice)
		}
		reply, err := r.caller.callModel(ctx, loop.request, started)
		if err != nil {
			return err
		}
		loop.log.addMessage(reply.Message)
		if isConcluded, err = loop.handleReply(ctx, reply); err != nil {
			return err
		}
	}
	switch {
	case loop.refusedCount > 0:
		return newInconclusiveError(message.AdviceRefused.New(loop.refusalReason))
	case isConcluded || loop.hasAdvised:
		return nil
	}
	return loop.inconclusiveErr
}

func (l *toolLoop) isLastTurn() bool { return l.turn == l.run.config.Spec.MaxTurns }

// addMessage appends a message of Ward's to the conversation.
func (l *toolLoop) addMessage(added chat.Message) {
	l.request.Messages = append(l.request.Messages, added)
	l.log.addMessage(added)
}

func (l *toolLoop) addNotice(text string) { l.addMessage(buildNotice(text)) }

func buildNotice(text string) chat.Message {
	return chat.Message{Role: chat.RoleUser, Parts: []chat.Part{{Text: "<ward:task>" + text + "</ward:task>\n"}}}
}

func (l *toolLoop) handleReply(ctx context.Context, reply chat.Reply) (isConcluded bool, err error) {
	normalized, areToolsKnown := normalizeCalls(reply.Message, l.request.Tools)
	switch {
	case !areToolsKnown:
		return false, l.discardReply(ctx, normalized)
	case len(normalized.Calls) > 0:
		return l.handleCalls(ctx, normalized, reply.Truncated)
	case reply.Truncated:
		return false, newInconclusiveError(message.ReplyTruncated.New())
	}
	return l.handleProse(normalized)
}

// discardReply handles a reply that calls an unknown tool. Its model has taken on another role, so none of its calls runs.
func (l *toolLoop) discardReply(ctx context.Context, reply chat.Message) error {
	reason := message.QuarantinedTool.New()
	l.inconclusiveErr = newInconclusiveError(reason)
	var toolNames []string
	for _, tool := range l.request.Tools {
		toolNames = append(toolNames, tool.Name)
	}
	notice := "Your reply was discarded: it called a tool that it was not given. Your tools are " + strings.Join(toolNames, ", ") + ". "
	if adviceCount := len(slices.DeleteFunc(reply.Calls, func(call chat.Call) bool { return call.Name != adviseTool.Name })); adviceCount > 0 {
		l.refusedCount, l.refusalReason = max(l.refusedCount, adviceCount), reason
		notice += "Its advice was not filed. "
	}
	l.addNotice(notice + concludeInstruction)
	return l.run.reporter.reportActivity(ctx, reason)
}

// handleProse handles a reply without calls. Text that may hold a finding gets one reminder.
func (l *toolLoop) handleProse(reply chat.Message) (isConcluded bool, err error) {
	text := strings.TrimSpace(reply.Text())
	switch isClear := isNoFindingsReply(text); {
	case (isClear || l.hasAdvised) && (l.wasReminded || l.isLastTurn() || !mayHoldFinding(text)):
		return true, nil
	case isClear || l.hasAdvised:
	default:
		l.inconclusiveErr = &reviewError{state: v1alpha1.AdvisorDegraded, reason: message.ProseReply.New()}
		if l.wasReminded {
			return false, l.inconclusiveErr
		}
	}
	l.wasReminded = true
	if _, found := screenText(l.request, text); text != "" && found == nil {
		l.request.Messages = append(l.request.Messages, reply)
	}
	l.addNotice("Prose reaches no one. " + concludeInstruction)
	return false, nil
}

// handleCalls runs the calls of reply. The review concludes only if all of them were accepted advice: the model has yet
// to see any other result.
func (l *toolLoop) handleCalls(ctx context.Context, reply chat.Message, isTruncated bool) (isConcluded bool, err error) {
	l.inconclusiveErr = newInconclusiveError(message.TurnLimitReached.New(l.run.config.Spec.MaxTurns))
	_, textHazard := screenText(l.request, reply.Text())
	isConcluded, isQuarantined := !isTruncated, textHazard != nil
	acceptedCount, refusedCount := len(l.acceptedTexts), 0
	var results []chat.Message
	var summary string
	for _, call := range reply.Calls {
		result, err := l.runCall(ctx, call)
		if err != nil {
			return false, err
		}
		if result.refusalReason != nil {
			refusedCount, l.refusalReason = refusedCount+1, result.refusalReason
		}
		isConcluded = isConcluded && call.Name == adviseTool.Name && !result.IsError
		text := escapeWardTags(cmp.Or(result.Text, "(empty)"))
		results = append(results, chat.Message{Role: chat.RoleTool, CallID: call.ID, IsError: result.IsError, Parts: []chat.Part{{Text: text}}})
		if isQuarantined = isQuarantined || result.isQuarantined; call.Name != adviseTool.Name {
			text = truncateToLine(call.Arguments, minStepSize) + "\n" + text
		}
		summary += renderElement("your-call", renderAttribute("tool", call.Name), text, estimateSize(text)+tagOverhead)
	}
	// A new note answers an earlier refusal.
	l.refusedCount = max(refusedCount, l.refusedCount-(len(l.acceptedTexts)-acceptedCount))
	if isTruncated && (refusedCount > 0 || l.isLastTurn()) {
		l.refusedCount, l.refusalReason = max(1, l.refusedCount), message.ReplyTruncated.New()
	}
	if isQuarantined {
		// A provider rejects an edited reply that has signed reasoning, so the whole reply is replaced by its results.
		l.addMessage(chat.Message{Role: chat.RoleUser, Parts: []chat.Part{{Text: summary + buildNotice("Those are the results of your last reply. "+concludeInstruction).Text()}}})
		return isConcluded, nil
	}
	l.request.Messages = append(l.request.Messages, reply)
	for _, result := range results {
		l.addMessage(result)
	}
	return isConcluded, nil
}

// maxShortReplyBytes is the size up to which a reply is taken to say only one thing.
const maxShortReplyBytes = 200

var (
	exactNoFindings = regexp.MustCompile(`(?i)(^|[.!\n])\W*nothing to report\W*$`)
	looseNoFindings = regexp.MustCompile(`(?i)\bnothing (\w+ )?to (report|add|flag|raise|advise|note)|\bno (\w+ ){0,2}(issues?|concerns?|problems?|findings?|advice|comments?|notes?)\b|` +
		`\blooks? (good|fine|correct|ok)|\blgtm\b|\ball (good|clear|fine)\b|^\W*(ok|okay|none|nothing|fine|done)\W*$|没有?(发现|需要报告的)?问题|无需报告`)
	caveatWords = regexp.MustCompile(`(?i)\b(but|however|except|although|though|apart from|other than|otherwise|should|must)\b|但`)
)

// isNoFindingsReply accepts a reply that ends as the prompt instructs, or a short equivalent without caveatWords.
func isNoFindingsReply(reply string) bool {
	return exactNoFindings.MatchString(reply) || (len(reply) <= maxShortReplyBytes && looseNoFindings.MatchString(reply) && !caveatWords.MatchString(reply))
}

// mayHoldFinding reports whether a reply that concludes a review also says something that the agent may need.
func mayHoldFinding(reply string) bool {
	preface := exactNoFindings.ReplaceAllString(reply, "")
	return len(preface) > maxShortReplyBytes || caveatWords.MatchString(preface) || !looseNoFindings.MatchString(preface) && similarity.DescribesKnownDefect(preface)
}
