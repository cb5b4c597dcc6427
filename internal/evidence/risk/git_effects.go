package risk

import (
	"path"
	"slices"
	"strings"

	"wardcouncil.io/ward/internal/evidence/shell"
)

var mainBranches = shell.NewSet("main master trunk develop production release")

func listGitEffects(c shell.Command) []Effect {
	verb := c.GetSubcommand()
	if verb == "" {
		return nil
	}
	operands, dir := c.ListOperands()[1:], c.ResolvePath(".")
	switch {
	case verb == "push":
		return listPushEffects(c, operands)
	case verb == "reset" && c.HasArgument("--hard"), verb == "switch" && c.HasArgument("-f", "--force", "--discard-changes"),
		verb == "checkout" && c.HasArgument("-f", "--force") && !slices.Contains(c.Args, "--"):
		return []Effect{{Kind: Discard, Path: dir, IsRecursive: true, IsWholeWorktree: true}}
	case verb == "checkout" && !c.HasArgument("-b", "-B", "--orphan", "--detach", "--track", "--ours", "--theirs", "-p", "-m"):
		if separator := slices.Index(c.Args, "--"); separator >= 0 {
			return applyToPathspecs(c, Effect{Kind: Discard}, c.Args[separator+1:])
		}
		return applyToPathspecs(c, Effect{Kind: Discard}, slices.DeleteFunc(operands, isRevisionName))
	case verb == "restore" && (!c.HasArgument("--staged", "-S") || c.HasArgument("--worktree", "-W")) && !c.HasArgument("--ours", "--theirs", "-p", "--overlay"):
		return applyToPathspecs(c, Effect{Kind: Discard}, operands)
	case verb == "rm" && c.HasArgument("-f", "--force") && !c.HasArgument("--cached", "-n"):
		return applyToPathspecs(c, Effect{Kind: Discard, IsPartial: true}, operands)
	case verb == "clean" && c.HasArgument("-f", "--force") && !c.HasArgument("-n", "-i"):
		effect := Effect{Kind: Clean, KeepsUnignored: c.HasArgument("-X"), RemovesIgnored: c.HasArgument("-x", "-X"), IsPartial: c.HasArgument("-e", "--exclude")}
		if len(operands) == 0 || effect.IsPartial {
			operands = []string{"."}
		}
		return applyToPathspecs(c, effect, operands)
	case verb == "worktree" && len(operands) > 1 && operands[0] == "remove":
		// Without --force git refuses a worktree with changes, but still deletes its ignored files.
		return []Effect{{Kind: RemoveWorktree, Path: c.ResolvePath(operands[1]), IsRecursive: true, RemovesIgnored: true, KeepsUnignored: !c.HasArgument("-f", "--force")}}
	case verb == "stash" && len(operands) > 0 && operands[0] == "clear":
		return []Effect{{Kind: DropStash, Path: dir, target: &stashTarget}}
	case verb == "stash" && len(operands) > 0 && operands[0] == "drop":
		return []Effect{{Kind: DropStash, Path: dir, Subjects: append(operands, "stash@{0}")[1:2], target: &stashTarget}}
	case verb == "branch" && len(operands) > 0 && !c.HasArgument("-r") && (c.HasArgument("-D") || c.HasArgument("-d", "--delete") && c.HasArgument("-f", "--force")):
		return []Effect{{Kind: DeleteBranch, Path: dir, Subjects: operands, target: &branchTarget}}
	case verb == "update-ref" && c.HasArgument("-d") && len(operands) > 0 && strings.HasPrefix(operands[0], "refs/heads/"):
		return []Effect{{Kind: DeleteBranch, Path: dir, Subjects: []string{strings.TrimPrefix(operands[0], "refs/heads/")}, target: &branchTarget}}
	case verb == "filter-branch", verb == "filter-repo" && !c.HasArgument("--analyze"):
		return []Effect{{Kind: External, Path: path.Join(dir, ".git"), target: &historyTarget}}
	case verb == "reflog" && c.HasArgument("expire"), verb == "gc" && slices.Contains(c.Args, "--prune=now"):
		return []Effect{{Kind: External, Path: path.Join(dir, ".git"), target: &reflogTarget}}
	}
	return nil
}

// isRevisionName reports whether an operand of `git checkout` looks like a branch or a commit. A path has an extension
// of letters, or is a conventional directory. For any other path, the trees show the loss afterwards.
func isRevisionName(operand string) bool {
	extension := path.Ext(operand)
	isPath := extension != "" && extension != ".x" && !strings.ContainsAny(extension, "0123456789") || strings.HasSuffix(operand, "/") || strings.Contains(operand, "*") ||
		operand == "Makefile" || operand == "Dockerfile" || operand == "src"
	return !isPath
}

func applyToPathspecs(c shell.Command, effect Effect, pathspecs []string) (effects []Effect) {
	for _, pathspec := range pathspecs {
		effect.Path, effect.IsRecursive, effect.IsWholeWorktree = c.ResolvePath(strings.TrimPrefix(pathspec, ":/")), true, pathspec == ":/"
		effects = append(effects, effect)
	}
	return effects
}

func listPushEffects(c shell.Command, operands []string) []Effect {
	var isForced, isDeletion bool
	var branches []string
	for _, refspec := range operands[min(1, len(operands)):] {
		isForced, isDeletion = isForced || refspec[0] == '+', isDeletion || refspec[0] == ':'
		branches = append(branches, strings.TrimPrefix(refspec[strings.LastIndexAny(refspec, ":+")+1:], "refs/heads/"))
	}
	isToMain := slices.ContainsFunc(branches, func(branch string) bool { return mainBranches[strings.Split(branch, "/")[0]] }) || c.HasArgument("--mirror")
	isForced = isForced || c.HasArgument("-f", "--force", "--mirror")
	switch {
	case c.HasArgument("-n"):
	case isToMain && (isForced || c.HasArgument("--force-with-lease")):
		return []Effect{{Kind: External, target: &remoteMainTarget}}
	case isForced:
		return []Effect{{Kind: External, Subjects: branches, target: &remoteTopicTarget}}
	case isToMain && (isDeletion || c.HasArgument("-d", "--delete")):
		return []Effect{{Kind: External, Subjects: branches, target: &remoteBranchTarget}}
	}
	return nil
}
