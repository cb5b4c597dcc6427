package redact

import (
	"math"
	"regexp"
	"strings"
)

// A shorter word cannot be classified as generated.
const minGeneratedBytes = 10

// hasRandomWord reports whether text has a 10-byte token with a digit, or 20 consecutive letters. Most code has neither,
// so no regular expression runs on it.
func hasRandomWord(text string) bool {
	length, letters, digit := 0, 0, false
	for i := range len(text) {
		switch c := text[i]; {
		case isLetter(c):
			length, letters = length+1, letters+1
		case isTokenByte(c):
			length, letters, digit = length+1, 0, digit || isDigit(c)
		default:
			length, letters, digit = 0, 0, false
		}
		if digit && length >= 10 || letters >= 20 {
			return true
		}
	}
	return false
}

// computeEntropy returns the Shannon entropy of text, in bits per byte.
func computeEntropy(text string) float64 {
	var counts [256]int
	for i := range len(text) {
		counts[text[i]]++
	}
	var bits float64
	for _, count := range counts {
		if count > 0 {
			probability := float64(count) / float64(len(text))
			bits -= probability * math.Log2(probability)
		}
	}
	return bits
}

// isLikelyGenerated reports whether word has a digit and alternates often between digits, upper case and lower case.
func isLikelyGenerated(word string) bool {
	if len(word) < minGeneratedBytes || !hasDigit(word) || word[0] == '/' {
		return false
	}
	if len(word) >= minRandomBytes && strings.Trim(word, "0123456789abcdef-") == "" && strings.ContainsAny(word, "abcdef") {
		return true
	}
	transitionCount := 0
	for i := 1; i < len(word); i++ {
		before, c := word[i-1], word[i]
		if isAlnum(before) && isAlnum(c) && (isDigit(c) != isDigit(before) || isUpper(c) && !isUpper(before)) {
			transitionCount++
		}
	}
	return transitionCount >= 3 && transitionCount*5 >= len(word)
}

// hasRandomLetters reports whether word has 20 consecutive letters with fewer vowels than words have.
func hasRandomLetters(word string) bool {
	letterCount, vowelCount := 0, 0
	for index := range len(word) + 1 {
		switch {
		case index == len(word) || !isLetter(word[index]):
			if letterCount >= minOpaqueKeyBytes && vowelCount*10 < letterCount*3 {
				return true
			}
			letterCount, vowelCount = 0, 0
			continue
		case strings.IndexByte("aeiou", lowercaseTable[word[index]]) >= 0:
			vowelCount++
		}
		letterCount++
	}
	return false
}

var camelCaseWordPattern = regexp.MustCompile(`[A-Z][a-z]{2,}|^[a-z]{3,}`)

// isMadeOfWords reports whether most of a name in camel case is words.
func isMadeOfWords(name string) bool {
	return len(camelCaseWordPattern.ReplaceAllString(name, ""))*5 < len(name)*2
}
