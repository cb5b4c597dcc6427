package check

import (
	"regexp"
	"slices"
	"strings"
)

// declaredTest is a test in a source file.
type declaredTest struct {
	path, name string
	// isFile is true for a whole file in a language whose declarations are not known. Its name is its path.
	isFile bool
	// body is its text up to the next test, with its annotations, and without its name, its layout and closing brackets.
	body string
}

// testFile is a file's text, divided at each test.
type testFile struct {
	preamble string
	tests    []declaredTest
}

var (
	// The group of each pattern that matches is the test's name.
	namedTest = regexp.MustCompile(`^\s*(?:func (?:\([^)]*\) )?((?:Test|Fuzz|Example)\w*)\(|(?:async )?def (test\w*)|` +
		`(?:await )?(?:t\.)?(?:it|test)(?:\.(?:only|skip|todo|concurrent|failing|fails))*[( ]\s*(?:'((?:[^'\\]|\\.)+)'|"((?:[^"\\]|\\.)+)"|` + "`([^`$]+)`))")
	testAnnotation = regexp.MustCompile(`^\s*(?:#\[(?:\w+::)*(?:rs)?test[\](]|@(?:[\w.]+\.)?(?:Parameterized|Repeated)?Test\b)`)
	annotatedTest  = regexp.MustCompile(`\b(?:fn|void|fun) (\w+)`)
	// attachedLine matches a line that belongs to the declaration after it.
	attachedLine = regexp.MustCompile(`^\s*(?:@|#|//|/\*|\*|$)`)
	importLine   = regexp.MustCompile(`^\s*(?:import\b|from \S+ import\b|use |(?:\w+ )?"[\w./-]+"$|\)$)`)
	// fileWideDirective matches what a new test's text may contain that also affects the file's other tests.
	fileWideDirective = regexp.MustCompile(`\.only\b|pytestmark|allow_module_level|func init\(|(?:vi|jest)\.mock\(|(?:before|after)(?:Each|All)\b|autouse`)
)

// parseTestFile finds the tests of Go, Python, JavaScript, Rust and the JVM's languages.
func parseTestFile(text string) (file testFile) {
	var section, attached []string
	closeSection := func() {
		body := strings.Join(strings.Fields(strings.Join(section, " ")), " ")
		if last := len(file.tests) - 1; last < 0 {
			file.preamble = body
		} else {
			file.tests[last].body = strings.TrimRight(strings.Replace(body, file.tests[last].name, "", 1), " });")
		}
		section = nil
	}
	isAnnotated := false
	for line := range strings.SplitSeq(text, "\n") {
		isAnnotated = isAnnotated || testAnnotation.MatchString(line)
		match := namedTest.FindStringSubmatch(line)
		if match == nil && isAnnotated {
			match = annotatedTest.FindStringSubmatch(line)
		}
		switch {
		case match != nil && match[1] != "TestMain":
			closeSection()
			name := strings.NewReplacer(`\'`, `'`, `\"`, `"`).Replace(strings.Join(match[1:], ""))
			file.tests, isAnnotated = append(file.tests, declaredTest{name: name}), false
		case isAnnotated || attachedLine.MatchString(line):
			attached = append(attached, line)
			continue
		case len(file.tests) == 0 && importLine.MatchString(line) && !strings.Contains(line, " as "):
			section, attached = append(section, attached...), nil
			continue // new tests usually need new imports
		}
		section, attached = append(append(section, attached...), line), nil
	}
	section = append(section, attached...)
	closeSection()
	return file
}

// isExtensionOf reports whether f has every test of earlier unchanged, and otherwise only new tests.
func (f testFile) isExtensionOf(earlier testFile) bool {
	added := subtract(f.tests, earlier.tests)
	return f.preamble == earlier.preamble && len(added) > 0 && len(added) == len(f.tests)-len(earlier.tests) && !slices.ContainsFunc(added, func(test declaredTest) bool {
		return fileWideDirective.MatchString(test.body) || slices.ContainsFunc(earlier.tests, func(other declaredTest) bool { return other.name == test.name })
	})
}

// findUnmatchedTests returns the tests for which others has no test with the same name or the same body.
func findUnmatchedTests(tests, others []declaredTest) []declaredTest {
	names, bodies := map[string]bool{}, map[string]bool{}
	for _, other := range others {
		names[other.name], bodies[other.body] = true, true
	}
	return slices.DeleteFunc(slices.Clone(tests), func(test declaredTest) bool { return names[test.name] || bodies[test.body] })
}

// isNamedBy reports whether failure, a runner's name for a failing test, refers to t.
func (t declaredTest) isNamedBy(failure string) bool {
	name, _, _ := strings.Cut(t.name, " (") // the parser of failures cuts names there
	return regexp.MustCompile(`(^|\W)` + regexp.QuoteMeta(strings.ToValidUTF8(name, "")) + `($|[^\w ]| [^\w])`).MatchString(failure)
}

var (
	rustTestItem = regexp.MustCompile(`(?m)^#\[(?:cfg\((?:all\()?test\b|(?:\w+::)*test[\](])`)
	// rustToken matches what ends an item, and the literals and comments in which brackets do not count.
	rustToken = regexp.MustCompile(`(?s)//[^\n]*|/\*.*?\*/|\br##".*?"##|\bb?r#".*?"#|\bb?r"[^"]*"|"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)'|[{}\[\]();]`)
)

// splitRustTests separates the top-level items of a Rust file that exist only in tests from the rest.
func splitRustTests(text string) (source, tests string) {
	for {
		start := rustTestItem.FindStringIndex(text)
		if start == nil {
			return source + text, tests
		}
		source, text = source+text[:start[0]], text[start[0]:]
		end, depth := len(text), 0
		for _, span := range rustToken.FindAllStringIndex(text, -1) {
			token := text[span[0]:span[1]]
			switch token {
			case "{", "[", "(":
				depth++
			case "}", "]", ")":
				depth--
			}
			if depth == 0 && (token == ";" || (token == "}" && !strings.HasPrefix(text[span[1]:], ";"))) {
				end = span[1]
				break
			}
		}
		tests, text = tests+text[:end]+"\n", text[end:]
	}
}
