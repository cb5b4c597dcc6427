package review

import (
	_ "embed" // for the system prompt
	"fmt"
	"slices"
	"strings"

	"wardcouncil.io/ward/internal/advice"
	"wardcouncil.io/ward/internal/link"
	"wardcouncil.io/ward/internal/model/chat"
)

//go:embed system.md
var systemPrompt string

// promptBuilder builds the first request of each review of one advisor.
type promptBuilder struct {
	config *workerConfig
	// tools are the host's tools and advise.
	tools []chat.Tool
}

// buildRequest returns a review's first request. Except for its last part, it is identical for all advisors on a Model
// and its transcript extends the previous review's, so that it hits the provider's cache.
func (b promptBuilder) buildRequest(job reviewJob, reviewContext link.ReviewContext, budgets sectionBudgets) chat.Request {
	skills := b.listSkills(reviewContext)
	persona := b.renderPersona(budgets.tail / 2)
	persona += b.renderStaticSkills(skills, budgets.tail*2/3-estimateSize(persona))
	matched := b.renderMatchedSkills(skills, job, reviewContext.HasClaim, budgets.tail*2/3-estimateSize(persona))
	tailSize := budgets.tail - estimateSize(persona+matched)

	prefix := renderDocuments("guidance", reviewContext.Guidance, budgets.guidance)
	if b.config.HasExclusivePrefix {
		prefix, persona = prefix+persona, ""
	}
	var parts []chat.Part
	if prefix != "" {
		parts = append(parts, chat.Part{Text: prefix, Cache: true})
	}
	for _, text := range job.last.transcript {
		parts = append(parts, chat.Part{Text: text})
	}
	parts[len(parts)-1].Cache = true
	if job.diff.text != "" { // the next review's transcript does not keep it
		parts = append(parts, chat.Part{Text: job.diff.text, Cache: !b.config.HasExclusivePrefix})
	}
	parts = append(parts, chat.Part{Text: persona + matched + b.renderTail(job, reviewContext, tailSize)})
	tools := slices.Clone(b.tools)
	if b.config.LoadsSkills {
		tools = append(tools, loadSkillTool)
	}
	return chat.Request{
		System:   systemPrompt,
		Tools:    tools,
		Messages: []chat.Message{{Role: chat.RoleUser, Parts: parts}},
	}
}

// renderPersona renders the advisor-specific part of a prompt, which is the same in every review.
func (b promptBuilder) renderPersona(size int) string {
	return renderElement("persona", renderAttribute("name", b.config.Name), b.config.Persona.Instructions, size)
}

// renderTail renders the part of a prompt that is specific to job.
func (b promptBuilder) renderTail(job reviewJob, reviewContext link.ReviewContext, size int) string {
	task := b.renderTask(job)
	size -= estimateSize(task)
	findings := renderFindings(reviewContext.Findings, min(size/2, 3000))
	recalled := renderLessons(job.recalled, (size-estimateSize(findings))/2)
	return findings + task + renderDocuments("context", reviewContext.Context, size-estimateSize(findings+recalled)) + recalled
}

func (b promptBuilder) renderTask(job reviewJob) string {
	var task string
	switch first, last := job.first.number, job.last.number; {
	case job.diff.isBranch:
		task = "Review the diff of a branch before it is merged. There is no agent: your advice goes to its author."
	case !job.first.hasWork:
		task = "Another review was asked for. Look over the work so far, and any findings."
	case first == last:
		task = fmt.Sprintf("Review update %d.", last)
	default:
		task = fmt.Sprintf("Review updates %d to %d.", first, last)
	}
	if job.diff.partCount > 1 {
		task += fmt.Sprintf(" This is part %d of %d of the diff. The other parts get their own reviews.", job.diff.partIndex+1, job.diff.partCount)
	}
	switch {
	case job.diff.isBranch:
	case job.last.midTurn:
		task += " The agent is still working, so unfinished work is no fault."
	case b.config.live:
		task += fmt.Sprintf(" The agent has stopped: check what it says against what it did and what was asked. It waits at most %.0f s for you.", advice.MaxStopWait.Seconds())
	default:
		task += " The agent has stopped: check what it says against what it did and what was asked."
	}
	if b.config.Spec.MaxTurns == 1 {
		task += " " + lastTurnNotice
	} else {
		task += fmt.Sprintf(" You have %d replies: call tools in parallel.", b.config.Spec.MaxTurns)
	}
	return "<ward:task>" + task + "</ward:task>\n"
}

// renderFindings renders findings, which are sorted newest first, within size. Those with Recheck set come first.
func renderFindings(findings []advice.Finding, size int) string {
	var rechecks, others []string
	for _, f := range findings {
		line := fmt.Sprintf("%s (%s, %s, by %s)", f.ID, f.Severity, f.State, strings.Join(f.Sources, ", "))
		if f.Evidence != nil && f.Evidence.Path != "" {
			line += fmt.Sprintf(" %s:%d", truncateToLine(f.Evidence.Path, 200), f.Evidence.Line)
		}
		line += ": " + truncateToLine(f.Note, 300) + "\n"
		if f.Answer != "" {
			line += "  The agent declined it (close it if you agree), because " + truncateToLine(f.Answer, 400) + "\n"
		}
		if f.Recheck {
			rechecks = append(rechecks, recheckMark+line)
		} else {
			others = append(others, line)
		}
	}
	if len(findings) == 0 {
		return ""
	}
	const legend = "Points already made: do not make them again. Close yours once fixed. The lines of one marked RECHECK have changed: repeat it or close it.\n"
	size -= len(legend) + tagOverhead
	var text string
	for _, line := range append(rechecks, others...) {
		if estimateSize(text+line) <= size {
			text += line
		}
	}
	return legend + renderElement("findings", "", strings.TrimSpace(text), size)
}

const recheckMark = "RECHECK "

// listOmittedRechecks returns the ids of the findings with Recheck set that did not fit in prompt.
func listOmittedRechecks(findings []advice.Finding, prompt chat.Request) (ids []string) {
	parts := prompt.Messages[0].Parts
	for _, f := range findings {
		if f.Recheck && !strings.Contains(parts[len(parts)-1].Text, "\n"+recheckMark+f.ID+" (") {
			ids = append(ids, f.ID)
		}
	}
	return ids
}

// renderDocuments wraps each document in tag. Each gets an equal share of the remaining size.
func renderDocuments(tag string, documents []link.Document, size int) string {
	var text string
	for i, document := range documents {
		if share := (size-estimateSize(text))/(len(documents)-i) - estimateSize(renderElement(tag, renderAttribute("name", document.Name), "", 0)); share > 0 {
			text += renderElement(tag, renderAttribute("name", document.Name), document.Text, share)
		}
	}
	return text
}
