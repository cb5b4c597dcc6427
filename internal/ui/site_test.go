package ui

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
)

func TestSiteForwardsOnlyAuthenticatedSameOriginCalls(t *testing.T) {
	const own = "127.0.0.1:7433"
	for name, c := range map[string]struct {
		host, origin, token string
		expected            int
	}{
		"same origin":       {own, "http://" + own, "right", http.StatusOK},
		"through a tunnel":  {"localhost:9000", "http://localhost:9000", "right", http.StatusOK},
		"no token":          {own, "http://" + own, "", http.StatusUnauthorized},
		"a wrong token":     {own, "", "wrong", http.StatusUnauthorized},
		"non-loopback host": {"ward.example:7433", "http://ward.example:7433", "right", http.StatusForbidden},
		"another port":      {own, "http://127.0.0.1:3000", "right", http.StatusForbidden},
		"null origin":       {own, "null", "right", http.StatusForbidden},
	} {
		forwarded := false
		site := Site{Files: fstest.MapFS{}, Token: "right", Forward: func(context.Context, Call) (Response, error) {
			forwarded = true
			return Response{}, nil
		}}
		request := httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/call", strings.NewReader(`{"method":"watch"}`))
		request.Host = c.host
		request.Header.Set("Origin", c.origin)
		request.Header.Set("Authorization", "Bearer "+c.token)
		response := httptest.NewRecorder()
		site.Handler().ServeHTTP(response, request)

		assert.Equal(t, c.expected, response.Code, name)
		assert.Equal(t, c.expected == http.StatusOK, forwarded, name)
		assert.Contains(t, response.Header().Get("Content-Security-Policy"), "default-src 'none'", name)
	}
}
