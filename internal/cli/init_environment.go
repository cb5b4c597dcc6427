package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/home"
	"wardcouncil.io/ward/internal/home/lock"
)

// cliVariables match the environment variables that select the endpoint, the account or the telemetry of a CLI
// provider's program. An autostart lacks one only if it is a credential, or was set after Ward started.
var cliVariables = map[string]*regexp.Regexp{
	v1alpha1.ProviderClaudeCLI: regexp.MustCompile(`^(ANTHROPIC_\w+|CLAUDE_CODE_(USE_(BEDROCK|VERTEX|FOUNDRY)|OAUTH_TOKEN|DISABLE_NONESSENTIAL_TRAFFIC)|DISABLE_(TELEMETRY|ERROR_REPORTING)|DO_NOT_TRACK)$`),
	v1alpha1.ProviderCodexCLI:  regexp.MustCompile(`^(OPENAI_(API_KEY|BASE_URL)|CODEX_API_KEY)$`),
}

// validateVariables fails if one of names is not set. The error omits the name, which may be a key given by mistake.
func validateVariables(flag string, names ...string) error {
	if slices.ContainsFunc(names, func(name string) bool { return os.Getenv(name) == "" }) {
		return fmt.Errorf("%s takes the name of an environment variable that is set, not its value", flag)
	}
	return nil
}

// saveVariables stores the variables of --save-env, and offers to store those that resources read keys from.
func (r *initRun) saveVariables(ctx context.Context) error {
	launch, err := lock.ReadLaunch(r.dir)
	if err != nil {
		r.printDetail("Skipped: see the error below.")
		return nil //nolint:nilerr // setUpDaemon has returned this error
	}
	names := slices.Clone(r.options.saveEnv)
	if r.isInteractive() {
		// Ward stores a CLI's credentials only if --save-env names them.
		keyVariables, _ := listUnsavedVariables(ctx, r.app, r.dir)
		names = mergeSorted(names, keyVariables...)
	}
	values := map[string]string{}
	for _, name := range names {
		if value := os.Getenv(name); value != "" && value != launch.SavedEnv[name] {
			values[name] = value
		}
	}
	if len(values) > 0 {
		description := fmt.Sprintf("Save $%s for autostart in %s (mode 0600)", strings.Join(slices.Sorted(maps.Keys(values)), ", $"), lock.GetLaunchPath(r.dir))
		var isApplied bool
		isApplied, err = r.applyChanges(ctx, plannedChange{description, func(context.Context) error {
			return lock.SaveVariables(r.dir, values)
		}})
		// A restart is left to the user, because the daemon may have keys that this shell lacks.
		if isApplied && !r.hasStartedDaemon {
			r.printDetail("The running Ward keeps its current environment. Run `ward restart` to apply the saved variables.")
		}
	}
	r.printDetail("An autostart uses the PATH, the proxy, endpoint and telemetry settings, and the saved variables of your last start of Ward, never a project's.")
	if c, isFound := checkSavedVariables(ctx, r.app, r.dir); isFound && !errors.Is(err, errAborted) {
		r.printDetail("Warning: %s: %s.", c.Detail, c.Fix)
	}
	return err
}

// checkSavedVariables returns a check if an autostart would lack a variable that a Model or a MemoryEngine depends on.
func checkSavedVariables(ctx context.Context, app *app, dir home.Dir) (c checkResult, isFound bool) {
	keyVariables, programVariables := listUnsavedVariables(ctx, app, dir)
	names := mergeSorted(keyVariables, programVariables...)
	return checkResult{
		"autostart", resultNote, "after an autostart, Ward will lack $" + strings.Join(names, ", $") + ", which a Model or a MemoryEngine may need",
		"run `ward init --save-env " + strings.Join(names, ",") + "`, or move the values to apiKey.file or the agent's own settings",
	}, len(names) > 0
}

// listUnsavedVariables returns the variables that an autostart would not get: those that resources read keys from,
// and those of this process that configure the program of a CLI provider in use.
func listUnsavedVariables(ctx context.Context, app *app, dir home.Dir) (keyVariables, programVariables []string) {
	launch, launchErr := lock.ReadLaunch(dir)
	api, err := app.newAPIClient()
	if errors.Join(err, launchErr) != nil || lock.GetAutostartHook(dir) == "" {
		return nil, nil // the caller reports a daemon that is unavailable
	}
	var models v1alpha1.ModelList
	var engines v1alpha1.MemoryEngineList
	namespace := client.InNamespace(getHomeNamespace())
	_ = errors.Join(api.List(ctx, &models, namespace), api.List(ctx, &engines, namespace)) // likewise
	var sources []*v1alpha1.KeySource
	for _, model := range models.Items {
		for _, source := range model.Spec.ListKeySources() {
			sources = append(sources, &source)
		}
		for _, variable := range os.Environ() {
			name, value, _ := strings.Cut(variable, "=")
			if pattern := cliVariables[model.Spec.Provider]; pattern != nil && pattern.MatchString(name) && value != cmp.Or(launch.SavedEnv[name], launch.Env[name]) {
				programVariables = mergeSorted(programVariables, name)
			}
		}
	}
	for _, engine := range engines.Items {
		sources = append(sources, engine.Spec.KeySource())
		if engine.Spec.MCP != nil {
			for _, variable := range engine.Spec.MCP.Env {
				sources = append(sources, variable.ValueFrom)
			}
		}
	}
	for _, source := range sources {
		if source != nil && source.Env != "" && launch.SavedEnv[source.Env] == "" {
			keyVariables = mergeSorted(keyVariables, source.Env)
		}
	}
	return keyVariables, programVariables
}
