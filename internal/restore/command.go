package restore

import (
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/kballard/go-shellquote"
)

// restoreCommandMarker occurs in every restore command, and in few other commands.
const restoreCommandMarker = " restore --overlay --worktree "

// IsRestoreCommand reports whether a shell command contains a restore command.
func IsRestoreCommand(command string) bool { return strings.Contains(command, restoreCommandMarker) }

// Command is a Plan as one shell command, which needs only git.
type Command struct {
	// Command is empty if there is no file to restore.
	Command string
	Skipped []Omission
	// OverLimitCount counts the files that exceeded the size limit of Command, or that only Ward can restore.
	OverLimitCount int
}

// BuildCommand builds a command of about limit bytes. isSafeToDisclose reports whether a path may be shown to the agent.
// The result names no private file.
func (p *Plan) BuildCommand(limit int, isSafeToDisclose func(string) bool) Command {
	// Command substitution strips a trailing newline from the output of printf.
	isSafePath := func(path string) bool {
		return !strings.HasSuffix(path, "\n") && isSafeToDisclose(path) && isSafeToDisclose(quoteShellWord(path))
	}
	gitDir := p.Point.root.store.gitDir
	isCommandSafe := isSafePath(p.Dir) && isSafePath(gitDir)
	var result Command
	for _, omission := range p.Skipped {
		if p.privatePaths[omission.Path] {
			result.OverLimitCount++
		} else {
			result.Skipped = append(result.Skipped, omission)
		}
	}
	var pathList string
	// chmodLists has the paths whose permissions git does not restore.
	chmodLists, size := map[fs.FileMode]string{}, 0
	for _, change := range p.Write {
		switch {
		case size > limit || change.Private || !change.isBeforeInTree:
			result.OverLimitCount++
		case !isCommandSafe || !isSafePath("./"+change.Path):
			result.Skipped = append(result.Skipped, Omission{change.Path, UnsafeName})
		default:
			word := " " + quoteShellWord("./"+change.Path)
			pathList, size = pathList+word, size+len(word)
			if permissions := change.Before.Permissions; permissions != 0 && permissions != fs.FileMode(change.Before.Mode).Perm() {
				chmodLists[permissions], size = chmodLists[permissions]+word, size+len(word)
			}
		}
	}
	if pathList == "" {
		return result
	}
	// Git locks the index even to read it, and a sandboxed agent may not have write access to Ward's directory.
	result.Command = `GIT_INDEX_FILE="$(mktemp -u)" git -C ` + quoteShellWord(p.Dir) + " " + quoteShellWord("--git-dir="+gitDir) + " " +
		quoteShellWord("--work-tree="+p.Point.root.path) + " -c core.hooksPath=/dev/null --literal-pathspecs" + restoreCommandMarker + "--source=" + p.Point.ID + " --" + pathList
	for _, permissions := range slices.Sorted(maps.Keys(chmodLists)) {
		result.Command += fmt.Sprintf("; (cd %s || exit; chmod %o%s)", quoteShellWord(p.Dir), uint32(permissions), chmodLists[permissions])
	}
	return result
}

// quoteShellWord quotes text for a POSIX shell. Non-printable characters, and those that the advisory envelope would
// escape, are written as octal escapes for printf.
func quoteShellWord(text string) string {
	needsEscape := func(r rune) bool { return !unicode.IsPrint(r) || strings.ContainsRune("&<>\uFFFD", r) }
	if !strings.ContainsFunc(text, needsEscape) {
		return shellquote.Join(text)
	}
	var escaped strings.Builder
	for _, char := range strings.Split(text, "") {
		if !strings.ContainsFunc(char, needsEscape) && !strings.ContainsAny(char, `%\'!`) {
			escaped.WriteString(char)
			continue
		}
		for _, b := range []byte(char) {
			fmt.Fprintf(&escaped, `\%03o`, b)
		}
	}
	return `"$(printf -- '` + escaped.String() + `')"`
}
