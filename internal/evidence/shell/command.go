package shell

import (
	"path"
	"slices"
	"strings"
)

// ListOperands returns the arguments that are not options.
func (c Command) ListOperands() []string {
	return slices.DeleteFunc(slices.Clone(c.Args), func(arg string) bool { return arg == "" || arg[0] == '-' })
}

// GetSubcommand returns the first operand, such as the subcommand of git, or "".
func (c Command) GetSubcommand() string { return append(c.ListOperands(), "")[0] }

// HasArgument reports whether Args contains any of candidates. -f also matches -rf, and --force matches --force=x.
func (c Command) HasArgument(candidates ...string) bool {
	for _, arg := range c.Args {
		name, _, _ := strings.Cut(arg, "=")
		isShortOptionGroup := len(arg) > 2 && len(arg) < 7 && arg[0] == '-' && arg[1] != '-'
		for _, candidate := range candidates {
			if name == candidate || (isShortOptionGroup && len(candidate) == 2 && candidate[0] == '-' && strings.Contains(arg, candidate[1:])) {
				return true
			}
		}
	}
	return false
}

// EditsInPlace reports whether the command is a stream editor that rewrites its files.
func (c Command) EditsInPlace() bool {
	return (c.Name == "sed" || c.Name == "perl" || c.Name == "yq") &&
		(c.HasArgument("-i", "--in-place") || slices.ContainsFunc(c.Args, func(arg string) bool { return strings.HasPrefix(arg, "-i.") }))
}

// ResolvePath resolves name against c.Dir.
func (c Command) ResolvePath(name string) string {
	if name != "" && strings.ContainsRune("/~$", rune(name[0])) {
		return path.Clean(name)
	}
	return path.Join(c.Dir, name)
}

// GetLiteralOutput returns the command's output if it is literal text, and otherwise "".
func (c Command) GetLiteralOutput() string {
	switch c.Name {
	case "echo", "printf":
		return strings.Join(c.ListOperands(), " ")
	case "cat", "tee":
		return c.Input
	}
	return ""
}

// String formats the command as one line for display.
func (c Command) String() string { return strings.Join(append([]string{c.Path}, c.Args...), " ") }

// skipGitOptions makes git's subcommand its first argument.
func (c *Command) skipGitOptions() {
	for len(c.Args) > 1 && strings.HasPrefix(c.Args[0], "-") {
		switch c.Args[0] {
		case "-C":
			c.Dir, c.Args = c.ResolvePath(c.Args[1]), c.Args[2:]
		case "-c", "--git-dir", "--work-tree":
			c.Args = c.Args[2:]
		default:
			c.Args = c.Args[1:]
		}
	}
}

// Set is a set of words.
type Set map[string]bool

// NewSet makes a set of the words of a text.
func NewSet(words string) Set {
	set := Set{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

// ContainsAny reports whether one of the words is in the set.
func (s Set) ContainsAny(words []string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return s[word] })
}
