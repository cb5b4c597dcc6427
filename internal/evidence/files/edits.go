package files

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"wardcouncil.io/ward/internal/textutil"
)

// EditEffect is how much an edit can change a program's behavior.
type EditEffect int

// The effects, from least to most.
const (
	// Cosmetic edits change only comments, linter directives, layout, quotes or the order of imports, or remove imports.
	Cosmetic EditEffect = iota
	// Cleanup edits also remove statements that print.
	Cleanup
	// Logic edits are all others.
	Logic
)

var (
	// docstring is a Python string that starts an edit or follows a definition's colon.
	docstring        = regexp.MustCompile(`(?s)(\A|:[ \t\r]*\n)\s*r?""".*?"""`)
	trailingCommas   = strings.NewReplacer(",)", ")", ",]", "]", ",}", "}")
	printPrefixes    = []string{"print(", "fmt.Print", "console.", "println!(", "dbg!(", "log.Print", "System.out.print"}
	hashCommentTypes = []string{".py", ".rb", ".sh", ".bash", ".yaml", ".yml", ".toml"}
)

// ClassifyEdit returns the effect of replacing before with after in the file name.
func ClassifyEdit(name, before, after string) EditEffect {
	old, current := normalizeSource(name, before), normalizeSource(name, after)
	switch {
	case old.code != current.code, !isSubset(current.imports, old.imports), !isSubset(current.prints, old.prints):
		return Logic
	case len(current.prints) != len(old.prints):
		return Cleanup
	}
	return Cosmetic
}

func isSubset(subset, set []string) bool {
	slices.Sort(set)
	return !slices.ContainsFunc(subset, func(line string) bool {
		_, found := slices.BinarySearch(set, line)
		return !found
	})
}

// normalizedSource is a piece of source without comments and layout. Imports and print statements are not in code.
type normalizedSource struct {
	code            string
	imports, prints []string
}

func normalizeSource(name, text string) normalizedSource {
	ext, commentMark := path.Ext(name), "//"
	if slices.Contains(hashCommentTypes, ext) {
		commentMark = "#"
	}
	if ext == ".py" && strings.Contains(text, `"""`) {
		text = docstring.ReplaceAllString(text, "$1")
	}
	var source normalizedSource
	var code strings.Builder
	var depth int
	for line := range strings.Lines(text) {
		trimmed := strings.TrimSpace(line)
		switch tokens := removeLayout(trimmed, commentMark); {
		case strings.HasPrefix(trimmed, "//go:"):
			code.WriteString(trimmed)
		case tokens == "", isProse(trimmed), commentMark == "//" && (trimmed == "*" || textutil.HasAnyPrefix(trimmed, "/*", "* ", "*/")):
		case textutil.HasAnyPrefix(trimmed, "import ", "from ", "use "), ext == ".go" && tokens[0] == '"' && strings.HasSuffix(tokens, `"`):
			source.imports = append(source.imports, tokens)
		case textutil.HasAnyPrefix(trimmed, printPrefixes...):
			source.prints = append(source.prints, tokens)
		default:
			if commentMark == "#" && depth <= 0 { // indentation is syntax, except within brackets
				code.WriteString("\n" + line[:len(line)-len(strings.TrimLeft(line, " \t"))])
			}
			depth += strings.Count(tokens, "(") + strings.Count(tokens, "[") - strings.Count(tokens, ")") - strings.Count(tokens, "]")
			code.WriteString(tokens)
		}
	}
	source.code = trailingCommas.Replace(code.String())
	return source
}

// removeLayout removes a line's comment, its final semicolon and the spaces outside its strings, and uses one kind of quote.
func removeLayout(line, commentMark string) string {
	tokens := make([]byte, 0, len(line))
	var quote byte
	for i := 0; i < len(line) && (quote != 0 || !strings.HasPrefix(line[i:], commentMark) || (i > 0 && line[i-1] != ' ' && line[i-1] != '\t')); i++ {
		switch c := line[i]; {
		case c == quote && line[i-1] != '\\':
			quote, tokens = 0, append(tokens, '"')
		case quote == 0 && (c == '"' || c == '\''):
			quote, tokens = c, append(tokens, '"')
		case quote != 0 || (c != ' ' && c != '\t'):
			tokens = append(tokens, c)
		}
	}
	return strings.TrimSuffix(string(tokens), ";")
}

// isProse recognizes a sentence, as in a docstring or a help text.
func isProse(line string) bool {
	line = strings.TrimLeft(line, `•-" `)
	return strings.Count(line, " ") >= 4 && unicode.IsUpper(rune(line[0])) && unicode.IsLower(rune(line[1])) && !strings.ContainsAny(line, "=(){}[];<>")
}
