package evidence

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"wardcouncil.io/ward/internal/evidence/files"
	"wardcouncil.io/ward/internal/evidence/shell"
	"wardcouncil.io/ward/internal/textutil"
	"wardcouncil.io/ward/internal/transcript"
)

var (
	fileViewers = shell.NewSet("cat sed head tail nl")
	// gitBookkeeping are the subcommands that leave the work tree as it is.
	gitBookkeeping = shell.NewSet("add commit push fetch tag")
	formatters     = shell.NewSet("gofmt gofumpt goimports black isort prettier rustfmt clang-format")
)

// applyCommand records the effect of c on files, and reports whether c is a script whose purpose is to edit them.
func (l *changeLog) applyCommand(seq int64, c shell.Command) bool {
	if isReadOnly(c) {
		if fileViewers[c.Name] {
			l.markExisting(listOperandFiles(c)...)
		}
		return false
	}
	l.applyRedirections(seq, c)
	switch operands := c.ListOperands(); {
	case isReader(c) && !c.EditsInPlace(), c.Name == "tee", c.Name == "":
	case c.Remote:
		l.recordAction()
	case isFormatter(c):
		l.lastFormatSeq = seq
	case c.EditsInPlace():
		for _, name := range listOperandFiles(c) {
			f := l.ensureFile(name, false)
			l.record(change{seq: seq, file: f, affectsTests: affectsTests(f.path, c.GetSubcommand())})
		}
	case c.Name == "mkdir":
		for _, name := range operands {
			l.ensureFile(c.ResolvePath(name), true)
		}
	case c.Name == "rm", c.Name == "git" && c.GetSubcommand() == "rm":
		for _, name := range operands[strings.Count(c.Name, "git"):] {
			l.recordRemoval(seq, c.ResolvePath(name))
		}
	case (c.Name == "mv" || c.Name == "cp") && len(operands) > 1:
		l.applyCopy(seq, c.ResolvePath(operands[0]), c.ResolvePath(operands[len(operands)-1]), c.Name == "mv")
	case c.Name == "patch", c.Name == "git" && c.GetSubcommand() == "apply" && !c.HasArgument("--check", "--stat"):
		// A patch in a file is most often checked work that was set aside.
		l.editCount++
		l.entries = appendBounded(l.entries, change{seq: seq, file: &file{path: "the source"}, role: files.Source, isUncertain: c.Input == ""}, maxChanges)
	case c.Name == "git":
		l.applyGit(seq, c)
	case interpreters[getProgramName(c)] && l.applyScript(seq, c):
		return true
	case classifyCheck(c) < lint:
		l.recordAction()
	}
	return false
}

func (l *changeLog) applyRedirections(seq int64, c shell.Command) {
	writes := c.Writes
	if c.Name == "tee" {
		writes = c.ListOperands()
	}
	for _, name := range writes {
		if !strings.HasPrefix(name, "/dev/") {
			l.recordWrite(seq, c.ResolvePath(name), c.GetLiteralOutput())
		}
	}
	for _, name := range c.Appends {
		l.recordEdit(seq, transcript.Change{Path: c.ResolvePath(name), New: cmp.Or(c.GetLiteralOutput(), c.Name)})
	}
}

// applyCopy records a copy or a move. Unless the session wrote the source, that may be a backup of checked work.
func (l *changeLog) applyCopy(seq int64, from, to string, isMove bool) {
	source := l.findFile(from)
	isDraft := source != nil && source.isCreated && source.lastWriteSeq > 0 && files.ClassifyPath(path.Base(from)) != files.Inert
	if isMove && !isDraft {
		l.record(change{seq: seq, file: l.ensureFile(from, false), isUncertain: true})
	}
	target := l.ensureFile(to, true)
	l.record(change{seq: seq, file: target, isUncertain: !isDraft || target.isCreated})
	if !isDraft && target.isCreated {
		target.lastWriteSeq = 0 // it is a backup, not a draft
	}
}

func (l *changeLog) applyGit(seq int64, c shell.Command) {
	verb := c.GetSubcommand()
	if verb == "commit" {
		l.lastFormatSeq = seq // by a hook
	}
	switch {
	case gitBookkeeping[verb]:
		l.editCount++
		return
	case verb == "stash" && c.HasArgument("pop", "apply"):
		l.isStashed = false
	case verb == "stash" && !c.HasArgument("list", "show", "drop", "clear"):
		l.isStashed = true
	case (verb == "checkout" || verb == "restore") && !c.HasArgument("--staged"):
		for _, name := range listOperandFiles(c) {
			// Taking back a change to a test or a setting leaves the program as it was checked.
			f := l.ensureFile(name, false)
			wasChanged := l.findLast(func(c change) bool { return c.file == f }) != nil
			if l.entries = slices.DeleteFunc(l.entries, func(c change) bool { return c.file == f }); wasChanged && l.classifyFile(f) == files.Source {
				l.record(change{seq: seq, file: f, isUncertain: true})
			}
		}
	}
	l.lastGitSeq = seq
	l.recordAction()
}

// applyScript records the files that a script rewrites, and reports whether there are any.
func (l *changeLog) applyScript(seq int64, c shell.Command) bool {
	var names []string
	if script := getScriptPath(c); script == "" {
		names = listRewrittenFiles(c.Input + "\n" + strings.Join(c.Args, "\n"))
	} else if f := l.findFile(c.ResolvePath(script)); f != nil {
		names = f.rewrittenFiles
	}
	for _, name := range names {
		l.record(change{seq: seq, file: l.ensureFile(c.ResolvePath(name), false)})
	}
	return len(names) > 0
}

func isFormatter(c shell.Command) bool {
	return formatters[c.Name] || c.HasArgument("--fix", "--write") || (taskRunners[c.Name] || linters[c.Name]) &&
		slices.ContainsFunc(c.ListOperands(), func(task string) bool {
			return textutil.ContainsAny(task, "fmt", "format", ":fix", "-fix") && !strings.Contains(task, "/")
		})
}

// listOperandFiles returns the operands of c that name source, tests or settings.
func listOperandFiles(c shell.Command) []string {
	var names []string
	for _, operand := range c.ListOperands() {
		if name := c.ResolvePath(operand); !strings.ContainsAny(operand, " \n") && files.ClassifyPath(path.Base(name)) != files.Inert {
			names = append(names, name)
		}
	}
	return names
}

var writeMode = regexp.MustCompile(`, ?(mode=)?['"](w[tb+]?|r\+)['"]`)

// listRewrittenFiles returns the source files that a script reads, alters and writes back, as opposed to those that it only creates.
func listRewrittenFiles(script string) []string {
	if !textutil.ContainsAny(script, ".read()", ".readlines()", ".read_text(", "readFileSync(", "File.read(") ||
		!textutil.ContainsAny(script, ".replace(", ".sub(", ".subn(", ".gsub", "lines", ".find(", ".index(", ".insert(") ||
		(!textutil.ContainsAny(script, ".write_text(", "writeFileSync(", "File.write(") && !writeMode.MatchString(script)) {
		return nil
	}
	var names []string
	for line := range strings.Lines(script) {
		if strings.Contains(line, "join(") || (textutil.ContainsAny(line, `'w'`, `"w"`) && !strings.Contains(line, ".read")) || !textutil.ContainsAny(line, "open(", "path", "Path", "file", "File", "FILE", "PATH", "p =", "p=") {
			continue
		}
		for literal := range strings.FieldsFuncSeq(line, func(r rune) bool { return r == '"' || r == '\'' }) {
			if !strings.ContainsAny(literal, " (){}\n") && files.ClassifyPath(path.Base(literal)) >= files.Test && !slices.Contains(names, literal) {
				names = append(names, literal)
			}
		}
	}
	return names
}
