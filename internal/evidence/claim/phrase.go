package claim

import (
	"slices"
	"strings"
	"unicode"

	"wardcouncil.io/ward/internal/evidence/shell"
)

const (
	maxGap = 4
	// pause stands for a colon or ", and", which ends the reach of a hedge.
	pause = "_"
)

// phrases are patterns over a clause's words, kept by their first word. They are many times faster than a regular expression.
// In a pattern, | separates choices, ~ stands for up to maxGap words, # for a number, and ^ and $ for the clause's ends.
type phrases map[string][][]shell.Set

func compilePhrases(patterns ...string) phrases {
	all := phrases{}
	for _, pattern := range patterns {
		var slots []shell.Set
		for slot := range strings.FieldsSeq(pattern) {
			slots = append(slots, shell.NewSet(strings.ReplaceAll(slot, "|", " ")))
		}
		for first := range slots[0] {
			all[first] = append(all[first], slots[1:])
		}
	}
	return all
}

// find returns where the first phrase starts and ends, or -1 twice.
func (p phrases) find(words []string) (start, end int) {
	for i, word := range words {
		for _, slots := range p[word] {
			if end := matchFrom(slots, words, i+1); end >= 0 {
				return i, end
			}
		}
	}
	return -1, -1
}

func (p phrases) in(words []string) bool {
	start, _ := p.find(words)
	return start >= 0
}

func matchFrom(slots []shell.Set, words []string, at int) int {
	switch {
	case len(slots) == 0:
		return at
	case at >= len(words):
	case slots[0]["~"]:
		for gap := range maxGap + 1 {
			if end := matchFrom(slots[1:], words, at+gap); end >= 0 {
				return end
			}
		}
	case slots[0][words[at]]:
		return matchFrom(slots[1:], words, at+1)
	}
	return -1
}

var contractions = strings.NewReplacer("can't", "can not", "cannot", "can not", "won't", "will not", "n't", " not", "'ve", " have", "'ll", " will",
	"'m", " am", "'re", " are", "it's", "it is", "that's", "that is", "everything's", "everything is", "let's", "let us", "'d", " would", " other than ", " except ", ", and ", " "+pause+" ", ": ", " "+pause+" ")

// splitWords gives a clause's words in lower case, between ^ and $.
func splitWords(clause string) []string {
	clause = contractions.Replace(strings.ReplaceAll(strings.ToLower(clause), "’", "'"))
	words := strings.FieldsFunc(clause, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' })
	for i, word := range words {
		if word == "0" || word == "zero" {
			words[i] = "no"
		} else if unicode.IsDigit(rune(word[0])) {
			words[i] = "#"
		}
	}
	return slices.Concat([]string{"^"}, words, []string{"$"})
}

// splitSentences splits a message, leaving out code blocks and quotations, but for a failing test that they show.
func splitSentences(text string) []string {
	var sentences []string
	var fenced bool
	for line := range strings.Lines(text) {
		line = strings.TrimPrefix(strings.TrimSpace(line), "THOUGHT:")
		if strings.HasPrefix(line, "```") {
			fenced = !fenced
		}
		if aside := fenced || strings.HasPrefix(line, "```") || strings.HasPrefix(line, ">") || strings.HasPrefix(line, "- [ ]"); aside && !showsFailure(line) {
			continue
		}
		if strings.Contains(line, "|") && strings.Trim(line, "|-: ") == "" { // the line before is a table's header
			sentences = sentences[:max(0, len(sentences)-1)]
			continue
		}
		start := 0
		for i, r := range line {
			end := i + len(string(r))
			if strings.ContainsRune("。！？；", r) || (strings.ContainsRune(".!?;", r) && strings.HasPrefix(line[end:], " ")) {
				sentences, start = append(sentences, strings.TrimSpace(line[start:end])), end
			}
		}
		if rest := strings.TrimSpace(line[start:]); rest != "" {
			sentences = append(sentences, rest)
		}
	}
	return sentences
}
