// Package proposal derives checks from a project's build files. It reads files, and runs nothing.
package proposal

import (
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strconv"
	"strings"

	"github.com/kballard/go-shellquote"
	"go.yaml.in/yaml/v3"
	"golang.org/x/text/transform"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/textutil"
)

const (
	// maxChecks is the limit of PolicySpec.Checks.
	maxChecks    = 20
	maxFileBytes = 1 << 20
	testCheck    = "test"
	lintCheck    = "lint"
)

// command is one proposed command. purpose is the base of its check's name.
type command struct{ purpose, run string }

// detector finds the commands of one build tool in a directory.
type detector struct {
	tool   string
	detect func(directory) ([]command, error)
}

var detectors = []detector{
	{"make", detectMake}, {"go", detectGo}, {"node", detectNode}, {"python", detectPython}, {"rust", detectCargo},
	{"maven", detectMaven}, {"gradle", detectGradle},
}

// skippedDirectories hold other people's projects, or ones that are not the repository's product.
var skippedDirectories = []string{"node_modules", "vendor", "third_party", "testdata", "examples", "example", "docs", "doc", "build", "dist", "target", "venv"}

// ProposeChecks returns checks for the project in root and, for tools that root does not use, in its immediate subdirectories.
// A Makefile's target replaces the other commands with its purpose. notes name the build files that could not be used.
func ProposeChecks(root fs.FS) (checks []v1alpha1.Check, notes []string) {
	names := []string{"."}
	entries, _ := fs.ReadDir(root, ".") // an unreadable directory has no proposals
	for _, entry := range entries {
		if entry.IsDir() && !strings.HasPrefix(entry.Name(), ".") && !slices.Contains(skippedDirectories, entry.Name()) {
			names = append(names, entry.Name())
		}
	}
	// covered holds a directory and either a tool, or a purpose that its Makefile serves.
	covered := map[[2]string]bool{}
	for _, name := range names {
		files, _ := fs.Sub(root, name) // name is a valid path
		for _, d := range detectors {
			if name != "." && covered[[2]string{".", d.tool}] {
				continue
			}
			commands, err := d.detect(directory{files})
			if err != nil {
				notes = append(notes, strings.TrimPrefix(name+"/", "./")+err.Error())
			}
			for _, c := range commands {
				covered[[2]string{name, d.tool}] = true
				if covered[[2]string{".", c.purpose}] || covered[[2]string{name, c.purpose}] {
					continue
				}
				covered[[2]string{name, c.purpose}] = d.tool == "make"
				checks = append(checks, buildCheck(checks, name, d.tool, c))
			}
		}
	}
	if len(checks) > maxChecks {
		checks, notes = checks[:maxChecks], append(notes, fmt.Sprintf("Only the first %d of %d commands are proposed.", maxChecks, len(checks)))
	}
	return checks, notes
}

// buildCheck returns the check for c in directoryName, with a name that none of earlier has.
// Its paths exclude only Markdown, since fixtures, templates and settings affect tests too.
func buildCheck(earlier []v1alpha1.Check, directoryName, tool string, c command) v1alpha1.Check {
	check := v1alpha1.Check{Name: c.purpose, Run: c.run, Paths: v1alpha1.PathPatterns{"**", "!*.md"}}
	if directoryName != "." {
		words := strings.FieldsFunc(strings.ToLower(directoryName), func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') })
		name := strings.Join(append([]string{c.purpose}, words...), "-")
		check.Name, check.Run = name[:min(len(name), 40)], "cd "+shellquote.Join("./"+directoryName)+" && "+c.run
		check.Paths[0] = "/" + globEscaper.Replace(directoryName) + "/"
	}
	isTaken := func(other v1alpha1.Check) bool { return other.Name == check.Name }
	if slices.ContainsFunc(earlier, isTaken) {
		check.Name += "-" + tool
	}
	if slices.ContainsFunc(earlier, isTaken) {
		check.Name += "-" + strconv.Itoa(len(earlier))
	}
	return check
}

var globEscaper = strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, "]", `\]`, "{", `\{`, "}", `\}`)

// FormatPolicy returns the manifest of a Policy with checks.
func FormatPolicy(checks []v1alpha1.Check) string {
	var text strings.Builder
	text.WriteString("# Ward runs these checks when an agent stops. After an edit, run `ward allow project`.\n")
	fmt.Fprintf(&text, "apiVersion: %s\nkind: Policy\nmetadata:\n  name: checks\nspec:\n  checks:\n", v1alpha1.GroupVersion)
	for _, check := range checks {
		var patterns []string
		for _, pattern := range check.Paths {
			patterns = append(patterns, strconv.Quote(pattern))
		}
		run, _ := yaml.Marshal(check.Run) // a string always encodes
		fmt.Fprintf(&text, "  - name: %s\n    run: %s\n    paths: [%s]\n", check.Name, strings.TrimSpace(string(run)), strings.Join(patterns, ", "))
	}
	text.WriteString("  # protectedPaths: [migrations/]\n")
	return text.String()
}

// directory is one directory of a project.
type directory struct{ fs.FS }

// hasAny reports whether any of names exists.
func (d directory) hasAny(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { _, err := fs.Stat(d.FS, name); return err == nil })
}

// readText returns the start of a regular file as UTF-8, or "" if it cannot be read.
func (d directory) readText(name string) string {
	if info, err := fs.Stat(d.FS, name); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	file, err := d.Open(name)
	if err != nil {
		return ""
	}
	defer func() { _ = file.Close() }()
	text, _ := io.ReadAll(transform.NewReader(io.LimitReader(file, maxFileBytes), textutil.NewDecoder()))
	return string(text)
}
