package policy

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"wardcouncil.io/ward/internal/evidence/shell"
)

// MatchPath reports whether patterns match file, a relative path with forward slashes. As in .gitignore, a pattern
// without a slash matches at any depth, a directory matches all files in it, and a leading ! excludes. The last match decides.
// If the first pattern is an exclusion, it excludes from all files.
func MatchPath(patterns []string, file string) bool {
	for _, pattern := range slices.Backward(patterns) {
		pattern, isNegated := strings.CutPrefix(pattern, "!")
		if matchPathPattern(pattern, file) {
			return !isNegated
		}
	}
	return len(patterns) > 0 && strings.HasPrefix(patterns[0], "!")
}

func matchPathPattern(pattern, file string) bool {
	pattern, isDirectory := strings.CutSuffix(pattern, "/")
	if pattern == "." || pattern == "" {
		return true
	}
	if !strings.Contains(pattern, "/") {
		pattern = "**/" + pattern
	}
	pattern = strings.TrimPrefix(strings.TrimPrefix(pattern, "./"), "/")
	if isDirectory {
		file = path.Dir(file)
	}
	for ; file != "." && file != "/"; file = path.Dir(file) {
		// A path such as app/[id]/page.tsx also matches itself.
		if file == strings.TrimPrefix(pattern, "**/") || doublestar.MatchUnvalidated(pattern, file) {
			return true
		}
	}
	return false
}

func validatePathPattern(pattern string) error {
	pattern = strings.TrimPrefix(pattern, "!")
	switch {
	case pattern == "" || pattern != strings.TrimSpace(pattern):
		return fmt.Errorf("pattern %q is empty, or starts or ends with whitespace", pattern)
	case strings.HasPrefix(pattern, "~/") || slices.Contains(strings.Split(pattern, "/"), ".."):
		return fmt.Errorf("pattern %q must be inside the repository, and relative to its root", pattern)
	case !doublestar.ValidatePattern(pattern):
		return fmt.Errorf("pattern %q has an unbalanced bracket or brace", pattern)
	}
	return nil
}

// parseCommandPattern parses pattern as the agent's commands are parsed, so that both lose their quotes and wrappers.
func parseCommandPattern(pattern string) (shell.Command, error) {
	commands, _, err := shell.Parse(pattern, "")
	if err != nil {
		return shell.Command{}, fmt.Errorf("pattern %q is not a shell command: %w", pattern, err)
	}
	if len(commands) != 1 || commands[0].Path == "" {
		return shell.Command{}, errors.New("a pattern must be one command: list each command of a pipeline or a sequence separately")
	}
	return commands[0], nil
}

func matchCommand(pattern string, command shell.Command) bool {
	expected, err := parseCommandPattern(pattern)
	if err != nil || slices.ContainsFunc(expected.Env, func(variable string) bool { return !slices.Contains(command.Env, variable) }) {
		return false
	}
	if expected.Path == "*" {
		return matchArguments(append([]string{"*"}, expected.Args...), command.Args)
	}
	program := command.Name
	if strings.Contains(expected.Path, "/") {
		program = path.Clean(command.Path)
	}
	return matchWord(path.Clean(expected.Path), program) && matchArguments(expected.Args, command.Args)
}

// matchArguments matches each pattern with one argument, except that * by itself matches any number of them.
func matchArguments(patterns, args []string) bool {
	return matchSequence(patterns, args, "*", matchWord)
}

// matchWord matches * with any text. A wildcard does not match a word with a .. component, which could name any file.
func matchWord(pattern, word string) bool {
	if pattern == word {
		return true
	}
	isEqual := func(a, b byte) bool { return a == b }
	return !slices.Contains(strings.Split(word, "/"), "..") && matchSequence([]byte(pattern), []byte(word), '*', isEqual)
}

// matchSequence is wildcard matching in O(len(pattern) * len(items)) time: wildcard matches any number of items.
func matchSequence[T comparable](pattern, items []T, wildcard T, matches func(pattern, item T) bool) bool {
	patternIndex, wildcardIndex, retryIndex := 0, -1, 0
	for itemIndex := 0; itemIndex < len(items); {
		switch hasPattern := patternIndex < len(pattern); {
		case hasPattern && pattern[patternIndex] == wildcard:
			wildcardIndex, retryIndex = patternIndex, itemIndex+1
			patternIndex++
		case hasPattern && matches(pattern[patternIndex], items[itemIndex]):
			patternIndex++
			itemIndex++
		case wildcardIndex >= 0:
			patternIndex, itemIndex = wildcardIndex+1, retryIndex
			retryIndex++
		default:
			return false
		}
	}
	return !slices.ContainsFunc(pattern[patternIndex:], func(element T) bool { return element != wildcard })
}
