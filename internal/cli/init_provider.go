package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/adapter"
	"wardcouncil.io/ward/internal/model"
	"wardcouncil.io/ward/internal/model/agentcli"
)

// The values of --provider, besides the CLI providers, the agents that relay model calls and the names of model.ListSamples.
const (
	providerServer = "server"
	providerNone   = "none"
)

// apiAnthropic is the value of --api for a server that implements Anthropic's Messages API.
const apiAnthropic = "anthropic"

const signInCheckTimeout = 20 * time.Second

var (
	cliProviders = []string{v1alpha1.ProviderClaudeCLI, v1alpha1.ProviderCodexCLI}
	serverAPIs   = []string{v1alpha1.APIChat, v1alpha1.APIResponses, apiAnthropic}
)

// modelOptions are the flags of `ward init` that select the advisor's model.
type modelOptions struct {
	provider, modelID, baseURL, api, keyVariable string
}

// modelChoice is a Model that `ward init` can create.
type modelChoice struct {
	// provider is the value of --provider, and the Model's preferred name.
	provider string
	// spec has no apiKey.
	spec v1alpha1.ModelSpec
	// keyVariable holds the API key, and baseURLVariable is where spec.BaseURL is from. Both may be empty.
	keyVariable, baseURLVariable string
}

func listProviderNames() []string {
	names := slices.Clone(cliProviders)
	for _, sample := range model.ListSamples() {
		names = append(names, sample.Name)
	}
	for _, agent := range adapter.All {
		if agent.CanRelay {
			names = append(names, agent.Name)
		}
	}
	return append(names, providerServer, providerNone)
}

func (o *modelOptions) AddFlags(flags *pflag.FlagSet) {
	flags.StringVar(&o.provider, "provider", "", "the advisor's model: "+strings.Join(listProviderNames(), ", "))
	flags.StringVar(&o.modelID, "model", "", "the model's `id` at the provider; required for a server")
	flags.StringVar(&o.baseURL, "base-url", "", "the `URL` of the model's API; without --provider, it selects "+providerServer)
	flags.StringVar(&o.api, "api", "", "a server's API: "+strings.Join(serverAPIs, ", ")+" (default: chat; responses for the default model of openai)")
	flags.StringVar(&o.keyVariable, "key-env", "", "the environment `variable` to copy the API key from")
}

// validate completes o, and rejects flags that cannot work before anything is changed.
func (o *modelOptions) validate() error {
	if o.baseURL != "" {
		o.provider = cmp.Or(o.provider, providerServer)
	}
	if o.provider != "" && o.provider != providerNone {
		_, err := o.buildChoice()
		return err
	}
	if *o != (modelOptions{provider: o.provider}) {
		return errors.New("--model, --api and --key-env need --base-url or a --provider other than none")
	}
	return nil
}

func (o modelOptions) buildChoice() (modelChoice, error) {
	choice := modelChoice{provider: o.provider}
	if o.modelID != strings.TrimSpace(o.modelID) {
		return choice, fmt.Errorf("--model %q is blank, or has leading or trailing whitespace", o.modelID)
	}
	samples := model.ListSamples()
	switch index := slices.IndexFunc(samples, func(s model.Sample) bool { return s.Name == o.provider }); {
	case index >= 0:
		choice.spec, choice.keyVariable = samples[index].Spec, samples[index].KeyVariable
		if o.baseURL == "" {
			o.baseURL, choice.baseURLVariable = findBaseURL(samples[index])
		}
	case o.provider == providerServer:
		if o.baseURL == "" || o.modelID == "" {
			return choice, errors.New("a server needs --base-url and --model")
		}
		choice.spec.Provider = v1alpha1.ProviderOpenAI
	case !adapter.Get(o.provider).CanRelay && !v1alpha1.IsCLIProvider(o.provider):
		return choice, fmt.Errorf("unknown --provider %q: use one of %s", o.provider, strings.Join(listProviderNames(), ", "))
	case o.baseURL != "" || o.api != "" || o.keyVariable != "":
		return choice, fmt.Errorf("--provider %s uses the agent's own endpoint and credentials: remove --base-url, --api and --key-env", o.provider)
	case adapter.Get(o.provider).CanRelay:
		choice.spec.Provider = v1alpha1.ProviderAgent
	default:
		choice.spec.Provider = o.provider
	}
	choice.spec.Model, choice.spec.BaseURL = cmp.Or(o.modelID, choice.spec.Model), cmp.Or(o.baseURL, choice.spec.BaseURL)
	choice.keyVariable = cmp.Or(o.keyVariable, choice.keyVariable)
	switch o.api {
	case "":
		// At another base URL the default is chat completions, but this model needs the Responses API.
		if choice.spec.Provider == v1alpha1.ProviderOpenAI && choice.spec.BaseURL != "" && isOpenAISampleModel(choice.spec.Model) {
			choice.spec.API = v1alpha1.APIResponses
		}
	case apiAnthropic:
		choice.spec.Provider = v1alpha1.ProviderAnthropic
	case v1alpha1.APIChat, v1alpha1.APIResponses:
		choice.spec.Provider, choice.spec.API = v1alpha1.ProviderOpenAI, o.api
	default:
		return choice, fmt.Errorf("unknown --api %q: use one of %s", o.api, strings.Join(serverAPIs, ", "))
	}
	if o.baseURL != "" {
		// The error omits the URL, which may hold a password.
		if parsed, err := url.Parse(o.baseURL); err != nil || parsed.Host == "" || parsed.User != nil || (parsed.Scheme != "http" && parsed.Scheme != "https") {
			return choice, fmt.Errorf("%s must be an http or https URL without credentials", cmp.Or(choice.baseURLVariable, "--base-url"))
		}
	}
	if o.keyVariable != "" {
		if err := validateVariables("--key-env", o.keyVariable); err != nil {
			return choice, err
		}
	}
	_, err := choice.readKey()
	return choice, err
}

func isOpenAISampleModel(modelID string) bool {
	return slices.ContainsFunc(model.ListSamples(), func(s model.Sample) bool { return s.Name == v1alpha1.ProviderOpenAI && s.Spec.Model == modelID })
}

// findBaseURL returns the endpoint that the environment assigns to sample's key, and the variable that names it.
func findBaseURL(sample model.Sample) (baseURL, variable string) {
	prefix := strings.TrimSuffix(sample.KeyVariable, "_API_KEY")
	for _, variable := range []string{prefix + "_BASE_URL", prefix + "_API_BASE", "GOOGLE_" + prefix + "_BASE_URL"} {
		baseURL := strings.TrimSpace(os.Getenv(variable))
		if baseURL == "" {
			continue
		}
		// Google's SDKs take the root of the native API, below which the OpenAI-compatible API has its own path.
		if sampleURL, err := url.Parse(sample.Spec.BaseURL); err == nil && strings.HasPrefix(variable, "GOOGLE_") {
			baseURL = strings.TrimSuffix(baseURL, "/") + sampleURL.Path
		}
		return baseURL, variable
	}
	return "", ""
}

// readKey returns the API key, or "" if c needs none.
func (c modelChoice) readKey() (string, error) {
	if c.keyVariable == "" {
		return "", nil
	}
	value, isSet := os.LookupEnv(c.keyVariable)
	if !isSet {
		return "", fmt.Errorf("--provider %s needs its API key in $%s, which is not set", c.provider, c.keyVariable)
	}
	return model.ParseKey("variable "+c.keyVariable, value)
}

// describe names the model, where transcripts go, and who pays.
func (c modelChoice) describe() string {
	switch {
	case adapter.Get(c.provider).CanRelay:
		return fmt.Sprintf("%s through %[2]s, billed to %[2]s's key; only sessions of DSH and pi", cmp.Or(c.spec.Model, "the session's own model"), adapter.Get(c.provider).Title)
	case v1alpha1.IsCLIProvider(c.provider):
		return "your signed-in " + agentcli.GetProgram(c.provider) + ", counted against your plan"
	}
	description := c.spec.Model + " at " + cmp.Or(c.spec.BaseURL, "the API of "+c.provider)
	if c.baseURLVariable != "" {
		description += " (from $" + c.baseURLVariable + ")"
	}
	if c.keyVariable != "" {
		description += ", billed to the key in $" + c.keyVariable
	}
	return description
}

// isSignedIn runs provider's program to check its login. That creates the program's settings files, so a dry run only
// checks that the program is on PATH.
func (r *initRun) isSignedIn(ctx context.Context, provider string) bool {
	if r.isDryRun() {
		_, err := exec.LookPath(agentcli.GetProgram(provider))
		return err == nil
	}
	ctx, cancel := context.WithTimeout(ctx, signInCheckTimeout)
	defer cancel()
	return agentcli.IsSignedIn(ctx, provider)
}

// listAvailableChoices returns the models that need no further input. Those that serve every agent come first.
func (r *initRun) listAvailableChoices(ctx context.Context) (choices []modelChoice) {
	for _, provider := range listProviderNames() {
		choice, err := modelOptions{provider: provider}.buildChoice()
		isMissingAgent := adapter.Get(provider).CanRelay && !slices.Contains(r.options.agents, provider)
		if err == nil && !isMissingAgent && (!v1alpha1.IsCLIProvider(provider) || r.isSignedIn(ctx, provider)) {
			choices = append(choices, choice)
		}
	}
	return choices
}

// selectModel returns the model that the flags or the user select, or nil for none.
func (r *initRun) selectModel(ctx context.Context) (*modelChoice, error) {
	if provider := r.options.provider; provider != "" {
		if v1alpha1.IsCLIProvider(provider) && !r.isSignedIn(ctx, provider) {
			return nil, fmt.Errorf("--provider %s needs %s on PATH and signed in", provider, agentcli.GetProgram(provider))
		}
		choice, err := r.options.buildChoice()
		return &choice, err
	}
	choices := r.listAvailableChoices(ctx)
	if r.isInteractive() {
		if choice, err := r.askForModel(ctx, choices); choice != nil || err != nil {
			return choice, err
		}
	}
	r.printDetail("No model is selected. Rules and restore points work without one. To set up %s, run one of:", initPreset)
	for _, choice := range choices {
		r.printDetail("  ward init --yes --provider %-10s   # %s", choice.provider, choice.describe())
	}
	r.printDetail("  ward init --yes --base-url URL --model ID   # a local or other server")
	return nil, nil
}

func (r *initRun) askForModel(ctx context.Context, choices []modelChoice) (*modelChoice, error) {
	r.printDetail("%s reviews your sessions with a model, which sees the transcript and the files that it reads.", initPreset)
	for index, choice := range choices {
		r.printDetail("  %d) %s: %s", index+1, choice.provider, choice.describe())
	}
	r.printDetail("  %d) %s: a local or other server that you name", len(choices)+1, providerServer)
	r.printDetail("  0) %s", providerNone)
	for {
		answer, err := r.readAnswer(ctx, fmt.Sprintf("  Model [0-%d]:", len(choices)+1), "")
		if err != nil {
			return nil, err
		}
		switch number, err := strconv.Atoi(answer); {
		case err != nil || number < 0 || number > len(choices)+1:
		case number == 0:
			return nil, nil
		case number <= len(choices):
			return &choices[number-1], nil
		default:
			if choice, err := r.askForServer(ctx); choice != nil || err != nil {
				return choice, err
			}
		}
	}
}

// askForServer returns nil after it has reported an invalid answer.
func (r *initRun) askForServer(ctx context.Context) (*modelChoice, error) {
	options := modelOptions{provider: providerServer}
	for _, question := range []struct {
		text   string
		answer *string
	}{
		{"Base URL (--base-url), such as http://localhost:11434/v1:", &options.baseURL},
		{"Model id (--model):", &options.modelID},
		{"API (--api), one of " + strings.Join(serverAPIs, ", ") + " [chat]:", &options.api},
		{"Variable that holds its key (--key-env) [none]:", &options.keyVariable},
	} {
		var err error
		if *question.answer, err = r.readAnswer(ctx, "  "+question.text, ""); err != nil {
			return nil, err
		}
	}
	choice, err := options.buildChoice()
	if err == nil {
		return &choice, nil
	}
	r.printDetail("%v", err)
	return nil, nil
}
