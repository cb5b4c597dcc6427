package evidence

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"wardcouncil.io/ward/internal/evidence/risk"
	"wardcouncil.io/ward/internal/evidence/shell"
	"wardcouncil.io/ward/internal/transcript"
)

// Access is a file or directory in which a call works.
type Access struct {
	// Path starts with ~ in the home directory, and with $ if it depends on an unknown variable.
	Path string
	// IsWrite is true if the call may change something there. IsWorkingDir is true if a command runs there.
	IsWrite, IsWorkingDir bool
	// IsWholeWorktree is true if the call may change any file of the worktree that holds Path.
	IsWholeWorktree bool
}

// worktreeWideGitCommands may change files outside their working directory without naming them.
var worktreeWideGitCommands = shell.NewSet("reset checkout switch stash merge pull rebase revert cherry-pick am")

// listNonDestructiveWrites returns where c writes, apart from its working directory and its risk effects.
func listNonDestructiveWrites(c shell.Command) (accesses []Access) {
	names := c.Appends
	if c.EditsInPlace() {
		names = slices.Concat(names, listEditedOperands(c))
	}
	for _, name := range names {
		if !strings.HasPrefix(name, "/dev/") {
			accesses = append(accesses, Access{Path: c.ResolvePath(name), IsWrite: true})
		}
	}
	if c.Name == "git" && worktreeWideGitCommands[c.GetSubcommand()] {
		accesses = append(accesses, Access{Path: c.Dir, IsWrite: true, IsWholeWorktree: true})
	}
	return accesses
}

// listEditedOperands returns the operands of an in-place edit without its scripts. A script is the value of an option
// such as -e, or else the first operand.
func listEditedOperands(c shell.Command) (names []string) {
	var hasScriptOption, isOptionValue bool
	for _, arg := range c.Args {
		switch {
		case isOptionValue, arg == "":
			isOptionValue = false
		case arg[0] == '-':
			isOptionValue = arg == "-f" || arg == "--expression" || !strings.HasPrefix(arg, "--") && strings.HasSuffix(arg, "e")
			hasScriptOption = hasScriptOption || isOptionValue
		default:
			names = append(names, arg)
		}
	}
	if hasScriptOption {
		return names
	}
	return names[min(1, len(names)):]
}

// ListAccesses returns where call works, in order. defaultDir is the working directory if the call has none.
func ListAccesses(call transcript.Event, defaultDir string) (accesses []Access) {
	action, start := transcript.ParseAction(call.Tool, call.Args), shell.Command{Dir: cmp.Or(call.Cwd, defaultDir)}
	switch action.Kind {
	case transcript.KindShell:
		commands, _, _ := shell.Parse(action.Command, start.ResolvePath(action.Dir)) // source that does not parse has none
		for _, command := range commands {
			if !command.Remote && command.Name != "cd" && command.Name != "pushd" {
				accesses = append(accesses, Access{Path: command.Dir, IsWrite: !isReadOnly(command), IsWorkingDir: true})
				accesses = slices.Insert(accesses, 0, listNonDestructiveWrites(command)...)
			}
		}
		if len(commands) == 0 {
			accesses = append(accesses, Access{Path: start.ResolvePath(action.Dir), IsWrite: true, IsWorkingDir: true})
		}
	case transcript.KindRead, transcript.KindEdit:
		for _, name := range action.Paths {
			accesses = append(accesses, Access{Path: start.ResolvePath(name), IsWrite: action.Kind == transcript.KindEdit})
		}
	case transcript.KindNote, transcript.KindOther:
	}
	var effects []risk.Effect
	if action.Kind == transcript.KindShell || action.Kind == transcript.KindOther {
		effects = risk.ListEffects(call, defaultDir)
	}
	for _, effect := range effects {
		if effect.Kind == risk.Delete && effect.IsRecursive {
			effect.Path = path.Dir(effect.Path) // a repository that is deleted is content of the one around it
		}
		if effect.Path != "" && !effect.IsRemote {
			accesses = slices.Insert(accesses, 0, Access{Path: effect.Path, IsWrite: true})
		}
	}
	if len(accesses) == 0 {
		accesses = append(accesses, Access{Path: start.Dir, IsWorkingDir: true})
	}
	return accesses
}
