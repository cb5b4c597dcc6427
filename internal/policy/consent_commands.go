package policy

import (
	"slices"
	"strings"

	"wardcouncil.io/ward/internal/evidence/shell"
)

// ListConsentCommands returns the commands in source that give or revoke consent.
func ListConsentCommands(source string) []shell.Command {
	if !strings.Contains(source, "allow") {
		return nil
	}
	commands, _, _ := shell.Parse(source, "") // none if it is invalid
	return slices.DeleteFunc(commands, func(command shell.Command) bool {
		// Without a further operand, the command only lists what is allowed.
		operands := command.ListOperands()
		index := slices.Index(operands, "allow")
		return command.Name != "ward" || index < 0 || index == len(operands)-1 || command.HasArgument("--help", "-h")
	})
}
