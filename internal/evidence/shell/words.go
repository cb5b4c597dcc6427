package shell

import (
	"cmp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// maxValueBytes keeps variables that are built from each other from growing without bound.
const maxValueBytes = 4096

func (w *walker) expandWords(words []*syntax.Word, current scope) []string {
	var texts []string
	for _, word := range words[:min(len(words), maxArguments)] {
		texts = append(texts, w.expandWord(word, current))
	}
	return texts
}

func (w *walker) expandWord(word *syntax.Word, current scope) string {
	if word == nil {
		return ""
	}
	w.consumeBudget(wordCost)
	return w.expandParts(word.Parts, current)
}

// expandParts returns the statically known text of a word, and collects the commands in its substitutions.
func (w *walker) expandParts(parts []syntax.WordPart, current scope) string {
	var text strings.Builder
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			text.WriteString(part.Value)
		case *syntax.SglQuoted:
			text.WriteString(part.Value)
		case *syntax.DblQuoted:
			text.WriteString(w.expandParts(part.Parts, current))
		case *syntax.ParamExp:
			if value := w.expandVariable(part, current); text.Len() <= maxValueBytes && w.consumeBudget(len(value)) {
				text.WriteString(value)
			} else {
				text.WriteString("$_")
			}
		case *syntax.CmdSubst:
			text.WriteString(w.expandSubstitution(part.Stmts, current))
		case *syntax.ProcSubst:
			text.WriteString(w.expandSubstitution(part.Stmts, current))
		default:
			text.WriteString("$_")
		}
	}
	return text.String()
}

func (w *walker) expandVariable(exp *syntax.ParamExp, current scope) string {
	if exp.Param == nil {
		return "$_"
	}
	name := exp.Param.Value
	if name == "PWD" {
		return cmp.Or(*current.dir, ".")
	}
	if value, known := w.vars[name]; known {
		return value
	}
	return "$" + name
}

func (w *walker) expandSubstitution(stmts []*syntax.Stmt, current scope) string {
	before := len(w.commands)
	w.walkStatements(stmts, scope{dir: new(*current.dir), exitCodeHidden: true, remote: current.remote, depth: current.depth})
	switch inner := w.commands[before:]; {
	case slices.ContainsFunc(inner, func(c Command) bool { return c.Name == "mktemp" }):
		return "/tmp/mktemp"
	case len(inner) == 1 && inner[0].Name == "pwd":
		return cmp.Or(*current.dir, ".")
	}
	return "$_"
}
