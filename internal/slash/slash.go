// Package slash parses the /ward command, which users type at an agent's prompt. ward-hook imports it, so it stays small.
package slash

import (
	"slices"
	"strings"
)

// The subcommands.
const (
	Status   = "status"
	Findings = "findings"
	Decline  = "decline"
	Undo     = "undo"
	Off      = "off"
	On       = "on"
	Help     = "help"
	// Line returns the text of a status line.
	Line = "line"
)

// Synopsis lists the subcommands that users type.
const Synopsis = "status | findings | decline ID... | undo [--step] [--yes] | off | on"

// flagPrefixes includes the dash by which a terminal may replace two hyphens.
const flagPrefixes = "-—"

// ParsePrompt returns the arguments of a prompt that is a /ward command. A plugin's command is /ward:ward. Agents
// that reject unknown slash commands take $ward, which must have the form of a command, since a sentence may start with it.
func ParsePrompt(prompt string) (input string, isCommand bool) {
	if prompt = strings.TrimSpace(prompt); !strings.HasPrefix(prompt, "/ward") && !strings.HasPrefix(prompt, "$ward") {
		return "", false
	}
	words := strings.Fields(prompt)
	if input = strings.Join(words[1:], " "); words[0] == "/ward" || words[0] == "/ward:ward" || (words[0] == "$ward" && hasCommandForm(input)) {
		return input, true
	}
	return "", false
}

// ParseInput splits the text after the command's name. The default subcommand is Status.
func ParseInput(input string) (subcommand string, args []string) {
	if args = strings.Fields(strings.ToLower(strings.ReplaceAll(input, ",", " "))); len(args) == 0 {
		return Status, nil
	}
	return args[0], args[1:]
}

// ParseUndoArgs parses the arguments of Undo. invalidArg is the first one that is not a flag of it, or "".
func ParseUndoArgs(args []string) (isStep, isConfirmed bool, invalidArg string) {
	for _, arg := range args {
		switch strings.TrimLeft(arg, flagPrefixes) {
		case "step":
			isStep = true
		case "yes", "y":
			isConfirmed = true
		default:
			return false, false, arg
		}
	}
	return isStep, isConfirmed, ""
}

// IsMutating reports whether input is a valid command that changes the session or its files.
func IsMutating(input string) bool {
	switch subcommand, args := ParseInput(input); subcommand {
	case Off, On:
		return len(args) == 0
	case Decline:
		return len(args) > 0 && !slices.ContainsFunc(args, func(arg string) bool { return !isFindingID(arg) })
	case Undo:
		_, isConfirmed, _ := ParseUndoArgs(args)
		return isConfirmed
	}
	return false
}

// hasCommandForm distinguishes a command, valid or mistyped, from a sentence such as "status is always null".
func hasCommandForm(input string) bool {
	subcommand, args := ParseInput(input)
	return slices.Contains([]string{Status, Findings, Decline, Undo, Off, On, Help}, subcommand) &&
		(len(args) <= 1 || isFindingID(args[0]) || isFlag(args[0]))
}

func isFindingID(arg string) bool {
	number, hasPrefix := strings.CutPrefix(arg, "f")
	return hasPrefix && number != "" && strings.Trim(number, "0123456789") == ""
}

func isFlag(arg string) bool {
	name := strings.TrimLeft(arg, flagPrefixes)
	return name != "" && name != arg
}
