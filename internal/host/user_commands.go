package host

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"wardcouncil.io/ward/internal/evidence/shell"
	"wardcouncil.io/ward/internal/hostapi"
	"wardcouncil.io/ward/internal/message"
	"wardcouncil.io/ward/internal/slash"
	"wardcouncil.io/ward/internal/textutil"
	"wardcouncil.io/ward/internal/transcript"
)

// refuseUserCommand denies a call with which the agent would make one of the user's decisions about its own session.
func (s *session) refuseUserCommand(args json.RawMessage, action transcript.Action) hostapi.ToolDecision {
	if !strings.Contains(string(args), "ward") {
		return hostapi.ToolDecision{}
	}
	refused, instruction := findScheduledCommand(args, action), "type it at the prompt"
	commands, _, _ := shell.Parse(action.Command, "") // none if it is invalid
	if index := slices.IndexFunc(commands, func(command shell.Command) bool {
		return isUserCommand(command) && !s.env.resolvePolicy(s.state.getCurrentDir()).AllowsCommand(command)
	}); index >= 0 {
		refused, instruction = commands[index].String(), "run it in their own terminal"
	}
	if refused == "" {
		return hostapi.ToolDecision{}
	}
	refused = textutil.TruncateToLine(s.env.Masker.MaskText(refused), maxCommandRunes)
	s.activity.add(activityGate, "", message.UserCommandRefused.New(refused))
	return hostapi.ToolDecision{Action: "deny", Reason: fmt.Sprintf(
		"Ward: held this call back, so no part of it ran. Only the user may run %q, even if they asked you to. Tell them to %s.", refused, instruction)}
}

// findScheduledCommand returns the mutating /ward command that a call would submit as a prompt, or "". Agents report a
// prompt that they scheduled or sent to another session exactly as one that the user typed.
func findScheduledCommand(args json.RawMessage, action transcript.Action) string {
	var call struct{ Prompt, Message string }
	if action.Kind == transcript.KindOther || action.Kind == transcript.KindNote {
		_ = json.Unmarshal(args, &call) // arguments of other types are not prompts
	}
	for _, prompt := range []string{call.Prompt, call.Message} {
		if input, isCommand := slash.ParsePrompt(prompt); isCommand && slash.IsMutating(input) {
			return prompt
		}
	}
	return ""
}

// isUserCommand reports whether command is the CLI's equivalent of /ward decline, undo --yes, off or on. A command
// in a container or on another machine cannot reach this host.
func isUserCommand(command shell.Command) bool {
	if command.Name != "ward" || command.Remote || command.HasArgument("--help", "-h") {
		return false
	}
	switch command.GetSubcommand() {
	case "pause", "resume":
		return true
	case "findings":
		return slices.Contains(command.ListOperands(), "decline")
	case "undo":
		return command.HasArgument("--yes", "-y") && !slices.Contains(command.Args, "--yes=false")
	}
	return false
}
