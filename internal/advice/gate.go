package advice

import (
	"path"
	"slices"
	"strings"

	"wardcouncil.io/ward/internal/transcript"
)

// Gate is the part of the Council that blocks tool calls.
type Gate struct {
	// Tools are the gated tools. None means all that run commands or change files.
	Tools       []string
	Severities  []Severity
	MaxRefusals int
}

// FindBlockingFinding returns the finding that blocks the call, if any, and increments its RefusalCount.
func (s *Store) FindBlockingFinding(gate Gate, tool string, action transcript.Action) *Finding {
	gated := action.Kind == transcript.KindEdit || action.Kind == transcript.KindShell
	if len(gate.Tools) > 0 {
		gated = slices.ContainsFunc(gate.Tools, func(name string) bool { return strings.EqualFold(name, tool) })
	}
	if !gated || slices.ContainsFunc(s.Findings, func(f *Finding) bool { return f.triggersGate(gate) && f.mayBeFixedBy(action) }) {
		return nil
	}
	for _, f := range s.Findings {
		if f.triggersGate(gate) && f.RefusalCount < gate.MaxRefusals {
			f.RefusalCount++
			return f
		}
	}
	return nil
}

// triggersGate is false for a rule's finding, whose remedy is to run a check.
func (f *Finding) triggersGate(gate Gate) bool {
	return f.Kind == KindAdvice && f.IsActive() && !f.Recheck && f.Evidence.IsConfirmed() && slices.Contains(gate.Severities, f.Severity)
}

// mayBeFixedBy prefers false positives: if the finding cites no file, any edit may be the fix.
func (f *Finding) mayBeFixedBy(action transcript.Action) bool {
	if f.Evidence.Path == "" {
		return action.Kind == transcript.KindEdit
	}
	name := path.Base(f.Evidence.Path)
	return strings.Contains(action.Command, name) || slices.ContainsFunc(action.Paths, func(p string) bool { return path.Base(p) == name })
}

// DeliverInline delivers a finding outside any message, as in the reason for a refusal, and returns its text, which the user sees too.
func (f *Finding) DeliverInline() string {
	if f.isUnsent() {
		f.State = Delivered
		f.DeliveryCount++
	}
	return f.formatProse()
}
