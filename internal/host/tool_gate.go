package host

import (
	"context"
	"fmt"
	"strings"
	"time"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/adapter"
	"wardcouncil.io/ward/internal/advice"
	"wardcouncil.io/ward/internal/evidence"
	"wardcouncil.io/ward/internal/host/points"
	"wardcouncil.io/ward/internal/hostapi"
	"wardcouncil.io/ward/internal/message"
	"wardcouncil.io/ward/internal/transcript"
)

// DecideToolCall stores a batch, creates a restore point, and decides whether the agent's next call may run.
func (h *Host) DecideToolCall(ctx context.Context, request hostapi.ToolRequest) (decision hostapi.ToolDecision, err error) {
	startTime := time.Now()
	staged, err := h.Stage(request.Batch)
	if err != nil {
		return decision, err
	}
	if !h.env.isEnabled() {
		return decision, staged.Commit()
	}
	s, action := staged.session, transcript.ParseAction(request.Tool, request.Args)
	var call locatedCall
	var isLagging, hasEffects bool
	if err := s.stage(func() error {
		call = s.dirs.getCall(transcript.Event{Type: transcript.ToolCall, ID: request.CallID, Tool: request.Tool, Args: request.Args, Cwd: request.Cwd})
		isLagging = s.analysis.isLagging()
		hasEffects = isLagging && len(s.risks.judge.ListEffects(call.event)) > 0
		return nil
	}); err != nil {
		return decision, err
	}
	isGoal, mayRefuse := evidence.IsGoalCompletion(request.Tool, request.Args), h.env.getCouncil().Rules.RiskyCommands != v1alpha1.RiskyAdvise
	if isGoal || hasEffects && mayRefuse {
		if err := s.waitForAnalysis(ctx); err != nil {
			return decision, err
		}
		if isLagging {
			isLagging, startTime = false, time.Now()
		}
	}
	inspected, err := s.inspectCall(ctx, call.event)
	if err != nil {
		return decision, err
	}
	pointID, err := s.points.CreateBeforeCall(ctx, points.CallRequest{ID: request.CallID, Tool: request.Tool, Action: action, Dirs: call.writeDirs, SavePaths: inspected.savePaths, StartTime: startTime})
	if err != nil {
		return decision, err
	}
	err = s.update(func() error {
		if err := staged.checkNotDropped(); err != nil {
			return err
		}
		if decision = s.refuseUserCommand(request.Args, action); decision.Action != "" {
			return nil
		}
		s.rules.beginConsentWatch(request.CallID, action)
		switch {
		case isGoal:
			decision = s.rules.decideGoalCompletion()
		case !isLagging:
			decision = s.assessCall(request.Tool, inspected, pointID)
		case hasEffects:
			go s.assessCallAfterReplay(request.Tool, inspected, pointID)
		}
		if decision.Action == "" && h.env.getCouncil().Intervention.ToolGate.Enabled {
			decision = s.delivery.applyToolGate(request.Tool, action)
		}
		return nil
	})
	return decision, err
}

// assessCall decides on a risky call, and pins the point before it.
func (s *session) assessCall(tool string, inspected callInspection, pointID string) hostapi.ToolDecision {
	decision, isRisky := s.risks.decideCall(tool, inspected)
	if isRisky {
		s.state.Pin(pointID, hostapi.PinRisky)
	}
	return decision
}

// assessCallAfterReplay is assessCall for a call that Ward would not refuse, and that therefore has not waited.
func (s *session) assessCallAfterReplay(tool string, inspected callInspection, pointID string) {
	if s.waitForAnalysis(context.Background()) == nil {
		_ = s.update(func() error { s.assessCall(tool, inspected, pointID); return nil }) // an error is kept in journalErr
	}
}

// canPromptUser is false for an agent that cannot show Ward's question to its user, and so gets a denial instead.
func canPromptUser(info hostapi.Session) bool {
	hooks := adapter.Get(info.Agent).Hooks
	return hooks == nil || hooks.CanAsk
}

// applyToolGate blocks a call while a finding with checked evidence is active.
func (q *deliveryQueue) applyToolGate(tool string, action transcript.Action) hostapi.ToolDecision {
	policy := q.env.getCouncil().Intervention.ToolGate
	q.files.markStaleFindings((*advice.Finding).IsActive)
	gate := advice.Gate{Tools: policy.Tools, Severities: convertSeverities(policy.Severities), MaxRefusals: int(policy.MaxRefusals)}
	finding := q.state.FindingStore.FindBlockingFinding(gate, tool, action)
	if finding == nil {
		return hostapi.ToolDecision{}
	}
	q.activity.add(activityGate, finding.Sources[0], message.CallBlocked.New(finding.ID, tool, policy.Mode))
	// The agent may never see the reason for a question, so only a denial counts as a delivery.
	text := finding.FormatSummary()
	if policy.Mode == "deny" || !canPromptUser(q.state.Info) {
		text = finding.DeliverInline()
	}
	reason := fmt.Sprintf("Ward: held this call back (%d of at most %d) because of an unresolved finding. Edits that mend it go through.\n%s\n%s",
		finding.RefusalCount, policy.MaxRefusals, text, policy.Note)
	q.state.Outcomes.addRefusal(q.env.Now(), finding, policy.Mode == "deny" || !canPromptUser(q.state.Info))
	return hostapi.ToolDecision{Action: policy.Mode, Reason: strings.TrimSpace(reason)}
}
