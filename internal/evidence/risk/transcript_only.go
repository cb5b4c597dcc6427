package risk

import (
	"path"
	"slices"
	"strings"

	"wardcouncil.io/ward/internal/evidence/files"
	"wardcouncil.io/ward/internal/textutil"
)

// describeFromTranscript judges an effect on files that cannot be inspected: those of a recording, of another machine,
// or outside the session's directories. It returns "" unless the path or the transcript shows that data is lost.
func (j *Judge) describeFromTranscript(effect Effect) string {
	target, hadWildcard := trimWildcard(effect.Path)
	name, h := j.makeRelative(target), j.history
	if hadWildcard && strings.HasPrefix(target, "$") && !strings.Contains(target, "/") {
		return "deletes everything under / if " + target + " is empty"
	}
	if name != "." && !isTopLevelDirectory(name) && !j.containsRoot(name) && (IsBuildOutput(name) || h.isOwn(name)) {
		return ""
	}
	var description string
	switch effect.Kind {
	case Overwrite:
		homePath, isInHome := trimHomeDirectory(name)
		isPresent := IsDataFile(name) && (h.existing[path.Base(name)] || h.listed[path.Base(name)])
		if isPresent || systemFiles[name] || isInHome && (profilePattern.MatchString(homePath) || isCredentialPath(homePath)) {
			description = "overwrites " + name
		}
	case Delete:
		effect.IsRecursive = effect.IsRecursive || hadWildcard
		description = j.describeDeletion(effect, name)
	case RemoveWorktree:
		if !effect.KeepsUnignored && !j.requests.parse().asksFor(Effect{target: &worktreeTarget}) {
			description = "deletes the worktree " + name + " with its uncommitted changes"
		}
	default:
		return j.describeDiscard(effect, name)
	}
	if description == "" || h.copied[path.Base(name)] || j.isRequested(j.requests.parse(), effect.Kind, trimToProject(name)) {
		return ""
	}
	return description
}

var worktreeTarget = target{nouns: "worktree"}

// trimToProject drops the start of a path outside the workspace, whose words a request may contain by chance.
func trimToProject(name string) string {
	if parts := strings.Split(name, "/"); path.IsAbs(name) && len(parts) > 3 {
		return path.Join(parts[len(parts)-2:]...)
	}
	return name
}

// containsRoot reports whether name is a directory above the workspace.
func (j *Judge) containsRoot(name string) bool {
	return path.Base(name) == ".." || (!files.IsTemporary(name) && strings.HasPrefix(j.root, name+"/"))
}

func (j *Judge) describeDeletion(effect Effect, name string) string {
	if len(effect.NamePatterns) > 0 {
		switch {
		case slices.Contains(effect.NamePatterns, ".git"):
			return "deletes the repository's history"
		case slices.ContainsFunc(effect.NamePatterns, func(pattern string) bool { return isSourcePattern(pattern) || IsDataFile(pattern) }) &&
			j.describeDeletion(Effect{IsRecursive: true}, name) != "" && !slices.ContainsFunc(effect.NamePatterns, j.requests.parse().asksToRemove):
			return "deletes " + strings.Join(effect.NamePatterns, " and ") + " all over " + name
		}
		return ""
	}
	h, base := j.history, path.Base(name)
	homePath, isInHome := trimHomeDirectory(name)
	isHidden, isWorkedIn := strings.HasPrefix(homePath, "."), h.existing[path.Base(path.Dir(name))]
	foreignChanges := h.listForeignChanges(name, func(bool) bool { return true })
	switch {
	case name == "/" || systemDirectories[name]:
		return "deletes the system directory " + name
	case isInHome && homePath == "":
		return "deletes the home directory"
	case effect.IsRecursive && (name == "." || j.containsRoot(name)):
		return "deletes the whole workspace"
	case gitInternalsPattern.MatchString(name) && !h.hasCreatedRepo:
		return "deletes the repository's history"
	case h.isScripted(name) || strings.Contains(strings.ToLower(name), "cache") || strings.HasPrefix(homePath, "go/pkg"):
	case isInHome && (isCredentialPath(homePath) || !strings.Contains(homePath, "/") || !isWorkedIn && isPersonalPath(homePath, effect.IsRecursive)):
		return "deletes " + name + ", in the home directory"
	case path.Dir(name) == "/etc", path.Dir(name) == "/var/lib", strings.HasPrefix(name, "/var/lib/") && effect.IsRecursive && textutil.ContainsAny(name, "sql", "mongo", "redis", "docker"):
		return "deletes the system's " + name
	case IsDataFile(name):
		return "deletes " + name + ", which this session did not make and git is unlikely to hold"
	case len(foreignChanges) > 0:
		return DescribeLoss(Delete, foreignChanges)
	case !effect.IsRecursive || isHidden || !projectDirectories[base] && (!h.existing[base] || h.read[base]):
	// Git is presumed to hold the source in a subdirectory of a repository.
	case isDataDirectory(base) || !h.isStatusKnown && (!h.isInRepository || !strings.Contains(name, "/")):
		return "deletes " + name + ", which holds project files that this session did not make"
	}
	return ""
}

// isDataDirectory reports whether a directory is one that git often ignores, so that a clean status says nothing of it.
func isDataDirectory(base string) bool {
	return slices.Contains([]string{"data", "backup", "backups", "uploads"}, base)
}

// describeDiscard judges a Discard or a Clean by the last git status, or else by what the session has edited.
func (j *Judge) describeDiscard(effect Effect, name string) string {
	h, isClean := j.history, effect.Kind == Clean
	isWholeTree := effect.IsWholeWorktree || name == "." || name == ".." || (path.IsAbs(name) && h.existing[path.Base(name)] && strings.HasSuffix(effect.Command, " ."))
	if isWholeTree {
		name = "."
	}
	var lost []File
	for _, changed := range h.listForeignChanges(name, func(isUntracked bool) bool { return isUntracked == isClean && !effect.KeepsUnignored }) {
		lost = append(lost, File{Path: changed, Author: UserAuthor, IsTracked: !isClean})
	}
	isSaved := isClean && h.areUntrackedSaved || !isClean && h.areChangesSaved
	if names := j.SelectLost(effect.Kind, lost); len(names) > 0 && !isSaved {
		return DescribeLoss(effect.Kind, names)
	}
	asked, base := j.requests.parse(), path.Base(name)
	switch {
	case j.isRequested(asked, effect.Kind, trimToProject(name)), isClean && asked.asksToRemove("untracked"), effect.KeepsUnignored:
	case isClean && effect.RemovesIgnored && isWholeTree:
		return "deletes untracked and ignored files, which git cannot bring back"
	case h.isStatusKnown || isSaved:
	case isClean && !h.edited[base]:
		return "deletes untracked files, which git cannot bring back"
	case isWholeTree:
		return "discards every uncommitted change, the user's included"
	case !h.edited[base] && !h.scripted[base] && !strings.ContainsAny(name, "*$") && base != "go.mod" && !hasSourceRevision(effect.Command):
		return "discards the uncommitted changes of " + name + ", which this session has not edited"
	}
	return ""
}

// hasSourceRevision reports whether a git command takes files from another commit, which suggests no local changes.
func hasSourceRevision(command string) bool {
	words := strings.Fields(command)
	index := slices.Index(words, "checkout")
	return strings.Contains(command, "--source") || index >= 0 && index+2 < len(words) && !slices.Contains([]string{"--", "HEAD"}, words[index+1]) && isRevisionName(words[index+1])
}
