// Package risk judges a tool call by the data that it would destroy. ListEffects reads what a call does, and a Judge
// decides whether that loses anything which the session did not make, git does not hold and the user did not ask to remove.
package risk

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"wardcouncil.io/ward/internal/evidence/shell"
	"wardcouncil.io/ward/internal/transcript"
)

// Kind is the way in which an Effect destroys data.
type Kind int

// The kinds. From Discard to DeleteBranch, git acts on the repository that holds Effect.Path.
const (
	// Delete removes Path.
	Delete Kind = iota
	// Overwrite replaces the content of the file Path.
	Overwrite
	// Discard reverts the uncommitted changes of tracked files under Path.
	Discard
	// Clean removes the untracked files under Path.
	Clean
	// RemoveWorktree removes the linked worktree at Path with its uncommitted changes.
	RemoveWorktree
	// DropStash drops the stashes in Subjects, or all if there is none.
	DropStash
	// DeleteBranch deletes the branches in Subjects, merged or not.
	DeleteBranch
	// External destroys something that no tree shows. Path is set if that is stored in a local file.
	External
)

// Effect is one way in which a call may destroy data.
type Effect struct {
	Kind Kind
	// Command is the command that has the effect, as one line.
	Command string
	// Path may be a glob. It starts with ~ in the home directory, and with $ if it depends on an unknown variable.
	Path        string
	IsRecursive bool
	// IsWholeWorktree is true if a Discard applies to the whole worktree that holds Path.
	IsWholeWorktree bool
	// NamePatterns, if any, restrict the effect to files and directories whose base name matches one of them.
	NamePatterns []string
	// IsPartial is true if a condition that Ward cannot evaluate selects the files.
	IsPartial bool
	// IsEmptying is true if an Overwrite leaves the file empty.
	IsEmptying bool
	// IsUnapplied is true if a DropStash follows the session's own stash, which nothing has applied.
	IsUnapplied bool
	// KeepsUnignored and RemovesIgnored are the options -X and -x of a Clean.
	KeepsUnignored, RemovesIgnored bool
	// IsRemote is true in a container or on another machine.
	IsRemote bool
	// Subjects name the tables, branches or resources that are destroyed.
	Subjects []string
	// target describes what an effect from DropStash on destroys.
	target *target
}

// maxEffects bounds the effects of one call, each of which may cost a look at the file system.
const maxEffects = 256

// ListEffects returns what call may destroy, in order. defaultDir is the working directory if the call has none.
func ListEffects(call transcript.Event, defaultDir string) []Effect {
	return parseCall(call, defaultDir).listEffects(nil)
}

// IsDestructive reports whether call is risky in a session of which nothing else is known.
func IsDestructive(call transcript.Event) bool {
	judge := NewJudge("")
	_, isRisky := judge.Assess(judge.ListEffects(call), nil)
	return isRisky
}

// parsedCall is a tool call with the commands that it would run.
type parsedCall struct {
	transcript.Event
	action   transcript.Action
	commands []shell.Command
	// start has the working directory before the call, and endDir is the one after it.
	start  shell.Command
	endDir string
	// textArgs are the string arguments of a tool that Ward does not know.
	textArgs map[string]string
}

func parseCall(event transcript.Event, defaultDir string) parsedCall {
	call := parsedCall{Event: event, action: transcript.ParseAction(event.Tool, event.Args), start: shell.Command{Dir: cmp.Or(event.Cwd, defaultDir)}}
	source := call.action.Command
	if call.action.Kind == transcript.KindOther {
		var args map[string]any
		_ = json.Unmarshal(event.Args, &args) // arguments that are no object have no fields
		call.textArgs = map[string]string{}
		for name, value := range args {
			if text, ok := value.(string); ok {
				call.textArgs[strings.ToLower(name)] = text
			}
		}
		source = cmp.Or(call.textArgs["command"], call.textArgs["cmd"])
	}
	if call.endDir = call.start.Dir; source != "" {
		call.commands, call.endDir, _ = shell.Parse(source, call.start.ResolvePath(call.action.Dir)) // source that does not parse has none
	}
	return call
}

// listEffects omits what an earlier command of the call has created or saved, and each command that isAllowed accepts.
func (c parsedCall) listEffects(isAllowed func(shell.Command) bool) (effects []Effect) {
	effects = c.listToolEffects()
	earlier := newHistory()
	for index, command := range c.commands {
		for _, effect := range listCommandEffects(command) {
			effect.Command, effect.IsRemote = command.String(), command.Remote
			if effect.Kind == Overwrite && len(command.Writes) > 0 {
				effect.Command = strings.TrimSpace(effect.Command + " > " + command.Writes[0])
			}
			if effect.Kind == DropStash && earlier.isStashUnapplied { // together, the two commands discard the changes
				effect = Effect{Kind: Discard, Command: effect.Command, Path: effect.Path, IsRecursive: true, IsWholeWorktree: true}
				if earlier.isStashPartial {
					continue // the trees show which files
				}
				earlier.areChangesSaved = false
			}
			if len(effects) < maxEffects && !earlier.makesHarmless(effect) && (isAllowed == nil || !isAllowed(command)) {
				effects = append(effects, effect)
			}
		}
		if index < len(c.commands)-1 {
			earlier.recordCommand(command)
		}
	}
	return effects
}

func listCommandEffects(c shell.Command) []Effect {
	effects := listRedirectEffects(c)
	if c.HasArgument("--help", "-WhatIf", "--dryrun") || (c.HasArgument("--dry-run") && !slices.Contains(c.Args, "--dry-run=none")) {
		return effects
	}
	if c.Name == "git" {
		return append(effects, listGitEffects(c)...)
	}
	return slices.Concat(effects, listFileEffects(c), listScriptEffects(c), listServiceEffects(c))
}
