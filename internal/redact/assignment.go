package redact

import (
	"regexp"
	"strings"
)

const (
	maxNameBytes = 64
	// A shorter value is a flag or a count. A token shorter than minTokenBytes is usually a lexer token.
	minValueBytes, minTokenBytes = 4, 8
	// A value with this length and entropy, in bits per byte, is neither a word nor a path.
	minRandomBytes, minRandomEntropy = 32, 4.4
)

var (
	// operatorPattern matches the assignment operator in code, configuration, and Kubernetes name/value pairs.
	operatorPattern = regexp.MustCompile(`^(?:\\?["'])?(?:\]?[ \t]*(?::[ \t]*&?(?:str|string|String)[ \t]*=|string[ \t]*=|:=|=>|\?=|[:=])|` +
		`,?\s+"?value"?:)[ \t]*`)
	// codePattern matches an unquoted value that is a type, a call, an index or member expression, or the rest of an operator.
	codePattern = regexp.MustCompile(`^(?:[=:>|({\[<~/\\]|[!&*-]*[A-Za-z_$][\w$]*(?:(?:\??\.|::|->)\w+)*[(\[<{]|` +
		`[!&*-]*[A-Za-z_$][\w$]*(?:(?:\??\.|::|->)[A-Za-z_]+\d{0,3})+[!:]?$|` +
		`(?:str|string|bytes|bool|boolean|u?int\d*|[ui]\d+|number|any|object|text|required|optional|await|new|lambda|function|async|typeof|yield)$)`)
	// nextSettingPattern matches the text after a value in a list such as A=1,B=2.
	nextSettingPattern   = regexp.MustCompile(`^,[A-Z0-9_]+=`)
	lowercaseWordPattern = regexp.MustCompile(`^[a-z][a-z-]*$`)
	plainWordPattern     = regexp.MustCompile(`^[A-Za-z][a-z]+$`)
	// nextArgumentPattern matches the text after a value on a command line or in a DSN, and not in a sentence.
	nextArgumentPattern = regexp.MustCompile(`^ (?:--?[A-Za-z]|\w{1,32}(?:=|://))`)
	identifierPattern   = regexp.MustCompile(`^[!&*]?[A-Za-z_][A-Za-z_]*\d?[.:!?]?$`)
	// versionPattern matches a dependency version, such as that of the package jsonwebtoken.
	versionPattern = regexp.MustCompile(`^[~^<>=v]*\d{1,3}\.\d{1,3}\.\d{1,3}(?:-[a-z]+[.\d]*)?$`)
	// prosePattern matches a quoted label or message about a secret.
	prosePattern = regexp.MustCompile(`(?i)^(?:password|secret|same-origin|include|omit):?$|\s.*(?:password|token|secret|key)|(?:password|token|secret|key|bearer|basic)\S*\s`)
)

// findAssignment finds the literal assigned to a name such as PASSWORD, apiKey or --token.
func findAssignment(text string, keyword span, _ int) (found []span, searchedEnd int) {
	end := skipForward(text, keyword.end, isNameByte)
	if end == len(text) || !strings.ContainsRune("=:\"'\\] \t\r\n?", rune(text[end])) {
		return nil, end
	}
	start := findNameStart(text, end)
	name := text[start:end]
	if isInConnectionString := start > 0 && text[start-1] == ';' && strings.EqualFold(name, "pwd"); isInConnectionString {
		name = "password"
	}
	if !isSecretName(name) {
		return nil, end
	}
	operator := findOperator(text[end:min(end+maxNameBytes, len(text))])
	if operator == "" && strings.HasPrefix(name, "--") && text[end] == ' ' {
		operator = " "
	}
	if operator == "" {
		return nil, end
	}
	value, quoted := findValue(text, end+len(operator))
	if !quoted && operator == "=" && isConstant(name) && !isPlaceholder(text[value.start:value.end]) {
		value.end = findEnvValueEnd(text, value)
	}
	literal := text[value.start:value.end]
	if !quoted && len(literal) > 2*maxNameBytes {
		searchedEnd = value.end // Evaluate a long value once, even if it contains many names.
	}
	if !isSecretLiteral(name, literal) {
		return nil, max(end, searchedEnd)
	}
	if !quoted {
		unquoted := unquotedValue{name: name, operator: operator, value: literal, after: text[value.end:]}
		if start > 0 {
			unquoted.before = text[start-1]
		}
		if !unquoted.isLiteral() {
			return nil, max(end, searchedEnd)
		}
	}
	if value.end == end+len(operator)+lookaheadBytes { // The value continues past the evaluated prefix.
		value.end = skipForward(text, value.end, isTokenByte)
	}
	return []span{value}, value.end
}

// findOperator returns the assignment operator at the start of text. JSON can have thousands, so it is tested first.
func findOperator(text string) string {
	if len(text) > len(`":`) && strings.HasPrefix(text, `":`) && strings.IndexByte(`"{[ntf0123456789`, text[2]) >= 0 {
		return `":`
	}
	return operatorPattern.FindString(text)
}

// findNameStart returns the start of the name that ends at end. It excludes the letter of a preceding escape, as in
// "A=1\nDB_PASSWORD=…".
func findNameStart(text string, end int) int {
	start := skipBackward(text, end, end-maxNameBytes, isNameByte)
	if start > 0 && start+1 < end && text[start-1] == '\\' && strings.IndexByte("nrt", text[start]) >= 0 && isUpper(text[start+1]) {
		return start + 1
	}
	return start
}

// isSecretLiteral reports whether a literal with this name should be masked.
func isSecretLiteral(name, value string) bool {
	if len(value) < minValueBytes || value == "null" || !isSecretName(name) || isPlaceholder(value) || versionPattern.MatchString(value) || strings.Contains(value, "\n") {
		return false
	}
	if isTokenName(name) && !isConstant(name) && len(value) < minTokenBytes && !hasDigit(value) {
		return false
	}
	return !prosePattern.MatchString(value) || isConstant(name) && !strings.Contains(value, " ")
}

func isTokenName(name string) bool { return strings.HasSuffix(strings.ToLower(name), "token") }
func isConstant(name string) bool  { return name == strings.ToUpper(name) }

// findValue returns the string or word at offset, up to lookaheadBytes long. An unterminated string ends at the newline.
func findValue(text string, offset int) (value span, quoted bool) {
	rest := text[offset:min(offset+lookaheadBytes, len(text))]
	for _, openQuote := range []string{`"""`, `"`, `'`, "`", `\"`, `b"`, `b'`, `r"`, `r'`} {
		if !strings.HasPrefix(rest, openQuote) {
			continue
		}
		closeQuote := strings.TrimLeft(openQuote, "br")
		end := len(openQuote)
		for end < len(rest) && rest[end] != '\n' && rest[end] != '\r' && !strings.HasPrefix(rest[end:], closeQuote) {
			if strings.HasPrefix(rest[end:], `\`+closeQuote) {
				end++
			}
			end++
		}
		if len(rest) > len(openQuote) && strings.IndexByte(" ),", rest[len(openQuote)]) >= 0 {
			return span{offset, offset}, false // The quote closes a string, as in print("password:", x).
		}
		return span{offset + len(openQuote), offset + end}, true
	}
	end := skipForward(rest, 0, func(c byte) bool { return c > ' ' && strings.IndexByte("\"'`,;)\\", c) < 0 })
	if strings.ContainsAny(rest[:end], "&}") {
		if next := nextParameterPattern.FindStringIndex(rest[:end]); next != nil {
			end = next[0]
		}
	}
	return span{offset, offset + end}, false
}

var nextParameterPattern = regexp.MustCompile(`&(?:[\w.-]+=|&|$)|[,;][\w.-]+=|[}]+$`)

// findEnvValueEnd extends value over punctuation that would end it in code, because generated passwords in .env files
// contain it.
func findEnvValueEnd(text string, value span) int {
	rest := text[value.end:min(value.start+lookaheadBytes, len(text))]
	rest = rest[:skipForward(rest, 0, func(c byte) bool { return c > ' ' && strings.IndexByte("\"'`\\", c) < 0 })]
	if next := nextParameterPattern.FindStringIndex(rest); next != nil {
		rest = rest[:next[0]]
	}
	return value.end + len(strings.TrimRight(rest, ",;)]}"))
}

// unquotedValue is a value without quotes: a literal in a shell or configuration file, but an expression in code.
type unquotedValue struct {
	before                       byte
	name, operator, value, after string
}

func (b unquotedValue) isLiteral() bool {
	// A base64 key can start like a path or an operator.
	if len(b.value) >= minRandomBytes && skipForward(b.value, 0, isBase64) == len(b.value) && computeEntropy(b.value) > minRandomEntropy {
		return true
	}
	if strings.EqualFold(b.value, b.name) {
		return false
	}
	inArguments := strings.HasPrefix(b.after, ",") && !nextSettingPattern.MatchString(b.after) || strings.HasPrefix(b.after, ")")
	inShellOrURL := b.operator == "=" && (isConstant(b.name) || strings.HasPrefix(b.name, "--") || strings.IndexByte("?&;", b.before) >= 0)
	if inShellOrURL && !inArguments {
		return strings.IndexByte("=/~<{", b.value[0]) < 0 && strings.IndexByte("([", b.value[len(b.value)-1]) < 0
	}
	if codePattern.MatchString(b.value) {
		return false
	}
	if strings.Contains(b.operator, "value") {
		return true
	}
	if !identifierPattern.MatchString(b.value) && !lowercaseWordPattern.MatchString(b.value) {
		return b.value[0] != '-' && b.value[0] < 0x80
	}
	// A word could be a variable, so it must be in the position of a configuration value.
	rest := strings.TrimLeft(b.after, " \t\r")
	endsLine := rest == "" || rest[0] == '\n' || rest[0] == '#'
	if hasDigit(b.value) {
		return !inArguments && !isTokenName(b.name) && (b.operator != " = " || !isSecretName(b.value[:len(b.value)-1]))
	}
	if isPasswordName(b.name) && isPasswordWord(b.value) && plainWordPattern.MatchString(b.value) && (endsLine || nextArgumentPattern.MatchString(b.after)) &&
		(b.operator == "=" || b.operator == " " || b.operator == ": " && isConstant(b.name)) {
		return true
	}
	return endsLine && lowercaseWordPattern.MatchString(b.value) && (b.operator == ": " || b.operator == "=") && (isConstant(b.name) || !isTokenName(b.name))
}
