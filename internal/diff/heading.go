package diff

import (
	"regexp"
	"strings"

	"wardcouncil.io/ward/internal/textutil"
)

const (
	maxHeadingRunes = 100
	// maxHeadingDistance is the number of lines that are searched for a heading.
	maxHeadingDistance = 2000
)

var (
	definitionPattern = regexp.MustCompile(`^([\w()]+\s+)*(func|def|defp|fn|fun|function|sub|class|struct|enum|interface|trait|impl|module|type)\b[\s*<(]|` +
		`^([\w.$]+\s+)*[\w.$]+(:[^=]+)?\s*[=:]\s*(async\s+)?(function\b|\(.*=>|\w+\s*=>)|` + // a function in a variable
		`^([\w:<>,*&\[\]~.?]+\s+)+[*&]*[\w:~$]+(<.*>)?\([^;]*$|` + // a C-like function with a type or a modifier
		`^[\w$]+(<.*>)?\([^()]*\)(:.*)?\s*\{$`) // a method or a shell function without one
	statementPattern = regexp.MustCompile(`^(if|else|elif|for|foreach|while|switch|match|case|catch|except|with|return|await|yield|throw|raise|new|go|defer|assert)\b`)
)

// findHeading returns the first line of the innermost definition that encloses lines[index], by indentation. Without
// one, it returns the enclosing line that is not indented. Each of lines has a one-byte prefix.
func findHeading(lines []string, index int) string {
	for index < len(lines)-1 && strings.TrimSpace(lines[index][1:]) == "" {
		index++
	}
	limit := measureIndent(lines[index][1:])
	for i := index - 1; i >= max(0, index-maxHeadingDistance) && limit > 0; i-- {
		indent, text := measureIndent(lines[i][1:]), strings.TrimSpace(lines[i][1:])
		switch {
		case text == "" || indent >= limit || lines[i][0] == '-' || strings.ContainsAny(text[:1], "#/*"):
		case strings.ContainsAny(text[:1], "{})]>"): // the block's first line is above, with the same indentation
			limit = indent + 1
		case indent == 0, definitionPattern.MatchString(text) && !statementPattern.MatchString(text):
			return textutil.TruncateToLine(text, maxHeadingRunes)
		default:
			limit = indent
		}
	}
	return ""
}

func measureIndent(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }
