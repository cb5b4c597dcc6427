package cli

import (
	"fmt"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"wardcouncil.io/ward/internal/home/consent"
	"wardcouncil.io/ward/internal/paths"
)

// findingsGrantPrefix precedes the directory in the name of a consent.Grants.FindingText entry.
const findingsGrantPrefix = "findings:"

// What `ward allow` says of the outcomes of shared sessions, when sharing starts and when it ends.
const (
	sharedOutcomesNotice = "\nYour team keeps their outcomes even after you revoke this: your user name, the repository, counts, spend and audit records, without text."
	keptOutcomesNotice   = "The outcomes that your team already has stay, without text, until the Council's outcomeRetention ends."
)

// describeSharingGrant returns what the entry name of grants allows. kind is folder or remote.
func describeSharingGrant(grants consent.Grants, kind, name string) string {
	if slices.Contains(grants.Outcomes, name) {
		return "sharing with a cluster"
	}
	return "sharing with a cluster, without outcomes: run `ward allow " + kind + "` for it again to add them"
}

func newAllowFindingsCommand(app *app) *cobra.Command {
	return &cobra.Command{
		Use:   "findings DIR",
		Short: "Let your team read the findings of shared sessions in a directory",
		Long: `Let everyone who may read your team's Sessions read the text of their findings, and your reasons for declining them.
A finding may quote code. This applies only to sessions that are shared, in DIR and its subdirectories.
Revoking it removes the text from the cluster.`,
		Example: "  ward allow findings ~/src/shop\n  ward allow revoke findings:~/src/shop",
		Args:    requireArgs(1, 1),
		RunE: func(_ *cobra.Command, args []string) error {
			path, err := resolveDirectory(args[0])
			if err != nil {
				return err
			}
			return updateGrants(app, "Your team can read the findings of shared sessions in "+path+".", func(grants *consent.Grants) error {
				grants.FindingText = append(removeItems(grants.FindingText, path), path)
				return nil
			})
		},
	}
}

func revokeFindingText(app *app, directory string) error {
	directory = paths.ExpandHome(directory) // a shell does not expand ~ after the prefix
	path, err := resolveDirectory(directory)
	if err != nil {
		path, _ = filepath.Abs(directory) // a deleted directory is revoked by its former path
	}
	return updateGrants(app, "Revoked "+findingsGrantPrefix+path+".", func(grants *consent.Grants) error {
		if !slices.Contains(grants.FindingText, path) {
			return fmt.Errorf("no entry is named %s%s: `ward allow` lists them", findingsGrantPrefix, path)
		}
		grants.FindingText = removeItems(grants.FindingText, path)
		return nil
	})
}
