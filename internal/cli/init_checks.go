package cli

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"

	"wardcouncil.io/ward/internal/cli/proposal"
	"wardcouncil.io/ward/internal/paths"
	"wardcouncil.io/ward/internal/policy"
)

var proposedPolicyFile = path.Join(policy.Directory, "policy.yaml")

// setUpChecks proposes checks for the repository in the working directory, and asks for consent to its files.
func (r *initRun) setUpChecks(ctx context.Context) error {
	effective := policy.Resolve(r.dir, ".", policy.Applied{})
	if policy.HoldsStateDirectory(r.dir, effective.Root) {
		r.printDetail("Run `ward init` in a repository to get checks for it.")
		return nil
	}
	if effective.Project.Err == nil { // describeProject reports an error
		if err := r.proposeChecks(ctx, effective); err != nil {
			return err
		}
	}
	switch effective = policy.Resolve(r.dir, ".", policy.Applied{}); {
	case effective.Project.State == policy.ProjectAllowed:
		r.printDetail("The files in %s are allowed.", policy.Directory)
		return nil
	case !effective.Project.NeedsConsent():
		return nil
	}
	description, err := describeProject(r.dir, effective)
	if err != nil {
		return err
	}
	if r.isInteractive() {
		r.printf("\n%s", description)
		isConfirmed, err := r.confirmChanges(ctx, false, plannedChange{description: "Allow these files"})
		if err != nil {
			return err
		} else if isConfirmed {
			return allowProject(r.app, effective.Project)
		}
	}
	r.printDetail("The files in %s need your consent: run `ward allow project`.", policy.Directory)
	return nil
}

// proposeChecks writes proposedPolicyFile, unless it exists or the project declares checks elsewhere.
func (r *initRun) proposeChecks(ctx context.Context, effective *policy.Effective) error {
	target := filepath.Join(effective.Root, proposedPolicyFile)
	declared, _ := policy.ListDeclarations(effective.Project.Files)
	if paths.Exists(target) || len(declared)+len(effective.Checks) > 0 {
		return nil
	}
	checks, notes := proposal.ProposeChecks(os.DirFS(effective.Root))
	for _, note := range notes {
		r.printDetail("%s", note)
	}
	if len(checks) == 0 {
		r.printDetail("Found no test command in %s. Declare one in %s.", effective.Root, proposedPolicyFile)
		return nil
	}
	text := proposal.FormatPolicy(checks)
	files := map[string]string{proposedPolicyFile: text}
	maps.Copy(files, effective.Project.Files)
	if err := policy.ResolveFiles(effective.Root, files).Err; err != nil {
		return fmt.Errorf("cannot propose checks: %w", err)
	}
	var commands []string
	for _, check := range checks {
		commands = append(commands, "`"+check.Run+"`")
	}
	_, err := r.applyChanges(ctx, plannedChange{"Write " + target + ", with " + strings.Join(commands, ", "), func(context.Context) error {
		if err := os.MkdirAll(filepath.Dir(target), 0o755); err != nil { //nolint:gosec // a directory of the repository
			return err
		}
		return renameio.WriteFile(target, []byte(text), 0o644)
	}})
	return err
}
