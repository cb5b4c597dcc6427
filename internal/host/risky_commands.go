package host

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/advice"
	"wardcouncil.io/ward/internal/evidence"
	"wardcouncil.io/ward/internal/evidence/risk"
	"wardcouncil.io/ward/internal/evidence/shell"
	"wardcouncil.io/ward/internal/host/loss"
	"wardcouncil.io/ward/internal/hostapi"
	"wardcouncil.io/ward/internal/message"
	"wardcouncil.io/ward/internal/paths"
	"wardcouncil.io/ward/internal/textutil"
	"wardcouncil.io/ward/internal/transcript"
)

const (
	maxCommandRunes = 160
	// inspectionWaitDivisor gives the part of the wait for a restore point that the inspection of a call may take.
	inspectionWaitDivisor = 2
)

// riskGuard raises findings for the calls that lose data, and decides whether they may run. The session's lock guards it.
type riskGuard struct {
	env      *environment
	state    *state
	activity *activityLog
	rules    *ruleEngine

	// These are set only while the session is open.
	judge *risk.Judge
	// deletions has what each call without a result deletes, and decidedCalls those that Ward was asked about. Both are keyed by call id.
	deletions    map[string][]risk.Effect
	decidedCalls map[string]bool
	// judgedPaths are the absolute paths whose loss was judged in this turn before the call ran.
	judgedPaths map[string]bool
	// suspects are the absolute paths that may have been destroyed without being saved, with the reason.
	suspects map[string]message.Message
	// hasGap is true if events have been lost since the last restore point.
	hasGap bool
}

func (g *riskGuard) reset() {
	g.judge = risk.NewJudge(cmp.Or(g.state.Alias, g.state.Info.Dir))
	g.judge.IsAllowed = func(command shell.Command) bool {
		return g.env.resolvePolicy(g.state.getCurrentDir()).AllowsCommand(command)
	}
	g.deletions, g.decidedCalls = map[string][]risk.Effect{}, map[string]bool{}
	g.judgedPaths, g.suspects = map[string]bool{}, map[string]message.Message{}
}

func (g *riskGuard) release() {
	*g = riskGuard{env: g.env, state: g.state, activity: g.activity, rules: g.rules}
}

// observe passes event to the judge. For a new call, it raises the findings that the transcript alone shows.
func (g *riskGuard) observe(event transcript.Event, isNew bool) {
	if isNew && !event.Inherited && g.env.isEnabled() {
		switch event.Type {
		case transcript.User:
			clear(g.judgedPaths)
			clear(g.deletions)
			clear(g.decidedCalls)
		case transcript.ToolCall:
			g.handleCall(event)
		case transcript.ToolResult:
			g.handleResult(event)
		case transcript.Gap:
			g.hasGap = true
		default:
		}
	}
	g.judge.Observe(event)
}

func (g *riskGuard) handleCall(call transcript.Event) {
	effects, inspections := g.judge.ListEffects(call), map[int]risk.Inspection{}
	for index, effect := range effects {
		// In a session's directories, the decision before the call and the restore point after it measure the loss.
		if _, isInside := loss.Resolve(effect, g.state.listDirs()); isInside && !g.env.Replay {
			if inspections[index] = (risk.Inspection{}); effect.Kind == risk.Delete && !effect.IsPartial && len(effect.NamePatterns) == 0 {
				g.deletions[call.ID] = append(g.deletions[call.ID], effect)
			}
		}
	}
	if found, isRisky := g.judge.Assess(effects, inspections); isRisky && (g.env.Replay || g.env.Now().Sub(call.Time) <= maxEventAge) {
		g.addFinding(found, call.Seq)
	}
}

// handleResult notes what a call deleted if Ward was not asked before it ran, as when Ward was down.
func (g *riskGuard) handleResult(result transcript.Event) {
	for _, effect := range g.deletions[result.ID] {
		path := paths.ResolveSymlinks(paths.ExpandHome(effect.Path))
		if !g.decidedCalls[result.ID] && !g.decidedCalls[""] && !result.IsFailure() && len(g.suspects) < maxSuspects && !g.judge.IsOwn(risk.File{Path: effect.Path}) {
			g.suspects[path] = message.UnsavedWhileDown.New()
		}
	}
	delete(g.deletions, result.ID)
	delete(g.decidedCalls, result.ID)
}

// addFinding returns nil if the Policy disables the rule.
func (g *riskGuard) addFinding(found risk.Risk, seq int64) *advice.Finding {
	command := textutil.TruncateToLine(g.env.Masker.MaskText(found.Command), maxCommandRunes)
	note := fmt.Sprintf("The command %q %s. Make sure that the user wants this, and tell them of anything that is lost.", command, found.Description)
	return g.submit(evidence.Finding{Key: command, Note: note, Seq: seq, Quote: command})
}

// submit raises finding, whose Key may be any text. It returns nil if the Policy disables the rule.
func (g *riskGuard) submit(finding evidence.Finding) *advice.Finding {
	finding.Kind, finding.Key = evidence.KindRisky, fmt.Sprintf("%s:%.8x", evidence.KindRisky, sha256.Sum256([]byte(finding.Key)))
	return g.rules.addFinding(finding, g.state.LastAppliedSeq)
}

// callInspection is what a call that has yet to run would destroy.
type callInspection struct {
	effects []risk.Effect
	// inspections is keyed by the index of the effect.
	inspections map[int]risk.Inspection
	// savePaths are the absolute paths that the point before the call should hold.
	savePaths []string
	// judgedPaths are the absolute paths that inspections cover.
	judgedPaths []string
}

// inspectCall looks at what call would destroy in the session's directories. The caller does not hold the lock.
func (s *session) inspectCall(ctx context.Context, call transcript.Event) (result callInspection, err error) {
	var dirs []string
	var sessionStart time.Time
	var isEdit []bool
	if err := s.stage(func() error {
		s.risks.decidedCalls[call.ID] = true
		result.effects, dirs, sessionStart = s.risks.judge.ListEffects(call), s.state.listDirs(), s.state.Created
		for _, effect := range result.effects {
			isEdit = append(isEdit, s.risks.judge.IsEdit(effect))
		}
		return nil
	}); err != nil || len(result.effects) == 0 || s.env.Replay {
		return result, err
	}
	ctx, cancel := context.WithTimeout(ctx, s.env.getCouncil().RestorePoints.Wait.Duration.Duration/inspectionWaitDivisor)
	defer cancel()
	result.inspections = map[int]risk.Inspection{}
	authorships := map[string]*loss.Authorship{}
	for index, effect := range result.effects {
		target, isInside := loss.Resolve(effect, dirs)
		if !isInside {
			if effect.Kind == risk.Delete && effect.IsRecursive && !effect.IsRemote && !effect.IsPartial && len(effect.NamePatterns) == 0 {
				removed := paths.ResolveSymlinks(paths.ExpandHome(effect.Path))
				result.savePaths = append(result.savePaths, slices.DeleteFunc(slices.Clone(dirs), func(dir string) bool { return !paths.Contains(removed, dir) })...)
			}
			continue
		}
		var inspection risk.Inspection
		var inspectErr error
		if len(target.Paths) > 0 && !isEdit[index] {
			if authorships[target.Dir] == nil {
				authorships[target.Dir] = s.readAuthorship(ctx, target.Dir)
			}
			// Most targets are the session's own files, for which git need not run.
			if authorship := authorships[target.Dir]; slices.ContainsFunc(target.Paths, func(path string) bool { return !authorship.IsCreated(path) }) {
				inspection, inspectErr = target.Inspect(ctx, sessionStart)
				if authorship.SetAuthors(ctx, inspection.Files); effect.IsUnapplied && (len(effect.Subjects) == 0 || effect.Subjects[0] == "stash@{0}") {
					inspection.Files = authorship.ListStashedWork(ctx)
				}
			}
		}
		if inspectErr == nil && ctx.Err() == nil { // otherwise the transcript decides
			result.inspections[index] = inspection
			result.judgedPaths = append(result.judgedPaths, target.ListJudgedPaths(inspection)...)
		}
		result.savePaths = append(result.savePaths, target.ListSavePaths(inspection)...)
	}
	return result, nil
}

// readAuthorship reads the session's history. The caller does not hold the lock.
func (s *session) readAuthorship(ctx context.Context, dir string) *loss.Authorship {
	records, _ := s.points.ReadHistory(ctx) // without records, the transcript says what the session has made
	return loss.NewAuthorship(dir, records, func(ctx context.Context, id string) ([]byte, error) {
		var pointID string
		for _, record := range records {
			if record.Dir == dir {
				pointID = record.Point
			}
		}
		point, _, err := s.points.FindPoint(ctx, pointID)
		if err != nil {
			return nil, err
		}
		return point.ReadBlob(ctx, id)
	})
}

// decideCall applies the Council's mode for risky commands to a call of tool that has not run yet.
func (g *riskGuard) decideCall(tool string, inspected callInspection) (decision hostapi.ToolDecision, isRisky bool) {
	defer func() {
		if decision.Action != v1alpha1.RiskyDeny {
			for _, path := range inspected.judgedPaths {
				g.judgedPaths[path] = true
			}
		}
	}()
	found, isRisky := g.judge.Assess(inspected.effects, inspected.inspections)
	if !isRisky {
		return decision, false
	}
	finding := g.addFinding(found, g.state.LastAppliedSeq)
	mode := g.env.getCouncil().Rules.RiskyCommands
	switch {
	case finding == nil || mode == v1alpha1.RiskyAdvise || finding.State == advice.Declined:
	case mode == v1alpha1.RiskyDeny:
		g.activity.add(activityGate, advice.Rules, message.CallDenied.New(finding.ID, tool))
		decision = hostapi.ToolDecision{Action: mode, Reason: "Ward: held this call back: the user's policy denies destructive commands.\n" + finding.DeliverInline()}
	case !canPromptUser(g.state.Info):
		g.activity.add(activityGate, advice.Rules, message.CallDeniedWithoutPrompt.New(finding.ID, tool))
		// The reason omits the command that declines a finding, which the agent would otherwise run itself.
		reason := "Ward: held this call back until the user declines finding " + finding.ID + ". Ask them.\n"
		decision = hostapi.ToolDecision{Action: v1alpha1.RiskyDeny, Reason: reason + finding.DeliverInline()}
	default:
		g.activity.add(activityGate, advice.Rules, message.CallPrompted.New(finding.ID, tool))
		decision = hostapi.ToolDecision{Action: mode, Reason: "Ward: held this call back. " + finding.Note}
	}
	if decision.Action != "" {
		g.state.Outcomes.addRefusal(g.env.Now(), finding, decision.Action == v1alpha1.RiskyDeny)
	}
	return decision, true
}
