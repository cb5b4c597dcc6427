package redact

import (
	"slices"
	"strings"
	"sync"

	ahocorasick "github.com/BobuSumisu/aho-corasick"
)

// A finder searches for secrets around one keyword. It has already searched text[:from], and returns the new end of the
// searched range, which keeps the scan linear.
type finder func(text string, keyword span, from int) (found []span, searchedEnd int)

// scanner finds all keywords in one pass, and calls the finders registered for each.
type scanner struct {
	trie     *ahocorasick.Trie
	keywords []string
	finders  []finder
	// findersByKeyword has the indexes of the finders of each of keywords.
	findersByKeyword [][]int
}

var getSharedScanner = sync.OnceValue(func() *scanner {
	s := &scanner{}
	s.addFinder(findPrivateKey, "private key")
	s.addFinder(findAssignment, "pass", "pwd", "secret", "token", "key", "credential", "auth", "pw", "psk", "mnemonic")
	s.addFinder(findNearby, "pass", "pw", "psk", "_pat", "secret", "token", "key", "cred", "auth", "api", "salt", "密码", "密钥")
	s.addFinder(findKeyAfterHeader, "private-lines:", "begin openvpn static key")
	for _, r := range slices.Concat(listCustomRules(), listSyntaxRules(), loadVendorRules()) {
		s.addFinder(r.find, r.keywords...)
	}
	s.trie = ahocorasick.NewTrieBuilder().AddStrings(s.keywords).Build()
	return s
})

func (s *scanner) addFinder(find finder, keywords ...string) {
	for _, keyword := range keywords {
		keyword = strings.ToLower(keyword)
		index := slices.Index(s.keywords, keyword)
		if index < 0 {
			index, s.keywords, s.findersByKeyword = len(s.keywords), append(s.keywords, keyword), append(s.findersByKeyword, nil)
		}
		s.findersByKeyword[index] = append(s.findersByKeyword[index], len(s.finders))
	}
	s.finders = append(s.finders, find)
}

func (s *scanner) findSecrets(text string) []span {
	var secrets []span
	var searchedEnd []int // allocated at the first keyword, which most short strings do not have
	s.trie.Walk(toLowerASCII(text), func(last, length, keywordIndex int64) bool {
		keyword := span{int(last + 1 - length), int(last + 1)}
		if searchedEnd == nil {
			searchedEnd = make([]int, len(s.finders))
		}
		for _, i := range s.findersByKeyword[keywordIndex] {
			if from := searchedEnd[i]; keyword.end > from {
				var found []span
				found, searchedEnd[i] = s.finders[i](text, keyword, from)
				secrets = append(secrets, found...)
			}
		}
		return true
	})
	return secrets
}

// toLowerASCII converts only ASCII letters to lower case, so byte offsets are preserved.
func toLowerASCII(text string) []byte {
	lowered := []byte(text)
	for i, c := range lowered {
		lowered[i] = lowercaseTable[c]
	}
	return lowered
}

var lowercaseTable = func() (table [256]byte) {
	for i := range table {
		if table[i] = byte(i); isUpper(table[i]) {
			table[i] += 'a' - 'A'
		}
	}
	return table
}()

func isUpper(c byte) bool     { return 'A' <= c && c <= 'Z' }
func isLetter(c byte) bool    { return isUpper(c &^ 0x20) }
func isDigit(c byte) bool     { return '0' <= c && c <= '9' }
func isAlnum(c byte) bool     { return isLetter(c) || isDigit(c) }
func isNameByte(c byte) bool  { return isAlnum(c) || c == '_' || c == '-' || c == '.' }
func isTokenByte(c byte) bool { return isNameByte(c) || c == '+' || c == '/' || c == '=' || c == '~' }

func hasDigit(text string) bool {
	return skipForward(text, 0, func(c byte) bool { return !isDigit(c) }) < len(text)
}

// skipForward returns the end of the run of matching bytes that starts at offset.
func skipForward(text string, offset int, in func(byte) bool) int {
	for offset < len(text) && in(text[offset]) {
		offset++
	}
	return offset
}

// skipBackward returns the start of the run of matching bytes that ends at offset, but not less than minOffset.
func skipBackward(text string, offset, minOffset int, in func(byte) bool) int {
	for offset > max(minOffset, 0) && in(text[offset-1]) {
		offset--
	}
	return offset
}
