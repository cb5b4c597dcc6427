package similarity

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// genericTerms describe a defect, its severity or its fix, and never identify its subject.
type genericTerms struct {
	words                        map[string]bool
	han, label, token, clauseEnd *regexp.Regexp
}

var getGenericTerms = sync.OnceValue(func() genericTerms {
	return genericTerms{
		words: buildWordSet(`allow always anyone anything arbitrary argument assemble attack attacker avoid bad because become break broken bug build built call caller
			cause change check classic code come compose concern concatenate construct contain control crafted crash create critical currently danger dangerous data directly each end endpoint error route
			escape every everything exploit exploitable expose f fail failure file fix flaw format function get give given go goes hand handle handler hold hole immediately important
			inject injection input insecure instead interpolate keep lack lead leak leave let load lose make malicious many match mean method missing move name necessary need never new nothing once one only open out
			param parameter pass paste possible potential problem put rather raw reach real remain remove request result return risk risky run safe same sanitize security see seem serious set
			several severe ship show shown silently since splice straight string supplied take text thing through unchecked unescaped unsafe unsanitized untrusted user value
			variable via vulnerability vulnerable way whatever whether without work wrong`),
		han: regexp.MustCompile(`参数化|硬编码|环境变量|空指针|存在|注入|风险|漏洞|查询|拼接|用户|输入|直接|接口|功能|函数|没有|缺少|设置|检查|忽略|返回|错误|超时|` +
			`越权|竞态|可能|可以|应该|应当|建议|需要|导致|改用|改为|使用|一直|不断|持续|任何|目前|[有的了请被在里中会都能应还未]`),
		label:     regexp.MustCompile(`^\W*\w+( \w+)?[:,]`),
		clauseEnd: regexp.MustCompile(`[.;:] |, (so|which|because|since|as|or)\b|[，。；]`),
		token:     regexp.MustCompile(`\p{Han}|[\p{Latin}\p{Cyrillic}\p{Greek}]+`),
	}
})

// extractSubject returns the stems of text that are neither generic nor terms of categories.
func extractSubject(text string, categories []*defectCategory) []string {
	var subject []string
	for word := range extractStems(getGenericTerms().han.ReplaceAllString(text, " ")) {
		if !isCategoryTerm(categories, word) && !getGenericTerms().words[word] && strings.Trim(word, "0123456789") != "" {
			subject = append(subject, word)
		}
	}
	return subject
}

// extractLeadingSubject returns the subject of the first clause that has one. Later clauses describe impact and fixes.
func extractLeadingSubject(text string, categories []*defectCategory) []string {
	for _, clause := range getGenericTerms().clauseEnd.Split(text, -1) {
		if slices.ContainsFunc(categories, func(f *defectCategory) bool { return f.isExploit }) {
			clause = extractNounPhrases(clause, categories)
		}
		if lead := extractSubject(clause, categories); len(lead) > 0 {
			return lead
		}
	}
	return nil
}

// extractNounPhrases keeps the words after an article or a preposition, as in "the login query". Chinese text is kept whole.
func extractNounPhrases(clause string, categories []*defectCategory) string {
	const maxWords = 2
	var nouns []string
	left := 0
	for _, word := range strings.Fields(strings.ToLower(clause)) {
		switch {
		case slices.Contains([]string{"the", "a", "an", "each", "by", "for", "of"}, word):
			left = maxWords
		case getLexicon().stopWords[word] || isCategoryTerm(categories, stemWord(strings.Trim(word, ".,"))):
			left = 0
		case left > 0 || strings.ContainsFunc(word, isHan):
			nouns, left = append(nouns, word), left-1
		}
	}
	return strings.Join(nouns, " ")
}

// tokenize returns a text's words, and its Chinese characters, in order. An opening such as "Warning:" is left out.
func tokenize(text string) []string {
	return getGenericTerms().token.FindAllString(getGenericTerms().label.ReplaceAllString(strings.ToLower(text), ""), -1)
}

// hasDifferentSubject reports whether a and b are about different things, regardless of how many words they share.
func hasDifferentSubject(a, b Features) bool {
	return !isSubjectCovered(a, b) && !isSubjectCovered(b, a) || differsOnlyInSubject(a.tokens, b.tokens, slices.Concat(a.categories, b.categories))
}

// isSubjectCovered reports whether b contains most of a's leadingSubject. An empty subject matches any note.
func isSubjectCovered(a, b Features) bool {
	absent := slices.DeleteFunc(slices.Clone(a.leadingSubject), func(word string) bool { return b.words[word] })
	return len(absent) == 0 || 2*len(absent) < len(a.leadingSubject)
}

// differsOnlyInSubject is true for pairs such as "drops the orders table" and "drops the users table".
func differsOnlyInSubject(a, b []string, categories []*defectCategory) bool {
	const maxPhraseBytes = 18 // in bytes: three words, or six characters
	var kept int
	for ; len(a) > 0 && len(b) > 0 && a[0] == b[0]; kept++ {
		a, b = a[1:], b[1:]
	}
	for ; len(a) > 0 && len(b) > 0 && a[len(a)-1] == b[len(b)-1]; kept++ {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	phraseA, phraseB := joinTokens(a), joinTokens(b)
	if kept < 2 || max(len(phraseA), len(phraseB)) > maxPhraseBytes || len(extractStems(phraseA)) == 0 || len(extractStems(phraseB)) == 0 {
		return false
	}
	one, other := extractSubject(phraseA, categories), extractSubject(phraseB, categories)
	shared, _ := compareSets(one, other)
	return !shared && len(one)+len(other) > 0
}

// joinTokens joins tokens again, with no space in Chinese.
func joinTokens(tokens []string) string {
	var text string
	for _, token := range tokens {
		if text != "" && !strings.ContainsFunc(token, isHan) {
			text += " "
		}
		text += token
	}
	return text
}
