package model

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"wardcouncil.io/ward/internal/model/chat"
)

const contentFilter = "content_filter"

var (
	// refusalCodes are the error codes of OpenAI and Azure, such as cyber_policy and content_policy_violation.
	refusalCodes = regexp.MustCompile(`^(content_filter|invalid_prompt|\w+_policy(_violation)?)$`)
	// filteredCategory matches an entry of Azure's filter results, which each API nests differently.
	filteredCategory = regexp.MustCompile(`"(\w+)"\s*:\s*\{[^{}]*"filtered"\s*:\s*true`)
)

func newRefusalError(category, explanation string) *chat.Error {
	message := "the model or its provider refused the request (category: " + cmp.Or(category, "unspecified") + ")"
	if explanation != "" {
		message += ": " + explanation
	}
	return &chat.Error{Kind: chat.Refused, Message: message}
}

// findRefusalCategory returns the category of an error body that is a refusal, and "" for any other.
func findRefusalCategory(details errorDetails, body []byte) string {
	if code, _ := details.Code.(string); refusalCodes.MatchString(code) {
		return appendCategories(code, findFilterCategories(body))
	}
	return strings.Join(details.Metadata.Reasons, ", ")
}

// findFilterCategories returns the categories that Azure's content filter blocked, separated by commas.
func findFilterCategories(body []byte) string {
	var categories []string
	for _, match := range filteredCategory.FindAllSubmatch(body, -1) {
		categories = append(categories, string(match[1]))
	}
	slices.Sort(categories)
	return strings.Join(slices.Compact(categories), ", ")
}

func appendCategories(code, categories string) string {
	if categories == "" {
		return code
	}
	return code + ": " + categories
}
