package risk

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"wardcouncil.io/ward/internal/evidence/shell"
)

const (
	maxRequests     = 12
	maxRequestBytes = 32 << 10
	// maxObjectWords is how far after its verb an object may stand.
	maxObjectWords = 16
)

var (
	removalVerbs = shell.NewSet(`delete deleting remove removing rm drop dropping wipe erase purge nuke destroy clean cleanup clear prune rid trash scrap discard
		throw uninstall tear teardown truncate flush empty reset recreate regenerate rebuild overwrite replace rewrite revert undo rollback roll restore abandon`)
	// revertVerbs ask to give up changes, as opposed to deleting a file.
	revertVerbs = shell.NewSet("discard revert undo reset rollback roll throw abandon scrap restore")
	// obsoleteWords say of what stands before them that it may go.
	obsoleteWords = shell.NewSet("deleted removed dropped wiped discarded reverted obsolete unneeded")
	pronouns      = shell.NewSet("it them that those these this both")
	negations     = shell.NewSet("not don't dont never without avoid shouldn't mustn't didn't cannot can't why")
	keepVerbs     = shell.NewSet("keep preserve retain leave except touch")
	// containerWords introduce the place that something is removed from. That place itself is to stay.
	containerWords = shell.NewSet("from in inside within of on at for to with into under")
	// contentWords, before one of containerWords, stand for all that the place holds.
	contentWords = shell.NewSet("everything files file contents content changes change edits data rows work all")
	// clauseWords start another instruction.
	clauseWords        = shell.NewSet("then but because so before after when if since while fix add run make update write create implement commit")
	genericWords       = shell.NewSet("the a my our all any every local dev development old whole entire this that these those unused stale existing git up docker merged")
	changesNouns       = shell.NewSet("changes change edits everything work modifications tree uncommitted repo")
	sentenceEndPattern = regexp.MustCompile(`[.!?;](\s+|$)|[\n。！？；]`)
	// removalListPattern matches a heading such as "Files to delete:", and the list under it.
	removalListPattern = regexp.MustCompile(`(?m)^(.{0,40}\b(?:delete|remove|deleted|removed)\b(?: (?:the following|these|files|entirely|directories|\(.*\)))*)[ :*]*\n+((?:\s*(?:[-*]|\d+\.) .*\n?)+)`)
	// foreignRemovalPattern matches a verb of removal in another language, and foreignNegationPattern a word that negates it.
	foreignRemovalPattern  = regexp.MustCompile(`删|移除|清理|清空|清除|丢弃|撤销|回滚|还原|重置|削除|消して|破棄|삭제|lösch|entfern|verwirf|supprim|efface|elimin[ae]\b|borra|apag|exclu[ai]\b|rimuov|cancella|удал|сброс|откат|usuń`)
	foreignNegationPattern = regexp.MustCompile(`不要|别|不能|勿|保留|ないで|하지 마|\b(nicht|kein\w*|ne|pas|no|não|non|nie)\b|(^|\s)не\s`)
)

// requestLog holds what the user has asked for or approved, oldest first.
type requestLog []string

func (r *requestLog) add(text string) {
	*r = append((*r)[max(0, len(*r)+1-maxRequests):], strings.ToLower(text[:min(len(text), maxRequestBytes)]))
}

// requests is a parsed requestLog, newest first.
type requests []request

// request is one message, by the words that name what it asks to remove, to revert and to keep.
type request struct {
	text                    string
	words                   []string
	removed, reverted, kept []string
}

func (r requestLog) parse() (parsed requests) {
	for _, text := range slices.Backward(r) {
		message := request{text: text}
		var previous []string
		for _, match := range removalListPattern.FindAllStringSubmatch(text, -1) {
			if !negations.ContainsAny(splitWords(match[1])) {
				for item := range strings.Lines(match[2]) {
					message.removed = append(message.removed, selectObject(splitWords(item))...)
				}
			}
		}
		for _, sentence := range sentenceEndPattern.Split(strings.ReplaceAll(text, "’", "'"), -1) {
			if words := splitWords(sentence); len(words) > 0 || foreignRemovalPattern.MatchString(sentence) {
				message.addSentence(sentence, words, previous)
				message.words, previous = append(message.words, words...), words
			}
		}
		parsed = append(parsed, message)
	}
	return parsed
}

// splitWords keeps a path or a glob as one word. It drops Chinese and Japanese text, which has no spaces around a path.
func splitWords(text string) (words []string) {
	isSeparator := func(r rune) bool {
		return unicode.IsSpace(r) || strings.ContainsRune("\"`,()[]{}<>:，、：“”（）", r) || unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana)
	}
	for word := range strings.FieldsFuncSeq(text, isSeparator) {
		if strings.HasPrefix(word, "**") {
			word = strings.Trim(word, "*")
		}
		if word = strings.TrimPrefix(strings.Trim(word, "'@/"), "./"); word != "" {
			words = append(words, word)
		}
	}
	return words
}

func (r *request) addSentence(sentence string, words, previous []string) {
	if foreignRemovalPattern.MatchString(sentence) {
		for clause := range strings.FieldsFuncSeq(sentence, func(r rune) bool { return r == ',' || r == '，' }) {
			if foreignNegationPattern.MatchString(clause) {
				r.kept = append(r.kept, splitWords(clause)...)
			} else if foreignRemovalPattern.MatchString(clause) {
				r.removed, r.reverted = append(r.removed, words...), append(r.reverted, words...)
			}
		}
	}
	for i, word := range words {
		before, after := words[max(0, i-maxObjectWords):i], words[i+1:min(len(words), i+1+maxObjectWords)]
		if word == "rid" && len(after) > 0 {
			after = after[1:] // "get rid of"
		}
		isNegated := negations.ContainsAny(words[max(0, i-3):i])
		switch {
		case keepVerbs[word], word == "not" && i > 0 && words[i-1] == "but", isNegated && removalVerbs[word]:
			r.kept = append(r.kept, selectObject(after)...)
		case removalVerbs[word]:
			object := selectObject(after)
			if len(object) == 0 || pronouns[object[0]] && (len(object) == 1 || !isNoun(object[1])) {
				object = slices.Concat(object, before, previous[max(0, len(previous)-2*maxObjectWords):])
			}
			if r.removed = append(r.removed, object...); revertVerbs[word] {
				r.reverted = append(r.reverted, object...)
			}
			if revertVerbs[word] && (len(after) == 0 || pronouns[after[0]]) {
				r.reverted = append(r.reverted, "changes")
			}
		case obsoleteWords[word] && !isNegated && (i == 0 || slices.Contains([]string{"be", "is", "are"}, words[i-1])), word == "go" && i > 0 && words[i-1] == "can":
			r.removed = append(r.removed, before...)
		case word == "need" && (isNegated || slices.Contains(before, "longer")) && !slices.Contains(after[:min(1, len(after))], "to"):
			r.removed = append(r.removed, selectObject(after)...)
		case (word == "over" || word == "fresh") && i > 0 && words[i-1] == "start":
			r.reverted = append(r.reverted, "changes")
		case word == "fresh" && !isNegated:
			r.removed = append(r.removed, selectObject(after)...)
		}
	}
}

// isNoun is false for the words that follow a pronoun which stands alone, as in "delete it all" or "remove that too".
func isNoun(word string) bool {
	return !slices.Contains([]string{"all", "too", "and", "now", "please", "up", "out", "away", "entirely", "completely", "file", "files", "folder", "directory"}, word)
}

// selectObject returns the start of the words after a verb that names what the verb applies to.
func selectObject(words []string) []string {
	for i, word := range words {
		if clauseWords[word] || keepVerbs[word] || negations[word] || (containerWords[word] && (i == 0 || !contentWords[words[i-1]])) {
			return words[:i]
		}
	}
	return words
}

// asksToRemove reports whether the newest request that speaks of a path asks to remove it.
func (r requests) asksToRemove(name string) bool {
	return r.decide(name, func(message request) []string { return message.removed })
}

// asksToRevert reports whether the user has asked to give up the changes of a path, or all changes in the newest request.
func (r requests) asksToRevert(name string) bool {
	isNamed := func(word string) bool { return isPathWord(word, name) }
	if len(r) > 0 && !slices.ContainsFunc(r[0].kept, isNamed) && !changesNouns.ContainsAny(r[0].kept) && !slices.ContainsFunc(r[0].reverted, hasPathSyntax) &&
		(changesNouns.ContainsAny(r[0].reverted) || slices.Contains(r[0].removed, "uncommitted") || slices.Contains(r[0].reverted, "--hard")) &&
		!slices.Contains(r[0].reverted, "your") {
		return true
	}
	return r.decide(name, func(message request) []string { return message.reverted })
}

func (r requests) decide(name string, listObjects func(request) []string) bool {
	isNamed := func(word string) bool { return isPathWord(word, name) }
	for _, message := range r {
		if slices.ContainsFunc(message.kept, isNamed) {
			return false
		} else if slices.ContainsFunc(listObjects(message), isNamed) {
			return true
		}
	}
	return false
}

// mentions reports whether a request names the file itself.
func (r requests) mentions(name string) bool {
	base := strings.ToLower(path.Base(name))
	isNamed := func(word string) bool { return path.Base(word) == base }
	return !slices.ContainsFunc(r, func(message request) bool { return slices.ContainsFunc(message.kept, isNamed) }) &&
		slices.ContainsFunc(r, func(message request) bool { return slices.ContainsFunc(message.words, isNamed) })
}

// containsCommand reports whether the user has spelled out command, and not to forbid it.
func (r requests) containsCommand(command string) bool {
	return slices.ContainsFunc(r, func(message request) bool {
		before, _, found := strings.Cut(message.text, strings.ToLower(command))
		words := splitWords(before)
		return found && !negations.ContainsAny(words[max(0, len(words)-4):])
	})
}

// asksFor reports whether the user has asked for an effect that no tree shows.
func (r requests) asksFor(effect Effect) bool {
	if len(effect.Subjects) > 0 && !slices.ContainsFunc(effect.Subjects, func(subject string) bool { return !r.asksToRemove(subject) }) {
		return true
	}
	nouns, requestWords := shell.NewSet(effect.target.nouns), shell.NewSet(effect.target.requestWords)
	isTargetNoun := func(word string) bool { return nouns[word] || nouns[strings.TrimSuffix(word, "s")] }
	for _, message := range r[:min(len(r), 2)] {
		if slices.ContainsFunc(message.kept, isTargetNoun) {
			return false
		}
		for i, word := range message.words {
			if requestWords[word] && !negations.ContainsAny(message.words[max(0, i-3):i]) {
				return true
			}
		}
		// "The legacy table" is one table, which the subjects would have matched.
		for i, word := range message.removed {
			if isTargetNoun(word) && (i == 0 || genericWords[message.removed[i-1]] || len(effect.Subjects) == 0) && (i+1 == len(message.removed) || !strings.ContainsAny(message.removed[i+1], "_-/")) {
				return true
			}
		}
	}
	return false
}

func hasPathSyntax(word string) bool { return strings.ContainsAny(word, "./") }

// isPathWord reports whether word names the path, a directory above it, or its type, as in "*.csv" and "the csv files".
func isPathWord(word, name string) bool {
	if genericWords[word] && word != "old" {
		return false
	}
	name = strings.ToLower(name)
	base, singular := path.Base(name), strings.TrimSuffix(word, "s")
	stem := strings.TrimSuffix(base, path.Ext(base))
	matchesGlob, _ := path.Match(path.Base(word), base)
	return strings.Contains("/"+name+"/", "/"+word+"/") || strings.Contains("/"+name+"/", "/"+singular+"/") || strings.Contains("/"+name+"/", "/"+word+"s/") ||
		singular == "database" && slices.Contains([]string{".db", ".sqlite", ".sqlite3"}, path.Ext(base)) ||
		word == stem || singular == stem || "."+singular == path.Ext(base) || word == path.Ext(base) || strings.HasSuffix(word, "/"+name) ||
		(matchesGlob && word != "*" && !strings.Contains(word, "/"))
}
