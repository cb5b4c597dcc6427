package evidence

import (
	"slices"

	"wardcouncil.io/ward/internal/evidence/risk"
	"wardcouncil.io/ward/internal/evidence/runner"
	"wardcouncil.io/ward/internal/evidence/shell"
	"wardcouncil.io/ward/internal/transcript"
)

// Step is what can be said of one tool call without knowing the rest of its session.
type Step struct {
	// ReadOnly is true if the call changes nothing and is no check.
	ReadOnly bool
	// Failed is true if the call failed, even if only the output of a check shows it.
	Failed bool
	// Risky is true if the call destroys something that is hard to recover.
	Risky bool
}

// ClassifyStep classifies a tool call. result is the zero Event until the call finishes.
func ClassifyStep(call, result transcript.Event) Step {
	parsed := parseCall(call, "")
	action, commands := parsed.action, parsed.commands
	step := Step{ReadOnly: action.Kind == transcript.KindRead || action.Kind == transcript.KindNote, Failed: result.IsFailure()}
	if len(commands) == 0 {
		return step
	}
	step.ReadOnly = !slices.ContainsFunc(commands, func(c shell.Command) bool { return !isReadOnly(c) })
	step.Risky = risk.IsDestructive(call)
	if !step.Failed && slices.ContainsFunc(commands, isCheck) {
		summary := runner.ParseOutput(result.Text)
		step.Failed = summary.Failed || (summary.HasFailureText && !summary.Passed)
	}
	return step
}
