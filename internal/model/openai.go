package model

import (
	"cmp"
	"errors"
	"regexp"

	"github.com/openai/openai-go/v4/option"
	"github.com/openai/openai-go/v4/packages/ssestream"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/model/chat"
)

const (
	openAIURL            = "https://api.openai.com/v1"
	cacheKeyField        = "prompt_cache_key"
	cacheBreakpointField = "prompt_cache_breakpoint"
)

var (
	openAIHosts = regexp.MustCompile(`(?i)^https://([^/]+\.)?(api\.openai\.com|(openai|cognitiveservices|services\.ai)\.azure\.(com|us|cn))(:443)?(/|$)`)
	// chatOnlyPaths are Azure's older base paths, which have no Responses endpoint.
	chatOnlyPaths = regexp.MustCompile(`/(openai/deployments|models)(/|$)`)
	deepSeekHosts = regexp.MustCompile(`(?i)^https://api\.deepseek\.com(:443)?(/|$)`)
)

// hostDefaults is the behaviour of provider openai that depends on baseURL.
type hostDefaults struct {
	api string
	// sendsCacheHints applies to chat completions, where other servers may reject a hint without naming it.
	sendsCacheHints bool
	// requiresReasoningContent is set for DeepSeek, which requires the field on every assistant message.
	requiresReasoningContent bool
}

func getHostDefaults(specURL string) hostDefaults {
	base := parseBaseURL(cmp.Or(specURL, openAIURL))
	isOpenAI := openAIHosts.MatchString(base.root)
	defaults := hostDefaults{api: v1alpha1.APIChat, sendsCacheHints: isOpenAI, requiresReasoningContent: deepSeekHosts.MatchString(base.root)}
	if base.endpointPath == responsesPath || (isOpenAI && base.endpointPath != chatPath && !chatOnlyPaths.MatchString(base.root)) {
		defaults.api = v1alpha1.APIResponses
	}
	return defaults
}

// buildOpenAIOptions returns the options of a service. Unlike openai.NewClient, a service reads nothing from the environment.
func buildOpenAIOptions(spec v1alpha1.ModelSpec) []option.RequestOption {
	return []option.RequestOption{option.WithBaseURL(cmp.Or(parseBaseURL(spec.BaseURL).root, openAIURL)), option.WithMaxRetries(0)}
}

// computeCacheKey hashes the start of the prompt, so that requests with a shared prefix are routed to one cache.
func computeCacheKey(request chat.Request) string {
	var firstPart string
	if len(request.Messages) > 0 && len(request.Messages[0].Parts) > 0 {
		firstPart = request.Messages[0].Parts[0].Text
	}
	return "ward-" + hashStrings(request.System, firstPart)
}

// convertStreamError classifies an error event of the SDK's stream. It returns any other err unchanged.
func convertStreamError(err error) error {
	if event, ok := errors.AsType[*ssestream.StreamError](err); ok {
		return newStreamError(event.Event.Data)
	}
	return err
}

func newAbortError(reason string) *chat.Error {
	return &chat.Error{Kind: chat.Transient, Message: "the provider aborted the reply: " + reason}
}
