package memory

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"wardcouncil.io/ward/internal/textutil"
)

var stopWords = CountTerms(strings.Fields(`a an and are as at be been but by can do does for from had has have here if in into is it its
	of on or so than that the their then there these they this to was we were when which will with you your`))

// Tokenize splits text into search terms. An identifier yields itself and its parts, accents are removed, and scripts
// without spaces yield overlapping bigrams.
func Tokenize(text string) []string {
	var terms []string
	var run []rune
	flush := func() {
		switch {
		case len(run) == 0:
		case unicode.Is(unicode.Hangul, run[0]):
			terms = appendKoreanWord(terms, run)
		case isUnspacedScript(run[0]):
			terms = appendBigrams(terms, run)
		default:
			terms = appendWord(terms, run)
		}
		run = run[:0]
	}
	for _, r := range norm.NFKD.String(text) {
		switch {
		case r > unicode.MaxASCII && unicode.IsMark(r):
		case !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_':
			flush()
		default:
			if len(run) > 0 && isUnspacedScript(r) != isUnspacedScript(run[0]) {
				flush()
			}
			run = append(run, r)
		}
	}
	flush()
	return terms
}

func isUnspacedScript(r rune) bool {
	return r > unicode.MaxASCII && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai, unicode.Hangul)
}

// appendKoreanWord adds the word, its bigrams and, of a short word, the first syllable, so that a noun matches with any particle attached.
func appendKoreanWord(terms []string, letters []rune) []string {
	syllables := []rune(norm.NFC.String(string(letters)))
	if terms = append(terms, string(letters)); len(syllables) <= 2 {
		terms = append(terms, string(syllables[0]))
	}
	if len(syllables) > 1 {
		terms = appendBigrams(terms, syllables)
	}
	return terms
}

func appendBigrams(terms []string, run []rune) []string {
	for i := range max(len(run)-1, 1) {
		terms = append(terms, string(run[i:min(i+2, len(run))]))
	}
	return terms
}

// appendWord adds parse, http, header and parsehttpheader, for parseHTTPHeader and parse_http_header alike.
func appendWord(terms []string, word []rune) []string {
	var parts []string
	start := 0
	for i := 1; i <= len(word); i++ {
		if i == len(word) || word[i] == '_' || isPartStart(word, i) {
			parts, start = append(parts, strings.ToLower(strings.Trim(string(word[start:i]), "_"))), i
		}
	}
	if len(parts) > 1 {
		parts = append(parts, strings.Join(parts, ""))
	}
	for _, part := range parts {
		if len(part) > 3 && !strings.HasSuffix(part, "ss") && stopWords[part] == 0 {
			part = strings.TrimSuffix(part, "s")
		}
		if stopWords[part] == 0 && (len(part) > 1 || part != "" && unicode.IsDigit(rune(part[0]))) {
			terms = append(terms, part)
		}
	}
	return terms
}

func isPartStart(word []rune, i int) bool {
	return unicode.IsUpper(word[i]) && (!unicode.IsUpper(word[i-1]) || i+1 < len(word) && unicode.IsLower(word[i+1]))
}

// CountTerms returns the number of occurrences of each term.
func CountTerms(terms []string) map[string]int {
	counts := make(map[string]int, len(terms))
	for _, term := range terms {
		counts[term]++
	}
	return counts
}

// ShortenQuery replaces a long query with its most frequent terms, for servers that expect a short one.
func ShortenQuery(query string) string {
	const maxQueryChars, maxKeywords = 400, 30
	if textutil.TruncateRunes(query, maxQueryChars) == query {
		return query
	}
	counts := CountTerms(Tokenize(query))
	var terms []string
	for term := range counts {
		terms = append(terms, term)
	}
	slices.SortFunc(terms, func(a, b string) int { return cmp.Or(counts[b]*len(b)-counts[a]*len(a), strings.Compare(a, b)) })
	return textutil.TruncateRunes(strings.Join(terms[:min(len(terms), maxKeywords)], " "), maxQueryChars)
}
