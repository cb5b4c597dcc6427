package evidence

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"wardcouncil.io/ward/internal/evidence/files"
	"wardcouncil.io/ward/internal/evidence/shell"
)

// maxScopeSourceBytes keeps a command within the limits of the shell parser, beyond which it omits commands.
const maxScopeSourceBytes = 600

var (
	// operandWriters write only to paths in their arguments.
	operandWriters = shell.NewSet("rm rmdir mv cp ln mkdir touch chmod tee truncate uniq xxd")
	// launchers are readers that can run other programs.
	launchers = shell.NewSet("find fd awk env command")
	// indirectionPattern matches shell source whose paths are computed.
	indirectionPattern = regexp.MustCompile(`[$\x60{\\]|xargs|[<>]\(`)
)

// WriteScope is the set of files that a shell command can write.
type WriteScope struct {
	// namePatterns match the base names of those files, or of directories above them.
	namePatterns []string
	// hasCheck is true if it runs a test runner, a compiler or a linter, which may write any file but existing source.
	hasCheck bool
}

// FindWriteScope returns the scope of shell source that starts in dir. It returns nil if source may write any file.
func FindWriteScope(source, dir string, resolveSymlinks func(path string) string) *WriteScope {
	if len(source) > maxScopeSourceBytes || indirectionPattern.MatchString(source) {
		return nil
	}
	commands, _, _ := shell.Parse(source, dir) // source that does not parse has none
	if len(commands) == 0 {
		return nil
	}
	scope := &WriteScope{}
	for _, c := range commands {
		names := slices.Concat(c.Writes, c.Appends)
		switch {
		case c.Remote, launchers[c.Name], isFormatter(c), c.HasArgument("-u", "--update", "-update", "--updateSnapshot", "--snapshot-update") && isCheck(c):
			return nil
		case operandWriters[c.Name] && c.Path == c.Name, isReader(c) && (c.EditsInPlace() || c.HasArgument("-o", "--output")):
			names = slices.Concat(names, c.ListOperands())
		case isReader(c), c.Name == "", c.Name == "git" && gitReaders[c.GetSubcommand()]:
		case isDirectCheck(c):
			scope.hasCheck = true
		default:
			return nil
		}
		for _, name := range names {
			resolved := resolveSymlinks(c.ResolvePath(name))
			if base := path.Base(name); base == "." || base == ".." || strings.HasPrefix(name, "~") || strings.HasPrefix(dir+"/", strings.TrimSuffix(resolved, "/")+"/") {
				return nil
			}
			// The suffix covers a backup, as of sed -i.bak. A write follows a symbolic link.
			scope.namePatterns = append(scope.namePatterns, path.Base(name)+"*", path.Base(resolved))
		}
	}
	// The parser reports neither the redirections of other descriptors, nor the values of options.
	for _, match := range attachedPathPattern.FindAllStringSubmatch(source, -1) {
		scope.namePatterns = append(scope.namePatterns, path.Base(match[1]))
	}
	return scope
}

var attachedPathPattern = regexp.MustCompile(`(?:[>=]\|?|\bw )\s*["']?([^\s"';&|]+)`)

// isDirectCheck reports whether c is a check that runs no other task of the project, such as a formatter or a generator.
func isDirectCheck(c shell.Command) bool {
	id := identifyCheck(c, "")
	isTestScript := id.program == "npm" && id.task == "test"
	return id.kind >= lint && (isTestScript || id.task == "" && id.language != "" && id.language != "jvm")
}

// Contains reports whether the command can have changed the file at name, which is relative to its worktree.
// isModification is false if the file was created or deleted.
func (s *WriteScope) Contains(name string, isModification bool) bool {
	base := path.Base(name)
	isSource := (files.ClassifyPath(base) >= files.Test || path.Ext(base) == ".md") && !files.IsDisposable(name)
	return s.hasCheck && (!isModification || !isSource) || slices.ContainsFunc(s.namePatterns, func(pattern string) bool {
		return slices.ContainsFunc(strings.Split(name, "/"), func(component string) bool {
			matches, err := path.Match(pattern, component)
			return matches || err != nil || strings.HasPrefix(component, strings.TrimSuffix(pattern, "*"))
		})
	})
}
