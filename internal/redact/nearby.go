package redact

import (
	"regexp"
	"slices"
	"strings"
)

const (
	// maxSeparatorBytes is the maximum distance between a name and its value.
	maxSeparatorBytes = 96
	// minOpaqueKeyBytes is the length from which a generated value counts after a name that only suggests a key.
	minOpaqueKeyBytes    = 20
	minPasswordBytes     = 8
	minPasswordWordBytes = 6
	maxLineNumberBytes   = 6
)

var (
	// passwordPattern matches a password as people make one up: it starts with a word, and has a number and more.
	passwordPattern = regexp.MustCompile(`^[A-Za-z][\w!@#$%^&*?+-]{7,}$`)
	labelPattern    = regexp.MustCompile(`(?i)passw|secret|^(?:string|buffer|optional|required|default|(?:option|argument|parameter)s?)$|^[$%#@]?[{(]`)
	numberPattern   = regexp.MustCompile(`[A-Za-z]\d{2,}$|[a-z]\d[a-z]`)
	// separatorWords are allowed between a name and its value, and so are line numbers.
	separatorWords = []string{"parametervalue", "value", "default", "is", "byte", "str", "string", "secretstr", "key", "android"}
)

// findNearby finds a generated or password-like value directly after a secret's name, with any separator: a tag, a comma, a cast
// or a newline. findAssignment accepts fewer separators, but any value.
func findNearby(text string, keyword span, _ int) (found []span, searchedEnd int) {
	end := skipForward(text, keyword.end, isNameByte)
	offset := skipSeparator(text, end)
	if offset == end {
		return nil, end
	}
	word := text[offset:skipForward(text[:min(offset+lookaheadBytes, len(text))], offset, isKeyByte)]
	limit := offset + len(word) + maxSeparatorBytes
	value := span{offset, skipForward(text[:min(limit, len(text))], offset, isValueByte)}
	if isQuotedPassword(text, end, value) {
		return []span{value}, value.end
	}
	if value.end-value.start < minPasswordBytes || !hasDigit(text[offset:value.end]) {
		return nil, end
	}
	value.end = skipBackward(text, value.end, offset, func(c byte) bool { return c == '.' })
	name, separator := findNameBefore(text, keyword, end), text[end:offset]
	quoted := strings.IndexByte("\"'>", text[offset-1]) >= 0
	if !quoted && (strings.ContainsAny(separator, ",{(") || strings.HasPrefix(text[offset+len(word):], "(")) {
		return nil, end // A variable or a function.
	}
	switch {
	case isLikelyGenerated(word) && (isNearbySecretName(name, separator) || isOpaqueKey(name, separator, word)) && (quoted || !isMadeOfWords(word)):
	case isRandomPassword(text[offset:value.end]) && isPasswordName(name):
	case !isLetter(text[offset]) || !isNearbySecretName(name, separator) || isTokenName(name) || !isChosenPassword(text[offset:value.end], quoted):
		return nil, end
	}
	if value.end >= offset+lookaheadBytes {
		value.end = skipForward(text, value.end, isValueByte)
	}
	return []span{value}, value.end
}

func isValueByte(c byte) bool { return c > ' ' && c < 0x80 && strings.IndexByte("\"'`,;)}<&\\", c) < 0 }

// isChosenPassword reports whether value, which has a digit, looks like a password that a person chose, and not like an identifier.
func isChosenPassword(value string, quoted bool) bool {
	return passwordPattern.MatchString(value) && (strings.ContainsAny(value, "!@#$%^*") || (quoted || !isMadeOfWords(value) && !strings.Contains(value, "_")) && numberPattern.MatchString(value))
}

// isRandomPassword reports whether value is generated text with punctuation, and neither a path nor an expression.
func isRandomPassword(value string) bool {
	return isLikelyGenerated(value) && !strings.ContainsAny(value, "/([]{$:=") && !isMadeOfWords(value)
}

// isPasswordWord reports whether value can be a password, as opposed to a label, a type or the name of a setting.
func isPasswordWord(value string) bool {
	return len(value) >= minPasswordWordBytes && !isConstant(value) && !isPlaceholder(value) && !labelPattern.MatchString(value)
}

// isQuotedPassword reports whether value is a whole string or element that sets the password whose name ends at nameEnd.
// The syntax is unambiguous there, so value may be a plain word.
func isQuotedPassword(text string, nameEnd int, value span) bool {
	opener, rest := text[value.start-1], text[value.end:]
	isString := (opener == '"' || opener == '\'') && rest != "" && rest[0] == opener
	if value.end-value.start < minPasswordWordBytes || !isString && (opener != '>' || !strings.HasPrefix(rest, "</")) {
		return false
	}
	nameStart := findNameStart(text, nameEnd)
	name, before := text[nameStart:nameEnd], text[:nameStart]
	if !isPasswordName(name) {
		return false
	}
	var isSetter bool
	isSettingName := isConstant(name) || strings.Contains(name, ".")
	switch separator := strings.Trim(text[nameEnd:value.start], "\"'"); strings.TrimSpace(separator) {
	case "": // #define PASSWORD "…"
		isSetter = separator != "" && text[nameEnd] != opener
	case "(":
		method := name[strings.LastIndexByte(name, '.')+1:]
		isSetter = strings.HasPrefix(strings.ToLower(method), "set") || strings.HasPrefix(method, "with")
	case ",":
		isSetter = isSettingName && (strings.HasSuffix(before, `("`) || strings.HasSuffix(before, "('"))
	case ">":
		isSetter = isSettingName || strings.HasSuffix(before, "<")
	case "value=":
		isSetter = true
	}
	return isSetter && isPasswordWord(text[value.start:value.end])
}

// isOpaqueKey reports whether a generated value is assigned to a name that suggests a key.
func isOpaqueKey(name, separator, value string) bool {
	return len(value) >= minOpaqueKeyBytes && strings.ContainsAny(separator, "=:") && !strings.Contains(separator, "\n") &&
		classifyName(name).suggestsKey && !isMadeOfWords(value)
}

// findNameBefore returns the name that ends at end. It treats "API key" as one name.
func findNameBefore(text string, keyword span, end int) string {
	start := min(findNameStart(text, end), keyword.start)
	if strings.EqualFold(text[max(start-1, 0):end], " key") {
		return text[skipBackward(text, start-1, end-maxNameBytes, isNameByte):start-1] + "-key"
	}
	return text[start:end]
}

func isNearbySecretName(name, separator string) bool {
	class, operator := classifyName(name), strings.Trim(separator, "\"'\\ ")
	return class.isSecret || class.isAmbiguous && (operator == "=" || operator == ":" && name != "PASS")
}

// skipSeparator returns the offset after the separator at start. It crosses a newline only after an operator or before
// "value:".
func skipSeparator(text string, start int) int {
	text = text[:min(start+maxSeparatorBytes, len(text))]
	offset := start
	for offset < len(text) {
		switch c := text[offset]; {
		case strings.HasPrefix(text[offset:], "："):
			offset += len("：")
		case strings.HasPrefix(text[offset:], "</key>"): // In a property list.
			offset = skipForward(text, offset+len("</key>"), func(c byte) bool { return c <= ' ' })
		case c == '\n':
			next := strings.TrimLeft(text[offset:], "\n\t +-0123456789→")
			if !strings.ContainsAny(text[start:offset], ":={") && !strings.HasPrefix(next, "value:") {
				return start
			}
			offset++
		case isAlnum(c):
			end := skipForward(text, offset, isAlnum)
			if !isSeparatorWord(text[offset:end]) {
				return offset
			}
			offset = end
		case strings.IndexByte(" \t\r\"'`\\:=,<>()[]{|?!*+-", c) >= 0:
			offset++
		case strings.HasPrefix(text[offset:], "→"): // After a line's number.
			offset += len("→")
		default:
			return offset
		}
	}
	return start
}

func isSeparatorWord(word string) bool {
	return len(word) <= maxLineNumberBytes && skipForward(word, 0, isDigit) == len(word) ||
		slices.ContainsFunc(separatorWords, func(allowed string) bool { return len(word) == len(allowed) && strings.EqualFold(word, allowed) })
}

func isKeyByte(c byte) bool { return isAlnum(c) || c == '+' || c == '/' || c == '_' || c == '-' }
