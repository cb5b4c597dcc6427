package restore

import (
	"regexp"
	"strconv"
	"strings"

	"wardcouncil.io/ward/internal/git/ignore"
)

// conversionRules match the files whose blob in the index may differ from their bytes on disk. They ignore lines that
// unset an attribute, so they may match more files than git converts.
type conversionRules struct {
	// lineEndings matches files that have the same bytes as their blob if they have the same size.
	lineEndings, filters ignore.Patterns
}

var (
	attributesLine       = regexp.MustCompile(`^\s*("(?:\\.|[^"\\])*"|[^#\s]\S*)(\s.*)`)
	lineEndingsAttribute = regexp.MustCompile(`\s(text|crlf|eol)(=|\s|$)`)
	filterAttribute      = regexp.MustCompile(`\s(filter|ident|working-tree-encoding)(=|\s|$)`)
)

// addAttributes adds the rules of an attributes file. base is its directory, with a trailing slash unless it is empty.
func (r conversionRules) addAttributes(content, base string) conversionRules {
	var lineEndings, filters strings.Builder
	for line := range strings.Lines(strings.TrimPrefix(content, "\ufeff")) {
		match := attributesLine.FindStringSubmatch(line)
		if match == nil {
			continue
		}
		pattern, attributes := match[1], match[2]
		if unquoted, err := strconv.Unquote(pattern); err == nil && pattern[0] == '"' && !strings.ContainsAny(unquoted, "\r\n") {
			pattern = unquoted
		} else if pattern[0] == '"' || strings.HasPrefix(pattern, "[attr]") { // a macro can apply to any file
			pattern = "*"
		}
		if filterAttribute.MatchString(attributes) {
			filters.WriteString(pattern + "\n")
		} else if lineEndingsAttribute.MatchString(attributes) {
			lineEndings.WriteString(pattern + "\n")
		}
	}
	return conversionRules{lineEndings: r.lineEndings.Add(lineEndings.String(), base), filters: r.filters.Add(filters.String(), base)}
}
