package redact

import (
	"regexp"
	"regexp/syntax"
	"strings"
	"sync"
)

// pattern is a regular expression with the literals that each of its matches contains.
type pattern struct {
	regex    *regexp.Regexp
	literals []literal
}

type literal struct {
	// text is in lower case if ignoresCase is true.
	text        string
	ignoresCase bool
}

// compileLazily compiles expression on first use, because the keywords of most rules never occur.
func compileLazily(expression string) func() pattern {
	return sync.OnceValue(func() pattern {
		regex := regexp.MustCompile(expression)
		tree, _ := syntax.Parse(expression, syntax.Perl) // it has just compiled
		return pattern{regex, listRequiredLiterals(tree)}
	})
}

func listRequiredLiterals(node *syntax.Regexp) (literals []literal) {
	switch node.Op {
	case syntax.OpLiteral:
		text := string(node.Rune)
		if lowered := strings.ToLower(text); node.Flags&syntax.FoldCase != 0 && lowered != strings.ToUpper(text) {
			return []literal{{lowered, true}}
		}
		return []literal{{text, false}}
	case syntax.OpConcat, syntax.OpCapture, syntax.OpPlus:
		for _, child := range node.Sub {
			literals = append(literals, listRequiredLiterals(child)...)
		}
	default:
	}
	return literals
}

// findAll is FindAllStringSubmatchIndex. It first searches for the literals, which is much faster.
func (p pattern) findAll(text string) [][]int {
	for _, required := range p.literals {
		searched := text
		if required.ignoresCase {
			searched = strings.ToLower(text)
		}
		if !strings.Contains(searched, required.text) {
			return nil
		}
	}
	return p.regex.FindAllStringSubmatchIndex(text, -1)
}
