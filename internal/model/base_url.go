package model

import (
	"net/url"
	"strings"
)

// The paths that the SDKs append to a base URL.
const (
	chatPath       = "/chat/completions"
	responsesPath  = "/responses"
	messagesPath   = "/messages"
	embeddingsPath = "/embeddings"
)

// baseURL is a Model's spec.baseURL, split into the part that an SDK accepts and the parts that it would drop or repeat.
type baseURL struct {
	// root is empty if spec.baseURL is.
	root string
	// endpointPath is set if spec.baseURL is the URL of an endpoint, such as /v1/responses.
	endpointPath string
	rawQuery     string
}

func parseBaseURL(text string) baseURL {
	text, _, _ = strings.Cut(text, "#")
	root, rawQuery, _ := strings.Cut(text, "?")
	root = strings.TrimRight(root, "/")
	for _, endpointPath := range []string{chatPath, responsesPath, messagesPath, embeddingsPath} {
		// In "http://messages", the suffix is the host.
		if prefix, found := strings.CutSuffix(root, endpointPath); found && !strings.HasSuffix(prefix, ":/") {
			return baseURL{root: prefix, endpointPath: endpointPath, rawQuery: rawQuery}
		}
	}
	return baseURL{root: root, rawQuery: rawQuery}
}

// resolveURL returns the URL to call in place of sdkURL, which an SDK built from b.root.
func (b baseURL) resolveURL(sdkURL *url.URL) (*url.URL, error) {
	text := sdkURL.String()
	if b.endpointPath != "" && strings.HasSuffix(sdkURL.Path, b.endpointPath) {
		text = b.root + b.endpointPath // without the /v1 that Anthropic's SDK inserts
	}
	resolved, err := url.Parse(text)
	if err != nil {
		return nil, err
	}
	resolved.RawQuery = strings.Trim(b.rawQuery+"&"+sdkURL.RawQuery, "&")
	return resolved, nil
}
