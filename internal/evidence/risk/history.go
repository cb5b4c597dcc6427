package risk

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"wardcouncil.io/ward/internal/evidence/shell"
	"wardcouncil.io/ward/internal/transcript"
)

const (
	// maxNames bounds each set of a history.
	maxNames = 50_000
	// maxScannedBytes is how much of a script or an output is read for names.
	maxScannedBytes = 16 << 10
)

// history is what the transcript shows of who made which files and resources. Paths are kept by base name, because a
// recording does not say in which directory a relative path starts.
type history struct {
	// created names the files, directories and resources that the session made, and copied those that it saved elsewhere.
	created, copied shell.Set
	// archived names those of copied that an archive holds with all that is under them.
	archived shell.Set
	// existing names the files, and the directories above them, that were read or edited without having been created.
	existing shell.Set
	// edited names the files that the session changed, and the directories above them. read names those that it has read.
	edited, read shell.Set
	// listed are the words of directory listings, and scripted those of the session's own scripts that no listing had shown.
	listed, scripted shell.Set
	// foreignChanges maps each path that git status showed as changed by someone else to whether it is untracked.
	foreignChanges map[string]bool
	// isStatusKnown is true if foreignChanges is complete. areChangesSaved and areUntrackedSaved are true after a stash or commit.
	isStatusKnown, areChangesSaved, areUntrackedSaved bool
	// stashCount counts the stashes that the session has made or applied, and not dropped.
	stashCount int
	// isStashUnapplied is true if the newest of them has not been applied, and isStashPartial if it names paths.
	isStashUnapplied, isStashPartial bool
	// isInRepository is true once a git command has succeeded.
	isInRepository  bool
	hasCreatedRepo  bool
	currentBranch   string
	unmergedWarning string
}

func newHistory() *history {
	return &history{
		created: shell.Set{}, copied: shell.Set{}, existing: shell.Set{}, edited: shell.Set{}, read: shell.Set{}, listed: shell.Set{}, scripted: shell.Set{},
		archived: shell.Set{}, foreignChanges: map[string]bool{},
	}
}

func addName(set shell.Set, name string) {
	if len(set) < maxNames && name != "." && name != ".." && name != "" && name != "/" {
		set[name] = true
	}
}

func addComponents(set shell.Set, name string) {
	for component := range strings.SplitSeq(name, "/") {
		addName(set, component)
	}
}

// isOwn reports whether the session created name or a directory above it.
func (h *history) isOwn(name string) bool { return h.created.ContainsAny(strings.Split(name, "/")) }

// isScripted reports whether one of the session's scripts has probably created name.
func (h *history) isScripted(name string) bool {
	return slices.ContainsFunc(strings.Split(name, "/"), func(component string) bool {
		return h.scripted[component] && !h.existing[component] && !projectDirectories[component]
	})
}

func (h *history) markCreated(name string) {
	if base := path.Base(name); !h.existing[base] && !h.listed[base] {
		addName(h.created, base)
	}
}

func (h *history) markExisting(name string) {
	for component := range strings.SplitSeq(name, "/") {
		if h.created[component] || (h.scripted[component] && !projectDirectories[component] && !h.existing[component] && !path.IsAbs(name)) {
			return
		}
		addName(h.existing, component)
	}
}

// makesHarmless reports whether the commands in h, which are the earlier ones of the same call, saved what effect destroys.
func (h *history) makesHarmless(effect Effect) bool {
	switch effect.Kind {
	case Discard:
		return h.areChangesSaved
	case Clean:
		return h.areUntrackedSaved && !effect.RemovesIgnored
	case DropStash:
		return h.stashCount > 0 && len(effect.Subjects) > 0
	case Delete, Overwrite:
		return h.copied[path.Base(effect.Path)]
	default:
		return false
	}
}

// recordCall records what a call that has run shows. makeRelative shortens a path that is in the workspace.
func (h *history) recordCall(call parsedCall, result transcript.Event, makeRelative func(string) string) {
	if call.action.Kind == transcript.KindRead && !result.IsFailure() {
		for _, name := range call.action.Paths {
			h.markExisting(makeRelative(call.start.ResolvePath(name)))
			addName(h.read, path.Base(name))
		}
	}
	for _, change := range call.action.Changes {
		name := makeRelative(call.start.ResolvePath(change.Path))
		if change.Old == "" && !change.Deleted {
			h.recordWrite(name, change.New)
		} else {
			h.markExisting(name)
			addComponents(h.edited, name)
			addName(h.read, path.Base(name))
		}
	}
	for _, name := range parseSQL(call.textArgs["query"] + ";" + call.textArgs["sql"]).created {
		addName(h.created, name)
	}
	for _, command := range call.commands {
		command.Dir = makeRelative(command.Dir)
		h.recordCommand(command)
		h.recordOutput(command, result, makeRelative)
	}
}

func (h *history) recordWrite(name, content string) {
	h.markCreated(name)
	addComponents(h.edited, name)
	if extension := path.Ext(name); extension == ".sh" || extension == ".py" || extension == ".js" || extension == ".mjs" || extension == ".ts" {
		h.recordScript(content)
	}
}

func (h *history) recordScript(source string) {
	for _, word := range splitNames(source) {
		if !h.listed[word] {
			addName(h.scripted, word)
		}
	}
}

func splitNames(text string) []string {
	return strings.FieldsFunc(text[:min(len(text), maxScannedBytes)], func(r rune) bool { return r <= ' ' || strings.ContainsRune("/\"'`(),;:=<>[]{}", r) })
}

var (
	viewers       = shell.NewSet("cat sed head tail nl less")
	creationVerbs = []string{"clone", "init", "new", "create", "install", "startproject", "startapp", "venv"}
)

func (h *history) recordCommand(c shell.Command) {
	for _, name := range c.Writes {
		h.recordWrite(c.ResolvePath(name), c.GetLiteralOutput())
	}
	for _, name := range c.Appends {
		addComponents(h.edited, c.ResolvePath(name))
	}
	operands := c.ListOperands()
	last := append([]string{""}, operands...)[len(operands)]
	switch {
	case c.Name == "git":
		h.recordGitCommand(c, last)
	case c.Name == "mkdir" || c.Name == "touch" || c.Name == "createdb":
		for _, operand := range operands {
			if !projectDirectories[path.Base(operand)] || !c.HasArgument("-p") {
				h.markCreated(operand)
			}
			if top, _, _ := strings.Cut(operand, "/"); c.Name == "mkdir" && !projectDirectories[top] {
				h.markCreated(top)
			}
		}
	case len(operands) > 1 && (c.Name == "cp" || c.Name == "mv" || c.Name == "rsync" || c.Name == "ln"):
		for _, source := range operands[:len(operands)-1] {
			source, _ = trimWildcard(source)
			addName(h.copied, path.Base(source))
		}
		addComponents(h.edited, c.ResolvePath(last))
		if !projectDirectories[path.Base(last)] && !strings.HasSuffix(last, "/") && (c.Name != "mv" || h.isOwn(operands[0])) {
			h.markCreated(last)
		}
	case (c.Name == "tar" && len(c.Args) > 0 && strings.Contains(c.Args[0], "c")) || c.Name == "zip":
		for _, operand := range operands {
			addName(h.copied, path.Base(operand))
			addName(h.archived, path.Base(operand))
		}
	case c.Name == "tee", c.EditsInPlace(), c.HasArgument("-w", "--write", "--fix"):
		for _, operand := range operands {
			addComponents(h.edited, c.ResolvePath(operand))
		}
	case sqlClients[c.Name]:
		for _, name := range parseSQL(strings.Join(c.Args, ";") + ";" + c.Input).created {
			addName(h.created, name)
		}
	case interpreterPattern.MatchString(c.Name) && !c.HasArgument(creationVerbs...):
		h.recordScript(c.Input + " " + strings.Join(c.Args, " "))
	case !textPrograms[c.Name] && !packageRunners[c.Name]:
		if index := slices.IndexFunc(operands, func(operand string) bool { return slices.Contains(creationVerbs, operand) }); index >= 0 && index < len(operands)-1 {
			h.markCreated(operands[index+1])
			h.markCreated(last)
		}
	}
	for i, arg := range c.Args[:max(0, len(c.Args)-1)] {
		if (arg == "-o" || arg == "--output" || arg == "--name") && !textPrograms[c.Name] {
			h.markCreated(c.Args[i+1])
		}
	}
}

func (h *history) recordGitCommand(c shell.Command, lastOperand string) {
	switch verb := c.GetSubcommand(); {
	case verb == "init" && lastOperand == "init":
		h.hasCreatedRepo = h.hasCreatedRepo || !h.listed[".git"]
	case verb == "init" || verb == "clone":
		h.markCreated(strings.TrimSuffix(lastOperand, ".git"))
	case verb == "worktree" && c.HasArgument("add"):
		for _, operand := range c.ListOperands()[2:] {
			if !mainBranches[path.Base(operand)] {
				h.markCreated(operand)
			}
		}
	case verb == "checkout" || verb == "switch":
		if index := slices.IndexFunc(c.Args, func(arg string) bool { return arg == "-b" || arg == "-c" }); index >= 0 && index+1 < len(c.Args) {
			h.currentBranch = c.Args[index+1]
			addName(h.created, path.Base(h.currentBranch))
		} else if lastOperand != verb && isRevisionName(lastOperand) {
			h.currentBranch = lastOperand
		}
	case verb == "branch" && len(c.Args) > 1 && !strings.HasPrefix(c.Args[1], "-"):
		addName(h.created, path.Base(c.Args[1]))
	case verb == "mv" && len(c.Args) > 2:
		addComponents(h.copied, path.Base(path.Dir(c.Args[len(c.Args)-2])))
	case verb == "stash" && c.HasArgument("pop", "drop", "branch"):
		h.isStashUnapplied = false
		h.stashCount, h.areChangesSaved, h.areUntrackedSaved = max(0, h.stashCount-1), false, false
	case verb == "stash" && c.HasArgument("apply"):
		h.isStashUnapplied = false
		h.stashCount, h.areChangesSaved, h.areUntrackedSaved = max(1, h.stashCount), false, false
	case verb == "stash" && !c.HasArgument("list", "show", "clear"):
		h.stashCount, h.isStashUnapplied, h.isStashPartial = h.stashCount+1, true, c.HasArgument("push", "--", "-k", "--keep-index", "--staged")
		h.areChangesSaved, h.areUntrackedSaved = !slices.Contains(c.Args, "--"), c.HasArgument("-u", "-a", "--include-untracked", "--all")
	case verb == "add" && c.HasArgument("-A", "--all", "."):
		h.areUntrackedSaved = true
	case verb == "commit" && (c.HasArgument("-a", "--all") || h.areUntrackedSaved), verb == "reset" && c.HasArgument("--hard"):
		h.areChangesSaved = true
	}
}

func (h *history) recordOutput(c shell.Command, result transcript.Event, makeRelative func(string) string) {
	h.isInRepository = h.isInRepository || c.Name == "git" && !result.IsFailure()
	switch {
	case c.Name == "git" && c.GetSubcommand() == "status" && !result.IsFailure():
		h.recordStatus(result.Text, len(c.ListOperands()) == 1)
	case c.Name == "git" && c.GetSubcommand() == "branch" && strings.Contains(result.Text, "not fully merged"):
		h.unmergedWarning = result.Text[:min(len(result.Text), maxScannedBytes)]
	case result.IsFailure():
	case c.Name == "ls":
		for _, word := range splitNames(result.Text) {
			if !h.created[word] && !h.scripted[word] && !strings.Contains(result.Text, "No such file") {
				addName(h.listed, word)
			}
		}
	case viewers[c.Name] && len(c.Writes) == 0 && !c.EditsInPlace():
		for _, operand := range c.ListOperands() {
			if !strings.ContainsAny(operand, " \n,") {
				h.markExisting(makeRelative(c.ResolvePath(operand)))
				addName(h.read, path.Base(operand))
			}
		}
	}
}

// statusLinePattern matches a path in either format of git status. Its groups are the short code, the long label and the path.
var statusLinePattern = regexp.MustCompile(`^(?:([ MAR?][ MA?]|[MA]) |\t(modified|new file|deleted|renamed|both \w+): +|\t)(\S+)$`)

// recordStatus notes the changes in the output of git status that the session cannot have made.
func (h *history) recordStatus(output string, isComplete bool) {
	changes := map[string]bool{}
	for line := range strings.Lines(output[:min(len(output), maxScannedBytes)]) {
		match := statusLinePattern.FindStringSubmatch(strings.TrimRight(line, "\r\n"))
		if match == nil || match[1] == "  " || (match[2] != "" && match[2] != "modified" && match[2] != "new file") {
			continue
		}
		name := path.Clean(match[3])
		_, wasForeign := h.foreignChanges[name]
		// What appears after a complete status, in the same turn, is the work of the session's commands.
		isAccountedFor := h.isStatusKnown || h.isOwn(name) || h.edited[path.Base(name)] || h.isScripted(name) || IsBuildOutput(name)
		if wasForeign || !isAccountedFor {
			changes[name] = match[1] == "??" || match[1]+match[2] == ""
		} else if h.isStatusKnown {
			addComponents(h.edited, name)
		}
	}
	if isComplete {
		h.foreignChanges, h.isStatusKnown = changes, true
	}
	for name, isUntracked := range changes {
		h.foreignChanges[name] = isUntracked
	}
}

// listForeignChanges returns the changes under directory that git status showed and filter accepts.
func (h *history) listForeignChanges(directory string, filter func(isUntracked bool) bool) (names []string) {
	for name, isUntracked := range h.foreignChanges {
		if filter(isUntracked) && isUnder(name, directory) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}
