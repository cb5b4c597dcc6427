package cli

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/go-git/go-git/v5/utils/diff"
	"github.com/sergi/go-diff/diffmatchpatch"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"wardcouncil.io/ward/internal/home"
	"wardcouncil.io/ward/internal/home/consent"
	"wardcouncil.io/ward/internal/policy"
)

// allowProjectOptions are the options of `ward allow project`.
type allowProjectOptions struct {
	directory string
	assumeYes bool
}

func (o *allowProjectOptions) AddFlags(flags *pflag.FlagSet) {
	addDirectoryFlag(flags, &o.directory)
	flags.BoolVarP(&o.assumeYes, "yes", "y", false, "do not ask")
}

func newAllowProjectCommand(app *app) *cobra.Command {
	return bindOptions(app, &allowProjectOptions{}, &cobra.Command{
		Use:   "project",
		Short: "Show a repository's .ward/*.yaml, and put exactly that in force",
		Long: `Show the Policies and Advisors in a repository's .ward directory, and put exactly that version in force,
in all of its worktrees. After an edit or a deletion it stays in force until you run this command again.`,
		Example: "  ward allow project\n  ward allow project -C ~/src/shop --yes",
		Args:    cobra.NoArgs,
	})
}

func (o *allowProjectOptions) run(_ context.Context, app *app, _ []string) error {
	directory, err := resolveDirectory(o.directory)
	if err != nil {
		return err
	}
	wardHome, err := home.Find()
	if err != nil {
		return err
	}
	effective := policy.Resolve(wardHome, directory, policy.Applied{})
	if effective.Project.State == policy.ProjectAbsent {
		return fmt.Errorf("%s has no %s/*.yaml: `ward init` proposes one", effective.Root, policy.Directory)
	}
	description, err := describeProject(wardHome, effective)
	if err != nil {
		return err
	}
	if app.printf("%s", description); effective.Project.State == policy.ProjectAllowed {
		app.printf("This version is already allowed.\n")
		return nil
	}
	if err := askConsent(app, o.assumeYes, ""); err != nil {
		return err
	}
	return allowProject(app, effective.Project)
}

// allowProject records consent to the version that was shown, even if the files have changed since.
func allowProject(app *app, project policy.Project) error {
	done := fmt.Sprintf("Allowed for %s and its worktrees.", sanitizeLine(project.Repository))
	if len(project.Files) == 0 {
		done = "The deleted files no longer apply."
	}
	return updateGrants(app, done, func(grants *consent.Grants) error { return policy.AllowProject(grants, project) })
}

// describeProject returns the project's files, marked where they differ from the allowed version, and what they would do.
func describeProject(wardHome home.Dir, effective *policy.Effective) (string, error) {
	project := effective.Project
	if project.Err != nil {
		return "", fmt.Errorf("the files in %s are invalid, so they cannot be allowed:\n%s", filepath.Join(effective.Root, policy.Directory), escapeInvisible(project.Err.Error()))
	}
	grants, err := consent.Read(wardHome)
	if err != nil {
		return "", err
	}
	allowedFiles := project.Files // without an earlier version, no line is marked
	if grant := grants.FindProject(project.Repository); grant != nil {
		allowedFiles = grant.Files
	}
	var text strings.Builder
	names := slices.Concat(slices.Collect(maps.Keys(project.Files)), slices.Collect(maps.Keys(allowedFiles)))
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		before, after := allowedFiles[name], project.Files[name]
		text.WriteString(sanitizeLine(filepath.Join(effective.Root, name)))
		if before != after {
			text.WriteString(" (+ and - mark the changes since you allowed it)")
		}
		text.WriteString("\n" + formatLineDiff(before, after) + "\n")
	}
	checks, advisors := policy.ListDeclarations(project.Files)
	text.WriteString(cmp.Or(describeChecks(checks), "No checks are declared.\n"))
	inScope := policy.ResolveFiles(effective.Root, project.Files).Checks
	for _, check := range checks {
		if !slices.ContainsFunc(inScope, func(other policy.Check) bool { return other.Digest == check.Digest }) {
			fmt.Fprintf(&text, "Check %s does not run here at present: Policy %s is suspended, or has another scope.\n", check.Name, check.Source.Policy)
		}
	}
	if len(advisors) > 0 {
		fmt.Fprintf(&text, "These Advisors review the sessions here with your Models, at your cost: %s.\n", strings.Join(advisors, ", "))
	}
	return escapeInvisible(text.String()), nil
}

// formatLineDiff returns all lines of before and after, each with the prefix of a unified diff.
func formatLineDiff(before, after string) string {
	prefixes := map[diffmatchpatch.Operation]string{diffmatchpatch.DiffEqual: "  | ", diffmatchpatch.DiffInsert: "+ | ", diffmatchpatch.DiffDelete: "- | "}
	var text strings.Builder
	for _, change := range diff.Do(before, after) {
		for line := range strings.Lines(change.Text) {
			text.WriteString(prefixes[change.Type] + strings.TrimSuffix(line, "\n") + "\n")
		}
	}
	return text.String()
}

// escapeInvisible escapes the characters with which text could hide or reorder what a terminal shows. It keeps newlines and tabs.
func escapeInvisible(text string) string {
	var escaped strings.Builder
	for _, r := range text {
		if r == '\n' || r == '\t' || unicode.IsGraphic(r) {
			escaped.WriteRune(r)
		} else {
			escaped.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		}
	}
	return escaped.String()
}

// formatProjectGrantName returns a name that differs from that of a grant to share the same directory.
func formatProjectGrantName(project consent.Project) string {
	return filepath.Join(project.Directory, policy.Directory)
}

// revokeProject removes the grant that path names: a repository, one of its worktrees, or their .ward directory.
func revokeProject(grants *consent.Grants, path string) (wasFound bool) {
	repository := policy.FindRepository(strings.TrimSuffix(path, "/"+policy.Directory))
	wasFound = grants.FindProject(repository) != nil
	grants.Projects = slices.DeleteFunc(grants.Projects, func(p consent.Project) bool { return p.Directory == repository })
	return wasFound
}
