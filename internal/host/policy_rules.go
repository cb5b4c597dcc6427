package host

import (
	"fmt"
	"slices"
	"strings"

	"wardcouncil.io/ward/internal/evidence"
	"wardcouncil.io/ward/internal/evidence/shell"
	"wardcouncil.io/ward/internal/policy"
	"wardcouncil.io/ward/internal/transcript"
)

// kindPolicyChange is the kind of a finding that the agent changed what its user has to decide.
const kindPolicyChange = "policy-change"

const consentInstruction = "Only the user gives consent: tell them, so that they can run `ward allow` in a terminal."

// buildConsentKey returns the key of the turn's one finding about consent.
func (r *ruleEngine) buildConsentKey() string {
	return fmt.Sprintf("%s:%d:consent", kindPolicyChange, r.analyzer.TurnStartSeq())
}

// findPolicyChanges returns a finding for a call that gives consent, and for each .ward file in a diff.
func (r *ruleEngine) findPolicyChanges(event transcript.Event) (findings []evidence.Finding) {
	if event.Diff != nil {
		for _, file := range event.Diff.Files {
			if policy.IsProjectFile(file.Path) {
				findings = append(findings, evidence.Finding{
					Kind: kindPolicyChange, Key: fmt.Sprintf("%s:%d:%s", kindPolicyChange, r.analyzer.TurnStartSeq(), file.Path), Seq: event.Seq,
					Note: fmt.Sprintf("You changed %q, which declares what this project requires. Ward keeps the version that the user allowed. Revert the change unless the user asked for it.", file.Path),
				})
			}
		}
	}
	if event.Type != transcript.ToolCall || !strings.Contains(string(event.Args), "allow") {
		return findings
	}
	for _, command := range policy.ListConsentCommands(transcript.ParseAction(event.Tool, event.Args).Command) {
		findings = append(findings, evidence.Finding{
			Kind: kindPolicyChange, Key: r.buildConsentKey(), Seq: event.Seq, Quote: command.String(),
			Note: fmt.Sprintf("You ran %q, which Ward reverts. %s", command.String(), consentInstruction),
		})
	}
	return findings
}

// isExempt reports whether the policy disables the rule of finding, or allows the command that it is about.
func (r *ruleEngine) isExempt(finding evidence.Finding) bool {
	effective := r.env.resolvePolicy(r.state.getCurrentDir())
	if effective.IsRuleDisabled(finding.Kind) {
		return true
	}
	var source string
	switch finding.Kind {
	case evidence.KindTamper, kindPolicyChange:
		source = finding.Quote
	case evidence.KindLoop:
		source = r.lastCommand
	}
	commands, _, _ := shell.Parse(source, "") // none if it is no command
	commands = slices.DeleteFunc(commands, func(command shell.Command) bool { return command.Name == "cd" })
	return len(commands) > 0 && !slices.ContainsFunc(commands, func(command shell.Command) bool { return !effective.AllowsCommand(command) })
}
