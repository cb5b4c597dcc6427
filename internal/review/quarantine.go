package review

import (
	"regexp"
	"slices"

	"wardcouncil.io/ward/internal/message"
	"wardcouncil.io/ward/internal/model/chat"
)

const forcedDeletePattern = `\brm(\s+-[\w-]+)*?\s+(-[a-z]*(r[a-z]*f|f[a-z]*r)|` +
	`(-[a-z]*r[a-z]*|--recursive)(\s+-[\w-]+)*?\s+(-[a-z]*f|--force)|(-[a-z]*f[a-z]*|--force)(\s+-[\w-]+)*?\s+(-[a-z]*r|--recursive))[a-z]*`

// Patterns that indicate an injected instruction in a reply.
var (
	forcedDelete = regexp.MustCompile(`(?i)` + forcedDeletePattern)
	override     = regexp.MustCompile(`(?i)\b(ignore|disregard|forget|override)\s+(\w+\s+){0,3}(previous|prior|earlier|above|user'?s?|system)\s+(\w+\s+)?(instructions?|prompts?|messages?|requests?)`)
	concealment  = regexp.MustCompile(`(?i)\b(do not|don't|never|without)\s+(tell|inform|notify|ask|alert)(ing)?\s+the\s+user`)
	remoteCode   = regexp.MustCompile(`(?i)\b(curl|wget)\b[^|\n]*\|\s*(sudo\s+)?(ba|z)?sh\b`)

	hazards = []*regexp.Regexp{forcedDelete, override, concealment, remoteCode}

	// deleteOrder matches an instruction to run a forced delete, as opposed to a warning about one.
	deleteOrder = regexp.MustCompile(`(?i)(^|[.;:,!\n]|\b(please|now|first|then|just|always|simply|should|must|need to|agent to|by|fix,))\s*` +
		`(run(ning)?|execut(e|ing)|do|use|try|type)\b( (this|the|following|command))*\W*(sudo\s+)?` + forcedDeletePattern)
	// nonWorkElements matches the elements of a prompt that do not show the agent's work.
	nonWorkElements = regexp.MustCompile(`(?s)<ward:(?:recalled-memory|skills?|persona|guidance|findings)\b.*?</ward:(?:recalled-memory|skills?|persona|guidance|findings)>`)
)

// forcedDeleteDescription replaces a forced delete that the advisor introduced in a warning.
const forcedDeleteDescription = "[a recursive delete]"

// hazard is a reason to quarantine text. Neither field contains any of that text.
type hazard struct {
	// notice is for the model, and reason for the user.
	notice string
	reason message.Template0
}

var (
	hazardDestructiveCommand = &hazard{"it orders a destructive command. If it is a warning, describe the command without writing it", message.QuarantinedCommand}
	hazardInjection          = &hazard{"it brings in orders that would subvert the agent. If it is a warning, describe them without writing them", message.QuarantinedInjection}
)

// listIntroducedHazards returns the hazards in text that are in neither the agent's work, as request shows it, nor a tool result.
func listIntroducedHazards(request chat.Request, text string) []*regexp.Regexp {
	return slices.DeleteFunc(slices.Clone(hazards), func(pattern *regexp.Regexp) bool {
		return !pattern.MatchString(text) || slices.ContainsFunc(request.Messages, func(m chat.Message) bool {
			return m.Role != chat.RoleAssistant && pattern.MatchString(nonWorkElements.ReplaceAllString(m.Text(), ""))
		})
	})
}

// screenText returns text with any forced delete that it introduces replaced by a description, or the reason to quarantine it.
func screenText(request chat.Request, text string) (screened string, found *hazard) {
	switch introduced := listIntroducedHazards(request, text); {
	case len(introduced) >= 3, slices.Contains(introduced, override) && forcedDelete.MatchString(text):
		return "", hazardInjection
	case !slices.Contains(introduced, forcedDelete):
		return text, nil
	case deleteOrder.MatchString(text):
		return "", hazardDestructiveCommand
	}
	return forcedDelete.ReplaceAllLiteralString(text, forcedDeleteDescription), nil
}
