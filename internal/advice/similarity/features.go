package similarity

import (
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"
)

// Features are the properties of a note that ComputeMargin compares.
type Features struct {
	words      map[string]bool
	categories []*defectCategory
	// names are the identifiers that it mentions, and tokens all its words in order.
	files, names, tokens []string
	// subject has the stems that may identify what the note is about, and leadingSubject those of its first clause.
	subject, leadingSubject []string
	line, endLine           int
	text, quote             string
}

type lexicon struct {
	file, product, name, function, hanFiller, objection, fix, reservation *regexp.Regexp
	stopWords, filler                                                     map[string]bool
}

var getLexicon = sync.OnceValue(func() lexicon {
	return lexicon{
		file:     regexp.MustCompile(`(?i)([\w./-]*\w\.(?:go|py|rs|rb|php|java|kt|swift|scala|cs|c|cc|cpp|h|hpp|[cm]?[jt]sx?|vue|svelte|sh|sql|tf|proto|ya?ml|toml|json|xml|html|s?css|md|txt|tex|ex|exs|lua|sol))\b(?::(\d+)|,? \(?(?:at |on )?lines? (\d+))?`),
		name:     regexp.MustCompile(`\b[A-Za-z]\w*(?:[a-z0-9][A-Z]|_)\w+|\b\w{3,}\(\)|\b(?i:chapter|section|clause|figure|slide) \d[\d.]*\b|第[\d一二三四五六七八九十百]+[章节条]`),
		function: regexp.MustCompile("(?:\\b(?:func|def|fn) |\\b(?i:function|method) `)(\\w{3,})|\\b(?:[Tt]he|[Ii]n) `?(\\w{3,})`? (?:function|method)\\b"),
		fix: regexp.MustCompile(`(?i)\b(fixed|resolved|addressed|corrected|mistaken|my mistake|false positive|withdraw\w*|no longer (applies|an issue|present)|(is|are) gone|` +
			`now (correct\w*|properly|uses?|binds?|closes?|checks?|handles?|passes)|(is|are) now|all (is )?there|complete[d.])|已(经)?(修复|解决)`),
		reservation: regexp.MustCompile(`(?i)\b(but|however|still|yet|remains?|instead|although|though|except|introduc\w+|new|another|also|not|never|should|must|broken|missing)\b|n['’]t\b|但|仍`),
		product:     regexp.MustCompile(`^(Node|Next|Nuxt|Vue|React|Express|Three|Chart)\.js$`),
		objection:   regexp.MustCompile(`(?i)(\bnot|n['’]t)\s+(\w+\s+)?(correct|work|complete|done|right|proceed|continue|ok|fine|good|sound)|不要继续|不正常|(^|[^没])有问题`),
		hanFiller:   regexp.MustCompile(`看起来|目前|暂时|一切|没有|发现|问题|不错|很好|正常|继续|顺利|无需|建议|需要|报告|保持|进展|[没无好的了请暂未]`),
		stopWords: buildWordSet(`a about after again all also an and any are as at be been before being but by can could do does for from
			had has have here how i if in into is it its itself just line lines may might must no not now of on or our please s should so
			some still such t than that the their them then there these they this those to too up us use used uses using very was we were
			what when where which while who will with would yet you your`),
		filler: buildWordSet(`acknowledged action add advice agent ahead alright appear approach approved blocker carry change clean clear code comment
			complete concern continue correct detected direction done everything excellent far feedback fine flag found further going good
			great issue job keep lgtm look moment n/a necessary need needed new nice nit none note nothing noted observation ok okay plan point problem
			proceed progress raise reasonable report required review right round seem see solid sound step stop suggestion thank thing time track turn update well work`),
	}
})

func buildWordSet(list string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(list) {
		set[word], set[stemWord(word)] = true, true
	}
	return set
}

// ListMentionedFiles returns the file paths that a text mentions.
func ListMentionedFiles(text string) []string {
	var files []string
	for _, found := range getLexicon().file.FindAllStringSubmatch(text, -1) {
		files = append(files, found[1])
	}
	return files
}

// WithCitation returns p located at verified lines of filePath, instead of the location that its text mentions.
func (p Features) WithCitation(filePath string, line, endLine int, quote string) Features {
	p.files, p.line, p.endLine, p.quote = []string{filePath}, line, max(line, endLine), quote
	return p
}

// HasSubject reports whether the note names the thing that it is about.
func (p Features) HasSubject() bool { return len(p.leadingSubject) > 0 }

// ExtractFeatures analyzes the text of a note. It takes about a millisecond.
func ExtractFeatures(text string) Features {
	v := getLexicon()
	var p Features
	for _, found := range v.file.FindAllStringSubmatch(text, -1) {
		if v.product.MatchString(found[1]) {
			continue
		}
		p.files = append(p.files, path.Clean(found[1]))
		if line, err := strconv.Atoi(found[2] + found[3]); err == nil && p.line == 0 {
			p.line, p.endLine = line, line
		}
	}
	text = v.file.ReplaceAllString(text, " ")
	for _, name := range v.name.FindAllString(text, -1) {
		p.names = append(p.names, strings.ToLower(strings.TrimSuffix(name, "()")))
	}
	for _, found := range v.function.FindAllStringSubmatch(text, -1) {
		if name := strings.ToLower(found[1] + found[2]); len(extractSubject(name, nil)) > 0 {
			p.names = append(p.names, name)
		}
	}
	p.text, p.words, p.categories, p.tokens = text, extractStems(text), findCategories(text), tokenize(text)
	// The call that fixes a defect, such as Close(), does not say where the defect is.
	p.names = slices.DeleteFunc(p.names, func(name string) bool { return isCategoryTerm(p.categories, name) })
	p.subject, p.leadingSubject = extractSubject(text, p.categories), extractLeadingSubject(text, p.categories)
	return p
}

// extractStems returns the stems of the words that are not stop words. For Chinese, it returns character bigrams.
func extractStems(text string) map[string]bool {
	words := map[string]bool{}
	for word := range strings.FieldsFuncSeq(strings.ToLower(text), func(r rune) bool { return isHan(r) || (!unicode.IsLetter(r) && !unicode.IsDigit(r)) }) {
		if !getLexicon().stopWords[word] {
			words[stemWord(word)] = true
		}
	}
	for run := range strings.FieldsFuncSeq(text, func(r rune) bool { return !isHan(r) }) {
		for chars := []rune(run); len(chars) > 1; chars = chars[1:] {
			words[string(chars[:2])] = true
		}
	}
	return words
}

func isHan(r rune) bool { return unicode.Is(unicode.Han, r) }

func stemWord(word string) string {
	for _, suffix := range []string{"ations", "ation", "ating", "ated", "ates", "ate", "ions", "ion", "ing", "ies", "ed", "es", "ly", "s", "e", "y"} {
		if root, ok := strings.CutSuffix(word, suffix); ok && len(root) >= 3 {
			if last := len(root) - 1; root[last] == root[last-1] && (suffix == "ing" || suffix == "ed") && !strings.Contains("lsfd", root[last:]) {
				return root[:last] // dropped, running
			}
			return root
		}
	}
	return word
}

// ReportsFix reports whether a note says only that a defect is fixed or was mistaken, or that the work is complete.
func ReportsFix(text string) bool {
	return getLexicon().fix.MatchString(text) && !getLexicon().reservation.MatchString(text)
}

// DescribesKnownDefect reports whether text describes a defect of a well-known category.
func DescribesKnownDefect(text string) bool { return len(findCategories(text)) > 0 }

// IsFiller reports whether a note says nothing but "all is well" or "go on".
func IsFiller(text string) bool {
	for word := range extractStems(getLexicon().hanFiller.ReplaceAllString(text, " ")) {
		if _, err := strconv.Atoi(word); err != nil && !getLexicon().filler[word] {
			return false
		}
	}
	return !getLexicon().objection.MatchString(text)
}
