package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"golang.org/x/term"

	"wardcouncil.io/ward/internal/git"
	"wardcouncil.io/ward/internal/home"
	"wardcouncil.io/ward/internal/home/consent"
	"wardcouncil.io/ward/internal/host"
)

// listGrantsOptions are the options of `ward allow`.
type listGrantsOptions struct {
	output outputFlag
}

func (o *listGrantsOptions) AddFlags(flags *pflag.FlagSet) {
	o.output.addFlag(flags, formatJSON, formatYAML)
}

func newAllowCommand(app *app) *cobra.Command {
	cmd := bindOptions(app, &listGrantsOptions{}, &cobra.Command{
		Use:   "allow",
		Short: "Allow a project's checks, share it with your team's cluster, or let Ward run a program",
		Long: `List, grant or revoke permissions. These actions need one from this machine's owner: applying a repository's
.ward files, sharing a workspace with a cluster, running a command that a Policy, a Model or a MemoryEngine names, and using your signed-in
Claude Code or Codex for advisors. Permissions are stored in $WARD_HOME/allow.yaml, and a
change applies to a running Ward.`,
		Example: `  ward allow                          # list what is allowed
  ward allow project                  # apply this repository's .ward/*.yaml
  ward allow folder ~/src/shop        # share it and its subdirectories
  ward allow remote github.com/acme   # share the clones of these repositories
  ward allow provider claude-cli      # let advisors use your Claude Code login
  ward allow revoke ~/src/shop`,
		Args: cobra.NoArgs,
	})
	cmd.AddCommand(newAllowProjectCommand(app), newAllowPolicyCommand(app), newAllowDirectoryCommand(app), newAllowRemoteCommand(app), newAllowFindingsCommand(app),
		newAllowEngineCommand(app), newAllowModelCommand(app), newAllowProviderCommand(app), newAllowCommandCommand(app), newRevokeCommand(app))
	return cmd
}

func (o *listGrantsOptions) run(_ context.Context, app *app, _ []string) error {
	return printGrants(app, &o.output)
}

func printGrants(app *app, output *outputFlag) error {
	dir, err := home.Find()
	if err != nil {
		return err
	}
	grants, err := consent.Read(dir)
	if err != nil {
		return err
	}
	if output.isStructured() {
		return app.printData(output.format, grants)
	}
	rows := [][]string{{"KIND", "NAME", "ALLOWS"}}
	for _, path := range grants.Directories {
		rows = append(rows, []string{"folder", path, describeSharingGrant(grants, "folder", path)})
	}
	for _, remote := range grants.Remotes {
		rows = append(rows, []string{"remote", remote, describeSharingGrant(grants, "remote", remote)})
	}
	for _, path := range grants.FindingText {
		rows = append(rows, []string{"findings", findingsGrantPrefix + path, "sharing the text of findings with the team"})
	}
	for _, command := range grants.Commands {
		rows = append(rows, []string{"command", command.ID(), formatCommandLine(command)})
	}
	for _, provider := range grants.Providers {
		rows = append(rows, []string{"provider", provider, describeProviderGrant(provider)})
	}
	for _, project := range grants.Projects {
		files := slices.Sorted(maps.Keys(project.Files))
		rows = append(rows, []string{"project", formatProjectGrantName(project), strings.Join(files, ", ") + " as of " + project.AllowedAt.Local().Format(time.DateTime)})
	}
	for _, check := range grants.Checks {
		rows = append(rows, []string{"policy", formatCheckGrantName(check), check.Name + ": " + check.Run})
	}
	if len(rows) == 1 {
		app.printf("Nothing is allowed.\n")
		return nil
	}
	return app.printTable(rows)
}

// formatCommandLine returns command in shell syntax, including its directory and environment.
func formatCommandLine(command consent.Command) string {
	var words []string
	if command.Dir != "" {
		words = append(words, "cd", shellquote.Join(command.Dir), "&&")
	}
	for _, name := range slices.Sorted(maps.Keys(command.Env)) {
		words = append(words, shellquote.Join(name)+"="+shellquote.Join(command.Env[name]))
	}
	return sanitizeLine(strings.Join(append(words, shellquote.Join(append([]string{command.Program}, command.Args...)...)), " "))
}

func newAllowDirectoryCommand(app *app) *cobra.Command {
	return &cobra.Command{
		Use:     "folder DIR",
		Short:   "Share a directory and its subdirectories with the cluster",
		Example: "  ward allow folder ~/src/shop",
		Args:    requireArgs(1, 1),
		RunE: func(_ *cobra.Command, args []string) error {
			path, err := resolveDirectory(args[0])
			if err != nil {
				return err
			}
			return updateGrants(app, "Sessions in "+path+" are shared with the cluster."+sharedOutcomesNotice, func(grants *consent.Grants) error {
				grants.Directories = append(removeItems(grants.Directories, path), path)
				grants.Outcomes = append(removeItems(grants.Outcomes, path), path)
				return nil
			})
		},
	}
}

func newAllowRemoteCommand(app *app) *cobra.Command {
	return &cobra.Command{
		Use:     "remote REMOTE",
		Short:   "Share the clones of a git remote, or of all under a prefix, with the cluster",
		Example: "  ward allow remote github.com/example/shop",
		Args:    requireArgs(1, 1),
		RunE: func(_ *cobra.Command, args []string) error {
			remote := parseRemote(args[0])
			if remote == "" {
				return errors.New("give a remote such as github.com/acme/shop, or its URL")
			}
			return updateGrants(app, "Sessions in clones of "+remote+" are shared with the cluster."+sharedOutcomesNotice, func(grants *consent.Grants) error {
				grants.Remotes = append(removeItems(grants.Remotes, remote), remote)
				grants.Outcomes = append(removeItems(grants.Outcomes, remote), remote)
				return nil
			})
		},
	}
}

// parseRemote returns the normalized name of a git remote, given as a URL or as that name, or "" if text is neither.
func parseRemote(text string) string {
	if !strings.Contains(text, ":") {
		if strings.HasPrefix(text, ".") || !strings.Contains(text, "/") {
			return ""
		}
		text = "https://" + text
	}
	return git.ParseRemoteName(text)
}

// allowCommandOptions are the options of `ward allow command`.
type allowCommandOptions struct {
	directory string
	env       []string
}

func (o *allowCommandOptions) AddFlags(flags *pflag.FlagSet) {
	flags.StringVar(&o.directory, "cwd", "", "the command's working directory")
	flags.StringArrayVar(&o.env, "env", nil, "an environment variable of the command, as `NAME=VALUE`; may be repeated")
}

func newAllowCommandCommand(app *app) *cobra.Command {
	return bindOptions(app, &allowCommandOptions{}, &cobra.Command{
		Use:     "command [flags] -- PROGRAM [ARG...]",
		Short:   "Let a Model or a MemoryEngine run exactly this command",
		Example: "  ward allow command -- npx -y @modelcontextprotocol/server-memory",
		Args:    requireArgs(1, unlimitedArgs),
	})
}

func (o *allowCommandOptions) run(_ context.Context, app *app, args []string) error {
	command := consent.Command{Program: args[0], Args: args[1:], Dir: o.directory, Env: map[string]string{}}
	for _, pair := range o.env {
		name, value, ok := strings.Cut(pair, "=")
		if !ok {
			return &ExitError{Code: exitUsage, Err: errors.New("--env takes NAME=VALUE")}
		}
		command.Env[name] = value
	}
	return allowCommand(app, command)
}

// askConsent shows description and returns an error unless the user agrees, or skipQuestion is true.
func askConsent(app *app, skipQuestion bool, description string) error {
	if skipQuestion {
		return nil
	}
	app.printf("%sAllow it? [y/N] ", description)
	answer, _ := bufio.NewReader(app.In).ReadString('\n') // a read error counts as "no"
	if answer = strings.ToLower(strings.TrimSpace(answer)); answer != "y" && answer != "yes" {
		return errors.New("not allowed: answer y, or pass --yes")
	}
	return nil
}

func askAndAllowCommands(app *app, skipQuestion bool, resourceName string, commands ...consent.Command) error {
	if len(commands) == 0 {
		return fmt.Errorf("%s runs no command, so it needs no consent", resourceName)
	}
	description := resourceName + " runs this, with your permissions:\n"
	for _, command := range commands {
		description += "  " + formatCommandLine(command) + "\n"
	}
	if err := askConsent(app, skipQuestion, description); err != nil {
		return err
	}
	for _, command := range commands {
		if err := allowCommand(app, command); err != nil {
			return err
		}
	}
	return nil
}

func allowCommand(app *app, command consent.Command) error {
	return updateGrants(app, "Ward may run: "+formatCommandLine(command), func(grants *consent.Grants) error {
		if !grants.AllowsCommand(command) {
			grants.Commands = append(grants.Commands, command)
		}
		return nil
	})
}

func newRevokeCommand(app *app) *cobra.Command {
	return &cobra.Command{
		Use:     "revoke NAME",
		Short:   "Revoke one of the entries that `ward allow` lists",
		Example: "  ward allow   # lists the names\n  ward allow revoke ~/src/shop",
		Args:    requireArgs(1, 1),
		RunE: func(_ *cobra.Command, args []string) error {
			name := args[0]
			if directory, isFindingText := strings.CutPrefix(name, findingsGrantPrefix); isFindingText {
				return revokeFindingText(app, directory)
			}
			path, err := resolveDirectory(name)
			if err != nil {
				path, _ = filepath.Abs(name) // a deleted directory is revoked by its former path
			}
			var stillShared, wasSharingOutcomes bool
			err = updateGrants(app, "Revoked "+name+".", func(grants *consent.Grants) error {
				count := func() int {
					return len(grants.Directories) + len(grants.Remotes) + len(grants.Commands) + len(grants.Providers) + len(grants.Checks)
				}
				before, wasDirectory := count(), slices.Contains(grants.Directories, path)
				outcomeGrantCount := len(grants.Outcomes)
				grants.Directories, grants.Remotes = removeItems(grants.Directories, name, path), removeItems(grants.Remotes, name, parseRemote(name))
				grants.Outcomes = removeItems(grants.Outcomes, name, path, parseRemote(name))
				wasSharingOutcomes = len(grants.Outcomes) < outcomeGrantCount
				grants.Commands = slices.DeleteFunc(grants.Commands, func(c consent.Command) bool { return c.ID() == name })
				grants.Providers = removeItems(grants.Providers, name)
				grants.Checks = slices.DeleteFunc(grants.Checks, func(c consent.Check) bool { return formatCheckGrantName(c) == name || c.Policy == name })
				if count() == before && !revokeProject(grants, path) {
					return fmt.Errorf("no entry is named %s: `ward allow` lists them", name)
				}
				stillShared = wasDirectory && host.IsDirectoryShared(*grants, path) || grants.AllowsSharing("", parseRemote(name))
				return nil
			})
			if err == nil && stillShared {
				app.printf("It is still shared, through another entry that `ward allow` lists.\n")
			} else if err == nil && wasSharingOutcomes {
				app.printf("%s\n", keptOutcomesNotice)
			}
			return err
		},
	}
}

func updateGrants(app *app, done string, change func(*consent.Grants) error) error {
	dir, err := home.Find()
	if err != nil {
		return err
	}
	if err := consent.Update(dir, change); err != nil {
		return err
	}
	app.printf("%s\n", done)
	// The host reverts what is granted during an agent's call, unless it came from a terminal.
	if input, isFile := app.In.(*os.File); isFile && term.IsTerminal(int(input.Fd())) {
		return consent.Confirm(dir)
	}
	return nil
}

func removeItems(list []string, items ...string) []string {
	return slices.DeleteFunc(list, func(item string) bool { return slices.Contains(items, item) })
}
