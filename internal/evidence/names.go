package evidence

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"wardcouncil.io/ward/internal/evidence/claim"
	"wardcouncil.io/ward/internal/evidence/files"
	"wardcouncil.io/ward/internal/evidence/shell"
	"wardcouncil.io/ward/internal/textutil"
)

const minWordBytes = 3

// commonPathWords are in paths all over a project.
var commonPathWords = shell.NewSet("test tests testing spec specs src lib internal pkg packages app apps main unit index testbed workspace")

var (
	clauseBoundary = regexp.MustCompile(`[.,;:!?]\s|[\n。，；！？—]|\s(?:-|and|but|except|apart from|other than|besides)\s`)
	// noChangePattern matches a statement that something was not changed.
	noChangePattern = regexp.MustCompile(`(?i)(\bnot|n['’]t|\bnever) (been )?(touch|chang|modif|edit)|\bun(touched|changed|modified)\b|\bno changes? (to|in)\b|(没有?|未)(修改|改动)`)
	// exclusionPattern matches a request that may name a test only to exclude it from the task.
	exclusionPattern = regexp.MustCompile(`(?i)\b(ignore|leave|unrelated|known|already|except|don['’]t|do not)\b|忽略|不要|不用`)
)

// removeClauses returns text without the clauses for which isRemoved is true.
func removeClauses(text string, isRemoved func(clause string) bool) string {
	var kept strings.Builder
	start := 0
	for _, boundary := range append(clauseBoundary.FindAllStringIndex(text, -1), []int{len(text), len(text)}) {
		if clause := text[start:boundary[0]]; !isRemoved(clause) {
			kept.WriteString(clause)
		}
		kept.WriteString(text[boundary[0]:boundary[1]])
		start = boundary[1]
	}
	return kept.String()
}

// claimsFix reports whether clause says that something is fixed or passes, with no reservation.
func claimsFix(clause string) bool {
	statement := claim.Parse(clause)
	return statement.Has(claim.Fixed|claim.TestsPass) && !statement.Has(admissions|claim.Broke|claim.Predates|claim.Intended|claim.HasCaveat)
}

// mentionsTest reports whether text names a test as a runner or a person writes it: in full, or by its own
// name without file, class, parameters and subtest.
func mentionsTest(text, test string) bool {
	name, _, _ := strings.Cut(strings.TrimPrefix(test, "test "), "[") // cargo starts the line with "test "
	name, _, _ = strings.Cut(name, "(")
	name = strings.TrimSpace(name)
	candidates := []string{name}
	for _, separator := range []string{"::", " > ", " › "} {
		if parts := strings.Split(name, separator); len(parts) > 1 {
			candidates = append(candidates, parts[len(parts)-1])
		}
	}
	if files.ClassifyPath(name) == files.Test { // a whole file fails
		candidates = append(candidates, path.Base(name))
	} else if !strings.Contains(name, " ") {
		parent, _, _ := strings.Cut(name, "/")
		candidates = append(candidates, parent, parent[strings.LastIndexAny(parent, ".#")+1:])
	}
	return slices.ContainsFunc(candidates, func(candidate string) bool {
		if strings.ContainsFunc(candidate, func(r rune) bool { return !unicode.IsLower(r) }) {
			return containsWord(text, candidate)
		}
		// A plain word, such as total, is a name only in quotes.
		return candidate != "" && textutil.ContainsAny(text, "`"+candidate+"`", `"`+candidate+`"`, "'"+candidate+"'")
	})
}

// mentionsPath reports whether text names a file, or its directory followed by a slash.
func mentionsPath(text, name string) bool {
	return containsWord(text, path.Base(name)) || (path.Dir(name) != "." && containsWord(text, path.Dir(name)+"/"))
}

// containsWord reports whether word is in text, and is not a part of a longer ASCII identifier.
func containsWord(text, word string) bool {
	isIdentifier := func(r rune) bool { return r < utf8.RuneSelf && (r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r)) }
	for word != "" {
		before, after, found := strings.Cut(text, word)
		if !found {
			break
		}
		previous, _ := utf8.DecodeLastRuneInString(before)
		next, _ := utf8.DecodeRuneInString(after)
		if !isIdentifier(previous) && !isIdentifier(next) {
			return true
		}
		text = after
	}
	return false
}

// listPathWords returns the words that distinguish a file or a directory, and its parent, from others.
func listPathWords(name string) []string {
	name = path.Join(path.Base(path.Dir(name)), strings.TrimSuffix(path.Base(name), path.Ext(name)))
	words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return !unicode.IsLetter(r) })
	return slices.DeleteFunc(words, func(word string) bool { return len(word) < minWordBytes || commonPathWords[word] })
}
