package cli

import (
	"context"
	"slices"
	"time"

	"github.com/spf13/cobra"
)

// completionTimeout bounds a completion request, so that an unresponsive daemon does not block the shell.
const completionTimeout = 2 * time.Second

// addCompletionCommand adds cobra's own command, with examples.
func addCompletionCommand(root *cobra.Command) {
	root.InitDefaultCompletionCmd()
	completion, _, _ := root.Find([]string{"completion"}) // it has just been added
	completion.Example = "  source <(ward completion bash)\n  ward completion fish | source"
	for _, shell := range completion.Commands() {
		shell.Example = "  ward completion " + shell.Name() + " > ward." + shell.Name()
	}
}

// registerFlagCompletions registers the completions of the shared flags on cmd and its subcommands.
func registerFlagCompletions(app *app, cmd *cobra.Command) {
	// Registration fails only if cmd lacks the flag or already completes it.
	if flag := cmd.Flags().Lookup("output"); flag != nil {
		if output, ok := flag.Value.(*outputFlag); ok {
			_ = cmd.RegisterFlagCompletionFunc(flag.Name, cobra.FixedCompletions(output.allowed, cobra.ShellCompDirectiveNoFileComp))
		}
	}
	_ = cmd.RegisterFlagCompletionFunc("session", app.completeNames("session"))
	_ = cmd.RegisterFlagCompletionFunc("model", app.completeNames("model"))
	_ = cmd.MarkFlagDirname("directory")
	for _, child := range cmd.Commands() {
		registerFlagCompletions(app, child)
	}
}

// completeKindAndNames completes a kind, and then the names of its objects.
func (a *app) completeKindAndNames(cmd *cobra.Command, args []string, toComplete string) ([]string, cobra.ShellCompDirective) {
	if len(args) > 0 {
		return a.completeNames(args[0])(cmd, args[1:], toComplete)
	}
	var plurals []string
	for _, kind := range listKinds() {
		plurals = append(plurals, kind.Plural)
	}
	return plurals, cobra.ShellCompDirectiveNoFileComp
}

// completeNames completes the names of kind's objects, except those already given. It has none if the daemon is stopped.
func (a *app) completeNames(kind string) cobra.CompletionFunc {
	return func(cmd *cobra.Command, named []string, _ string) ([]string, cobra.ShellCompDirective) {
		namespace, err := cmd.Flags().GetString("namespace")
		if err != nil {
			namespace = getHomeNamespace()
		}
		ctx, cancel := context.WithTimeout(cmd.Context(), completionTimeout)
		defer cancel()
		objects, _ := a.listObjects(ctx, namespace, kind)
		var names []string
		for _, object := range objects {
			if !slices.Contains(named, object.Metadata.Name) {
				names = append(names, object.Metadata.Name)
			}
		}
		return names, cobra.ShellCompDirectiveNoFileComp
	}
}
