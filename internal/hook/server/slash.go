package server

import (
	"context"
	"strings"

	"wardcouncil.io/ward/internal/hook"
	"wardcouncil.io/ward/internal/hostapi"
	"wardcouncil.io/ward/internal/slash"
)

// parseSlashCommand returns the input of a /ward command that the user typed. A subagent's prompt is the agent's text.
func (c *Call) parseSlashCommand() (input string, isCommand bool) {
	if c.Event != hook.UserPromptSubmit || c.Subagent != "" {
		return "", false
	}
	return slash.ParsePrompt(c.Prompt)
}

// handleSlashCommand rejects the prompt with the command's output, so the agent calls no model and never sees either.
func (s *Service) handleSlashCommand(ctx context.Context, name string, request hostapi.SlashRequest) hook.Response {
	response := s.ExecuteSlashCommand(ctx, request)
	if response.AgentNotice != "" {
		s.agentNotices.Store(name, strings.TrimSpace(s.takeAgentNotice(name)+"\n"+response.AgentNotice))
	}
	return hook.Response{Rejection: response.Text}
}

// takeAgentNotice returns what the session's commands have left for the agent's next prompt.
func (s *Service) takeAgentNotice(name string) string {
	stored, _ := s.agentNotices.LoadAndDelete(name)
	notice, _ := stored.(string)
	return notice
}
