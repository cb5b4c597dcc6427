package model

import (
	"cmp"
	"io"
	"maps"
	"mime"
	"net/http"
	"time"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/model/chat"
)

const (
	// A stream spends a few hundred bytes of framing on each token.
	streamBytesPerToken = 1 << 10
	streamOverheadBytes = 1 << 20
	maxErrorBytes       = 64 << 10
)

// connections is shared by all Models. Many reviews call one host at once, so it keeps more than Go's two idle.
var connections = &http.Transport{
	Proxy:               http.ProxyFromEnvironment,
	ForceAttemptHTTP2:   true,
	MaxIdleConnsPerHost: 32,
	IdleConnTimeout:     90 * time.Second,
	TLSHandshakeTimeout: 10 * time.Second,
}

// buildHeader returns the API key in the provider's header, overridden by credentials.Headers.
func buildHeader(provider string, credentials Credentials) http.Header {
	header := http.Header{}
	switch {
	case credentials.Key == "":
	case provider == v1alpha1.ProviderAnthropic:
		header.Set("X-Api-Key", credentials.Key)
	default:
		header.Set("Authorization", "Bearer "+credentials.Key)
	}
	for name, value := range credentials.Headers {
		header.Set(name, value)
	}
	return header
}

// transport adds the credentials to a request, and converts every unexpected response into a chat.Error, so that no
// redirect is followed. The SDKs never get the key: openai-go would refuse to send it to a gateway over plain HTTP.
type transport struct {
	baseURL baseURL
	header  http.Header
	// streamLimit is the maximum size of the expected event stream in bytes. If it is zero, JSON is expected.
	streamLimit int64
}

func (t transport) RoundTrip(request *http.Request) (*http.Response, error) {
	resolvedURL, err := t.baseURL.resolveURL(request.URL)
	if err != nil {
		return nil, err
	}
	request = request.Clone(request.Context())
	request.URL = resolvedURL
	maps.Copy(request.Header, t.header)
	request.Host = cmp.Or(t.header.Get("Host"), request.Host) // net/http ignores the header
	response, err := connections.RoundTrip(request)
	if err != nil {
		return nil, &chat.Error{Kind: chat.Transient, Message: "cannot reach " + request.URL.Host + ": " + err.Error()}
	}
	// Some servers send a stream with a wrong Content-Type, so only JSON and HTML are rejected.
	mediaType, _, _ := mime.ParseMediaType(response.Header.Get("Content-Type"))
	switch {
	case response.StatusCode != http.StatusOK:
	case t.streamLimit == 0:
		return response, nil
	case mediaType != "application/json" && mediaType != "text/html":
		response.Body = http.MaxBytesReader(nil, response.Body, t.streamLimit)
		return response, nil
	}
	// The status is sufficient if the body is incomplete.
	body, _ := io.ReadAll(io.LimitReader(response.Body, maxErrorBytes))
	_ = response.Body.Close()
	return nil, newResponseError(response, body, time.Now())
}
