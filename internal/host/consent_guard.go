package host

import (
	"reflect"
	"strings"

	"wardcouncil.io/ward/internal/evidence"
	"wardcouncil.io/ward/internal/home/consent"
	"wardcouncil.io/ward/internal/policy"
	"wardcouncil.io/ward/internal/transcript"
)

// consentGuard reverts the consent that is given during a call of the agent. The session's lock guards it.
type consentGuard struct {
	// runningCalls maps the id of each call that may change the consent file to whether it names that file or `ward allow`.
	runningCalls map[string]bool
	// grants are those from before the oldest running call.
	grants consent.Grants
	cache  consent.Cache
	// startSeq is the last event before the newest running call. A replay may analyze it after the call has started.
	startSeq int64
}

// beginConsentWatch is called before the call with id runs.
func (r *ruleEngine) beginConsentWatch(id string, action transcript.Action) {
	g := &r.consent
	isExplicit := len(policy.ListConsentCommands(action.Command)) > 0 || strings.Contains(action.Command+strings.Join(action.Paths, " "), "allow.yaml")
	if action.Kind != transcript.KindShell && (action.Kind != transcript.KindEdit || !isExplicit) {
		return
	}
	if len(g.runningCalls) == 0 {
		grants, err := g.cache.Read(r.env.Home)
		if err != nil {
			return // the user must be able to repair the file
		}
		g.grants, g.runningCalls = grants, map[string]bool{}
	}
	g.runningCalls[id], g.startSeq = isExplicit, r.state.LastAppliedSeq
}

// revertAgentsConsent ends the calls that event ends, and returns a finding if it has reverted consent.
func (r *ruleEngine) revertAgentsConsent(event transcript.Event) []evidence.Finding {
	g := &r.consent
	if event.Seq <= g.startSeq {
		return nil
	}
	endsAllCalls := event.Type == transcript.User || event.Type == transcript.Stop || event.Type == transcript.TurnEnd || event.Type == transcript.SessionEnd
	var hasResult, isExplicit bool
	for id, isCallExplicit := range g.runningCalls {
		if isResult := event.Type == transcript.ToolResult && (id == event.ID || id == ""); isResult || endsAllCalls {
			hasResult, isExplicit = hasResult || isResult, isExplicit || isCallExplicit
			delete(g.runningCalls, id)
		}
	}
	if !hasResult && !isExplicit { // an interrupted call may have ended long ago
		return nil
	}
	current, err := g.cache.Read(r.env.Home)
	if err == nil && reflect.DeepEqual(current, g.grants) {
		return nil
	}
	if (!hasResult || !isExplicit) && consent.IsConfirmed(r.env.Home) {
		g.grants = current
		return nil
	}
	isChanged, err := consent.Revert(r.env.Home, g.grants)
	if err != nil {
		r.env.Log.Error(err, "Cannot revert the consent that an agent gave", "file", consent.GetPath(r.env.Home))
	}
	if !isChanged {
		return nil
	}
	return []evidence.Finding{{
		Kind: kindPolicyChange, Key: r.buildConsentKey(), Seq: event.Seq,
		Note: "Ward's permissions changed during your call, so Ward has reverted them. " + consentInstruction,
	}}
}
