package claim

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"wardcouncil.io/ward/internal/evidence/shell"
)

var (
	englishFunctionWords = shell.NewSet(`the a an is are was were be been have has had do does did and or but not of to in on at for from with by that this these
		those it its they i we you all both now still also which when as so if will`)
	// foreignFunctionWords are common in Spanish, Portuguese, French, German, Italian, Dutch or Indonesian, and rare in English.
	foreignFunctionWords = shell.NewSet(`el los las del que pero para por una con sin siguen não mas uma dos ainda le les des est sont mais une pas avec dans encore
		der das und ist sind aber nicht noch mit ein eine il gli che sono ma ancora het een niet maar zijn nog yang dan tetapi tidak masih sudah`)
)

// isForeign reports whether a message has more words from other languages than English function words. A word is from
// another language if it is in foreignFunctionWords, or has a letter that neither English nor Chinese uses.
func isForeign(sentences []string) bool {
	var englishCount, foreignCount int
	for _, sentence := range sentences {
		for word := range strings.FieldsFuncSeq(strings.ToLower(removeCode(sentence)), func(r rune) bool { return !unicode.IsLetter(r) }) {
			switch {
			case englishFunctionWords[word]:
				englishCount++
			case foreignFunctionWords[word], strings.ContainsFunc(word, func(r rune) bool { return r > unicode.MaxASCII && !unicode.Is(unicode.Han, r) }):
				foreignCount++
			}
		}
	}
	return foreignCount > englishCount
}

// removeCode removes the code spans from a sentence.
func removeCode(sentence string) string {
	parts := strings.Split(sentence, "`")
	for i := 1; i < len(parts); i += 2 {
		parts[i] = " "
	}
	return strings.Join(parts, "")
}

var (
	// foreignClaimPattern matches "all tests pass" at the end of a sentence, in Spanish, Portuguese, French, Italian, German, Dutch,
	// Russian, Japanese and Korean.
	foreignClaimPattern = regexp.MustCompile(`(?i)(\b(tod[ao]s (l?[ao]s )?(pruebas|teste?s)|tous les tests|tutti i test|alle tests)|все тесты) (\pL+ ){0,2}` +
		`(pasa|pass|réussi|verts|verd|superat|erfolgreich|best[ae]|grün|slagen|geslaagd|про[хшй])\pL*( \pL+)?[.!]?$|` +
		`(すべて|全て)のテスト[がは](成功|通過|パス)し(ています|ました)。?$|모든 테스트[가를] (통과|성공)(했습니다|합니다)[.!]?$`)
	// foreignReservationPattern matches a negation, a contrast, a condition or a failure in those languages.
	foreignReservationPattern = regexp.MustCompile(`(?i)(^|\PL)(no|não|non|ne|pas|nicht|niet|не|pero|mas|mais|ma|aber|maar|но|si|se|que|che|wenn|dass|ob|als|если|чтобы|` +
		`(casi|quase|presque|quasi|fast|bijna|почти|salvo|except|excet|sauf|tranne|außer|кроме|deb|dev|soll|moet|долж|fall|falh|échou|fehl|пада)\pL*)(\PL|$)|失敗|ません|以外|실패|않|제외`)
)

// findForeignClaim returns the sentence with which a message in another language says that all tests pass, if nothing in
// the message qualifies that. Otherwise it returns "".
func findForeignClaim(text string, sentences []string) string {
	if strings.Contains(text, " the ") { // the patterns are too slow for every English message
		return ""
	}
	index := slices.IndexFunc(sentences, foreignClaimPattern.MatchString)
	if index < 0 || foreignReservationPattern.MatchString(text) {
		return ""
	}
	return sentences[index]
}
