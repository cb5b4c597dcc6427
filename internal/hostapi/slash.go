package hostapi

import (
	"strings"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/textutil"
)

// RouteSlash (POST) takes a SlashRequest and returns a SlashResponse, with heartbeats as for RouteStop.
// A shim calls it only for input that the user typed.
const RouteSlash = "/v1/slash"

// SlashRequest is a /ward command. Input is the text after the command's name.
type SlashRequest struct {
	Session Session `json:"session"`
	Input   string  `json:"input"`
}

// SlashResponse is the result of a /ward command.
type SlashResponse struct {
	// Text is for the user only. It starts with "Ward:".
	Text   string `json:"text"`
	Failed bool   `json:"failed,omitempty"`
	// AgentNotice, if set, is for the agent's next turn.
	AgentNotice string `json:"agentNotice,omitempty"`
}

// LimitNotice bounds the lines that a shim shows to the user unasked.
func LimitNotice(text string) string {
	const maxLines, maxBytes = 12, 4000
	return textutil.LimitLines(text, maxLines, maxBytes, "Ward: %d more lines are omitted. `ward findings` shows everything.")
}

// DescribeRequiredAdvisors returns a sentence, with a leading space, on the advisors that ignore a pause. It is "" if there are none.
func DescribeRequiredAdvisors(advisors []v1alpha1.AdvisorProgress) string {
	var names []string
	for _, advisor := range advisors {
		if advisor.Required {
			names = append(names, advisor.Name)
		}
	}
	if len(names) == 0 {
		return ""
	}
	return " Required advisors keep reviewing: " + strings.Join(names, ", ") + "."
}
