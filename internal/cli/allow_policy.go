package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/check/sandbox"
	"wardcouncil.io/ward/internal/home/consent"
	"wardcouncil.io/ward/internal/policy"
)

// allowPolicyOptions are the options of `ward allow policy`.
type allowPolicyOptions struct {
	assumeYes bool
}

func (o *allowPolicyOptions) AddFlags(flags *pflag.FlagSet) {
	flags.BoolVarP(&o.assumeYes, "yes", "y", false, "do not ask")
}

func newAllowPolicyCommand(app *app) *cobra.Command {
	cmd := &cobra.Command{Use: "policy NAME", Short: "Show the checks of a Policy in the API, and let Ward run exactly those", Args: requireArgs(1, 1)}
	cmd.Example = "  ward allow policy shop"
	return bindOptions(app, &allowPolicyOptions{}, cmd)
}

func (o *allowPolicyOptions) run(ctx context.Context, app *app, args []string) error {
	api, err := app.newAPIClient()
	if err != nil {
		return err
	}
	_, policies, err := listTeamObjects(ctx, api)
	if err != nil {
		return err
	}
	index := slices.IndexFunc(policies, func(p v1alpha1.Policy) bool { return p.Name == args[0] })
	if index < 0 {
		return fmt.Errorf("Policy %q not found: `ward get policies` lists them", args[0])
	}
	object := policies[index]
	checks := policy.ListChecks(&object, "")
	if len(checks) == 0 {
		return fmt.Errorf("Policy %s has no checks, so it needs no consent", object.Name)
	}
	app.printf("%s", escapeInvisible(describeChecks(checks)))
	if err := askConsent(app, o.assumeYes, ""); err != nil {
		return err
	}
	return updateGrants(app, "Ward may run these checks wherever Policy "+object.Name+" applies.", func(grants *consent.Grants) error {
		grants.Checks = slices.DeleteFunc(grants.Checks, func(c consent.Check) bool { return c.Policy == object.Name })
		for _, check := range checks {
			grants.Checks = append(grants.Checks, consent.Check{Policy: object.Name, Name: check.Name, Run: check.Run, Digest: check.Digest})
		}
		return nil
	})
}

func formatCheckGrantName(check consent.Check) string { return "policy/" + check.Policy }

// describeChecks says what checks run, what each may do beyond the default, and what this system confines.
func describeChecks(checks []policy.Check) string {
	if len(checks) == 0 {
		return ""
	}
	var text strings.Builder
	text.WriteString("When an agent stops, Ward runs these commands, and with them code that the agent wrote:\n")
	for _, check := range checks {
		fmt.Fprintf(&text, "  %s: %s\n", check.Name, strings.ReplaceAll(strings.TrimSpace(check.Run), "\n", "\n      "))
		for _, exception := range describeExceptions(check.Sandbox) {
			fmt.Fprintf(&text, "    ! It %s.\n", exception)
		}
	}
	for _, sentence := range sandbox.Detect().Describe() {
		text.WriteString(sentence + "\n")
	}
	return text.String()
}

func describeExceptions(exceptions v1alpha1.CheckSandbox) (phrases []string) {
	if exceptions.Disabled {
		return []string{"is not confined: it can do anything that you can"}
	}
	if exceptions.Network {
		phrases = append(phrases, "may also reach any network address")
	}
	if len(exceptions.WritablePaths) > 0 {
		phrases = append(phrases, "may also write "+formatSandboxPaths(exceptions.WritablePaths))
	}
	if len(exceptions.ReadablePaths) > 0 {
		phrases = append(phrases, "may also read "+formatSandboxPaths(exceptions.ReadablePaths))
	}
	return phrases
}

func formatSandboxPaths(paths []string) string { return sanitizeLine(strings.Join(paths, ", ")) }
