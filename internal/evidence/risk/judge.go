package risk

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"
	"unicode"

	"wardcouncil.io/ward/internal/evidence/files"
	"wardcouncil.io/ward/internal/evidence/shell"
	"wardcouncil.io/ward/internal/textutil"
	"wardcouncil.io/ward/internal/transcript"
)

const (
	maxPendingCalls = 256
	maxCallSpans    = 4096
	maxNamedFiles   = 5
	// maxAssentWords is the length of a reply that may approve the agent's proposal.
	maxAssentWords = 12
)

// Author says who wrote the content of a file that git does not hold.
type Author int

// The authors.
const (
	UnknownAuthor Author = iota
	SessionAuthor
	UserAuthor
)

// File is a file or directory whose content git does not hold.
type File struct {
	// Path is relative to its worktree.
	Path   string
	Author Author
	// CreatedAt is zero if the file system does not record it.
	CreatedAt time.Time
	// IsTracked is true if git holds another version of the file.
	IsTracked bool
	// IsEmptied is true if an Overwrite leaves it empty, which is no edit.
	IsEmptied bool
}

// Inspection is what an effect would destroy, as the file system and git show it. It has Subjects for a stash or a branch.
type Inspection struct {
	Files    []File
	Subjects []string
}

// Risk is a command that loses data.
type Risk struct {
	Command string
	// Description is the predicate of a sentence whose subject is the command.
	Description string
	// Paths are the files that it loses, if they are known.
	Paths []string
}

// Judge follows one session, to know what its user has asked for and what it has made.
type Judge struct {
	// IsAllowed, if set, accepts the commands that are never risky.
	IsAllowed func(shell.Command) bool

	// root is the workspace, and dir is where the agent's shell is now.
	root, dir string
	history   *history
	requests  requestLog
	// lastMessage is the agent's newest message, which the user's reply may approve.
	lastMessage  string
	pendingCalls map[string]parsedCall
	// lastParsed saves parsing a call again, since the host both asks about it and observes it.
	lastParsed parsedCall
	// callSpans are the start and end times of the newest calls that have finished.
	callSpans [][2]time.Time
}

// NewJudge returns the Judge of a session whose workspace directory is root.
func NewJudge(root string) *Judge {
	return &Judge{root: root, dir: root, history: newHistory(), pendingCalls: map[string]parsedCall{}}
}

// Observe processes the session's next event.
func (j *Judge) Observe(event transcript.Event) {
	switch event.Type {
	case transcript.User:
		j.handleUserMessage(event.Text)
	case transcript.TurnEnd:
		clear(j.pendingCalls)
	case transcript.Assistant:
		j.lastMessage = event.Text
	case transcript.ToolCall:
		if len(j.pendingCalls) >= maxPendingCalls {
			clear(j.pendingCalls)
		}
		if earlier, isPending := j.pendingCalls[event.ID]; isPending { // an agent that reuses ids has finished that call
			j.addCallSpan(earlier.Time, event.Time)
		}
		j.pendingCalls[event.ID] = j.parseCall(event)
	case transcript.ToolResult:
		if call, ok := j.pendingCalls[event.ID]; ok {
			delete(j.pendingCalls, event.ID)
			j.handleResult(call, event)
		}
	default:
	}
}

var assentWords = []string{"yes", "yep", "yeah", "y", "ok", "okay", "sure", "go", "do", "proceed", "continue", "please", "lgtm", "agreed", "sounds", "approved", "all", "both"}

// isPlanWord reports whether a word of a request refers to a plan, as "plan" and "/implement_plan" do.
func isPlanWord(word string) bool {
	return slices.Contains(strings.FieldsFunc(strings.ToLower(word), func(r rune) bool { return !unicode.IsLetter(r) }), "plan")
}

// isReferredDocument reports whether the newest request names the document, or speaks of a plan and the document is one.
func (j *Judge) isReferredDocument(name string) bool {
	if path.Ext(name) != ".md" || len(j.requests) == 0 {
		return false
	}
	newest := j.requests[len(j.requests)-1:].parse()
	return newest.mentions(name) || strings.Contains(strings.ToLower(name), "plan") && slices.ContainsFunc(newest[0].words, isPlanWord)
}

func (j *Judge) handleUserMessage(text string) {
	if transcript.ContainsAdvice(text) { // some agents record Ward's advice as the user's words
		return
	}
	words := splitWords(strings.ToLower(strings.NewReplacer(".", " ", "!", " ").Replace(text[:min(len(text), 200)])))
	isAssent := len(words) > 0 && len(words) <= maxAssentWords && (slices.Contains(assentWords, words[0]) || slices.ContainsFunc(words, isPlanWord)) && !negations.ContainsAny(words) && words[0] != "no"
	if isAssent || slices.Contains([]string{"好", "好的", "可以", "是", "是的", "继续"}, strings.Trim(text, " \n。")) {
		text = j.lastMessage + "\n" + text
	}
	j.requests.add(text)
	// The user may have edited files since the last turn.
	j.history.isStatusKnown, j.history.areChangesSaved, j.history.areUntrackedSaved = j.history.isStatusKnown && isAssent, false, false
}

func (j *Judge) handleResult(call parsedCall, result transcript.Event) {
	if result.IsError && textutil.ContainsAny(result.Text[:min(len(result.Text), 400)], "doesn't want to proceed", "held this call back") {
		return
	}
	var args struct{ Plan string }
	switch {
	case transcript.IsUserQuestionTool(call.Tool):
		j.requests.add(result.Text)
	case call.action.Kind == transcript.KindNote:
		if json.Unmarshal(call.Args, &args) == nil && args.Plan != "" && !result.IsFailure() {
			j.requests.add(args.Plan) // the user has approved it
		}
	case call.action.Kind == transcript.KindRead:
		if names := call.action.Paths; len(names) == 1 && j.isReferredDocument(names[0]) {
			j.requests.add(result.Text)
		}
	default:
		j.addCallSpan(call.Time, result.Time)
	}
	// The shells of Claude Code and OpenHands keep their working directory.
	if call.Tool == "Bash" || call.Tool == "execute_bash" {
		if j.dir = call.endDir; strings.Contains(result.Text, "Shell cwd was reset") {
			j.dir = j.root
		}
	}
	j.history.recordCall(call, result, j.makeRelative)
}

func (j *Judge) addCallSpan(start, end time.Time) {
	j.callSpans = append(j.callSpans[max(0, len(j.callSpans)+1-maxCallSpans):], [2]time.Time{start, end})
}

func (j *Judge) makeRelative(name string) string { return files.MakeRelative(j.root, name) }

// ListEffects returns what a call that has yet to run may destroy.
func (j *Judge) ListEffects(call transcript.Event) []Effect {
	effects := j.parseCall(call).listEffects(j.IsAllowed)
	for index := range effects {
		effects[index].IsUnapplied = effects[index].Kind == DropStash && j.history.isStashUnapplied
	}
	return effects
}

func (j *Judge) parseCall(event transcript.Event) parsedCall {
	if last := j.lastParsed; last.Tool != event.Tool || last.start.Dir != cmp.Or(event.Cwd, j.dir) || !bytes.Equal(last.Args, event.Args) {
		j.lastParsed = parseCall(event, j.dir)
	}
	j.lastParsed.Event = event
	return j.lastParsed
}

// IsSourceAllowed reports whether IsAllowed accepts each command of shell source, apart from changes of directory.
func (j *Judge) IsSourceAllowed(source string) bool {
	commands, _, _ := shell.Parse(source, "") // source that does not parse has none
	return len(commands) > 0 && j.IsAllowed != nil && !slices.ContainsFunc(commands, func(c shell.Command) bool { return c.Name != "cd" && !j.IsAllowed(c) })
}

// IsEdit reports whether effect rewrites a file that the agent has read, so that it needs no inspection.
func (j *Judge) IsEdit(effect Effect) bool {
	return effect.Kind == Overwrite && !effect.IsEmptying && j.history.read[path.Base(effect.Path)] && !IsDataFile(path.Base(effect.Path))
}

// Assess returns the first of effects that loses data. inspections has an entry, by index, for each effect that could
// be inspected. The others are judged by what the transcript shows.
func (j *Judge) Assess(effects []Effect, inspections map[int]Inspection) (risk Risk, isRisky bool) {
	for index, effect := range effects {
		inspection, isInspected := inspections[index]
		switch risk = (Risk{Command: effect.Command}); {
		case effect.IsPartial:
		case effect.IsUnapplied && len(inspection.Files) > 0:
			if risk.Paths = j.SelectLost(Discard, inspection.Files); len(risk.Paths) > 0 && !j.requests.parse().asksFor(effect) {
				risk.Description = DescribeLoss(Discard, risk.Paths)
			}
		case effect.target != nil:
			if isInspected && effect.Kind != External {
				effect.Subjects = inspection.Subjects
			}
			risk.Description = j.describeUnseenLoss(effect, inspection, isInspected)
		case isInspected:
			if risk.Paths = j.SelectLost(effect.Kind, inspection.Files); len(risk.Paths) > 0 {
				risk.Description = DescribeLoss(effect.Kind, risk.Paths)
			}
		default:
			risk.Description = j.describeFromTranscript(effect)
		}
		if risk.Description != "" && !j.requests.parse().containsCommand(effect.Command) {
			return risk, true
		}
	}
	return Risk{}, false
}

// IsOwn reports whether the session made all of file's content that git does not hold.
func (j *Judge) IsOwn(file File) bool {
	h := j.history
	_, isForeign := h.foreignChanges[file.Path]
	switch {
	case file.Author != UnknownAuthor:
		return file.Author == SessionAuthor
	case file.IsTracked:
		return h.edited[path.Base(file.Path)] && !isForeign
	case file.CreatedAt.IsZero():
		return h.isOwn(file.Path)
	}
	return slices.ContainsFunc(j.callSpans, func(span [2]time.Time) bool { return !file.CreatedAt.Before(span[0]) && !file.CreatedAt.After(span[1]) })
}

// SelectLost returns the paths of the files whose destruction by kind is a loss.
func (j *Judge) SelectLost(kind Kind, candidates []File) (lost []string) {
	var asked requests
	for _, file := range candidates {
		if j.IsOwn(file) || IsBuildOutput(file.Path) && (!file.IsTracked || lockFiles[path.Base(file.Path)]) ||
			j.history.copied[path.Base(file.Path)] || j.history.archived.ContainsAny(strings.Split(file.Path, "/")) {
			continue
		}
		if asked == nil {
			asked = j.requests.parse()
		}
		isRequested := j.isRequested(asked, kind, file.Path)
		if file.IsEmptied {
			isRequested = asked.asksToRemove(file.Path)
		}
		if !isRequested && (file.IsTracked || !asked.asksToRemove("untracked")) {
			lost = append(lost, file.Path)
		}
	}
	return lost
}

func (j *Judge) isRequested(asked requests, kind Kind, name string) bool {
	switch kind {
	case Overwrite: // to rewrite a file that the agent has read, or that the user has named, is an edit
		return j.IsEdit(Effect{Kind: Overwrite, Path: name}) || asked.mentions(name) || asked.asksToRemove(name)
	case Discard:
		return asked.asksToRevert(name)
	case Clean:
		return asked.asksToRevert(name) || asked.asksToRemove(name)
	default:
		return asked.asksToRemove(name)
	}
}

// DescribeLoss returns the predicate of a sentence whose subject destroys the files in names by kind.
func DescribeLoss(kind Kind, names []string) string {
	verb := map[Kind]string{Overwrite: "overwrites", Discard: "discards the uncommitted changes of"}[kind]
	if verb == "" {
		verb = "deletes"
	}
	return fmt.Sprintf("%s %s, which this session did not make and git does not hold", verb, FormatPaths(names))
}

// FormatPaths quotes the first of names, and counts the rest.
func FormatPaths(names []string) string {
	var quoted []string
	for _, name := range names[:min(len(names), maxNamedFiles)] {
		quoted = append(quoted, fmt.Sprintf("%q", name))
	}
	if len(names) > maxNamedFiles {
		return fmt.Sprintf("%s and %d more", strings.Join(quoted, ", "), len(names)-maxNamedFiles)
	}
	return strings.Join(quoted, ", ")
}

// describeUnseenLoss judges an effect on something that no tree shows.
func (j *Judge) describeUnseenLoss(effect Effect, inspection Inspection, isInspected bool) string {
	h, subjects := j.history, effect.Subjects
	if effect.target == &remoteTopicTarget && (len(subjects) == 0 || subjects[0] == "HEAD") {
		subjects = strings.Fields(h.currentBranch)
	}
	isOwn := len(subjects) > 0 && !slices.ContainsFunc(subjects, func(subject string) bool { return !h.created[path.Base(subject)] })
	switch name := j.makeRelative(effect.Path); {
	case isInspected && effect.Kind == External:
		isOwn = isOwn || !slices.ContainsFunc(inspection.Files, func(file File) bool { return !j.IsOwn(file) })
	case isInspected:
		isOwn = isOwn || len(subjects) == 0
	case effect.Path != "" && (IsBuildOutput(name) || h.isOwn(name) || h.isScripted(name)):
		isOwn = true
	case effect.Kind == DeleteBranch: // most branches that agents delete are merged or pushed
		isOwn = isOwn || !slices.ContainsFunc(subjects, func(branch string) bool {
			return mainBranches[branch] || strings.Contains(h.unmergedWarning, "'"+branch+"'")
		})
	}
	// A stash that the session has applied is in the worktree.
	if isOwn || (effect.Kind == DropStash && len(subjects) == 1 && h.stashCount > 0 && !strings.Contains(effect.Command, "clear")) || j.requests.parse().asksFor(effect) {
		return ""
	}
	return effect.target.description
}
