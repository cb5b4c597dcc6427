package ui

import (
	"regexp"

	"wardcouncil.io/ward/internal/redact"
)

const (
	hiddenValue   = "(hidden)"
	toolArguments = "arguments"
)

// placeholderPattern matches a tool argument that Ward substitutes.
var placeholderPattern = regexp.MustCompile(`^\{[a-z]+\}$`)

// urlPattern matches a URL, and captures all of it except the credentials and the query.
var urlPattern = regexp.MustCompile(`(https?://)(?:[^/@\s]*@)?([^?\s"]*)(\?)?[^\s"]*`)

// hideSecrets replaces the fields that commonly contain keys that no masking rule would detect.
func hideSecrets(fields map[string]any) {
	hideSecretsInValue(fields["spec"], "")
	hideSecretsInValue(fields["status"], "")
}

func hideSecretsInValue(value any, field string) any {
	switch value := value.(type) {
	case map[string]any:
		for name, inner := range value {
			if field == toolArguments {
				value[name] = hideSecretsInValue(inner, field)
			} else {
				value[name] = hideSecretsInValue(inner, name)
			}
		}
	case []any:
		for i, inner := range value {
			value[i] = hideSecretsInValue(inner, field)
		}
	case string:
		switch field {
		case "value", "args":
			return hiddenValue
		case toolArguments:
			if !placeholderPattern.MatchString(value) {
				return hiddenValue
			}
		case "url", "baseURL", "message":
			return hideSecretsInURLs(value)
		}
	}
	return value
}

func hideSecretsInURLs(text string) string {
	return urlPattern.ReplaceAllStringFunc(text, func(url string) string {
		parts := urlPattern.FindStringSubmatch(url)
		return parts[1] + redact.MaskURLPath(parts[2]) + parts[3]
	})
}
